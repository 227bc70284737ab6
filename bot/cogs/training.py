"""`!train` and `!listen`."""

from collections.abc import Iterator
from itertools import batched

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.bot_permissions import format_missing_permissions
from bot.access.levels import PermissionLevel
from bot.commands.arguments import ChannelOption
from bot.commands.channel_lookup import get_managed_channels
from bot.commands.channel_selection import select_channels
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.pagination import send_pages
from bot.commands.parsers.listen import parse_listen_arguments
from bot.commands.parsers.read_options import extract_read_options
from bot.commands.parsers.train import TrainRequest, parse_train_arguments
from bot.commands.uploads import complete_format_name, submit_upload
from bot.commands.views import ConfirmationView
from bot.discord_api.channels import ParentChannel
from bot.discord_api.send_permissions import get_missing_send_permissions
from bot.services.ingestion.channel_lifecycle import ChannelLifecycleService, TrainingPlan
from bot.services.ingestion.training import TrainingService
from bot.services.ingestion.uploads import Upload, UploadService
from models.errors import UserError
from models.readers.options import ReadOptions
from models.text.plurals import format_count

_MAX_MESSAGE_LIMIT = 999_999_999_999
_MENTIONS_PER_LINE = 10
_TRAIN = CommandMetadata(
    PermissionLevel.ADMIN,
    {
        "": "listen here and learn the whole history; with a file attached, learn that file",
        "all except #staff": "every channel that we both can read, or those of a category; asks first",
        "#general #games 5000": "the newest 5,000 messages of each",
        "as:poems": "learn the attached file as a style",
        'as:ana author:"Ana Lima"': "one author of the attached chat, as a style",
        "status": "how far it is",
        "stop": "stop; what is learned stays",
    },
)
_LISTEN = CommandMetadata(
    PermissionLevel.ADMIN,
    {"on": "learn what is said here from now on", "off #channel": "stop there; what is learned stays"},
)


def _make_choices(*values: str) -> list[app_commands.Choice[str]]:
    return [app_commands.Choice(name=value, value=value) for value in values]


class TrainingCog(commands.Cog):
    def __init__(
        self, channel_lifecycle: ChannelLifecycleService, training: TrainingService, uploads: UploadService
    ) -> None:
        self._channel_lifecycle = channel_lifecycle
        self._training = training
        self._uploads = uploads

    @hybrid_command("train", _TRAIN)
    @app_commands.rename(style="as", excluded="except", format_name="format")
    @app_commands.describe(
        action="start (the default), all for the whole server, status or stop",
        channel="Which channel or category, if not this channel",
        excluded="The channels or categories to leave out",
        limit="How many of the newest messages to read",
        file="A file to learn instead of the history",
        style="The name of a style to learn the file as",
        format_name="The file's format, if I detect it wrongly",
        chat="Which chats of the export, separated by ;",
        author="Only these authors, separated by ;",
        column="The table's text column",
        confirm="Do not ask first",
    )
    @app_commands.choices(action=_make_choices("start", "all", "status", "stop"))
    @app_commands.autocomplete(format_name=complete_format_name)
    async def run_training_command(
        self,
        ctx: CommandContext,
        *,
        action: str = "",
        channel: ParentChannel | discord.CategoryChannel | None = None,
        excluded: str = "",
        limit: app_commands.Range[int, 1, _MAX_MESSAGE_LIMIT] | None = None,
        file: discord.Attachment | None = None,
        style: str = "",
        format_name: str = "",
        chat: str = "",
        author: str = "",
        column: str = "",
        confirm: bool = False,
    ) -> None:
        """Learn the history of a channel or of the whole server, or a file."""
        read_options, text = extract_read_options(
            action, format_name=format_name, chat=chat, author=author, column=column
        )
        request = parse_train_arguments(
            text, channel=channel, excluded=excluded, limit=limit, style=style, confirm=confirm
        )
        attachments = [file] if file else ctx.message.attachments
        if not attachments and read_options != ReadOptions():
            raise UserError("`format:`, `chat:`, `author:` and `column:` apply to an attached file.")
        if attachments and request.action != "start":
            raise UserError(f"`{request.action}` takes no file.")
        if request.action == "status":
            await self._send_status(ctx)
        elif request.action == "stop":
            await self._stop_training(ctx, request)
        elif missing_permissions := get_missing_send_permissions(ctx.guild_channel):
            location = "this channel, where I would show the progress"
            raise UserError(format_missing_permissions(missing_permissions, location))
        elif attachments:
            await self._start_upload(ctx, request, attachments, read_options)
        elif request.style:
            raise UserError("`as:` names a style for a file. Attach the file to the same message.")
        else:
            await self._start_training(ctx, request)

    @hybrid_command("listen", _LISTEN)
    @app_commands.describe(action="on or off", channel="Where, if not here")
    @app_commands.choices(action=_make_choices("on", "off"))
    async def set_listening(self, ctx: CommandContext, *, action: str = "", channel: ChannelOption = None) -> None:
        """Start or stop learning from a channel."""
        request = parse_listen_arguments(action, channel=channel)
        channels = get_managed_channels(ctx, request.channel_ids)
        ctx.audit.add_channels([parent.id for parent in channels])
        names = ", ".join(ctx.visibility.format_channel(parent.id) for parent in channels)
        ctx.audit.keyword = "on" if request.is_enabled else "off"
        if request.is_enabled:
            await self._channel_lifecycle.start_listening(channels, ctx.guild_channel, ctx.message.id)
            reply = f"I am listening in {names}. {ctx.format_command('train')} learns the history too."
            if any(map(self._channel_lifecycle.is_notice_blocked, channels)):
                opt_out_command = ctx.format_command("optout")
                reply += f"\nWithout Send Messages I can't tell members there about {opt_out_command}. Please allow it."
        else:
            await self._channel_lifecycle.stop_listening([parent.id for parent in channels], ctx.message.id)
            forget_command = ctx.format_command("forget #channel")
            reply = f"I no longer listen in {names}. What I learned stays; {forget_command} erases it."
        await ctx.send_reply(reply)

    async def _start_training(self, ctx: CommandContext, request: TrainRequest) -> None:
        selection = select_channels(ctx, request)
        plan = self._channel_lifecycle.plan_training(ctx.guild_id, selection.channels)
        remarks = list(_format_remarks(plan, selection.unseen_count))
        if not plan.channels:
            raise UserError("\n".join(["There is no channel that I can train.", *remarks]))
        if remarks:
            await send_pages(ctx, "", remarks)

        async def start_training() -> str:
            # Channels and permissions can change while the question is open. No channel is added to those counted.
            planned_ids = {channel.id for channel in plan.channels}
            current = [channel for channel in select_channels(ctx, request).channels if channel.id in planned_ids]
            current_plan = self._channel_lifecycle.plan_training(ctx.guild_id, current)
            if channels := current_plan.channels:
                await self._channel_lifecycle.train_channels(
                    channels, request.message_limit, ctx.guild_channel, ctx.message.id
                )
            ctx.audit.add_channels([channel.id for channel in channels])
            ctx.audit.add_counts(channels=len(channels))
            result = f"I have begun with {format_count(len(channels), 'channel')}. Another message shows how far I am."
            return "\n".join([result, *_format_skipped_channels(current_plan)])

        if selection.is_bulk and not request.is_confirmed:
            await ConfirmationView(ctx, start_training, "Train", "Starting…").send_view(_format_question(ctx, plan))
            return
        result = await start_training()
        if ctx.interaction:
            await ctx.send_ephemeral(result)

    async def _start_upload(
        self,
        ctx: CommandContext,
        request: TrainRequest,
        attachments: list[discord.Attachment],
        read_options: ReadOptions,
    ) -> None:
        selection = select_channels(ctx, request) if request.included or request.is_all or not request.style else None
        if selection and (request.style or selection.is_bulk or len(selection.channels) != 1):
            raise UserError("A file goes into one channel, or with `as:NAME` into one style.")
        if request.message_limit:
            raise UserError("A limit applies to a channel's history. I learn a file whole.")
        target = selection.channels[0] if selection else str(request.style)
        ctx.audit.add_counts(files=len(attachments))
        submit_upload(
            ctx, self._uploads, Upload(ctx.guild_channel, attachments, target, read_options, request.is_confirmed)
        )
        if ctx.interaction:
            await ctx.send_ephemeral("I have the file. The message in the channel shows how far I am.")

    async def _send_status(self, ctx: CommandContext) -> None:
        ctx.audit.skip_entry()
        lines = [
            self._training.format_status(ctx.guild_channel),
            "I am learning a file." if self._uploads.is_uploading(ctx.guild_id) else None,
        ]
        idle_text = f"No training is running. {ctx.format_command('stats')} shows what I have learned."
        await ctx.send_reply("\n".join(filter(None, lines)) or idle_text)

    async def _stop_training(self, ctx: CommandContext, request: TrainRequest) -> None:
        channel_ids = self._training.get_running_channel_ids(ctx.guild_id)
        has_selection = request.included or request.excluded
        if has_selection:
            channel_ids &= {channel.id for channel in select_channels(ctx, request).channels}
        stops_upload = not has_selection and self._uploads.is_uploading(ctx.guild_id)
        if not channel_ids and not stops_upload:
            raise UserError(f"No training is running. {ctx.format_command('train')} starts one.")
        if stops_upload:
            await self._uploads.stop_upload(ctx.guild_id)
        await self._training.stop_trainings(channel_ids)
        ctx.audit.add_counts(stopped=len(channel_ids) + stops_upload)
        await ctx.send_reply(f"Stopped. What I learned stays, and {ctx.format_command('train')} can learn the rest.")


def _format_question(ctx: CommandContext, plan: TrainingPlan) -> str:
    question = f"Shall I learn the history of {format_count(len(plan.channels), 'channel')}, and keep listening there?"
    if not plan.notice_count:
        return f"{question} Each has had my notice."
    exception = "" if plan.notice_count == len(plan.channels) else " that has not had one"
    return f"{question} I post a notice about {ctx.format_command('optout')} in each{exception}."


def _format_remarks(plan: TrainingPlan, unseen_count: int) -> Iterator[str]:
    yield from _format_skipped_channels(plan)
    if unseen_count:
        yield f"Skipped {format_count(unseen_count, 'channel')} that you can't see."
    for mentions in _format_channel_mention_lines(plan.postponed_notice_ids):
        yield f"{mentions}: no post is active, so my notice follows the next message there."


def _format_skipped_channels(plan: TrainingPlan) -> Iterator[str]:
    for cause, channel_ids in plan.skipped_ids.items():
        for mentions in _format_channel_mention_lines(channel_ids):
            yield f"Skipped {mentions}: {cause}."


def _format_channel_mention_lines(channel_ids: list[int]) -> Iterator[str]:
    """Yield lines of mentions. Discord shows a channel's name only to the members who can see that channel."""
    for id_batch in batched(channel_ids, _MENTIONS_PER_LINE, strict=False):
        yield ", ".join(f"<#{channel_id}>" for channel_id in id_batch)
