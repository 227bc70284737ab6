"""The in-memory index that the splice search runs on. It holds ids and statistics, and no text.

All messages lie end to end, each followed by a boundary. A *position* names both a token and the gap before it, so the
position of a boundary is the gap after a message's last token. A *term* is a word with its punctuation class.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.generation.conversations import find_common_phrases, find_openers, find_prompts
from models.generation.message_table import MessageTable, expand_ranges, hash_words
from models.generation.token_shapes import (
    DELIMITER,
    PUNCTUATION_BITS,
    PUNCTUATION_MASK,
    SYMBOL,
    UNSPACED,
    compute_shapes,
)
from models.generation.word_statistics import (
    FIRST_WORD_ID,
    UNKNOWN_WORD_ID,
    FloatArray,
    compute_word_statistics,
    normalize_vectors,
)
from models.markov.ngram_counts import IntegerArray
from models.text.tokens import HOLE_TOKEN

# Boundaries before the first message and after the last, so that a window around any position is within bounds.
PADDING = 16
MAX_NGRAM_ORDER = 3
MAX_EXTRA_MESSAGES = 96
_MAX_EXTRA_POSITIONS = 8_000
_TERM_BITS = 21
_MESSAGES_PER_DOCUMENT = 32
_MIN_CLAUSE_START_RATE = 0.3
_MAX_CLAUSE_LENGTH = 15
_USAGE_PRIOR_COUNT = 30

# The rows of `MessageIndex.sum_spans`. Each is a fixed-point bit field of one cumulative sum. A field overflows only in
# a span of hundreds of words, which no sentence retains.
SPECIFICITY, TOPICALITY, FAMILIARITY, CLAUSE_STARTS, DELIMITERS, HOLES = range(6)
_FIELD_SHIFTS = np.array([0, 13, 25, 39, 52, 58], np.uint64)[:, None]
_FIELD_MASKS = (1 << np.array([13, 12, 14, 13, 6, 6], np.uint64)[:, None]) - 1
_FIELD_SCALES = np.array([16, 16, 16, 16, 1, 1], np.float32)[:, None]


class MessageIndex:
    """The sampled messages come first. `set_extra_messages` fills the reserved space after them."""

    def __init__(self, table: MessageTable, *, exact: bool) -> None:
        self._exact = exact
        self._word_hashes = table.word_hashes
        self._hole_word_id = self.encode_words([HOLE_TOKEN])[0]
        self.message_count = len(table.lengths)
        self.position_count = PADDING + len(table.word_ids) + self.message_count
        self.segment_indices = table.segment_indices
        self.record_indices = table.record_indices
        self.omitted_counts = table.omitted_counts
        self.unspaced_share = int(np.count_nonzero(table.shapes & UNSPACED)) / len(table.shapes)

        capacity = self.position_count + _MAX_EXTRA_POSITIONS + PADDING
        self.terms = np.zeros(capacity, np.int32)
        self.shapes = np.zeros(capacity, np.uint16)
        self.message_indices = np.zeros(capacity, np.int32)
        self._cumulative_sums = np.zeros(capacity + 1, np.uint64)

        message_capacity = self.message_count + MAX_EXTRA_MESSAGES
        # NumPy indexes fastest with `intp`, and most positions are derived from these two arrays.
        self.starts = np.zeros(message_capacity, np.intp)
        self.ends = np.zeros(message_capacity, np.intp)
        self.familiarity = np.zeros(message_capacity, np.float32)
        self.specificity_sums = np.zeros(message_capacity, np.float32)
        self.component_indices = np.pad(table.component_indices, (0, MAX_EXTRA_MESSAGES))
        self.author_ids = np.pad(table.metadata["author_id"], (0, MAX_EXTRA_MESSAGES))
        self.is_common_phrase = np.pad(find_common_phrases(table), (0, MAX_EXTRA_MESSAGES))
        self.text_hashes = table.text_hashes
        self.prompt_indices, self.pair_confidences = find_prompts(table)

        positions = self._write_tokens(0, PADDING, table.word_ids, table.shapes, table.lengths)
        self.statistics = compute_word_statistics(
            self.terms[: self.position_count] >> PUNCTUATION_BITS,
            self.shapes[: self.position_count],
            self.message_indices[: self.position_count],
            _assign_documents(table),
            table.suffix_classes,
        )
        self.topic_vectors = np.zeros((message_capacity, self.statistics.topic_vectors.shape[1]), np.float16)
        trigram_counts = self._sort_ngrams()
        self._write_sums(slice(self.message_count), positions, trigram_counts[positions])
        self.answer_rates, self.brevity_rates, self.opener_rates = self._compute_usage_rates(
            positions, find_openers(table)
        )
        first_word_ids = self.terms[self.starts[: self.message_count]] >> PUNCTUATION_BITS
        self.first_word_counts = np.bincount(first_word_ids, minlength=len(self.statistics.counts)).astype(np.int32)
        self.clause_ends, self.clause_starts = self._find_clause_boundaries()

    def get_byte_count(self) -> int:
        """Return the memory that the arrays take."""
        values = [*vars(self).values(), *vars(self.statistics).values()]
        return sum(value.nbytes for value in values if isinstance(value, np.ndarray))

    def encode_words(self, tokens: Sequence[str]) -> NDArray[np.int32]:
        """Return the word id of each token, or `UNKNOWN_WORD_ID`."""
        return self._encode_hashes(hash_words(tokens, exact=self._exact))

    def translate_words(self, other: MessageIndex, word_ids: IntegerArray) -> NDArray[np.int32]:
        """Return this index's id for each of the `other` index's `word_ids`, or `UNKNOWN_WORD_ID`."""
        return self._encode_hashes(other._word_hashes[word_ids - FIRST_WORD_ID])

    def _encode_hashes(self, hashes: NDArray[np.uint32]) -> NDArray[np.int32]:
        indices = np.minimum(self._word_hashes.searchsorted(hashes), len(self._word_hashes) - 1)
        return np.where(self._word_hashes[indices] == hashes, indices + FIRST_WORD_ID, UNKNOWN_WORD_ID).astype(np.int32)

    def get_messages(self, positions: IntegerArray) -> NDArray[np.intp]:
        """Return the index of the message at each position."""
        return self.message_indices.take(positions).astype(np.intp)

    def get_word_ids(self, positions: IntegerArray) -> NDArray[np.intp]:
        """Return the id of the word at each position."""
        return self.terms.take(positions).astype(np.intp) >> PUNCTUATION_BITS

    def get_word_hashes(self, positions: IntegerArray) -> NDArray[np.uint32]:
        """Return the hash of the word at each position. It is arbitrary for a boundary or an unknown word."""
        return self._word_hashes.take(self.get_word_ids(positions) - FIRST_WORD_ID, mode="clip")

    def clear_extra_messages(self) -> None:
        """Zero every value that `set_extra_messages` has written."""
        for by_position in (self.terms, self.shapes, self.message_indices, self._cumulative_sums[1:]):
            by_position[self.position_count :].fill(0)
        for by_message in (
            self.starts,
            self.ends,
            self.familiarity,
            self.specificity_sums,
            self.component_indices,
            self.author_ids,
            self.topic_vectors,
        ):
            by_message[self.message_count :].fill(0)

    def set_extra_messages(self, messages: Sequence[tuple[Sequence[str], int, int]]) -> range:
        """Replace the extra messages with those (tokens, author id, component index) that fit. Return their indices.

        An extra message can be spliced with sampled ones, but is in no statistic and is found by no n-gram search.
        """
        lengths = np.array([len(tokens) for tokens, _, _ in messages[:MAX_EXTRA_MESSAGES]], np.int32)
        lengths = lengths[(lengths + 1).cumsum() <= _MAX_EXTRA_POSITIONS]
        indices = slice(self.message_count, self.message_count + len(lengths))
        self.clear_extra_messages()
        if len(lengths):
            token_lists, self.author_ids[indices], self.component_indices[indices] = zip(
                *messages[: len(lengths)], strict=True
            )
            tokens = [token for token_list in token_lists for token in token_list]
            positions = self._write_tokens(
                indices.start, self.position_count, self.encode_words(tokens), compute_shapes(tokens), lengths
            )
            self._write_sums(indices, positions, self.count_ngrams(*self.get_ngram_terms(positions, MAX_NGRAM_ORDER)))
        return range(indices.start, indices.stop)

    def get_ngram_terms(self, positions: IntegerArray, order: int) -> list[IntegerArray]:
        """Return the terms of the n-grams that start at `positions`, as one array for each of the `order` columns."""
        return [self.terms[positions + offset] for offset in range(order)]

    def find_ngrams(self, *terms: IntegerArray) -> tuple[IntegerArray, IntegerArray]:
        """Return the range of `sorted_positions` at which each n-gram starts. Each argument is one column."""
        keys = _pack_ngrams(terms)
        key_range = 1 << _TERM_BITS * (MAX_NGRAM_ORDER - len(terms))
        # Searching in ascending order avoids most cache misses.
        order, bounds = keys.argsort(None), np.empty((2, keys.size), np.intp)
        ascending_keys = keys.take(order)
        bounds[0][order] = self._sorted_keys.searchsorted(ascending_keys)
        bounds[1][order] = self._sorted_keys.searchsorted(ascending_keys + key_range)
        return bounds[0].reshape(keys.shape), bounds[1].reshape(keys.shape)

    def find_words(self, word_ids: IntegerArray) -> tuple[IntegerArray, IntegerArray]:
        """Return the range of `sorted_positions` at which each word occurs, with any punctuation."""
        return self._word_offsets[word_ids], self._word_offsets[word_ids + 1]

    def count_ngrams(self, *terms: IntegerArray) -> IntegerArray:
        """Return how often each n-gram occurs in the sampled messages. Each argument is one column."""
        low, high = self.find_ngrams(*terms)
        return high - low

    def sum_spans(self, starts: IntegerArray, ends: IntegerArray) -> FloatArray:
        """Return an array of shape (field, span) with the sums of the per-token values over each span."""
        fields = self._cumulative_sums[ends] - self._cumulative_sums[starts] >> _FIELD_SHIFTS
        fields &= _FIELD_MASKS
        sums: FloatArray = fields.astype(np.int32).astype(np.float32)
        sums /= _FIELD_SCALES
        return sums

    def _write_tokens(
        self, first_index: int, first_position: int, word_ids: IntegerArray, shapes: IntegerArray, lengths: IntegerArray
    ) -> IntegerArray:
        """Lay out messages from `first_position` on, and return the positions of their tokens."""
        ends = first_position + (lengths + 1).cumsum() - 1
        indices = np.arange(first_index, first_index + len(lengths), dtype=np.int32)
        self.starts[indices], self.ends[indices] = ends - lengths, ends
        self.message_indices[first_position : ends[-1] + 1] = np.repeat(indices, lengths + 1)
        positions = expand_ranges(ends - lengths, lengths).astype(np.intp)
        self.terms[positions] = word_ids << PUNCTUATION_BITS | shapes & PUNCTUATION_MASK
        self.shapes[positions] = shapes
        return positions

    def _sort_ngrams(self) -> IntegerArray:
        """Sort the positions by the trigram that starts there, and return the count of that trigram by position."""
        count = self.position_count
        keys = _pack_ngrams([self.terms[offset : count + offset] for offset in range(MAX_NGRAM_ORDER)])
        # The leading boundaries are left out, except for the one that precedes the first message.
        self.sorted_positions = keys[PADDING - 1 :].argsort().astype(np.int32) + (PADDING - 1)
        self._sorted_keys = keys[self.sorted_positions]
        word_terms = np.arange(len(self.statistics.counts) + 1) << PUNCTUATION_BITS
        self._word_offsets = self._sorted_keys.searchsorted(_pack_ngrams([word_terms])).astype(np.int32)
        run_starts = np.flatnonzero(self._sorted_keys[1:] != self._sorted_keys[:-1]).astype(np.int32) + 1
        run_lengths = np.diff(run_starts, prepend=0, append=len(self._sorted_keys)).astype(np.int32)
        trigram_counts = np.zeros(count, np.int32)
        trigram_counts[self.sorted_positions] = np.repeat(run_lengths, run_lengths)
        return trigram_counts

    def _write_sums(self, indices: slice, positions: IntegerArray, trigram_counts: IntegerArray) -> None:
        """Fill the cumulative sums and the per-message summaries of the messages at `indices`."""
        statistics, starts, ends = self.statistics, self.starts[indices], self.ends[indices]
        first, last = int(starts[0]), int(ends[-1])
        word_ids = (self.terms[positions] >> PUNCTUATION_BITS).astype(np.intp)
        topicality = statistics.specificity * statistics.burstiness
        # A trigram that runs past the boundary says nothing about its message.
        familiarity = np.log(np.maximum(trigram_counts, 1), dtype=np.float32) * (self.terms[positions + 1] != 0)
        word_values = _pack_field(statistics.specificity, SPECIFICITY) | _pack_field(topicality, TOPICALITY)
        word_values |= _pack_field(statistics.start_rates, CLAUSE_STARTS)[statistics.syntax_ids]
        if self._hole_word_id != UNKNOWN_WORD_ID:
            word_values[self._hole_word_id] |= 1 << _FIELD_SHIFTS[HOLES, 0]
        values = word_values[word_ids]
        values |= _pack_field(familiarity, FAMILIARITY)
        values[self.shapes[positions] & DELIMITER != 0] |= 1 << _FIELD_SHIFTS[DELIMITERS, 0]
        sums = self._cumulative_sums[first : last + 2]
        sums[1:] = 0
        sums[positions + (1 - first)] = values
        np.cumsum(sums, out=sums)
        lengths = ends - starts
        token_starts = lengths.cumsum() - lengths
        self.familiarity[indices] = np.add.reduceat(familiarity, token_starts) / np.maximum(lengths - 1, 1)
        self.specificity_sums[indices] = np.add.reduceat(statistics.specificity[word_ids], token_starts)

        topical = np.flatnonzero(statistics.topic_rows[word_ids])
        messages = self.message_indices[positions[topical]].astype(np.intp) - (indices.start or 0)
        rows, weights = statistics.topic_rows[word_ids[topical]].astype(np.intp), topicality[word_ids[topical]]
        components = [np.bincount(messages, axis[rows] * weights, len(starts)) for axis in statistics.topic_vectors.T]
        self.topic_vectors[indices] = normalize_vectors(np.array(components, np.float32).T)

    def _compute_usage_rates(self, positions: IntegerArray, is_opener: NDArray[np.bool_]) -> list[FloatArray]:
        """Return by syntax id the log ratio of a word's use in answers, short messages and openers to all its use."""
        syntax_ids = self.statistics.syntax_ids[self.terms[positions] >> PUNCTUATION_BITS]
        lengths = (self.ends - self.starts)[: self.message_count]
        id_count = len(self.statistics.start_rates)
        expected = np.bincount(syntax_ids, minlength=id_count) + _USAGE_PRIOR_COUNT
        rates = []
        for message_weights in (np.square(self.pair_confidences) + 1e-3, 1 / (lengths + 1), is_opener + 1e-3):
            weights = np.repeat(np.asarray(message_weights, np.float32), lengths)
            observed = np.bincount(syntax_ids, weights, id_count) / weights.mean() + _USAGE_PRIOR_COUNT
            rates.append(np.log(observed / expected, dtype=np.float32))
        return rates

    def _find_clause_boundaries(self) -> tuple[IntegerArray, IntegerArray]:
        """Return the positions at which a short head can end, and those at which a short tail can start."""
        positions = np.flatnonzero(self.is_clause_boundary(np.arange(PADDING, self.position_count))) + PADDING
        messages = self.message_indices[positions]
        head_lengths, tail_lengths = positions - self.starts[messages], self.ends[messages] - positions
        return (
            positions[(head_lengths > 0) & (head_lengths <= _MAX_CLAUSE_LENGTH)].astype(np.int32),
            positions[(tail_lengths > 0) & (tail_lengths <= _MAX_CLAUSE_LENGTH)].astype(np.int32),
        )

    def is_clause_boundary(self, positions: IntegerArray) -> NDArray[np.bool_]:
        """Tell whether each position is at a message's edge, after punctuation, or before a typical first word."""
        syntax_ids, previous = self.statistics.syntax_ids[self.get_word_ids(positions)], positions - 1
        starts_clause = self.statistics.start_rates.take(syntax_ids) >= _MIN_CLAUSE_START_RATE
        return starts_clause | (self.terms[previous] == 0) | (self.shapes[previous] & (PUNCTUATION_MASK | SYMBOL) != 0)


def _pack_field(values: FloatArray, field: int) -> NDArray[np.uint64]:
    packed: NDArray[np.uint64] = np.rint(values * _FIELD_SCALES[field, 0]).astype(np.uint64) << _FIELD_SHIFTS[field, 0]
    return packed


def _pack_ngrams(terms: Sequence[IntegerArray]) -> NDArray[np.int64]:
    """Return the lowest sort key of a trigram that starts with each n-gram."""
    keys = terms[0].astype(np.int64)
    for column in terms[1:]:
        keys <<= _TERM_BITS
        keys |= column
    keys <<= _TERM_BITS * (MAX_NGRAM_ORDER - len(terms))
    return keys


def _assign_documents(table: MessageTable) -> IntegerArray:
    """Group the messages that one author wrote within one window of the conversation, which tend to share a topic."""
    _, author_indices = np.unique(table.metadata["author_id"], return_inverse=True)
    window_indices = np.arange(len(author_indices)) // _MESSAGES_PER_DOCUMENT
    return np.unique(window_indices * len(author_indices) + author_indices, return_inverse=True)[1]
