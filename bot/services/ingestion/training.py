"""Learn whole channel histories, concurrently and resumably."""

import asyncio
import json
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import discord

from bot.access.bot_permissions import READ_PERMISSIONS, format_missing_permissions
from bot.discord_api.channels import MessageChannel, fetch_public_threads
from bot.discord_api.formatting import CommandFormatter
from bot.discord_api.retry import retry_with_backoff
from bot.discord_api.sending import edit_message, send_message
from bot.runtime.error_logging import log_exception
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.history_sync import HistorySynchronizer, PageRequest, PageResult
from bot.services.ingestion.retention import RetentionService
from bot.services.ingestion.thread_imports import ThreadImportService
from bot.services.ingestion.training_progress import format_progress
from models.errors import UserError
from models.message import MAX_ID
from models.storage.database import Database, Transaction
from models.storage.repositories import trainings
from models.storage.repositories.trainings import DONE, STOPPED, Training

log = logging.getLogger(__name__)
_REPORT_INTERVAL_SECONDS = 3.0
_MAX_CONCURRENT_PAGES = 8
_MESSAGES_PER_PAGE = 500


class TrainingService(TaskOwner):
    """Runs one task per channel, keyed by the channel id, and one per progress message, keyed by the message id."""

    def __init__(
        self,
        client: discord.Client,
        database: Database,
        history: HistorySynchronizer,
        retention: RetentionService,
        thread_imports: ThreadImportService,
        formatter: CommandFormatter,
    ) -> None:
        super().__init__()
        self._client = client
        self._database = database
        self._history = history
        self._retention = retention
        self._formatter = formatter
        self._start_lock = asyncio.Lock()
        self._thread_imports = thread_imports
        # Channels queue per guild and pages globally, so that a guild with many channels does not stall another.
        self._channel_semaphores = defaultdict[int, asyncio.Semaphore](
            partial(asyncio.Semaphore, _MAX_CONCURRENT_PAGES)
        )
        self._page_semaphore = asyncio.Semaphore(_MAX_CONCURRENT_PAGES)

    def is_training(self, channel_id: int) -> bool:
        return channel_id in self.tasks

    def get_running_channel_ids(self, guild_id: int) -> set[int]:
        return {training.channel_id for training in self._get_running_trainings(guild_id)}

    def format_status(self, destination: MessageChannel) -> str | None:
        """Describe the guild's running trainings for `destination`, or return None if there are none."""
        running = self._get_running_trainings(destination.guild.id)
        return format_progress(running, destination, self._formatter) if running else None

    async def start_trainings(
        self,
        channel_ids: Sequence[int],
        report_channel: MessageChannel,
        message_limit: int | None,
        start_listening: Callable[[], Awaitable[None]],
    ) -> None:
        """Train `channel_ids` on at most `message_limit` messages each, unless one of them is being trained already.

        `start_listening` is awaited after that check, and before anything is stored.
        """
        guild_id, format_command = report_channel.guild.id, self._formatter.format_command
        async with self._start_lock:
            if not self.get_running_channel_ids(guild_id).isdisjoint(channel_ids):
                raise UserError(
                    f"I am training there already. See {format_command('train status')} or "
                    f"{format_command('train stop')}."
                )
            await start_listening()
            planned = [
                Training(channel_id, guild_id, report_channel.id, 0, message_limit or MAX_ID)
                for channel_id in channel_ids
            ]
            # An interaction's response can be edited for only 15 minutes, so the progress is an ordinary message.
            report = await send_message(report_channel, format_progress(planned, report_channel, self._formatter))
            async with self._database.open_transaction() as tx:
                await trainings.save_trainings(tx, [replace(row, report_message_id=report.id) for row in planned])
        self.resume_trainings(guild_id)

    def resume_trainings(self, guild_id: int) -> None:
        """Start the tasks of a guild's stored trainings that are not running."""
        stored = trainings.get_guild_trainings(self._database.reader, guild_id)
        for training in stored:
            if not training.outcome and training.channel_id not in self.tasks:
                self.tasks.start_task(self._run_training(training), training.channel_id)
        for training in stored:
            if training.report_message_id not in self.tasks:
                self.tasks.start_task(self._report_progress(training), training.report_message_id)

    async def stop_trainings(self, channel_ids: Collection[int]) -> None:
        async with self._database.open_transaction() as tx:
            await self.tasks.stop_tasks(*channel_ids)
            for channel_id in channel_ids:
                await trainings.set_outcome(tx, channel_id, STOPPED)

    def _get_running_trainings(self, guild_id: int) -> list[Training]:
        stored = trainings.get_guild_trainings(self._database.reader, guild_id)
        return [training for training in stored if not training.outcome]

    async def _run_training(self, training: Training) -> None:
        outcome = DONE
        try:
            async with self._channel_semaphores[training.guild_id]:
                await self._train_channel_and_threads(training)
        except discord.Forbidden:
            outcome = format_missing_permissions(READ_PERMISSIONS.values(), "that channel")
        except UserError as error:
            outcome = str(error)
        except Exception as error:
            log_exception(error)
            outcome = "It failed; the log says why. Train again to go on."
        log.info("Training of channel %d: %s", training.channel_id, outcome)
        await retry_with_backoff(partial(self._save_outcome, training.channel_id, outcome))

    async def _save_outcome(self, channel_id: int, outcome: str) -> None:
        async with self._database.open_transaction() as tx:
            await trainings.set_outcome(tx, channel_id, outcome)

    async def _train_channel_and_threads(self, training: Training) -> None:
        channel_id = training.channel_id
        if training.thread_id == MAX_ID:
            training = await self._train_pages(training, 0)
        if training.read_count >= training.message_limit:
            return
        threads = await retry_with_backoff(lambda: fetch_public_threads(self._history.get_readable_channel(channel_id)))
        await retry_with_backoff(partial(self._thread_imports.merge_threads, threads))
        for thread in threads:
            if thread.id <= training.thread_id:
                before_id = training.before_id if thread.id == training.thread_id else MAX_ID
                thread_training = replace(training, thread_id=thread.id, before_id=before_id)
                with suppress(discord.NotFound):
                    training = await self._train_pages(thread_training, thread.id)

    async def _train_pages(self, training: Training, thread_id: int) -> Training:
        """Read a thread, or the channel if `thread_id` is 0, from `training.before_id` to its start or the limit."""
        while training.before_id and training.read_count < training.message_limit:
            training = await retry_with_backoff(partial(self._train_page, training, thread_id))
        return training

    async def _train_page(self, training: Training, thread_id: int) -> Training:
        cutoff_id = self._retention.get_retention_cutoff_id(self._history.get_readable_channel(training.channel_id))

        def advance_cursor(result: PageResult) -> Training:
            return replace(
                training,
                read_count=training.read_count + len(result.page.messages),
                learned_count=training.learned_count + result.learned_count,
                skipped_json=json.dumps(training.skipped_counts + result.skipped_counts),
                before_id=result.page.min_id if result.page.min_id > cutoff_id else 0,
            )

        async def save_cursor(tx: Transaction, result: PageResult) -> None:
            # `mimic forget` can stop a training from another process.
            if not trainings.is_running(tx.reader, training.channel_id):
                raise UserError(STOPPED)
            await trainings.save_trainings(tx, [advance_cursor(result)])

        limit = min(_MESSAGES_PER_PAGE, training.message_limit - training.read_count)
        request = PageRequest(training.channel_id, thread_id, training.before_id, limit)
        async with self._page_semaphore:
            return advance_cursor(await self._history.synchronize_page(request, save_cursor))

    async def _report_progress(self, first_training: Training) -> None:
        """Update the progress message of `first_training` until all the trainings that share it have ended."""
        channel_id, message_id = first_training.report_channel_id, first_training.report_message_id
        message = self._client.get_partial_messageable(channel_id).get_partial_message(message_id)
        displayed_text = ""
        while group := trainings.get_report_trainings(self._database.reader, message_id):
            text = format_progress(group, self._client.get_channel(channel_id), self._formatter)
            if text != displayed_text:
                displayed_text = text
                # The training continues if the message was deleted or its thread was locked.
                with suppress(discord.HTTPException):
                    await retry_with_backoff(partial(edit_message, message, text))
            if all(training.outcome for training in group):
                await retry_with_backoff(partial(self._delete_trainings, message_id))
            else:
                await self.tasks.wait_for_tasks([training.channel_id for training in group], _REPORT_INTERVAL_SECONDS)

    async def _delete_trainings(self, report_message_id: int) -> None:
        async with self._database.open_transaction() as tx:
            await trainings.delete_trainings(tx, report_message_id)
