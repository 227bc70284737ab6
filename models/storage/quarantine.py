"""Moving chat messages that an earlier release stored, and the current filter rejects, into quarantined segments.

A quarantined message is in no voice. It can still be exported, deleted and verified, and is not learned twice.
"""

from collections import defaultdict
from itertools import batched, groupby

from models.markov.preprocessing import build_batches
from models.markov.segment import unpack_token_ids
from models.message import Message
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.segment_writer import append_batch, remove_messages
from models.storage.segments import get_message_key_range
from models.text.quarantine import find_texts_to_quarantine
from models.text.tokens import join_tokens

_CHUNK_MESSAGE_COUNT = 1_000
# Release 0.1.0 gave a chat export that was imported as a style the kind "lines". Only its ids distinguish it.
_IS_CHAT_SQL = """CASE (SELECT kind FROM files WHERE id = file_id)
    WHEN 'lines' THEN author_id != 0 OR message_id > 0 WHEN 'chat' THEN 1 ELSE file_id = 0 END"""


def quarantine_messages(connection: Connection) -> None:
    """Apply `find_texts_to_quarantine` to every chat message, with one transaction per segment."""
    for segment_id, source_id in connection.fetch_all("SELECT id, source_id FROM segments WHERE NOT is_quarantined"):
        with connection.open_transaction():
            _quarantine_segment_messages(connection, segment_id, source_id)


def _quarantine_segment_messages(connection: Connection, segment_id: int, source_id: int) -> None:
    # A missing token must not fail the upgrade, because `mimic verify --repair` can only run after it.
    tokens_by_id = defaultdict(
        lambda: "\N{REPLACEMENT CHARACTER}",
        connection.fetch_all(
            "SELECT token_id, CAST(token AS TEXT) FROM vocabulary WHERE segment_id = ?", (segment_id,)
        ),
    )
    rejected_tokens = {}
    messages = connection.fetch_all(
        f"SELECT key, token_ids FROM messages WHERE key BETWEEN ? AND ? AND {_IS_CHAT_SQL}",
        get_message_key_range(segment_id),
    )
    for chunk in batched(messages, _CHUNK_MESSAGE_COUNT, strict=False):
        token_lists = [list(map(tokens_by_id.__getitem__, unpack_token_ids(packed))) for _, packed in chunk]
        for index in find_texts_to_quarantine(list(map(join_tokens, token_lists))):
            rejected_tokens[chunk[index][0]] = token_lists[index]
    if not rejected_tokens:
        return

    # A message in the deletion queue is only removed.
    rows = connection.fetch_all(
        f"""SELECT key, file_id, message_id, author_id, NULL, thread_id, timestamp, reply_to_id FROM messages
            WHERE key IN {JSON_ID_LIST_SQL} AND key NOT IN deletion_queue ORDER BY file_id, key""",
        (encode_id_list(rejected_tokens),),
    )
    new_keys: list[int] = []
    for file_id, file_rows in groupby(rows, lambda row: row[1]):
        for batch in build_batches((Message("", *fields), rejected_tokens[key]) for key, _, *fields in file_rows):
            new_keys += append_batch(connection, source_id, file_id, batch, is_quarantined=True)
    connection.insert_rows(
        "INSERT INTO original_keys", [(key, row[0]) for key, row in zip(new_keys, rows, strict=True)]
    )
    remove_messages(connection, rejected_tokens)
