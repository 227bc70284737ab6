import pytest

from models.message import FIRST_PRIVATE_AUTHOR_ID, Message, timestamp_to_snowflake
from models.storage.database import open_in_memory_database
from models.storage.deletion import process_deletion_queue
from models.storage.exclusions import ExclusionReason, add_exclusion
from models.storage.file_copies import delete_copies_of_deleted_messages, delete_copies_of_messages
from models.storage.ingestion import ImportedFile
from models.storage.message_filter import MessageFilter
from models.storage.synchronization import apply_deletions
from models.storage.thread_sources import get_thread_parent_ids, get_unassigned_channel_ids, merge_thread_source
from tests.support.databases import compute_expected_counts, ingest_messages, read_ngram_counts, read_texts

GUILD_ID, CHANNEL_ID, THREAD_ID = 301234567890123456, 634567890123456789, 745678901234567891
ANA_ID, BO_ID = 412345678901234567, 523456789012345678
NOON = 1_706_702_400
EXPORT = ImportedFile("general.csv", NOON + 86_400, is_discord_export=True)
CHAT = [
    (ANA_ID, 5, "are we still walking on sunday"),
    (ANA_ID, 5, "ok"),
    (ANA_ID, 20, "ok"),
    (BO_ID, 70, "the bus is going to be late"),
    (BO_ID, 200, "ok"),
]
TEXTS = [text for _, _, text in CHAT]


def make_originals(thread_id=None):
    return [
        Message(text, timestamp_to_snowflake(NOON + seconds) + index, author_id, None, thread_id)
        for index, (author_id, seconds, text) in enumerate(CHAT)
    ]


def make_copies(*, precision=1, zone_offset=0, has_names=False):
    return [
        Message(
            text,
            -1 - index,
            FIRST_PRIVATE_AUTHOR_ID + author_id % 1000 if has_names else author_id,
            timestamp=NOON + seconds // precision * precision + zone_offset,
        )
        for index, (author_id, seconds, text) in enumerate(CHAT)
    ]


@pytest.fixture
async def database():
    async with open_in_memory_database() as database:
        yield database


@pytest.mark.parametrize("is_export_first", [True, False])
@pytest.mark.parametrize(
    "options", [{}, {"precision": 60, "zone_offset": -5 * 3600}, {"precision": 60, "has_names": True}]
)
async def test_message_from_export_and_from_discord_counts_once(database, options, is_export_first):
    steps = [(make_copies(**options), EXPORT), (make_originals(), None)]
    for messages, file in steps if is_export_first else reversed(steps):
        await ingest_messages(database, CHANNEL_ID, messages, file=file)
    assert read_ngram_counts(database.reader) == await compute_expected_counts({CHANNEL_ID: TEXTS})
    assert MessageFilter(from_discord=True).count_messages(database.reader) == len(CHAT)


async def test_short_messages_from_another_application_are_not_copies(database):
    short_messages = make_copies(precision=60, has_names=True)[1:3]
    await ingest_messages(database, CHANNEL_ID, short_messages, file=ImportedFile("chat.txt", EXPORT.imported_at))
    await ingest_messages(database, CHANNEL_ID, make_originals())
    assert read_texts(database.reader, MessageFilter()) == sorted([*TEXTS, "ok", "ok"])


async def test_edited_message_replaces_its_copy(database):
    await ingest_messages(database, CHANNEL_ID, make_copies(), file=EXPORT)
    edited_message = make_originals()[3]
    edited_message.text = "the bus is on time"
    await ingest_messages(database, CHANNEL_ID, [edited_message])
    assert read_texts(database.reader, MessageFilter(author_id=BO_ID)) == ["ok", "the bus is on time"]


async def test_copy_of_message_that_is_never_learned_is_deleted(database):
    await ingest_messages(database, CHANNEL_ID, make_copies(), file=EXPORT)
    async with database.open_transaction() as tx:
        await delete_copies_of_messages(tx, CHANNEL_ID, make_originals()[3:])
    assert read_texts(database.reader, MessageFilter()) == sorted(TEXTS[:3])


async def test_deletion_on_discord_erases_copy_permanently(database):
    await ingest_messages(database, CHANNEL_ID, make_copies(), file=EXPORT)
    async with database.open_transaction() as tx:
        await delete_copies_of_deleted_messages(tx, CHANNEL_ID, [make_originals()[3].message_id])
    await ingest_messages(database, CHANNEL_ID, make_copies(), file=EXPORT)
    assert read_texts(database.reader, MessageFilter()) == sorted(TEXTS[:3] + TEXTS[4:])


async def test_thread_source_merges_into_parent_without_duplicates_or_excluded_messages(database):
    await ingest_messages(database, THREAD_ID, make_copies(), file=EXPORT)
    await ingest_messages(database, CHANNEL_ID, make_originals(THREAD_ID)[:2], guild_id=GUILD_ID)
    assert get_unassigned_channel_ids(database.reader) == [THREAD_ID]
    async with database.open_transaction() as tx:
        start_id = timestamp_to_snowflake(NOON + 100)
        await add_exclusion(tx, ExclusionReason.MUTED, guild_id=GUILD_ID, channel_id=CHANNEL_ID, start_id=start_id)
        assert await merge_thread_source(tx, GUILD_ID, THREAD_ID, CHANNEL_ID)
    await process_deletion_queue(database)
    assert read_ngram_counts(database.reader) == await compute_expected_counts({CHANNEL_ID: TEXTS[:4]})
    assert get_unassigned_channel_ids(database.reader) == []
    assert get_thread_parent_ids(database.reader) == {THREAD_ID: CHANNEL_ID}


@pytest.mark.parametrize("is_style", [False, True])
@pytest.mark.parametrize("deleted_indices", [[4], [3, 4]])
@pytest.mark.parametrize(
    "options", [{"precision": 60, "zone_offset": -5 * 3600}, {"precision": 60, "has_names": True}, {"has_names": True}]
)
async def test_deleted_message_does_not_return_through_a_later_export(database, options, deleted_indices, is_style):
    originals = make_originals()
    await ingest_messages(database, CHANNEL_ID, originals, guild_id=GUILD_ID)
    async with database.open_transaction() as tx:
        await apply_deletions(tx, GUILD_ID, CHANNEL_ID, [originals[index].message_id for index in deleted_indices])
    copies = make_copies(**options)
    copies.append(Message("only exported", -99, copies[-1].author_id, timestamp=copies[-1].timestamp + 600))
    target = {"style": "old", "origin_guild_id": GUILD_ID, "origin_channel_id": CHANNEL_ID} if is_style else {}
    counts = await ingest_messages(database, None if is_style else CHANNEL_ID, copies, file=EXPORT, **target)
    assert counts.skipped_counts == {"erased before": len(deleted_indices)}
    assert counts.learned_count == (len(copies) - len(deleted_indices) if is_style else 1)
