"""Delete stored messages. `!forget`, `mimic forget` and the bot's automatic deletions all use this module."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from models.message import timestamp_to_snowflake
from models.storage import deletion, exclusions, phrase_search, tombstones
from models.storage.connection import ReadConnection
from models.storage.database import Database
from models.storage.exclusions import ExclusionReason
from models.storage.message_filter import MessageFilter
from models.storage.repositories import channels, trainings


@dataclass(frozen=True)
class DeletionRequest:
    """Which stored messages to delete, and how to keep them from being learned again.

    `phrase` narrows `message_filter` to the messages that contain it. `is_permanent` adds tombstones.
    `excluded_id_range` also excludes messages that are not stored yet, within the filter's guild, channel and author.
    """

    message_filter: MessageFilter
    phrase: str = ""
    is_permanent: bool = True
    excluded_id_range: tuple[int, int] | None = None
    stop_listening_channel_ids: tuple[int, ...] = ()

    @classmethod
    def for_member(
        cls, member_id: int, end_id: int, *, guild_id: int | None = None, channel_id: int | None = None
    ) -> Self:
        """Select a member's messages with ids below `end_id`, in one guild, in one channel, or everywhere."""
        message_filter = MessageFilter(guild_id=guild_id, channel_id=channel_id, author_id=member_id)
        return cls(message_filter, excluded_id_range=(0, end_id))

    @classmethod
    def for_message(cls, guild_id: int, message_id: int) -> Self:
        return cls(MessageFilter(guild_id=guild_id, message_ids=[message_id]))

    @classmethod
    def for_message_keys(cls, guild_id: int, message_keys: Collection[int]) -> Self:
        return cls(MessageFilter(guild_id=guild_id, message_keys=message_keys))

    @classmethod
    def for_phrase(cls, guild_id: int, phrase: str) -> Self:
        return cls(MessageFilter(guild_id=guild_id), phrase)

    @classmethod
    def for_period(cls, guild_id: int, start_time: float, end_id: int) -> Self:
        start_id = max(timestamp_to_snowflake(start_time), 1)
        return cls(MessageFilter(guild_id=guild_id, since=int(start_time)), excluded_id_range=(start_id, end_id))

    @classmethod
    def for_thread(cls, guild_id: int, thread_id: int) -> Self:
        return cls(MessageFilter(guild_id=guild_id, thread_id=thread_id))

    @classmethod
    def for_file(cls, guild_id: int, file_name: str) -> Self:
        return cls(MessageFilter(guild_id=guild_id, file_name=file_name), is_permanent=False)

    @classmethod
    def for_style(cls, source_id: int, *, member_id: int | None = None) -> Self:
        """Select a style, which can be imported again, or permanently one member's messages in it."""
        return cls(MessageFilter(source_ids=[source_id], author_id=member_id), is_permanent=member_id is not None)

    @classmethod
    def for_channel(cls, channel_id: int, *, guild_id: int | None = None) -> Self:
        message_filter = MessageFilter(guild_id=guild_id, channel_id=channel_id)
        return cls(message_filter, is_permanent=False, stop_listening_channel_ids=(channel_id,))

    @classmethod
    def for_guild(cls, guild_id: int, channel_ids: Collection[int]) -> Self:
        return cls(MessageFilter(guild_id=guild_id), is_permanent=False, stop_listening_channel_ids=tuple(channel_ids))

    @property
    def affects_unstored_messages(self) -> bool:
        """Whether the request has an effect even if no stored message matches."""
        return bool(self.excluded_id_range or self.stop_listening_channel_ids or self.message_filter.message_ids)

    def resolve_filter(self, reader: ReadConnection) -> MessageFilter:
        """Return a filter that matches exactly the messages to delete. This is slow if there is a `phrase`."""
        if not self.phrase:
            return self.message_filter
        keys = phrase_search.find_messages_with_phrase(reader, self.message_filter.guild_id or 0, self.phrase)
        return replace(self.message_filter, message_keys=keys)

    def count_messages(self, reader: ReadConnection) -> int:
        return self.resolve_filter(reader).count_messages(reader)


class DeletionResult(NamedTuple):
    """`is_wal_truncated` is False if a reader's snapshot keeps the deleted text in the write-ahead log for now."""

    message_count: int
    is_wal_truncated: bool


async def delete_messages(
    database: Database,
    request: DeletionRequest,
    *,
    drain_writers: Callable[[], Awaitable[None]] | None = None,
    delay_seconds: float = 0,
    timeout: float = 3,
) -> DeletionResult:
    """Apply `request`.

    `drain_writers` is awaited after new matching messages are excluded and before the stored ones are selected.
    `delay_seconds` separates the transactions, and `timeout` limits the wait for the truncation of the log.
    """
    if request.affects_unstored_messages:
        await _exclude_unstored_messages(database, request)
    if drain_writers:
        await drain_writers()
    message_filter = request.message_filter
    if request.phrase:
        message_filter = await asyncio.to_thread(database.reader.run_on_new_connection, request.resolve_filter)
    async with database.open_transaction() as tx:
        if request.is_permanent:
            await tombstones.add_tombstones(tx, message_filter)
        message_count = await deletion.enqueue_deletion(tx, message_filter)
    is_wal_truncated = await deletion.complete_pending_deletions(database, delay_seconds=delay_seconds, timeout=timeout)
    return DeletionResult(message_count, is_wal_truncated)


async def _exclude_unstored_messages(database: Database, request: DeletionRequest) -> None:
    message_filter = request.message_filter
    async with database.open_transaction() as tx:
        if request.excluded_id_range:
            await exclusions.add_exclusion(
                tx,
                ExclusionReason.ERASED,
                guild_id=message_filter.guild_id or 0,
                channel_id=message_filter.channel_id or 0,
                author_id=message_filter.author_id or 0,
                start_id=request.excluded_id_range[0],
                end_id=request.excluded_id_range[1],
            )
        if request.is_permanent and message_filter.message_ids:
            await tombstones.add_tombstones_for_ids(tx, message_filter.guild_id or 0, message_filter.message_ids)
        for channel_id in request.stop_listening_channel_ids:
            await channels.stop_listening(tx, channel_id, None)
            await trainings.set_outcome(tx, channel_id, trainings.STOPPED)
