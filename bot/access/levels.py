"""The permission levels of users and commands."""

from collections.abc import Collection
from enum import IntEnum

import discord

from bot.access.bot_permissions import is_hidden_from_bot
from bot.discord_api.channels import ParentChannel


class PermissionLevel(IntEnum):
    """A user may run the commands of their level and of every lower one."""

    USER = 0  # Also in a DM.
    MEMBER = 1
    MODERATOR = 2  # In the channel of the command.
    GUILD_MODERATOR = 3
    ADMIN = 4


DENIAL_MESSAGES = frozendict(
    {
        PermissionLevel.MEMBER: "That command works in a server's channels, not in a DM.",
        PermissionLevel.MODERATOR: "That command is for moderators: it needs Manage Messages or Manage Server.",
        PermissionLevel.GUILD_MODERATOR: (
            "That command is for moderators of the whole server: it needs Manage Messages there, or Manage Server."
        ),
        PermissionLevel.ADMIN: "That command is for admins: it needs Manage Server, or one of my admin roles.",
    }
)


def get_permission_level(
    user: discord.abc.User, channel_permissions: discord.Permissions, admin_role_ids: Collection[int]
) -> PermissionLevel:
    if not isinstance(user, discord.Member):
        return PermissionLevel.USER
    if user.guild_permissions.manage_guild or any(role.id in admin_role_ids for role in user.roles):
        return PermissionLevel.ADMIN
    if user.guild_permissions.manage_messages:
        return PermissionLevel.GUILD_MODERATOR
    return PermissionLevel.MODERATOR if channel_permissions.manage_messages else PermissionLevel.MEMBER


def can_manage_channel(admin: discord.Member, channel: ParentChannel) -> bool:
    """Return whether `admin` may name `channel` in an admin command."""
    # The readers of a channel that is hidden from the bot are unknown. Such a channel can only be stopped or erased.
    return is_hidden_from_bot(channel) or channel.permissions_for(admin).view_channel
