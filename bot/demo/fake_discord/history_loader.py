"""Bulk loading of past messages, without gateway events."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from bot.demo.fake_discord.entities import Channel, Message, MessageType, User
from bot.demo.fake_discord.mentions import get_mentioned_ids
from bot.demo.fake_discord.snowflakes import TIMESTAMP_SHIFT, SnowflakeGenerator, timestamp_to_snowflake
from bot.demo.fake_discord.state import ServerState

_DEFAULT_AGE_SECONDS = 3600
# Ids made from a timestamp use the upper half of its millisecond, so they cannot equal those of a SnowflakeGenerator.
_HALF_MILLISECOND = 1 << TIMESTAMP_SHIFT - 1


class HistoryEntry(NamedTuple):
    """A past message. `reply_to` is a message, or the index of an earlier entry of the same `load_history` call."""

    author: User
    content: str
    message_id: int | None = None
    timestamp: float | None = None
    reply_to: Message | int | None = None
    edited_at: float | None = None


class HistoryLoader:
    def __init__(self, state: ServerState) -> None:
        self._state = state
        self._snowflakes = SnowflakeGenerator(lambda: state.clock() - _DEFAULT_AGE_SECONDS)
        self._serial_numbers = count(1)

    def load_history(
        self, channel: Channel, entries: Iterable[HistoryEntry | tuple[User, str]], interval_seconds: float
    ) -> list[Message]:
        entries = list(entries)
        start_time = self._state.clock() - _DEFAULT_AGE_SECONDS - interval_seconds * (len(entries) - 1)
        messages: list[Message] = []
        for index, fields in enumerate(entries):
            entry = HistoryEntry(*fields)
            message_id = self._get_message_id(
                entry, start_time + index * interval_seconds if interval_seconds else None
            )
            message = Message(message_id, channel, entry.author, entry.content, edited_at=entry.edited_at)
            if entry.reply_to is not None:
                message.type = MessageType.REPLY
                message.reply_to = messages[entry.reply_to] if isinstance(entry.reply_to, int) else entry.reply_to
            message.mentioned_ids = get_mentioned_ids(message)
            messages.append(message)
        channel.history.add_messages(messages)
        return messages

    def _get_message_id(self, entry: HistoryEntry, default_timestamp: float | None) -> int:
        if entry.message_id is not None:
            return entry.message_id
        timestamp = default_timestamp if entry.timestamp is None else entry.timestamp
        if timestamp is None:
            return self._snowflakes.generate_id()
        return timestamp_to_snowflake(timestamp) + _HALF_MILLISECOND + next(self._serial_numbers) % _HALF_MILLISECOND
