"""Loading of the bundled sample chat, with generated timestamps and reply references.

Every line of a sample file is `author: text`. A channel's file is one continuous conversation, which changes topic
about every ten lines. In `exchanges.txt`, each indented line answers the last unindented line above it.
"""

import time
from itertools import batched, zip_longest
from pathlib import Path
from random import Random

from bot.demo.history import Author, ChannelHistory, PastMessage

UNTRAINED_CHANNEL_NAME = "games"
_SAMPLE_DIRECTORY = Path(__file__).with_name("sample")
_LINES_PER_TOPIC = 10
_MESSAGE_GAP_SECONDS = (5, 60)
_CONVERSATION_GAP_SECONDS = (3600, 5 * 3600)

# `reply_to_index` is relative to the start of the conversation, and `timestamp` is not set.
type _Conversation = list[PastMessage]


def load_trained_histories() -> list[ChannelHistory]:
    pairs = zip_longest(_read_exchanges(), _read_topics("general"), fillvalue=list[PastMessage]())
    return [
        ChannelHistory("general", _assign_timestamps([conversation for pair in pairs for conversation in pair])),
        ChannelHistory("kitchen", _assign_timestamps(_read_topics("kitchen"))),
    ]


def load_untrained_history() -> ChannelHistory:
    messages = _assign_timestamps(_read_topics(UNTRAINED_CHANNEL_NAME))
    return ChannelHistory(UNTRAINED_CHANNEL_NAME, messages, is_trained=False)


def _read_lines(name: str) -> list[str]:
    return (_SAMPLE_DIRECTORY / f"{name}.txt").read_text("utf-8").splitlines()


def _parse_line(line: str, reply_to_index: int | None = None) -> PastMessage:
    author_name, text = line.strip().split(": ", 1)
    return PastMessage(Author(author_name), text, reply_to_index=reply_to_index)


def _read_topics(name: str) -> list[_Conversation]:
    return [list(map(_parse_line, lines)) for lines in batched(_read_lines(name), _LINES_PER_TOPIC, strict=False)]


def _read_exchanges() -> list[_Conversation]:
    exchanges: list[_Conversation] = []
    for line in _read_lines("exchanges"):
        if not line.startswith(" "):
            exchanges.append([])
        # The first answer directly follows the opening message. Only later answers need a reply reference.
        exchanges[-1].append(_parse_line(line, 0 if len(exchanges[-1]) > 1 else None))
    return exchanges


def _assign_timestamps(conversations: list[_Conversation]) -> list[PastMessage]:
    """Concatenate `conversations`, with hours between them and after the last, and seconds between their messages."""
    rng = Random(0)
    messages: list[PastMessage] = []
    offsets: list[float] = []
    elapsed_seconds = 0.0
    for conversation in filter(None, conversations):
        start_index = len(messages)
        for message in conversation:
            elapsed_seconds += rng.uniform(*_MESSAGE_GAP_SECONDS)
            offsets.append(elapsed_seconds)
            reply_to_index = None if message.reply_to_index is None else start_index + message.reply_to_index
            messages.append(message._replace(reply_to_index=reply_to_index))
        elapsed_seconds += rng.uniform(*_CONVERSATION_GAP_SECONDS)
    start_time = time.time() - elapsed_seconds
    return [message._replace(timestamp=start_time + offset) for message, offset in zip(messages, offsets, strict=True)]
