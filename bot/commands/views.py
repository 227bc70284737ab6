"""The base class of the bot's views, and the confirmation of deletions."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Self

import discord

from bot.access.levels import DENIAL_MESSAGES, PermissionLevel, get_permission_level
from bot.commands.context import CommandContext
from bot.commands.metadata import get_metadata
from bot.discord_api.errors import format_error_message
from bot.discord_api.formatting import truncate_message
from bot.discord_api.sending import edit_message, send_message
from bot.runtime.tasks import TaskRegistry
from models.errors import UserError

# Performs a change, and returns the text that reports its result.
type Action = Callable[[], Awaitable[str]]

_CONFIRMATION_TIMEOUT_SECONDS = 120
# A deletion of more messages than this is slow enough to be announced.
_SLOW_DELETION_MESSAGE_COUNT = 1_000


class BaseView(discord.ui.View):
    """Components that report their errors ephemerally, and are removed from `message` after `timeout` seconds."""

    def __init__(self, tasks: TaskRegistry, timeout: float) -> None:
        super().__init__(timeout=timeout)
        self.message: discord.Message | None = None
        self._tasks = tasks

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        self._tasks.track_current_task()
        return True

    async def on_timeout(self) -> None:
        if self.message:
            with suppress(discord.HTTPException):
                await edit_message(self.message)

    async def on_error(self, interaction: discord.Interaction, error: Exception, item: Any, /) -> None:
        with suppress(discord.HTTPException):
            await send_message(interaction, format_error_message(error), ephemeral=True)


class CommandView(BaseView):
    """The components under one reply. A user needs `level` to use them."""

    def __init__(self, ctx: CommandContext, timeout: float, level: PermissionLevel = PermissionLevel.USER) -> None:
        super().__init__(ctx.environment.tasks, timeout)
        self.ctx = ctx
        self._level = level

    async def send_view(self, text: str) -> discord.Message:
        self.message = await self.ctx.send_reply(text, view=self)
        return self.message

    async def run_action(
        self, interaction: discord.Interaction, action: Action, pending_text: str = "Erasing…"
    ) -> None:
        """Replace the components by `pending_text`, await `action`, show its result, and audit it."""
        self.stop()
        await interaction.response.edit_message(content=pending_text, view=None)
        has_failed = True
        try:
            result_text = await action()
            has_failed = False
            await interaction.edit_original_response(content=truncate_message(result_text))
        finally:
            if self._level >= PermissionLevel.MODERATOR:
                await self.ctx.write_audit_entry(interaction.user, has_failed=has_failed)

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        await super().interaction_check(interaction)
        if self._level > PermissionLevel.USER and await self._fetch_permission_level(interaction) < self._level:
            raise UserError(DENIAL_MESSAGES[self._level])
        return True

    async def _fetch_permission_level(self, interaction: discord.Interaction) -> PermissionLevel:
        """Return the user's current level in the command's channel, also if the components were sent by DM."""
        user, permissions = interaction.user, interaction.permissions
        if interaction.guild_id is None:
            channel = self.ctx.guild_channel
            with suppress(discord.NotFound):
                user = await channel.guild.fetch_member(user.id)
                permissions = channel.permissions_for(user)
        return get_permission_level(user, permissions, self.ctx.environment.admin_role_ids)


class ConfirmationView(CommandView):
    """Runs `action` if the invoking user confirms, and still has the command's permission level."""

    def __init__(
        self, ctx: CommandContext, action: Action, label: str = "Erase", pending_text: str = "Erasing…"
    ) -> None:
        super().__init__(ctx, _CONFIRMATION_TIMEOUT_SECONDS, get_metadata(ctx.command).level)
        self._action = action
        self._pending_text = pending_text
        self.confirm_action.label = label
        ctx.audit.skip_entry()

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        await super().interaction_check(interaction)
        if interaction.user.id != self.ctx.author.id:
            raise UserError("Only the one who asked can answer this.")
        return True

    @discord.ui.button(style=discord.ButtonStyle.danger)
    async def confirm_action(self, interaction: discord.Interaction, _button: discord.ui.Button[Self]) -> None:
        await self.run_action(interaction, self._action, self._pending_text)

    @discord.ui.button(label="Cancel")
    async def cancel_action(self, interaction: discord.Interaction, _button: discord.ui.Button[Self]) -> None:
        self.stop()
        await interaction.response.edit_message(content="Cancelled. Nothing has changed.", view=None)


async def confirm_deletion(
    ctx: CommandContext, question: str, action: Action, *, message_count: int, is_confirmed: bool
) -> None:
    """Ask `question` and run `action` on confirmation, or run it at once if `is_confirmed`."""
    if not is_confirmed:
        await ConfirmationView(ctx, action).send_view(f"{question} This cannot be undone.")
        return
    if message_count > _SLOW_DELETION_MESSAGE_COUNT:
        with suppress(discord.HTTPException):
            await ctx.send_reply("Erasing… I will say when it is done.")
    await ctx.send_reply(await action())
