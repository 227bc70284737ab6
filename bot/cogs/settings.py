"""`!set` and `!settings`."""

from collections import Counter
from typing import Literal

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.bot_permissions import format_missing_permissions
from bot.access.levels import PermissionLevel
from bot.commands.arguments import ChannelOption
from bot.commands.autocomplete import Choices, complete_from, filter_choices
from bot.commands.channel_lookup import get_managed_channels
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.parsers.settings import SetRequest, parse_set_arguments
from bot.commands.views import confirm_deletion
from bot.config.settings import SETTINGS, Settings, format_setting, parse_setting
from bot.config.time_zones import get_time_zones
from bot.discord_api.channels import MessageChannel, ParentChannel
from bot.discord_api.send_permissions import get_missing_send_permissions
from bot.services.ingestion.retention import RetentionService
from bot.services.posting.voices import VoiceSelector, VoiceService
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.text.plurals import format_count

_SET = CommandMetadata(
    PermissionLevel.ADMIN,
    {
        "chaos 6": "for this channel",
        "reply_chance 0.5 server": "for the whole server; or name a #channel",
        "voice @member": "a member as the default voice",
        "log_channel #mod-log": "log what admins and moderators do",
        "chaos default": "undo one",
    },
)
_SETTINGS = CommandMetadata(PermissionLevel.ADMIN, {"": "each value in force here, and where it comes from"})


class SettingsCog(commands.Cog):
    def __init__(self, settings: SettingsService, voices: VoiceService, retention: RetentionService) -> None:
        self._settings = settings
        self._voices = voices
        self._retention = retention

    @hybrid_command("set", _SET)
    @app_commands.rename(is_confirmed="confirm")
    @app_commands.describe(
        name="Which setting",
        value="Its new value, or default",
        scope="For this channel, or for the server",
        channel="The channel to change; without a value, the value of voice or log_channel",
        member="The value of voice",
        role="The value of required_role",
        is_confirmed="Do not ask before retention_days erases messages",
    )
    @app_commands.autocomplete(name=complete_from(*SETTINGS))
    async def change_setting(
        self,
        ctx: CommandContext,
        *,
        name: str = "",
        value: str = "",
        scope: Literal["channel", "server"] | None = None,
        channel: ChannelOption = None,
        member: discord.User | None = None,
        role: discord.Role | None = None,
        is_confirmed: bool = False,
    ) -> None:
        """Change a setting for this channel or the server."""
        parts = (name, value, member.mention if member else "", f"<@&{role.id}>" if role else "", scope)
        request = parse_set_arguments(
            " ".join(filter(None, parts)),
            channel_id=channel.id if channel else None,
            role_ids=_get_role_ids_by_name(ctx.guild_channel.guild),
        )
        target = get_managed_channels(ctx, [request.channel_id])[0] if request.channel_id else ctx.guild_channel
        channel_id = 0 if request.channel_id == 0 else target.id if request.channel_id else ctx.parent_channel_id
        self._validate_value(ctx, request, target)
        guild, retention_days = target.guild, self._get_new_retention_days(ctx, request, channel_id)

        async def apply_change() -> str:
            ctx.audit.keyword = request.name if channel_id else f"{request.name} server"
            ctx.audit.add_channels([channel_id] if channel_id else [])
            ctx.audit.previous_log_channel_id = self._settings.get_settings(ctx.guild_id, 0).log_channel
            await self._settings.set_override(ctx.guild_id, channel_id, request.name, request.value)
            if retention_days:
                ctx.audit.add_counts(messages=await self._retention.delete_expired_messages(guild))
            settings = self._settings.get_settings(ctx.guild_id, channel_id)
            location = ctx.visibility.format_channel(channel_id) if channel_id else "this server"
            return f"`{request.name}` is now {_format_value(ctx, settings, request.name)} for {location}."

        if not retention_days:
            await ctx.send_reply(await apply_change())
            return
        count = await ctx.run_with_notice(
            self._retention.count_expired_messages(guild, channel_id, retention_days), "Counting…"
        )
        question = f"That erases {format_count(count, 'message')} now, and others as they grow old. Shall I?"
        await confirm_deletion(
            ctx, question, apply_change, message_count=count, is_confirmed=is_confirmed or request.is_confirmed
        )

    @change_setting.autocomplete("value")
    async def complete_value(self, interaction: discord.Interaction, query: str) -> Choices:
        name, values = interaction.namespace.name, ["default"]
        if name == "voice":
            values += ["channel", *self._voices.list_visible_source_names(interaction.channel)]
        elif name == "timezone":
            values += get_time_zones().values()
        elif name in ("required_role", "log_channel", "retention_days"):
            values += ["off"]
        elif name in SETTINGS and isinstance(getattr(Settings(), name), bool):
            values += ["on", "off"]
        return filter_choices(values, query)

    @hybrid_command("settings", _SETTINGS)
    async def show_settings(self, ctx: CommandContext) -> None:
        """Show this channel's settings."""
        ctx.audit.skip_entry()
        settings = self._settings.get_channel_settings(ctx.guild_channel)
        origins = self._settings.get_origins(ctx.guild_id, ctx.parent_channel_id)
        lines = [
            f"**{name}** {_format_value(ctx, settings, name)} ({origins.get(name, 'default')}): {setting.description}"
            for name, setting in SETTINGS.items()
        ]
        await ctx.send_reply("\n".join([*lines, f"-# Change one with {ctx.format_command('set NAME VALUE')}."]))

    def _validate_value(self, ctx: CommandContext, request: SetRequest, target: MessageChannel | ParentChannel) -> None:
        """Raise `UserError` if the value names something that the guild lacks, or that cannot be used in `target`."""
        value = None if request.value is None else parse_setting(request.name, request.value)
        if value is None:
            return
        guild = target.guild
        if request.name == "voice":
            self._voices.validate_selector(target, VoiceSelector.from_setting(value))
        elif request.name == "required_role" and not guild.get_role(value):
            raise UserError("`required_role` cannot have that value. This server has no such role.")
        elif request.name == "log_channel":
            [channel] = get_managed_channels(ctx, [value])
            if channel.id != value or isinstance(channel, discord.ForumChannel):
                raise UserError("`log_channel` cannot be a thread or a forum. Name a text channel.")
            if missing_permissions := get_missing_send_permissions(channel):
                raise UserError(format_missing_permissions(missing_permissions, "that channel"))

    def _get_new_retention_days(self, ctx: CommandContext, request: SetRequest, channel_id: int) -> int | None:
        """Return the retention period that `request` puts in force, or None if it changes another setting."""
        if request.name != "retention_days":
            return None
        if request.value is None:
            return self._settings.get_inherited_settings(ctx.guild_id, channel_id).retention_days
        days: int | None = parse_setting(request.name, request.value)
        return days


def _get_role_ids_by_name(guild: discord.Guild) -> dict[str, int]:
    """Omit the names that several roles share."""
    name_counts = Counter(role.name.casefold() for role in guild.roles)
    return {role.name.casefold(): role.id for role in guild.roles if name_counts[role.name.casefold()] == 1}


def _format_value(ctx: CommandContext, settings: Settings, name: str) -> str:
    value, guild = getattr(settings, name), ctx.guild_channel.guild
    if name == "voice":
        return VoiceSelector.from_setting(value).format_label(ctx.visibility)
    if name == "required_role" and value:
        return f"<@&{value}>" if guild.get_role(value) else "a role that this server lacks, so nobody can make me speak"
    if name == "log_channel" and value:
        return ctx.visibility.format_channel(value) if guild.get_channel(value) else "a channel that this server lacks"
    return f"`{format_setting(value)}`"
