"""The options that control how files are read, for every command that takes a FILE."""

from collections.abc import Callable
from functools import wraps
from typing import Any, override

import click

from bot.cli.options import DISCORD_ID
from models.readers.options import ReadOptions
lazy from models.readers.registry import FORMAT_NAMES


class _FormatOption(click.Option):
    """Builds its help when it is shown, so that a command that reads no file does not import the formats."""

    @override
    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = f"The files' format, if it is detected wrongly: {', '.join(FORMAT_NAMES)}."
        return super().get_help_record(ctx)


def _parse_author_map(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, int]:
    author_map: dict[str, int] = {}
    for value in values:
        name, _, id_text = map(str.strip, value.rpartition("="))
        if not name:
            raise click.BadParameter('it takes a name and a Discord id, such as "Ana Lima=412345678901234567".')
        member_id = DISCORD_ID.convert(id_text, param, ctx)
        if author_map.setdefault(name, member_id) != member_id:
            raise click.BadParameter(f"{name!r} is mapped to two different ids.")
    return author_map


_OPTIONS = (
    click.option("--as", "format_name", cls=_FormatOption, metavar="FORMAT"),
    click.option("--encoding", metavar="NAME", help="The files' encoding, if it is detected wrongly."),
    click.option(
        "--chat", "chat_names", multiple=True, metavar="NAME", help="Read this chat of an export. Repeatable."
    ),
    click.option("--author", "author_names", multiple=True, metavar="NAME", help="Read only this author. Repeatable."),
    click.option(
        "--map",
        "author_map",
        multiple=True,
        metavar="NAME=ID",
        callback=_parse_author_map,
        help="Treat an author as this Discord member, whose opt-out then applies. Repeatable.",
    ),
    click.option("--text-column", metavar="NAME", help="The column of a table that holds the text."),
)
_FIELD_NAMES = ("format_name", "encoding", "chat_names", "author_names", "author_map", "text_column")


def add_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to `command`, which receives them as a `ReadOptions` in its parameter `read_options`."""

    @wraps(command)
    def invoke_command(*arguments: Any, **options: Any) -> None:
        read_options = ReadOptions(**{name: options.pop(name) for name in _FIELD_NAMES})
        command(*arguments, read_options=read_options, **options)

    decorated: Callable[..., None] = invoke_command
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
