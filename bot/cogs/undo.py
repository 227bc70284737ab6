"""`!undo`."""

from contextlib import suppress

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.context import CommandContext, DirectMessageRefusedError
from bot.commands.context_menus import message_menu
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.pagination import split_into_pages
from bot.commands.parsers.message_links import parse_message_link
from bot.commands.source_selection import ForgetSourcesView, format_source_lines
from bot.discord_api.own_posts import is_bot_post
from bot.services.posting.provenance import Provenance, ProvenanceService
from bot.services.shared.deletion import DeletionService
from models.errors import UserError

_UNDO = CommandMetadata(
    PermissionLevel.MODERATOR,
    {"": "the post that you reply to, or else my last one here", "MESSAGE-LINK": "that post in this channel"},
    is_private=True,
)


class UndoCog(commands.Cog):
    def __init__(self, provenance: ProvenanceService, deletion: DeletionService) -> None:
        self._provenance = provenance
        self._deletion = deletion

    @message_menu("Undo")
    @hybrid_command("undo", _UNDO)
    @app_commands.describe(link="A link to my post, if it is not my last one here")
    async def undo_post(self, ctx: CommandContext, *, link: str = "") -> None:
        """Delete a post of mine, and see who asked for it."""
        post_id = _get_post_id(ctx, link)
        resolved = ctx.message.reference and ctx.message.reference.resolved
        post = resolved if isinstance(resolved, discord.Message) and resolved.id == post_id else None
        provenance = await self._provenance.get_provenance(ctx.guild_channel, post_id, post)
        if provenance:
            post_id = provenance.post_id
        elif post_id is None:
            raise UserError("I have said nothing here in the last 30 days. Reply to the post that I should delete.")
        elif not (post.author.id == ctx.me.id if post else await is_bot_post(ctx.guild_channel, post_id)):
            raise UserError(f"That is no post of mine. An admin's {ctx.format_command('forget')} erases a member's.")
        with suppress(discord.NotFound):
            await ctx.guild_channel.get_partial_message(post_id).delete()
        ctx.audit.add_counts(posts=1)
        try:
            await self._send_details(ctx, provenance)
        except DirectMessageRefusedError:
            # The record stays, so that the slash command finds it.
            link = ctx.guild_channel.get_partial_message(post_id).jump_url
            await ctx.send_reply(f"Deleted. I can't send you a DM; `/undo link:{link}` shows who asked for it.")
            return
        await self._provenance.delete_post_record(post_id)
        if not ctx.interaction:
            await ctx.send_reply("Deleted. I sent you the details by DM.")

    async def _send_details(self, ctx: CommandContext, provenance: Provenance | None) -> None:
        heading = f"I deleted my post in <#{ctx.channel.id}>."
        if provenance is None:
            await ctx.send_private(f"{heading} I have no record of who asked for it, or of its sources.")
            return
        if requester_id := provenance.requester_id:
            heading += f" <@{requester_id}> ({requester_id}) asked for it."
        else:
            heading += " No requester is recorded: a schedule or `reply_chance` caused it, or they have opted out."
        *first_pages, text = split_into_pages(heading, format_source_lines(provenance.sources))
        for page in first_pages:
            await ctx.send_private(page)
        if any(source.is_erasable for source in provenance.sources):
            view = ForgetSourcesView(ctx, self._deletion, provenance.sources, _UNDO.level)
            view.message = await ctx.send_private(text, view=view)
        else:
            await ctx.send_private(text)


def _get_post_id(ctx: CommandContext, link_text: str) -> int | None:
    """Return the id of the linked or replied-to message, or None if the command names none."""
    if not link_text:
        return ctx.message.reference.message_id if ctx.message.reference else None
    link = parse_message_link(link_text)
    if link is None:
        raise UserError("That takes a link to a post of mine, or no argument.")
    if link.channel_id != ctx.channel.id:
        raise UserError("That post is in another channel. Run the command there.")
    return link.message_id
