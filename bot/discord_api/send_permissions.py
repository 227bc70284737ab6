"""Predict whether Discord would refuse a message or a reaction. Refused requests count towards a ban of the address."""

from http import HTTPStatus

import discord

from bot.discord_api.channels import MessageChannel
from bot.discord_api.errors import SilentError

_MISSING_PERMISSIONS_CODE = 50013


class SendRefusedError(SilentError, discord.Forbidden):
    """Raised in place of a request that Discord would answer with HTTP 403. It has no `response`."""

    def __init__(self, missing_permissions: list[str]) -> None:
        self.status, self.code = HTTPStatus.FORBIDDEN, _MISSING_PERMISSIONS_CODE
        self.text = f"I can't post there: I lack {' and '.join(missing_permissions)}."
        Exception.__init__(self, self.text)


def get_missing_send_permissions(channel: MessageChannel) -> list[str]:
    """Return the display names of the permissions that the bot lacks to post in `channel`."""
    if isinstance(channel, discord.Thread) and channel.parent is None:
        return ["View Channel"]
    granted = channel.permissions_for(channel.guild.me)
    states = {"View Channel": granted.view_channel}
    if isinstance(channel, discord.Thread):
        states["Send Messages in Threads"] = granted.send_messages_in_threads
        states["Manage Threads"] = granted.manage_threads or not channel.locked
    else:
        states["Send Messages"] = granted.send_messages
    return [name for name, is_granted in states.items() if not is_granted]


def require_send_permissions(channel: MessageChannel) -> None:
    if missing_permissions := get_missing_send_permissions(channel):
        raise SendRefusedError(missing_permissions)


def can_add_reaction(channel: MessageChannel) -> bool:
    if get_missing_send_permissions(channel):
        return False
    granted = channel.permissions_for(channel.guild.me)
    return granted.add_reactions and granted.read_message_history
