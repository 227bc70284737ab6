"""Buffer live creates, edits and deletes, and commit them in batches."""

import asyncio
import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import batched, islice

from bot.discord_api.channels import ParentChannel
from bot.discord_api.preprocessors import create_preprocessor
from bot.runtime.metrics import Metrics
from bot.runtime.tasks import TaskOwner
from models.markov.preprocessing import MessagePreprocessor
from models.message import MAX_ID, Message
from models.storage import synchronization
from models.storage.database import Database, Transaction
from models.storage.repositories import channels
from models.storage.sources import IngestionTarget

DEFAULT_CAPACITY = 100_000
# A character takes at most 4 bytes.
_MAX_TEXT_LENGTH = 8_000_000
_MESSAGES_PER_TRANSACTION = 2_000
_WATERMARKS_PER_TRANSACTION = 100
# Delay each flush to batch writes: the cost of a transaction is nearly constant up to 100 messages.
_FLUSH_DELAY_SECONDS = 0.05
_CHECKPOINT_INTERVAL_SECONDS = 0.1
_GUILD_FLUSH_TIMEOUT_SECONDS = 2.0

# The latest content of each message by id, or None if it is deleted.
type _MessageChanges = dict[int, Message | None]


@dataclass
class _ChannelChanges:
    """`has_revisions` is True if any of `messages` is an edit or a delete. `preprocessor` is None for deletes only."""

    guild_id: int
    messages: _MessageChanges = field(default_factory=dict)
    preprocessor: MessagePreprocessor | None = None
    min_new_id: int | None = None
    watermark_id: int = 0
    has_revisions: bool = False


class WriteBuffer(TaskOwner):
    """Changes are recorded synchronously, in the order of their events, and stay buffered until they are committed."""

    def __init__(self, database: Database, prefix: str, metrics: Metrics, capacity: int = DEFAULT_CAPACITY) -> None:
        super().__init__()
        self._database = database
        self._prefix = prefix
        self._metrics = metrics
        self._capacity = capacity
        self._changes: dict[int, _ChannelChanges] = {}
        self._message_count = 0
        self._text_length = 0
        self._changed_id_sets: list[set[int]] = []
        self._has_changes = asyncio.Event()
        metrics.register_queue("write_buffer", lambda: self._message_count)

    @property
    def is_full(self) -> bool:
        """Whether new messages must be dropped. Edits and deletes are accepted until `is_overflowing`."""
        return self._message_count >= self._capacity or self._text_length >= _MAX_TEXT_LENGTH

    @property
    def is_overflowing(self) -> bool:
        return self._message_count >= 2 * self._capacity or self._text_length >= 2 * _MAX_TEXT_LENGTH

    def start_periodic_tasks(self) -> None:
        self.tasks.start_periodic_task(self._flush_after_delay, 0)
        self.tasks.start_periodic_task(self._database.checkpoint_after_commit, _CHECKPOINT_INTERVAL_SECONDS)

    def put_message(self, channel: ParentChannel, message: Message, min_new_id: int | None) -> None:
        """Record the current content of `message`. It is learned from `min_new_id` up, and never if that is None."""
        changes = self._record_change(channel.guild.id, channel.id, message.message_id or 0, message)
        changes.preprocessor = changes.preprocessor or create_preprocessor(channel.guild, self._prefix)
        if min_new_id is not None:
            changes.min_new_id = min(min_new_id, changes.min_new_id or min_new_id)

    def delete_messages(self, guild_id: int, channel_id: int, message_ids: Iterable[int]) -> None:
        for message_id in message_ids:
            self._record_change(guild_id, channel_id, message_id, None)

    def advance_watermark(self, guild_id: int, channel_id: int, watermark_id: int) -> None:
        """Store `watermark_id` once all of the channel's earlier changes are committed."""
        changes = self._get_changes(guild_id, channel_id)
        changes.watermark_id = max(changes.watermark_id, watermark_id)

    def has_pending_revision(self, message_ids: Collection[int]) -> bool:
        """Return whether an edit or a delete of one of `message_ids` is not committed yet, as when the disk is full."""
        return any(
            (message := changes.messages[message_id]) is None or message.is_edited
            for changes in self._changes.values()
            if changes.has_revisions
            for message_id in changes.messages.keys() & message_ids
        )

    @contextmanager
    def track_changed_ids(self) -> Iterator[set[int]]:
        """Collect the ids of the messages that change within the block. A history page in flight is stale for them."""
        changed_ids: set[int] = set()
        self._changed_id_sets.append(changed_ids)
        try:
            yield changed_ids
        finally:
            self._changed_id_sets = [id_set for id_set in self._changed_id_sets if id_set is not changed_ids]

    async def flush_channels(self, channel_ids: Iterable[int] | None = None) -> None:
        """Commit the changes that are buffered now for `channel_ids`; by default, for all channels."""
        selected_ids = self._changes.keys() if channel_ids is None else self._changes.keys() & channel_ids
        selected = {channel_id: self._changes[channel_id] for channel_id in selected_ids}
        watermark_only_ids = [channel_id for channel_id, changes in selected.items() if not changes.messages]
        for channel_id, changes in selected.items():
            for _ in range(math.ceil(len(changes.messages) / _MESSAGES_PER_TRANSACTION)):
                await self._commit_changes([channel_id])
        # A watermark costs less than a transaction, and thousands of channels can have one after a start.
        for id_batch in batched(watermark_only_ids, _WATERMARKS_PER_TRANSACTION, strict=False):
            await self._commit_changes(id_batch)

    async def flush_guild(self, guild_id: int, *, revisions_only: bool = False) -> None:
        """Commit a guild's changes before a reply. After a timeout, return and let the flush continue.

        `revisions_only` skips the channels that have only new messages.
        """
        channel_ids = [
            channel_id
            for channel_id, changes in self._changes.items()
            if changes.guild_id == guild_id and changes.messages and (changes.has_revisions or not revisions_only)
        ]
        if channel_ids:
            flush_task = self.tasks.start_task(self.flush_channels(channel_ids))
            await asyncio.wait([flush_task], timeout=_GUILD_FLUSH_TIMEOUT_SECONDS)

    async def _flush_after_delay(self) -> None:
        await self._has_changes.wait()
        await asyncio.sleep(_FLUSH_DELAY_SECONDS)
        await self.flush_channels()
        if not self._changes:
            self._has_changes.clear()

    def _get_changes(self, guild_id: int, channel_id: int) -> _ChannelChanges:
        self._has_changes.set()
        if channel_id not in self._changes:
            self._changes[channel_id] = _ChannelChanges(guild_id)
        return self._changes[channel_id]

    def _record_change(
        self, guild_id: int, channel_id: int, message_id: int, message: Message | None
    ) -> _ChannelChanges:
        changes = self._get_changes(guild_id, channel_id)
        is_new = message_id not in changes.messages
        self._message_count += is_new
        # A delete is final: a late edit event must not replace it.
        if is_new or changes.messages[message_id] is not None:
            self._text_length += _get_text_length(message) - _get_text_length(changes.messages.get(message_id))
            changes.messages[message_id] = message
        changes.has_revisions |= message is None or message.is_edited
        for changed_ids in self._changed_id_sets:
            changed_ids.add(message_id)
        return changes

    async def _commit_changes(self, channel_ids: Iterable[int]) -> None:
        async with self._database.open_transaction() as tx:
            written = {
                channel_id: await self._write_batch(tx, channel_id)
                for channel_id in channel_ids
                if channel_id in self._changes
            }
        for channel_id, (batch, watermark_id) in written.items():
            changes = self._changes[channel_id]
            for message_id, message in batch.items():
                # A message that changed again during the transaction stays buffered.
                if changes.messages[message_id] is message:
                    del changes.messages[message_id]
                    self._message_count -= 1
                    self._text_length -= _get_text_length(message)
            if not changes.messages and changes.watermark_id == watermark_id:
                del self._changes[channel_id]

    async def _write_batch(self, tx: Transaction, channel_id: int) -> tuple[_MessageChanges, int]:
        """Write the oldest changes of a channel. Return them, and the watermark if it was written too, else 0."""
        changes = self._changes[channel_id]
        batch = dict(islice(changes.messages.items(), _MESSAGES_PER_TRANSACTION))
        watermark_id = changes.watermark_id if len(batch) == len(changes.messages) else 0
        deleted_ids = [message_id for message_id, message in batch.items() if message is None]
        await synchronization.apply_deletions(tx, changes.guild_id, channel_id, deleted_ids)
        if changes.preprocessor and (messages := [message for message in batch.values() if message]):
            target = IngestionTarget(channel_id, guild_id=changes.guild_id)
            counts = await synchronization.synchronize_messages(
                tx,
                target,
                changes.preprocessor,
                messages,
                min_new_id=changes.min_new_id or MAX_ID,
                delete_only_ids=() if changes.min_new_id else batch.keys(),
            )
            await synchronization.delete_outdated_imports(tx, changes.guild_id, changes.preprocessor, messages)
            self._metrics.messages_learned.inc(counts.learned_count)
        await channels.advance_watermark(tx, channel_id, watermark_id)
        return batch, watermark_id


def _get_text_length(message: Message | None) -> int:
    return len(message.text) if message else 0
