"""Deleted messages and their duplicates stay out, and nothing else is excluded."""

from random import Random

import pytest

from models.message import DELETED_USER_ID, Message, make_synthetic_id, timestamp_to_snowflake
from models.storage.deletion import enqueue_deletion, process_deletion_queue
from models.storage.ingestion import ImportedFile
from models.storage.message_filter import MessageFilter
from models.storage.tombstones import add_tombstones
from tests.support.databases import ingest_messages, read_texts

GUILD_ID, OTHER_GUILD_ID = 10, 20
FILE = ImportedFile("export.csv", 1)
TIMESTAMP = 1_799_335_554
AUTHOR_IDS = [200000000000000001, *Random(1).sample(range(2**56, 2**62), 20)]


def make_message(text, author_id, timestamp, *, has_id=True):
    message_id = timestamp_to_snowflake(timestamp) + author_id % 2**22
    return Message(
        text, message_id if has_id else make_synthetic_id(author_id, timestamp, text), author_id, timestamp=timestamp
    )


async def delete_permanently(database, message_filter):
    async with database.open_transaction() as tx:
        await add_tombstones(tx, message_filter)
        await enqueue_deletion(tx, message_filter)
    await process_deletion_queue(database)


@pytest.mark.parametrize("deleted_has_id", [True, False])
@pytest.mark.parametrize("has_id", [True, False])
async def test_tombstone_excludes_only_the_second_of_the_deleted_message(database, deleted_has_id, has_id):
    deleted = [make_message("deleted", author_id, TIMESTAMP, has_id=deleted_has_id) for author_id in AUTHOR_IDS]
    await ingest_messages(database, 1, deleted, file=FILE, guild_id=GUILD_ID)
    await delete_permanently(database, MessageFilter())

    messages = [
        make_message("other" if offset else "deleted", author_id, TIMESTAMP + offset, has_id=has_id)
        for author_id in AUTHOR_IDS
        for offset in (-600, -1, 0, 1, 600)
    ]
    counts = await ingest_messages(database, 1, messages, file=FILE, guild_id=GUILD_ID)
    assert counts.skipped_counts == {"erased before": len(AUTHOR_IDS)}
    assert read_texts(database.reader, MessageFilter()) == ["other"] * 4 * len(AUTHOR_IDS)
    assert not (await ingest_messages(database, 2, messages, file=FILE, guild_id=OTHER_GUILD_ID)).skipped_counts


@pytest.mark.parametrize("from_discord", [True, False])
@pytest.mark.parametrize("unrelated_count", [0, 10], ids=["small_sources", "large_sources"])
async def test_duplicates_are_deleted_within_the_scope_of_the_original(database, from_discord, unrelated_count):
    def make_messages(text, *, has_id=True):
        duplicates = [make_message(text, author_id, TIMESTAMP, has_id=has_id) for author_id in AUTHOR_IDS[:3]]
        return duplicates[:2] + [make_message("unrelated", 5, TIMESTAMP + index) for index in range(unrelated_count)]

    originals = [make_message("original", author_id, TIMESTAMP) for author_id in AUTHOR_IDS[:3]]
    await ingest_messages(database, 1, originals, file=None if from_discord else FILE, guild_id=GUILD_ID)
    for style, guild_id in {"same": GUILD_ID, "other": OTHER_GUILD_ID, "global": 0}.items():
        for has_id in (True, False):
            messages = make_messages(style, has_id=has_id)
            await ingest_messages(database, None, messages, file=FILE, style=f"{style}{has_id}", guild_id=guild_id)
    await delete_permanently(database, MessageFilter(channel_id=1))

    expected = ["global"] * (0 if from_discord else 4) + ["other"] * 4 + ["unrelated"] * 6 * unrelated_count
    assert read_texts(database.reader, MessageFilter()) == expected


async def test_duplicate_search_does_not_multiply_messages_by_channels(database):
    for channel_id in range(2, 102):
        await ingest_messages(
            database, channel_id, [make_message("text", 5, TIMESTAMP - channel_id)], file=FILE, guild_id=GUILD_ID
        )
    await ingest_messages(
        database, 1, [make_message("text", 6, TIMESTAMP + index) for index in range(1000)], guild_id=GUILD_ID
    )

    instruction_counts = []
    database.reader._driver.set_progress_handler(lambda: bool(instruction_counts.append(1000)), 1000)
    async with database.open_transaction() as tx:
        await add_tombstones(tx, MessageFilter(channel_id=1))
    # Any loop over the 100,000 pairs of a message and a channel takes several instructions for each.
    assert 0 < sum(instruction_counts) < 200_000


async def test_messages_of_a_deleted_account_are_not_learned(database):
    counts = await ingest_messages(database, 1, [make_message("text", DELETED_USER_ID, TIMESTAMP)])
    assert (counts.learned_count, counts.skipped_counts) == (0, {"by a deleted account": 1})


async def test_enqueued_message_is_unavailable_before_it_is_deleted(database):
    await ingest_messages(database, 1, [Message("first", 1), Message("second", 2)])
    async with database.open_transaction() as tx:
        await enqueue_deletion(tx, MessageFilter(message_ids=[2]))
    assert read_texts(database.reader, MessageFilter(is_enqueued=False)) == ["first"]
