"""An `!optout` that was sent while the bot was offline."""

import pytest

from bot.demo.fake_discord import Permission, deny_permissions
from models.storage.connection import connect


@pytest.fixture(autouse=True)
async def store_member_message(harness):
    await harness.send_message("said by the member")


@pytest.mark.parametrize("location", ["channel", "thread", "private thread"])
async def test_opt_out_in_unlistened_channel_is_applied_and_confirmed_once(harness, location):
    channel = harness.add_channel("unlistened")
    if location != "channel":
        members = [harness.member, harness.discord.bot]
        channel = harness.discord.add_thread(channel, "thread", private=location == "private thread", members=members)
    await harness.stop_bot()
    command = harness.post_message("!optout confirm", channel)
    for index in range(250):
        harness.post_message(f"later message {index}", channel, harness.other_member)
    [confirmation] = await harness.start_bot()
    assert confirmation.reply_to is command
    assert "You are opted out" in confirmation.content
    assert not harness.get_ngram_counts()
    assert not await harness.restart_bot()


@pytest.mark.parametrize("obstacle", ["archived thread", "read-only channel"])
async def test_confirmation_is_a_dm_where_a_reply_is_impossible(harness, obstacle):
    overwrites = {harness.discord.bot: deny_permissions(Permission.SEND_MESSAGES)}
    channel = harness.add_channel("unlistened", overwrites=overwrites)
    await harness.stop_bot()
    if obstacle == "archived thread":
        channel = harness.discord.add_thread(channel, "thread")
    harness.post_message("!optout", channel)
    if obstacle == "archived thread":
        harness.discord.set_archived(channel)
    [confirmation] = await harness.start_bot()
    assert confirmation.channel is harness.discord.get_dm_channel(harness.member)
    assert harness.get_stored_texts() == []


async def test_opt_out_from_before_the_downtime_is_not_replayed(harness):
    channel = harness.add_channel("unlistened")
    harness.load_history(["!optout confirm"], channel)
    await harness.stop_bot()
    harness.post_message("something new", channel)
    assert not await harness.start_bot()
    assert harness.get_stored_texts() == ["said by the member"]


async def test_voice_opt_out_is_not_replayed_after_opt_in(harness):
    await harness.stop_bot()
    harness.post_message("!optout voice")
    [confirmation] = await harness.start_bot()
    assert "not imitate" in confirmation.content
    await harness.send_as_member("!optin")
    assert not await harness.restart_bot()
    assert "not opted out" in await harness.send_as_member("!optin")


async def test_downtime_stays_recorded_if_its_scan_is_interrupted(harness, faults):
    channel = harness.add_channel("unlistened")
    await harness.stop_bot()
    harness.post_message("!optout confirm", channel)
    fault = faults.hold_response(f"GET /channels/{channel.id}/messages")
    await harness.start_bot(wait_until_idle=False)
    await fault.wait_until_triggered()
    harness.post_message("a later live message", channel, harness.other_member)
    await harness.discord.wait_until_delivered()
    await harness.stop_bot()
    fault.release_response()
    await harness.start_bot()
    assert harness.get_stored_texts() == []


async def test_opt_out_that_could_not_be_written_is_applied_after_a_restart(harness):
    channel = harness.add_channel("unlistened")
    await harness.wait_until_idle()
    harness.database.lock_timeout = 0.01
    with connect(harness.database_path) as other_connection:
        other_connection.execute_sql("BEGIN IMMEDIATE")
        harness.post_message("!optout confirm", channel)
        assert "busy" in (await harness.discord.wait_for_next_post()).content
    await harness.send_message("a later message", channel, harness.other_member)
    [confirmation] = await harness.restart_bot()
    assert "You are opted out" in confirmation.content
    assert harness.get_stored_texts() == []


async def test_messages_of_a_deleted_account_are_not_relearned(harness):
    await harness.send_as_member("!optout confirm")
    harness.discord.delete_account(harness.member)
    assert "by a deleted account" in await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == []
