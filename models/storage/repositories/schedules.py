"""The schedules of automatic posts. The migration `schedule_ids` describes the columns."""

from collections.abc import Collection
from typing import NamedTuple

from models.storage.connection import JSON_ID_LIST_SQL, ReadConnection, encode_id_list
lazy from models.storage.database import Transaction


class Schedule(NamedTuple):
    id: int
    channel_id: int
    spec_json: str
    by_command: bool
    is_enabled: bool
    next_run_time: float | None
    planned_at: float
    last_run_time: float
    last_post_id: int


def get_all_schedules(reader: ReadConnection) -> list[Schedule]:
    return _select_schedules(reader, "1")


def get_channel_schedules(reader: ReadConnection, channel_ids: Collection[int]) -> list[Schedule]:
    """Return the enabled schedules of `channel_ids`."""
    return _select_schedules(reader, f"is_enabled AND channel_id IN {JSON_ID_LIST_SQL}", encode_id_list(channel_ids))


def get_due_schedules(reader: ReadConnection, now: float) -> list[Schedule]:
    return _select_schedules(reader, "is_enabled AND next_run_time <= ?", now)


def get_schedules_planned_after(reader: ReadConnection, timestamp: float) -> list[Schedule]:
    return _select_schedules(reader, "is_enabled AND planned_at > ?", timestamp)


def get_overridden_channel_ids(reader: ReadConnection) -> set[int]:
    """Return the channels in which the config's schedules are ignored."""
    return set(reader.fetch_column("SELECT channel_id FROM schedules WHERE spec_json IS NULL"))


async def add_schedule(
    tx: Transaction, channel_id: int, spec_json: str, next_run_time: float | None, now: float, *, by_command: bool
) -> int:
    """Store a schedule, and return its id."""
    schedule_id: int = await tx.fetch_scalar(
        """INSERT INTO schedules (channel_id, spec_json, by_command, next_run_time, planned_at)
           VALUES (?, ?, ?, ?, ?) RETURNING id""",
        (channel_id, spec_json, by_command, next_run_time, now),
    )
    return schedule_id


async def delete_schedule(tx: Transaction, schedule_id: int) -> None:
    await tx.execute_sql("DELETE FROM schedules WHERE id = ?", (schedule_id,))


async def end_schedule(tx: Transaction, schedule: Schedule) -> None:
    """Delete `schedule`. One from the config is disabled instead, so that the next start does not add it again."""
    if schedule.by_command:
        await delete_schedule(tx, schedule.id)
    else:
        await tx.execute_sql("UPDATE schedules SET is_enabled = 0 WHERE id = ?", (schedule.id,))


async def end_channel_schedules(tx: Transaction, channel_id: int) -> None:
    """Delete the schedules of a channel, and ignore those that the config has for it from now on."""
    await tx.execute_sql("DELETE FROM schedules WHERE channel_id = ?", (channel_id,))
    await tx.execute_sql("INSERT INTO schedules (channel_id, by_command, is_enabled) VALUES (?, 1, 0)", (channel_id,))


async def reschedule(
    tx: Transaction, schedule: Schedule, next_run_time: float | None, now: float, last_run_time: float
) -> bool:
    """Store the run times of `schedule`. Return False if it was ended or rescheduled since it was read."""
    return bool(
        await tx.execute_sql(
            """UPDATE schedules SET next_run_time = ?, planned_at = ?, last_run_time = ?
               WHERE id = ? AND is_enabled AND next_run_time IS ? RETURNING 1""",
            (next_run_time, now, last_run_time, schedule.id, schedule.next_run_time),
        )
    )


async def mark_posted(tx: Transaction, schedule_id: int, post_id: int) -> None:
    await tx.execute_sql("UPDATE schedules SET last_post_id = ? WHERE id = ?", (post_id, schedule_id))


def _select_schedules(reader: ReadConnection, condition: str, *parameters: object) -> list[Schedule]:
    rows = reader.fetch_all(
        f"SELECT {', '.join(Schedule._fields)} FROM schedules WHERE spec_json IS NOT NULL AND {condition} ORDER BY id",
        parameters,
    )
    return [Schedule(*row) for row in rows]
