"""`mimic restore`."""

import time
from pathlib import Path
lazy import asyncio

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.options import yes_option
from bot.cli.output import print_stderr, print_stdout, require_confirmation
from bot.config.paths import AppPaths
from bot.runtime.locks import prevent_bot_start
from models.text.plurals import format_count
lazy from bot.cli.database_access import update_erasure_record
lazy from models.storage.restore import RestoreResult, restore_backup, verify_restore


@click.command("restore")
@click.argument("file", type=click.Path(path_type=Path))
@yes_option
@add_global_options()
def restore_database(file: Path, *, is_confirmed: bool) -> None:
    """Replace the database with the backup FILE, and repeat the opt-outs and erasures made since.

    Stop the bot first. The replaced file is kept with the backups.
    """
    paths = get_app_paths()
    key = paths.key
    with prevent_bot_start(paths.database_path):
        verify_restore(file, paths.backup_directory, key)
        require_confirmation(f"This replaces {paths.database_path} with {file}.", is_confirmed=is_confirmed)
        result = asyncio.run(restore_backup(file, paths.backup_directory, key, time.time()))
        _print_result(paths, result)
        update_erasure_record(paths)


def _print_result(paths: AppPaths, result: RestoreResult) -> None:
    print_stdout(
        f"Restored {format_count(result.message_count, 'message')} to {paths.database_path}. "
        f"Left out {format_count(result.erased_count, 'message')} erased since the backup."
    )
    for path in result.unreadable_paths:
        print_stderr(f"{path} could not be read in full.")
    if not result.read_paths:
        print_stderr(
            "Warning: there is no readable record of the opt-outs and erasures made since the backup. "
            "They may be undone, so ask members and admins to repeat them."
        )
    if result.replaced_path:
        disposal = "It is rotated out with the backups." if paths.config.backup else "Delete it when all is well."
        print_stderr(f"The replaced file is {result.replaced_path}. {disposal}")
