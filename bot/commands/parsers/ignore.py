"""The arguments of `!ignore` and `!unignore`."""

import discord

from bot.commands.arguments import parse_arguments
from models.errors import UserError
from models.message import FIRST_SNOWFLAKE, is_valid_id


def parse_member_ids(text: str, member: discord.abc.Snowflake | None = None) -> tuple[int, ...]:
    """Return the members that `text` names by mention or id. The result is empty for no argument and for `list`."""
    arguments = parse_arguments(text.replace(",", " "), member=member)
    if arguments.text.lower() == "list" and not (arguments.member_ids or arguments.channel_ids):
        return ()
    if arguments.channel_ids:
        raise UserError("That takes members, not channels. `listen off` and `set speak off` apply to a channel.")
    member_ids = (*arguments.member_ids, *(int(word) if is_valid_id(word) else 0 for word in arguments.words))
    if any(member_id < FIRST_SNOWFLAKE for member_id in member_ids):
        raise UserError("That takes only @mentions of members, or their user ids: no name, role, duration or reason.")
    return tuple(dict.fromkeys(member_ids))
