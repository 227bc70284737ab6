"""Loading voices from the database. Load and use a voice within one `ReadConnection.open_snapshot`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache

from models.markov.ngram_counts import MAX_SEGMENT_MESSAGES
from models.markov.segment import MemorySegment, Segment
from models.markov.voice import Voice
from models.storage.connection import JSON_ID_LIST_SQL, ReadConnection, encode_id_list
from models.storage.message_filter import MessageFilter
from models.storage.segments import StoredSegment, read_batch
from models.storage.sources import Source

MAX_MEMBER_MESSAGES = 5_000
# Below the size of a segment's vocabulary, so that any such selection of messages fits in one segment.
MAX_MEMBER_TOKENS = 60_000
_MAX_CACHE_BYTES = 16_000_000
_ENQUEUED_COUNT_SQL = f"""(SELECT count(*) FROM deletion_queue
    WHERE message_key >= id * {MAX_SEGMENT_MESSAGES} AND message_key < (id + 1) * {MAX_SEGMENT_MESSAGES})"""


def load_voice(reader: ReadConnection, sources: Sequence[Source], *, blend: bool = False) -> Voice:
    """Return the voice of `sources`, weighted by message count, or equally if `blend` is true."""
    components: dict[int, list[Segment]] = {}
    channel_ids = {source.source_id: source.channel_id for source in sources}
    for source_id, segment_id, message_count, allocated_count, *counts in reader.fetch_all(
        f"""SELECT source_id, id, message_count, allocated_message_count, ingested_token_count, {_ENQUEUED_COUNT_SQL}
            FROM segments WHERE source_id IN {JSON_ID_LIST_SQL} AND NOT is_quarantined ORDER BY id""",
        (encode_id_list(channel_ids),),
    ):
        segment = StoredSegment(reader, segment_id, message_count, allocated_count, channel_ids[source_id], *counts)
        if segment.message_count > 0:
            components.setdefault(source_id if blend else 0, []).append(segment)
    return Voice(
        tuple(map(tuple, components.values())),
        tuple(segment for component in components.values() for segment in component),
        sources[0].kind if sources else "chat",
    )


class _CacheEntry(NamedTuple):
    version: tuple[int, int]
    segment: MemorySegment


class MemberVoiceCache:
    """Builds members' voices from their newest messages, with an LRU cache that every deletion invalidates."""

    def __init__(self, reader: ReadConnection) -> None:
        self._reader = reader
        self._erasure_count = 0
        self._entries: LRUCache[tuple[object, ...], _CacheEntry] = LRUCache(
            _MAX_CACHE_BYTES, lambda entry: min(_MAX_CACHE_BYTES, entry.segment.estimate_byte_count())
        )

    def load_voice(self, member_ids: Sequence[int], sources: Sequence[Source]) -> Voice:
        """Return an equally weighted blend of those `member_ids` that have messages in `sources`."""
        self.evict_stale_entries()
        segments = [self._load_segment(member_id, sources) for member_id in member_ids]
        components = tuple((segment,) for segment in segments if segment.message_count)
        return replace(load_voice(self._reader, sources), components=components)

    def evict_stale_entries(self) -> None:
        """Drop every entry if any message was deleted since the last call."""
        erasure_count = self._reader.get_metadata("erasures")
        if erasure_count != self._erasure_count:
            self._erasure_count = erasure_count
            self._entries.clear()

    def _load_segment(self, member_id: int, sources: Sequence[Source]) -> MemorySegment:
        channel_ids = {source.source_id: source.channel_id for source in sources}
        # Until the next erasure clears the cache, both counts can only grow, so each change gives a new version.
        (version,) = self._reader.fetch_all(
            "SELECT count(*), (SELECT count(*) FROM deletion_queue) FROM messages WHERE author_id = ?", (member_id,)
        )
        cache_key = (member_id, *channel_ids)
        entry = self._entries.get(cache_key)
        if entry is None or entry.version != version:
            entry = self._entries[cache_key] = _CacheEntry(version, self._read_segment(member_id, channel_ids))
        return entry.segment

    def _read_segment(self, member_id: int, channel_ids: dict[int, int | None]) -> MemorySegment:
        message_filter = MessageFilter(
            author_id=member_id, source_ids=channel_ids, is_quarantined=False, is_enqueued=False
        )
        condition, parameters = message_filter.build_where_clause()
        query = f"""SELECT * FROM messages WHERE key IN (SELECT key FROM (
            SELECT key, sum(size) OVER (ORDER BY timestamp DESC, key DESC ROWS UNBOUNDED PRECEDING) AS total_size FROM (
                SELECT key, timestamp, length(token_ids) / 2 AS size FROM messages WHERE {condition}
                ORDER BY timestamp DESC, key DESC LIMIT {MAX_MEMBER_MESSAGES}
            )) WHERE total_size <= {MAX_MEMBER_TOKENS})"""
        keys, source_ids, batch = read_batch(self._reader, query, parameters)
        return MemorySegment(batch, keys.tolist(), [channel_ids[source_id] for source_id in source_ids.tolist()])
