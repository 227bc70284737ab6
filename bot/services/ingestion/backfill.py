"""Fetch the messages that the gateway did not deliver: to learn them in listened channels, and to find opt-outs."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress

import discord

from bot.access.bot_permissions import format_missing_permissions, get_missing_read_permissions
from bot.discord_api.channels import MessageChannel, ParentChannel, list_message_channels
from bot.runtime.clock import Clock
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.archived_threads import ArchivedThreadBackfill
from bot.services.ingestion.downtime import DowntimeService
from bot.services.ingestion.missed_history import MissedHistoryReader
from bot.services.ingestion.notices import NoticeService
from bot.services.shared.write_buffer import WriteBuffer
from models.message import MAX_ID
from models.storage.database import Database
from models.storage.repositories import channels

log = logging.getLogger(__name__)
_MAX_CONCURRENT_LISTENED_CHANNELS = 8
_MAX_CONCURRENT_OTHER_CHANNELS = 2
_RETRY_INTERVAL_SECONDS = 60


class BackfillService(TaskOwner):
    """Runs one task per channel, keyed by the channel id. It requests history only if `last_message_id` shows a gap.

    A listened channel is synchronized from the end of its backfill until events may have been lost. Live messages
    advance its watermark only while it is synchronized, so a gap is still known after a crash.
    """

    def __init__(
        self,
        client: discord.Client,
        database: Database,
        write_buffer: WriteBuffer,
        downtime: DowntimeService,
        missed_history: MissedHistoryReader,
        archived_threads: ArchivedThreadBackfill,
        notices: NoticeService,
        clock: Clock,
    ) -> None:
        super().__init__()
        self._client = client
        self._database = database
        self._write_buffer = write_buffer
        self._downtime = downtime
        self._missed_history = missed_history
        self._archived_threads = archived_threads
        self._notices = notices
        self._clock = clock
        self._synchronized_channel_ids: set[int] = set()
        self._last_attempt_times: dict[int, float] = {}
        # The cached `last_message_id` of a channel that was unreadable can be outdated.
        self._unreadable_channel_ids: set[int] = set()
        # The newest id that each running backfill covers, together with the live messages since its start.
        self._newest_ids: dict[int, int] = {}
        self._uncommitted_channel_ids: set[int] = set()
        self._commit_lock = asyncio.Lock()
        self._listened_semaphore = asyncio.Semaphore(_MAX_CONCURRENT_LISTENED_CHANNELS)
        self._other_semaphore = asyncio.Semaphore(_MAX_CONCURRENT_OTHER_CHANNELS)

    def start_periodic_tasks(self) -> None:
        self.tasks.start_periodic_task(self.start_pending_backfills, 1)

    def is_synchronized(self, channel_id: int) -> bool:
        return channel_id in self._synchronized_channel_ids

    def record_live_message(self, channel: ParentChannel, message_id: int) -> None:
        """Note that a message of a listened channel is buffered, or needs no storing."""
        if self.is_synchronized(channel.id):
            self._write_buffer.advance_watermark(channel.guild.id, channel.id, message_id)
        elif channel.id in self._newest_ids:
            self._newest_ids[channel.id] = max(self._newest_ids[channel.id], message_id)

    async def start_pending_backfills(self) -> None:
        """Start a task for each channel that has a gap, or is listened to and not synchronized."""
        if self._write_buffer.is_full:
            return
        now = self._clock()
        for channel_id in channels.get_backfill_channel_ids(self._database.reader) - self._synchronized_channel_ids:
            is_due = abs(now - self._last_attempt_times.get(channel_id, 0)) > _RETRY_INTERVAL_SECONDS
            if is_due and channel_id not in self.tasks:
                channel = self._client.get_channel(channel_id)
                if isinstance(channel, ParentChannel) and self._downtime.is_online(channel.guild.id):
                    self._last_attempt_times[channel_id] = now
                    self.tasks.start_task(self._backfill_channel(channel), channel_id)

    def mark_gap(self, channel_id: int) -> None:
        """Record that a live message of the channel was dropped, so that a later backfill fetches it."""
        self._synchronized_channel_ids.discard(channel_id)
        self.tasks.cancel_tasks(channel_id)

    async def reset_channels(self, channel_ids: Collection[int]) -> None:
        """Stop the backfills of channels whose events may be lost, and allow new ones to start at once."""
        self._synchronized_channel_ids.difference_update(channel_ids)
        await self.tasks.stop_tasks(*channel_ids)
        for channel_id in channel_ids:
            self._last_attempt_times.pop(channel_id, None)

    async def recheck_permissions(self, parent_channels: Collection[ParentChannel]) -> None:
        """After a permission change, reset the channels that are waiting for a retry or have become unreadable."""
        reset_ids = []
        for channel in parent_channels:
            is_active = self.is_synchronized(channel.id) or channel.id in self.tasks
            if not is_active or not self._check_readability(channel):
                reset_ids.append(channel.id)
        await self.reset_channels(reset_ids)
        await self.start_pending_backfills()

    def _check_readability(self, channel: ParentChannel) -> bool:
        """Return whether the bot can read `channel`. Warn once if it cannot, and listens there."""
        missing_permissions = get_missing_read_permissions(channel)
        is_newly_unreadable = missing_permissions and channel.id not in self._unreadable_channel_ids
        if is_newly_unreadable and channels.get_listening_state(self._database.reader, channel.id):
            log.warning("%s", format_missing_permissions(missing_permissions, f"#{channel.name} ({channel.id})"))
            self._unreadable_channel_ids.add(channel.id)
        return not missing_permissions

    async def _backfill_channel(self, channel: ParentChannel) -> None:
        state = channels.get_listening_state(self._database.reader, channel.id)
        gap_start_id = channels.get_gap_start_id(self._database.reader, channel.id) or MAX_ID
        if state is None:
            # A refused channel is not retried: thousands of refused requests would get the address banned.
            with suppress(discord.Forbidden):
                if not get_missing_read_permissions(channel):
                    await self._read_gaps(self._find_gaps(channel, gap_start_id, MAX_ID), self._other_semaphore)
            await self._commit_backfill(channel.id)
        elif not await self._backfill_listened_channel(channel, state, gap_start_id):
            return
        self._last_attempt_times.pop(channel.id, None)
        await self._archived_threads.start_pending_work()

    async def _backfill_listened_channel(
        self, channel: ParentChannel, state: channels.ListeningState, gap_start_id: int
    ) -> bool:
        """Return False if the channel is unreadable."""
        gaps = self._find_gaps(channel, gap_start_id, state.watermark_id)
        self._newest_ids[channel.id] = max((source.last_message_id or 0 for source, _ in gaps), default=0)
        try:
            if not state.notice_sent:
                # `!train all` can start thousands of notices, which together would exceed Discord's global limit.
                async with self._listened_semaphore:
                    await self._notices.send_notice(channel)
            if not self._check_readability(channel):
                return False
            await self._read_gaps(gaps, self._listened_semaphore)
            await self._commit_backfill(channel.id)
        finally:
            newest_id = self._newest_ids.pop(channel.id)
        self._synchronized_channel_ids.add(channel.id)
        self._unreadable_channel_ids.discard(channel.id)
        if newest_id > state.watermark_id:
            self._write_buffer.advance_watermark(channel.guild.id, channel.id, newest_id)
        return True

    def _find_gaps(
        self, channel: ParentChannel, gap_start_id: int, watermark_id: int
    ) -> list[tuple[MessageChannel, int]]:
        """Return the channel and the active threads that have unread messages, each with the last id that is read."""
        gaps = []
        for source in list_message_channels(channel):
            is_private = isinstance(source, discord.Thread) and source.is_private()
            start_id = gap_start_id if is_private else min(gap_start_id, watermark_id)
            if channel.id in self._unreadable_channel_ids or (source.last_message_id or 0) > start_id:
                gaps.append((source, start_id))
        return gaps

    async def _read_gaps(self, gaps: list[tuple[MessageChannel, int]], semaphore: asyncio.Semaphore) -> None:
        for source, start_id in gaps:
            is_private = isinstance(source, discord.Thread) and source.is_private()
            async with semaphore:
                with suppress(discord.NotFound, *([discord.Forbidden] if is_private else [])):
                    await self._missed_history.read_messages_after(source, start_id)

    async def _commit_backfill(self, channel_id: int) -> None:
        """Commit the end of a backfill. The thousands of backfills that end together at a start share a transaction."""
        self._uncommitted_channel_ids.add(channel_id)
        try:
            async with self._commit_lock:
                if channel_id in self._uncommitted_channel_ids:
                    async with self._database.open_transaction() as tx:
                        channel_ids = frozenset(self._uncommitted_channel_ids)
                        self._archived_threads.restart_channels(channel_ids)
                        await channels.finish_backfills(tx, channel_ids)
                    self._uncommitted_channel_ids -= channel_ids
        finally:
            self._uncommitted_channel_ids.discard(channel_id)
