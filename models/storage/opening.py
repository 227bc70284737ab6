"""Checking and upgrading a database file before use."""

import logging
import os
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
lazy from tempfile import TemporaryDirectory

from models.errors import DatabaseLockedError, PermanentStorageError, ReadOnlyDatabaseError
from models.storage.connection import KEY_SIZE, Connection, ReadConnection, connect, connect_reader, make_damage_error
from models.storage.schema import MIGRATIONS, apply_migrations, get_schema_version, verify_tokenizer_version
from models.text.quarantine import FILTER_VERSION
lazy from models.storage.quarantine import quarantine_messages
lazy from models.storage.segments import make_inconsistency_error
lazy from models.storage.verification import find_inconsistencies

log = logging.getLogger(__name__)

# SQLite does not detect damage inside a value. Code that reads such a value fails with one of these.
_INVALID_DATA_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError)
# How long an upgrade waits for other processes to close the file.
_EXCLUSIVE_LOCK_TIMEOUT_SECONDS = 3.0
# How long to wait for the upgrade by another process, which blocks readers too.
_UPGRADE_TIMEOUT_SECONDS = 600.0


class DatabaseInUseError(DatabaseLockedError):
    """The database needs an upgrade, but another process has it open."""


def require_database(path: Path) -> None:
    if not path.exists():
        raise PermanentStorageError(
            f"There is no database at {path}. `mimic import` or `mimic run` creates one; --database selects another."
        )


def inspect_database(path: Path, *, key: bytes | None = None, check_integrity: bool = False) -> int:
    """Return the schema version without modifying the file. Raise if this release cannot use it."""
    with _connect_without_writing(path, key) as connection:
        version = get_schema_version(connection)
        if check_integrity:
            _verify_integrity(connection)
        return version


def prepare_database(path: Path, *, key: bytes | None = None, check_integrity: bool = False) -> None:
    """Upgrade the file if necessary. An upgrade always checks integrity first, and needs exclusive access.

    Exclusive access keeps the schema from changing under a running process of an older release.
    """
    deadline = time.monotonic() + _EXCLUSIVE_LOCK_TIMEOUT_SECONDS
    while True:
        with _connect_without_writing(path, key) as connection:
            if _is_up_to_date(connection):
                verify_tokenizer_version(connection)
                if check_integrity:
                    _verify_integrity(connection)
                return
        try:
            with connect(path, key=key) as connection:
                connection.require_writable()
                connection.execute_sql(
                    "PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"
                )
                _verify_integrity(connection)
                upgrade_database(connection)
                return
        except DatabaseLockedError as error:
            if time.monotonic() > deadline:
                raise DatabaseInUseError(
                    f"The database {path} needs an upgrade, but is locked by another program, such as an older Mimic. "
                    "Stop that program and try again."
                ) from error
        # Two processes that both have the file open block each other, so each closes it for a random time.
        time.sleep(random.uniform(0.01, 0.1))


def upgrade_database(connection: Connection) -> None:
    """Apply pending migrations, then the current quarantine filter. Safe to repeat after an interruption."""
    if get_schema_version(connection):
        log.info("Upgrading the database %s.", connection.name)
    connection.execute_sql("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    apply_migrations(connection)
    if connection.get_metadata("filter_version") < FILTER_VERSION:
        quarantine_messages(connection)
        connection.set_metadata("filter_version", FILTER_VERSION)


@contextmanager
def open_read_connection(
    path: Path, *, key: bytes | None = None, check_integrity: bool = False
) -> Iterator[ReadConnection]:
    """Open an existing database and read one snapshot of it.

    An outdated file is upgraded first. If it is read-only or in use, a temporary copy is upgraded and read instead.
    """
    require_database(path)
    if path.is_file() and not path.stat().st_size:
        raise PermanentStorageError(f"The database {path} is empty. `mimic import` or `mimic run` initializes it.")
    with ExitStack() as stack:
        try:
            prepare_database(path, key=key, check_integrity=check_integrity)
            readable_path = path
        except ReadOnlyDatabaseError, DatabaseInUseError:
            readable_path = Path(stack.enter_context(TemporaryDirectory(prefix="mimic-")), path.name)
            with _connect_without_writing(path, key) as connection:
                _verify_integrity(connection)
                # The key is never stored, so a copy that a crash leaves behind is unreadable.
                key = os.urandom(KEY_SIZE)
                connection.copy_to(readable_path, key=key)
            prepare_database(readable_path, key=key)
        reader = stack.enter_context(connect_reader(readable_path, key=key))
        reader.name = path
        with reader.open_snapshot():
            try:
                yield reader
            except _INVALID_DATA_ERRORS:
                _verify_contents(reader)
                raise


def _connect_without_writing(path: Path, key: bytes | None) -> Connection:
    require_database(path)
    deadline = time.monotonic() + _UPGRADE_TIMEOUT_SECONDS
    while True:
        try:
            # The last read-write connection to close checkpoints a leftover WAL into the file. A read-only connection
            # does not, but it cannot delete the empty WAL that it creates itself.
            return connect(path, key=key, read_only=Path(f"{path}-wal").exists())
        except DatabaseLockedError:
            if time.monotonic() > deadline:
                raise


def _is_up_to_date(connection: Connection) -> bool:
    return (
        get_schema_version(connection) == len(MIGRATIONS)
        and connection.get_metadata("filter_version") >= FILTER_VERSION
    )


def _verify_integrity(connection: Connection) -> None:
    if connection.fetch_scalar("PRAGMA quick_check(1)") != "ok":
        raise make_damage_error(connection.name)


def _verify_contents(connection: Connection) -> None:
    """Raise `DamagedDatabaseError` if the file fails the integrity check or a recount."""
    _verify_integrity(connection)
    try:
        inconsistency = next(find_inconsistencies(connection), None)
    except _INVALID_DATA_ERRORS as error:
        raise make_damage_error(connection.name) from error
    if inconsistency:
        raise make_inconsistency_error(connection, inconsistency.segment_id)
