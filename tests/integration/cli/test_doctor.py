"""`mimic doctor`."""

from pathlib import Path

import discord

from bot.demo.fake_discord import Permission, deny_permissions
from bot.diagnostics import Severity, check_intent
from tests.support.terminal import run_cli, write_harness_config


async def test_correct_set_up_passes_and_says_that_the_bot_is_not_running(stopped_harness):
    write_harness_config(stopped_harness)
    status, report, _ = await run_cli("doctor")
    assert (status, "FIX" in report, "All is well" in report) == (0, False, False)
    for expected_text in ("#general", "NOT running", "not encrypted", "backups are off", "AutoMod", "10,000 users"):
        assert expected_text in report
    assert not stopped_harness.database_path.exists()


async def test_each_fault_is_named(harness):
    games = harness.add_channel("games")
    await harness.send_as_admin("!autopost every 1h", games)
    for channel, permission in ((games, Permission.SEND_MESSAGES), (harness.general, Permission.READ_MESSAGE_HISTORY)):
        harness.discord.set_overwrite(channel, harness.discord.bot, deny_permissions(permission))
    harness.discord.state.message_content, harness.discord.state.bot_public = False, True
    harness.config["channels"].append({"id": 12345})
    write_harness_config(harness)
    status, report, _ = await run_cli("doctor")
    assert status == 1
    for expected_hint in (
        "intent is off",
        "Turn off Public Bot",
        "allow Read Message History",
        "allow Send Messages",
        "12345 is no channel",
    ):
        assert expected_hint in report


async def test_missing_key_is_named(stopped_harness):
    write_harness_config(stopped_harness)
    status, report, _ = await run_cli("doctor", MIMIC_KEY_FILE="missing.key")
    assert (status, Path("missing.key").exists()) == (1, False)
    assert "FIX    Cannot read the key file" in report


def test_intent_review_is_advised_from_10000_members():
    flags = discord.ApplicationFlags(gateway_message_content_limited=True)
    assert [check_intent(flags, count)[0] for count in (9_999, 10_000)] == [Severity.OK, Severity.ADVICE]
    assert check_intent(discord.ApplicationFlags(gateway_message_content=True), 10_000)[0] is Severity.OK
