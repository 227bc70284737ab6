"""Tombstones, which keep deleted messages from being learned again."""

import json
from collections.abc import Iterable

import numpy as np

from models.markov.batch import Mask, MessageMetadata
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.deletion import enqueue_duplicate_deletion
from models.storage.message_filter import MessageFilter
lazy from models.storage.database import Transaction

# `timestamp_tombstones` stores the author id modulo this prime, not the id itself.
_AUTHOR_HASH_MODULUS = 1_073_741_789
# An upper bound of `end_time - start_time`, which limits the index range of a lookup.
_MAX_RANGE_SECONDS = 2_048
# A source without a guild is subject to the tombstones of every guild.
_SCOPE_CONDITION = "(?1 = 0 OR guild_id IN (0, ?1)) AND files_only <= ?2"


async def add_tombstones(tx: Transaction, message_filter: MessageFilter, *, files_only: bool = False) -> None:
    """Exclude the matching messages from their guild, by id and by author and timestamp, and enqueue their duplicates.

    With `files_only`, they are excluded from imports but can still be learned from Discord.
    """
    condition, parameters = message_filter.build_where_clause()
    scope = "(SELECT guild_id FROM sources WHERE id = source_id), :files_only"
    await tx.execute_sql(
        f"""INSERT OR IGNORE INTO tombstones SELECT message_id, {scope} FROM messages WHERE {condition};
            INSERT OR IGNORE INTO timestamp_tombstones
            SELECT message_id > 0, author_id % {_AUTHOR_HASH_MODULUS}, timestamp, timestamp, {scope}
            FROM messages WHERE {condition} AND author_id != 0 AND timestamp != 0""",
        parameters | {"files_only": files_only},
    )
    await enqueue_duplicate_deletion(tx, message_filter)


async def add_tombstones_for_ids(tx: Transaction, guild_id: int, message_ids: Iterable[int]) -> None:
    """Exclude `message_ids` from a guild, whether or not they are stored."""
    await tx.insert_rows("INSERT OR IGNORE INTO tombstones", [(message_id, guild_id, 0) for message_id in message_ids])


async def add_tombstones_for_synthetic_ids(tx: Transaction, message_filter: MessageFilter) -> None:
    """Exclude the matching messages that have synthetic ids, which stay the same if a file's authors are remapped."""
    condition, parameters = message_filter.build_where_clause()
    await tx.execute_sql(
        f"""INSERT OR IGNORE INTO tombstones SELECT message_id, (SELECT guild_id FROM sources WHERE id = source_id), 0
            FROM messages WHERE {condition} AND +message_id < 0""",
        parameters,
    )


def hash_author_id(author_id: int) -> int:
    return author_id % _AUTHOR_HASH_MODULUS


def get_erased_times(reader: Connection, guild_id: int, start_time: int, end_time: int) -> list[tuple[int, int]]:
    """Return the author hash and timestamp of each message with an id that a file must not add to a guild."""
    return reader.fetch_all(
        f"""SELECT author_hash, start_time FROM timestamp_tombstones
            WHERE had_message_id = 1 AND {_SCOPE_CONDITION} AND start_time BETWEEN ?3 AND ?4""",
        (guild_id, True, start_time, end_time),
    )


def has_tombstone(reader: Connection, message_id: int) -> bool:
    return bool(reader.fetch_scalar("SELECT 1 FROM tombstones WHERE message_id = ?", (message_id,)))


def find_tombstoned_messages(
    connection: Connection, guild_id: int, metadata: MessageMetadata, *, from_file: bool
) -> Mask:
    """Return which messages match a tombstone that applies to `guild_id`."""
    message_ids = metadata["message_id"]
    if not connection.fetch_scalar("SELECT 1 FROM tombstones LIMIT 1"):
        return np.zeros(len(metadata), bool)
    matching_ids = connection.fetch_scalar(
        f"""SELECT json_group_array(message_id) FROM tombstones
            WHERE {_SCOPE_CONDITION} AND message_id IN {JSON_ID_LIST_SQL}""",
        (guild_id, from_file, encode_id_list(message_ids.tolist())),
    )
    mask = np.isin(message_ids, json.loads(matching_ids))
    is_identifiable = (metadata["author_id"] != 0) & (metadata["timestamp"] != 0)
    for had_message_id, is_counterpart in ((1, message_ids < 0), (0, message_ids > 0)):
        if not connection.fetch_scalar(
            "SELECT 1 FROM timestamp_tombstones WHERE had_message_id = ? LIMIT 1", (had_message_id,)
        ):
            continue
        indices = np.flatnonzero(is_counterpart & is_identifiable)
        pairs = np.column_stack([metadata["author_id"][indices] % _AUTHOR_HASH_MODULUS, metadata["timestamp"][indices]])
        matching_pairs = connection.fetch_scalar(
            f"""SELECT json_group_array(key) FROM json_each(?3) WHERE EXISTS (
                    SELECT 1 FROM timestamp_tombstones WHERE had_message_id = ?4 AND author_hash = value ->> 0
                    AND start_time BETWEEN (value ->> 1) - {_MAX_RANGE_SECONDS} AND value ->> 1
                    AND end_time >= value ->> 1 AND {_SCOPE_CONDITION})""",
            (guild_id, from_file, json.dumps(pairs.tolist()), had_message_id),
        )
        mask[indices[json.loads(matching_pairs)]] = True
    return mask
