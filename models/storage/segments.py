"""The stored implementation of `Segment`, and the layout of message keys."""

import struct
from collections.abc import Iterable, Sequence, Set
from contextlib import closing

import numpy as np

from models.errors import DamagedDatabaseError
from models.markov.batch import MESSAGE_METADATA, Batch
from models.markov.ngram_counts import (
    MAX_SEGMENT_MESSAGES,
    NGRAM_ROW,
    TOKEN_ID,
    IntegerArray,
    NgramRows,
    get_prefix_bounds,
    slice_rows,
)
from models.markov.segment import (
    MessageRecord,
    Segment,
    filter_records_by_ngram,
    is_custom_emoji,
    strip_boundary_markers,
)
from models.storage.connection import Connection, SqlParameters, encode_id_list
from models.text.tokens import compute_lookup_key, compute_lookup_key_range, normalize_token, strip_spacing

_NO_ROWS = np.empty(0, NGRAM_ROW)
_METADATA_COLUMNS = MESSAGE_METADATA.names or ()


def get_first_message_key(segment_id: int) -> int:
    """Return the key of the message at index 0 of a segment."""
    return segment_id * MAX_SEGMENT_MESSAGES


def get_segment_id(message_key: int) -> int:
    return message_key // MAX_SEGMENT_MESSAGES


def get_message_key_range(segment_id: int) -> tuple[int, int]:
    """Return the inclusive bounds of a segment's message keys."""
    return get_first_message_key(segment_id), get_first_message_key(segment_id + 1) - 1


def make_inconsistency_error(reader: Connection, segment_id: int) -> DamagedDatabaseError:
    return DamagedDatabaseError(
        f"The database {reader.name} is damaged: segment {segment_id} is inconsistent. "
        "Run `mimic verify --repair`, or restore a backup."
    )


def fetch_tokens(reader: Connection, segment_id: int, token_ids: Set[int]) -> dict[int, str]:
    """Return the token of each of `token_ids`, all of which must exist."""
    tokens_by_id = dict(
        reader.fetch_all(
            """SELECT token_id, CAST(token AS TEXT) FROM json_each(?2) CROSS JOIN vocabulary
               WHERE segment_id = ?1 AND token_id = value""",
            (segment_id, encode_id_list(token_ids)),
        )
    )
    if len(tokens_by_id) != len(token_ids):
        raise make_inconsistency_error(reader, segment_id)
    return tokens_by_id


def read_batch(reader: Connection, query: str, parameters: SqlParameters) -> tuple[IntegerArray, IntegerArray, Batch]:
    """Return the keys, the source ids and the content of the rows of `messages` that `query` selects.

    The rows are concatenated in SQL: the driver releases the GIL for each row, which is slow beside a busy thread.
    """
    ((packed, *columns),) = reader.fetch_all(
        f"""SELECT CAST(group_concat(token_ids, '') AS BLOB), group_concat(key), group_concat(source_id),
            group_concat(length(token_ids) / 2), {", ".join(f"group_concat({name})" for name in _METADATA_COLUMNS)}
            FROM ({query})""",
        parameters,
    )
    keys, source_ids, lengths, *values = (_parse_integers(column) for column in columns)
    token_ids = np.frombuffer(packed or b"", TOKEN_ID)
    token_indices = np.zeros(len(token_ids), np.uint16)
    index_by_token: dict[str, int] = {}
    lookup_keys = np.zeros(len(token_ids), np.int64)
    segment_ids = keys // MAX_SEGMENT_MESSAGES
    for segment_id in np.unique(segment_ids).tolist():
        in_segment = np.repeat(segment_ids == segment_id, lengths)
        segment_token_ids = token_ids[in_segment].astype(np.intp)
        used_ids = np.flatnonzero(np.bincount(segment_token_ids))
        tokens, segment_lookup_keys = _fetch_vocabulary(reader, segment_id, used_ids)
        index_by_id = np.zeros(used_ids[-1] + 1, np.uint16)
        index_by_id[used_ids] = [index_by_token.setdefault(token, len(index_by_token)) for token in tokens]
        lookup_keys[index_by_id[used_ids]] = segment_lookup_keys
        token_indices[in_segment] = index_by_id[segment_token_ids]
    metadata = np.column_stack(values).view(MESSAGE_METADATA).ravel()
    vocabulary = list(index_by_token)
    return keys, source_ids, Batch(metadata, lengths, token_indices, vocabulary, lookup_keys[: len(vocabulary)].copy())


def _fetch_vocabulary(reader: Connection, segment_id: int, token_ids: IntegerArray) -> tuple[list[str], IntegerArray]:
    """Return the token and the lookup key of each of `token_ids`, in order. No token contains a carriage return."""
    ((joined_tokens, lookup_keys),) = reader.fetch_all(
        """SELECT group_concat(token, char(13)), group_concat(lookup_key) FROM json_each(?2) CROSS JOIN vocabulary
           WHERE segment_id = ?1 AND token_id = value""",
        (segment_id, encode_id_list(token_ids.tolist())),
    )
    tokens = joined_tokens.split("\r") if joined_tokens else []
    if len(tokens) != len(token_ids):
        raise make_inconsistency_error(reader, segment_id)
    return tokens, _parse_integers(lookup_keys)


def _parse_integers(joined: str | None) -> IntegerArray:
    return np.fromstring(joined or "", np.int64, sep=",")


class StoredSegment(Segment):
    """A segment in the database. It caches vocabulary lookups, so it is valid for one snapshot only."""

    def __init__(
        self,
        reader: Connection,
        segment_id: int,
        message_count: int,
        allocated_count: int,
        channel_id: int | None,
        token_count: int = 0,
        enqueued_count: int = 0,
    ) -> None:
        self.segment_id = segment_id
        self.message_count = message_count - enqueued_count
        self.allocated_count = allocated_count
        self.token_count = token_count
        self.has_pending_deletions = enqueued_count > 0
        self._reader = reader
        self._channel_id = channel_id
        self._first_key = get_first_message_key(segment_id)
        self._tokens_by_id: dict[int, str] = {}
        self._variants_by_word: dict[str, dict[str, int]] = {}

    def get_ngram_rows(self, prefix: Sequence[int]) -> NgramRows:
        lower_bound, upper_bound = get_prefix_bounds(prefix)
        blocks = self._reader.fetch_column(
            """SELECT ngram_rows FROM blocks WHERE segment_id = ?1 AND first_ngram <= ?3 AND first_ngram >= coalesce(
                   (SELECT max(first_ngram) FROM blocks WHERE segment_id = ?1 AND first_ngram <= ?2), x''
               ) ORDER BY first_ngram""",
            (self.segment_id, lower_bound, upper_bound),
        )
        data = b"".join(blocks)
        # Most lookups of the overlap check match nothing, which a substring test shows faster than an array search.
        if lower_bound[: 2 * len(prefix)] not in data:
            return _NO_ROWS
        return slice_rows(np.frombuffer(data, NGRAM_ROW), lower_bound, upper_bound)

    def get_record(self, message_index: int) -> MessageRecord:
        rows = self._reader.fetch_all(
            "SELECT key, token_ids, message_id, author_id, ?, thread_id, reply_to_id FROM messages WHERE key = ?",
            (self._channel_id, self._first_key + int(message_index)),
        )
        if not rows:
            raise make_inconsistency_error(self._reader, self.segment_id)
        return MessageRecord.from_row(*rows[0])

    def read_batch(self, message_indices: range) -> tuple[IntegerArray, Batch]:
        condition, bounds = self._build_range_condition(message_indices)
        keys, _, batch = read_batch(self._reader, f"SELECT * FROM messages WHERE {condition}", bounds)
        return keys - self._first_key, batch

    def count_messages(self, message_indices: range) -> int:
        condition, bounds = self._build_range_condition(message_indices)
        message_count: int = self._reader.fetch_scalar(f"SELECT count(*) FROM messages WHERE {condition}", bounds)
        return message_count

    def _build_range_condition(self, message_indices: range) -> tuple[str, tuple[int, int]]:
        condition = "key >= ? AND key < ?" + " AND key NOT IN deletion_queue" * self.has_pending_deletions
        return condition, (self._first_key + message_indices.start, self._first_key + message_indices.stop)

    def find_records_with_ngram(self, ngram: Sequence[int], limit: int) -> list[MessageRecord]:
        token_ids = strip_boundary_markers(ngram)
        key_rows = self._reader.iterate_rows(
            "SELECT key FROM messages WHERE key BETWEEN ? AND ? AND instr(token_ids, ?)",
            (*get_message_key_range(self.segment_id), struct.pack(f">{len(token_ids)}H", *token_ids)),
        )
        with closing(key_rows):
            return filter_records_by_ngram(
                (self.get_record(key - self._first_key) for (key,) in key_rows), ngram, limit
            )

    def decode_token_ids(self, token_ids: Iterable[int]) -> list[str]:
        token_ids = list(map(int, token_ids))
        if missing_ids := set(token_ids).difference(self._tokens_by_id):
            self._tokens_by_id |= fetch_tokens(self._reader, self.segment_id, missing_ids)
        return [self._tokens_by_id[token_id] for token_id in token_ids]

    def find_spacing_variants(self, tokens: Sequence[str]) -> list[dict[str, int]]:
        words = [strip_spacing(token) for token in tokens]
        missing: dict[str, dict[str, int]] = {word: {} for word in words if word not in self._variants_by_word}
        if missing:
            for token, token_id in self._reader.fetch_all(
                """SELECT CAST(token AS TEXT), token_id FROM json_each(?2) CROSS JOIN vocabulary
                   WHERE segment_id = ?1 AND lookup_key = value""",
                (self.segment_id, encode_id_list(map(compute_lookup_key, missing))),
            ):
                missing.get(strip_spacing(token), {})[token] = token_id
            self._variants_by_word |= missing
        return [self._variants_by_word[word] for word in words]

    def find_normalized_matches(self, word: str) -> dict[str, int]:
        candidates = self._reader.fetch_all(
            "SELECT CAST(token AS TEXT), token_id FROM vocabulary WHERE segment_id = ? AND lookup_key BETWEEN ? AND ?",
            (self.segment_id, *compute_lookup_key_range(word)),
        )
        normalized = normalize_token(word)
        return {token: token_id for token, token_id in candidates if normalize_token(token) == normalized}

    def find_custom_emoji(self, name: str) -> list[str]:
        tokens = self._reader.fetch_column(
            "SELECT CAST(token AS TEXT) FROM vocabulary WHERE segment_id = ? AND CAST(token AS TEXT) LIKE ?",
            (self.segment_id, f"%<%{name}%>%"),
        )
        return [token for token in tokens if is_custom_emoji(token, name)]

    def select_segments_with_ngram(self, segments: Sequence[Segment], words: Sequence[str]) -> Sequence[Segment]:
        # The longest word is likely to be absent from the most segments, so it is looked up first.
        offsets = sorted(range(len(words)), key=lambda offset: -len(words[offset]))
        joins = " ".join(
            f"CROSS JOIN vocabulary v{offset} ON v{offset}.segment_id = value AND v{offset}.lookup_key = ?{offset + 2}"
            for offset in offsets
        )
        token_ids = ", ".join(f"v{offset}.token_id" for offset in range(len(words)))
        prefix = f"printf('{'%04x' * len(words)}', {token_ids})"
        # If any row starts with the prefix, one is in the last block that starts at or before its upper bound.
        found_ids = self._reader.fetch_column(
            f"""SELECT value FROM json_each(?1) {joins} WHERE (
                    SELECT instr(ngram_rows, unhex({prefix})) FROM blocks
                    WHERE segment_id = value AND first_ngram <= unhex({prefix} || '{"ff" * NGRAM_ROW.itemsize}')
                    ORDER BY first_ngram DESC LIMIT 1)""",
            (encode_id_list(segment.segment_id for segment in segments), *map(compute_lookup_key, words)),
        )
        return [segment for segment in segments if segment.segment_id in found_ids or segment.segment_id < 0]
