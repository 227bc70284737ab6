"""Typed lines and their rendering, against a small discord.py bot that has each kind of command and component."""

from typing import Literal

import discord
import pytest
from discord import app_commands

from bot.cli.output import print_stderr, print_stdout, sanitize_terminal_text
from bot.demo.fixtures import DemoGuild
from bot.demo.history import Author, ChannelHistory, PastMessage
from bot.demo.input import InputHandler
from bot.demo.output import DemoOutput
from bot.demo.renderer import TerminalRenderer
from models.errors import UserError
from tests.unit.fake_discord.conftest import connect_client, fake  # noqa: F401


class ChoiceView(discord.ui.View):
    @discord.ui.button(label="Back", disabled=True)
    async def show_previous_page(self, interaction, button):
        await interaction.response.edit_message(content="previous")

    @discord.ui.button(label="Next")
    async def show_next_page(self, interaction, button):
        await interaction.response.edit_message(content="next")

    @discord.ui.select(options=[discord.SelectOption(label="Soup", value="soup-id")])
    async def show_selection(self, interaction, select):
        await interaction.response.edit_message(content=select.values[0])


@app_commands.command(name="echo")
async def echo_options(
    interaction,
    text: str = "",
    count: app_commands.Range[int, 1, 9] = 1,
    loud: bool = False,
    mode: Literal["fast", "slow"] = "fast",
    member: discord.Member | None = None,
    channel: discord.TextChannel | None = None,
):
    await interaction.response.send_message(f"{text}|{count}|{loud}|{mode}|{member}|{channel}")


@app_commands.command(name="choose")
@app_commands.default_permissions(manage_guild=True)
async def show_choices(interaction):
    await interaction.response.send_message("choose", view=ChoiceView(), ephemeral=True)


@app_commands.context_menu(name="Greet")
async def greet_member(interaction, member: discord.Member):
    await interaction.response.send_message(f"hello {member.mention}")


@app_commands.context_menu(name="Show Length")
async def show_length(interaction, message: discord.Message):
    await interaction.response.send_message(str(len(message.content)))


class DemoDriver:
    def __init__(self, guild, client, capsys):
        output = DemoOutput(print_stdout, print_stderr, sanitize_terminal_text)
        self.guild, self.channel, self._capsys = guild, client.get_channel(guild.current_channel.id), capsys
        self.input_handler, self._renderer = InputHandler(guild, output), TerminalRenderer(guild, output)

    async def send_line(self, line):
        await self.input_handler.handle_line(line)
        return await self.read_output()

    async def read_output(self):
        await self.guild.discord.wait_until(self._renderer.has_updates)
        self._renderer.render_updates()
        return self._capsys.readouterr().out.strip()


@pytest.fixture
async def demo(fake, connect_client, capsys):  # noqa: F811
    guild = DemoGuild(fake, [ChannelHistory("general", [PastMessage(Author("Anna Lee"), "hi")])])
    client = await connect_client()
    for command in (echo_options, show_choices, greet_member, show_length):
        client.tree.add_command(command)
    await client.tree.sync()
    return DemoDriver(guild, client, capsys)


async def test_slash_command_takes_named_options(demo):
    line = "/echo at 9:00 note:x count: 3 loud:yes mode:SLOW member:@anna lee channel:#general"
    assert await demo.send_line(line) == "Mimic: at 9:00 note:x|3|True|slow|Anna Lee|general"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/echo count:many", "count expects a value of type integer"),
        ("/echo count:10", "between 1 and 9, not 10"),
        ("/echo mode:other", "one of fast, slow"),
        ("/echo member:@bob", "member expects a value of type user"),
        ("/echo a text:b", "text of /echo is given twice"),
        ("/choose soup", "takes no options"),
        ("/missing", "no command /missing"),
        (":menu", "`:menu Greet @NAME`, `:menu Show Length`"),
        (":menu Show Length", "no post in #general"),
        (":attach missing.txt", "Cannot read missing.txt: No such file"),
        (":as Mimic", "is the bot"),
        (":delete", "not posted a message"),
    ],
)
async def test_invalid_input_names_the_cause(demo, line, expected):
    with pytest.raises(UserError, match=expected):
        await demo.input_handler.handle_line(line)


async def test_hidden_command_cannot_be_invoked(demo):
    await demo.input_handler.handle_line(":as anna")
    with pytest.raises(UserError, match="hides /choose from Anna Lee"):
        await demo.input_handler.handle_line("/choose")


async def test_menu_gesture_invokes_user_and_message_commands(demo):
    assert await demo.send_line(":menu greet @Anna Lee") == "Mimic: hello @Anna Lee"
    expected_length = len(demo.guild.discord.posts[0].content)
    assert await demo.send_line(":menu show length") == f"Mimic: {expected_length}"


async def test_numbers_and_labels_choose_enabled_components(demo):
    assert "[1 Soup] [2 Next]" in await demo.send_line("/choose")
    assert (await demo.send_line("next")).startswith("Mimic (edited, only you can see this): next")
    assert "soup-id" in await demo.send_line("1")


async def test_replies_reactions_and_deletions_are_rendered(demo):
    await demo.input_handler.handle_line("good night")
    message = demo.channel.get_partial_message(demo.guild.current_channel.history.last_message_id)
    await message.add_reaction("⏳")
    assert await demo.read_output() == '(Mimic reacted with ⏳ to "good night")'
    reply = await message.reply("sleep\x1b well <:moon:123> a\\_b")
    assert await demo.read_output() == "Mimic (replying to you): sleep well :moon: a_b"
    await reply.delete()
    assert (await demo.read_output()).startswith('(Mimic deleted "sleep well')
