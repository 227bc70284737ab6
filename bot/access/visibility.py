"""Decide which channels' text may be shown in a destination channel."""

from copy import copy
from typing import Self

import discord

from bot.access.audience import EMPTY_OVERWRITE, READ, Overwrite, Overwrites, is_audience_subset
from bot.access.bot_permissions import is_hidden_from_bot
from bot.discord_api.channels import MessageChannel, ParentChannel, get_parent_channel
from bot.discord_api.spoiler_channels import is_spoiler_channel
from models.errors import UserError
from models.storage.sources import Source

_READ_FLAG_NAMES = ("view_channel", "read_message_history")
_PUBLIC_OVERWRITES = Overwrites((READ, 0), {}, {})


class SourceNotVisibleError(UserError):
    """The message is the same for a hidden, a foreign and an unknown channel, so that it reveals nothing."""

    def __init__(self) -> None:
        super().__init__(
            "I can't use that channel here: it is age-restricted or a spoiler channel, "
            "or not everyone here can read it. Ask me in it."
        )


class VisibilityPolicy:
    """Create one for each request: it captures the roles and the destination's overwrites at construction."""

    def __init__(self, destination: MessageChannel | ParentChannel) -> None:
        self.guild = destination.guild
        # The readers of a thread are a subset of those of its parent.
        self.destination = parent = destination.parent if isinstance(destination, discord.Thread) else destination
        self._role_permissions = {
            role.id: role.permissions.value
            for role in self.guild.roles
            if not (role.is_default() or role.permissions.administrator or _is_own_role(role))
        }
        self._destination_overwrites, self._is_age_restricted = _PUBLIC_OVERWRITES, False
        if parent and not is_hidden_from_bot(parent):
            self._destination_overwrites, self._is_age_restricted = self._get_overwrites(parent), parent.is_nsfw()

    def for_public_channel(self) -> Self:
        """Return the policy of a channel that every member of the guild can read."""
        policy = copy(self)
        policy.destination, policy._destination_overwrites, policy._is_age_restricted = None, _PUBLIC_OVERWRITES, False
        return policy

    def can_use_source(self, channel_id: int) -> bool:
        """Return whether the text of a channel or public thread may be shown in the destination."""
        source = get_parent_channel(self.guild.get_channel_or_thread(channel_id))
        if source is None or source == self.destination:
            return source is not None
        if is_hidden_from_bot(source) or is_spoiler_channel(source) or _restricts_connect(source):
            return False
        if source.is_nsfw() and not self._is_age_restricted:
            return False
        default_permissions = self.guild.default_role.permissions.value
        return is_audience_subset(
            default_permissions, self._role_permissions, self._destination_overwrites, self._get_overwrites(source)
        )

    def can_use_style(self, style: Source) -> bool:
        """Return whether every guild and channel that `style` was exported from allows its use in the destination."""
        return all(
            origin.guild_id in (0, self.guild.id) and (not origin.channel_id or self.can_use_source(origin.channel_id))
            for origin in style.origins
        )

    def require_source(self, channel_id: int) -> int:
        """Return the parent channel id of a channel or thread, or raise `SourceNotVisibleError`."""
        source = get_parent_channel(self.guild.get_channel_or_thread(channel_id))
        if source is None or not self.can_use_source(source.id):
            raise SourceNotVisibleError
        return source.id

    def format_channel(self, channel_id: int) -> str:
        """Return a mention of the channel, or a placeholder if some readers of the destination cannot read it."""
        return f"<#{channel_id}>" if self.can_use_source(channel_id) else "a restricted channel"

    def _get_overwrites(self, channel: ParentChannel) -> Overwrites:
        roles: dict[int, Overwrite] = {}
        members: dict[int, Overwrite] = {}
        for target, overwrite in channel.overwrites.items():
            is_role = isinstance(target, discord.Role) or getattr(target, "type", None) is discord.Role
            if is_role or target.id not in (self.guild.owner_id, self.guild.me.id):
                bits = _get_read_bits(overwrite, state=True), _get_read_bits(overwrite, state=False)
                (roles if is_role else members)[target.id] = bits
        return Overwrites(roles.pop(self.guild.id, EMPTY_OVERWRITE), roles, members)


def _restricts_connect(channel: ParentChannel) -> bool:
    """Return whether `channel` is a voice or stage channel in which someone lacks Connect, which its chat requires."""
    if not isinstance(channel, discord.VoiceChannel | discord.StageChannel):
        return False
    is_denied = any(overwrite.connect is False for overwrite in channel.overwrites.values())
    return is_denied or not channel.guild.default_role.permissions.connect


def _is_own_role(role: discord.Role) -> bool:
    return bool(role.tags and role.tags.bot_id == role.guild.me.id)


def _get_read_bits(overwrite: discord.PermissionOverwrite, *, state: bool) -> int:
    return sum(discord.Permissions.VALID_FLAGS[name] for name in _READ_FLAG_NAMES if getattr(overwrite, name) is state)
