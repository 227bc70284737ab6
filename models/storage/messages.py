"""Reading stored messages with their tokens decoded."""

from collections.abc import Iterator, Sequence
from itertools import batched, groupby
from typing import NamedTuple

from models.markov.segment import MessageRecord
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.message_filter import MessageFilter
from models.storage.segments import fetch_tokens, get_segment_id

_PAGE_SIZE = 5_000


class StoredMessage(NamedTuple):
    """`timestamp` is 0 if unknown, and `file_id` 0 for a message read from Discord."""

    record: MessageRecord
    tokens: list[str]
    timestamp: int
    source_id: int
    file_id: int
    synthetic_id: int | None


def read_messages(reader: Connection, message_filter: MessageFilter) -> Iterator[StoredMessage]:
    """Yield the matching messages in ingestion order."""
    condition, parameters = message_filter.build_where_clause()
    if reader.fetch_scalar("SELECT 1 FROM original_keys LIMIT 1"):
        order = "coalesce((SELECT original_key FROM original_keys WHERE message_key = key), key)"
    else:
        order = "key"
    key_rows = reader.iterate_rows(f"SELECT key FROM messages WHERE {condition} ORDER BY {order}", parameters)
    for message_keys in batched((key for (key,) in key_rows), _PAGE_SIZE, strict=False):
        messages_by_key = {message.record.key: message for message in _read_page(reader, message_keys)}
        # Outside a snapshot, another process can delete a message between the two queries.
        yield from filter(None, map(messages_by_key.get, message_keys))


def _read_page(reader: Connection, message_keys: Sequence[int]) -> Iterator[StoredMessage]:
    rows = reader.fetch_all(
        f"""SELECT key, token_ids, message_id, author_id, (SELECT channel_id FROM sources WHERE id = source_id),
            thread_id, reply_to_id, timestamp, source_id, file_id, iif(message_id < 0, message_id, NULL)
            FROM messages WHERE key IN {JSON_ID_LIST_SQL} ORDER BY key""",
        (encode_id_list(message_keys),),
    )
    for segment_id, segment_rows in groupby(rows, lambda row: get_segment_id(row[0])):
        messages = [(MessageRecord.from_row(*row[:7]), row[7:]) for row in segment_rows]
        tokens_by_id = fetch_tokens(reader, segment_id, set().union(*(record.token_ids for record, _ in messages)))
        for record, other_columns in messages:
            yield StoredMessage(record, [tokens_by_id[token_id] for token_id in record.token_ids], *other_columns)
