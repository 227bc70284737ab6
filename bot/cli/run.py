"""`mimic run`."""

import signal
import sys
import threading
lazy import asyncio

import click

from bot.cli.global_options import add_global_options, get_app_paths, get_log_level
from bot.cli.output import print_stderr
from models.errors import TransientStorageError, UserError
lazy from bot.app import run_until_signal
lazy from bot.runtime.log_setup import configure_logging

# EX_TEMPFAIL: a restart can succeed.
EXIT_TEMPORARY_ERROR = 75
# EX_CONFIG: the systemd unit does not restart after it.
EXIT_CONFIG_ERROR = 78


@click.command("run")
@click.option("--hold", is_flag=True, help="After an error that a restart cannot fix, wait and do not exit.")
@add_global_options()
def run_bot(*, hold: bool) -> None:
    """Run the bot, until Ctrl+C or SIGTERM."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: sys.exit(0))
    try:
        _start_bot()
    except TransientStorageError as error:
        print_stderr(f"Error: {error}")
        sys.exit(EXIT_TEMPORARY_ERROR)
    except UserError as error:
        print_stderr(f"Error: {error}")
        if hold:
            print_stderr("Waiting, so that no supervisor restarts this in a loop. Fix the error, then restart.")
            threading.Event().wait()
        sys.exit(EXIT_CONFIG_ERROR)


def _start_bot() -> None:
    paths = get_app_paths()
    config, token = paths.config, paths.get_token()
    paths.protect_token()
    paths.require_database_or_no_backups()
    configure_logging(get_log_level())
    asyncio.run(run_until_signal(config, token, paths.database_path, key=paths.key))
