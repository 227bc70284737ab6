"""The discord.py client. It holds no service: `bot.composition` adds the cogs, which hold theirs."""

import sys
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.context import CommandContext, CommandEnvironment
from bot.commands.context_menus import create_context_menu
from bot.commands.error_handler import report_command_error
from bot.commands.metadata import get_metadata
from bot.config.schema import DiscordTable
from bot.discord_api.spoiler_channels import SpoilerTrackingState
from bot.runtime.error_logging import log_exception


class MimicBot(commands.AutoShardedBot):
    def __init__(self, config: DiscordTable, environment: CommandEnvironment, guild_ready_timeout: float) -> None:
        shard_options: dict[str, Any] = {"shard_count": config.shard_count, "shard_ids": config.shard_ids}
        super().__init__(
            config.prefix,
            intents=discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            allowed_installs=app_commands.AppInstallationType(guild=True, user=False),
            max_messages=None,
            help_command=None,
            case_insensitive=True,
            guild_ready_timeout=guild_ready_timeout,
            **shard_options,
        )
        self._environment = environment

    def _get_state(self, **options: Any) -> SpoilerTrackingState:
        return SpoilerTrackingState(
            dispatch=self.dispatch, handlers=self._handlers, hooks=self._hooks, http=self.http, **options
        )

    def add_command(self, command: commands.Command[Any, ..., Any], /) -> None:
        """Register `command`, and tell Discord where and to whom to offer its slash and right-click forms."""
        if isinstance(command, commands.HybridCommand) and command.app_command:
            level = get_metadata(command).level
            command.app_command.allowed_contexts = app_commands.AppCommandContext(
                guild=True, dm_channel=level is PermissionLevel.USER, private_channel=False
            )
            # Discord would also hide the command from the holders of `admin_roles`.
            if level is PermissionLevel.ADMIN and not self._environment.admin_role_ids:
                command.app_command.default_permissions = discord.Permissions(manage_guild=True)
            if menu := create_context_menu(command, command.app_command):
                self.tree.add_command(menu)
        super().add_command(command)

    async def get_context(self, origin: discord.Message | discord.Interaction, /, *, cls: Any = CommandContext) -> Any:
        ctx = await super().get_context(origin, cls=cls)
        ctx.environment = self._environment
        return ctx

    async def on_message(self, message: discord.Message, /) -> None:
        """Disable the default dispatch of commands. `MessageEventsCog` dispatches them after ingestion."""

    async def on_command_error(self, ctx: commands.Context[Any], error: commands.CommandError, /) -> None:
        self._environment.tasks.track_current_task()
        if isinstance(ctx, CommandContext):
            await report_command_error(ctx, error)

    async def on_error(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        if error := sys.exception():
            log_exception(error)
