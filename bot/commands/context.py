"""The context of one command invocation, in its prefix or its slash form."""

import asyncio
from collections.abc import Collection, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import discord
from discord.ext import commands

from bot.access.levels import PermissionLevel, get_permission_level
from bot.access.visibility import VisibilityPolicy
from bot.commands.metadata import get_metadata
from bot.discord_api.channels import MessageChannel, get_parent_channel_id
from bot.discord_api.formatting import CommandFormatter
from bot.discord_api.sending import send_message
from bot.runtime.tasks import TaskRegistry
from bot.services.shared.audit import AuditEntry, AuditLog
from models.errors import UserError

PROGRESS_NOTICE_DELAY_SECONDS = 0.1
# Discord invalidates an interaction that has no response after 3 seconds.
_DEFER_DELAY_SECONDS = 1.5


class DirectMessageRefusedError(UserError):
    """The user does not accept DMs from the bot."""


@dataclass(frozen=True)
class CommandEnvironment:
    """The values that all invocations share. `tasks` holds the invocations and their timers."""

    formatter: CommandFormatter
    admin_role_ids: Collection[int]
    tasks: TaskRegistry
    audit_log: AuditLog
    progress_notice_delay: float = PROGRESS_NOTICE_DELAY_SECONDS


class CommandContext(commands.Context[commands.AutoShardedBot]):
    """Describes an invocation and sends its replies. `MimicBot.get_context` sets `environment`."""

    environment: CommandEnvironment

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        self.audit = AuditEntry()
        self._response_lock = asyncio.Lock()
        # The first message after a deferral has the visibility of the deferral.
        self._is_deferred_publicly = False

    @property
    def guild_channel(self) -> MessageChannel:
        if not isinstance(self.channel, MessageChannel):
            raise UserError("I can't see this channel yet. Try again in a moment.")
        return self.channel

    @property
    def guild_id(self) -> int:
        return self.guild_channel.guild.id

    @property
    def parent_channel_id(self) -> int:
        return get_parent_channel_id(self.guild_channel)

    @property
    def permission_level(self) -> PermissionLevel:
        permissions = self.permissions if isinstance(self.author, discord.Member) else discord.Permissions.none()
        return get_permission_level(self.author, permissions, self.environment.admin_role_ids)

    @property
    def is_audited(self) -> bool:
        """Whether the end of the command writes an audit entry."""
        return get_metadata(self.command).level >= PermissionLevel.MODERATOR and not self.audit.is_skipped

    @cached_property
    def visibility(self) -> VisibilityPolicy:
        return VisibilityPolicy(self.guild_channel)

    def format_command(self, command: str) -> str:
        return self.environment.formatter.format_command(command)

    async def write_audit_entry(self, user: discord.abc.User, *, has_failed: bool = False) -> None:
        """Log `audit` as an action by `user`, and start a new entry for any later action through a button."""
        entry, self.audit = self.audit, AuditEntry(is_skipped=True)
        name = self.command.name if self.command else ""
        await self.environment.audit_log.record_action(name, user.id, self.guild_channel, entry, has_failed=has_failed)

    async def send_reply(
        self, text: str, *, files: Mapping[str, bytes] | None = None, view: discord.ui.View | None = None
    ) -> discord.Message:
        """Send a reply that the whole channel sees, unless this is the slash form of a private command."""
        if self.interaction and get_metadata(self.command).is_private:
            return await self.send_private(text, files=files, view=view)
        async with self._response_lock:
            self._is_deferred_publicly = False
            return await send_message(self._get_valid_interaction() or self.channel, text, files=files, view=view)

    async def send_ephemeral(self, text: str) -> None:
        """Reply ephemerally to a slash command, and in the channel to a prefix command."""
        async with self._response_lock:
            await send_message(self._get_valid_interaction() or self.channel, text, ephemeral=True)

    async def send_private(
        self, text: str, *, files: Mapping[str, bytes] | None = None, view: discord.ui.View | None = None
    ) -> discord.Message:
        """Reply ephemerally if that is possible, and otherwise by DM. Nothing is posted in the channel."""
        async with self._response_lock:
            if (interaction := self._get_valid_interaction()) and not self._is_deferred_publicly:
                return await send_message(interaction, text, files=files, view=view, ephemeral=True)
        try:
            return await send_message(self.author, text, files=files, view=view)
        except discord.Forbidden:
            name = self.command.name if self.command else ""
            advice = f"Allow DMs from this server, or use `/{name}`."
            raise DirectMessageRefusedError(f"I can't send you a DM. {advice}") from None

    async def run_with_notice[T](
        self, operation: Coroutine[Any, Any, T], notice: str, *, is_private: bool = False
    ) -> T:
        """Await `operation`, and send `notice` first if it takes longer than `progress_notice_delay`."""
        task = asyncio.create_task(operation)
        try:
            await asyncio.wait([task], timeout=self.environment.progress_notice_delay)
            if not task.done():
                await (self.send_private if is_private else self.send_reply)(notice)
            return await task
        finally:
            task.cancel()

    def schedule_deferral(self, *, is_private: bool) -> None:
        """Defer a slash command that has no response after `_DEFER_DELAY_SECONDS`."""
        if self.interaction:
            self.environment.tasks.start_task(self._defer_after_delay(is_private=is_private), is_daemon=True)

    async def _defer_after_delay(self, *, is_private: bool) -> None:
        await asyncio.sleep(_DEFER_DELAY_SECONDS)
        async with self._response_lock:
            if (interaction := self._get_valid_interaction()) and not interaction.response.is_done():
                with suppress(discord.HTTPException):
                    await interaction.response.defer(ephemeral=is_private)
                    self._is_deferred_publicly = not is_private

    def _get_valid_interaction(self) -> discord.Interaction | None:
        return self.interaction if self.interaction and not self.interaction.is_expired() else None
