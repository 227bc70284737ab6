"""Context menu commands, command visibility, typed options and components."""

from typing import Literal

import discord
import pytest
from discord import app_commands

from bot.demo.fake_discord import ChannelType, MessageType, Permission, deny_permissions


class PagingView(discord.ui.View):
    page_number = 1

    @discord.ui.button(emoji="▶")
    async def show_next_page(self, interaction, button):
        self.page_number += 1
        await interaction.response.edit_message(content=f"page {self.page_number}")

    @discord.ui.select(options=[discord.SelectOption(label=f"Item {key}", value=key) for key in "abc"], max_values=2)
    async def show_selection(self, interaction, select):
        await interaction.response.edit_message(content=" ".join(select.values))


@app_commands.command(name="pages")
async def show_pages(interaction, ephemeral: bool):
    await interaction.response.send_message("page 1", view=PagingView(), ephemeral=ephemeral)


@app_commands.command(name="typed")
@app_commands.guild_only()
@app_commands.default_permissions(manage_guild=True)
async def show_options(
    interaction,
    mode: Literal["on", "off"] = "on",
    count: app_commands.Range[int, 2, 8] = 2,
    role: discord.Role | None = None,
    channel: discord.StageChannel | discord.CategoryChannel | None = None,
):
    await interaction.response.send_message(f"{mode} {count} {role} {channel}")


@app_commands.command(name="admin")
@app_commands.default_permissions()
async def run_admin_command(interaction):
    await interaction.response.send_message("done")


@app_commands.command(name="personal")
@app_commands.allowed_installs(guilds=False, users=True)
async def run_user_installed_command(interaction):
    await interaction.response.send_message("done")


@app_commands.context_menu(name="Pages")
@app_commands.allowed_contexts(guilds=True, dms=False)
async def show_member(interaction, member: discord.Member):
    await interaction.response.send_message(member.display_name)


@app_commands.context_menu(name="Quote Text")
@app_commands.default_permissions(manage_messages=True)
async def quote_message(interaction, message: discord.Message):
    await interaction.response.send_message(message.content, ephemeral=True)


@pytest.fixture(autouse=True)
async def sync_commands(client):
    for command in (
        show_pages,
        show_options,
        run_admin_command,
        run_user_installed_command,
        show_member,
        quote_message,
    ):
        client.tree.add_command(command)
    await client.tree.sync()


async def test_user_command_resolves_its_target(fake, fake_guild):
    target = fake.add_member(fake_guild.guild, "bob", nickname="Bobby")
    fake.invoke_context_menu(fake_guild.general, fake_guild.member, "Pages", target)
    post = await fake.wait_for_next_post()
    assert (post.content, post.type) == ("Bobby", MessageType.CONTEXT_MENU_COMMAND)


async def test_message_command_resolves_and_references_its_target(fake, fake_guild):
    target = fake.post_message(fake_guild.general, fake_guild.member, "hi")
    fake.invoke_context_menu(fake_guild.general, fake_guild.member, "Quote Text", target)
    post = await fake.wait_for_next_post()
    assert (post.content, post.reply_to, post.ephemeral) == ("hi", target, True)
    with pytest.raises(ValueError, match="No message command"):
        fake.invoke_context_menu(fake_guild.general, fake_guild.member, "Pages", target)


async def test_command_ids_are_stable_across_syncs(client):
    command_ids = {command.name: command.id for command in await client.tree.fetch_commands()}
    assert len(set(command_ids.values())) == 6
    assert {command.name: command.id for command in await client.tree.sync()} == command_ids


async def test_visibility_follows_permissions_contexts_and_integration_types(fake, fake_guild):
    guild, general, member = fake_guild.guild, fake_guild.general, fake_guild.member
    manager = fake.add_member(guild, "bob", roles=[fake.add_role(guild, "managers", Permission.MANAGE_GUILD)])
    assert fake.get_visible_commands(general, member) == {"/pages", "Pages"}
    assert fake.get_visible_commands(general, manager) == {"/pages", "Pages", "/typed"}
    assert fake.get_visible_commands(general, guild.owner) == {"/pages", "Pages", "/typed", "/admin", "Quote Text"}
    assert fake.get_visible_commands(fake.get_dm_channel(member), member) == {"/pages", "/admin", "Quote Text"}
    fake.set_overwrite(general, member, deny_permissions(Permission.USE_APPLICATION_COMMANDS))
    assert fake.get_visible_commands(general, member) == set()


@pytest.mark.parametrize("channel_type", [ChannelType.STAGE, ChannelType.CATEGORY])
async def test_typed_options_are_resolved(fake, fake_guild, channel_type):
    role = fake.add_role(fake_guild.guild, "cooks")
    channel = fake.add_channel(fake_guild.guild, "hall", channel_type=channel_type)
    fake.invoke_slash_command(
        fake_guild.general, fake_guild.member, "typed", mode="off", count=8, role=role, channel=channel
    )
    assert (await fake.wait_for_next_post()).content == "off 8 cooks hall"


async def test_typed_options_are_validated(fake, fake_guild):
    cases = [
        ({"mode": "maybe"}, "one of on, off"),
        ({"count": 9}, "between 2 and 8, not 9"),
        ({"role": fake_guild.member}, "of type role"),
        ({"channel": fake_guild.general}, "another type than text"),
    ]
    for options, expected in cases:
        with pytest.raises(ValueError, match=expected):
            fake.invoke_slash_command(fake_guild.general, fake_guild.member, "typed", **options)


@pytest.mark.parametrize("ephemeral", [False, True])
async def test_paging_buttons_and_select_menus_update_the_message(fake, fake_guild, ephemeral):
    member = fake_guild.member
    fake.invoke_slash_command(fake_guild.general, member, "pages", ephemeral=ephemeral)
    post = await fake.wait_for_next_post()
    for expected in ("page 2", "page 3"):
        await fake.click_button(post, member, "▶")
        assert (await fake.wait_for_next_edit()).content == expected
    await fake.select_options(post, member, "Item a", "c")
    assert (await fake.wait_for_next_edit()).content == "a c"
    assert post.ephemeral is ephemeral
    for selections in (["a", "b", "c"], ["d"]):
        with pytest.raises(ValueError, match="options"):
            await fake.select_options(post, member, *selections)


async def test_ephemeral_response_is_private_and_deleted_only_through_its_interaction(
    fake, fake_guild, client, channel
):
    fake.invoke_slash_command(fake_guild.general, fake_guild.member, "pages", ephemeral=True)
    post = await fake.wait_for_next_post()
    with pytest.raises(ValueError, match="not visible to owner"):
        await fake.click_button(post, fake_guild.guild.owner, "▶")
    with pytest.raises(discord.NotFound):
        await channel.get_partial_message(post.id).delete()
    await client.get_events("interaction")[0].delete_original_response()
    assert fake.deletions == [post]


async def test_public_response_can_be_deleted_through_the_channel(fake, fake_guild, channel):
    fake.invoke_slash_command(fake_guild.general, fake_guild.member, "pages", ephemeral=False)
    post = await fake.wait_for_next_post()
    await channel.get_partial_message(post.id).delete()
    assert post.deleted


@pytest.mark.parametrize("values", [["a", "a"], ["x" * 101], []])
async def test_invalid_select_menu_is_rejected(channel, values):
    select = discord.ui.Select(options=[discord.SelectOption(label="Item", value=value) for value in values])
    with pytest.raises(discord.HTTPException, match="50035"):
        await channel.send(view=discord.ui.View().add_item(select))
