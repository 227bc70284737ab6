"""The demo's guild: its members, channels and history, and the initial training."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count

from bot.demo.fake_discord import Channel, FakeDiscord, HistoryEntry, User
from bot.demo.fake_discord import Message as DiscordMessage
from bot.demo.history import Author, ChannelHistory
from bot.demo.names import NameIndex
from models.markov.preprocessing import MessagePreprocessor
from models.message import FIRST_SNOWFLAKE, Message, timestamp_to_snowflake
from models.storage import ingestion
from models.storage.database import Database
from models.storage.repositories import channels
from models.storage.sources import IngestionTarget

# A Discord id cannot represent a time before Discord. Older messages get this time, and retain their order.
_MIN_TIMESTAMP = datetime(2015, 5, 13, tzinfo=UTC).timestamp()
_DEFAULT_INTERVAL_SECONDS = 30


class DemoGuild:
    """The user acts as `current_user`, initially the guild's owner, in `current_channel`."""

    def __init__(self, discord: FakeDiscord, histories: Sequence[ChannelHistory]) -> None:
        self.discord = discord
        self.guild = discord.add_guild("Demo")
        self.current_user = self.guild.owner
        self.current_user.name = "you"
        self.members = NameIndex[User]()
        self.channels = NameIndex[Channel]()
        for user in self.guild.members:
            self.members.add_entry(user.name, user)
        self._users_by_author: dict[Author, User] = {}
        all_channels = [(self._add_channel(history), history.is_trained) for history in histories]
        self.trained_channels = [channel for channel, is_trained in all_channels if is_trained]
        self.untrained_channels = [channel for channel, is_trained in all_channels if not is_trained]
        self.current_channel = self.trained_channels[0]

    def _add_channel(self, history: ChannelHistory) -> Channel:
        channel = self.discord.add_channel(self.guild, history.name)
        self.channels.add_entry(channel.name, channel)
        max_timestamp = self.discord.state.clock() - 1
        entries = (
            HistoryEntry(
                self._get_member(author),
                text,
                timestamp=None if timestamp is None else min(max(timestamp, _MIN_TIMESTAMP), max_timestamp),
                reply_to=reply_to_index,
            )
            for author, text, timestamp, reply_to_index in history.messages
        )
        self.discord.load_history(channel, entries, interval_seconds=_DEFAULT_INTERVAL_SECONDS)
        return channel

    def _get_member(self, author: Author) -> User:
        """Return the member for `author`, creating it with a unique name on first use."""
        if author not in self._users_by_author:
            name = base_name = " ".join((author.name or "").split()) or f"member{len(self._users_by_author) + 1}"
            suffixes = count(2)
            while name in self.members:
                name = f"{base_name} {next(suffixes)}"
            # Mentions in a Discord export refer to the original ids. Other ids are too short for a mention.
            user_id = author.author_id if (author.author_id or 0) >= FIRST_SNOWFLAKE else None
            user = self._users_by_author[author] = self.discord.add_member(self.guild, name, user_id=user_id)
            self.members.add_entry(name, user)
        return self._users_by_author[author]

    def resolve_mentions(self, text: str) -> str:
        """Replace each `@name` and `#name` in `text` that matches a member or channel with Discord's markup."""
        for match in reversed(list(re.finditer(r"(?<!\S)[@#](?=\S)", text))):
            index = self.members if match[0] == "@" else self.channels
            if result := index.match_prefix(text[match.end() :]):
                entity, name_length = result
                text = text[: match.start()] + entity.mention + text[match.end() + name_length :]
        return text

    async def train_channels(self, database: Database) -> None:
        """Store what a completed `!train` would, without requesting the history page by page."""
        preprocessor = MessagePreprocessor(bot_id=self.discord.bot.id)
        for channel in self.trained_channels:
            target = IngestionTarget(channel.id, guild_id=self.guild.id)
            batches, _ = preprocessor.preprocess_messages(list(map(_convert_message, channel.history)))
            async with database.open_transaction() as transaction:
                await ingestion.ingest_batches(transaction, [(target, batch) for batch in batches])
                watermark_id = timestamp_to_snowflake(self.discord.state.clock())
                await channels.start_listening(transaction, channel.id, watermark_id)
                await channels.mark_notice_sent(transaction, channel.id)


def _convert_message(message: DiscordMessage) -> Message:
    reply_to_id = message.reply_to.id if message.reply_to else None
    return Message(message.content, message.id, message.author.id, reply_to_id=reply_to_id)
