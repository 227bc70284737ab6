"""`!ignore` and `!unignore`."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.arguments import UsageError
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.parsers.ignore import parse_member_ids
from bot.commands.private_lists import send_private_list
from bot.discord_api.formatting import format_mentions
from bot.services.posting.ignored_members import IgnoreService
from models.errors import UserError
from models.text.plurals import format_count

_IGNORE = CommandMetadata(
    PermissionLevel.GUILD_MODERATOR,
    {"@member": "on this server; a user id works too", "": "list the ignored members, privately"},
    is_private=True,
)
_UNIGNORE = CommandMetadata(PermissionLevel.GUILD_MODERATOR, {"@member": "from now on"}, is_private=True)
_USER_IDS_DESCRIPTION = "Several mentions, or the user id of someone who has left"


class IgnoreCog(commands.Cog):
    def __init__(self, ignores: IgnoreService) -> None:
        self._ignores = ignores

    @hybrid_command("ignore", _IGNORE)
    @app_commands.describe(member="Whom to ignore. Leave it out to list them", ids=_USER_IDS_DESCRIPTION)
    async def ignore_members(self, ctx: CommandContext, *, ids: str = "", member: discord.User | None = None) -> None:
        """Never learn from, answer or imitate a member."""
        member_ids = parse_member_ids(ids, member)
        if not member_ids:
            await self._send_member_list(ctx)
            return
        if ctx.me.id in member_ids:
            raise UserError(f"I never learn from myself. {ctx.format_command('mute 1h')} keeps me silent.")
        new_count = await self._ignores.add_members(ctx.guild_id, member_ids, ctx.message.id)
        if not new_count:
            raise UserError(f"I already ignore {format_mentions(member_ids)}.")
        ctx.audit.add_members(member_ids)
        await ctx.send_reply(
            f"On this server I no longer learn from, answer or imitate {format_mentions(member_ids)}. "
            f"What I have learned stays in the channels' voices; an admin's {ctx.format_command('forget @member')} "
            "erases it."
        )

    @hybrid_command("unignore", _UNIGNORE)
    @app_commands.describe(member="Whom to stop ignoring", ids=_USER_IDS_DESCRIPTION)
    async def unignore_members(self, ctx: CommandContext, *, ids: str = "", member: discord.User | None = None) -> None:
        """Stop ignoring a member."""
        member_ids = parse_member_ids(ids, member)
        if not member_ids:
            raise UsageError
        ignored_ids = self._ignores.list_member_ids(ctx.guild_id)
        if unknown_ids := [member_id for member_id in member_ids if member_id not in ignored_ids]:
            raise UserError(
                f"I don't ignore {format_mentions(unknown_ids)}, so I changed nothing. "
                f"{ctx.format_command('ignore')} lists those whom I do."
            )
        await self._ignores.remove_members(ctx.guild_id, member_ids, ctx.message.id)
        ctx.audit.add_members(member_ids)
        await ctx.send_reply(
            f"I no longer ignore {format_mentions(member_ids)}. What they said while ignored is never learned."
        )

    async def _send_member_list(self, ctx: CommandContext) -> None:
        ctx.audit.skip_entry()
        member_ids = self._ignores.list_member_ids(ctx.guild_id)
        lines = [f"<@{member_id}> ({member_id})" for member_id in member_ids]
        await send_private_list(ctx, f"I ignore {format_count(len(lines), 'member')}.", lines, "ignored.txt")
        if not ctx.interaction:
            await ctx.send_reply("I sent you a DM.")
