"""`!why`."""

from dataclasses import replace

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.context import CommandContext
from bot.commands.context_menus import message_menu
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.pagination import send_pages, split_into_pages
from bot.commands.parsers.why import parse_post_id
from bot.commands.source_selection import ForgetSourcesView, format_source_lines
from bot.discord_api.errors import SilentError
from bot.services.posting.posting_policy import PostingPolicy
from bot.services.posting.provenance import PostSource, ProvenanceService
from bot.services.shared.deletion import DeletionService
from models.errors import UserError
from models.text.plurals import format_count

_WHY = CommandMetadata(
    PermissionLevel.MEMBER,
    {"": "for my last sentence here, or the one that you reply to", "LINK": "for that post of mine in this channel"},
)


class ProvenanceCog(commands.Cog):
    def __init__(self, provenance: ProvenanceService, deletion: DeletionService, posting_policy: PostingPolicy) -> None:
        self._provenance = provenance
        self._deletion = deletion
        self._posting_policy = posting_policy

    @message_menu("Why")
    @hybrid_command("why", _WHY)
    @app_commands.describe(link="The link to one of my posts in this channel")
    async def show_sources(self, ctx: CommandContext, *, link: str = "") -> None:
        """Show which words of a sentence came from which message."""
        sources = await self._get_sources(ctx, parse_post_id(link))
        heading, lines = f"That came from {format_count(len(sources), 'message')}:", format_source_lines(sources)
        if ctx.permission_level < PermissionLevel.ADMIN or not any(source.is_erasable for source in sources):
            await send_pages(ctx, heading, lines)
            return
        text, *other_pages = split_into_pages(heading, lines)
        if other_pages:
            await send_pages(ctx, heading, lines)
            text = "An admin can select messages to forget."
        await ForgetSourcesView(ctx, self._deletion, sources, PermissionLevel.ADMIN).send_view(text)

    async def _get_sources(self, ctx: CommandContext, post_id: int | None) -> list[PostSource]:
        channel, post = ctx.guild_channel, None
        if (reference := ctx.message.reference) and not post_id:
            post_id = reference.message_id
            post = reference.resolved if isinstance(reference.resolved, discord.Message) else None
        provenance = await self._provenance.get_provenance(channel, post_id, post, require_sources=True)
        if provenance is None and post_id:
            raise UserError("That is not a sentence that I posted in this channel in the last 30 days.")
        if provenance is None:
            raise UserError(f"I have said nothing here lately. Try {ctx.format_command('mimic')} first.")
        if provenance.is_concealed:
            raise UserError("That would give the answer away. Ask again after the reveal.")
        try:
            self._posting_policy.require_posting_allowed(channel)
        except SilentError:
            return [replace(source, words="") for source in provenance.sources]
        return provenance.sources
