"""`mimic doctor`."""

import sys
lazy import asyncio

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.output import print_stdout
from bot.config.paths import AppPaths
lazy from bot.diagnostics import Severity, run_checks
lazy from bot.runtime.status_file import read_bot_status


@click.command("doctor")
@add_global_options()
def check_installation() -> None:
    """Check the database, its key and backups, the token, the intent, permissions, and the running bot."""
    paths = get_app_paths()
    if asyncio.run(_print_results(paths)):
        print_stdout("Fix the lines marked FIX, and run `mimic doctor` again.")
        sys.exit(1)
    if read_bot_status(paths.database_path).problems:
        print_stdout("The set-up is correct, but the bot is NOT running. `mimic run` starts it.")
    else:
        print_stdout("All is well: the bot is running and connected.")


async def _print_results(paths: AppPaths) -> int:
    """Print each result, and return the number that need a fix."""
    fix_count = 0
    async for severity, message in run_checks(paths):
        print_stdout(f"{severity:<6} {message}")
        fix_count += severity is Severity.FIX
    return fix_count
