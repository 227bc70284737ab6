"""Make the database agree with one page of a channel's history. Training, backfill and the recheck share this."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import discord
from cachetools import LRUCache

from bot.access.bot_permissions import format_missing_permissions, get_missing_read_permissions
from bot.discord_api.channels import (
    MessageChannel,
    ParentChannel,
    fetch_public_threads,
    list_message_channels,
    list_parent_channels,
)
from bot.discord_api.messages import convert_message, get_edit_id, has_content, is_user_message
from bot.discord_api.preprocessors import create_preprocessor
from bot.discord_api.retry import TransientDiscordError
from bot.runtime.metrics import Metrics
from bot.services.ingestion.request_pacer import RequestPacer
from bot.services.ingestion.retention import RetentionService
from bot.services.shared.deletion import DeletionService
from bot.services.shared.write_buffer import WriteBuffer
from models.errors import UserError
from models.markov.preprocessing import SkipReason
from models.message import MAX_ID, Message, timestamp_to_snowflake
from models.storage import file_copies, synchronization
from models.storage.database import Database, Transaction
from models.storage.repositories import channels, rechecks
from models.storage.repositories.retention import EXPIRED_LABEL
from models.storage.sources import IngestionTarget

MESSAGES_PER_REQUEST = 100
ALREADY_LEARNED = "already learned"
_UNKNOWN_MESSAGE_CODE = 10008
# A deleted thread matters only to the pages that are in flight. This many ids take about 1 MB.
_MAX_DELETED_THREAD_IDS = 4_096


@dataclass(frozen=True)
class PageRequest:
    """Up to `limit` messages below `before_id` in a thread, or in the channel itself if `thread_id` is 0.

    Of the messages that are not stored, only those from `min_new_id` up are learned, and with `learns_only_edits` only
    the edited ones. `pacer` delays every request after the first.
    """

    channel_id: int
    thread_id: int
    before_id: int
    limit: int = MESSAGES_PER_REQUEST
    min_new_id: int = 0
    learns_only_edits: bool = False
    pacer: RequestPacer | None = None


@dataclass(frozen=True)
class HistoryPage:
    """`messages` is ordered newest first. The page covers all ids from `min_id` up; 0 is the start of the history."""

    messages: list[discord.Message]
    min_id: int


@dataclass(frozen=True)
class PageResult:
    """`skipped_counts` has the number of messages that were not learned, by reason."""

    page: HistoryPage
    learned_count: int
    skipped_counts: Counter[str]


class HistorySynchronizer:
    def __init__(
        self,
        client: discord.Client,
        database: Database,
        write_buffer: WriteBuffer,
        deletion: DeletionService,
        retention: RetentionService,
        prefix: str,
        metrics: Metrics,
    ) -> None:
        self._client = client
        self._database = database
        self._write_buffer = write_buffer
        self._deletion = deletion
        self._retention = retention
        self._prefix = prefix
        self._metrics = metrics
        self._deleted_thread_ids: LRUCache[int, None] = LRUCache(_MAX_DELETED_THREAD_IDS)

    def get_readable_channel(self, channel_id: int) -> ParentChannel:
        """Look a channel up by id, because a new gateway session replaces every channel object."""
        channel = self._client.get_channel(channel_id)
        if not isinstance(channel, ParentChannel):
            raise TransientDiscordError(f"Channel {channel_id} is not available at present.")
        if missing_permissions := get_missing_read_permissions(channel):
            raise UserError(format_missing_permissions(missing_permissions, "that channel"))
        return channel

    def mark_thread_deleted(self, thread_id: int) -> None:
        """Keep the pages of a thread that are in flight from being learned."""
        self._deleted_thread_ids[thread_id] = None

    async def fetch_page(self, request: PageRequest) -> HistoryPage:
        """Fetch a page without storing it. Raise `UserError` if Discord withholds the content of its messages."""
        channel = self.get_readable_channel(request.channel_id)
        if isinstance(channel, discord.ForumChannel) and not request.thread_id:
            return HistoryPage([], 0)
        history = self._get_messageable(channel, request.thread_id).history(
            limit=request.limit, before=discord.Object(request.before_id)
        )
        messages = [message async for message in history]
        if _may_lack_content(messages, channel.guild):
            await self._require_content_intent(request.pacer)
        return HistoryPage(messages, messages[-1].id if len(messages) == request.limit else 0)

    async def synchronize_page(
        self, request: PageRequest, before_commit: Callable[[Transaction, PageResult], Awaitable[None]]
    ) -> PageResult:
        """Fetch a page, and make its id range in the database match it. `before_commit` runs in the transaction."""
        channel = self.get_readable_channel(request.channel_id)
        with self._write_buffer.track_changed_ids() as changed_ids:
            await self._write_buffer.flush_channels([channel.id])
            # A message that another task stores during the request can be newer than the response.
            end_id = request.before_id
            if end_id == MAX_ID:
                end_id = rechecks.get_newest_stored_id(self._database.reader, channel.id, request.thread_id) + 1
            page = await self.fetch_page(request)
            missing_ids = await self._find_deleted_ids(channel, request, page, end_id)
            async with self._database.open_transaction(bulk=True) as tx:
                is_thread_deleted = request.thread_id in self._deleted_thread_ids
                messages = [message for message in page.messages if message.id not in changed_ids]
                result = await self._store_messages(tx, channel, request, page, [] if is_thread_deleted else messages)
                if missing_ids:
                    await synchronization.enqueue_missing_messages(tx, channel.id, missing_ids)
                await before_commit(tx, result)
        self._metrics.messages_learned.inc(result.learned_count)
        if missing_ids:
            await self._deletion.complete_pending_deletions()
        return result

    async def delete_thread_messages(self, channel_id: int, thread_id: int) -> None:
        """Delete the messages of a thread that Discord reports as unknown, except those of unverified files."""
        await self._write_buffer.flush_channels([channel_id])
        async with self._database.open_transaction(bulk=True) as tx:
            missing_ids = synchronization.find_missing_ids(tx.reader, channel_id, thread_id, (0, MAX_ID), ())
            await synchronization.enqueue_missing_messages(tx, channel_id, missing_ids.deleted_ids)
        await self._deletion.complete_pending_deletions()

    def _get_messageable(self, channel: ParentChannel, thread_id: int) -> discord.abc.Messageable:
        cached = channel.guild.get_channel_or_thread(thread_id or channel.id)
        if isinstance(cached, MessageChannel):
            return cached
        return self._client.get_partial_messageable(thread_id or channel.id, guild_id=channel.guild.id)

    async def _require_content_intent(self, pacer: RequestPacer | None) -> None:
        await _wait_for_slot(pacer)
        flags = (await self._client.application_info()).flags
        if not (flags.gateway_message_content or flags.gateway_message_content_limited):
            raise UserError(
                "Discord sends me messages without their text. My operator must turn on the Message Content intent "
                "in the Developer Portal."
            )

    async def _find_deleted_ids(
        self, channel: ParentChannel, request: PageRequest, page: HistoryPage, end_id: int
    ) -> set[int]:
        is_forum = isinstance(channel, discord.ForumChannel)
        if is_forum and not request.thread_id:
            return set()
        shown_ids = [message.id for message in page.messages]
        missing_ids, unknown_origin_ids = synchronization.find_missing_ids(
            self._database.reader, channel.id, request.thread_id, (page.min_id, end_id), shown_ids
        )
        if unknown_origin_ids and not await self._find_other_origin(channel, unknown_origin_ids, request.pacer):
            missing_ids |= unknown_origin_ids
        if not is_forum:
            # An export of a thread includes its starter message, which Discord lists in the parent channel.
            missing_ids.discard(request.thread_id)
        # Without Read Message History, Discord returns an empty page and no error. This request raises `Forbidden`.
        if missing_ids and not page.min_id:
            await _wait_for_slot(request.pacer)
            if not await _is_message_deleted(self._get_messageable(channel, request.thread_id), min(missing_ids)):
                raise TransientDiscordError(f"Discord returned an incomplete history for channel {channel.id}.")
        return missing_ids

    async def _find_other_origin(
        self, channel: ParentChannel, message_ids: set[int], pacer: RequestPacer | None
    ) -> bool:
        """Return whether another history of the guild has one of the imported `message_ids`, and if so record that."""
        await _wait_for_slot(pacer)
        sources: list[MessageChannel] = [*await fetch_public_threads(channel)]
        for other_channel in list_parent_channels(channel.guild):
            if other_channel.id != channel.id and not get_missing_read_permissions(other_channel):
                sources += list_message_channels(other_channel)
        for source in sources:
            if found_ids := await _find_in_history(source, message_ids, pacer):
                async with self._database.open_transaction() as tx:
                    await rechecks.set_file_origins(tx, channel.id, found_ids, source.id)
                return True
        return False

    async def _store_messages(
        self,
        tx: Transaction,
        channel: ParentChannel,
        request: PageRequest,
        page: HistoryPage,
        messages: Sequence[discord.Message],
    ) -> PageResult:
        user_messages = [message for message in messages if is_user_message(message)]
        converted = [convert_message(message, channel.id) for message in user_messages]
        if _may_lack_content(page.messages, channel.guild):
            for message, original in zip(converted, user_messages, strict=True):
                message.is_edited &= has_content(original)
        cutoff_id = self._retention.get_retention_cutoff_id(channel)
        paused_ids = self._get_unlearnable_edit_ids(channel, user_messages)
        unedited_ids = {message.id for message in user_messages if request.learns_only_edits and not message.edited_at}
        counts = await synchronization.synchronize_messages(
            tx,
            IngestionTarget(channel.id, guild_id=channel.guild.id),
            create_preprocessor(channel.guild, self._prefix),
            converted,
            min_new_id=max(request.min_new_id, cutoff_id),
            delete_only_ids={*paused_ids, *unedited_ids},
        )
        if other_messages := [
            Message(message.content, message.id, message.author.id)
            for message in messages
            if not is_user_message(message)
        ]:
            await file_copies.delete_copies_of_messages(tx, channel.id, other_messages)
        skipped_counts = counts.skipped_counts + Counter(
            {
                ALREADY_LEARNED: counts.known_count,
                "by bots or Discord itself": len(other_messages),
                EXPIRED_LABEL: sum(message.id < cutoff_id for message in user_messages),
            }
        )
        if empty_count := skipped_counts.pop(SkipReason.EMPTY.value, 0):
            skipped_counts["without text of their own, or addressed to me"] = empty_count
        return PageResult(page, counts.learned_count, skipped_counts)

    def _get_unlearnable_edit_ids(self, channel: ParentChannel, messages: Sequence[discord.Message]) -> Collection[int]:
        """Return the messages that were edited while the bot did not learn in `channel`.

        An edit from before an import is learned without listening: the file can spell the same text differently.
        """
        edit_ids = {message.id: get_edit_id(message) for message in messages if message.edited_at}
        if not edit_ids:
            return ()
        reader, max_edit_id = self._database.reader, MAX_ID
        if not channels.get_listening_state(reader, channel.id):
            max_edit_id = timestamp_to_snowflake(rechecks.get_last_import_time(reader, channel.id))
        return [
            message_id
            for message_id, edit_id in edit_ids.items()
            if edit_id > max_edit_id or channels.is_learning_paused(reader, channel.guild.id, channel.id, edit_id)
        ]


def _may_lack_content(messages: Sequence[discord.Message], guild: discord.Guild) -> bool:
    """Return whether a page looks as it does without the intent, which exempts the messages that mention the bot."""
    bot_id, has_empty_message = guild.me.id, False
    for message in messages:
        if is_user_message(message) and all(user.id != bot_id for user in message.mentions):
            if has_content(message):
                return False
            has_empty_message = True
    return has_empty_message


async def _wait_for_slot(pacer: RequestPacer | None) -> None:
    if pacer:
        await pacer.wait_for_slot()


async def _find_in_history(source: MessageChannel, message_ids: set[int], pacer: RequestPacer | None) -> set[int]:
    """Return those of `message_ids` that are on the first page of `source` that has any."""
    end_id = (source.last_message_id or 0) + 1
    with suppress(discord.NotFound, discord.Forbidden):
        while newest_id := max((key for key in message_ids if source.id <= key < end_id), default=0):
            await _wait_for_slot(pacer)
            history = source.history(limit=MESSAGES_PER_REQUEST, before=discord.Object(newest_id + 1))
            shown_ids = [message.id async for message in history]
            if found_ids := message_ids.intersection(shown_ids):
                return found_ids
            end_id = min(shown_ids, default=0)
    return set()


async def _is_message_deleted(channel: discord.abc.Messageable, message_id: int) -> bool:
    try:
        await channel.fetch_message(message_id)
    except discord.NotFound as error:
        if error.code != _UNKNOWN_MESSAGE_CODE:
            raise
        return True
    return False
