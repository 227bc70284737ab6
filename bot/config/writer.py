"""Creating the config file, and editing it without losing its other keys and its comments."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from bot.config.loader import load_config, read_config_text
from models.storage.files import stage_file

_TEMPLATE = """\
# config.example.toml, in Mimic's repository, explains every key.
# No channel has to be listed: an admin's `!train` or `!listen on` starts the learning.

[discord]
prefix = "!"
"""


@contextmanager
def edit_config(path: Path) -> Iterator[tomlkit.TOMLDocument]:
    """Yield the config, or a template if there is none. Then replace the file atomically, with mode 600."""
    original_text = None
    if path.exists():
        load_config(path)
        original_text = read_config_text(path)
    document = tomlkit.parse(_TEMPLATE if original_text is None else original_text)
    yield document
    if (text := tomlkit.dumps(document)) != original_text:
        with stage_file(path) as staged_path:
            staged_path.write_bytes(text.encode())
