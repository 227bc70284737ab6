"""Rebuilding an inconsistent segment from its stored messages."""

from models.markov.ngram_counts import MAX_VOCABULARY_SIZE
from models.markov.segment import unpack_token_ids
from models.storage.blocks import add_counts, delete_all_counts
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.segment_writer import recount_ngrams
from models.storage.segments import get_message_key_range
from models.storage.verification import find_duplicate_keys, read_segment_contents
from models.storage.vocabulary import zero_fill_tokens
lazy from models.storage.database import Database


async def repair_segment(database: Database, segment_id: int) -> int:
    """Rebuild a segment from its messages. Return how many were deleted as duplicates or for a missing token."""
    async with database.open_transaction() as tx:
        return await tx.run_function(_repair_segment, segment_id)


def _repair_segment(connection: Connection, segment_id: int) -> int:
    first_key, last_key = get_message_key_range(segment_id)
    messages, stored_ids = read_segment_contents(connection, segment_id)
    duplicate_keys = set(find_duplicate_keys(connection))
    intact_messages = [
        (key, packed)
        for key, packed in messages
        if key not in duplicate_keys and stored_ids.issuperset(unpack_token_ids(packed))
    ]
    connection.execute_sql(
        f"DELETE FROM messages WHERE key BETWEEN ? AND ? AND key NOT IN {JSON_ID_LIST_SQL}",
        (first_key, last_key, encode_id_list(key for key, _ in intact_messages)),
    )
    delete_all_counts(connection, segment_id)
    is_quarantined = connection.fetch_scalar(
        "DELETE FROM segments WHERE id = ? RETURNING is_quarantined", (segment_id,)
    )
    if is_quarantined is None:
        # The flag was lost with the row, so the next open applies the quarantine filter again.
        connection.set_metadata("filter_version", 0)
    unused_ids = stored_ids.difference(*(unpack_token_ids(packed) for _, packed in intact_messages))
    zero_fill_tokens(connection, segment_id, list(unused_ids))
    if intact_messages:
        add_counts(connection, segment_id, recount_ngrams(intact_messages))
        # The allocation counts may have been lost, so the segment is marked as full.
        connection.execute_sql(
            """INSERT INTO segments (
                   id, source_id, message_count, allocated_message_count, allocated_token_id_count, is_quarantined
               ) SELECT ?1, max(source_id), count(*), max(key) - ?2 + 1, ?4, ?5
               FROM messages WHERE key BETWEEN ?2 AND ?3""",
            (segment_id, first_key, last_key, MAX_VOCABULARY_SIZE, bool(is_quarantined)),
        )
    return len(messages) - len(intact_messages)
