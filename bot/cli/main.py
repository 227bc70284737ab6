"""The `mimic` command group, and the error handler of all its commands."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any, override

import click

from bot.cli.global_options import add_global_options
from bot.cli.output import sanitize_terminal_text
from bot.runtime.version import VERSION
from models.errors import UserError

# The module of each command, in the order of `mimic --help`.
_COMMANDS = frozendict(
    {
        "demo": "demo",
        "init": "init",
        "doctor": "doctor",
        "run": "run",
        "status": "status",
        "import": "import_files",
        "say": "generate",
        "next": "chain",
        "odds": "chain",
        "graph": "chain",
        "quiz": "quiz",
        "stats": "stats",
        "export": "export",
        "forget": "forget",
        "backup": "backup",
        "restore": "restore",
        "verify": "verify",
        "encrypt": "encryption",
        "decrypt": "encryption",
    }
)


class _LazyGroup(click.Group):
    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module_name = _COMMANDS[cmd_name]
        return next(
            command
            for command in vars(import_module(f"bot.cli.{module_name}")).values()
            if isinstance(command, click.Command) and command.name == cmd_name
        )

    @override
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            message = f"{error.format_message()} See `{(error.ctx or ctx).command_path} --help`."
            raise _OneLineUsageError(sanitize_terminal_text(message)) from None
        except UserError as error:
            raise click.ClickException(sanitize_terminal_text(str(error))) from None


class _OneLineUsageError(click.ClickException):
    """A usage error that is printed without click's usage text."""

    exit_code = 2


@click.group(
    "mimic", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(VERSION)
@add_global_options(is_group=True)
def cli() -> None:
    """A Discord bot that learns how each channel talks, and says new things in that voice.

    New here? Try `mimic demo`.
    """


def main() -> None:
    # OpenBLAS would start a busy-waiting thread on each core, and Mimic does no linear algebra that needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Skip the garbage collection at exit, which takes a tenth of a short command's time.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    cli(prog_name="mimic")
