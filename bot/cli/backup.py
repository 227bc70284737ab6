"""`mimic backup`."""

import time
from pathlib import Path

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.output import print_stdout
lazy from bot.cli.database_access import get_database_key, update_erasure_record
lazy from models.storage.backup import create_backup
lazy from models.storage.opening import prepare_database


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@add_global_options()
def back_up_database(file: Path | None) -> None:
    """Check the database and copy it to a new FILE, even while the bot runs.

    Without FILE, add a backup to the config's backup directory, and rotate the older ones.
    """
    paths = get_app_paths()
    key = get_database_key(paths)
    if file:
        create_backup(paths.database_path, file, key)
        print_stdout(f"Copied {paths.database_path} to {file}. Later erasures do not reach this copy.")
    elif table := paths.config.backup:
        prepare_database(paths.database_path, key=key)
        backup_path = paths.backup_directory.add_backup(key, time.time(), keep_count=table.keep)
        update_erasure_record(paths)
        print_stdout(f"Copied {paths.database_path} to {backup_path}.")
    else:
        raise click.UsageError("Name a FILE, or set `directory` under [backup] in the config.")
