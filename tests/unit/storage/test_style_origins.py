"""A style keeps the guild and channel that its files were exported from."""

import pytest

from models.message import Message, timestamp_to_snowflake
from models.storage.deletion import enqueue_deletion, process_deletion_queue
from models.storage.exclusions import ExclusionReason, add_exclusion
from models.storage.ingestion import ImportedFile
from models.storage.message_filter import MessageFilter
from models.storage.sources import get_available_styles
from tests.support.databases import ingest_messages

GUILD_ID, OTHER_GUILD_ID, CHANNEL_ID = 10, 20, 11
ORIGIN = {"origin_guild_id": GUILD_ID, "origin_channel_id": CHANNEL_ID}
MESSAGE_ID = timestamp_to_snowflake(1_700_000_000)


async def import_style(database, file_name, message_ids, **origin):
    messages = [Message("some text", message_id) for message_id in message_ids]
    return await ingest_messages(database, None, messages, file=ImportedFile(file_name, 1), style="best", **origin)


async def test_repeated_import_restricts_the_style_until_that_file_is_forgotten(database):
    await import_style(database, "notes.txt", [1])
    await import_style(database, "staff.json", [2])
    assert (await import_style(database, "staff.json", [2], **ORIGIN)).known_count == 1
    assert get_available_styles(database.reader, GUILD_ID)["best"].origins == {(GUILD_ID, CHANNEL_ID)}
    assert not get_available_styles(database.reader, OTHER_GUILD_ID)

    async with database.open_transaction() as tx:
        await enqueue_deletion(tx, MessageFilter(file_name="staff.json"))
    await process_deletion_queue(database)
    assert get_available_styles(database.reader, OTHER_GUILD_ID)["best"].origins == set()


@pytest.mark.parametrize("target", [{"channel_id": None, "style": "best"}, {"channel_id": CHANNEL_ID + 1}])
async def test_exclusions_of_the_origin_channel_apply(database, target):
    async with database.open_transaction() as tx:
        await add_exclusion(tx, ExclusionReason.NOT_LISTENING, channel_id=CHANNEL_ID, start_id=MESSAGE_ID)
    messages = [Message("some text", message_id) for message_id in (MESSAGE_ID - 1, MESSAGE_ID)]
    counts = await ingest_messages(
        database, messages=messages, file=ImportedFile("staff.json", 1), origin_channel_id=CHANNEL_ID, **target
    )
    assert (counts.learned_count, counts.skipped_counts) == (1, {"said while listening was off": 1})
