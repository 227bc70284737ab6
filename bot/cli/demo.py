"""`mimic demo`."""

import asyncio
from contextlib import suppress

import click

from bot.cli.options import seed_option
from bot.cli.output import print_stderr, print_stdout, sanitize_terminal_text
from bot.cli.read_options import add_read_options
from bot.demo.output import DemoOutput
from models.readers.options import ReadOptions
lazy from bot.demo.file_histories import read_file_histories
lazy from bot.demo.sample_chat import load_trained_histories
lazy from bot.demo.session import run_demo


@click.command("demo")
@click.argument("paths", nargs=-1, metavar="[FILE]...")
@add_read_options
@seed_option
def start_demo(paths: tuple[str, ...], read_options: ReadOptions, seed: int | None) -> None:
    """Chat with the real bot on a fake Discord in this process. No token is needed, and nothing is stored.

    Each FILE becomes channel history. Piped lines are sent in order.
    """
    output = DemoOutput(print_stdout, print_stderr, sanitize_terminal_text)
    histories = read_file_histories(paths, read_options, output) if paths else load_trained_histories()
    with suppress(KeyboardInterrupt):
        asyncio.run(run_demo(histories, output, seed))
