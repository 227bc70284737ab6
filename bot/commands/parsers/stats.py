"""The arguments of `!stats`."""

from dataclasses import dataclass

import discord

from bot.commands.arguments import Arguments, UsageError, parse_arguments


@dataclass(frozen=True)
class StatsRequest:
    """At most one field is set. If none is, the request covers the command's channel."""

    member_id: int | None = None
    channel_id: int | None = None
    is_guild: bool = False


def parse_stats_arguments(
    text: str,
    *,
    author_id: int,
    member: discord.abc.Snowflake | None = None,
    channel: discord.abc.Snowflake | None = None,
) -> StatsRequest:
    match parse_arguments(text.lower(), member=member, channel=channel).resolve_self_reference(author_id):
        case Arguments(() | ("channel",), (), ()):
            return StatsRequest()
        case Arguments(("server" | "from:server" | "all",), (), ()):
            return StatsRequest(is_guild=True)
        case Arguments((), (member_id,), ()):
            return StatsRequest(member_id=member_id)
        case Arguments(() | ("channel",), (), (channel_id,)):
            return StatsRequest(channel_id=channel_id)
    raise UsageError
