"""`!forget`."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.arguments import ChannelOption
from bot.commands.autocomplete import Choices, complete_from, filter_choices
from bot.commands.channel_lookup import get_managed_channels
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.parsers.forget import ForgetRequest, parse_forget_arguments, parse_forget_options
from bot.commands.parsers.message_links import MessageLink
from bot.commands.views import confirm_deletion
from bot.discord_api.channels import MessageChannel, list_parent_channels
from bot.discord_api.own_posts import is_bot_post
from bot.services.ingestion.channel_lifecycle import ChannelLifecycleService
from bot.services.posting.voices import VoiceService
from bot.services.shared.deletion import DeletionService
from models.errors import UserError
from models.operations.delete import DeletionRequest
from models.text.plurals import format_count

_FORGET = CommandMetadata(
    PermissionLevel.ADMIN,
    {
        "@member": "their messages on this server; a user id works too",
        '"a phrase"': "the messages that hold it",
        "MESSAGE-LINK": "one message; or reply to it",
        "since:30m": "all that was said in the last half hour",
        "file:NAME": "what came from that file",
        "from:NAME": "a style of this server",
        "#channel": "a channel, and stop listening there",
        "all confirm": "everything, without asking first",
    },
    is_private=True,
)


class DeletionCog(commands.Cog):
    def __init__(
        self, deletion: DeletionService, channel_lifecycle: ChannelLifecycleService, voices: VoiceService
    ) -> None:
        self._deletion = deletion
        self._channel_lifecycle = channel_lifecycle
        self._voices = voices

    @hybrid_command("forget", _FORGET)
    @app_commands.rename(file_name="file", style="from", is_confirmed="confirm")
    @app_commands.describe(
        what="A phrase, a message link, a user id, or all",
        member="Erase this member's messages",
        channel="Erase this channel's or thread's messages",
        phrase="Erase the messages that contain these words",
        link="Erase the message at this link",
        since="Erase what was said in this period, such as 30m",
        file_name="Erase what came from the file of this name",
        style="Erase this style",
        is_confirmed="Do not ask first",
    )
    @app_commands.autocomplete(what=complete_from("all"), since=complete_from("10m", "30m", "1h", "1d"))
    async def forget_messages(
        self,
        ctx: CommandContext,
        *,
        what: str = "",
        member: discord.User | None = None,
        channel: ChannelOption | discord.Thread = None,
        phrase: str = "",
        link: str = "",
        since: str = "",
        file_name: str = "",
        style: str = "",
        is_confirmed: bool = False,
    ) -> None:
        """Erase learned messages on this server."""
        if ctx.interaction:
            arguments = parse_forget_options(
                what=what,
                member=member,
                channel=channel,
                phrase=phrase,
                link=link,
                since=since,
                file_name=file_name,
                style=style,
                is_confirmed=is_confirmed,
            )
        elif ctx.message.reference and what.lower() in ("", "confirm"):
            arguments = parse_forget_arguments(f"{ctx.message.reference.jump_url} {what}")
        else:
            arguments = parse_forget_arguments(what)
        description, request = await self._build_request(ctx, arguments)
        count = await ctx.run_with_notice(self._deletion.count_messages([request]), "Counting…")
        if not (count or request.affects_unstored_messages):
            raise UserError(f"I have learned no messages {description}, so there is nothing to erase.")
        question = f"Shall I erase {format_count(count, 'message')} {description}"
        question += ", and stop listening there?" if request.stop_listening_channel_ids else "?"
        if arguments.message_link and not count:
            await _reject_bot_post(ctx, arguments.message_link)
            question = "I have not learned that message. Shall I keep it from ever being learned?"
        await confirm_deletion(
            ctx,
            question,
            lambda: self._apply_request(ctx, arguments, request),
            message_count=count,
            is_confirmed=arguments.is_confirmed,
        )

    @forget_messages.autocomplete("style")
    async def complete_style(self, interaction: discord.Interaction, query: str) -> Choices:
        names = self._voices.list_visible_source_names(interaction.channel)
        styles = self._voices.get_styles(interaction.guild_id or 0)
        return filter_choices((name for name, style in styles.items() if style.guild_id and name in names), query)

    async def _build_request(self, ctx: CommandContext, arguments: ForgetRequest) -> tuple[str, DeletionRequest]:
        """Return a description of the selected messages, and the request that deletes them."""
        guild_id, command_id = ctx.guild_id, ctx.message.id
        if arguments.phrase:
            return "with that phrase", DeletionRequest.for_phrase(guild_id, arguments.phrase)
        if arguments.member_id is not None:
            return "by that member", DeletionRequest.for_member(arguments.member_id, command_id, guild_id=guild_id)
        if arguments.message_link:
            if arguments.message_link.guild_id != guild_id:
                raise UserError("That message is on another server. Ask an admin there.")
            return "at that link", DeletionRequest.for_message(guild_id, arguments.message_link.message_id)
        if arguments.period_seconds:
            start_time = ctx.message.created_at.timestamp() - arguments.period_seconds
            return "from that time", DeletionRequest.for_period(guild_id, start_time, command_id)
        if arguments.file_name:
            return "from that file", DeletionRequest.for_file(guild_id, arguments.file_name)
        if arguments.style:
            style = self._voices.get_styles(guild_id).get(arguments.style)
            if style is None or not style.guild_id:
                raise UserError(
                    "No style of that name was uploaded here. My operator erases others with `mimic forget`."
                )
            return "of that style", DeletionRequest.for_style(style.source_id)
        if arguments.channel_id is not None:
            return await self._build_channel_request(ctx, arguments.channel_id)
        channel_ids = [channel.id for channel in list_parent_channels(ctx.guild_channel.guild)]
        return "of this server", DeletionRequest.for_guild(guild_id, channel_ids)

    async def _build_channel_request(self, ctx: CommandContext, channel_id: int) -> tuple[str, DeletionRequest]:
        thread_request = DeletionRequest.for_thread(ctx.guild_id, channel_id)
        # An archived thread is not cached, but its stored messages have its id.
        if ctx.guild_channel.guild.get_thread(channel_id) or await self._deletion.count_messages([thread_request]):
            return "of that thread", thread_request
        [channel] = get_managed_channels(ctx, [channel_id])
        return "of that channel", DeletionRequest.for_channel(channel.id, guild_id=ctx.guild_id)

    async def _apply_request(self, ctx: CommandContext, arguments: ForgetRequest, request: DeletionRequest) -> str:
        ctx.audit.add_members(filter(None, [arguments.member_id]))
        ctx.audit.add_channels(filter(None, [arguments.channel_id]))
        if request.stop_listening_channel_ids:
            count = await self._channel_lifecycle.erase_channels(ctx.guild_id, request)
            suffix = f", and stopped listening. {ctx.format_command('train')} can learn them again."
        else:
            count = await self._deletion.delete_messages(request)
            suffix = " for good." if request.is_permanent else "."
        ctx.audit.add_counts(messages=count)
        if arguments.message_link and not count:
            return "I had not learned that message, and now I never will."
        return f"Erased {format_count(count, 'message')}{suffix}"


async def _reject_bot_post(ctx: CommandContext, link: MessageLink) -> None:
    channel = ctx.guild_channel.guild.get_channel_or_thread(link.channel_id)
    if isinstance(channel, MessageChannel) and await is_bot_post(channel, link.message_id):
        raise UserError(
            f"That post is mine, and I never learn my own. Reply to it with {ctx.format_command('undo')}, which "
            "deletes it and offers each of its source messages to forget."
        )
