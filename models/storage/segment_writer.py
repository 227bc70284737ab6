"""Adding messages to segments and removing them, together with their n-gram counts, vocabulary and totals."""

import json
from collections.abc import Collection, Sequence

import numpy as np

from models.markov.batch import MESSAGE_METADATA, Batch
from models.markov.ngram_counts import (
    MAX_SEGMENT_MESSAGES,
    MAX_SEGMENT_TOKENS,
    MAX_VOCABULARY_SIZE,
    TOKEN_ID,
    IntegerArray,
    NgramRows,
    count_ngrams,
)
from models.storage.blocks import add_counts, delete_all_counts, subtract_counts
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.segments import get_first_message_key
from models.storage.vocabulary import assign_token_ids, zero_fill_all_tokens, zero_fill_tokens

_MESSAGE_COLUMNS = ("key", "source_id", "file_id", *(MESSAGE_METADATA.names or ()), "token_ids")


def append_batch(
    connection: Connection, source_id: int, file_id: int, batch: Batch, *, is_quarantined: bool = False
) -> range:
    """Store a non-empty batch in the source's newest segment or a new one, and return its keys. `file_id` may be 0."""
    segment_id, first_index, allocated_token_id_count = _ensure_segment(
        connection, source_id, batch, is_quarantined=is_quarantined
    )
    vocabulary_ids, new_token_count = assign_token_ids(connection, segment_id, allocated_token_id_count, batch)
    token_ids = vocabulary_ids[batch.token_indices]
    add_counts(connection, segment_id, count_ngrams(token_ids, batch.lengths, np.arange(len(batch)) + first_index))

    packed = token_ids.astype(TOKEN_ID).tobytes()
    end_offsets = (batch.lengths.cumsum() * TOKEN_ID.itemsize).tolist()
    first_key = get_first_message_key(segment_id) + first_index
    message_keys = range(first_key, first_key + len(batch))
    columns = [
        message_keys,
        [source_id] * len(batch),
        [file_id] * len(batch),
        *(batch.metadata[name].tolist() for name in MESSAGE_METADATA.names or ()),
        [packed[start:end] for start, end in zip([0, *end_offsets], end_offsets, strict=False)],
    ]
    values: list[object] = [None] * (len(columns) * len(batch))
    for index, column in enumerate(columns):
        values[index :: len(columns)] = column
    connection.insert_values(f"INSERT OR FAIL INTO messages ({', '.join(_MESSAGE_COLUMNS)})", values, len(columns))
    connection.execute_sql(
        """UPDATE segments SET message_count = message_count + ?1,
           allocated_message_count = allocated_message_count + ?1,
           allocated_token_id_count = allocated_token_id_count + ?2, ingested_token_count = ingested_token_count + ?3
           WHERE id = ?4""",
        (len(batch), new_token_count, len(token_ids), segment_id),
    )
    if file_id:
        _adjust_message_count(connection, "files", file_id, len(batch))
    return message_keys


def remove_messages(connection: Connection, message_keys: Collection[int]) -> None:
    """Remove messages, their counts, and the tokens that no other message uses. Unknown keys are ignored."""
    key_list = (encode_id_list(message_keys),)
    selected_messages = f"FROM messages WHERE key IN {JSON_ID_LIST_SQL}"
    # Aggregated, because the driver reacquires the GIL for each row.
    for segment_id, message_count, keys, sizes, packed_token_ids in connection.fetch_all(
        f"""SELECT key / {MAX_SEGMENT_MESSAGES}, count(*), json_group_array(key), json_group_array(length(token_ids)),
            CAST(group_concat(token_ids, '') AS BLOB) {selected_messages} GROUP BY 1""",
        key_list,
    ):
        if _adjust_message_count(connection, "segments", segment_id, -message_count):
            rows = _count_packed_ngrams(np.array(json.loads(keys)), np.array(json.loads(sizes)), packed_token_ids)
            zero_fill_tokens(connection, segment_id, subtract_counts(connection, segment_id, rows).tolist())
        else:
            delete_all_counts(connection, segment_id)
            zero_fill_all_tokens(connection, segment_id)
    for file_id, message_count in connection.fetch_all(
        f"SELECT file_id, count(*) {selected_messages} AND file_id != 0 GROUP BY 1", key_list
    ):
        _adjust_message_count(connection, "files", file_id, -message_count)
    connection.execute_sql(f"DELETE {selected_messages}", key_list)
    for table in ("deletion_queue", "original_keys"):
        connection.execute_sql(f"DELETE FROM {table} WHERE message_key IN {JSON_ID_LIST_SQL}", key_list)
    connection.set_metadata("erasures", connection.get_metadata("erasures") + 1)


def recount_ngrams(messages: Sequence[tuple[int, bytes]]) -> NgramRows:
    """Return the rows of stored messages of one segment, given as pairs of key and packed token ids."""
    keys, packed_token_ids = zip(*messages, strict=True)
    sizes = np.fromiter(map(len, packed_token_ids), np.int64)
    return _count_packed_ngrams(np.array(keys, np.int64), sizes, b"".join(packed_token_ids))


def _count_packed_ngrams(keys: IntegerArray, sizes: IntegerArray, packed_token_ids: bytes) -> NgramRows:
    token_ids = np.frombuffer(packed_token_ids, TOKEN_ID)
    return count_ngrams(token_ids, sizes // TOKEN_ID.itemsize, keys % MAX_SEGMENT_MESSAGES)


def _ensure_segment(
    connection: Connection, source_id: int, batch: Batch, *, is_quarantined: bool
) -> tuple[int, int, int]:
    """Return the id of a segment with capacity for `batch`, and its counts of allocated messages and token ids."""
    columns = "id, allocated_message_count, allocated_token_id_count"
    rows = connection.fetch_all(
        f"""SELECT {columns} FROM segments
            WHERE id = (SELECT max(id) FROM segments WHERE source_id = ? AND is_quarantined = ?)
            AND allocated_message_count <= ? AND allocated_token_id_count <= ? AND ingested_token_count <= ?""",
        (
            source_id,
            is_quarantined,
            MAX_SEGMENT_MESSAGES - len(batch),
            MAX_VOCABULARY_SIZE - len(batch.vocabulary),
            MAX_SEGMENT_TOKENS - len(batch.token_indices),
        ),
    ) or connection.fetch_all(
        f"INSERT INTO segments (source_id, is_quarantined) VALUES (?, ?) RETURNING {columns}",
        (source_id, is_quarantined),
    )
    [(segment_id, allocated_message_count, allocated_token_id_count)] = rows
    return segment_id, allocated_message_count, allocated_token_id_count


def _adjust_message_count(connection: Connection, table: str, row_id: int, delta: int) -> bool:
    """Add `delta` to the `message_count` of a segment or file. If it becomes zero, delete the row and return False."""
    return not connection.execute_sql(
        f"""UPDATE {table} SET message_count = message_count + :delta WHERE id = :id;
            DELETE FROM {table} WHERE id = :id AND message_count = 0""",
        {"delta": delta, "id": row_id},
    )
