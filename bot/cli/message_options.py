"""The options with which `export` and `forget` select messages."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any

import click

from bot.cli.global_options import add_global_options
from bot.cli.options import DISCORD_ID
lazy from bot.cli.source_lookup import find_channel_sources, find_style_source
lazy from models.storage.connection import ReadConnection
lazy from models.storage.message_filter import MessageFilter

_OPTIONS = (
    click.option("--channel", "channel_id", type=DISCORD_ID, help="This channel's messages."),
    click.option("--style", metavar="NAME", help="This style's messages."),
    click.option("--user", "author_id", type=DISCORD_ID, help="This member's messages."),
    click.option("--file", "file_name", metavar="NAME", help="The messages that were imported from this file."),
    click.option("--server", "guild_id", type=DISCORD_ID, help="Only on this server."),
    add_global_options(),
)


@dataclass(frozen=True)
class MessageFilterOptions:
    channel_id: int | None
    style: str | None
    author_id: int | None
    file_name: str | None
    guild_id: int | None

    def __post_init__(self) -> None:
        if self.channel_id and self.style:
            raise click.UsageError("Give either --channel or --style, not both.")
        if not (self.channel_id or self.style or self.author_id or self.file_name):
            raise click.UsageError("Name the messages: --channel ID, --style NAME, --user ID or --file NAME.")

    def build_filter(self, reader: ReadConnection) -> MessageFilter:
        if self.style:
            source = find_style_source(reader, self.style, self.guild_id)
            return MessageFilter(source_ids=[source.source_id], author_id=self.author_id, file_name=self.file_name)
        if self.channel_id and not self.author_id:
            find_channel_sources(reader, [self.channel_id])
        return MessageFilter(
            guild_id=self.guild_id, channel_id=self.channel_id, author_id=self.author_id, file_name=self.file_name
        )


def add_message_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to `command`, which receives them as a `MessageFilterOptions` in its first parameter."""

    @wraps(command)
    def invoke_command(**values: Any) -> None:
        options = MessageFilterOptions(*(values.pop(field.name) for field in fields(MessageFilterOptions)))
        command(options, **values)

    decorated: Callable[..., None] = invoke_command
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
