"""Enforce the setting `retention_days`."""

import asyncio
import logging
from collections.abc import Iterable

import discord

from bot.config.durations import DAY
from bot.discord_api.channels import ParentChannel, list_parent_channels
from bot.services.shared.deletion import DeletionService
from bot.services.shared.discord_clock import DiscordClock
from bot.services.shared.settings import SettingsService
from bot.services.shared.write_buffer import WriteBuffer
from models.message import timestamp_to_snowflake
from models.storage.database import Database
from models.storage.message_filter import MessageFilter
from models.storage.repositories import retention
from models.text.plurals import format_count

log = logging.getLogger(__name__)


class RetentionService:
    def __init__(
        self,
        database: Database,
        settings: SettingsService,
        write_buffer: WriteBuffer,
        deletion: DeletionService,
        clock: DiscordClock,
    ) -> None:
        self._database = database
        self._settings = settings
        self._write_buffer = write_buffer
        self._deletion = deletion
        self._clock = clock

    def get_retention_cutoff_id(self, channel: ParentChannel) -> int:
        """Return the lowest message id that `channel` may store; 0 if it has no retention period."""
        days = self._settings.get_settings(channel.guild.id, channel.id).retention_days
        return timestamp_to_snowflake(self._get_cutoff_time(days)) if days else 0

    async def count_expired_messages(self, guild: discord.Guild, channel_id: int, days: int) -> int:
        """Return how many messages a period of `days` would delete in a channel, or in `guild` if `channel_id` is 0."""
        channel_ids = (
            [channel_id] if channel_id else self._settings.list_inheriting_channel_ids(guild, "retention_days")
        )
        return sum(await self._count_messages((key, self._get_cutoff_time(days)) for key in channel_ids))

    async def delete_expired_messages(self, guild: discord.Guild) -> int:
        """Permanently delete the messages that are older than their channel's period. Return their number."""
        cutoff_times = {
            channel.id: self._get_cutoff_time(days)
            for channel in list_parent_channels(guild)
            if (days := self._settings.get_settings(guild.id, channel.id).retention_days)
        }
        if not cutoff_times:
            return 0
        total_count, expired_counts = 0, await self._count_messages(cutoff_times.items())
        for (channel_id, cutoff_time), expired_count in zip(cutoff_times.items(), expired_counts, strict=True):
            if expired_count:
                async with self._database.open_transaction(bulk=True) as tx:
                    message_count = await retention.enqueue_expired_messages(tx, guild.id, channel_id, cutoff_time)
                log.info(
                    "retention_days: erasing %s of channel %d.", format_count(message_count, "message"), channel_id
                )
                total_count += message_count
        if total_count:
            await self._deletion.complete_pending_deletions()
        return total_count

    async def _count_messages(self, cutoff_times: Iterable[tuple[int, int]]) -> list[int]:
        filters = [MessageFilter(channel_id=channel_id, before=cutoff_time) for channel_id, cutoff_time in cutoff_times]
        await self._write_buffer.flush_channels()
        return await asyncio.to_thread(
            self._database.reader.run_on_new_connection,
            lambda reader: [message_filter.count_messages(reader) for message_filter in filters],
        )

    def _get_cutoff_time(self, days: int) -> int:
        return int(self._clock.get_earliest_time()) - days * DAY
