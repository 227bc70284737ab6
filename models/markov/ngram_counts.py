"""N-gram counts as sorted arrays. Ingestion, deletion and verification all count through this module.

A row holds an n-gram of five token ids, its count, and the XOR of the indices of the messages that contain it. One
n-gram starts at each position of `START t1 … tn`, padded with `END`. Rows are sorted, so the rows that share their
first k tokens are contiguous and form the order-k distribution of that state. If the count is 1, the XOR is the index
of the only message that contains the n-gram.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

END, START, FIRST_TOKEN_ID = 0, 1, 2
NGRAM_SIZE = 5
MAX_ORDER = NGRAM_SIZE - 1

# The capacity of one segment. Token ids and message indices are 16 bits wide.
MAX_VOCABULARY_SIZE = 2**16 - FIRST_TOKEN_ID
MAX_SEGMENT_MESSAGES = 2**16
MAX_SEGMENT_TOKENS = 800_000

# Big-endian, so that byte order equals numeric order in both NumPy and SQLite.
TOKEN_ID = np.dtype(">u2")
NGRAM_ROW = np.dtype([("token_ids", TOKEN_ID, NGRAM_SIZE), ("count", ">i4"), ("message_index", TOKEN_ID)])
NGRAM_KEY = np.dtype(f"S{TOKEN_ID.itemsize * NGRAM_SIZE}")
_ROW_KEY_VIEW = np.dtype({"names": ["key"], "formats": [NGRAM_KEY], "itemsize": NGRAM_ROW.itemsize})
_ROW_PARTS = np.dtype([("prefix", ">u8"), ("last_token_id", TOKEN_ID), ("count", ">i4"), ("message_index", TOKEN_ID)])
_ROW_BYTES = np.dtype(f"S{NGRAM_ROW.itemsize}")

type NgramRows = NDArray[np.void]
type NgramKeys = NDArray[np.bytes_]
type IntegerArray = NDArray[np.integer[Any]]


def count_ngrams(token_ids: IntegerArray, lengths: IntegerArray, message_indices: IntegerArray) -> NgramRows:
    """Return the sorted rows of messages, given their concatenated `token_ids`, and their lengths and indices."""
    padded_lengths = lengths.astype(np.int64) + NGRAM_SIZE
    padded = np.zeros(padded_lengths.sum() + NGRAM_SIZE, TOKEN_ID)
    padded[padded_lengths.cumsum() - padded_lengths] = START
    padded[np.arange(len(token_ids)) + np.repeat(np.arange(len(lengths)) * NGRAM_SIZE + 1, lengths)] = token_ids
    positions = padded.view(np.uint16).nonzero()[0]

    # NumPy sorts 64-bit integers with SIMD, so the 80-bit n-grams are sorted in two passes. The first is by the first
    # four tokens, read through an overlapping view. The second is by their rank, the fifth token and the message.
    prefixes = np.ndarray(len(padded) - MAX_ORDER, ">u8", padded, strides=padded.strides)[positions].astype(np.uint64)
    suffixes = padded[positions + MAX_ORDER].astype(np.uint32) << 16 | np.repeat(
        message_indices.astype(np.uint16), lengths + 1
    )
    order = prefixes.argsort()
    prefixes = prefixes[order]
    sort_keys = _mark_run_starts(prefixes).cumsum(dtype=np.uint64) << 32 | suffixes[order]
    sort_keys.sort()

    run_starts = _mark_run_starts(sort_keys >> 16).nonzero()[0]
    rows = np.empty(len(run_starts), _ROW_PARTS)
    rows["prefix"] = prefixes[run_starts]
    rows["last_token_id"] = sort_keys[run_starts] >> 16
    rows["count"] = np.append(run_starts[1:], len(order)) - run_starts
    rows["message_index"] = np.bitwise_xor.reduceat(sort_keys.astype(np.uint16), run_starts)
    return rows.view(NGRAM_ROW)


def _mark_run_starts(values: NDArray[np.uint64]) -> NDArray[np.bool_]:
    is_run_start = np.ones(len(values), bool)
    is_run_start[1:] = values[1:] != values[:-1]
    return is_run_start


def negate_counts(rows: NgramRows) -> NgramRows:
    """Return the delta that removes `rows`. The XOR field is its own inverse."""
    delta = rows.view(_ROW_BYTES).copy().view(NGRAM_ROW)
    delta["count"] *= -1
    return delta


def merge_counts(rows: NgramRows, delta: NgramRows) -> NgramRows:
    """Return `rows` plus `delta`, without the rows whose count becomes zero."""
    if not len(rows):
        return delta
    keys, delta_keys = get_ngram_keys(rows), get_ngram_keys(delta)
    indices = keys.searchsorted(delta_keys)
    is_existing = keys[np.minimum(indices, len(rows) - 1)] == delta_keys
    # NumPy copies byte strings many times faster than structured elements.
    merged = rows.view(_ROW_BYTES).copy().view(NGRAM_ROW)
    merged["count"][indices[is_existing]] += delta["count"][is_existing]
    merged["message_index"][indices[is_existing]] ^= delta["message_index"][is_existing]
    extended = merged.view(_ROW_BYTES)
    if not is_existing.all():
        extended = np.insert(extended, indices[~is_existing], delta.view(_ROW_BYTES)[~is_existing])
    result: NgramRows = extended[extended.view(NGRAM_ROW)["count"] != 0].view(NGRAM_ROW)
    return result


def get_ngram_keys(rows: NgramRows) -> NgramKeys:
    """Return a view of the sort key of each row."""
    return rows.view(_ROW_KEY_VIEW)["key"]


def get_prefix_bounds(prefix: Sequence[int]) -> tuple[bytes, bytes]:
    """Return the lower and upper bound of the rows that start with the token ids in `prefix`."""
    packed = struct.pack(f">{len(prefix)}H", *prefix)
    return packed.ljust(NGRAM_KEY.itemsize, b"\0"), packed.ljust(NGRAM_ROW.itemsize, b"\xff")


def slice_rows(rows: NgramRows, lower_bound: bytes, upper_bound: bytes) -> NgramRows:
    """Return the rows between two bounds from `get_prefix_bounds`."""
    keys = rows.view(_ROW_BYTES)
    return rows[keys.searchsorted(lower_bound) : keys.searchsorted(upper_bound)]
