"""Deletions by age: `retention_days`, and the erasure of a guild that removed the bot."""

import asyncio
import logging
import time

import pytest

from bot.config.durations import DAY
from bot.demo.fake_discord import HistoryEntry
from tests.support.exports import make_export_attachment
from tests.support.terminal import invoke_cli, write_harness_config


def load_aged_messages(harness, *ages_in_days):
    entries = [
        HistoryEntry(harness.member, f"{days} days old", timestamp=harness.clock() - days * DAY)
        for days in ages_in_days
    ]
    return harness.discord.load_history(harness.general, entries)


async def test_expired_messages_return_by_no_route(harness, caplog):
    caplog.set_level(logging.INFO)
    messages = load_aged_messages(harness, 25, 5)
    await harness.send_as_admin("!train")
    await harness.send_as_admin("!set retention_days 30 confirm")
    await harness.advance_clock(10 * DAY)
    assert harness.get_stored_texts() == ["5 days old"]
    assert f"erasing 1 message of channel {harness.general.id}" in caplog.text
    await harness.send_as_admin("!set retention_days off")
    await harness.send_as_admin("!train")
    for include_ids in (True, False):
        await harness.send_as_admin("!train confirm", files=make_export_attachment(messages, include_ids=include_ids))
    assert harness.get_stored_texts() == ["5 days old"]


async def test_messages_erased_by_setting_the_period_do_not_return(harness):
    load_aged_messages(harness, 40, 5)
    await harness.send_as_admin("!train")
    await harness.send_as_admin("!set retention_days 30 confirm")
    await harness.send_as_admin("!set retention_days off")
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == ["5 days old"]


async def test_undated_file_expires_by_import_time_and_other_undated_files_stay_learnable(harness):
    load_aged_messages(harness, 1)
    await harness.send_as_admin("!train")
    await harness.send_as_admin("!train confirm", files={"old.txt": b"an undated line"})
    await harness.send_as_admin("!set retention_days 30 confirm")
    await harness.advance_clock(31 * DAY)
    await harness.send_as_admin("!train confirm", files={"old.txt": b"an undated line"})
    await harness.send_as_admin("!train confirm", files={"new.txt": b"another undated line"})
    assert harness.get_stored_texts() == ["another undated line"]


async def test_system_clock_a_year_ahead_erases_nothing(harness):
    harness.discord.state.clock = time.time
    load_aged_messages(harness, 5)
    await harness.send_as_admin("!train")
    await harness.send_as_admin("!set retention_days 30 confirm")
    await harness.advance_clock(365 * DAY)
    await harness.restart_bot()
    await harness.advance_clock(DAY)
    assert harness.get_stored_texts() == ["5 days old"]


async def test_removed_guild_is_erased_after_30_days_of_discord_time(harness):
    await harness.send_message("kept for 30 days")
    harness.discord.remove_bot(harness.guild)
    await harness.wait_until_idle()
    harness.discord.state.clock = time.time
    await harness.advance_clock(365 * DAY)
    assert harness.get_stored_texts() == ["kept for 30 days"]
    harness.discord.state.clock = harness.clock
    await harness.advance_clock(-336 * DAY)
    assert harness.get_stored_texts() == ["kept for 30 days"]
    await harness.advance_clock(2 * DAY)
    assert harness.get_stored_texts() == []


async def test_removal_time_from_a_clock_that_was_ahead_is_corrected(harness):
    await harness.send_message("kept for 30 days")
    harness.clock.advance_time(365 * DAY)
    harness.discord.remove_bot(harness.guild)
    await harness.wait_until_idle()
    await harness.advance_clock(-365 * DAY + 7200)
    await harness.advance_clock(31 * DAY)
    assert harness.get_stored_texts() == []


@pytest.mark.parametrize("is_upload", [True, False])
async def test_import_skips_expired_messages(harness, is_upload):
    files = make_export_attachment(load_aged_messages(harness, 40, 5))
    await harness.send_as_admin("!set retention_days 30 confirm")
    if is_upload:
        await harness.send_as_admin("!train confirm", files=files)
    else:
        write_harness_config(harness)
        arguments = ("import", "-", "--channel", harness.general.id)
        result = await asyncio.to_thread(invoke_cli, *arguments, stdin=files["export.jsonl"].decode())
        assert "skipped 1: older than `retention_days`" in result.stdout
    assert harness.get_stored_texts() == ["5 days old"]
