"""Building batches for many sources from one interleaved stream of messages."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from models.markov.batch import MESSAGE_METADATA, Batch, MessageMetadata, build_batch, extract_metadata
from models.markov.ngram_counts import MAX_SEGMENT_MESSAGES
from models.message import Message
from models.text.tokens import unpack_tokens

# A chat message takes about 170 bytes, so a group's share is about one segment.
_MAX_GROUP_BYTES = 12_000_000
_MAX_BUFFER_BYTES = 200_000_000
# The metadata, and one entry in each of two lists.
_MESSAGE_OVERHEAD_BYTES = MESSAGE_METADATA.itemsize + 16


class GroupedBatchBuilder[K: Hashable]:
    """Buffers messages, and regroups them into batches of up to `max_messages` with one group key each.

    Appending to a segment rewrites its blocks, so each group should get few, large batches. The buffer therefore holds
    one batch for each group that it has seen, up to `_MAX_BUFFER_BYTES`.
    """

    def __init__(self, max_messages: int = MAX_SEGMENT_MESSAGES) -> None:
        self._max_messages = max_messages
        self._reset_buffer()

    def _reset_buffer(self) -> None:
        self._index_by_group: defaultdict[K, int] = defaultdict(count().__next__)
        self._group_indices: list[int] = []
        self._packed_tokens: list[str] = []
        self._metadata = bytearray()
        self._byte_count = 0

    def add_messages(
        self, group_keys: Sequence[K], messages: Sequence[Message], packed_tokens: Sequence[str]
    ) -> Iterator[tuple[K, Batch]]:
        """Add messages with their results of `pack_tokens`, and yield batches while the buffer is full."""
        self._group_indices += map(self._index_by_group.__getitem__, group_keys)
        self._packed_tokens += packed_tokens
        self._metadata += extract_metadata(messages).tobytes()
        self._byte_count += _estimate_size(packed_tokens)
        while self._is_full():
            if len(self._index_by_group) > 1:
                yield from self.build_batches()
            else:
                yield next(iter(self._index_by_group)), self._take_first_batch()

    def build_batches(self) -> Iterator[tuple[K, Batch]]:
        """Yield the buffered messages by group, keeping their order within each group, and empty the buffer."""
        group_keys, group_indices = list(self._index_by_group), np.array(self._group_indices, np.int32)
        metadata, packed_tokens = np.frombuffer(self._metadata, MESSAGE_METADATA), self._packed_tokens
        self._reset_buffer()
        groups = np.split(group_indices.argsort(kind="stable"), np.bincount(group_indices).cumsum()[:-1])
        for group_key, message_indices in zip(group_keys, groups, strict=False):
            indices = message_indices
            while len(indices):
                batch_indices = indices[: self._max_messages]
                batch = _build_batch(metadata[batch_indices], map(packed_tokens.__getitem__, batch_indices.tolist()))
                indices = indices[len(batch) :]
                # Writing many groups takes longer than building them, so the caller's process computes their keys.
                keys = batch.lookup_keys if len(group_keys) > 1 else None
                yield group_key, replace(batch, precomputed_lookup_keys=keys)

    def _is_full(self) -> bool:
        group_count = max(len(self._index_by_group), 1)
        max_bytes = min(_MAX_GROUP_BYTES * group_count, _MAX_BUFFER_BYTES)
        return len(self._packed_tokens) >= self._max_messages * group_count or self._byte_count > max_bytes

    def _take_first_batch(self) -> Batch:
        """Remove one batch from a buffer with a single group. The other messages begin the next batch."""
        metadata = np.frombuffer(self._metadata[: self._max_messages * MESSAGE_METADATA.itemsize], MESSAGE_METADATA)
        batch = _build_batch(metadata, self._packed_tokens)
        del self._group_indices[: len(batch)], self._packed_tokens[: len(batch)]
        del self._metadata[: batch.metadata.nbytes]
        self._byte_count = _estimate_size(self._packed_tokens)
        return batch


def _build_batch(metadata: MessageMetadata, packed_tokens: Iterable[str]) -> Batch:
    return build_batch(metadata, map(unpack_tokens, packed_tokens))


def _estimate_size(packed_tokens: Sequence[str]) -> int:
    return sum(map(str.__sizeof__, packed_tokens)) + len(packed_tokens) * _MESSAGE_OVERHEAD_BYTES
