"""Checked copies of a database that may be in use."""

from pathlib import Path

from models.errors import StorageError, UserError
from models.storage.connection import Connection, connect, is_encrypted
from models.storage.files import has_content, stage_file
from models.storage.opening import inspect_database


def create_backup(database_path: Path, backup_path: Path, key: bytes | None) -> None:
    """Copy the database to the new file `backup_path`, with the same key. A damaged database is refused."""
    if backup_path.exists():
        raise UserError(f"{backup_path} exists already. Name a new file, so that no backup is lost.")
    verify_source(database_path, key)
    with stage_file(backup_path) as staged_path, connect(database_path, key=key) as connection:
        write_checked_copy(connection, staged_path, key)


def verify_source(path: Path, key: bytes | None) -> None:
    """Raise `StorageError` unless `path` is an intact Mimic database of this or an earlier schema version."""
    if not inspect_database(path, key=key, check_integrity=True):
        raise StorageError(f"The database {path} is empty.")


def write_checked_copy(source: Connection, destination: Path, key: bytes | None) -> None:
    """Copy `source` to the empty file `destination`, encrypted with `key` or else plain, and read the copy back."""
    source.copy_to(destination, key=key)
    with connect(destination, key=key, read_only=True) as copy:
        copy.name = source.name
        # Unlike quick_check, this compares each index with its table.
        if copy.fetch_scalar("PRAGMA integrity_check(1)") != "ok":
            raise StorageError(
                f"The copy of {source.name} failed its integrity check and was discarded. "
                "The database or the destination's disk is damaged."
            )


def select_key(path: Path, key: bytes | None) -> bytes | None:
    """Return `key`, or None if `path` is an existing plain file, such as a backup from before `mimic encrypt`."""
    return None if has_content(path) and not is_encrypted(path) else key


def connect_exclusively(path: Path, key: bytes | None) -> Connection:
    """Open `path`, or raise `DatabaseLockedError` if another connection has it open. Closing removes the WAL."""
    connection = connect(path, key=key)
    try:
        connection.execute_sql("PRAGMA busy_timeout = 1000; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except BaseException:
        connection.close()
        raise
    return connection
