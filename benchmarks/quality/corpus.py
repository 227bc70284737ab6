"""Importing a chat file into a temporary database."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.quality.metrics import Words
from models.errors import UserError
from models.markov.voice import Voice
from models.operations.importing.importer import import_files
from models.operations.importing.job import ImportJob
from models.storage.connection import ReadConnection
from models.storage.database import open_in_memory_database
from models.storage.message_filter import MessageFilter
from models.storage.messages import StoredMessage, read_messages
from models.storage.sources import get_all_sources
from models.storage.voices import MemberVoiceCache, load_voice
from models.text.tokens import HOLE_TOKEN, join_tokens, strip_spacing

_CHANNEL_ID = 100_000_000_000_000_000
_MAX_REPLY_DELAY_SECONDS = 180
_MAX_PROMPT_WORDS = 25


@dataclass(frozen=True)
class Corpus:
    """A file as one channel. `messages` are in file order, after preprocessing."""

    reader: ReadConnection
    voice: Voice
    messages: list[StoredMessage]

    def load_member_voice(self, member_id: int) -> Voice:
        return MemberVoiceCache(self.reader).load_voice([member_id], get_all_sources(self.reader))

    def get_word_lists(self) -> list[Words]:
        return [tuple(map(strip_spacing, message.tokens)) for message in self.messages]

    def find_exchanges(self) -> list[tuple[str, str]]:
        """Return each message with the next one, if another member wrote that within three minutes."""
        exchanges = [
            (join_tokens(prompt.tokens), join_tokens(reply.tokens))
            for prompt, reply in pairwise(self.messages)
            if prompt.record.author_id != reply.record.author_id
            and 0 <= reply.timestamp - prompt.timestamp <= _MAX_REPLY_DELAY_SECONDS
            and len(prompt.tokens) <= _MAX_PROMPT_WORDS
        ]
        return [exchange for exchange in exchanges if HOLE_TOKEN not in "".join(exchange)]


@asynccontextmanager
async def open_corpus(path: str) -> AsyncIterator[Corpus]:
    """Import `path`, which is any file that `mimic import` reads."""
    async with open_in_memory_database() as database:
        for report in await import_files(database, ImportJob([path], channel_id=_CHANNEL_ID), time.time()):
            if report.error:
                raise UserError(f"{report.name}: {report.error}")
        reader = database.reader
        yield Corpus(reader, load_voice(reader, get_all_sources(reader)), list(read_messages(reader, MessageFilter())))
