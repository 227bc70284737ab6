"""Conversion of schema 1's packed tombstones to rows of `timestamp_tombstones`.

Schema 1 stored `-2**62 - 1 - (author_hash << 33 | timestamp << 1 | had_message_id)` among the message ids. For half
of all authors the subtraction overflowed to a float, which keeps `author_hash`, rounds `timestamp` by up to 768
seconds, and loses `had_message_id`.
"""

import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from models.message import FIRST_SNOWFLAKE, MIN_SYNTHETIC_ID, snowflake_to_timestamp
from models.storage.connection import Connection

_BASE = -(2**62) - 1
_MAX_ROUNDING_SECONDS = 769


def unpack_tombstones(connection: Connection) -> None:
    connection.execute_sql(
        """INSERT INTO timestamp_tombstones
           SELECT packed & 1, packed >> 33, (packed >> 1) & 0x7fffffff, (packed >> 1) & 0x7fffffff, guild_id, files_only
           FROM (SELECT ?1 - message_id AS packed, guild_id, files_only FROM tombstones
                 WHERE message_id <= ?1 AND typeof(message_id) = 'integer')""",
        (_BASE,),
    )
    connection.insert_rows("INSERT OR IGNORE INTO timestamp_tombstones", list(_convert_floats(connection)))
    connection.execute_sql("DELETE FROM tombstones WHERE message_id <= ?", (_BASE,))


def _convert_floats(connection: Connection) -> Iterator[Sequence[int]]:
    """Yield the narrowest rows that still exclude every message that a float may have been made from.

    Each deleted message also has a tombstone with its id. A snowflake gives the exact timestamp. A synthetic id gives
    none, so in a guild that has such tombstones the whole rounding range is excluded, up to the end of 0.1.0's use.
    """
    floats = connection.fetch_all(
        "SELECT * FROM tombstones WHERE message_id <= ? AND typeof(message_id) = 'real'", (_BASE,)
    )
    if not floats:
        return
    deletion_times: defaultdict[int, list[int]] = defaultdict(list)
    for message_id, guild_id in connection.iterate_rows(
        "SELECT message_id, guild_id FROM tombstones WHERE message_id >= ? ORDER BY message_id", (FIRST_SNOWFLAKE,)
    ):
        deletion_times[guild_id].append(snowflake_to_timestamp(message_id))
    guilds_with_synthetic_ids = set(
        connection.fetch_column(
            "SELECT DISTINCT guild_id FROM tombstones WHERE message_id BETWEEN ? AND -1", (MIN_SYNTHETIC_ID,)
        )
    )
    now = int(time.time())
    watermark_id = connection.fetch_scalar("SELECT max(watermark_id) FROM channels")
    last_online_time = min(now, snowflake_to_timestamp(watermark_id)) if watermark_id else now

    for value, guild_id, files_only in floats:
        author_hash, doubled_time = divmod(_BASE - int(value), 2**33)
        start_time, end_time = doubled_time // 2 - _MAX_ROUNDING_SECONDS, doubled_time // 2 + _MAX_ROUNDING_SECONDS
        times = deletion_times[guild_id]
        times = times[bisect_left(times, start_time) : bisect_right(times, end_time)]
        exact_times = [timestamp for timestamp in times if _pack_as_float(author_hash, timestamp) == value]
        if exact_times:
            yield 1, author_hash, exact_times[0], exact_times[-1], guild_id, files_only
        else:
            yield 1, author_hash, start_time, min(end_time, now), guild_id, files_only
        if guild_id in guilds_with_synthetic_ids:
            yield (
                0,
                author_hash,
                start_time,
                min(end_time, last_online_time if exact_times else now),
                guild_id,
                files_only,
            )


def _pack_as_float(author_hash: int, timestamp: int) -> float:
    """Repeat SQLite's arithmetic, which converts both operands to floats after an overflow."""
    return float(_BASE) - float(author_hash << 33 | timestamp << 1 | 1)
