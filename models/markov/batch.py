"""Tokenized messages in array form, the input of n-gram counting."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from models.markov.ngram_counts import MAX_SEGMENT_MESSAGES, MAX_SEGMENT_TOKENS, MAX_VOCABULARY_SIZE, IntegerArray
from models.message import FIRST_SNOWFLAKE, Message, snowflake_to_timestamp
from models.text.tokens import compute_lookup_key

MAX_MESSAGE_TOKENS = 5_000

# One element per message. Zero means unknown or none.
MESSAGE_METADATA = np.dtype(
    [(name, np.int64) for name in ("message_id", "author_id", "thread_id", "timestamp", "reply_to_id")]
)

type MessageMetadata = NDArray[np.void]
type Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Batch:
    """Messages of one source that fit in one segment.

    `token_indices` holds the concatenated messages as indices into `vocabulary`, and `lengths` their token counts.
    `precomputed_lookup_keys`, if given, is the value of `lookup_keys`.
    """

    metadata: MessageMetadata
    lengths: IntegerArray
    token_indices: IntegerArray
    vocabulary: list[str]
    precomputed_lookup_keys: IntegerArray | None = None

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def lookup_keys(self) -> IntegerArray:
        """The key of each entry of `vocabulary`. Computing it on first use moves that work off an import's worker."""
        if self.precomputed_lookup_keys is not None:
            return self.precomputed_lookup_keys
        return compute_lookup_keys(self.vocabulary)

    def select_by_mask(self, mask: Mask) -> Batch:
        """Return the messages for which `mask` is true, with a vocabulary reduced to their tokens."""
        if mask.all():
            return self
        used_indices, token_indices = np.unique(self.token_indices[np.repeat(mask, self.lengths)], return_inverse=True)
        vocabulary = [self.vocabulary[index] for index in used_indices.tolist()]
        keys = None if self.precomputed_lookup_keys is None else self.precomputed_lookup_keys[used_indices]
        return Batch(self.metadata[mask], self.lengths[mask], token_indices, vocabulary, keys)


def compute_lookup_keys(tokens: Iterable[str]) -> IntegerArray:
    return np.fromiter(map(compute_lookup_key, tokens), np.int64)


def extract_metadata(messages: Iterable[Message]) -> MessageMetadata:
    """Return the metadata of `messages`. A missing timestamp is derived from the message's snowflake."""
    values: list[int] = []
    for message in messages:
        message_id = message.message_id or 0
        values += (
            message_id,
            message.author_id or 0,
            message.thread_id or 0,
            message.timestamp or (snowflake_to_timestamp(message_id) if message_id >= FIRST_SNOWFLAKE else 0),
            message.reply_to_id or 0,
        )
    return np.fromiter(values, np.int64, len(values)).view(MESSAGE_METADATA)


def build_batch(metadata: MessageMetadata, token_lists: Iterable[list[str]]) -> Batch:
    """Return as many of the first messages as fit in a segment. Each has 1 to `MAX_MESSAGE_TOKENS` tokens."""
    index_by_token: defaultdict[str, int] = defaultdict(count().__next__)
    get_index, lengths, token_indices = index_by_token.__getitem__, [], array("I")
    capacity = 0
    for tokens in islice(token_lists, min(len(metadata), MAX_SEGMENT_MESSAGES)):
        # `capacity` more tokens fit even if all of them are new.
        if (length := len(tokens)) > capacity:
            capacity = min(MAX_VOCABULARY_SIZE - len(index_by_token), MAX_SEGMENT_TOKENS - len(token_indices))
            if length > capacity:
                break
        capacity -= length
        lengths.append(length)
        token_indices.extend(map(get_index, tokens))
    return Batch(
        metadata[: len(lengths)], np.array(lengths, np.int32), np.array(token_indices, np.uint16), list(index_by_token)
    )
