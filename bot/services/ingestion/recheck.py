"""Compare all stored messages with Discord in the background, to find the edits and deletes that no event reported."""

import asyncio
import logging
from collections.abc import Collection
from functools import partial

import discord

from bot.access.bot_permissions import get_missing_read_permissions, is_hidden_from_bot
from bot.discord_api.channels import (
    UNKNOWN_CHANNEL_CODE,
    ParentChannel,
    get_available_guild_ids,
    get_parent_channel,
    list_message_channels,
)
from bot.discord_api.retry import TransientDiscordError, retry_with_backoff
from bot.runtime.error_logging import log_exception
from bot.runtime.metrics import Metrics
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.history_sync import HistorySynchronizer, PageRequest, PageResult
from bot.services.ingestion.request_pacer import POLL_INTERVAL_SECONDS, DeferredChannels, RequestPacer
from models.message import MAX_ID
from models.storage.database import Database, Transaction
from models.storage.repositories import channels, rechecks
from models.storage.repositories.rechecks import HistoryKey, RecheckRange

log = logging.getLogger(__name__)
_TASK_KEY = "recheck"


class RecheckService(TaskOwner):
    """One task reads one page per request slot. Its progress is stored, so a restart resumes it.

    Pages alternate between the newest unchecked messages and the oldest unfinished pass.
    """

    def __init__(
        self,
        client: discord.Client,
        database: Database,
        history: HistorySynchronizer,
        pacer: RequestPacer,
        metrics: Metrics,
    ) -> None:
        super().__init__()
        self._client = client
        self._database = database
        self._history = history
        self._pacer = pacer
        self._metrics = metrics
        # These need no storing, because every start schedules every channel.
        self._unscheduled_channel_ids: set[int] = set()
        self._deferred = DeferredChannels()

    def start_periodic_tasks(self) -> None:
        self.tasks.start_periodic_task(self.start_pending_work, POLL_INTERVAL_SECONDS)

    async def start_pending_work(self) -> None:
        """Update the metrics, and start the task if an import or the end of a deferral has left it work."""
        self._update_metrics()
        if rechecks.get_unscheduled_files(self._database.reader) or self._unscheduled_channel_ids or self._get_range():
            self._start_task()

    def schedule_channels(self, channel_ids: Collection[int]) -> None:
        """Recheck all stored messages of channels whose edit and delete events may have been lost."""
        self._unscheduled_channel_ids.update(channel_ids)
        self._deferred.resume_channels(channel_ids)
        self._start_task()

    def handle_permission_change(self, parent_channels: Collection[ParentChannel]) -> None:
        """Resume the deferred channels. A hidden channel sends no events, so it is rechecked once it is visible."""
        self._deferred.resume_channels([channel.id for channel in parent_channels])
        self.schedule_channels([channel.id for channel in parent_channels if is_hidden_from_bot(channel)])

    def _start_task(self) -> None:
        if _TASK_KEY not in self.tasks:
            self.tasks.start_task(self._run_recheck(), _TASK_KEY, is_daemon=self._pacer.is_throttled)

    def _update_metrics(self) -> None:
        self._metrics.recheck_pending_channels.set(rechecks.count_pending_histories(self._database.reader))

    def _get_range(self, *, oldest_pass_first: bool = False) -> RecheckRange | None:
        guild_ids, deferred_ids = get_available_guild_ids(self._client), self._deferred.get_channel_ids()
        return rechecks.get_next_range(
            self._database.reader, guild_ids, deferred_ids, oldest_pass_first=oldest_pass_first
        )

    async def _run_recheck(self) -> None:
        page_count = 0
        while True:
            # Deferring a channel awaits nothing, and thousands can be unreadable.
            await asyncio.sleep(0)
            await retry_with_backoff(self._schedule_pending_channels)
            if recheck_range := self._get_range(oldest_pass_first=page_count % 2 == 1):
                page_count += await self._recheck_range(recheck_range)
            elif not self._unscheduled_channel_ids:
                break
        self._update_metrics()
        if page_count:
            log.info("The recheck of the readable channels is complete. Pages read: %d.", page_count)

    async def _schedule_pending_channels(self) -> None:
        reader = self._database.reader
        files = rechecks.get_unscheduled_files(reader)
        pending_ids, self._unscheduled_channel_ids = self._unscheduled_channel_ids, set()
        channel_ids = pending_ids | {channel_id for _, _, channel_id in files}
        if not channel_ids:
            return
        try:
            find_newest_ids = partial(rechecks.find_newest_stored_ids, channel_ids=channel_ids)
            newest_ids = await asyncio.to_thread(reader.run_on_new_connection, find_newest_ids)
            for key, message_id in self._get_newest_listened_ids(channel_ids).items():
                newest_ids[key] = max(message_id, newest_ids.get(key, 0))
            async with self._database.open_transaction(bulk=True) as tx:
                await rechecks.schedule_ranges(tx, newest_ids)
                await rechecks.mark_files_scheduled(tx, {file_id: message_count for file_id, message_count, _ in files})
        except BaseException:
            self._unscheduled_channel_ids |= pending_ids
            raise
        self._update_metrics()

    def _get_newest_listened_ids(self, channel_ids: Collection[int]) -> dict[HistoryKey, int]:
        """Return the newest message ids since listening began. An edit can make an unstored message learnable."""
        newest_ids = {}
        for channel_id in set(channels.get_listened_channel_ids(self._database.reader)).intersection(channel_ids):
            channel = self._client.get_channel(channel_id)
            start_id = self._get_listening_start_id(channel_id)
            for source in list_message_channels(channel) if isinstance(channel, ParentChannel) else ():
                if get_parent_channel(source) and (message_id := source.last_message_id or 0) > start_id:
                    newest_ids[channel_id, 0 if source is channel else source.id] = message_id
        return newest_ids

    def _get_listening_start_id(self, channel_id: int) -> int:
        state = channels.get_listening_state(self._database.reader, channel_id)
        return state.start_id if state else MAX_ID

    async def _recheck_range(self, recheck_range: RecheckRange) -> bool:
        """Recheck the newest page of `recheck_range`. Return False if its channel is deferred instead."""
        channel = self._client.get_channel(recheck_range.channel_id)
        if isinstance(channel, ParentChannel) and not get_missing_read_permissions(channel):
            try:
                await self._pacer.run_request(partial(self._recheck_page, recheck_range))
            except Exception as error:
                log_exception(error)
            else:
                return True
        self._deferred.defer_channel(recheck_range.channel_id)
        return False

    async def _recheck_page(self, recheck_range: RecheckRange) -> None:
        channel_id, thread_id, _, end_id, _ = recheck_range
        start_id = self._get_listening_start_id(channel_id)

        async def save_progress(tx: Transaction, result: PageResult) -> None:
            if self._get_listening_start_id(channel_id) != start_id:
                raise TransientDiscordError(f"Listening in channel {channel_id} changed during its recheck.")
            next_end_id = result.page.min_id
            if 0 < next_end_id <= start_id:
                next_end_id = (
                    await tx.run_function(rechecks.get_newest_stored_id, channel_id, thread_id, next_end_id) + 1
                )
            await rechecks.shorten_range(tx, recheck_range, next_end_id)

        request = PageRequest(
            channel_id, thread_id, end_id, min_new_id=start_id, learns_only_edits=True, pacer=self._pacer
        )
        try:
            await self._history.synchronize_page(request, save_progress)
        except (discord.NotFound, discord.Forbidden) as error:
            is_deleted = error.code == UNKNOWN_CHANNEL_CODE
            if not thread_id or not (is_deleted or await self._is_thread_private(thread_id)):
                raise
            if is_deleted:
                await self._history.delete_thread_messages(channel_id, thread_id)
            async with self._database.open_transaction() as tx:
                await rechecks.shorten_range(tx, recheck_range, 0)

    async def _is_thread_private(self, thread_id: int) -> bool:
        """Return whether Discord refuses the thread itself, as it does for an imported private thread."""
        await self._pacer.wait_for_slot()
        try:
            await self._client.fetch_channel(thread_id)
        except discord.Forbidden:
            return True
        return False
