"""Read a benchmark database in this process."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from models.storage.connection import ReadConnection
from models.storage.opening import open_read_connection
lazy from bot.config.keys import read_key_file


def open_reader(database_path: Path) -> AbstractContextManager[ReadConnection]:
    """Open the database with the key in `MIMIC_KEY_FILE`, if that is set."""
    key_path = os.environ.get("MIMIC_KEY_FILE")
    return open_read_connection(database_path, key=read_key_file(Path(key_path)) if key_path else None)
