"""Deleting stored messages: immediately, or through a persistent queue that is processed in chunks."""

import json
import time
from collections.abc import Collection
from itertools import groupby, islice
lazy import asyncio

from models.message import FIRST_SNOWFLAKE
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.message_filter import MessageFilter
from models.storage.segment_writer import remove_messages
from models.storage.segments import get_message_key_range, get_segment_id
from models.storage.vocabulary import delete_zero_filled_tokens
lazy from models.storage.database import Database, Transaction

# These bound the duration of one transaction, which a reply may have to wait for.
DELETION_CHUNK_SIZE = 2_000
_MAX_CHUNK_SEGMENTS = 50


async def delete_messages(tx: Transaction, message_keys: Collection[int]) -> None:
    """Delete messages, their n-gram counts and their unused vocabulary entries, and log their ids."""
    if message_keys:
        await tx.run_function(remove_and_log_messages, message_keys)


def remove_and_log_messages(connection: Connection, message_keys: Collection[int]) -> None:
    connection.execute_sql(
        f"""INSERT INTO deletion_log (entry_id, guild_id, channel_id, style, message_ids)
            SELECT random(), guild_id, channel_id, style, unhex(group_concat(printf('%016x', message_id), ''))
            FROM messages CROSS JOIN sources ON sources.id = source_id
            WHERE key IN {JSON_ID_LIST_SQL} GROUP BY +source_id""",
        (encode_id_list(message_keys),),
    )
    remove_messages(connection, message_keys)


async def select_message_keys(tx: Transaction, message_filter: MessageFilter) -> list[int]:
    condition, parameters = message_filter.build_where_clause()
    message_keys: list[int] = json.loads(
        await tx.fetch_scalar(f"SELECT json_group_array(key) FROM messages WHERE {condition}", parameters)
    )
    return message_keys


async def enqueue_deletion(tx: Transaction, message_filter: MessageFilter) -> int:
    """Add the matching messages to the deletion queue. Return their number."""
    condition, parameters = message_filter.build_where_clause()
    return await tx.run_function(
        Connection.execute_sql,
        f"INSERT OR REPLACE INTO deletion_queue SELECT key FROM messages WHERE {condition}",
        parameters,
    )


async def enqueue_duplicate_deletion(tx: Transaction, message_filter: MessageFilter) -> None:
    """Enqueue the imported duplicates of the matching messages.

    A duplicate has the same id in another source, or no id and the same author and timestamp. It must be in the same
    guild. A source without a guild also counts if the original was read from Discord: a file can claim any id.
    """
    await tx.run_function(_enqueue_duplicates, message_filter)


def _enqueue_duplicates(connection: Connection, message_filter: MessageFilter) -> None:
    if not connection.fetch_scalar("SELECT 1 FROM files LIMIT 1"):
        return
    condition, parameters = message_filter.build_where_clause()
    groups = connection.fetch_all(
        f"""SELECT (SELECT guild_id FROM sources WHERE id = source_id), file_id = 0, count(*), json_group_array(key)
            FROM messages WHERE {condition} AND message_id >= {FIRST_SNOWFLAKE} GROUP BY 1, 2""",
        parameters,
    )
    for guild_id, from_discord, original_count, original_keys in groups:
        # For each source, either scan its ids or look up the originals' ids, whichever is fewer.
        connection.execute_sql(
            """WITH originals AS MATERIALIZED (
                    SELECT key AS original_key, message_id, author_id, timestamp FROM messages
                    WHERE key IN (SELECT value FROM json_each(:original_keys))
                ), candidate_sources AS MATERIALIZED (
                    SELECT id, :original_count > (
                        SELECT sum(message_count) FROM segments WHERE source_id = sources.id
                    ) AS is_small
                    FROM sources WHERE guild_id IN (:group_guild_id, iif(:group_from_discord, 0, NULL))
                    AND EXISTS (SELECT 1 FROM files WHERE source_id = sources.id)
                ), same_id AS (
                    SELECT key FROM messages
                    WHERE source_id IN (SELECT id FROM candidate_sources WHERE is_small)
                    AND +message_id IN (SELECT message_id FROM originals)
                    UNION ALL SELECT key FROM messages
                    WHERE source_id IN (SELECT id FROM candidate_sources WHERE NOT is_small)
                    AND message_id IN (SELECT message_id FROM originals)
                )
                INSERT OR IGNORE INTO deletion_queue
                SELECT key FROM same_id WHERE key NOT IN (SELECT original_key FROM originals)
                UNION ALL SELECT key FROM messages INDEXED BY messages_without_ids
                WHERE message_id < 0 AND author_id != 0
                AND (author_id, timestamp) IN (SELECT author_id, timestamp FROM originals)
                AND +source_id IN (SELECT id FROM candidate_sources)""",
            {
                "group_guild_id": guild_id,
                "group_from_discord": from_discord,
                "original_count": original_count,
                "original_keys": original_keys,
            },
        )


def has_pending_deletions(reader: Connection) -> bool:
    return bool(reader.fetch_scalar("SELECT 1 FROM deletion_queue LIMIT 1"))


async def process_deletion_queue(database: Database, delay_seconds: float = 0) -> None:
    """Delete all enqueued messages, one chunk per transaction. `delay_seconds` lets another process write between."""
    while has_pending_deletions(database.reader):
        async with database.open_transaction(bulk=True) as tx:
            await tx.run_function(_delete_next_chunk)
        await asyncio.sleep(delay_seconds)


def _delete_next_chunk(connection: Connection) -> None:
    queued_keys = connection.fetch_scalar(
        "SELECT json_group_array(message_key) FROM (SELECT message_key FROM deletion_queue ORDER BY 1 LIMIT ?)",
        (_get_chunk_size(connection),),
    )
    keys_by_segment = islice(groupby(json.loads(queued_keys), get_segment_id), _MAX_CHUNK_SEGMENTS)
    remove_and_log_messages(connection, [key for _, keys in keys_by_segment for key in keys])
    connection.execute_sql(
        """DELETE FROM sources WHERE channel_id IS NULL
           AND NOT EXISTS (SELECT 1 FROM segments WHERE source_id = sources.id)"""
    )


def _get_chunk_size(connection: Connection) -> int:
    """Extend the chunk to the first enqueued segment if all of it is enqueued, because that needs no counting."""
    segment_id = get_segment_id(connection.fetch_scalar("SELECT min(message_key) FROM deletion_queue") or 0)
    segment_size = connection.fetch_scalar(
        """SELECT message_count FROM segments WHERE id = ?
           AND message_count = (SELECT count(*) FROM deletion_queue WHERE message_key BETWEEN ? AND ?)""",
        (segment_id, *get_message_key_range(segment_id)),
    )
    return max(DELETION_CHUNK_SIZE, segment_size or 0)


async def complete_pending_deletions(database: Database, delay_seconds: float = 0, timeout: float = 3) -> bool:
    """Process the deletion queue, then truncate the WAL. Return False if a reader blocks that for `timeout` seconds."""
    await process_deletion_queue(database, delay_seconds)
    deadline = time.monotonic() + timeout
    while not await database.truncate_wal():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.05)
    return True


async def compact_database(database: Database, now: float) -> None:
    """Rebuild the file, which releases free pages and removes stale copies of deleted messages' token ids.

    If other processes prevent that, the compaction is not recorded, so the next maintenance run repeats it.
    """
    async with database.open_transaction() as tx:
        erasure_count = tx.reader.get_metadata("erasures")
        await tx.run_function(delete_zero_filled_tokens)
    if await database.run_vacuum():
        async with database.open_transaction() as tx:
            await tx.set_metadata("compacted_erasures", erasure_count)
            await tx.set_metadata("compacted_at", int(now))
    await database.truncate_wal()
