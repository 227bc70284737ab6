"""Backups by the running bot, and `mimic restore` after erasures in Discord."""

import asyncio
from pathlib import Path

import pytest

from bot.demo.fake_discord import HistoryEntry, Permission
from models.storage.backup_directory import BackupDirectory
from models.storage.connection import connect
from tests.support.databases import search_database_files
from tests.support.harness import make_prefixed_messages
from tests.support.installations import find_plaintext_files, zero_fill_page
from tests.support.terminal import invoke_cli, spawn_cli, wait_for_exit, write_harness_config

DAY = 86_400


@pytest.fixture
def directory(stopped_harness, tmp_path):
    stopped_harness.config["backup"] = {"directory": str(tmp_path / "backups"), "keep": 2}
    return BackupDirectory(tmp_path / "backups", stopped_harness.database_path)


async def create_next_backup(harness, directory):
    harness.clock.advance_time(DAY)
    await harness.components.backups.create_due_backup()
    return directory.list_backups()[-1].path


async def restore_backup(harness, backup_path):
    write_harness_config(harness)
    await asyncio.to_thread(invoke_cli, "restore", backup_path, "--yes")


async def test_backups_follow_the_interval_across_restarts_and_are_rotated(stopped_harness, directory):
    harness = stopped_harness
    await harness.start_bot()
    await harness.components.backups.create_due_backup()
    [first_backup] = directory.list_backups()
    await harness.restart_bot()
    harness.clock.advance_time(DAY - 600)
    await harness.components.backups.create_due_backup()
    assert directory.list_backups() == [first_backup]
    expected_paths = [await create_next_backup(harness, directory) for _ in range(2)]
    assert [backup.path for backup in directory.list_backups()] == expected_paths
    assert "Backups, for up to 2d" in await harness.send_as_member("!privacy")


async def test_database_that_is_damaged_while_the_bot_runs_displaces_no_backup(stopped_harness, directory, caplog):
    harness = stopped_harness
    await harness.start_bot()
    await harness.train_channel(make_prefixed_messages("zqxj", 300))
    for _ in range(2):
        await create_next_backup(harness, directory)
    expected_backups = directory.list_backups()
    assert await harness.database.truncate_wal()
    zero_fill_page(
        harness.database_path,
        harness.reader.fetch_scalar("SELECT rootpage FROM sqlite_schema WHERE name = 'blocks'") - 1,
    )
    await create_next_backup(harness, directory)
    assert directory.list_backups() == expected_backups
    assert "The backup failed" in caplog.text


async def test_no_file_of_an_encrypted_bot_holds_a_learned_word(stopped_harness, directory, tmp_path):
    harness = stopped_harness
    harness.key = bytes(range(32))
    await harness.start_bot()
    await harness.train_channel(make_prefixed_messages("zqxj"))
    assert Path(f"{harness.database_path}-wal").stat().st_size
    assert not search_database_files(harness.database_path, "zqxj")
    backup_path = await create_next_backup(harness, directory)
    await harness.stop_bot()
    assert find_plaintext_files(tmp_path) == []
    with connect(backup_path, key=harness.key) as backup:
        assert backup.fetch_scalar("SELECT count(*) FROM vocabulary WHERE instr(token, 'zqxj')")


@pytest.mark.parametrize("is_database_lost", [False, True])
async def test_nothing_erased_in_discord_returns_after_a_restore(stopped_harness, directory, is_database_lost):
    harness = stopped_harness
    await harness.start_bot()
    forgotten_channel = harness.add_channel("forgotten")
    await harness.train_channel(make_prefixed_messages("zqchannel"), forgotten_channel)
    harness.load_history(make_prefixed_messages("zqoptout"), by=harness.other_member)
    deleted, edited, linked, *_ = await harness.train_channel(make_prefixed_messages("kept"))
    backup_path = await create_next_backup(harness, directory)

    harness.post_message("zqchannelnewer than the backup", forgotten_channel)
    harness.post_message("zqoptoutnewer than the backup", by=harness.other_member)
    harness.post_message("keptnewer than the backup")
    newer_linked = harness.post_message("linkednewer than the backup")
    harness.discord.delete_message(deleted)
    harness.discord.edit_message(edited, "editedtext replaces the original")
    await harness.send_as_member("!optout confirm", by=harness.other_member)
    await harness.send_as_member("!optout voice")
    for message in (linked, newer_linked):
        link = f"https://discord.com/channels/{harness.guild.id}/{harness.general.id}/{message.id}"
        await harness.send_as_admin(f"!forget {link} confirm")
    await harness.send_as_admin(f"!forget <#{forgotten_channel.id}> confirm")
    expected_texts = harness.get_stored_texts()
    assert len(expected_texts) == 39
    await harness.stop_bot()

    if is_database_lost:
        harness.database_path.unlink()
    await restore_backup(harness, backup_path)
    assert not search_database_files(harness.database_path, "zqoptout|zqchannel")
    await harness.start_bot()
    assert harness.get_stored_texts(forgotten_channel) == []
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == expected_texts
    assert "opted out" in await harness.send_as_admin(f"!mimic <@{harness.member.id}>")


async def test_member_who_opted_in_again_keeps_later_messages(stopped_harness, directory):
    harness = stopped_harness
    await harness.start_bot()
    await harness.send_as_member("!optout confirm")
    await harness.components.backups.update_erasure_record()
    await harness.send_as_member("!optin")
    harness.clock.advance_time(5)
    await harness.send_message("a message after the opt-in")
    backup_path = await create_next_backup(harness, directory)
    await harness.stop_bot()
    harness.database_path.unlink()
    await restore_backup(harness, backup_path)
    await harness.start_bot()
    await harness.send_message("a message after the restore")
    assert len(harness.get_stored_texts()) == 2


async def test_record_has_an_opt_out_while_the_bot_runs_and_survives_sigkill(stopped_harness, directory):
    harness = stopped_harness
    await harness.start_bot()
    await harness.train_channel(make_prefixed_messages("zqxj"))
    backup_path = await create_next_backup(harness, directory)
    await harness.stop_bot()
    write_harness_config(harness)
    process = await spawn_cli("run")
    try:
        await harness.discord.wait_until_connected(timeout=60)
        harness.post_message("!optout confirm")
        with connect(directory.erasure_record_path) as record:
            async with asyncio.timeout(30):
                while not record.fetch_scalar("SELECT count(*) FROM opt_outs"):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
    finally:
        process.kill()
        await wait_for_exit(process)
    harness.database_path.write_bytes(b"damaged" * 1000)
    await restore_backup(harness, backup_path)
    assert "its 0 messages" in invoke_cli("verify").stdout


async def test_scheduled_post_is_not_repeated_after_a_restore(stopped_harness, directory):
    harness = stopped_harness
    await harness.start_bot()
    await harness.train_channel(make_prefixed_messages("zqxj"))
    await harness.send_as_admin("!autopost every 2d always")
    backup_path = await create_next_backup(harness, directory)
    assert len(await harness.advance_clock(DAY + 60)) == 1
    await harness.stop_bot()
    await restore_backup(harness, backup_path)
    assert await harness.start_bot() + await harness.advance_clock(60) == []
    assert len(await harness.advance_clock(2 * DAY)) == 1


async def apply_restrictions(harness):
    await harness.send_as_member("!optout confirm")
    await harness.send_as_admin("!optout voice")
    await harness.send_as_admin(f"!ignore <@{harness.other_member.id}>")
    await harness.send_as_admin("!mute 30d")


async def lift_restrictions(harness):
    await harness.send_as_admin("!mute off")
    await harness.send_as_admin(f"!unignore <@{harness.other_member.id}>")
    await harness.send_as_admin("!optin")
    await harness.send_as_member("!optin")


def read_restrictions(harness):
    return [
        set(harness.reader.fetch_all(f"SELECT * FROM {table}"))
        for table in ("opt_outs", "exclusions", "blocked_phrases")
    ]


@pytest.mark.parametrize("is_database_lost", [False, True])
@pytest.mark.parametrize("backup_index", [0, 1, 2])
@pytest.mark.parametrize("step_count", [2, 3])
async def test_restore_keeps_the_latest_restrictions(
    stopped_harness, directory, step_count, backup_index, is_database_lost
):
    harness = stopped_harness
    harness.admin_role.permissions |= Permission.MANAGE_MESSAGES
    harness.config["backup"]["keep"] = 9
    await harness.start_bot()
    backup_paths = [await create_next_backup(harness, directory)]
    for step in (apply_restrictions, lift_restrictions, apply_restrictions)[:step_count]:
        await step(harness)
        await harness.components.backups.update_erasure_record()
        backup_paths.append(await create_next_backup(harness, directory))
    # The erasure record holds no text, and so no phrases.
    if not is_database_lost:
        await harness.send_as_admin("!block zqphrase")
    expected_restrictions = read_restrictions(harness)
    await harness.stop_bot()
    if is_database_lost:
        harness.database_path.unlink()
    await restore_backup(harness, backup_paths[backup_index])
    await harness.start_bot()
    assert read_restrictions(harness) == expected_restrictions


async def test_expired_messages_leave_the_deletion_log_and_stay_out_after_a_restore(stopped_harness):
    harness = stopped_harness
    await harness.start_bot()
    entries = [
        HistoryEntry(harness.member, f"day {day}", timestamp=harness.clock() - day * DAY) for day in (9, 8, 7, 1)
    ]
    harness.discord.load_history(harness.general, entries)
    await harness.send_as_admin("!train")
    await harness.send_as_admin("!set retention_days 10 confirm")
    write_harness_config(harness)
    await asyncio.to_thread(invoke_cli, "backup", "manual.db")
    for _ in range(3):
        await harness.advance_clock(DAY + 60)
    assert harness.reader.fetch_scalar("SELECT count(*) FROM deletion_log") == 1
    await harness.stop_bot()
    await restore_backup(harness, "manual.db")
    assert "its 1 message" in invoke_cli("verify").stdout
