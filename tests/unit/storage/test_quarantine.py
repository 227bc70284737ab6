"""Secrets and links that an earlier release stored are exportable and deletable, and are in no voice."""

import pytest

from models.markov.preprocessing import build_batches
from models.message import Message
from models.operations.export import export_messages
from models.storage.database import open_database
from models.storage.deletion import complete_pending_deletions, enqueue_deletion
from models.storage.ingestion import ImportedFile, ingest_batches
from models.storage.message_filter import MessageFilter
from models.storage.phrase_search import find_messages_with_phrase
from models.storage.repair import repair_segment
from models.storage.sources import IngestionTarget, get_all_sources
from models.storage.verification import find_inconsistencies
from tests.support.databases import (
    compute_expected_counts,
    ingest_messages,
    read_ngram_counts,
    read_texts,
    search_database_files,
)

SECRET, LINK = "my password is zqHunter2!", "see zqexample.xyz/page for more"
ORDINARY_TEXTS = ["my cat is here", "see you for more"]
TEXTS = [SECRET, ORDINARY_TEXTS[0], LINK, ORDINARY_TEXTS[1]]


async def store_unfiltered(path, texts, *, key=None, target=None, file=None, author_id=5, enqueued_ids=()):
    """Store `texts` as a release without the filter would. Return the export."""
    sign = 1 if author_id else -1
    messages = [(Message("", sign * index, author_id), text.split()) for index, text in enumerate(texts, 1)]
    async with open_database(path, key=key, create=True) as database:
        async with database.open_transaction() as tx:
            await ingest_batches(tx, [(target or IngestionTarget(1), batch) for batch in build_batches(messages)], file)
            await enqueue_deletion(tx, MessageFilter(message_ids=enqueued_ids))
            await tx.set_metadata("filter_version", 0)
        return list(export_messages(database.reader, MessageFilter()))


@pytest.mark.parametrize("file", [None, ImportedFile("export.json", 1)], ids=["discord", "file"])
async def test_upgrade_removes_secrets_and_links_from_voices_only(path, file):
    expected_export = await store_unfiltered(path, TEXTS, file=file)
    async with open_database(path) as database:
        reader = database.reader
        assert read_ngram_counts(reader) == await compute_expected_counts({1: ORDINARY_TEXTS})
        assert read_texts(reader, MessageFilter(is_quarantined=False)) == ORDINARY_TEXTS
        assert [(source.message_count, source.quarantined_count) for source in get_all_sources(reader)] == [(2, 2)]
        assert list(export_messages(reader, MessageFilter())) == expected_export
        assert MessageFilter(file_name="export.json").count_messages(reader) == (len(TEXTS) if file else 0)
        assert not list(find_inconsistencies(reader))

        counts = await ingest_messages(database, 1, [Message("now harmless", 1), Message("a new one", 9)])
        assert (counts.known_count, counts.learned_count) == (1, 1)
        assert read_texts(reader, MessageFilter(is_quarantined=True)) == [SECRET, LINK]


async def test_quarantined_message_can_be_found_and_deleted_from_the_files(path, key):
    await store_unfiltered(path, TEXTS, key=key)
    async with open_database(path, key=key) as database:
        assert search_database_files(path, "zqHunter", key=key)
        message_keys = find_messages_with_phrase(database.reader, 0, "zqhunter2")
        async with database.open_transaction() as tx:
            assert await enqueue_deletion(tx, MessageFilter(message_keys=message_keys)) == 1
        await complete_pending_deletions(database)
        assert not search_database_files(path, "zqHunter", key=key)
        assert not list(find_inconsistencies(database.reader))


async def test_pending_deletion_is_not_lost_by_the_move(path):
    await store_unfiltered(path, TEXTS, enqueued_ids=[1, 2])
    async with open_database(path) as database:
        await complete_pending_deletions(database)
        assert read_texts(database.reader, MessageFilter()) == sorted(TEXTS[2:])


async def test_repair_keeps_a_segment_quarantined(path):
    await store_unfiltered(path, [SECRET])
    async with open_database(path) as database:
        await repair_segment(database, database.reader.fetch_scalar("SELECT id FROM segments"))
        assert not read_ngram_counts(database.reader)
        assert read_texts(database.reader, MessageFilter()) == [SECRET]


@pytest.mark.parametrize(
    ("kind", "author_id", "expected_count"),
    [("chat", None, 2), ("lines", 5, 2), ("lines", None, 0), ("prose", None, 0), ("code", 5, 0)],
)
async def test_only_styles_made_from_chat_are_filtered(path, kind, author_id, expected_count):
    target = IngestionTarget(style="style", kind=kind)
    await store_unfiltered(path, TEXTS, target=target, file=ImportedFile("file", 1), author_id=author_id)
    async with open_database(path) as database:
        assert MessageFilter(is_quarantined=True).count_messages(database.reader) == expected_count


async def test_style_with_quarantined_messages_is_exported_as_chat_so_that_an_import_filters_it(path):
    await store_unfiltered(path, TEXTS, target=IngestionTarget(style="old", kind="lines"), file=ImportedFile("file", 1))
    async with open_database(path) as database:
        lines = list(export_messages(database.reader, MessageFilter()))
    assert ['"kind": "chat"' in line for line in lines] == [True] * len(TEXTS)
