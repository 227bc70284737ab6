"""Finding the stored messages that contain a phrase.

Each segment's candidates are narrowed by its vocabulary, then by its n-gram counts, and are finally checked as text.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from models.markov.batch import Mask
from models.markov.ngram_counts import END, MAX_SEGMENT_MESSAGES, NGRAM_SIZE, TOKEN_ID, IntegerArray
from models.storage.connection import JSON_ID_LIST_SQL, ReadConnection, encode_id_list
from models.storage.segments import (
    StoredSegment,
    get_first_message_key,
    get_message_key_range,
    make_inconsistency_error,
)
from models.text.normalization import normalize_text
from models.text.phrase_matching import PhraseMatcher
from models.text.tokens import join_tokens

# Scripts from Thai upward can be split into tokens anywhere, so each of their letters is a separate term.
_TERM = re.compile(r"[^\W_\u0e00-\U0010ffff]+|[^\W_]")
_FIRST_NON_ASCII_BYTE = 0x80
# The next term is in the same token, in the next one, or after one token that has no letters.
_MAX_TERM_DISTANCE = 2
# Scanning this many messages takes about as long as one lookup of n-gram rows.
_MESSAGES_PER_LOOKUP = 150
# Skipping this many rows of the vocabulary takes about as long as one seek from its index.
_ROWS_PER_SEEK = 2


def find_messages_with_phrase(reader: ReadConnection, guild_id: int, phrase: str) -> list[int]:
    """Return the keys of a guild's messages that contain `phrase`, ignoring case and punctuation.

    Quarantined messages are included. Call this within a snapshot.
    """
    terms = _TERM.findall(normalize_text(phrase)) or normalize_text(phrase).split()
    segment_rows = reader.fetch_all(
        """SELECT id, message_count, allocated_message_count FROM segments
           WHERE source_id IN (SELECT id FROM sources WHERE guild_id = ?)""",
        (guild_id,),
    )
    contains_phrase = _compile_phrase_test(phrase)
    message_keys = []
    for segment_id, message_count, allocated_count in segment_rows if terms else ():
        vocabulary = _Vocabulary(reader, segment_id)
        if masks := vocabulary.find_tokens_with_terms(terms):
            segment = StoredSegment(reader, segment_id, message_count, allocated_count, None)
            keys, token_ids = _read_token_ids(reader, segment_id, _find_candidates_by_ngrams(segment, masks))
            for index, tokens in _find_candidates_by_scan(token_ids, masks, vocabulary):
                if contains_phrase(join_tokens(tokens)):
                    message_keys.append(int(keys[index]))
    return message_keys


def _compile_phrase_test(phrase: str) -> Callable[[str], bool]:
    """Most matches are the phrase's own ASCII words between spaces, which a substring test finds much faster."""
    matcher = PhraseMatcher([phrase])
    if not re.fullmatch("[A-Za-z]+( [A-Za-z]+)*", phrase):
        return matcher.matches
    padded_phrase = f" {phrase.lower()} "
    return lambda text: padded_phrase in f" {text.lower()} " or matcher.matches(text)


class _Vocabulary:
    """All tokens of a segment, read with one statement."""

    def __init__(self, reader: ReadConnection, segment_id: int) -> None:
        self._reader, self._segment_id = reader, segment_id
        rows = "FROM vocabulary INDEXED BY vocabulary_by_token_id WHERE segment_id = ?"
        bounds = reader.fetch_all(
            f"""SELECT id, token_id {rows} ORDER BY token_id LIMIT 1;
                SELECT id, token_id {rows} ORDER BY token_id DESC LIMIT 1""",
            (segment_id, segment_id),
        )
        (first_row_id, first_token_id), (last_row_id, last_token_id) = bounds or [(0, 0), (0, 0)]
        # Rows are appended, so both orders are the same. Reading a range of the table saves a seek for each row.
        if last_row_id - first_row_id <= (last_token_id - first_token_id) * _ROWS_PER_SEEK:
            rows = f"FROM vocabulary NOT INDEXED WHERE segment_id = ? AND id BETWEEN {first_row_id} AND {last_row_id}"
        self._rows_sql = rows
        self._token_id_range = range(first_token_id, last_token_id + 1)
        tokens = reader.fetch_scalar(f"SELECT CAST(group_concat(token, x'0d') AS BLOB) {rows}", (segment_id,))
        self._tokens = _TokenList(tokens or b"")

    @cached_property
    def _token_ids(self) -> IntegerArray:
        if len(self._token_id_range) == len(self._tokens):
            return np.arange(self._token_id_range.start, self._token_id_range.stop)
        # Compaction has deleted some rows.
        token_ids = self._reader.fetch_scalar(f"SELECT group_concat(token_id) {self._rows_sql}", (self._segment_id,))
        return np.fromstring(token_ids, int, sep=",")

    def find_tokens_with_terms(self, terms: list[str]) -> list[Mask]:
        """Return a mask by token id for each term, or an empty list if some term is in no token."""
        # Normalizing ASCII only lowers its case, so the few other tokens are normalized and searched separately.
        lowercase_data, other_indices = self._tokens.data.lower(), self._tokens.find_non_ascii_tokens()
        other_tokens = _TokenList(normalize_text("\r".join(self._tokens.get_tokens(other_indices))).encode())
        masks_by_term = {}
        for term in sorted(set(terms), key=len, reverse=True):
            indices = np.append(
                self._tokens.get_indices(_find_term_offsets(lowercase_data, term)),
                other_indices[other_tokens.get_indices(_find_term_offsets(other_tokens.data, term))],
            )
            if not len(indices):
                return []
            masks_by_term[term] = np.zeros(MAX_SEGMENT_MESSAGES, bool)
            masks_by_term[term][self._token_ids[indices]] = True
        return [masks_by_term[term] for term in terms]

    def decode_token_ids(self, token_ids: IntegerArray) -> list[str]:
        distinct_ids, positions = np.unique(token_ids, return_inverse=True)
        indices = np.minimum(self._token_ids.searchsorted(distinct_ids), len(self._token_ids) - 1)
        if (self._token_ids[indices] != distinct_ids).any():
            raise make_inconsistency_error(self._reader, self._segment_id)
        return list(map(self._tokens.get_tokens(indices).__getitem__, positions.tolist()))


class _TokenList:
    """Tokens in UTF-8, separated by CR, which no token contains."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        # The separators, and one more before and after the data.
        self._separator_offsets = (np.frombuffer(b"\r%b\r" % data, np.uint8) == ord("\r")).nonzero()[0] - 1

    def __len__(self) -> int:
        return len(self._separator_offsets) - 1

    def get_indices(self, offsets: IntegerArray) -> IntegerArray:
        """Return the index of the token at each of `offsets`."""
        return self._separator_offsets.searchsorted(offsets) - 1

    def get_tokens(self, indices: IntegerArray) -> list[str]:
        bounds = zip(
            self._separator_offsets[indices].tolist(), self._separator_offsets[indices + 1].tolist(), strict=True
        )
        return [self.data[start + 1 : end].decode(errors="replace") for start, end in bounds]

    def find_non_ascii_tokens(self) -> IntegerArray:
        return np.unique(self.get_indices((np.frombuffer(self.data, np.uint8) >= _FIRST_NON_ASCII_BYTE).nonzero()[0]))


def _find_term_offsets(data: bytes, term: str) -> IntegerArray:
    is_word = term.isascii() and term.isalnum()
    pattern = f"{term}(?<![a-z0-9]{term})(?![a-z0-9])" if is_word else re.escape(term)
    return np.array([match.start() for match in re.finditer(pattern.encode(), data)], np.intp)


def _find_candidates_by_ngrams(segment: StoredSegment, masks: list[Mask]) -> list[int] | None:
    """Return the keys of the messages with an n-gram that can match, or None if a scan is necessary or faster."""
    # Start at the term with the fewest spellings, among those that leave enough terms to fill an n-gram.
    start = min(range(max(1, len(masks) - NGRAM_SIZE + 2)), key=lambda index: np.count_nonzero(masks[index]))
    first_token_ids = masks[start].nonzero()[0].tolist()
    if len(first_token_ids) * _MESSAGES_PER_LOOKUP > segment.message_count:
        return None
    rows = np.concatenate([segment.get_ngram_rows([token_id]) for token_id in first_token_ids])
    # The extra column stands for every token after the n-gram, and matches any term.
    is_reached = np.zeros((len(rows), NGRAM_SIZE + 1), bool)
    is_reached[:, 0] = True
    for mask in masks[start + 1 :]:
        for _ in range(_MAX_TERM_DISTANCE):
            is_reached[:, 1:] |= is_reached[:, :-1].copy()
        is_reached[:, :-1] &= mask[rows["token_ids"]]
        is_reached[:, -1] &= rows["token_ids"][:, -1] != END
        is_candidate = is_reached.any(axis=1)
        rows, is_reached = rows[is_candidate], is_reached[is_candidate]
    if (rows["count"] > 1).any():
        return None
    return [get_first_message_key(segment.segment_id) + index for index in rows["message_index"].tolist()]


def _read_token_ids(
    reader: ReadConnection, segment_id: int, message_keys: list[int] | None
) -> tuple[IntegerArray, IntegerArray]:
    """Return the keys and the token ids of the given messages, or else of all. `END` follows each message."""
    condition = "BETWEEN ? AND ?" if message_keys is None else f"IN {JSON_ID_LIST_SQL}"
    [(keys, packed_token_ids)] = reader.fetch_all(
        f"SELECT group_concat(key), CAST(group_concat(token_ids, x'0000') AS BLOB) FROM messages WHERE key {condition}",
        get_message_key_range(segment_id) if message_keys is None else (encode_id_list(message_keys),),
    )
    token_ids = np.frombuffer((packed_token_ids or b"") + bytes(TOKEN_ID.itemsize), TOKEN_ID)
    return np.fromstring(keys or "", np.int64, sep=","), token_ids.astype(np.uint16)


def _find_candidates_by_scan(
    token_ids: IntegerArray, masks: list[Mask], vocabulary: _Vocabulary
) -> Iterator[tuple[int, list[str]]]:
    """Yield the index and the tokens of each message in which tokens with the terms occur in order."""
    positions = masks[0].take(token_ids).nonzero()[0]
    for mask in masks[1:]:
        next_positions = np.minimum(positions[:, None] + np.arange(_MAX_TERM_DISTANCE + 1), len(token_ids) - 1)
        is_match = mask[token_ids[next_positions]]
        is_match[:, -1] &= token_ids[next_positions[:, 1]] != END
        if (has_gap := is_match[:, -1].copy()).any():
            skipped_tokens = vocabulary.decode_token_ids(token_ids[next_positions[has_gap, 1]])
            is_match[has_gap, -1] = [not (token.isascii() and token.isalpha()) for token in skipped_tokens]
        positions = np.unique(next_positions[is_match])
    if not len(positions):
        return
    end_positions = (token_ids == END).nonzero()[0]
    indices = np.unique(end_positions.searchsorted(positions))
    lengths = np.diff(end_positions, prepend=-1)[indices] - 1
    shifts = np.repeat(end_positions[indices] - lengths.cumsum(), lengths)
    tokens = iter(vocabulary.decode_token_ids(token_ids[shifts + np.arange(len(shifts))]))
    for index, length in zip(indices.tolist(), lengths.tolist(), strict=True):
        yield index, list(islice(tokens, length))
