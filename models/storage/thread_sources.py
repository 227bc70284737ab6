"""Sources that were created for a thread, because a CSV or TXT export does not show that its id is a thread's."""

import numpy as np

from models.markov.batch import MESSAGE_METADATA
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.exclusions import find_excluded_messages
from models.storage.file_copies import delete_copies_within_source
from models.storage.sources import IngestionTarget, ensure_source
lazy from models.storage.database import Transaction


def get_thread_parent_ids(reader: Connection) -> dict[int, int]:
    """Return the parent channel of each thread that has stored messages."""
    rows = reader.fetch_all(
        """SELECT threads.thread_id, channel_id FROM (
               SELECT thread_id, max(key) AS last_key FROM messages WHERE thread_id != 0 GROUP BY thread_id
           ) AS threads CROSS JOIN messages ON key = last_key CROSS JOIN sources ON sources.id = source_id
           WHERE channel_id IS NOT NULL AND channel_id != threads.thread_id"""
    )
    return dict(rows)


def get_unassigned_channel_ids(reader: Connection) -> list[int]:
    """Return the imported channels that belong to no known guild. Each can be a thread."""
    return reader.fetch_column(
        """SELECT channel_id FROM sources WHERE guild_id = 0 AND channel_id IS NOT NULL
           AND id IN (SELECT source_id FROM segments)"""
    )


async def merge_thread_source(tx: Transaction, guild_id: int, thread_id: int, parent_id: int) -> bool:
    """Move the messages that are stored under `thread_id` to its parent channel. Return False if there are none.

    Messages that the parent already has or excludes are enqueued for deletion, which the caller must complete.
    """
    return await tx.run_function(_merge_thread_source, guild_id, thread_id, parent_id)


def _merge_thread_source(connection: Connection, guild_id: int, thread_id: int, parent_id: int) -> bool:
    old_source_id = connection.fetch_scalar(
        "SELECT id FROM sources WHERE channel_id = ? AND id IN (SELECT source_id FROM segments)", (thread_id,)
    )
    if not old_source_id:
        return False
    source_id = ensure_source(connection, IngestionTarget(parent_id, guild_id=guild_id)).source_id
    _enqueue_excluded_messages(connection, old_source_id, guild_id, parent_id)
    connection.execute_sql(
        """INSERT OR IGNORE INTO deletion_queue SELECT key FROM messages AS moved WHERE source_id = :old_id
           AND EXISTS (SELECT 1 FROM messages WHERE source_id = :new_id AND message_id = moved.message_id);
           UPDATE messages SET source_id = :new_id, thread_id = :thread_id WHERE source_id = :old_id;
           UPDATE segments SET source_id = :new_id WHERE source_id = :old_id;
           UPDATE OR IGNORE files SET source_id = :new_id WHERE source_id = :old_id""",
        {"old_id": old_source_id, "new_id": source_id, "thread_id": thread_id},
    )
    delete_copies_within_source(connection, source_id, thread_id)
    return True


def _enqueue_excluded_messages(connection: Connection, source_id: int, guild_id: int, channel_id: int) -> None:
    columns = ", ".join(MESSAGE_METADATA.names or ())
    rows = connection.fetch_all(f"SELECT key, {columns} FROM messages WHERE source_id = ?", (source_id,))
    keys, metadata = np.array([row[0] for row in rows]), np.array([row[1:] for row in rows], MESSAGE_METADATA)
    for mask in find_excluded_messages(connection, guild_id, channel_id, metadata, from_file=True).values():
        connection.execute_sql(
            f"INSERT OR IGNORE INTO deletion_queue SELECT key FROM messages WHERE key IN {JSON_ID_LIST_SQL}",
            (encode_id_list(keys[mask].tolist()),),
        )
