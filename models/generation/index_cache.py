"""Choosing the messages to index, and keeping the indexes of the most recently used voices."""

import ctypes
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from random import Random

from cachetools import LRUCache

from models.generation.message_index import MessageIndex
from models.generation.message_table import SampledRange, build_message_table
from models.markov.batch import Batch
from models.markov.ngram_counts import IntegerArray
from models.markov.segment import Segment
from models.markov.voice import Voice

MAX_CACHE_BYTES = 64_000_000
# The size of an index is its tokens plus `_MESSAGE_SIZE` for each message. At this limit it takes about 16 MB.
MAX_INDEX_SIZE = 400_000
_MESSAGE_SIZE = 2
_INITIAL_INDEX_SIZE, _MAX_INITIAL_INDEX_USES = 120_000, 10
_RUNS_PER_SAMPLE = 3
_SIZE_TOLERANCE = 0.1

# An index of up to this many messages is rebuilt for each new message, and a larger one for each 5% of growth.
_ALWAYS_CURRENT_MESSAGE_COUNT = 2_500
_MAX_GROWTH, _MAX_UNINDEXED_MESSAGES = 0.05, 5_000
# An index of part of a voice is replaced with another part after this many requests.
_MAX_SAMPLE_USES = 1_000


@dataclass
class _Entry:
    index: MessageIndex
    byte_count: int
    # By segment id: the number of messages that the segment had lost when the entry was last validated.
    deleted_counts: dict[int, int]
    # By segment id: each range of message indices that is indexed, with the number of messages in it.
    indexed_ranges: dict[int, list[tuple[range, int]]]
    message_count: int
    is_full_size: bool
    use_count: int = 0


class IndexCache:
    """An LRU cache of at most `max_bytes`, for one database and one thread.

    An entry belongs to exactly one list of segments, and is never used after one of its messages is deleted.
    """

    def __init__(self, max_bytes: int = MAX_CACHE_BYTES, max_index_size: int = MAX_INDEX_SIZE) -> None:
        self._max_index_size = max_index_size
        self._entries: LRUCache[tuple[object, ...], _Entry] = LRUCache(max_bytes, attrgetter("byte_count"))

    def clear(self) -> None:
        """Drop every entry."""
        self._entries.clear()

    def evict_stale_entries(self, segments: Iterable[Segment]) -> None:
        """Drop each entry that has a deleted message, or a segment that is not one of `segments`."""
        segments_by_id = {segment.segment_id: segment for segment in segments}
        for key, entry in list(self._entries.items()):
            if not _revalidate_entry(entry, segments_by_id):
                del self._entries[key]

    def get_byte_count(self) -> int:
        """Return the memory that the cached indexes take."""
        return int(self._entries.currsize)

    def load_index(self, voice: Voice, seed: int, *, full_size: bool = False) -> MessageIndex:
        """Return the cached index of `voice`, or build one. `seed` selects the sample of a large voice.

        Unless `full_size` is true, the first requests of a large voice get a smaller index, which is quicker to build.
        """
        key = (voice.kind, *(tuple(segment.segment_id for segment in component) for component in voice.components))
        entry = self._entries.pop(key, None)
        if entry and not _revalidate_entry(entry, {segment.segment_id: segment for segment in voice.segments}):
            entry = None
        full_size = full_size or bool(entry and (entry.is_full_size or entry.use_count >= _MAX_INITIAL_INDEX_USES))
        if entry is None or _is_outdated(entry, voice.message_count, full_size=full_size):
            # Release the old index first, so that the two are never in memory together.
            entry = None
            max_size = self._max_index_size if full_size else min(self._max_index_size, _INITIAL_INDEX_SIZE)
            entry = _build_entry(voice, max_size, Random(seed), full_size=full_size)
            if entry.index.message_count > _ALWAYS_CURRENT_MESSAGE_COUNT:
                _release_free_memory()
        entry.use_count += 1
        if entry.byte_count <= self._entries.maxsize:
            self._entries[key] = entry
        return entry.index


def _build_entry(voice: Voice, max_size: int, rng: Random, *, full_size: bool) -> _Entry:
    ranges: list[SampledRange] = []
    indexed_ranges: dict[int, list[tuple[range, int]]] = {}
    first_segment_index = 0
    for component_index, component in enumerate(voice.components):
        for index, record_indices, batch in _sample_component(component, max_size // len(voice.components), rng):
            ranges.append(SampledRange(first_segment_index + index, component_index, record_indices, batch))
            indexed_range = range(int(record_indices[0]), int(record_indices[-1]) + 1)
            indexed_ranges.setdefault(component[index].segment_id, []).append((indexed_range, len(batch)))
        first_segment_index += len(component)
    is_code = voice.kind == "code"
    table = build_message_table(ranges, exact=is_code)
    ranges.clear()
    message_index = MessageIndex(table, exact=is_code)
    deleted_counts = {segment.segment_id: _count_deleted_messages(segment) for segment in voice.segments}
    return _Entry(
        message_index, message_index.get_byte_count(), deleted_counts, indexed_ranges, voice.message_count, full_size
    )


def _revalidate_entry(entry: _Entry, segments_by_id: Mapping[int, Segment]) -> bool:
    """Return whether every indexed message still exists. Most edits and deletions are of newer, unindexed ones."""
    for segment_id, deleted_count in entry.deleted_counts.items():
        segment = segments_by_id.get(segment_id)
        if segment is None:
            return False
        if _count_deleted_messages(segment) != deleted_count:
            indexed_ranges = entry.indexed_ranges.get(segment_id, [])
            if any(segment.count_messages(indices) != count for indices, count in indexed_ranges):
                return False
            entry.deleted_counts[segment_id] = _count_deleted_messages(segment)
            entry.index.clear_extra_messages()
    return True


def _count_deleted_messages(segment: Segment) -> int:
    return segment.allocated_count - segment.message_count


def _is_outdated(entry: _Entry, message_count: int, *, full_size: bool) -> bool:
    new_count = message_count - entry.message_count
    max_new_count = min(_MAX_GROWTH * entry.message_count, _MAX_UNINDEXED_MESSAGES)
    if new_count > (0 if entry.message_count <= _ALWAYS_CURRENT_MESSAGE_COUNT else max_new_count):
        return True
    is_sample = entry.index.message_count < entry.message_count
    return is_sample and (entry.use_count >= _MAX_SAMPLE_USES or full_size > entry.is_full_size)


def _sample_component(
    segments: Sequence[Segment], max_size: int, rng: Random
) -> Iterator[tuple[int, IntegerArray, Batch]]:
    """Yield a segment's index with some of its messages: all messages if they fit in `max_size`, or else long runs."""
    # The size of one allocated message in each segment. Deleted messages count, so this can be too high.
    mean_sizes = [segment.token_count / segment.allocated_count + _MESSAGE_SIZE for segment in segments]
    runs = [(index, range(segment.allocated_count)) for index, segment in enumerate(segments)]
    if sum(mean_sizes[index] * len(run) for index, run in runs) > max_size:
        runs = [
            (index, run[max(0, stop - step) : stop])
            for index, run in runs
            for step in [max(1, int(max_size / _RUNS_PER_SAMPLE / mean_sizes[index]))]
            for stop in reversed(range(len(run), 0, -step))
        ]
        # The most recently stored messages are always indexed.
        runs = [runs[-1], *rng.sample(runs[:-1], len(runs) - 1)]
    remaining_size = max_size
    for index, run in runs:
        record_indices, batch = segments[index].read_batch(run[: math.ceil(remaining_size / mean_sizes[index]) + 1])
        sizes = batch.lengths + _MESSAGE_SIZE
        # A run can hold far longer messages than the rest of its segment.
        fits = sizes.cumsum() - sizes < remaining_size + _SIZE_TOLERANCE * max_size
        if len(batch):
            yield index, record_indices[fits], batch.select_by_mask(fits)
        remaining_size -= int(sizes.sum())
        if remaining_size <= 0:
            return


def _release_free_memory() -> None:
    """Return a build's temporary arrays to the system. glibc would retain them, and they are as large as the index."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
