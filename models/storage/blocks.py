"""Writing n-gram counts. A segment's sorted rows are stored in blocks, and a change rewrites only the affected ones."""

from itertools import pairwise

import numpy as np

from models.markov.ngram_counts import (
    FIRST_TOKEN_ID,
    NGRAM_KEY,
    NGRAM_ROW,
    TOKEN_ID,
    IntegerArray,
    NgramKeys,
    NgramRows,
    get_ngram_keys,
    merge_counts,
    negate_counts,
)
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list

# The number of rows that fit in a page of 4,096 bytes, of which encryption reserves 32.
MAX_BLOCK_ROWS = 249
_DIRECTORY_ENTRY = np.dtype([("first_ngram", NGRAM_KEY), ("id", ">i8")])


def add_counts(connection: Connection, segment_id: int, rows: NgramRows) -> None:
    _merge_into_blocks(connection, segment_id, rows, get_ngram_keys(rows))


def subtract_counts(connection: Connection, segment_id: int, rows: NgramRows) -> IntegerArray:
    """Subtract `rows` from a segment. Return the token ids that no longer occur in it."""
    # Every occurrence of a token starts an n-gram, so the block at the start of a token's rows shows if any remain.
    token_ids = np.array(sorted(set(rows["token_ids"][:, 0].tolist())))
    token_start_keys = token_ids.astype(TOKEN_ID).view("S2").astype(NGRAM_KEY)
    keys = np.concatenate([get_ngram_keys(rows), token_start_keys])
    is_used = np.zeros(2**16, bool)
    is_used[:FIRST_TOKEN_ID] = True
    is_used[_merge_into_blocks(connection, segment_id, negate_counts(rows), keys)] = True
    unused_ids: IntegerArray = token_ids[~is_used[token_ids]]
    return unused_ids


def delete_all_counts(connection: Connection, segment_id: int) -> None:
    connection.execute_sql("DELETE FROM blocks WHERE segment_id = ?", (segment_id,))


def _merge_into_blocks(connection: Connection, segment_id: int, delta: NgramRows, keys: NgramKeys) -> IntegerArray:
    """Merge `delta` into the blocks that cover `keys`.

    Return the first token id of each row of those blocks, and of the first row of every other block.
    """
    # Aggregated into one row, because the driver reacquires the GIL for each row.
    entries = connection.fetch_scalar(
        "SELECT group_concat(hex(first_ngram) || printf('%016x', id), '') FROM blocks WHERE segment_id = ?",
        (segment_id,),
    )
    directory = np.frombuffer(bytes.fromhex(entries or ""), _DIRECTORY_ENTRY)
    directory = directory[directory["first_ngram"].argsort(kind="stable")]
    is_affected = np.zeros(len(directory), bool)
    rows = delta
    if len(directory):
        is_affected[np.maximum(directory["first_ngram"].searchsorted(keys, "right") - 1, 0)] = True
        removed_blocks = connection.fetch_column(
            f"DELETE FROM blocks WHERE id IN {JSON_ID_LIST_SQL} RETURNING ngram_rows",
            (encode_id_list(directory["id"][is_affected].tolist()),),
        )
        rows = merge_counts(np.frombuffer(b"".join(sorted(removed_blocks)), NGRAM_ROW), delta)
    retained_keys = directory["first_ngram"][~is_affected]
    connection.insert_rows(
        "INSERT OR FAIL INTO blocks (segment_id, first_ngram, ngram_rows)",
        [(segment_id, block[: NGRAM_KEY.itemsize], block) for block in _split_into_blocks(rows, retained_keys)],
    )
    return np.concatenate([rows["token_ids"][:, 0], retained_keys.astype("S2").view(TOKEN_ID)])


def _split_into_blocks(rows: NgramRows, retained_keys: NgramKeys) -> list[bytes]:
    """Split `rows` into evenly filled blocks, none of which spans the first key of a retained block."""
    boundaries = sorted({0, *get_ngram_keys(rows).searchsorted(retained_keys).tolist(), len(rows)})
    data = rows.tobytes()
    blocks = []
    for start, end in pairwise(boundaries):
        block_count = -((start - end) // MAX_BLOCK_ROWS)
        offsets = [
            (start + (end - start) * index // block_count) * NGRAM_ROW.itemsize for index in range(block_count + 1)
        ]
        blocks += [data[start_offset:end_offset] for start_offset, end_offset in pairwise(offsets)]
    return blocks
