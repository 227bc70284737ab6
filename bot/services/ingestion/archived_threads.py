"""Backfill the threads that were archived during a downtime. Finding them takes one request per channel."""

import asyncio
from contextlib import suppress
from functools import partial

import discord

from bot.access.bot_permissions import get_missing_read_permissions
from bot.discord_api.channels import ParentChannel, get_available_guild_ids
from bot.runtime.error_logging import log_exception
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.missed_history import MissedHistoryReader
from bot.services.ingestion.request_pacer import POLL_INTERVAL_SECONDS, DeferredChannels, RequestPacer
from models.errors import UserError
from models.message import snowflake_to_timestamp
from models.storage.database import Database
from models.storage.repositories import channels

_TASK_KEY = "archived threads"
_THREADS_PER_REQUEST = 100


class ArchivedThreadBackfill(TaskOwner):
    def __init__(
        self, client: discord.Client, database: Database, missed_history: MissedHistoryReader, pacer: RequestPacer
    ) -> None:
        super().__init__()
        self._client = client
        self._database = database
        self._missed_history = missed_history
        self._pacer = pacer
        self._deferred = DeferredChannels()
        self._current_channel_id: int | None = None

    def start_periodic_tasks(self) -> None:
        self.tasks.start_periodic_task(self.start_pending_work, POLL_INTERVAL_SECONDS)

    async def start_pending_work(self) -> None:
        if _TASK_KEY not in self.tasks and self._get_next_gap():
            self.tasks.start_task(self._read_gaps(), _TASK_KEY, is_daemon=self._pacer.is_throttled)

    def restart_channels(self, channel_ids: frozenset[int]) -> None:
        """Note that `channel_ids` have a new gap, which a listing that is in progress does not cover."""
        self._deferred.resume_channels(channel_ids)
        if self._current_channel_id in channel_ids:
            self._current_channel_id = None

    def _get_next_gap(self) -> tuple[int, int] | None:
        guild_ids = get_available_guild_ids(self._client)
        return channels.get_next_archive_gap(self._database.reader, guild_ids, self._deferred.get_channel_ids())

    async def _read_gaps(self) -> None:
        while gap := self._get_next_gap():
            channel_id, start_id = gap
            self._current_channel_id = channel_id
            try:
                await self._read_gap(channel_id, start_id)
            except (UserError, discord.HTTPException) as error:
                log_exception(error)
                self._deferred.defer_channel(channel_id)
            # Deferring a channel awaits nothing, and thousands can be unreadable.
            await asyncio.sleep(0)

    async def _read_gap(self, channel_id: int, start_id: int) -> None:
        channel = self._client.get_channel(channel_id)
        is_listening = channels.get_listening_state(self._database.reader, channel_id) is not None
        if not isinstance(channel, ParentChannel) or (is_listening and get_missing_read_permissions(channel)):
            self._deferred.defer_channel(channel_id)
            return
        if isinstance(channel, discord.TextChannel | discord.ForumChannel) and not get_missing_read_permissions(
            channel
        ):
            for thread in await self._pacer.run_request(partial(self._fetch_changed_threads, channel, start_id)):
                with suppress(discord.NotFound):
                    await self._missed_history.read_messages_after(thread, start_id)
        async with self._database.open_transaction() as tx:
            if self._current_channel_id == channel_id:
                await channels.clear_archive_gap(tx, channel_id)

    async def _fetch_changed_threads(
        self, channel: discord.TextChannel | discord.ForumChannel, start_id: int
    ) -> list[discord.Thread]:
        """Return the public threads with a message after `start_id`. An active one may have been archived before."""
        archived_threads: list[discord.Thread] = []
        # Discord lists the most recently archived thread first.
        async for thread in channel.archived_threads(limit=None):
            if thread.archive_timestamp.timestamp() < snowflake_to_timestamp(start_id):
                break
            archived_threads.append(thread)
            if len(archived_threads) % _THREADS_PER_REQUEST == 0:
                await self._pacer.wait_for_slot()
        # Unarchiving updates `archive_timestamp` too.
        reopened_threads = [
            thread
            for thread in channel.threads
            if not thread.is_private() and thread.archive_timestamp.timestamp() >= snowflake_to_timestamp(start_id)
        ]
        threads = {thread.id: thread for thread in (*archived_threads, *reopened_threads)}
        return [thread for thread in threads.values() if (thread.last_message_id or 0) > start_id]
