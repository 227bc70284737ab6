"""Keys, and the absence of plaintext from an encrypted database's files."""

import logging
import shutil
from pathlib import Path

import pytest

from models.errors import MissingKeyError, UnexpectedKeyError, WrongKeyError
from models.message import Message
from models.storage.connection import connect, is_encrypted
from models.storage.database import open_database
from models.storage.message_filter import MessageFilter
from models.storage.opening import inspect_database, open_read_connection
from tests.support.databases import ingest_messages, read_database_files, read_texts, search_database_files
from tests.support.encryption import TEST_KEY

OTHER_KEY = bytes(32)
MESSAGES = [Message("a zqword here", 1)]


async def test_text_is_readable_only_after_decryption(path):
    async with open_database(path, key=TEST_KEY, create=True) as database:
        await ingest_messages(database, 1, MESSAGES)
        assert Path(f"{path}-wal").stat().st_size
        assert not search_database_files(path, "zqword|CREATE TABLE")
        assert search_database_files(path, "zqword", key=TEST_KEY)
    assert is_encrypted(path)
    assert not search_database_files(path, "zqword|CREATE TABLE")
    assert search_database_files(path, "zqword", key=TEST_KEY)


@pytest.mark.parametrize("has_leftover_wal", [False, True])
@pytest.mark.parametrize(
    ("file_key", "supplied_key", "error_type"),
    [(TEST_KEY, None, MissingKeyError), (TEST_KEY, OTHER_KEY, WrongKeyError), (None, TEST_KEY, UnexpectedKeyError)],
    ids=["missing", "wrong", "unexpected"],
)
async def test_mismatched_key_is_named_and_changes_nothing(
    tmp_path, path, file_key, supplied_key, error_type, has_leftover_wal
):
    async with open_database(path, key=file_key, create=True) as database:
        await ingest_messages(database, 1, MESSAGES)
        if has_leftover_wal:
            path = shutil.copytree(path.parent, tmp_path / "crashed") / path.name

    def read_contents():
        return {name: data for name, data in read_database_files(path).items() if not name.name.endswith("-shm")}

    expected = read_contents()
    with pytest.raises(error_type, match="Nothing was changed") as raised:
        async with open_database(path, key=supplied_key, create=True):
            pass
    assert "train" not in str(raised.value)
    with pytest.raises(error_type), open_read_connection(path, key=supplied_key):
        pass
    with pytest.raises(error_type):
        inspect_database(path, key=supplied_key)
    assert read_contents() == expected
    with open_read_connection(path, key=file_key) as reader:
        assert read_texts(reader, MessageFilter()) == ["a zqword here"]


@pytest.mark.parametrize("copy_key", [None, OTHER_KEY], ids=["to_plain", "to_encrypted"])
async def test_copy_is_private_and_uses_the_given_key(file_database, path, key, copy_key):
    await ingest_messages(file_database, 1, MESSAGES)
    copy_path = path.with_name("a copy? #1 100%.db")
    with connect(path, key=key) as connection:
        connection.copy_to(copy_path, key=copy_key)
    assert is_encrypted(copy_path) == bool(copy_key)
    assert copy_path.stat().st_mode & 0o777 == 0o600
    with open_read_connection(copy_path, key=copy_key, check_integrity=True) as reader:
        assert read_texts(reader, MessageFilter()) == ["a zqword here"]


async def test_debug_log_contains_neither_text_nor_key(path, caplog):
    logging.getLogger("aiosqlite").setLevel(logging.NOTSET)
    caplog.set_level(logging.DEBUG)
    async with open_database(path, key=TEST_KEY, create=True) as database:
        await ingest_messages(database, 1, MESSAGES)
    assert not [record for record in caplog.records if record.name == "aiosqlite"]
    assert "zqword" not in caplog.text
