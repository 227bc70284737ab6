"""Storage failures are reported as typed errors with a message for the operator."""

from random import Random

import pytest

from models.errors import (
    DamagedDatabaseError,
    DatabaseLockedError,
    PermanentStorageError,
    ReadOnlyDatabaseError,
    TransientStorageError,
    WrongKeyError,
)
from models.message import Message
from models.operations.export import export_messages
from models.storage.connection import SQLITE_VERSION, connect
from models.storage.database import open_database
from models.storage.message_filter import MessageFilter
from models.storage.opening import open_read_connection
from tests.support.databases import ingest_messages, read_ngram_counts
from tests.support.encryption import PAGE_SIZE

MESSAGES = [Message(f"message number{index} of many", index) for index in range(1, 400)]


async def test_lock_is_transient(file_database, path, key):
    file_database.lock_timeout = 0
    with connect(path, key=key) as other_connection, other_connection.open_transaction():
        with pytest.raises(DatabaseLockedError, match="locked by another program") as raised:
            await ingest_messages(file_database, 1, MESSAGES)
        assert isinstance(raised.value, TransientStorageError)
    assert file_database.failed_write_count == 1
    assert (await ingest_messages(file_database, 1, MESSAGES)).learned_count == len(MESSAGES)


async def test_full_disk_is_transient_and_rolls_back(file_database):
    async def limit_page_count(page_count):
        async with file_database.open_transaction() as tx:
            await tx.execute_sql(f"PRAGMA max_page_count = {page_count}")

    await limit_page_count(1)
    with pytest.raises(TransientStorageError, match="the disk is full"):
        await ingest_messages(file_database, 1, MESSAGES)
    await limit_page_count(10**9)
    assert (await ingest_messages(file_database, 1, MESSAGES)).learned_count == len(MESSAGES)


async def test_read_only_file_is_permanent_and_fails_at_open(file_database, path, key, monkeypatch):
    # File modes do not restrict root, so the read-only fallback of SQLite is selected directly.
    monkeypatch.setattr("models.storage.database.connect", lambda path, key: connect(path, key=key, read_only=True))
    with pytest.raises(ReadOnlyDatabaseError, match="is read-only") as raised:
        async with open_database(path, key=key):
            pass
    assert isinstance(raised.value, PermanentStorageError)


async def test_directory_is_permanent(tmp_path):
    with pytest.raises(PermanentStorageError, match="cannot be opened"):
        async with open_database(tmp_path, create=True):
            pass


@pytest.mark.parametrize("damage", ["zeros", "random"])
async def test_damaged_page_is_reported_or_not_read(path, key, damage):
    async with open_database(path, key=key, create=True) as database:
        await ingest_messages(database, 1, MESSAGES)
    data, rng, error_count = path.read_bytes(), Random(1), 0

    def read_everything():
        with open_read_connection(path, key=key) as reader:
            return list(export_messages(reader, MessageFilter())), read_ngram_counts(reader)

    expected = read_everything()
    for offset in range(0, len(data), PAGE_SIZE):
        page = bytes(PAGE_SIZE) if damage == "zeros" else rng.randbytes(PAGE_SIZE)
        path.write_bytes(data[:offset] + page + data[offset + PAGE_SIZE :])
        try:
            assert read_everything() == expected
        except DamagedDatabaseError, WrongKeyError:
            error_count += 1
    assert error_count > 15


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blocks SET ngram_rows = substr(ngram_rows, 2)",
        "UPDATE blocks SET ngram_rows = 5",
        "DELETE FROM vocabulary",
    ],
)
async def test_damage_inside_a_value_is_reported(path, damage):
    async with open_database(path, create=True) as database:
        await ingest_messages(database, 1, MESSAGES)
    with pytest.raises(KeyError, match="a bug"), open_read_connection(path):
        raise KeyError("a bug")
    with connect(path) as connection:
        connection.execute_sql(damage)
    with pytest.raises(DamagedDatabaseError, match="is damaged"), open_read_connection(path) as reader:
        read_ngram_counts(reader)


def test_driver_has_the_fix_of_the_wal_checkpoint_race():
    assert tuple(map(int, SQLITE_VERSION.split("."))) > (3, 51, 2)


def test_damage_error_names_the_restore_command(tmp_path):
    (tmp_path / "damaged.db").write_bytes(b"damaged" * 1000)
    with pytest.raises(DamagedDatabaseError, match="mimic restore"):
        connect(tmp_path / "damaged.db")
