"""Rebuilding the database file through a copy in its own directory.

SQLite's VACUUM builds its copy either in memory, which takes as much RAM as the file, or unencrypted in the system's
temporary directory. This copy has the same key and permissions as the database.
"""

import glob
from contextlib import ExitStack, suppress
from uuid import uuid4

from models.errors import DatabaseLockedError
from models.storage.connection import Connection, connect

_COPY_INFIX = "-vacuum-"


def vacuum_database(connection: Connection) -> bool:
    """Rebuild the file atomically. Return False, with the file unchanged, if another process wrote first.

    The write lock is held while the copy is made, but must be released for an instant before it is written back.
    """
    path, key = connection.path, connection.key
    if path is None:
        connection.execute_sql("VACUUM")
        return True
    copy_path = path.with_name(f"{path.name}{_COPY_INFIX}{uuid4().hex}")
    try:
        with ExitStack() as stack:
            source = stack.enter_context(connect(path, key=key))
            with connection.open_transaction():
                data_version = source.fetch_scalar("PRAGMA data_version")
                source.copy_to(copy_path, key=key)
                if not copy_path.exists():
                    return False
                copy = stack.enter_context(connect(copy_path, key=key, read_only=True))
            return connection.replace_contents(copy, lambda: source.fetch_scalar("PRAGMA data_version") == data_version)
    except DatabaseLockedError:
        return False
    finally:
        copy_path.unlink(missing_ok=True)


def delete_abandoned_copies(connection: Connection) -> None:
    """Delete the copies that an interrupted vacuum left, which may contain text that has been deleted since.

    If a copy belongs to a vacuum that is still running in another process, that vacuum returns False.
    """
    if connection.path is not None:
        for copy_path in connection.path.parent.glob(f"{glob.escape(connection.path.name)}{_COPY_INFIX}*"):
            # Windows refuses to delete an open file; its owner deletes it.
            with suppress(PermissionError):
                copy_path.unlink(missing_ok=True)
