"""Terminal output. Results go to stdout and all else to stderr, both without control characters."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
lazy from rich.console import Console
lazy from rich.progress import DownloadColumn, Progress

from models.errors import UserError
lazy from models.text.cleanup import strip_control_characters


def sanitize_terminal_text(text: str) -> str:
    return strip_control_characters(text).replace("\r", "")


def print_stdout(text: str) -> None:
    click.echo(sanitize_terminal_text(text))


def print_json(value: object) -> None:
    print_stdout(json.dumps(value, ensure_ascii=False))


def print_stderr(text: str) -> None:
    click.echo(sanitize_terminal_text(text), err=True)


def require_confirmation(description: str, *, is_confirmed: bool) -> None:
    """Return if `--yes` was given or the user agrees to `description`. Without a terminal, raise `UserError`."""
    if is_confirmed:
        return
    if not sys.stdin.isatty():
        raise UserError(f"{description} Add --yes to continue.")
    click.confirm(sanitize_terminal_text(f"{description} Continue?"), abort=True, err=True)


@contextmanager
def show_progress_bar(label: str, total_bytes: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of completed bytes. The bar appears only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda completed_bytes: None
        return
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task_id = progress.add_task(label, total=total_bytes)
        yield lambda completed_bytes: progress.update(task_id, completed=completed_bytes)
