"""The erasure record: a small SQLite file, kept with the backups, from which a restore repeats later erasures.

It holds ids and times, never text. Its tables have the names and columns of the database's, so the same queries read
both. A database that is new, or older than the record, only ever adds rows to it.
"""

import json
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from models.errors import DamagedDatabaseError
from models.storage.backup import select_key
from models.storage.backup_directory import BackupDirectory
from models.storage.connection import Connection, connect, connect_reader, create_private_file
from models.storage.files import delete_side_files, has_content
from models.storage.repositories.retention import prune_deletion_log

_COPY_BATCH_SIZE = 5_000

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS deletion_log (entry_id INTEGER PRIMARY KEY, guild_id, channel_id, style, message_ids);
    CREATE TABLE IF NOT EXISTS tombstones (
        message_id, guild_id, files_only, PRIMARY KEY (message_id, guild_id, files_only)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS timestamp_tombstones (
        had_message_id, author_hash, start_time, end_time, guild_id, files_only,
        PRIMARY KEY (had_message_id, author_hash, start_time, end_time, guild_id, files_only)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS exclusions (
        reason, guild_id, channel_id, author_id, start_id, end_id,
        PRIMARY KEY (reason, guild_id, channel_id, author_id, start_id, end_id)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS opt_outs (member_id, scope, PRIMARY KEY (member_id, scope)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS channels (
        id, is_listening, by_command, start_id, PRIMARY KEY (id, is_listening, start_id)
    ) WITHOUT ROWID;
"""


class RecordedTable(NamedTuple):
    """The columns and rows of a database table that the record holds."""

    name: str
    columns: str
    condition: str = "1"

    @property
    def select_sql(self) -> str:
        return f"SELECT {self.columns} FROM {self.name} WHERE {self.condition}"

    @property
    def insert_sql(self) -> str:
        return f"INSERT OR IGNORE INTO {self.name} ({self.columns})"


DELETION_LOG = RecordedTable("deletion_log", "entry_id, guild_id, channel_id, style, message_ids")
TOMBSTONES = RecordedTable("tombstones", "message_id, guild_id, files_only")
TIMESTAMP_TOMBSTONES = RecordedTable(
    "timestamp_tombstones",
    "had_message_id, author_hash, start_time, end_time, guild_id, files_only",
    "had_message_id IN (0, 1)",
)
EXCLUSIONS = RecordedTable("exclusions", "reason, guild_id, channel_id, author_id, start_id, end_id")
OPT_OUTS = RecordedTable("opt_outs", "member_id, scope")
CHANNELS = RecordedTable("channels", "id, is_listening, by_command, start_id", "by_command")

# Small tables whose rows can change or be deleted.
_MUTABLE_TABLES = (EXCLUSIONS, OPT_OUTS, CHANNELS)
# Large append-only tables. They are compared and copied in buckets: ranges of 2**bit_count values of a key column.
_BUCKETED_TABLES = ((TOMBSTONES, "message_id", 52), (TIMESTAMP_TOMBSTONES, "author_hash", 22))

type _Rows = frozenset[tuple[object, ...]]


class _Version(NamedTuple):
    """The values that show whether a database has erasures that the record lacks, apart from new tombstones."""

    log_sequence: int
    mutable_rows: tuple[str, ...]


class ErasureRecorder:
    """Copies a database's erasures to its record incrementally. Its methods block, and must not run concurrently."""

    def __init__(self, directory: BackupDirectory, key: bytes | None) -> None:
        self._directory = directory
        self._key = key
        self._version: _Version | None = None
        self._buckets: dict[str, _Rows] = {}

    def update_record(self, *, force: bool = True) -> None:
        """Bring the record up to date. Without `force`, skip the scan of the tombstones if nothing else changed."""
        path = self._directory.erasure_record_path
        if not has_content(path):
            self._version, self._buckets = None, {}
        with connect_reader(self._directory.database_path, key=self._key) as reader, reader.open_snapshot():
            version = _read_version(reader)
            if not force and version == self._version:
                return
            self._directory.create_directory()
            try:
                with self._open_record(path) as record, record.open_transaction():
                    record.execute_sql(_SCHEMA)
                    self._copy_log(reader, record)
                    self._copy_mutable_rows(version, record)
                    if self._version is None:
                        prune_deletion_log(record)
                    buckets = self._copy_buckets(reader, record)
            except DamagedDatabaseError:
                self._version, self._buckets = None, {}
                raise
        self._version, self._buckets = version, buckets

    def _open_record(self, path: Path) -> Connection:
        """Open the record. On first use, replace a damaged one, which the database's own rows then fill again."""
        if self._version is None and has_content(path) and not _is_intact(path, self._key):
            path.unlink()
            delete_side_files(path)
        create_private_file(path)
        return connect(path, key=select_key(path, self._key))

    def _copy_log(self, reader: Connection, record: Connection) -> None:
        last_sequence = self._version.log_sequence if self._version else 0
        copy_rows(reader, record, DELETION_LOG, f"sequence > {last_sequence}")

    def _copy_mutable_rows(self, version: _Version, record: Connection) -> None:
        """Add the current rows. Delete only those that this recorder saw disappear, as after `!optin`."""
        for index, table in enumerate(_MUTABLE_TABLES):
            rows = _decode_rows(version.mutable_rows[index])
            previous_rows = _decode_rows(self._version.mutable_rows[index]) if self._version else frozenset()
            for row in previous_rows - rows:
                placeholders = ", ".join("?" * len(row))
                record.execute_sql(f"DELETE FROM {table.name} WHERE ({table.columns}) = ({placeholders})", row)
            record.insert_rows(table.insert_sql, list(rows - previous_rows))

    def _copy_buckets(self, reader: Connection, record: Connection) -> dict[str, _Rows]:
        """Copy the buckets whose checksum changed, and return the checksums by table name."""
        buckets = {}
        for table, column, bit_count in _BUCKETED_TABLES:
            sql = f"SELECT {column} >> {bit_count}, count(*), sum({column} % 1000003) FROM {table.name} GROUP BY 1"
            buckets[table.name] = frozenset(reader.fetch_all(sql))
            recorded_buckets = self._buckets[table.name] if self._buckets else frozenset(record.fetch_all(sql))
            for bucket, _, _ in buckets[table.name].difference(recorded_buckets):
                first, last = bucket << bit_count, ((bucket + 1) << bit_count) - 1
                copy_rows(reader, record, table, f"{column} BETWEEN {first} AND {last}")
        return buckets


def copy_rows(source: Connection, destination: Connection, table: RecordedTable, condition: str = "1") -> None:
    """Insert the rows of `table` that match `condition` and are not in `destination` yet."""
    for rows in batched(source.iterate_rows(f"{table.select_sql} AND {condition}"), _COPY_BATCH_SIZE, strict=False):
        destination.insert_rows(table.insert_sql, rows)


def _is_intact(path: Path, key: bytes | None) -> bool:
    try:
        with connect(path, key=select_key(path, key)) as record:
            return bool(record.fetch_scalar("PRAGMA quick_check(1)") == "ok")
    except DamagedDatabaseError:
        return False


def _read_version(reader: Connection) -> _Version:
    # One JSON value per table: the driver would release the GIL for each row.
    mutable_rows = tuple(
        reader.fetch_scalar(f"SELECT json_group_array(json_array({table.columns})) FROM ({table.select_sql})")
        for table in _MUTABLE_TABLES
    )
    return _Version(reader.fetch_scalar("SELECT coalesce(max(sequence), 0) FROM deletion_log"), mutable_rows)


def _decode_rows(text: str) -> _Rows:
    return frozenset(map(tuple, json.loads(text)))
