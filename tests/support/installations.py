"""An installation in the working directory: ./config.toml, ./data, ./backups and ./keys."""

import json
import re
from pathlib import Path

from tests.support.harness import make_prefixed_messages
from tests.support.terminal import invoke_cli

CHANNEL_ID = 1_180_000_000_000_000_007
FIRST_MESSAGE_ID = 1_190_000_000_000_000_000
AUTHOR_IDS = (200_000_000_000_000_001, 310_000_000_000_000_002, 420_000_000_000_000_003)
DATABASE_PATH = Path("data/mimic.db")
KEY_PATH = Path("keys/mimic.key")
MESSAGE_COUNT = 300
# Every learned word begins with this, so that a search of any file finds it.
WORD_PREFIX = "zqxj"


def create_installation(*, encrypted):
    """Create a database with MESSAGE_COUNT messages, a third by each of AUTHOR_IDS."""
    key_line = f'key_file = "{KEY_PATH}"\n' if encrypted else ""
    Path("config.toml").write_text(
        f'[storage]\ndatabase = "{DATABASE_PATH}"\n{key_line}\n[backup]\ndirectory = "backups"\nkeep = 3\n'
    )
    if encrypted:
        KEY_PATH.parent.mkdir(exist_ok=True)
        KEY_PATH.write_text("5a" * 32)
    import_messages()


def import_messages():
    records = (
        {"id": FIRST_MESSAGE_ID + (index << 32), "author": AUTHOR_IDS[index % 3], "text": f"{text} {WORD_PREFIX}end"}
        for index, text in enumerate(make_prefixed_messages(WORD_PREFIX, MESSAGE_COUNT))
    )
    return invoke_cli("import", "-", "--channel", CHANNEL_ID, stdin="\n".join(map(json.dumps, records))).stdout


def count_messages(*options):
    """Verify the database, and return its number of messages."""
    return int(re.search(r"its ([\d,]+) message", invoke_cli(*options, "verify").stdout)[1].replace(",", ""))


def add_backup():
    return Path(invoke_cli("backup").stdout.split()[-1].removesuffix("."))


def read_files(directory="."):
    """Return the content of every file below `directory`, except lock files."""
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file() and path.suffix != ".lock"}


def find_plaintext_files(directory="."):
    return [path for path, content in read_files(directory).items() if WORD_PREFIX.encode() in content]


def zero_fill_page(path, page_index):
    with Path(path).open("rb+") as file:
        file.seek(page_index * 4096)
        file.write(bytes(4096))
