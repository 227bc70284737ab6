"""Which channels the bot listens to, and up to which snowflake each is complete."""

import json
from collections.abc import Collection
from typing import NamedTuple

from models.storage.connection import JSON_ID_LIST_SQL, ReadConnection, encode_id_list
from models.storage.exclusions import ExclusionReason, add_exclusion, end_exclusion
lazy from models.storage.database import Transaction


class ListeningState(NamedTuple):
    """Listening began at the snowflake `start_id`, and no message is missing up to `watermark_id`."""

    channel_id: int
    start_id: int
    watermark_id: int
    notice_sent: bool


def get_listening_state(reader: ReadConnection, channel_id: int) -> ListeningState | None:
    """Return None if the bot does not listen to the channel."""
    rows = reader.fetch_all(
        "SELECT id, start_id, watermark_id, notice_sent FROM channels WHERE is_listening AND id = ?", (channel_id,)
    )
    return ListeningState(*rows[0]) if rows else None


def is_trained(reader: ReadConnection, channel_id: int) -> bool:
    """Return whether a training has read the channel's whole history, and the bot has listened since."""
    return bool(reader.fetch_scalar("SELECT is_trained AND is_listening FROM channels WHERE id = ?", (channel_id,)))


def get_listened_channel_ids(reader: ReadConnection) -> list[int]:
    return reader.fetch_column("SELECT id FROM channels WHERE is_listening")


def get_disabled_channel_ids(reader: ReadConnection, channel_ids: Collection[int]) -> list[int]:
    """Return those of `channel_ids` in which a command turned listening off."""
    return reader.fetch_column(
        f"SELECT id FROM channels WHERE by_command AND NOT is_listening AND id IN {JSON_ID_LIST_SQL}",
        (encode_id_list(channel_ids),),
    )


async def start_listening(tx: Transaction, channel_id: int, start_id: int, *, by_command: bool = True) -> None:
    """Listen from the snowflake `start_id`. A channel that is already listened to keeps its start and watermark."""
    await tx.execute_sql(
        """INSERT INTO channels (id, is_listening, by_command, start_id, watermark_id) VALUES (?1, 1, ?2, ?3, ?3)
           ON CONFLICT (id) DO UPDATE SET is_listening = 1, by_command = ?2,
               start_id = iif(is_listening, start_id, ?3), watermark_id = iif(is_listening, watermark_id, ?3)""",
        (channel_id, by_command, start_id),
    )
    await end_exclusion(tx, ExclusionReason.NOT_LISTENING, start_id, channel_id=channel_id)


async def stop_listening(
    tx: Transaction, channel_id: int, exclusion_start_id: int | None, *, by_command: bool = True
) -> None:
    """Stop listening. If `exclusion_start_id` is given, exclude the messages from it until listening starts again."""
    await tx.execute_sql(
        """INSERT INTO channels (id, by_command) VALUES (?1, ?2)
           ON CONFLICT (id) DO UPDATE SET is_listening = 0, is_trained = 0, by_command = ?2""",
        (channel_id, by_command),
    )
    if exclusion_start_id is not None:
        await add_exclusion(tx, ExclusionReason.NOT_LISTENING, channel_id=channel_id, start_id=exclusion_start_id)


async def apply_config(tx: Transaction, configured_ids: Collection[int], current_id: int) -> None:
    """Listen to exactly `configured_ids` from the snowflake `current_id`, except where a command overrides that."""
    overridden_ids = tx.reader.fetch_column("SELECT id FROM channels WHERE by_command")
    listened_ids = set(get_listened_channel_ids(tx.reader))
    for channel_id in set(configured_ids).difference(overridden_ids, listened_ids):
        await start_listening(tx, channel_id, current_id, by_command=False)
    for channel_id in listened_ids.difference(overridden_ids, configured_ids):
        await stop_listening(tx, channel_id, current_id, by_command=False)


async def advance_watermark(tx: Transaction, channel_id: int, watermark_id: int) -> None:
    await tx.execute_sql(
        "UPDATE channels SET watermark_id = max(watermark_id, ?) WHERE id = ?", (watermark_id, channel_id)
    )


def get_backfill_channel_ids(reader: ReadConnection) -> set[int]:
    """Return the channels that are listened to or have a gap."""
    return set(
        json.loads(reader.fetch_scalar("SELECT json_group_array(id) FROM channels WHERE is_listening OR gap_start_id"))
    )


def get_gap_start_id(reader: ReadConnection, channel_id: int) -> int:
    """Return the snowflake after which commands in the channel or its active threads may be missed, or 0."""
    return int(reader.fetch_scalar("SELECT gap_start_id FROM channels WHERE id = ?", (channel_id,)) or 0)


async def finish_backfills(tx: Transaction, channel_ids: Collection[int]) -> None:
    """Record that only the archived threads of `channel_ids` remain to be read. Call it before a watermark advances."""
    await tx.execute_sql(
        f"""UPDATE channels SET gap_start_id = 0, archive_gap_start_id = coalesce((
                SELECT min(value)
                FROM json_each(json_array(archive_gap_start_id, gap_start_id, is_listening * watermark_id))
                WHERE value
            ), 0) WHERE id IN {JSON_ID_LIST_SQL}""",
        (encode_id_list(channel_ids),),
    )


def get_next_archive_gap(
    reader: ReadConnection, guild_ids: Collection[int], skipped_channel_ids: Collection[int]
) -> tuple[int, int] | None:
    """Return a channel and the snowflake after which its archived threads are unread. Listened channels come first."""
    rows = reader.fetch_all(
        f"""SELECT id, archive_gap_start_id FROM channels
            WHERE archive_gap_start_id AND +guild_id IN {JSON_ID_LIST_SQL} AND id NOT IN {JSON_ID_LIST_SQL}
            ORDER BY is_listening DESC, archive_gap_start_id LIMIT 1""",
        (encode_id_list(guild_ids), encode_id_list(skipped_channel_ids)),
    )
    return rows[0] if rows else None


async def clear_archive_gap(tx: Transaction, channel_id: int) -> None:
    await tx.execute_sql("UPDATE channels SET archive_gap_start_id = 0 WHERE id = ?", (channel_id,))


def is_learning_paused(reader: ReadConnection, guild_id: int, channel_id: int, snowflake: int) -> bool:
    """Return whether the bot was muted in the channel, or listening was turned off, at the time of `snowflake`."""
    return bool(
        reader.fetch_scalar(
            """SELECT 1 FROM exclusions WHERE author_id = 0 AND channel_id IN (0, ?) AND guild_id IN (0, ?)
               AND reason IN (?, ?) AND start_id <= ?5 AND end_id > ?5""",
            (channel_id, guild_id, ExclusionReason.MUTED, ExclusionReason.NOT_LISTENING, snowflake),
        )
    )


def is_notice_sent(reader: ReadConnection, channel_id: int) -> bool:
    return bool(reader.fetch_scalar("SELECT notice_sent FROM channels WHERE id = ?", (channel_id,)))


async def mark_notice_sent(tx: Transaction, channel_id: int) -> None:
    await tx.execute_sql("UPDATE channels SET notice_sent = 1 WHERE id = ?", (channel_id,))


async def delete_channel_state(tx: Transaction, channel_ids: Collection[int]) -> None:
    """Delete all state of channels, except their messages."""
    parameters = (encode_id_list(channel_ids),)
    for table in ("exclusions", "trainings", "settings", "schedules", "posts", "recheck_ranges"):
        await tx.execute_sql(f"DELETE FROM {table} WHERE channel_id IN {JSON_ID_LIST_SQL}", parameters)
    await tx.execute_sql(f"DELETE FROM channels WHERE id IN {JSON_ID_LIST_SQL}", parameters)
