"""The arguments of `!mute`."""

from dataclasses import dataclass

from bot.commands.arguments import UsageError, parse_arguments
from bot.config.durations import parse_duration
from models.errors import UserError


@dataclass(frozen=True)
class MuteRequest:
    """`duration_seconds` is None for `off`."""

    duration_seconds: int | None
    is_guild_wide: bool


def parse_mute_arguments(text: str, *, is_guild_wide: bool = False) -> MuteRequest:
    scope, arguments = parse_arguments(text).extract_keyword("all", "server")
    off_keyword, arguments = arguments.extract_keyword("off")
    # Other bots have a `!mute` that takes a member.
    if arguments.member_ids or "<@&" in text:
        raise UserError("`mute` silences me, and takes no member or role. `ignore` makes me ignore a member.")
    if arguments.channel_ids:
        raise UserError("`mute` takes no channel. Run it in that channel, or add `all` for the whole server.")
    if bool(off_keyword) == bool(arguments.words):
        raise UsageError
    return MuteRequest(None if off_keyword else parse_duration(arguments.text), is_guild_wide or bool(scope))
