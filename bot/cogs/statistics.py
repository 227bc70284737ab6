"""`!stats`."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.arguments import ChannelOption
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.pagination import send_pages
from bot.commands.parsers.stats import parse_stats_arguments
from bot.discord_api.formatting import escape_markdown
from bot.services.posting.provenance import ProvenanceService
from bot.services.posting.statistics import StatisticsService
from models.text.plurals import format_count

_MAX_SUMMARY_ITEMS = 10
_STATS = CommandMetadata(
    PermissionLevel.MEMBER,
    {
        "": "this channel, the largest others that may be used here, and the styles",
        "@member": "a member's message counts and characteristic words; `me` is yourself",
        "server": "every channel and style that may be used here",
        "#channel": "another channel",
    },
)


class StatisticsCog(commands.Cog):
    def __init__(self, statistics: StatisticsService, provenance: ProvenanceService) -> None:
        self._statistics = statistics
        self._provenance = provenance

    @hybrid_command("stats", _STATS)
    @app_commands.describe(
        scope="This channel, or all", member="A member's counts and words", channel="Another channel"
    )
    @app_commands.choices(scope=[app_commands.Choice(name=scope, value=scope) for scope in ("channel", "server")])
    async def show_statistics(
        self,
        ctx: CommandContext,
        *,
        scope: str = "",
        member: discord.User | None = None,
        channel: ChannelOption = None,
    ) -> None:
        """Show what I have learned."""
        request = parse_stats_arguments(scope, author_id=ctx.author.id, member=member, channel=channel)
        if request.member_id is not None:
            await self._show_member(ctx, request.member_id)
        elif request.is_guild:
            await self._show_guild(ctx)
        elif request.channel_id is not None:
            await self._show_channel(ctx, ctx.visibility.require_source(request.channel_id))
        else:
            await self._show_channel(ctx, ctx.parent_channel_id)

    async def _show_channel(self, ctx: CommandContext, channel_id: int) -> None:
        statistics = await self._statistics.get_guild_statistics(ctx.guild_channel)
        is_current = channel_id == ctx.parent_channel_id
        message_count = statistics.channel_counts.get(channel_id, 0)
        status = "I am listening" if channel_id in statistics.listened_channel_ids else "I am not listening"
        label = "This channel" if is_current else f"Channel <#{channel_id}>"
        lines = [f"**{label}:** {format_count(message_count, 'message')} learned. {status}."]
        if not message_count:
            lines[0] += f" {self._statistics.format_training_advice(channel_id)}"
        other_channels = [
            f"<#{other_id}> {count:,}"
            for other_id, count in statistics.channel_counts.items()
            if count and other_id != channel_id
        ]
        styles = [f"`from:{name}` {count:,}" for name, count in statistics.style_counts.items()]
        for heading, items in (("Also available here", other_channels), ("Styles", styles)):
            if is_current and items:
                lines.append(f"**{heading}:** {_summarize_items(ctx, items)}")
        await ctx.send_reply("\n".join(lines))

    async def _show_guild(self, ctx: CommandContext) -> None:
        statistics = await self._statistics.get_guild_statistics(ctx.guild_channel)
        lines = [
            f"<#{channel_id}> {count:,}{'' if channel_id in statistics.listened_channel_ids else ', not listening'}"
            for channel_id, count in statistics.channel_counts.items()
        ]
        lines += [f"`from:{name}` {count:,}" for name, count in statistics.style_counts.items()]
        await send_pages(ctx, f"**This server:** {_format_total(statistics.channel_counts)}", lines)

    async def _show_member(self, ctx: CommandContext, member_id: int) -> None:
        message = None if ctx.interaction else ctx.message
        statistics = await self._statistics.get_member_statistics(ctx.guild_channel, member_id, ctx.author, message)
        heading = f"**Learned from <@{member_id}>:** {_format_total(statistics.channel_counts)}"
        if statistics.words:
            heading += f"\n**Characteristic words:** {escape_markdown(', '.join(statistics.words))}"
        lines = [f"<#{channel_id}> {count:,}" for channel_id, count in statistics.channel_counts.items()]
        await self._provenance.record_post(ctx.guild_channel, send_pages(ctx, heading, lines), [], ctx.author.id)


def _format_total(channel_counts: dict[int, int]) -> str:
    message_count = format_count(sum(channel_counts.values()), "message")
    return f"{message_count} in {format_count(len(channel_counts), 'channel')} that may be used here."


def _summarize_items(ctx: CommandContext, items: list[str]) -> str:
    summary = ", ".join(items[:_MAX_SUMMARY_ITEMS])
    if len(items) <= _MAX_SUMMARY_ITEMS:
        return summary
    return f"{summary}; {ctx.format_command('stats server')} lists all {len(items):,}"
