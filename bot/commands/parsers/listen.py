"""The arguments of `!listen`."""

from dataclasses import dataclass

import discord

from bot.commands.arguments import UsageError, parse_arguments


@dataclass(frozen=True)
class ListenRequest:
    is_enabled: bool
    channel_ids: tuple[int, ...]


def parse_listen_arguments(text: str, *, channel: discord.abc.Snowflake | None = None) -> ListenRequest:
    action, arguments = parse_arguments(text, channel=channel).extract_keyword("on", "off")
    if not action or arguments.words or arguments.member_ids:
        raise UsageError
    return ListenRequest(action == "on", arguments.channel_ids)
