"""Import the files that an admin attached to `!train`. They are held in memory, and never written to disk."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

import discord

from bot.access.visibility import VisibilityPolicy
from bot.discord_api.channels import MessageChannel, ParentChannel, list_parent_channels
from bot.discord_api.errors import format_error_message
from bot.discord_api.formatting import CommandFormatter, format_code_block
from bot.discord_api.preprocessors import create_preprocessor
from bot.discord_api.sending import edit_message, send_message
from bot.runtime.clock import Clock
from bot.runtime.tasks import TaskOwner
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.readers.options import ReadOptions
from models.storage.database import Database
lazy from models.operations.importing.importer import import_files
lazy from models.operations.importing.job import ImportJob
lazy from models.operations.importing.report import format_reports
lazy from models.operations.importing.validation import UnknownOriginError
lazy from models.readers.discord_exports import parse_channel_id
lazy from models.readers.inputs import InMemoryFile

MAX_UPLOAD_BYTES = 100 * 1024 * 1024
DEFAULT_MAX_MESSAGES = 2_000_000
# Small batches keep the event loop and the write lock available for replies.
_BATCH_SIZE = 1_000
_REPORT_INTERVAL_SECONDS = 3.0
_MAX_REPORT_LENGTH = 1_500
# An upload takes twice its size in memory, so only a few large ones run at a time, across all guilds.
_LARGE_UPLOAD_BYTES = 5 * 1024 * 1024
_MAX_LARGE_UPLOADS = 2

# Shows a question. If the admin agrees, it starts the upload again with `is_confirmed`.
type ConfirmationCallback = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Upload:
    """Attachments to import into `target`, which is a channel or the name of a style."""

    report_channel: MessageChannel
    attachments: Sequence[discord.Attachment]
    target: ParentChannel | str
    read_options: ReadOptions = field(default_factory=ReadOptions)
    # Whether the admin has agreed to learn chat that names no channel.
    is_confirmed: bool = False

    @property
    def total_bytes(self) -> int:
        return sum(attachment.size for attachment in self.attachments)


@dataclass
class _Progress:
    total_bytes: int
    consumed_bytes: int = 0

    def set_consumed_bytes(self, consumed_bytes: int) -> None:
        self.consumed_bytes = consumed_bytes


class UploadService(TaskOwner):
    """Runs at most one upload per guild, as a task keyed by the guild id."""

    def __init__(
        self,
        database: Database,
        settings: SettingsService,
        formatter: CommandFormatter,
        clock: Clock,
        max_messages: int,
    ) -> None:
        super().__init__()
        self._database = database
        self._settings = settings
        self._formatter = formatter
        self._clock = clock
        self._max_messages = max_messages
        self._large_upload_semaphore = asyncio.Semaphore(_MAX_LARGE_UPLOADS)

    def is_uploading(self, guild_id: int) -> bool:
        return guild_id in self.tasks

    async def stop_upload(self, guild_id: int) -> None:
        await self.tasks.stop_tasks(guild_id)

    def submit_upload(self, upload: Upload, request_confirmation: ConfirmationCallback) -> None:
        """Start `upload` in the background. Unconfirmed chat that names no channel calls `request_confirmation`."""
        guild_id = upload.report_channel.guild.id
        if self.is_uploading(guild_id):
            stop_command = self._formatter.format_command("train stop")
            raise UserError(f"I am still learning another file. Wait for it, or run {stop_command}.")
        if upload.total_bytes > MAX_UPLOAD_BYTES:
            raise UserError("That is over 100 MB. Compress it as .gz or .zip, or have my operator run `mimic import`.")
        self.tasks.start_task(self._run_upload(upload, request_confirmation), guild_id)

    async def _run_upload(self, upload: Upload, request_confirmation: ConfirmationCallback) -> None:
        progress = _Progress(upload.total_bytes or 1)
        report = await send_message(upload.report_channel, "Learning the file…")
        report_task = self.tasks.start_task(_report_progress(report, progress), is_daemon=True)
        text = "Stopped. What I learned stays; attach the file again for the rest."
        needs_confirmation = False
        try:
            async with self._large_upload_semaphore if upload.total_bytes > _LARGE_UPLOAD_BYTES else nullcontext():
                text = await self._import_attachments(upload, progress)
        except UnknownOriginError:
            needs_confirmation = True
        except Exception as error:
            text = format_error_message(error)
        finally:
            report_task.cancel()
            with suppress(discord.HTTPException):
                await (report.delete() if needs_confirmation else edit_message(report, text))
        if needs_confirmation:
            await request_confirmation(self._format_question(upload))

    async def _import_attachments(self, upload: Upload, progress: _Progress) -> str:
        """Download and import the attachments, and return the report."""
        files = [await _download_attachment(attachment) for attachment in upload.attachments]
        job = await self._create_job(upload, files)
        reports = await import_files(
            self._database,
            job,
            self._clock(),
            on_progress=progress.set_consumed_bytes,
            get_retention_days=lambda channel_id: (
                self._settings.get_settings(job.guild_id, channel_id).retention_days or 0
            ),
        )
        text = "\n".join(format_reports(reports))
        text = format_code_block(text if len(text) <= _MAX_REPORT_LENGTH else f"{text[:_MAX_REPORT_LENGTH]}…")
        if not any(report.has_records for report in reports):
            return f"I could not learn that.\n{text}"
        example = self._formatter.format_command(f"mimic from:{job.style}" if job.style else "mimic")
        return f"{text}\nTry {example}."

    async def _create_job(self, upload: Upload, files: Sequence[InMemoryFile]) -> ImportJob:
        guild, target = upload.report_channel.guild, upload.target
        # A style is available in every channel, so it accepts only exports of channels that everyone can read.
        if isinstance(target, str):
            visibility = VisibilityPolicy(upload.report_channel).for_public_channel()
        else:
            visibility = VisibilityPolicy(target)
        channel_ids = {channel.id for channel in list_parent_channels(guild) if visibility.can_use_source(channel.id)}
        threads = [*guild.threads, *await _fetch_archived_threads(guild, files)]
        thread_parent_ids = {
            thread.id: thread.parent_id
            for thread in threads
            if thread.parent_id in channel_ids and not thread.is_private()
        }
        return ImportJob(
            files,
            channel_id=None if isinstance(target, str) else target.id,
            style=target if isinstance(target, str) else None,
            guild_id=guild.id,
            read_options=replace(upload.read_options, interface="discord"),
            preprocessor=create_preprocessor(guild, self._formatter.prefix),
            batch_size=_BATCH_SIZE,
            permitted_channel_ids=frozenset(channel_ids | thread_parent_ids.keys()),
            thread_parent_ids=thread_parent_ids,
            requires_origin=not upload.is_confirmed,
            max_messages=self._max_messages,
        )

    def _format_question(self, upload: Upload) -> str:
        if isinstance(upload.target, str):
            command = self._formatter.format_command(f"mimic from:{upload.target}")
            audience = f"in every channel of this server, through {command}"
        else:
            channel = VisibilityPolicy(upload.report_channel).format_channel(upload.target.id)
            audience = f"in {channel}, and in every channel whose members can all read it"
        return (
            "That file holds chat that names no channel, so I can't tell who could read it. "
            f"Sentences made from it will be used {audience}. Shall I learn it?"
        )


async def _report_progress(report: discord.Message, progress: _Progress) -> None:
    while True:
        await asyncio.sleep(_REPORT_INTERVAL_SECONDS)
        await edit_message(report, f"Learning the file… {progress.consumed_bytes / progress.total_bytes:.0%}")


async def _download_attachment(attachment: discord.Attachment) -> InMemoryFile:
    try:
        data = await attachment.read()
    except discord.NotFound, discord.Forbidden:
        raise UserError("Discord no longer has that file. Attach it again.") from None
    return InMemoryFile(re.sub(r"[\\/\x00-\x1f]", "_", attachment.filename).lstrip(".") or "file", data)


async def _fetch_archived_threads(guild: discord.Guild, files: Sequence[InMemoryFile]) -> list[discord.Thread]:
    """Return the uncached threads whose ids are in the names of `files`."""
    threads = []
    for channel_id in {parse_channel_id(file.name) for file in files}:
        if channel_id and not guild.get_channel_or_thread(channel_id):
            with suppress(discord.NotFound, discord.Forbidden, discord.InvalidData):
                if isinstance(channel := await guild.fetch_channel(channel_id), discord.Thread):
                    threads.append(channel)
    return threads
