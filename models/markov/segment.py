"""The read interface of a segment, and its in-memory implementation.

A segment holds up to 65,536 messages of one source, with its own token ids and n-gram counts.
"""

import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple, Self

import numpy as np

from models.markov.batch import Batch
from models.markov.ngram_counts import (
    END,
    FIRST_TOKEN_ID,
    START,
    TOKEN_ID,
    IntegerArray,
    NgramRows,
    count_ngrams,
    get_prefix_bounds,
    slice_rows,
)
from models.text.tokens import compute_lookup_key, compute_lookup_key_range, normalize_token, strip_spacing

_MAX_CANDIDATES_PER_RESULT = 50
_memory_segment_ids = count(-1, -1)


class MessageRecord(NamedTuple):
    """A learned message. `key` is its primary key in the database; `message_id` is None if it has no Discord id."""

    key: int
    token_ids: tuple[int, ...]
    message_id: int | None = None
    author_id: int | None = None
    channel_id: int | None = None
    thread_id: int | None = None
    reply_to_id: int | None = None

    @classmethod
    def from_row(
        cls,
        key: int,
        packed_token_ids: bytes,
        message_id: int,
        author_id: int,
        channel_id: int | None,
        thread_id: int,
        reply_to_id: int,
    ) -> Self:
        """Convert column values, mapping zero and synthetic ids to None."""
        return cls(
            key,
            unpack_token_ids(packed_token_ids),
            message_id if message_id > 0 else None,
            author_id or None,
            channel_id,
            thread_id or None,
            reply_to_id or None,
        )


def unpack_token_ids(packed: bytes) -> tuple[int, ...]:
    """Decode the big-endian 16-bit token ids of a stored message."""
    return struct.unpack_from(f">{len(packed) // 2}H", packed)


def strip_boundary_markers(ngram: Sequence[int]) -> list[int]:
    """Return `ngram` without START and END."""
    return [token_id for token_id in ngram if token_id >= FIRST_TOKEN_ID]


def is_custom_emoji(token: str, name: str) -> bool:
    """Return whether `token` contains Discord's markup for the custom emoji `name`, in any case."""
    return re.search(rf"<a?{re.escape(name)}\d+>", token, re.IGNORECASE) is not None


def filter_records_by_ngram(records: Iterable[MessageRecord], ngram: Sequence[int], limit: int) -> list[MessageRecord]:
    """Return up to `limit` records that contain `ngram`, including its START or END. Reads a bounded prefix."""
    expected = tuple(ngram)

    def contains_ngram(record: MessageRecord) -> bool:
        padded = (START, *record.token_ids, *[END] * len(expected))
        return any(padded[start : start + len(expected)] == expected for start in range(len(record.token_ids) + 1))

    return list(islice(filter(contains_ngram, islice(records, _MAX_CANDIDATES_PER_RESULT * limit)), limit))


class Segment(ABC):
    """Token ids are local to a segment. To compare two segments, decode the ids to tokens."""

    # Unique within a database and a process. It is negative for a segment in memory.
    segment_id: int
    message_count: int
    # The number of message indices that were ever assigned. Deletion lowers `message_count`, and never this.
    allocated_count: int
    # The number of tokens that were ever stored.
    token_count: int
    # True while the n-gram rows and `get_record` still include messages that are queued for deletion.
    has_pending_deletions = False

    @abstractmethod
    def get_ngram_rows(self, prefix: Sequence[int]) -> NgramRows:
        """Return the sorted rows (see `ngram_counts`) that start with `prefix`, of zero to five token ids."""

    @abstractmethod
    def get_record(self, message_index: int) -> MessageRecord:
        """Return the message at `message_index`, as given by a row with a count of 1."""

    @abstractmethod
    def read_batch(self, message_indices: range) -> tuple[IntegerArray, Batch]:
        """Return those of `message_indices` that exist and are not queued for deletion, and their messages."""

    @abstractmethod
    def count_messages(self, message_indices: range) -> int:
        """Return the number of messages that `read_batch` would return."""

    @abstractmethod
    def find_records_with_ngram(self, ngram: Sequence[int], limit: int) -> list[MessageRecord]:
        """Return up to `limit` messages that contain `ngram`. A linear scan, for rows with a count above 1."""

    @abstractmethod
    def decode_token_ids(self, token_ids: Iterable[int]) -> list[str]:
        """Return the token of each id. START and END are not allowed."""

    @abstractmethod
    def find_spacing_variants(self, tokens: Sequence[str]) -> list[dict[str, int]]:
        """For each token, map the stored tokens that differ from it only in leading spacing to their ids."""

    @abstractmethod
    def find_normalized_matches(self, word: str) -> dict[str, int]:
        """Map the stored tokens with the same `normalize_token` result as `word` to their ids."""

    @abstractmethod
    def find_custom_emoji(self, name: str) -> list[str]:
        """Return the stored tokens that contain a custom emoji of `name`, written with its colons. A linear scan."""

    def select_segments_with_ngram(self, segments: Sequence[Segment], words: Sequence[str]) -> Sequence[Segment]:
        """Return those of `segments` that may contain one to five `words` in a row, with any spacing.

        No segment that contains them is omitted. An implementation can search segments of its own type at once.
        """
        return segments

    def encode_tokens(self, tokens: Sequence[str]) -> list[int | None]:
        """Return the id of each token, or None if it is not in the vocabulary."""
        return [variants.get(token) for token, variants in zip(tokens, self.find_spacing_variants(tokens), strict=True)]


class MemorySegment(Segment):
    """An immutable segment of the messages of `batch`, with the key and the channel id of each."""

    def __init__(self, batch: Batch, keys: Sequence[int], channel_ids: Sequence[int | None]) -> None:
        self.segment_id = next(_memory_segment_ids)
        self.message_count = self.allocated_count = len(batch)
        self.token_count = len(batch.token_indices)
        self._batch = batch
        self._keys = keys
        self._channel_ids = channel_ids
        self._token_ids = batch.token_indices + FIRST_TOKEN_ID
        self._offsets = np.concatenate([[0], batch.lengths.cumsum()])
        self._vocabulary = batch.vocabulary
        self._key_order = batch.lookup_keys.argsort()
        self._sorted_keys = batch.lookup_keys[self._key_order]

    @cached_property
    def _rows(self) -> NgramRows:
        return count_ngrams(self._token_ids, self._batch.lengths, np.arange(self.message_count))

    def estimate_byte_count(self) -> int:
        """Return an upper bound on the memory that the segment takes, including its n-gram rows."""
        text_size = 4 * sum(map(len, self._vocabulary))
        return 1_000 + 160 * self.message_count + 24 * self.token_count + 100 * len(self._vocabulary) + text_size

    def get_ngram_rows(self, prefix: Sequence[int]) -> NgramRows:
        return slice_rows(self._rows, *get_prefix_bounds(prefix))

    def get_record(self, message_index: int) -> MessageRecord:
        token_ids = self._token_ids[self._offsets[message_index] : self._offsets[int(message_index) + 1]]
        message_id, author_id, thread_id, _, reply_to_id = self._batch.metadata[message_index].tolist()
        return MessageRecord.from_row(
            self._keys[message_index],
            token_ids.astype(TOKEN_ID).tobytes(),
            message_id,
            author_id,
            self._channel_ids[message_index],
            thread_id,
            reply_to_id,
        )

    def read_batch(self, message_indices: range) -> tuple[IntegerArray, Batch]:
        is_selected = np.zeros(self.message_count, bool)
        is_selected[message_indices.start : message_indices.stop] = True
        return np.flatnonzero(is_selected), self._batch.select_by_mask(is_selected)

    def count_messages(self, message_indices: range) -> int:
        return len(range(self.message_count)[message_indices.start : message_indices.stop])

    def find_records_with_ngram(self, ngram: Sequence[int], limit: int) -> list[MessageRecord]:
        token_ids = strip_boundary_markers(ngram)
        positions = np.flatnonzero(self._token_ids[: len(self._token_ids) - len(token_ids) + 1] == token_ids[0])
        for offset, token_id in enumerate(token_ids):
            positions = positions[self._token_ids[positions + offset] == token_id]
        message_indices = np.unique(np.searchsorted(self._offsets, positions, side="right") - 1)
        return filter_records_by_ngram(map(self.get_record, message_indices.tolist()), ngram, limit)

    def decode_token_ids(self, token_ids: Iterable[int]) -> list[str]:
        return [self._vocabulary[token_id - FIRST_TOKEN_ID] for token_id in token_ids]

    def find_spacing_variants(self, tokens: Sequence[str]) -> list[dict[str, int]]:
        return [
            {
                variant: token_id
                for variant, token_id in self._find_tokens_in_key_range(key, key)
                if strip_spacing(variant) == strip_spacing(token)
            }
            for token, key in zip(tokens, map(compute_lookup_key, tokens), strict=True)
        ]

    def find_normalized_matches(self, word: str) -> dict[str, int]:
        candidates = self._find_tokens_in_key_range(*compute_lookup_key_range(word))
        normalized = normalize_token(word)
        return {token: token_id for token, token_id in candidates if normalize_token(token) == normalized}

    def find_custom_emoji(self, name: str) -> list[str]:
        return [token for token in self._vocabulary if is_custom_emoji(token, name)]

    def _find_tokens_in_key_range(self, min_key: int, max_key: int) -> list[tuple[str, int]]:
        indices = self._key_order[self._sorted_keys.searchsorted(min_key) : self._sorted_keys.searchsorted(max_key + 1)]
        return [(self._vocabulary[index], index + FIRST_TOKEN_ID) for index in indices.tolist()]
