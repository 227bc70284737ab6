"""Periodic work: complete deletions, enforce retention, and compact the database."""

import logging

import discord

from bot.config.durations import DAY, HOUR
from bot.runtime.clock import Clock
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.retention import RetentionService
from bot.services.shared.discord_clock import DiscordClock
from bot.services.shared.generation_executor import GenerationExecutor
from bot.services.shared.rate_limit import RateLimiter
from models.message import timestamp_to_snowflake
from models.storage import deletion
from models.storage.database import Database
from models.storage.repositories import guilds, posts
from models.storage.repositories.retention import prune_deletion_log

log = logging.getLogger(__name__)
REMOVED_GUILD_RETENTION_SECONDS = 30 * DAY
POST_RETENTION_SECONDS = 30 * DAY
# The check is hourly, so a compaction follows each deletion within a day.
_COMPACTION_INTERVAL_SECONDS = 23 * HOUR


class MaintenanceService(TaskOwner):
    def __init__(
        self,
        client: discord.Client,
        database: Database,
        retention: RetentionService,
        executor: GenerationExecutor,
        rate_limiter: RateLimiter,
        clock: Clock,
        discord_clock: DiscordClock,
    ) -> None:
        super().__init__()
        self._client = client
        self._database = database
        self._retention = retention
        self._executor = executor
        self._rate_limiter = rate_limiter
        self._clock = clock
        self._discord_clock = discord_clock
        self._purged_deletion_count: int | None = None
        self._last_hourly_run_time = 0.0

    def start_periodic_tasks(self) -> None:
        self.tasks.start_periodic_task(self.purge_deleted_text, 1)
        self.tasks.start_periodic_task(self.run_maintenance, 1)

    async def purge_deleted_text(self) -> None:
        """Remove deleted text from the caches and the write-ahead log, whichever process deleted it."""
        deletion_count = self._database.reader.get_metadata("erasures")
        if deletion_count != self._purged_deletion_count:
            await self._executor.evict_deleted_text()
            if await self._database.truncate_wal():
                self._purged_deletion_count = deletion_count

    async def run_maintenance(self) -> None:
        """Resume unfinished deletions, and run the hourly jobs if they are due."""
        now = self._clock()
        await deletion.process_deletion_queue(self._database)
        if not self._client.is_ready() or 0 <= now - self._last_hourly_run_time < HOUR:
            return
        self._last_hourly_run_time = now
        self._rate_limiter.remove_expired_entries()
        for guild in self._client.guilds:
            await self._retention.delete_expired_messages(guild)
        await self._delete_expired_state()
        await self._compact_if_due(now)

    async def _delete_expired_state(self) -> None:
        now = self._discord_clock.get_earliest_time()
        async with self._database.open_transaction() as tx:
            await self._discord_clock.save_time(tx)
            await guilds.clamp_removal_times(tx, self._discord_clock.get_latest_time())
            await posts.delete_posts_before(tx, timestamp_to_snowflake(now - POST_RETENTION_SECONDS))
            for guild_id in guilds.get_guild_ids_removed_before(tx.reader, now - REMOVED_GUILD_RETENTION_SECONDS):
                if not self._client.get_guild(guild_id):
                    log.info("Erasing the server %d, which removed the bot 30 days ago.", guild_id)
                    await guilds.delete_guild(tx, guild_id)
        await deletion.complete_pending_deletions(self._database, timeout=0)

    async def _compact_if_due(self, now: float) -> None:
        get_metadata = self._database.reader.get_metadata
        has_new_deletions = get_metadata("erasures") != get_metadata("compacted_erasures")
        if has_new_deletions and abs(now - get_metadata("compacted_at")) > _COMPACTION_INTERVAL_SECONDS:
            log.info("Compacting the database.")
            async with self._database.open_transaction(bulk=True) as tx:
                await tx.run_function(prune_deletion_log)
            await deletion.compact_database(self._database, now)
