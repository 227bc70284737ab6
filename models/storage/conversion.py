"""Converting a database file between plain and encrypted."""

from pathlib import Path

from models.storage.backup import connect_exclusively, write_checked_copy
from models.storage.connection import is_encrypted, make_damage_error
from models.storage.files import delete_staged_files, stage_file


def convert_file(path: Path, key: bytes, *, encrypt: bool) -> bool:
    """Atomically encrypt or decrypt the SQLite file `path`. Return False if it is in that state already."""
    if is_encrypted(path) == encrypt:
        delete_staged_files(path)
        return False
    source_key, destination_key = (None, key) if encrypt else (key, None)
    # The connection closes first, which removes the old file's WAL before the new file takes its name.
    with stage_file(path) as staged_path, connect_exclusively(path, source_key) as connection:
        if connection.fetch_scalar("PRAGMA quick_check(1)") != "ok":
            raise make_damage_error(path)
        write_checked_copy(connection, staged_path, destination_key)
    return True
