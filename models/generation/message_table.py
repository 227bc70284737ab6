"""A sample of a voice's messages as flat arrays in conversation order, with one vocabulary and no text."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.generation.token_shapes import MENTION, compute_shapes, compute_suffix_classes
from models.generation.word_statistics import FIRST_WORD_ID
from models.markov.batch import Batch
from models.markov.ngram_counts import IntegerArray
from models.text.tokens import EXACT_HASH_BITS, compute_lookup_key

_TEXT_HASH_MULTIPLIER = 0x9E3779B97F4A7C15


class SampledRange(NamedTuple):
    """Consecutively stored messages of one segment. `segment_index` is an index into `Voice.segments`."""

    segment_index: int
    component_index: int
    record_indices: IntegerArray
    batch: Batch


@dataclass(frozen=True)
class MessageTable:
    """A word is a token in its normalized form, and is identified by its hash."""

    # By word id minus `FIRST_WORD_ID`, ascending.
    word_hashes: NDArray[np.uint32]
    # By word id.
    suffix_classes: NDArray[np.uint16]
    # By token, message after message.
    word_ids: NDArray[np.int32]
    shapes: NDArray[np.uint16]
    # By message. A leading mention is omitted from the tokens, and counted in `omitted_counts`.
    lengths: IntegerArray
    omitted_counts: NDArray[np.uint8]
    text_hashes: NDArray[np.uint64]
    metadata: NDArray[np.void]
    segment_indices: NDArray[np.int32]
    component_indices: NDArray[np.int32]
    record_indices: NDArray[np.uint16]


def hash_words(tokens: Sequence[str], *, exact: bool = False) -> NDArray[np.uint32]:
    """Return the hash of each token's normalized form or, if `exact`, of the token with its spacing."""
    if exact:
        return np.array([zlib.crc32(token.encode()) for token in tokens], np.uint32)
    return _extract_word_hashes(np.array(list(map(compute_lookup_key, tokens)), np.int64))


def build_message_table(ranges: Sequence[SampledRange], *, exact: bool) -> MessageTable:
    """Merge the `ranges`. With `exact`, as for code, tokens that differ in any way are different words."""
    index_by_token: dict[str, int] = {}
    mappings = [
        np.array([index_by_token.setdefault(token, len(index_by_token)) for token in batch.vocabulary], np.int32)
        for *_, batch in ranges
    ]
    tokens = list(index_by_token)
    lookup_keys = np.zeros(len(tokens), np.int64)
    lookup_keys[np.concatenate(mappings)] = np.concatenate([batch.lookup_keys for *_, batch in ranges])
    token_indices = np.concatenate(
        [mapping[sampled.batch.token_indices] for mapping, sampled in zip(mappings, ranges, strict=True)]
    )
    token_hashes = hash_words(tokens, exact=True) if exact else _extract_word_hashes(lookup_keys)
    word_hashes, word_indices = np.unique(token_hashes, return_inverse=True)
    shapes = compute_shapes(tokens)
    # The token with the lowest key represents a word, so that the order of storage has no effect.
    key_order = lookup_keys.argsort()
    representatives = key_order[np.unique(word_indices[key_order], return_index=True)[1]]
    suffix_classes = compute_suffix_classes([tokens[index] for index in representatives.tolist()])

    range_sizes = [len(sampled.batch) for sampled in ranges]
    segment_indices = np.repeat([sampled.segment_index for sampled in ranges], range_sizes).astype(np.int32)
    component_indices = np.repeat([sampled.component_index for sampled in ranges], range_sizes).astype(np.int32)
    metadata = np.concatenate([sampled.batch.metadata for sampled in ranges])
    lengths = np.concatenate([sampled.batch.lengths for sampled in ranges]).astype(np.int32)
    starts = lengths.cumsum(dtype=np.int32) - lengths
    text_hashes = _hash_texts(lookup_keys[token_indices], starts, lengths)

    # History is stored newest first, so storage order only breaks ties.
    message_ids = metadata["message_id"].clip(min=0)
    sort_keys = message_ids, metadata["timestamp"], metadata["thread_id"], segment_indices
    order = np.lexsort(sort_keys)
    starts_with_mention: NDArray[np.bool_] = shapes[token_indices[starts]] & MENTION != 0
    omitted_counts = (starts_with_mention & (lengths > 1)).astype(np.uint8)
    token_indices = token_indices[expand_ranges((starts + omitted_counts)[order], (lengths - omitted_counts)[order])]
    return MessageTable(
        word_hashes=word_hashes,
        suffix_classes=np.concatenate([np.zeros(FIRST_WORD_ID, np.uint16), suffix_classes]),
        word_ids=(word_indices + FIRST_WORD_ID).astype(np.int32)[token_indices],
        shapes=shapes[token_indices],
        lengths=(lengths - omitted_counts)[order],
        omitted_counts=omitted_counts[order],
        text_hashes=text_hashes[order],
        metadata=metadata[order],
        segment_indices=segment_indices[order],
        component_indices=component_indices[order],
        record_indices=np.concatenate([sampled.record_indices for sampled in ranges]).astype(np.uint16)[order],
    )


def expand_ranges(starts: IntegerArray, lengths: IntegerArray) -> NDArray[np.int32]:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    ends = lengths.cumsum(dtype=np.int32)
    expanded = np.repeat((starts - ends + lengths).astype(np.int32), lengths)
    expanded += np.arange(len(expanded), dtype=np.int32)
    return expanded


def hash_text(tokens: Sequence[str]) -> int:
    """Return the value that `MessageTable.text_hashes` has for a message of `tokens`."""
    lookup_keys = np.array(list(map(compute_lookup_key, tokens)), np.int64)
    return int(_hash_texts(lookup_keys, np.zeros(1, int), np.array([len(tokens)]))[0])


def _extract_word_hashes(lookup_keys: IntegerArray) -> NDArray[np.uint32]:
    """Return the part of each lookup key that all spellings of a word share."""
    return (lookup_keys >> EXACT_HASH_BITS).astype(np.uint32)


def _hash_texts(lookup_keys: IntegerArray, starts: IntegerArray, lengths: IntegerArray) -> NDArray[np.uint64]:
    """Hash each message's sequence of lookup keys. Equal texts get equal hashes in every table."""
    multipliers = np.full(lengths.max(), _TEXT_HASH_MULTIPLIER, np.uint64).cumprod()
    products = multipliers[expand_ranges(np.zeros_like(starts), lengths)]
    products *= lookup_keys.view(np.uint64)
    text_hashes: NDArray[np.uint64] = np.add.reduceat(products, starts).view(np.uint64)
    return text_hashes
