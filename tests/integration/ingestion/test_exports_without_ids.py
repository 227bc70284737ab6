"""CSV exports, which have no message ids and do not show whether their channel is a thread."""

import asyncio
import csv
from datetime import UTC, datetime
from pathlib import Path

import pytest

from models.message import snowflake_to_timestamp
from models.operations.importing.importer import import_files
from models.operations.importing.job import ImportJob
from tests.support.terminal import invoke_cli, write_harness_config

TEXTS = ["the first exported message", "the second exported message", "the third exported message"]


def write_csv_export(channel):
    path = Path(f"Server - Text - {channel.name} [{channel.id}].csv")
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"])
        for message in channel.history:
            date = datetime.fromtimestamp(snowflake_to_timestamp(message.id), UTC).isoformat()
            writer.writerow([message.author.id, message.author.name, date, message.content, "", ""])
    return str(path)


async def import_csv_export(harness, channel):
    await import_files(harness.database, ImportJob([write_csv_export(channel)]), harness.clock())


def load_spaced_history(harness, channel, entries):
    return harness.discord.load_history(channel, entries, interval_seconds=30)


async def test_training_replaces_the_copies_and_deletes_those_of_bots(harness):
    channel = harness.add_channel("exported")
    robot = harness.discord.add_member(harness.guild, harness.discord.add_user("robot", bot=True))
    load_spaced_history(harness, channel, [*((harness.member, text) for text in TEXTS), (robot, "said by a bot")])
    await import_csv_export(harness, channel)
    assert len(harness.get_stored_texts(channel)) == 4
    await harness.send_as_admin("!train", channel)
    assert harness.get_stored_texts(channel) == TEXTS


async def test_delete_event_deletes_the_copy(harness):
    channel = harness.add_channel("exported")
    messages = load_spaced_history(harness, channel, [(harness.member, text) for text in TEXTS])
    await import_csv_export(harness, channel)
    harness.discord.delete_message(messages[2])
    await harness.wait_until_idle()
    assert harness.get_stored_texts(channel) == TEXTS[:2]


@pytest.mark.parametrize("is_archived", [False, True])
async def test_export_of_a_thread_is_moved_to_its_parent(harness, is_archived):
    thread = harness.discord.add_thread(harness.general, "thread", archived=is_archived)
    load_spaced_history(harness, thread, [(harness.member, text) for text in TEXTS])
    await import_csv_export(harness, thread)
    await harness.components.thread_imports.start_pending_work()
    await harness.wait_until_idle()
    assert harness.get_stored_texts() == TEXTS
    await harness.send_as_admin("!forget all confirm")
    assert not harness.get_ngram_counts()


async def test_import_at_the_terminal_skips_messages_that_name_the_bot(harness):
    harness.discord.set_nickname(harness.guild, harness.discord.bot, "Polly")
    await harness.restart_bot()
    texts = [f"hey {harness.discord.bot.name}, how are you", "Polly, say something", *TEXTS]
    channel = harness.add_channel("exported")
    load_spaced_history(harness, channel, [(harness.member, text) for text in texts])
    write_harness_config(harness)
    await asyncio.to_thread(invoke_cli, "import", write_csv_export(channel))
    assert harness.get_stored_texts(channel) == TEXTS
