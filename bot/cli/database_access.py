"""Opening the configured database, with its key, for a terminal command."""

from contextlib import AbstractAsyncContextManager, AbstractContextManager

from bot.config.paths import AppPaths
from models.storage.connection import ReadConnection, is_encrypted
from models.storage.opening import open_read_connection
lazy from models.storage.database import Database, open_database
lazy from models.storage.erasure_record import ErasureRecorder


def get_database_key(paths: AppPaths) -> bytes | None:
    """Return the key if the database is encrypted. A plain one, such as an old backup, needs no key and no config."""
    return paths.key if paths.database_path.is_file() and is_encrypted(paths.database_path) else None


def open_reader(paths: AppPaths, *, check_integrity: bool = False) -> AbstractContextManager[ReadConnection]:
    return open_read_connection(paths.database_path, key=get_database_key(paths), check_integrity=check_integrity)


def open_writer(
    paths: AppPaths, *, create: bool = False, check_integrity: bool = True
) -> AbstractAsyncContextManager[Database]:
    """Open the database for writing. With `create`, which adds text, a configured key must match the file."""
    key = paths.key if create else get_database_key(paths)
    return open_database(paths.database_path, key=key, create=create, check_integrity=check_integrity)


def update_erasure_record(paths: AppPaths) -> None:
    """Copy the database's erasures to the record in the backup directory, if one is configured."""
    if paths.config.backup:
        ErasureRecorder(paths.backup_directory, get_database_key(paths)).update_record()
