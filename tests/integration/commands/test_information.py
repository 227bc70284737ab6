"""`!help` and `!stats`."""

import pytest

from tests.support.harness import make_prefixed_messages
from tests.support.member_commands import find_prefixes, train_members


async def test_help_has_examples_of_every_command(harness):
    overview = await harness.send_as_admin("!help")
    # Type 1 is a slash command, as opposed to a context menu.
    names = [name for name, command in harness.discord.state.commands.items() if command["type"] == 1]
    assert "mimic" in names
    for name in names:
        assert f"`!{name}`" in overview
        assert f"`!{name}" in await harness.send_as_member(f"!help {name}")
    assert "`mimic`" in await harness.send_as_member("!help mimick")


async def test_stats_counts_current_and_visible_channels(harness):
    games = harness.add_channel("games")
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.train_channel(make_prefixed_messages("bb", 30), games)
    assert (
        await harness.send_as_member("!stats")
        == f"**This channel:** 40 messages learned. I am listening.\n**Also available here:** {games.mention} 30"
    )
    assert await harness.send_as_member(f"!stats {games.mention}") == (
        f"**Channel {games.mention}:** 30 messages learned. I am listening."
    )


async def test_stats_server_pages_through_all_visible_channels(stopped_harness):
    harness = stopped_harness
    channels = [harness.add_channel(f"room-{index}") for index in range(24)]
    staff = harness.add_staff_channel()
    harness.config["channels"] += [{"id": channel.id} for channel in [*channels, staff]]
    await harness.start_bot()
    for channel in [*channels, channels[-1], staff]:
        harness.post_message("the cat is here", channel)
    await harness.send_as_admin("!listen off", channels[0])
    [post] = await harness.invoke_slash_command("stats", scope="server")
    heading, *first_lines, _ = post.content.split("\n")
    await harness.click_button(post, "Next")
    assert heading == "**This server:** 25 messages in 25 channels that may be used here."
    assert first_lines + post.content.split("\n")[1:-1] == [
        f"{channels[-1].mention} 2",
        f"{channels[0].mention} 1, not listening",
        *(f"{channel.mention} 1" for channel in channels[1:-1]),
        f"{harness.general.mention} 0",
    ]
    assert "`!stats server` lists all 24" in await harness.send_as_member("!stats")
    assert "can't use" in await harness.send_as_admin(f"!stats {staff.mention}")


async def test_stats_member_shows_counts_and_characteristic_words_of_visible_channels(harness):
    await train_members(harness, {"aa": harness.member, "bb": harness.other_member}, 60)
    await harness.train_channel(make_prefixed_messages("zz"), harness.add_staff_channel())
    reply = await harness.send_as_member("!stats me")
    heading, words, channel_line = reply.split("\n")
    assert heading == f"**Learned from {harness.member.mention}:** 60 messages in 1 channel that may be used here."
    assert channel_line == f"{harness.general.mention} 60"
    assert find_prefixes(words) == {"aa"}
    assert (await harness.invoke_slash_command("stats", member=harness.member))[0].content == reply
    last_word = words.split()[-1]
    await harness.send_as_admin(f"!block {last_word}")
    assert last_word not in (await harness.send_as_member("!stats me")).replace(",", "").split()


@pytest.mark.parametrize(
    ("command", "expected"),
    [("!set member_voices off", "turned off"), ("!optout voice", "opted out"), ("!ignore {member}", "ignored")],
)
async def test_stats_member_obeys_opt_out_and_moderation(harness, command, expected):
    await train_members(harness, {"aa": harness.member}, 60)
    author = harness.member if command == "!optout voice" else harness.admin
    await harness.send_message(command.format(member=harness.member.mention), by=author)
    reply = await harness.send_as_admin(f"!stats {harness.member.mention}")
    assert expected in reply
    assert not find_prefixes(reply)
