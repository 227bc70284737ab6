"""The Discord permissions that the bot requires."""

from collections.abc import Iterable, Mapping

import discord

from bot.discord_api.channels import ParentChannel

# Each maps discord.py's flag names to the names that Discord displays.
VIEW_PERMISSIONS = frozendict(view_channel="View Channel")
READ_PERMISSIONS = frozendict(view_channel="View Channel", read_message_history="Read Message History")
SEND_PERMISSIONS = frozendict(view_channel="View Channel", send_messages="Send Messages")
OPTIONAL_PERMISSIONS = frozendict(send_messages_in_threads="Send Messages in Threads", attach_files="Attach Files")


def get_missing_permissions(channel: ParentChannel, member: discord.Member, *groups: Mapping[str, str]) -> list[str]:
    """Return the display names of the permissions in `groups` that `member` lacks in `channel`."""
    required = {flag: name for group in groups for flag, name in group.items()}
    if "read_message_history" in required and isinstance(channel, discord.VoiceChannel | discord.StageChannel):
        required["connect"] = "Connect"
    granted = channel.permissions_for(member)
    return [name for flag, name in required.items() if not getattr(granted, flag)]


def get_missing_read_permissions(channel: ParentChannel) -> list[str]:
    return get_missing_permissions(channel, channel.guild.me, READ_PERMISSIONS)


def is_hidden_from_bot(channel: ParentChannel) -> bool:
    """Return whether the bot lacks View Channel. Discord then obfuscates the overwrites and the age restriction."""
    return not channel.permissions_for(channel.guild.me).view_channel


def format_missing_permissions(names: Iterable[str], location: str) -> str:
    return f"I lack {' and '.join(names)} in {location}. Allow that for my role in the channel's permissions."
