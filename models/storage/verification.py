"""Recounting segments from their stored messages to find inconsistencies."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.markov.ngram_counts import TOKEN_ID
from models.storage.connection import Connection
from models.storage.segment_writer import recount_ngrams
from models.storage.segments import get_message_key_range, get_segment_id
from models.storage.vocabulary import IS_ZERO_FILLED_SQL


class Inconsistency(NamedTuple):
    segment_id: int
    description: str


def find_inconsistencies(reader: Connection) -> Iterator[Inconsistency]:
    """Yield each disagreement between the stored messages and the counts, vocabulary or totals."""
    for segment_id in reader.fetch_column(
        """SELECT id FROM segments UNION SELECT DISTINCT segment_id FROM blocks
           UNION SELECT DISTINCT key >> 16 FROM messages"""
    ):
        source_name = reader.fetch_scalar(
            """SELECT coalesce('channel ' || channel_id, 'style ' || style) FROM sources
               WHERE id = (SELECT source_id FROM segments WHERE id = ?)""",
            (segment_id,),
        )
        for description in _check_segment(reader, segment_id):
            yield Inconsistency(
                segment_id, f"{source_name or 'no channel or style'}, segment {segment_id}: {description}"
            )
    for segment_id in map(get_segment_id, find_duplicate_keys(reader)):
        yield Inconsistency(segment_id, f"segment {segment_id}: a message is stored twice")


def find_duplicate_keys(reader: Connection) -> list[int]:
    """Return the newest key of each message that is stored more than once in its source."""
    return reader.fetch_column(
        """SELECT max(key) FROM messages WHERE key NOT IN deletion_queue
           GROUP BY source_id, message_id HAVING count(*) > 1"""
    )


def read_segment_contents(reader: Connection, segment_id: int) -> tuple[list[tuple[int, bytes]], set[int]]:
    """Return the key and packed token ids of each message, and the token ids that are not zero-filled."""
    messages = reader.fetch_all(
        "SELECT key, token_ids FROM messages WHERE key BETWEEN ? AND ?", get_message_key_range(segment_id)
    )
    token_ids = reader.fetch_column(
        f"SELECT token_id FROM vocabulary WHERE segment_id = ? AND NOT {IS_ZERO_FILLED_SQL}", (segment_id,)
    )
    return messages, set(token_ids)


def _check_segment(reader: Connection, segment_id: int) -> Iterator[str]:
    messages, stored_ids = read_segment_contents(reader, segment_id)
    blocks = reader.fetch_all(
        "SELECT first_ngram, ngram_rows FROM blocks WHERE segment_id = ? ORDER BY first_ngram", (segment_id,)
    )
    expected = recount_ngrams(messages).tobytes() if messages else b""
    if b"".join(rows for _, rows in blocks) != expected or not all(rows.startswith(first) for first, rows in blocks):
        yield "the counts differ from a recount"
    used_ids = set(
        np.flatnonzero(np.bincount(np.frombuffer(b"".join(packed for _, packed in messages), TOKEN_ID))).tolist()
    )
    if missing_ids := used_ids - stored_ids:
        yield f"words that messages use are missing ({len(missing_ids):,})"
    if unused_ids := stored_ids - used_ids:
        yield f"words that no message uses are left ({len(unused_ids):,})"
    if reader.fetch_scalar("SELECT message_count FROM segments WHERE id = ?", (segment_id,)) != (len(messages) or None):
        yield "the number of messages is wrong"
