"""The ranges of stored messages that are still to be compared with Discord, and the files that this covers."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from models.message import FIRST_SNOWFLAKE, MAX_ID
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
lazy from models.storage.database import Transaction

# A channel id and a thread id, which is 0 for the channel itself.
type HistoryKey = tuple[int, int]

_FILE_IDS_SQL = f"""SELECT file_id FROM messages WHERE source_id = (SELECT id FROM sources WHERE channel_id = ?)
    AND message_id IN {JSON_ID_LIST_SQL}"""


class RecheckRange(NamedTuple):
    """The ids in `range(start_id, end_id)` of one channel or thread. A recheck lowers `end_id` page by page."""

    channel_id: int
    thread_id: int
    start_id: int
    end_id: int
    pass_number: int


def build_history_condition(thread_id: int) -> str:
    """Return the condition for the messages of `:thread_id` in `:channel_id`, written to use the better index."""
    in_channel = "source_id = (SELECT id FROM sources WHERE channel_id = :channel_id) AND thread_id = :thread_id"
    return f"+{in_channel} AND thread_id != 0" if thread_id else in_channel


def get_newest_stored_id(connection: Connection, channel_id: int, thread_id: int, end_id: int = MAX_ID) -> int:
    """Return the highest stored snowflake below `end_id` in a channel or thread, or 0."""
    newest_id = connection.fetch_scalar(
        f"""SELECT message_id FROM messages WHERE {build_history_condition(thread_id)}
            AND message_id >= {FIRST_SNOWFLAKE} AND message_id < :end_id ORDER BY message_id DESC LIMIT 1""",
        {"channel_id": channel_id, "thread_id": thread_id, "end_id": end_id},
    )
    return int(newest_id or 0)


def find_newest_stored_ids(reader: Connection, channel_ids: Collection[int]) -> dict[HistoryKey, int]:
    """Return the highest stored snowflake of each of `channel_ids` and of their threads. Scans all thread messages."""
    newest_ids = {(channel_id, 0): get_newest_stored_id(reader, channel_id, 0) for channel_id in channel_ids}
    thread_rows = reader.fetch_all(
        f"""SELECT channel_id, thread_id, max(message_id)
            FROM messages INDEXED BY messages_by_thread CROSS JOIN sources ON sources.id = source_id
            WHERE thread_id != 0 AND message_id >= {FIRST_SNOWFLAKE} AND +channel_id IN {JSON_ID_LIST_SQL}
            GROUP BY thread_id, channel_id""",
        (encode_id_list(channel_ids),),
    )
    newest_ids |= {(channel_id, thread_id): newest_id for channel_id, thread_id, newest_id in thread_rows}
    return {key: newest_id for key, newest_id in newest_ids.items() if newest_id}


async def schedule_ranges(tx: Transaction, newest_ids: Mapping[HistoryKey, int]) -> None:
    """Schedule each history from its start to `newest_ids[key]`.

    The oldest unfinished range of a history keeps its pass number, so frequent restarts cannot starve old messages.
    """
    await tx.run_function(_schedule_ranges, newest_ids)


def _schedule_ranges(connection: Connection, newest_ids: Mapping[HistoryKey, int]) -> None:
    pass_number = (connection.fetch_scalar("SELECT max(pass_number) FROM recheck_ranges") or 0) + 1
    ranges = []
    for key, newest_id in newest_ids.items():
        rows = connection.fetch_all(
            "DELETE FROM recheck_ranges WHERE channel_id = ? AND thread_id = ? RETURNING *", key
        )
        bounds = [(0, newest_id + 1)]
        if rows:
            oldest = min(map(RecheckRange._make, rows), key=lambda row: (row.pass_number, -row.end_id))
            ranges.append(oldest)
            bounds = [(0, oldest.start_id), (oldest.end_id, newest_id + 1)]
        ranges += [
            RecheckRange(*key, start_id, end_id, pass_number) for start_id, end_id in bounds if start_id < end_id
        ]
    connection.insert_rows("INSERT INTO recheck_ranges", ranges)


def get_next_range(
    reader: Connection, guild_ids: Collection[int], skipped_channel_ids: Collection[int], *, oldest_pass_first: bool
) -> RecheckRange | None:
    """Return the range with the newest message: of all passes, or of the oldest one."""
    rows = reader.fetch_all(
        f"""SELECT recheck_ranges.* FROM recheck_ranges CROSS JOIN channels ON id = channel_id
            WHERE +guild_id IN {JSON_ID_LIST_SQL} AND channel_id NOT IN {JSON_ID_LIST_SQL}
            ORDER BY {"pass_number, " if oldest_pass_first else ""}end_id DESC LIMIT 1""",
        (encode_id_list(guild_ids), encode_id_list(skipped_channel_ids)),
    )
    return RecheckRange(*rows[0]) if rows else None


def count_pending_histories(reader: Connection) -> int:
    return int(reader.fetch_scalar("SELECT count(*) FROM (SELECT DISTINCT channel_id, thread_id FROM recheck_ranges)"))


async def shorten_range(tx: Transaction, recheck_range: RecheckRange, end_id: int) -> None:
    """Lower the end of `recheck_range` to `end_id`, and delete the range if that leaves it empty."""
    condition = "channel_id = ?1 AND thread_id = ?2 AND start_id = ?3 AND end_id = ?4 AND pass_number = ?5"
    if end_id > max(recheck_range.start_id, FIRST_SNOWFLAKE):
        await tx.execute_sql(f"UPDATE recheck_ranges SET end_id = ?6 WHERE {condition}", (*recheck_range, end_id))
    else:
        await tx.execute_sql(f"DELETE FROM recheck_ranges WHERE {condition}", tuple(recheck_range))


def get_unscheduled_files(reader: Connection) -> list[tuple[int, int, int]]:
    """Return (file id, message count, channel id) for each file that has grown or was verified since its recheck."""
    return reader.fetch_all(
        """SELECT files.id, message_count, channel_id FROM files CROSS JOIN sources ON sources.id = source_id
           WHERE message_count > scheduled_count AND channel_id IS NOT NULL"""
    )


async def mark_files_scheduled(tx: Transaction, message_counts: Mapping[int, int]) -> None:
    """Record, by file id, how many messages each file had when its recheck was scheduled."""

    def update_files(connection: Connection) -> None:
        for file_id, message_count in message_counts.items():
            connection.execute_sql("UPDATE files SET scheduled_count = ? WHERE id = ?", (message_count, file_id))

    await tx.run_function(update_files)


async def verify_files(tx: Transaction, channel_id: int, shown_ids: Collection[int]) -> None:
    """Mark the files that supplied one of `shown_ids` as exports of the channel, and as due for a recheck."""
    await tx.execute_sql(
        f"UPDATE files SET is_verified = 1, scheduled_count = 0 WHERE NOT is_verified AND id IN ({_FILE_IDS_SQL})",
        (channel_id, encode_id_list(shown_ids)),
    )


def get_last_import_time(reader: Connection, channel_id: int) -> int:
    """Return when a file was last imported into the channel, or 0."""
    sql = "SELECT max(imported_at) FROM files WHERE source_id = (SELECT id FROM sources WHERE channel_id = ?)"
    return int(reader.fetch_scalar(sql, (channel_id,)) or 0)


async def set_file_origins(tx: Transaction, channel_id: int, message_ids: Collection[int], origin_id: int) -> None:
    """Record that the files that supplied `message_ids` to a channel hold messages of the channel `origin_id`."""
    await tx.execute_sql(
        f"UPDATE OR IGNORE files SET origin_channel_id = ? WHERE origin_channel_id = 0 AND id IN ({_FILE_IDS_SQL})",
        (origin_id, channel_id, encode_id_list(message_ids)),
    )
