"""Start and stop listening to channels, and erase channels."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from bot.access.bot_permissions import (
    VIEW_PERMISSIONS,
    format_missing_permissions,
    get_missing_permissions,
    get_missing_read_permissions,
)
from bot.access.visibility import VisibilityPolicy
from bot.discord_api.channels import MessageChannel, ParentChannel, list_message_channels
from bot.runtime.clock import Clock
from bot.services.ingestion.backfill import BackfillService
from bot.services.ingestion.notices import get_missing_notice_permissions
from bot.services.ingestion.training import TrainingService
from bot.services.ingestion.uploads import UploadService
from bot.services.shared.deletion import DeletionService
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.message import timestamp_to_snowflake
from models.operations.delete import DeletionRequest
from models.storage.database import Database
from models.storage.message_filter import MessageFilter
from models.storage.repositories import channels

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingPlan:
    """`skipped_ids` maps each cause to its channels. `postponed_notice_ids` are the forums without an active post."""

    channels: list[ParentChannel]
    skipped_ids: dict[str, list[int]]
    notice_count: int
    postponed_notice_ids: list[int]


class ChannelLifecycleService:
    """Coordinates the services that write to a channel: backfill, training and uploads."""

    def __init__(
        self,
        database: Database,
        settings: SettingsService,
        deletion: DeletionService,
        backfill: BackfillService,
        training: TrainingService,
        uploads: UploadService,
        clock: Clock,
    ) -> None:
        self._database = database
        self._settings = settings
        self._deletion = deletion
        self._backfill = backfill
        self._training = training
        self._uploads = uploads
        self._clock = clock

    def count_listened_channels(self) -> int:
        return len(channels.get_listened_channel_ids(self._database.reader))

    async def apply_config(self, configured_ids: Collection[int]) -> None:
        """Listen to exactly `configured_ids`, except where an admin's command decided otherwise."""
        async with self._database.open_transaction() as tx:
            await channels.apply_config(tx, configured_ids, timestamp_to_snowflake(self._clock()))
        for channel_id in channels.get_disabled_channel_ids(self._database.reader, configured_ids):
            log.info("An admin's command overrides [[channels]]: not listening to channel %d.", channel_id)

    async def start_listening(
        self, parent_channels: Sequence[ParentChannel], command_channel: MessageChannel, command_id: int
    ) -> None:
        """Listen to all of `parent_channels` from the message `command_id`, or to none if one is hidden."""
        for channel in parent_channels:
            if missing_permissions := get_missing_permissions(channel, channel.guild.me, VIEW_PERMISSIONS):
                location = VisibilityPolicy(command_channel).format_channel(channel.id)
                raise UserError(format_missing_permissions(missing_permissions, location))
        await self._store_listening(dict.fromkeys(parent_channels, command_id))

    async def apply_auto_listen(self, new_channels: Sequence[ParentChannel]) -> None:
        """Listen, from their creation, to those of `new_channels` that are public and can receive the notice."""
        start_ids = {
            channel: channel.id
            for channel in new_channels
            if self._settings.get_settings(channel.guild.id, channel.id).auto_listen
            and VisibilityPolicy(channel).for_public_channel().can_use_source(channel.id)
            and not (get_missing_read_permissions(channel) or get_missing_notice_permissions(channel))
        }
        if start_ids:
            await self._store_listening(start_ids)
        for channel in start_ids:
            log.info("auto_listen: listening to the new channel %d.", channel.id)

    def is_notice_blocked(self, channel: ParentChannel) -> bool:
        """Return whether `channel` has had no notice, and the bot cannot post one."""
        return bool(get_missing_notice_permissions(channel)) and self._needs_notice(channel)

    async def stop_listening(self, channel_ids: Collection[int], command_id: int) -> None:
        async with self._database.open_transaction() as tx:
            for channel_id in channel_ids:
                await channels.stop_listening(tx, channel_id, command_id)
        await self._backfill.reset_channels(channel_ids)

    def plan_training(self, guild_id: int, parent_channels: Sequence[ParentChannel]) -> TrainingPlan:
        """Separate the channels that can be trained from those that must be skipped."""
        running_ids = self._training.get_running_channel_ids(guild_id)
        trainable, skipped_ids = [], defaultdict(list)
        for channel in parent_channels:
            if channel.id in running_ids:
                skipped_ids["I am training there already"].append(channel.id)
            elif names := get_missing_read_permissions(channel):
                skipped_ids[f"I lack {' and '.join(names)}"].append(channel.id)
            elif self.is_notice_blocked(channel):
                names = get_missing_notice_permissions(channel)
                skipped_ids[f"I lack {' and '.join(names)} for the notice to members"].append(channel.id)
            else:
                trainable.append(channel)
        channels_without_notice = list(filter(self._needs_notice, trainable))
        postponed_ids = [channel.id for channel in channels_without_notice if not list_message_channels(channel)]
        return TrainingPlan(trainable, dict(skipped_ids), len(channels_without_notice), postponed_ids)

    async def train_channels(
        self,
        parent_channels: Sequence[ParentChannel],
        message_limit: int | None,
        command_channel: MessageChannel,
        command_id: int,
    ) -> None:
        """Listen to the channels of a `TrainingPlan`, and start to learn their history."""
        start_listening = partial(self.start_listening, parent_channels, command_channel, command_id)
        channel_ids = [channel.id for channel in parent_channels]
        await self._training.start_trainings(channel_ids, command_channel, message_limit, start_listening)

    async def stop_history_tasks(self, channel_ids: Collection[int]) -> None:
        """Stop the trainings and backfills of `channel_ids`, so that they store nothing after a deletion."""
        await self._training.stop_trainings(channel_ids)
        await self._backfill.reset_channels(channel_ids)

    async def erase_channels(self, guild_id: int, request: DeletionRequest) -> int:
        """Apply a `request` that stops listening, and return the number of deleted messages."""

        async def stop_writers() -> None:
            await self._uploads.stop_upload(guild_id)
            await self.stop_history_tasks(request.stop_listening_channel_ids)

        return await self._deletion.delete_messages(request, stop_writers)

    async def erase_deleted_channel(self, channel_id: int) -> None:
        """Permanently delete the messages and the state of a channel that no longer exists."""
        request = DeletionRequest(MessageFilter(channel_id=channel_id))
        await self._deletion.delete_messages(request, partial(self.stop_history_tasks, [channel_id]))
        # The state goes last: while it exists, a restart repeats this deletion.
        async with self._database.open_transaction() as tx:
            await channels.delete_channel_state(tx, [channel_id])

    def _needs_notice(self, channel: ParentChannel) -> bool:
        return not channels.is_notice_sent(self._database.reader, channel.id)

    async def _store_listening(self, start_ids: dict[ParentChannel, int]) -> None:
        async with self._database.open_transaction() as tx:
            for channel, start_id in start_ids.items():
                await channels.start_listening(tx, channel.id, start_id)
        await self._backfill.recheck_permissions(start_ids.keys())
