"""Writing a segment's vocabulary, the only table that contains members' text.

SQLite leaves copies of the rows that it moves between pages, even with `secure_delete`. So rows are only appended or
zero-filled in place, and no index contains the token.
"""

import json

import numpy as np

from models.markov.batch import Batch
from models.markov.ngram_counts import FIRST_TOKEN_ID, IntegerArray
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list

# Has the same encoded size as every value of `compute_lookup_key`.
ZERO_FILLED_LOOKUP_KEY = 1 << 46
IS_ZERO_FILLED_SQL = "token = zeroblob(length(token))"
# Each row keeps its size, so SQLite overwrites it in place and does not move it.
_ZERO_FILL_SQL = (
    f"UPDATE vocabulary SET lookup_key = {ZERO_FILLED_LOOKUP_KEY}, {IS_ZERO_FILLED_SQL} WHERE segment_id = ?"
)


def assign_token_ids(
    connection: Connection, segment_id: int, allocated_count: int, batch: Batch
) -> tuple[IntegerArray, int]:
    """Return the token id of each entry of `batch.vocabulary`, and the number of entries added to the segment.

    `allocated_count` is the number of token ids that the segment has allocated so far.
    """
    token_ids = np.zeros(len(batch.vocabulary), np.uint16)
    if allocated_count:
        existing_ids = json.loads(
            connection.fetch_scalar(
                f"""SELECT json_group_object(CAST(token AS TEXT), token_id) FROM vocabulary
                    WHERE segment_id = ? AND lookup_key IN {JSON_ID_LIST_SQL}""",
                (segment_id, encode_id_list(np.sort(batch.lookup_keys).tolist())),
            )
        )
        token_ids[:] = [existing_ids.get(token, 0) for token in batch.vocabulary]
    new_indices = np.flatnonzero(token_ids == 0)
    # In lookup key order, the rows are appended to both indexes of a new segment, which is 40% faster.
    new_indices = new_indices[batch.lookup_keys[new_indices].argsort(kind="stable")]
    token_ids[new_indices] = np.arange(len(new_indices)) + FIRST_TOKEN_ID + allocated_count
    values: list[object] = [segment_id] * (4 * len(new_indices))
    values[1::4] = token_ids[new_indices].tolist()
    values[2::4] = batch.lookup_keys[new_indices].tolist()
    values[3::4] = [batch.vocabulary[index].encode() for index in new_indices.tolist()]
    connection.insert_values("INSERT OR FAIL INTO vocabulary (segment_id, token_id, lookup_key, token)", values, 4)
    return token_ids, len(new_indices)


def zero_fill_tokens(connection: Connection, segment_id: int, token_ids: list[int]) -> None:
    connection.execute_sql(
        f"{_ZERO_FILL_SQL} AND token_id IN {JSON_ID_LIST_SQL}", (segment_id, encode_id_list(token_ids))
    )


def zero_fill_all_tokens(connection: Connection, segment_id: int) -> None:
    connection.execute_sql(_ZERO_FILL_SQL, (segment_id,))


def delete_zero_filled_tokens(connection: Connection) -> None:
    """Delete the zero-filled rows. This moves other rows, so a vacuum must follow."""
    connection.execute_sql(
        f"DELETE FROM vocabulary WHERE lookup_key = ? AND {IS_ZERO_FILLED_SQL}", (ZERO_FILLED_LOOKUP_KEY,)
    )
