"""`mimic encrypt` and `mimic decrypt`. Each file is converted atomically, so either command can be repeated."""

import os
from pathlib import Path

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.options import key_file_option
from bot.cli.output import print_stderr, print_stdout
from bot.config.paths import AppPaths
from bot.runtime.locks import prevent_bot_start
from models.errors import DamagedDatabaseError, StorageError, UserError
from models.text.plurals import format_count
lazy from bot.cli.database_access import get_database_key
lazy from bot.cli.key_setup import prepare_key
lazy from bot.config.writer import edit_config
lazy from models.storage.backup import verify_source
lazy from models.storage.conversion import convert_file
lazy from models.storage.opening import require_database


@click.command("encrypt")
@key_file_option
@add_global_options()
def encrypt_database(key_path: Path | None) -> None:
    """Encrypt the database and its scheduled backups. The key file is created if there is none."""
    paths = get_app_paths(key_path)
    require_database(paths.database_path)
    with prevent_bot_start(paths.database_path):
        verify_source(paths.database_path, get_database_key(paths))
        key_path = paths.select_key_path()
        if not key_path:
            raise UserError(f"Name a key file outside {paths.database_path.parent} with --key-file FILE.")
        key = prepare_key(paths, key_path)
        is_converted = convert_file(paths.database_path, key, encrypt=True)
        print_stdout(f"{paths.database_path} is {'now' if is_converted else 'already'} encrypted with {key_path}.")
        errors = _convert_backups(paths, key, encrypt=True)
    print_stderr("Copies that you made yourself, as with `mimic backup FILE`, are unchanged.")
    _raise_conversion_errors(errors)


@click.command("decrypt")
@key_file_option
@add_global_options()
def decrypt_database(key_path: Path | None) -> None:
    """Decrypt the database and its scheduled backups. The key file is kept."""
    paths = get_app_paths(key_path)
    require_database(paths.database_path)
    with prevent_bot_start(paths.database_path):
        verify_source(paths.database_path, get_database_key(paths))
        if not paths.key:
            print_stdout(f"{paths.database_path} is not encrypted.")
            return
        # The config names the key until no file needs it.
        errors = _convert_backups(paths, paths.key, encrypt=False)
        is_converted = convert_file(paths.database_path, paths.key, encrypt=False)
        print_stdout(f"{paths.database_path} is {'now' if is_converted else 'already'} decrypted.")
        if paths.config_path and paths.config.storage.key_file and paths.is_configured_database:
            with edit_config(paths.config_path) as document:
                del document["storage"]["key_file"]
    print_stderr(f"Keep {paths.key_path} for as long as you keep other encrypted copies.")
    if os.environ.get("MIMIC_KEY_FILE"):
        print_stderr("Unset MIMIC_KEY_FILE before you start the bot.")
    _raise_conversion_errors(errors)


def _convert_backups(paths: AppPaths, key: bytes, *, encrypt: bool) -> list[str]:
    """Convert the backups, the replaced files and the erasure record. Return a message for each that failed."""
    paths.backup_directory.delete_staged_files()
    converted_count, errors = 0, []
    for path in paths.backup_directory.list_all_paths():
        try:
            converted_count += convert_file(path, key, encrypt=encrypt)
        except DamagedDatabaseError:
            errors.append(f"{path} is damaged.")
        except StorageError as error:
            errors.append(str(error))
    if converted_count:
        print_stdout(f"Converted {format_count(converted_count, 'file')} in {paths.backup_directory.path}.")
    return errors


def _raise_conversion_errors(errors: list[str]) -> None:
    if errors:
        raise UserError("\n".join(["These files were not converted. Delete them, or fix the cause:", *errors]))
