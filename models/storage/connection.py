"""Synchronous connections. This is the only module that imports the SQLite driver or sees its exceptions.

The driver is APSW with SQLite3 Multiple Ciphers. It bundles a SQLite without the WAL checkpoint race of versions up
to 3.51.2, and encrypts pages with ChaCha20-Poly1305. It binds a NumPy integer as a BLOB, so pass Python integers.
"""

import errno
import json
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Self

import apsw

from models.errors import (
    DamagedDatabaseError,
    DatabaseLockedError,
    MissingKeyError,
    PermanentStorageError,
    ReadOnlyDatabaseError,
    StorageError,
    TransientStorageError,
    UnexpectedKeyError,
    WrongKeyError,
)

type SqlParameters = Sequence[Any] | Mapping[str, Any]

KEY_SIZE = 32
SQLITE_VERSION = apsw.sqlite_lib_version()
# For `WHERE id IN {JSON_ID_LIST_SQL}`, with `encode_id_list(ids)` as the parameter.
JSON_ID_LIST_SQL = "(SELECT value FROM json_each(?))"

_BUSY_TIMEOUT_MILLISECONDS = 5_000
# A fixed set of sizes keeps the multi-row INSERT statements in the statement cache.
_INSERT_ROW_COUNTS = (256, 64, 16, 4, 1)
_PLAIN_MAGIC = b"SQLite format 3\0"
# The cipher leaves header bytes 16 to 23 unencrypted. They end with the reserved size (32) and three constants.
_ENCRYPTED_HEADER_SUFFIX = bytes([32, 64, 32, 32])
_HEADER_SIZE = 24

_DAMAGED = (
    "is damaged or is not a Mimic database, and was left untouched. "
    "Run `mimic restore` with a backup, or move the file away and train again."
)
_ERROR_TRANSLATIONS: Mapping[type[Exception], tuple[type[StorageError], str]] = frozendict(
    {
        apsw.BusyError: (DatabaseLockedError, "is locked by another program. Close that program and try again."),
        apsw.ProtocolError: (DatabaseLockedError, "is locked by another program. Try again."),
        apsw.FullError: (
            TransientStorageError,
            "cannot grow, because the disk is full. Free some space; nothing stored is lost.",
        ),
        apsw.IOError: (
            TransientStorageError,
            "cannot be written: the disk is full or failing. Free some space; nothing stored is lost.",
        ),
        apsw.CantOpenError: (
            PermanentStorageError,
            "cannot be opened. Check that it is a file, and that this user can write to it and to its directory.",
        ),
        apsw.ReadOnlyError: (ReadOnlyDatabaseError, "is read-only. Let this user write to it and to its directory."),
        apsw.CorruptError: (DamagedDatabaseError, _DAMAGED),
        apsw.NotADBError: (DamagedDatabaseError, _DAMAGED),
        UnicodeDecodeError: (DamagedDatabaseError, _DAMAGED),
    }
)
_TRANSLATED_ERRORS = tuple(_ERROR_TRANSLATIONS)


def encode_id_list(ids: Iterable[int]) -> str:
    return json.dumps(list(ids))


def make_damage_error(name: Path | str) -> DamagedDatabaseError:
    return DamagedDatabaseError(f"The database {name} {_DAMAGED}")


def _translate_error(error: Exception, name: Path | str) -> StorageError:
    error_type, description = _ERROR_TRANSLATIONS[type(error)]
    return error_type(f"The database {name} {description}")


class Connection:
    """A connection in autocommit mode. Driver errors that are not bugs are raised as `StorageError`.

    `path` is None for an in-memory database.
    """

    def __init__(self, driver: apsw.Connection, path: Path | None, key: bytes | None) -> None:
        self._driver = driver
        self.path = path
        self.key = key
        self.name: Path | str = path or "in memory"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, rolling back an open transaction."""
        self._driver.close()

    @property
    def in_transaction(self) -> bool:
        return self._driver.in_transaction

    def require_writable(self) -> None:
        """Raise `ReadOnlyDatabaseError` if SQLite fell back to read-only access when it opened the file."""
        if self._driver.readonly("main"):
            raise _translate_error(apsw.ReadOnlyError(), self.name)

    def fetch_all(self, sql: str, parameters: SqlParameters = ()) -> list[Any]:
        """Run one or more statements and return all result rows."""
        try:
            return self._driver.execute(sql, parameters).fetchall()
        except _TRANSLATED_ERRORS as error:
            raise _translate_error(error, self.name) from error

    def execute_sql(self, sql: str, parameters: SqlParameters = ()) -> int:
        """Run one or more statements. Return the row count of the last INSERT, UPDATE or DELETE."""
        self.fetch_all(sql, parameters)
        return self._driver.changes()

    def fetch_column(self, sql: str, parameters: SqlParameters = ()) -> list[Any]:
        return [value for (value,) in self.fetch_all(sql, parameters)]

    def fetch_scalar(self, sql: str, parameters: SqlParameters = ()) -> Any:
        """Return the first value of the first row, or None if there is no row."""
        rows = self.fetch_all(sql, parameters)
        return rows[0][0] if rows else None

    def iterate_rows(self, sql: str, parameters: SqlParameters = ()) -> Generator[Any]:
        """Yield rows lazily. The statement holds a read snapshot until the generator is exhausted or closed."""
        try:
            with closing(self._driver.execute(sql, parameters)) as cursor:
                yield from cursor
        except _TRANSLATED_ERRORS as error:
            raise _translate_error(error, self.name) from error

    def insert_rows(self, insert_clause: str, rows: Sequence[Sequence[object]]) -> None:
        """Append `VALUES` for `rows` to `insert_clause` and run it."""
        if rows:
            self.insert_values(insert_clause, list(chain.from_iterable(rows)), len(rows[0]))

    def insert_values(self, insert_clause: str, values: Sequence[object], column_count: int) -> None:
        """Like `insert_rows`, for rows that are concatenated in `values`.

        Uses multi-row statements, because the driver releases and reacquires the GIL for each statement. An
        `insert_clause` with `OR FAIL` is faster inside a transaction, because it needs no statement journal.
        """
        placeholders = f"({','.join('?' * column_count)})"
        offset = 0
        for row_count in _INSERT_ROW_COUNTS:
            sql, value_count = (
                f"{insert_clause} VALUES {','.join([placeholders] * row_count)}",
                row_count * column_count,
            )
            while offset + value_count <= len(values):
                self.fetch_all(sql, values[offset : offset + value_count])
                offset += value_count

    def get_metadata(self, name: str) -> int:
        """Return an integer from the `metadata` table, or 0 if `name` is not set."""
        return self.fetch_scalar("SELECT value FROM metadata WHERE name = ?", (name,)) or 0

    def set_metadata(self, name: str, value: int) -> None:
        self.execute_sql("INSERT OR REPLACE INTO metadata VALUES (?, ?)", (name, value))

    def roll_back_transaction(self) -> None:
        """Roll back, unless SQLite already did so after an error."""
        if self.in_transaction:
            self.execute_sql("ROLLBACK")

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Hold the write lock for the block. Commit if it succeeds, and roll back otherwise."""
        self.execute_sql("BEGIN IMMEDIATE")
        try:
            yield
            self.execute_sql("COMMIT")
        finally:
            self.roll_back_transaction()

    def copy_to(self, destination: Path, *, key: bytes | None) -> None:
        """Write a consistent, compacted copy to a new or empty file, encrypted with `key` or else plain.

        Not allowed inside a transaction. After an error, the caller must delete `destination`.
        """
        create_private_file(destination)
        try:
            self._driver.execute("VACUUM INTO ?", (f"{destination.resolve().as_uri()}?key={_format_key(key)}",))
        except _TRANSLATED_ERRORS as error:
            is_source_error = isinstance(error, apsw.CorruptError | apsw.NotADBError | apsw.BusyError)
            # The driver's message can contain the URI, and so the key.
            raise _translate_error(error, self.name if is_source_error else destination) from None

    def replace_contents(self, source: Connection, precondition: Callable[[], bool]) -> bool:
        """Overwrite the database with `source` in one transaction, if `precondition` holds under the write lock."""
        try:
            with closing(self._driver.backup("main", source._driver, "main")) as backup:
                backup.step(0)
                return precondition() and backup.step()
        except _TRANSLATED_ERRORS as error:
            raise _translate_error(error, self.name) from error


class ReadConnection(Connection):
    """A query-only connection, which sees the commits of every process immediately.

    It is synchronous because a lookup takes about 2 µs, and a call through aiosqlite about 100 µs.
    """

    def open_new_connection(self) -> ReadConnection:
        """Return another reader on the same database, for use by another thread. The caller closes it."""
        return connect_reader(self.path, key=self.key) if self.path else self

    def run_on_new_connection[T](self, function: Callable[[ReadConnection], T]) -> T:
        """Call `function` with a temporary reader inside one snapshot. Safe to call from any thread."""
        with self.open_new_connection() as reader, reader.open_snapshot():
            return function(reader)

    @contextmanager
    def open_snapshot(self) -> Iterator[None]:
        """Read one consistent state for the whole block. Do not await inside it: other tasks share the connection."""
        self.execute_sql("SAVEPOINT snapshot")
        try:
            yield
        finally:
            if self.in_transaction:
                self.execute_sql("RELEASE snapshot")


class SharedReadConnection(ReadConnection):
    """The reader of an in-memory database. It borrows the only connection, and so sees uncommitted changes."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection._driver, None, None)

    def close(self) -> None:
        """Leave the connection open for its owner."""


def connect(path: Path | None, *, key: bytes | None = None, read_only: bool = False) -> Connection:
    """Open an existing file, or a new in-memory database if `path` is None. Does not check or migrate the schema.

    `key` has `KEY_SIZE` bytes. If it does not match the file, `EncryptionKeyError` is raised and nothing is written.
    """
    connection = _open_without_key(path, read_only=read_only)
    try:
        _apply_key(connection, key)
        # Temporary files are never encrypted, and would be created in the system's temporary directory.
        connection.execute_sql("PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000")
        # Reading the schema reports a locked or damaged file now. In WAL mode the shared lock lasts until `close`.
        connection.fetch_all("SELECT 1 FROM sqlite_schema LIMIT 1")
    except BaseException:
        connection.close()
        raise
    return connection


def connect_reader(path: Path, *, key: bytes | None = None) -> ReadConnection:
    """Like `connect`, for a query-only connection."""
    reader = ReadConnection(connect(path, key=key)._driver, path, key)
    reader.execute_sql("PRAGMA query_only = ON")
    return reader


def is_encrypted(path: Path) -> bool:
    """Return whether the existing file at `path` has the header of an encrypted database."""
    with _open_without_key(path, read_only=True) as connection:
        return _is_encrypted_header(_read_header(connection))


def create_private_file(path: Path) -> None:
    """Create `path` with mode 0600 unless it has content. SQLite gives its WAL and journal files the same mode."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        if path.is_file() and not path.stat().st_size:
            path.chmod(0o600)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise TransientStorageError(f"Cannot create {path}: the disk is full. Free some space.") from error
        raise PermanentStorageError(
            f"Cannot create {path}: {error.strerror}. Choose a directory that this user can write to."
        ) from error


def _open_without_key(path: Path | None, *, read_only: bool) -> Connection:
    flags = apsw.SQLITE_OPEN_URI | (apsw.SQLITE_OPEN_READONLY if read_only else apsw.SQLITE_OPEN_READWRITE)
    if path is not None and path.is_dir():
        raise _translate_error(apsw.CantOpenError(), path)
    try:
        driver = apsw.Connection(str(path.resolve()) if path else ":memory:", flags)
    except _TRANSLATED_ERRORS as error:
        raise _translate_error(error, path or "in memory") from error
    driver.set_busy_timeout(_BUSY_TIMEOUT_MILLISECONDS)
    return Connection(driver, path, None)


def _read_header(connection: Connection) -> bytes:
    # Read through SQLite: closing a second file descriptor would release all of this process's POSIX locks on the file.
    try:
        return connection._driver.read("main", 0, 0, _HEADER_SIZE)[1] if connection.path else b""
    except _TRANSLATED_ERRORS as error:
        raise _translate_error(error, connection.name) from error


def _is_encrypted_header(header: bytes) -> bool:
    return header.endswith(_ENCRYPTED_HEADER_SUFFIX) and not header.startswith(_PLAIN_MAGIC)


def _format_key(key: bytes | None) -> str:
    if key is None:
        return ""
    if len(key) != KEY_SIZE:
        raise ValueError(f"key must have {KEY_SIZE} bytes, not {len(key)}")
    # The `raw:` form skips key derivation, which takes about 25 ms per connection.
    return f"raw:{key.hex()}"


def _apply_key(connection: Connection, key: bytes | None) -> None:
    header, name = _read_header(connection), connection.name
    if key is None:
        if _is_encrypted_header(header):
            raise MissingKeyError(
                f"The database {name} is encrypted, and no key is configured. "
                "Set [storage] key_file or MIMIC_KEY_FILE to its key file. Nothing was changed."
            )
        return
    if header.startswith(_PLAIN_MAGIC):
        raise UnexpectedKeyError(
            f"The database {name} is not encrypted, but a key is configured. "
            "Run `mimic encrypt`, or unset [storage] key_file and MIMIC_KEY_FILE. Nothing was changed."
        )
    connection._driver.pragma("key", _format_key(key))
    connection.key = key
    try:
        connection.fetch_all("PRAGMA schema_version")
    except DamagedDatabaseError as error:
        if not _is_encrypted_header(header):
            raise
        raise WrongKeyError(
            f"The configured key does not open the database {name}: it is the wrong key, or the file's first page is "
            "damaged. Set [storage] key_file or MIMIC_KEY_FILE to the key that it was encrypted with. "
            "Nothing was changed."
        ) from error
