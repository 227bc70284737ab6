"""`!mute`."""

import time

import pytest

from bot.config.durations import DAY, HOUR
from tests.support.harness import make_prefixed_messages
from tests.support.moderators import add_channel_moderator, add_guild_moderator, is_generated_sentence


async def is_muted(harness, channel=None):
    return not await harness.send_message("!mimic", channel)


async def test_mute_disables_replies_and_ingestion_until_expiry(harness):
    games = harness.add_channel("games")
    await harness.train_channel(make_prefixed_messages("aa", 50))
    await harness.send_as_admin("!autopost every 30m always")
    await harness.send_as_admin("!mute 1h")
    harness.post_message("said while muted")
    await harness.restart_bot()
    assert await harness.advance_clock(1800) == []
    assert await harness.send_message("!mimic") == []
    assert await harness.send_message(harness.discord.bot.mention) == []
    assert is_generated_sentence(await harness.send_as_member("!mimic", games))
    [scheduled_post] = await harness.advance_clock(1801)
    assert is_generated_sentence(scheduled_post.content)
    assert is_generated_sentence(await harness.send_as_member("!mimic"))
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == sorted(make_prefixed_messages("aa", 50))


async def test_mute_off_ends_guild_mute(harness):
    games = harness.add_channel("games")
    await harness.train_channel(make_prefixed_messages("aa", 50))
    await harness.send_as_admin("!mute 1d all")
    assert await harness.send_message("!mimic", games) == []
    assert "opted out" in await harness.send_as_member("!optout confirm", by=harness.other_member)
    await harness.send_as_admin("!mute off")
    assert is_generated_sentence(await harness.send_as_member("!mimic", games))


async def test_mute_with_member_role_or_channel_is_refused(harness):
    assert "`ignore`" in await harness.send_as_admin(f"!mute 1h {harness.member.mention}")
    assert "no member or role" in await harness.send_as_admin(f"!mute <@&{harness.admin_role.id}> 1h")
    assert "no channel" in await harness.send_as_admin(f"!mute 1h {harness.general.mention}")
    assert not await is_muted(harness)


async def test_channel_moderator_can_mute_only_that_channel(harness):
    games, helper = harness.add_channel("games"), add_channel_moderator(harness)
    assert "whole server" in await harness.send_as_member("!mute 3650d all", by=helper)
    [refusal] = await harness.invoke_slash_command("mute", None, helper, duration="1h", all=True)
    assert "whole server" in refusal.content
    assert not await is_muted(harness)
    await harness.send_as_member("!mute 1h", by=helper)
    assert (await is_muted(harness), await is_muted(harness, games)) == (True, False)
    await harness.send_as_member("!mute off", by=helper)
    assert not await is_muted(harness)


@pytest.mark.parametrize("arguments", ["off", "off all"])
async def test_channel_moderator_cannot_end_guild_mute(harness, arguments):
    await harness.send_as_admin("!mute 1d all")
    assert "whole server" in await harness.send_as_member(f"!mute {arguments}", by=add_channel_moderator(harness))
    assert await is_muted(harness)


async def test_mute_off_all_ends_the_mutes_of_all_channels(harness):
    games = harness.add_channel("games")
    await harness.send_as_admin("!mute 1h")
    await harness.send_as_admin("!mute 1h", games)
    await harness.send_as_member("!mute off all", by=add_guild_moderator(harness))
    assert (await is_muted(harness), await is_muted(harness, games)) == (False, False)
    assert "nothing to end" in await harness.send_as_admin("!mute off")


@pytest.mark.parametrize("jump_seconds", [30 * DAY, -30 * DAY])
async def test_mute_lasts_its_duration_by_discords_clock(harness, jump_seconds):
    discord_offset = 0
    harness.discord.state.clock = lambda: time.time() + discord_offset
    harness.clock.advance_time(jump_seconds)
    await harness.send_as_admin("!mute 1h")
    assert await is_muted(harness)
    harness.clock.advance_time(-jump_seconds)
    assert await is_muted(harness)
    discord_offset = HOUR + 1
    assert not await is_muted(harness)
    await harness.send_message("said after the mute")
    assert harness.get_stored_texts() == ["said after the mute"]


async def test_ended_mute_does_not_return_when_clock_steps_back(harness):
    harness.discord.state.clock = time.time
    await harness.send_as_admin("!mute 1h")
    await harness.send_as_admin("!mute off")
    harness.clock.advance_time(-HOUR)
    assert not await is_muted(harness)


async def test_clock_jump_during_mute_lets_no_scheduled_post_through(harness):
    harness.discord.state.clock = time.time
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.send_as_admin("!autopost every 1h always")
    await harness.send_as_admin("!mute 90m")
    harness.clock.advance_time(2 * HOUR)
    await harness.components.scheduler.start_due_posts()
    assert await harness.wait_until_idle() == []
