"""`!mute`."""

from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.autocomplete import complete_from
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.parsers.mute import parse_mute_arguments
from bot.config.durations import format_duration
from bot.services.posting.mutes import MuteService
from models.errors import UserError

_MUTE = CommandMetadata(
    PermissionLevel.MODERATOR,
    {
        "1h": "in this channel, for an hour",
        "30m all": "on the whole server",
        "off": "speak here again",
        "off all": "end every mute on this server",
    },
)
_GUILD_PERMISSION = "needs Manage Messages on the whole server, not only in this channel"


class MuteCog(commands.Cog):
    def __init__(self, mutes: MuteService) -> None:
        self._mutes = mutes

    @hybrid_command("mute", _MUTE)
    @app_commands.rename(is_guild_wide="all")
    @app_commands.describe(duration="How long, such as 30m or 1h. Or off", is_guild_wide="On the whole server")
    @app_commands.autocomplete(duration=complete_from("10m", "1h", "1d", "off"))
    async def mute_bot(self, ctx: CommandContext, *, duration: str = "", is_guild_wide: bool = False) -> None:
        """Neither speak nor learn for a while."""
        request = parse_mute_arguments(duration, is_guild_wide=is_guild_wide)
        if request.is_guild_wide and ctx.permission_level < PermissionLevel.GUILD_MODERATOR:
            raise UserError(f"`all` {_GUILD_PERMISSION}.")
        location = "on this server" if request.is_guild_wide else "here"
        if request.duration_seconds is None:
            await self._end_mutes(ctx, location, is_guild_wide=request.is_guild_wide)
            return
        channel_id = 0 if request.is_guild_wide else ctx.parent_channel_id
        await self._mutes.start_mute(ctx.guild_id, channel_id, request.duration_seconds, ctx.message.id)
        ctx.audit.keyword = "all" if request.is_guild_wide else ""
        ctx.audit.add_counts(seconds=request.duration_seconds)
        await ctx.send_reply(
            f"For {format_duration(request.duration_seconds)} I neither speak nor learn {location}. "
            f"{ctx.format_command('mute off')} ends that."
        )

    async def _end_mutes(self, ctx: CommandContext, location: str, *, is_guild_wide: bool) -> None:
        """End every mute of the guild, or those that apply to the command's channel."""
        scope_ids = self._mutes.get_muted_scope_ids(ctx.guild_id, ctx.message.id)
        if not is_guild_wide:
            scope_ids &= {0, ctx.parent_channel_id}
        if not scope_ids:
            raise UserError(f"I am not muted {location}, so there is nothing to end.")
        if 0 in scope_ids and ctx.permission_level < PermissionLevel.GUILD_MODERATOR:
            raise UserError(f"I am muted on the whole server. Ending that {_GUILD_PERMISSION}.")
        await self._mutes.end_mutes(ctx.guild_id, scope_ids, ctx.message.id)
        ctx.audit.keyword = "off all" if is_guild_wide or 0 in scope_ids else "off"
        ctx.audit.add_counts(mutes=len(scope_ids))
        note = " That ended the mute of the whole server." if 0 in scope_ids and not is_guild_wide else ""
        await ctx.send_reply(f"I am not muted {location} any more.{note}")
