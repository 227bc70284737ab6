"""Decide whether the bot may answer a member, and whether it may post learned text in a channel."""

from contextlib import suppress

import discord

from bot.discord_api.channels import MessageChannel, get_parent_channel_id
from bot.discord_api.errors import SilentError
from bot.discord_api.formatting import CommandFormatter
from bot.discord_api.send_permissions import can_add_reaction
from bot.runtime.tasks import TaskOwner
from bot.services.posting.ignored_members import IgnoreService
from bot.services.posting.mutes import MuteService
from bot.services.shared.rate_limit import RateLimiter
from bot.services.shared.settings import SettingsService

COOLDOWN_EMOJI = "\N{HOURGLASS WITH FLOWING SAND}"


class PostingPolicy(TaskOwner):
    """The checks for commands, replies and scheduled posts. Each raises `SilentError` to refuse.

    The `require_` methods have no side effects, and are repeated just before sending.
    """

    def __init__(
        self,
        settings: SettingsService,
        mutes: MuteService,
        ignores: IgnoreService,
        rate_limiter: RateLimiter,
        formatter: CommandFormatter,
    ) -> None:
        super().__init__()
        self._settings = settings
        self._mutes = mutes
        self._ignores = ignores
        self._rate_limiter = rate_limiter
        self._formatter = formatter

    def require_not_ignored(self, guild_id: int, user_id: int) -> None:
        if self._ignores.is_ignored(guild_id, user_id):
            privacy_command = self._formatter.format_command("privacy")
            raise SilentError(f"A moderator told me to ignore you on this server. {privacy_command} still works.")

    def require_speak_enabled(self, channel: MessageChannel) -> None:
        if not self._settings.get_channel_settings(channel).speak:
            command = self._formatter.format_command("set speak on")
            raise SilentError(f"I don't speak in this channel. An admin can run {command}.")

    def require_posting_allowed(self, channel: MessageChannel) -> None:
        """Check that `channel` is not muted, and has `speak` on."""
        self.require_speak_enabled(channel)
        if self._mutes.is_muted(channel.guild.id, get_parent_channel_id(channel)):
            raise SilentError(f"I am muted here. A moderator can run {self._formatter.format_command('mute off')}.")

    def admit_request(
        self, channel: MessageChannel, user: discord.abc.User, *, message: discord.Message | None = None
    ) -> None:
        """Check a request by `user` for learned text, and count it against the rate limits.

        If the request exceeds a rate limit, `message` gets a reaction.
        """
        self.require_not_ignored(channel.guild.id, user.id)
        self.require_posting_allowed(channel)
        settings = self._settings.get_channel_settings(channel)
        role_ids = [role.id for role in user.roles] if isinstance(user, discord.Member) else []
        if settings.required_role and settings.required_role not in role_ids:
            raise SilentError(f"Only members with the role <@&{settings.required_role}> can make me speak here.")
        scope = channel.guild.id, channel.id, user.id
        if not self._rate_limiter.try_acquire(*scope, settings.cooldown):
            if message and can_add_reaction(channel) and self._rate_limiter.try_acquire_reaction(*scope):
                self.tasks.start_task(_add_cooldown_reaction(message))
            raise SilentError("That was too quick. Try again in a moment.")


async def _add_cooldown_reaction(message: discord.Message) -> None:
    # The author can have deleted the message, or have blocked the bot.
    with suppress(discord.HTTPException):
        await message.add_reaction(COOLDOWN_EMOJI)
