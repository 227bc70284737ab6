"""Creating the key file and naming it in the config, for `init` and `encrypt`."""

from pathlib import Path

from bot.cli.output import print_stderr
from bot.config.keys import create_key_file, read_key_file
from bot.config.paths import AppPaths, get_default_config_path
from bot.config.writer import edit_config
from models.storage.connection import is_encrypted
from models.storage.files import has_content


def prepare_key(paths: AppPaths, key_path: Path) -> bytes:
    """Return the key in `key_path`, and store that path in the config.

    A missing key file is created, unless the database or its newest backup is encrypted: their key is missing.
    """
    newest_backups = [backup.path for backup in paths.backup_directory.list_backups()[-1:]]
    database_paths = [paths.database_path] if has_content(paths.database_path) else newest_backups
    if not has_content(key_path) and not any(map(is_encrypted, database_paths)):
        create_key_file(key_path)
        print_stderr(
            f"Created the key {key_path}. Keep a copy of it elsewhere, such as in a password manager: "
            "without it, the database and its backups cannot be read."
        )
    key = read_key_file(key_path)
    if has_content(paths.database_path) and is_encrypted(paths.database_path):
        return key
    if paths.is_configured_database and AppPaths(paths.config_path).key_path != key_path:
        with edit_config(paths.config_path or get_default_config_path()) as document:
            document.setdefault("storage", {})["key_file"] = str(key_path)
    return key
