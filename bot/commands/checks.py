"""The steps that precede and follow every command, in every form."""

from collections.abc import Iterator
from contextlib import contextmanager

from discord.ext import commands

from bot.access.levels import DENIAL_MESSAGES, PermissionLevel
from bot.commands.context import CommandContext
from bot.commands.metadata import get_metadata
from bot.discord_api.channels import MessageChannel
from bot.discord_api.send_permissions import require_send_permissions
from bot.services.posting.posting_policy import PostingPolicy
from bot.services.shared.discord_clock import DiscordClock
from models.errors import UserError


def require_level(ctx: CommandContext) -> bool:
    """Raise `CheckFailure` if the user's level is too low. Like every check, this has no side effects."""
    required_level = get_metadata(ctx.command).level
    if ctx.permission_level < required_level:
        raise commands.CheckFailure(DENIAL_MESSAGES[required_level if ctx.guild else PermissionLevel.MEMBER])
    return True


class InvocationGuard:
    def __init__(self, posting_policy: PostingPolicy, discord_clock: DiscordClock) -> None:
        self._posting_policy = posting_policy
        self._discord_clock = discord_clock

    def install_hooks(self, bot: commands.AutoShardedBot) -> None:
        # Global checks cover every form of a command. discord.py would skip a group's check, so there are no groups.
        # In this order, an ignored member does not get the denial of `require_level` either.
        bot.add_check(self._require_answer_allowed)
        bot.add_check(require_level)
        bot.before_invoke(self._prepare_invocation)
        bot.after_invoke(self._finish_invocation)

    def _require_answer_allowed(self, ctx: CommandContext) -> bool:
        """Apply `!ignore` and `speak`, except to privacy commands and to moderators' and admins' use of their own."""
        metadata = get_metadata(ctx.command)
        is_exempt = metadata.is_privacy_command or PermissionLevel.MODERATOR <= metadata.level <= ctx.permission_level
        if not is_exempt and isinstance(ctx.channel, MessageChannel):
            with _wrap_user_errors():
                self._posting_policy.require_not_ignored(ctx.guild_id, ctx.author.id)
                self._posting_policy.require_speak_enabled(ctx.channel)
                if not ctx.interaction:
                    require_send_permissions(ctx.channel)
        return True

    async def _prepare_invocation(self, ctx: CommandContext) -> None:
        """Run the steps that have side effects."""
        metadata = get_metadata(ctx.command)
        ctx.environment.tasks.track_current_task()
        ctx.schedule_deferral(is_private=metadata.is_private)
        if ctx.interaction:
            # The `on_interaction` listener runs only after this task has checked for a mute.
            self._discord_clock.observe_live_id(ctx.interaction.id)
        if metadata.emits_learned_text:
            with _wrap_user_errors():
                message = None if ctx.interaction else ctx.message
                self._posting_policy.admit_request(ctx.guild_channel, ctx.author, message=message)

    async def _finish_invocation(self, ctx: CommandContext) -> None:
        if not ctx.command_failed and ctx.is_audited:
            await ctx.write_audit_entry(ctx.author)


@contextmanager
def _wrap_user_errors() -> Iterator[None]:
    """discord.py passes only its own exception types from a check or a hook to the error handler."""
    try:
        yield
    except UserError as error:
        raise commands.CommandInvokeError(error) from error
