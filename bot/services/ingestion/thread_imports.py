"""Move imported threads to their parent channels. A CSV or TXT export does not show that its id is a thread's."""

from collections.abc import Iterable
from functools import partial

import discord

from bot.discord_api.retry import retry_with_backoff
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.request_pacer import POLL_INTERVAL_SECONDS, RequestPacer
from bot.services.shared.deletion import DeletionService
from models.message import FIRST_SNOWFLAKE
from models.storage import thread_sources
from models.storage.database import Database
from models.storage.repositories import guilds

_TASK_KEY = "thread imports"


class ThreadImportService(TaskOwner):
    """Asks Discord once per start about each imported channel id that belongs to no known guild."""

    def __init__(
        self, client: discord.Client, database: Database, deletion: DeletionService, pacer: RequestPacer
    ) -> None:
        super().__init__()
        self._client = client
        self._database = database
        self._deletion = deletion
        self._pacer = pacer
        self._requested_ids: set[int] = set()

    def start_periodic_tasks(self) -> None:
        self.tasks.start_periodic_task(self.start_pending_work, POLL_INTERVAL_SECONDS)

    async def start_pending_work(self) -> None:
        if self._client.is_ready() and _TASK_KEY not in self.tasks and self._get_unknown_ids():
            self.tasks.start_task(self._resolve_unknown_ids(), _TASK_KEY, is_daemon=self._pacer.is_throttled)

    async def merge_threads(self, threads: Iterable[discord.Thread]) -> None:
        """Merge the imports of `threads` into their parents. A private thread is only assigned to its guild."""
        unassigned_ids = set(thread_sources.get_unassigned_channel_ids(self._database.reader))
        for thread in threads:
            if thread.id in unassigned_ids:
                async with self._database.open_transaction(bulk=True) as tx:
                    if thread.is_private():
                        await guilds.assign_source(tx, thread.guild.id, thread.id)
                    else:
                        await thread_sources.merge_thread_source(tx, thread.guild.id, thread.id, thread.parent_id)
                await self._deletion.complete_pending_deletions()

    def _get_unknown_ids(self) -> list[int]:
        unassigned_ids = set(thread_sources.get_unassigned_channel_ids(self._database.reader)) - self._requested_ids
        return sorted(channel_id for channel_id in unassigned_ids if channel_id >= FIRST_SNOWFLAKE)

    async def _resolve_unknown_ids(self) -> None:
        for channel_id in self._get_unknown_ids():
            self._requested_ids.add(channel_id)
            try:
                channel = self._client.get_channel(channel_id) or await self._pacer.run_request(
                    partial(self._client.fetch_channel, channel_id)
                )
            except discord.NotFound, discord.Forbidden, discord.InvalidData:
                continue
            if isinstance(channel, discord.Thread):
                await retry_with_backoff(partial(self.merge_threads, [channel]))
