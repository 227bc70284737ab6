import asyncio

import discord
import pytest
from discord import app_commands
from discord.ext import commands


class VoteView(discord.ui.View):
    @discord.ui.button(label="Yes")
    async def record_vote(self, interaction, button):
        button.disabled = True
        await interaction.response.edit_message(content=f"{interaction.user.name} voted", view=self)

    @discord.ui.button(label="Later")
    async def postpone_vote(self, interaction, button):
        await interaction.response.defer()
        await interaction.edit_original_response(content="postponed")


class SampleCog(commands.Cog):
    @commands.hybrid_command(name="show")
    async def show_options(self, ctx, member: discord.Member, channel: discord.TextChannel, file: discord.Attachment):
        await ctx.send(
            f"{member.name} {channel.name} {await file.read()} {ctx.permissions.manage_guild}", ephemeral=True
        )

    @commands.hybrid_group(name="pantry")
    @commands.guild_only()
    async def show_pantry(self, ctx):
        await ctx.send("which?")

    @show_pantry.command(name="take")
    async def take_food(self, ctx, food: str, amount: commands.Range[int, 1, 9] = 1):
        await ctx.defer()
        await ctx.send(f"{amount} {food}", ephemeral=True)
        await ctx.send("enjoy", ephemeral=True)

    @take_food.autocomplete("food")
    async def complete_food(self, interaction, query):
        return [app_commands.Choice(name=food, value=food) for food in ("pizza", "pie", "soup") if query in food]

    @commands.hybrid_command(name="vote")
    async def start_vote(self, ctx):
        await ctx.send("well?", view=VoteView())


@pytest.fixture(autouse=True)
async def sync_commands(client):
    await client.add_cog(SampleCog())
    await client.tree.sync()


async def test_options_and_permissions_are_resolved(fake, fake_guild):
    file = fake.create_attachment("a.txt", b"abc")
    for user, admin in ((fake_guild.member, False), (fake_guild.guild.owner, True)):
        fake.invoke_slash_command(
            fake_guild.general, user, "show", member=fake_guild.member, channel=fake_guild.general, file=file
        )
        post = await fake.wait_for_next_post()
        assert (post.content, post.ephemeral) == (f"ann general b'abc' {admin}", True)
    assert len(fake_guild.general.history) == 0


async def test_the_first_follow_up_is_as_public_as_the_deferral(fake, fake_guild):
    interaction = fake.invoke_slash_command(fake_guild.general, fake_guild.member, "pantry take", food="pie", amount=2)
    posts = [await fake.wait_for_next_post(), await fake.wait_for_next_post()]
    assert [(post.content, post.ephemeral) for post in posts] == [("2 pie", False), ("enjoy", True)]
    assert interaction.replies == posts


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("missing", {}),
        ("pantry", {}),
        ("pantry take", {}),
        ("pantry take", {"food": 3}),
        ("pantry take", {"food": "pie", "amount": 10}),
        ("vote", {"extra": 1}),
    ],
)
async def test_only_what_was_synced_can_be_invoked(fake, fake_guild, command, options):
    with pytest.raises(ValueError):
        fake.invoke_slash_command(fake_guild.general, fake_guild.member, command, **options)


async def test_guild_only_command_is_unavailable_in_dms(fake, fake_guild):
    with pytest.raises(ValueError, match="not available"):
        fake.invoke_slash_command(fake.get_dm_channel(fake_guild.member), fake_guild.member, "pantry take", food="pie")
    fake.invoke_slash_command(fake.get_dm_channel(fake_guild.member), fake_guild.member, "vote")
    assert (await fake.wait_for_next_post()).channel is fake.get_dm_channel(fake_guild.member)


async def test_autocomplete_returns_the_choices(fake, fake_guild):
    assert await fake.request_autocomplete(fake_guild.general, fake_guild.member, "pantry take", "food", "pi") == [
        "pizza",
        "pie",
    ]


@pytest.mark.parametrize("form", ["!", "/"])
async def test_buttons_can_be_clicked_until_they_are_disabled(fake, fake_guild, form):
    if form == "!":
        fake.post_message(fake_guild.general, fake_guild.member, "!vote")
    else:
        fake.invoke_slash_command(fake_guild.general, fake_guild.member, "vote")
    post = await fake.wait_for_next_post()
    await fake.click_button(post, fake_guild.member, "Later")
    assert (await fake.wait_for_next_edit()).content == "postponed"
    await fake.click_button(post, fake_guild.member, "Yes")
    assert (await fake.wait_for_next_edit()).content == "ann voted"
    with pytest.raises(ValueError, match="no enabled button"):
        await fake.click_button(post, fake_guild.member, "Yes")


async def test_response_after_three_seconds_is_rejected(fake, fake_guild, client):
    failure = asyncio.ensure_future(client.wait_for("command_error", timeout=10))
    fake.invoke_slash_command(fake_guild.general, fake_guild.member, "vote").created_at -= 4
    _, error = await failure
    assert "10062" in str(error)


async def test_the_original_response_can_be_read_and_deleted(fake, fake_guild, client):
    fake.invoke_slash_command(fake_guild.general, fake_guild.member, "vote")
    post = await fake.wait_for_next_post()
    (interaction,) = client.get_events("interaction")
    assert (await interaction.original_response()).id == post.id
    await interaction.delete_original_response()
    assert post.deleted


@pytest.mark.parametrize(
    "change",
    [
        {"name": "Loud"},
        {"description": "x" * 101},
        {"options": [{"type": 3, "name": name, "description": "d", "required": name == "b"} for name in "ab"]},
    ],
)
async def test_a_malformed_command_is_not_synced(fake, client, change):
    with pytest.raises(discord.HTTPException, match="50035"):
        await client.http.bulk_upsert_global_commands(fake.bot.id, [{"name": "ok", "description": "d"} | change])
    assert "vote" in fake.state.commands
