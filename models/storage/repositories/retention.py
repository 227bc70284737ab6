"""Deleting the messages that are older than a channel's retention period."""

import struct

from models.message import DISCORD_EPOCH, FIRST_SNOWFLAKE, timestamp_to_snowflake
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.deletion import enqueue_deletion
from models.storage.exclusions import ExclusionReason
from models.storage.message_filter import MessageFilter
lazy from models.storage.database import Transaction

EXPIRED_LABEL = "older than `retention_days`"

# An undated message is compared with exclusions as snowflake 0, which this start leaves learnable.
_EXCLUSION_START_ID = 1
_EXPIRED_RANGES_SQL = f"""SELECT channel_id, max(end_id) AS end_id FROM exclusions
    WHERE reason = '{ExclusionReason.ERASED}' AND channel_id != 0 AND author_id = 0 AND start_id = {_EXCLUSION_START_ID}
    GROUP BY channel_id"""


async def enqueue_expired_messages(tx: Transaction, guild_id: int, channel_id: int, cutoff_time: int) -> int:
    """Enqueue the channel's messages from before `cutoff_time` for permanent deletion. Return their number."""
    message_filter = MessageFilter(channel_id=channel_id, before=cutoff_time)
    await tx.run_function(_exclude_messages, guild_id, channel_id, message_filter)
    return await enqueue_deletion(tx, message_filter)


def enqueue_restored_messages(connection: Connection) -> None:
    """Enqueue the messages of a backup that have expired since, which `prune_deletion_log` relies on."""
    connection.execute_sql(
        f"""INSERT OR IGNORE INTO deletion_queue
            SELECT key FROM ({_EXPIRED_RANGES_SQL}) CROSS JOIN sources USING (channel_id)
            CROSS JOIN messages ON source_id = sources.id
            WHERE message_id >= {FIRST_SNOWFLAKE} AND message_id < end_id"""
    )


def prune_deletion_log(connection: Connection) -> None:
    """Delete the log entries of a database or an erasure record that hold only expired Discord ids."""
    end_ids = dict(connection.fetch_all(_EXPIRED_RANGES_SQL))
    entries = connection.iterate_rows(
        f"SELECT entry_id, channel_id, message_ids FROM deletion_log WHERE channel_id IN {JSON_ID_LIST_SQL}",
        (encode_id_list(end_ids),),
    )
    entry_ids = [
        entry_id
        for entry_id, channel_id, packed_ids in entries
        if min(ids := unpack_message_ids(packed_ids)) >= FIRST_SNOWFLAKE and max(ids) < end_ids[channel_id]
    ]
    # The newest row stays, so that its sequence number is not reused.
    connection.execute_sql(
        f"""DELETE FROM deletion_log
            WHERE entry_id IN {JSON_ID_LIST_SQL} AND rowid < (SELECT max(rowid) FROM deletion_log)""",
        (encode_id_list(entry_ids),),
    )


def unpack_message_ids(packed_ids: bytes) -> tuple[int, ...]:
    """Decode the column `deletion_log.message_ids`."""
    return struct.unpack_from(f">{len(packed_ids) // 8}q", packed_ids)


def _exclude_messages(connection: Connection, guild_id: int, channel_id: int, message_filter: MessageFilter) -> None:
    """Extend the channel's one exclusion to the newest matching message, in place of a tombstone for each."""
    condition, parameters = message_filter.build_where_clause()
    connection.execute_sql(
        f"""INSERT OR IGNORE INTO tombstones SELECT message_id, :guild_id, 0 FROM messages
            WHERE {condition} AND timestamp <= {DISCORD_EPOCH}""",
        parameters | {"guild_id": guild_id},
    )
    newest_time = connection.fetch_scalar(f"SELECT max(timestamp) FROM messages WHERE {condition}", parameters) or 0
    if newest_time <= DISCORD_EPOCH:
        return
    scope = (ExclusionReason.ERASED, guild_id, channel_id, 0, _EXCLUSION_START_ID)
    end_ids = connection.fetch_column(
        """DELETE FROM exclusions
           WHERE reason = ? AND guild_id = ? AND channel_id = ? AND author_id = ? AND start_id = ? RETURNING end_id""",
        scope,
    )
    end_id = max([timestamp_to_snowflake(newest_time + 1), *end_ids])
    connection.execute_sql("INSERT INTO exclusions VALUES (?, ?, ?, ?, ?, ?)", (*scope, end_id))
