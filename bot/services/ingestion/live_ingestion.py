"""Turn the gateway's message events into buffered changes.

discord.py runs each event as its own task, so their order is lost at the first `await`. Every handler here is
therefore synchronous.
"""

from collections.abc import Collection
from functools import partial

import discord

from bot.discord_api.channels import MessageChannel, get_parent_channel
from bot.discord_api.messages import convert_message, get_edit_id, is_addressed_to_bot
from bot.discord_api.retry import retry_with_backoff
from bot.runtime.tasks import TaskOwner
from bot.services.ingestion.backfill import BackfillService
from bot.services.ingestion.history_sync import HistorySynchronizer
from bot.services.ingestion.notices import NoticeService
from bot.services.ingestion.recheck import RecheckService
from bot.services.ingestion.retention import RetentionService
from bot.services.ingestion.training import TrainingService
from bot.services.shared.deletion import DeletionService
from bot.services.shared.write_buffer import WriteBuffer
from models.operations.delete import DeletionRequest
from models.storage import sources
from models.storage.database import Database
from models.storage.message_filter import MessageFilter
from models.storage.repositories import channels, guilds
from models.text.cleanup import is_command


class LiveIngestionService(TaskOwner):
    def __init__(
        self,
        client: discord.Client,
        database: Database,
        write_buffer: WriteBuffer,
        deletion: DeletionService,
        history: HistorySynchronizer,
        backfill: BackfillService,
        recheck: RecheckService,
        training: TrainingService,
        notices: NoticeService,
        retention: RetentionService,
        prefix: str,
    ) -> None:
        super().__init__()
        self._client = client
        self._reader = database.reader
        self._write_buffer = write_buffer
        self._deletion = deletion
        self._history = history
        self._backfill = backfill
        self._recheck = recheck
        self._training = training
        self._notices = notices
        self._retention = retention
        self._prefix = prefix

    def handle_new_message(self, message: discord.Message) -> None:
        channel = get_parent_channel(message.channel)
        if channel is None or not (state := channels.get_listening_state(self._reader, channel.id)):
            return
        needs_notice = not state.notice_sent and self._backfill.is_synchronized(channel.id) and not message.author.bot
        if needs_notice and isinstance(message.channel, MessageChannel):
            self._notices.retry_notice(channel, message.channel)
        if self._write_buffer.is_full:
            self._backfill.mark_gap(channel.id)
            return
        converted = convert_message(message, channel.id)
        if converted.text and not is_command(converted.text, self._prefix):
            self._write_buffer.put_message(channel, converted, message.id)
        elif message.reference and is_addressed_to_bot(message):
            # Add a tombstone. Exports do not show that this replied to the bot, nor does the history once the bot's
            # post is deleted.
            self._write_buffer.delete_messages(channel.guild.id, channel.id, [message.id])
        self._backfill.record_live_message(channel, message.id)

    def handle_edit(self, message: discord.Message) -> None:
        """Handle an edit, or an update that leaves the text unchanged, such as a pin or a link preview."""
        channel = get_parent_channel(message.channel)
        if channel is None or message.author.bot:
            return
        is_tracked = self._is_channel_tracked(channel.id)
        if not is_tracked and not (message.edited_at and self._has_stored_messages(channel.guild.id, [message.id])):
            return
        if self._write_buffer.is_overflowing:
            self._recheck.schedule_channels([channel.id])
            return
        min_new_id = None
        if state := channels.get_listening_state(self._reader, channel.id):
            # A training's page in flight skips a message that changes, so it must be learned here, whatever its age.
            min_new_id = 1 if self._training.is_training(channel.id) else state.start_id
        converted, edit_id = convert_message(message, channel.id), get_edit_id(message)
        is_paused = edit_id and channels.is_learning_paused(self._reader, channel.guild.id, channel.id, edit_id)
        if is_paused or message.id < self._retention.get_retention_cutoff_id(channel):
            converted.text = ""
        self._write_buffer.put_message(channel, converted, min_new_id)

    def handle_deletion(self, guild_id: int | None, channel_id: int, message_ids: Collection[int]) -> None:
        if not guild_id:
            return
        # The parent of an archived thread is unknown, because the thread is not cached. The ids suffice to delete.
        channel = get_parent_channel(self._client.get_channel(channel_id))
        if self._write_buffer.is_overflowing:
            self._recheck.schedule_channels([channel.id] if channel else guilds.get_channel_ids(self._reader, guild_id))
        elif (
            channel is None or self._is_channel_tracked(channel.id) or self._has_stored_messages(guild_id, message_ids)
        ):
            self._write_buffer.delete_messages(guild_id, channel.id if channel else channel_id, message_ids)

    def handle_thread_deletion(self, guild_id: int, parent_id: int, thread_id: int) -> None:
        message_filter = MessageFilter(guild_id_or_unassigned=guild_id, thread_id=thread_id)
        if self._is_channel_tracked(parent_id) or message_filter.count_messages(self._reader):
            self._history.mark_thread_deleted(thread_id)
            delete_thread = partial(self._deletion.delete_messages, DeletionRequest(message_filter))
            self.tasks.start_task(retry_with_backoff(delete_thread))

    def _has_stored_messages(self, guild_id: int, message_ids: Collection[int]) -> bool:
        message_filter = MessageFilter(guild_id_or_unassigned=guild_id, message_ids=message_ids)
        return bool(message_filter.count_messages(self._reader))

    def _is_channel_tracked(self, channel_id: int) -> bool:
        """Return whether a channel is listened to or has stored messages."""
        return bool(
            channels.get_listening_state(self._reader, channel_id)
            or sources.get_channel_sources(self._reader, [channel_id])
        )
