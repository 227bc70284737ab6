"""Compaction, and the removal of deleted text from the files."""

from pathlib import Path

import pytest

from models.message import Message
from models.storage.connection import Connection, connect
from models.storage.deletion import compact_database, complete_pending_deletions, enqueue_deletion
from models.storage.message_filter import MessageFilter
from models.storage.verification import find_inconsistencies
from tests.support.databases import ingest_messages, search_database_files

DELETED_AUTHOR_ID = 1


@pytest.fixture
async def database(file_database):
    """A database in which one of two authors' messages have been deleted."""
    for start_id in range(1, 1500, 100):
        message_ids = range(start_id, start_id + 100)
        messages = [Message(f"some zq{index % 2}x{index}z text", index, 2 - index % 2) for index in message_ids]
        await ingest_messages(file_database, 1 + start_id % 3, messages)
    async with file_database.open_transaction() as tx:
        await enqueue_deletion(tx, MessageFilter(author_id=DELETED_AUTHOR_ID))
    assert await complete_pending_deletions(file_database)
    return file_database


async def test_deleted_text_is_in_no_file_before_or_after_compaction(database, path, key):
    for _ in range(2):
        assert not search_database_files(path, "zq1x", key=key)
        assert len(search_database_files(path, r"zq0x\d+z", key=key)) == 750
        await compact_database(database, 1000)
    assert database.reader.get_metadata("compacted_at") == 1000
    assert not list(find_inconsistencies(database.reader))
    assert {file.name for file in path.parent.iterdir()} == {"mimic.db", "mimic.db-wal", "mimic.db-shm"}


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="lists open files through /proc")
async def test_compaction_opens_files_only_beside_the_database_and_under_its_key(database, path, key, monkeypatch):
    def list_open_files():
        return {link.resolve() for link in Path("/proc/self/fd").iterdir() if link.is_file()}

    initial_files, new_files, plaintext = list_open_files(), set(), set()
    replace_contents = Connection.replace_contents

    def record_files(*arguments):
        new_files.update(list_open_files() - initial_files)
        plaintext.update(search_database_files(path, "zq0x"))
        return replace_contents(*arguments)

    monkeypatch.setattr(Connection, "replace_contents", record_files)
    await compact_database(database, 1000)
    assert {file.parent for file in new_files} == {path.parent}
    assert bool(plaintext) == (key is None)
    assert database.reader.fetch_scalar("PRAGMA temp_store") == 2


@pytest.mark.parametrize(("write_count", "expected_time"), [(1, 1000), (5, 0)], ids=["once", "at_every_attempt"])
async def test_write_by_another_process_during_compaction_is_kept(
    database, path, key, monkeypatch, write_count, expected_time
):
    replace_contents = Connection.replace_contents

    def write_then_replace(*arguments):
        with connect(path, key=key) as other_connection:
            if (previous_count := other_connection.get_metadata("writes")) < write_count:
                other_connection.set_metadata("writes", previous_count + 1)
        return replace_contents(*arguments)

    monkeypatch.setattr(Connection, "replace_contents", write_then_replace)
    await compact_database(database, 1000)
    assert database.reader.get_metadata("writes") == write_count
    assert database.reader.get_metadata("compacted_at") == expected_time
    assert (await ingest_messages(database, 1, [Message("still writable", 9999)])).learned_count == 1


async def test_copy_left_by_an_interrupted_compaction_is_deleted(database, path, key):
    with connect(path, key=key) as connection:
        connection.copy_to(path.with_name("mimic.db-vacuum-0123"), key=key)
    async with database.open_transaction() as tx:
        await enqueue_deletion(tx, MessageFilter())
    await complete_pending_deletions(database)
    assert not search_database_files(path, "zq", key=key)
