"""Keep the stored guilds and channels in step with Discord as they appear, change and disappear."""

import logging
from collections.abc import Collection
from functools import partial

import discord

from bot.config.schema import Config
from bot.discord_api.channels import (
    ParentChannel,
    get_newest_message_id,
    is_channel_deleted,
    list_parent_channels,
)
from bot.discord_api.retry import retry_with_backoff
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.backfill import BackfillService
from bot.services.ingestion.channel_lifecycle import ChannelLifecycleService
from bot.services.ingestion.downtime import DowntimeService
from bot.services.ingestion.notices import NoticeService
from bot.services.ingestion.recheck import RecheckService
from bot.services.ingestion.training import TrainingService
from bot.services.shared.discord_clock import DiscordClock
from models.storage.database import Database
from models.storage.repositories import guilds

log = logging.getLogger(__name__)


class GuildLifecycleService(TaskOwner):
    """The task that synchronizes a guild after it becomes available is keyed by the guild id."""

    def __init__(
        self,
        client: discord.Client,
        database: Database,
        channel_lifecycle: ChannelLifecycleService,
        downtime: DowntimeService,
        backfill: BackfillService,
        recheck: RecheckService,
        training: TrainingService,
        notices: NoticeService,
        config: Config,
        clock: DiscordClock,
    ) -> None:
        super().__init__()
        self._client = client
        self._database = database
        self._channel_lifecycle = channel_lifecycle
        self._downtime = downtime
        self._backfill = backfill
        self._recheck = recheck
        self._training = training
        self._notices = notices
        self._config = config
        self._clock = clock

    def log_readiness(self) -> None:
        """Log a summary of the connection, and warn of configured channels that the bot cannot see."""
        client, config = self._client, self._config
        channel_count = self._channel_lifecycle.count_listened_channels()
        log.info("Ready as %s. Servers: %d. Channels listened to: %d.", client.user, len(client.guilds), channel_count)
        if not client.guilds:
            log.warning("The bot is in no server yet. `mimic doctor` prints the link that invites it.")
        # With `shard_ids`, another process can serve the channel.
        if not config.discord.shard_ids:
            for channel_id in {*(table.id for table in config.channels), *config.get_schedules()}:
                if not isinstance(client.get_channel(channel_id), discord.abc.GuildChannel):
                    log.warning("The config names %d, which is no channel of the bot's servers.", channel_id)

    async def handle_new_session(self, shard_id: int) -> None:
        """A new gateway session replays no events, so every channel of the shard needs a backfill."""
        await self._start_downtime(self._get_shard_guild_ids(shard_id))

    async def handle_outage(self, guild_id: int) -> None:
        await self._start_downtime([guild_id])

    async def handle_permission_change(self, guild: discord.Guild) -> None:
        parent_channels = list_parent_channels(guild)
        self._recheck.handle_permission_change(parent_channels)
        await self._backfill.recheck_permissions(parent_channels)

    def handle_shard_ready(self, shard_id: int) -> None:
        """Detect the guilds that removed the bot while it was offline."""
        for guild_id in self._get_shard_guild_ids(shard_id):
            if not self._client.get_guild(guild_id):
                self.handle_guild_removal(guild_id)

    def handle_guild_available(self, guild: discord.Guild) -> None:
        self._clock.observe_id(get_newest_message_id(guild))
        self.tasks.cancel_tasks(guild.id)
        self.tasks.start_task(self._synchronize_guild(guild), guild.id)

    def handle_guild_join(self, guild: discord.Guild) -> None:
        if not guilds.is_active(self._database.reader, guild.id):
            log.info("Joined the server %d.", guild.id)
            self.tasks.start_task(self._notices.send_welcome_message(guild))
        self.handle_guild_available(guild)

    def handle_guild_removal(self, guild_id: int) -> None:
        self.tasks.start_task(retry_with_backoff(partial(self._mark_guild_removed, guild_id)))

    def handle_channel_creation(self, channel: discord.abc.GuildChannel) -> None:
        if isinstance(channel, ParentChannel):
            self.tasks.start_task(retry_with_backoff(partial(self._register_channel, channel)))

    def handle_channel_deletion(self, channel_id: int) -> None:
        self.tasks.start_task(retry_with_backoff(partial(self._channel_lifecycle.erase_deleted_channel, channel_id)))

    def _get_shard_guild_ids(self, shard_id: int) -> list[int]:
        shard_count = self._client.shard_count or 1
        guild_ids = guilds.get_active_guild_ids(self._database.reader)
        return [guild_id for guild_id in guild_ids if (guild_id >> 22) % shard_count == shard_id]

    async def _start_downtime(self, guild_ids: Collection[int]) -> None:
        self._downtime.mark_offline(guild_ids)
        self.tasks.cancel_tasks(*guild_ids)
        reader = self._database.reader
        await self._backfill.reset_channels(
            [channel_id for guild_id in guild_ids for channel_id in guilds.get_channel_ids(reader, guild_id)]
        )

    async def _synchronize_guild(self, guild: discord.Guild) -> None:
        known_ids = set(guilds.get_channel_ids(self._database.reader, guild.id))
        parent_channels = list_parent_channels(guild)
        was_member = guilds.is_active(self._database.reader, guild.id)
        new_channels = [channel for channel in parent_channels if was_member and channel.id not in known_ids]
        await retry_with_backoff(partial(self._channel_lifecycle.apply_auto_listen, new_channels))
        await retry_with_backoff(partial(self._downtime.end_downtime, guild))
        self._training.resume_trainings(guild.id)
        await self._backfill.start_pending_backfills()
        self._recheck.schedule_channels([channel.id for channel in parent_channels])
        for channel_id in known_ids:
            is_cached = guild.get_channel(channel_id) is not None
            if not is_cached and await retry_with_backoff(partial(is_channel_deleted, self._client, channel_id)):
                await retry_with_backoff(partial(self._channel_lifecycle.erase_deleted_channel, channel_id))

    async def _register_channel(self, channel: ParentChannel) -> None:
        async with self._database.open_transaction() as tx:
            await guilds.register_guild(tx, channel.guild.id, [channel.id])
        await self._channel_lifecycle.apply_auto_listen([channel])

    async def _mark_guild_removed(self, guild_id: int) -> None:
        self._downtime.mark_offline([guild_id])
        await self.tasks.stop_tasks(guild_id)
        await self._channel_lifecycle.stop_history_tasks(guilds.get_channel_ids(self._database.reader, guild_id))
        async with self._database.open_transaction() as tx:
            await guilds.mark_removed(tx, guild_id, self._clock.get_latest_time())
        log.info("Removed from the server %d. Its data is erased in 30 days, unless the bot is invited back.", guild_id)
