"""Creating databases, and upgrading those of release 0.1.0."""

import asyncio
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest

from models.errors import DatabaseLockedError, PermanentStorageError
from models.message import Message, make_synthetic_id, timestamp_to_snowflake
from models.operations.export import export_messages
from models.storage.connection import connect, create_private_file
from models.storage.database import open_database
from models.storage.deletion import complete_pending_deletions, enqueue_deletion
from models.storage.ingestion import ImportedFile
from models.storage.message_filter import MessageFilter
from models.storage.opening import inspect_database, open_read_connection, prepare_database
from models.storage.schema import MIGRATIONS
from models.storage.verification import find_inconsistencies
from tests.support.databases import ingest_messages, read_ngram_counts, read_texts, search_database_files

REPOSITORY_DIRECTORY = Path(__file__).parents[3]
RELEASED_DATABASE = REPOSITORY_DIRECTORY / "tests/compatibility/v0_1_0/database.sqlite3"
GUILD_ID = 10
FILE = ImportedFile("export.csv", 1)


@pytest.fixture
def released_path(tmp_path):
    return Path(shutil.copyfile(RELEASED_DATABASE, tmp_path / "released.db"))


def read_contents(path):
    with open_read_connection(path, check_integrity=True) as reader:
        assert not list(find_inconsistencies(reader))
        return list(export_messages(reader, MessageFilter())), read_ngram_counts(reader)


def start_script(script, path):
    script = f"import os, sys; from pathlib import Path; path = Path(sys.argv[1])\n{script}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", script, path], cwd=REPOSITORY_DIRECTORY, **pipes)


def test_migrations_are_numbered_consecutively():
    assert [int(path.name[:3]) for path in MIGRATIONS] == list(range(1, len(MIGRATIONS) + 1))


@pytest.mark.parametrize("is_new", [True, False])
def test_concurrent_processes_migrate_once(released_path, is_new):
    if is_new:
        released_path.write_bytes(b"")
    script = """
import models.storage.quarantine
from models.storage.opening import prepare_database
print(flush=True)
sys.stdin.read()
prepare_database(path)
"""
    processes = [start_script(script, released_path) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    for process in processes:
        with process:
            assert process.wait(60) == 0
    assert inspect_database(released_path, check_integrity=True) == len(MIGRATIONS)


@pytest.mark.parametrize(
    ("function", "expected_version"),
    [("schema.verify_tokenizer_version", 1), ("quarantine.remove_messages", len(MIGRATIONS))],
)
def test_upgrade_resumes_after_the_process_is_killed(released_path, tmp_path, function, expected_version):
    expected = read_contents(Path(shutil.copyfile(released_path, tmp_path / "uninterrupted.db")))
    script = f"""
from models.storage import opening, quarantine, schema
def kill_process(connection, *arguments):
    connection._driver.cache_flush()
    os._exit(9)
{function} = kill_process
opening.prepare_database(path)
"""
    with start_script(script, released_path) as process:
        assert process.wait(60) == 9
    assert inspect_database(released_path, check_integrity=True) == expected_version
    assert read_contents(released_path) == expected


async def test_database_in_use_by_an_older_release_is_read_through_a_copy(released_path, tmp_path, monkeypatch):
    monkeypatch.setattr("models.storage.opening._EXCLUSIVE_LOCK_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with connect(released_path) as older_release:
        with pytest.raises(DatabaseLockedError, match="such as an older Mimic"):
            async with open_database(released_path):
                pass
        contents = await asyncio.to_thread(read_contents, released_path)
        assert older_release.fetch_scalar("SELECT count(*) FROM volumes")
    assert [file.name for file in tmp_path.iterdir()] == [released_path.name]
    assert contents == read_contents(released_path)


async def test_upgrade_leaves_no_copy_of_text_that_a_deletion_would_miss(released_path):
    async with open_database(released_path) as database:
        words = set(re.findall("[a-z]{7,}", " ".join(read_texts(database.reader, MessageFilter()))))
        other_tables = database.reader.fetch_column(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'vocabulary'"
        )
        other_text = str(
            [database.reader.fetch_all(f"SELECT * FROM {table}") for table in [*other_tables, "sqlite_schema"]]
        )
        other_text += MIGRATIONS[0].read_text("utf-8")
        pattern = "|".join(word for word in words if word not in other_text)
        assert len(search_database_files(released_path, pattern)) > 100
        async with database.open_transaction() as tx:
            await enqueue_deletion(tx, MessageFilter())
        await complete_pending_deletions(database)
        assert not search_database_files(released_path, pattern)


def test_different_tokenizer_version_is_refused_without_an_upgrade(released_path):
    with connect(released_path) as connection:
        connection.execute_sql("UPDATE meta SET value = 99 WHERE name = 'tokenizer'")
    with pytest.raises(PermanentStorageError, match="tokenizer version 99"):
        prepare_database(released_path)
    assert inspect_database(released_path) == 1


def create_released_tombstones(path, messages, *, watermark_time=0):
    """Create a schema 1 database with the tombstones that release 0.1.0 wrote for `messages`."""
    create_private_file(path)
    with connect(path) as connection:
        connection.execute_sql(MIGRATIONS[0].read_text("utf-8"))
        connection.execute_sql("PRAGMA synchronous = OFF")
        connection.execute_sql(
            "INSERT INTO channels (id, seen) VALUES (1, ?)", (timestamp_to_snowflake(watermark_time),)
        )
        for message in messages:
            connection.execute_sql(
                """INSERT OR IGNORE INTO erased VALUES (?1, ?4, 0),
                   (-(1 << 62) - 1 - ((?2 % 1073741789) << 32 | (?3 & 2147483647) << 1 | (?1 > 0)), ?4, 0)""",
                (message.message_id, message.author_id, message.timestamp, GUILD_ID),
            )
        assert connection.fetch_scalar("SELECT 1 FROM erased WHERE typeof(id) = 'real'")


def make_messages(text, author_times, *, offset=0, has_id=True):
    return [
        Message(
            text,
            timestamp_to_snowflake(timestamp + offset) + index if has_id else make_synthetic_id(text, index, offset),
            author_id,
            timestamp=timestamp + offset,
        )
        for index, (author_id, timestamp) in enumerate(author_times)
    ]


def sample_author_times():
    rng = Random(1)
    return [(rng.randrange(2**56, 2**62), rng.randrange(1_500_000_000, 1_700_000_000)) for _ in range(200)]


async def test_packed_tombstones_of_messages_with_ids_become_exact(path):
    author_times = sample_author_times()
    create_released_tombstones(path, make_messages("deleted", author_times))
    async with open_database(path) as database:
        for channel_id, has_id in enumerate((True, False), 1):
            messages = make_messages("deleted", author_times, has_id=has_id)
            for offset in (-1, 1, 300):
                messages += make_messages("other", author_times, offset=offset, has_id=has_id)
            await ingest_messages(database, channel_id, messages, file=FILE, guild_id=GUILD_ID)
        assert read_texts(database.reader, MessageFilter()) == ["other"] * 6 * len(author_times)


async def test_packed_tombstones_of_messages_without_ids_exclude_the_original_and_no_new_message(path):
    recent = [(200000000000000001, int(time.time()) - 1)]
    author_times = sample_author_times() + recent
    create_released_tombstones(path, make_messages("deleted", author_times, has_id=False))
    async with open_database(path) as database:
        messages = make_messages("deleted", author_times) + make_messages("other", author_times, offset=1600)
        messages += make_messages("other", [(recent[0][0], int(time.time()) + 1)])
        await ingest_messages(database, 1, messages, guild_id=GUILD_ID)
        assert read_texts(database.reader, MessageFilter()) == ["other"] * (len(author_times) + 1)


async def test_ambiguous_packed_tombstone_excludes_nothing_after_the_bot_was_last_online(path):
    author_times = [(200000000000000001, 1_700_000_000)]
    deleted = make_messages("deleted", author_times) + make_messages("deleted", [(5, 1_600_000_000)], has_id=False)
    create_released_tombstones(path, deleted, watermark_time=1_700_000_005)
    async with open_database(path) as database:
        counts = await ingest_messages(database, 1, make_messages("new", author_times, offset=6), guild_id=GUILD_ID)
    assert counts.learned_count == 1
