"""The key file: the database's encryption key as 64 hexadecimal digits."""

import os
import re
import secrets
from pathlib import Path

from models.errors import UserError
from models.storage.files import has_content, sync_directory

_KEY_SIZE = 32
_MAX_KEY_FILE_BYTES = 1024


def read_key_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_KEY_FILE_BYTES)
    except OSError as error:
        raise UserError(
            f"Cannot read the key file {path}: {error.strerror}. Put your copy of the key there, "
            "or correct `key_file` or MIMIC_KEY_FILE. Nothing was changed. "
            "If the database is not encrypted yet, `mimic encrypt` creates the key."
        ) from None
    # Deleting these bytes removes byte order marks, line ends, and the zero bytes of UTF-16.
    digits = data.translate(None, b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")
    if not re.fullmatch(rb"[0-9a-fA-F]{%d}" % (2 * _KEY_SIZE), digits):
        raise UserError(
            f"The key file {path} does not hold a key, which is {2 * _KEY_SIZE} hexadecimal digits. "
            "Put your copy of the key there. Nothing was changed."
        )
    return bytes.fromhex(digits.decode())


def create_key_file(path: Path) -> None:
    """Write a random key to `path`, readable by its owner only. An existing key is never overwritten."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not has_content(path):
            path.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "w", encoding="ascii") as file:
            file.write(f"{secrets.token_hex(_KEY_SIZE)}\n")
            file.flush()
            os.fsync(file.fileno())
        sync_directory(path.parent)
    except OSError as error:
        raise UserError(
            f"Cannot create the key file {path}: {error.strerror}. Name another path with --key-file."
        ) from None
