"""The guilds that the bot is in or was removed from, and their channels."""

import json
from collections.abc import Collection, Mapping

from models.storage.connection import JSON_ID_LIST_SQL, ReadConnection, encode_id_list
from models.storage.deletion import enqueue_deletion
from models.storage.message_filter import MessageFilter
from models.storage.repositories.channels import delete_channel_state
lazy from models.storage.database import Transaction


def get_active_guild_ids(reader: ReadConnection) -> list[int]:
    return reader.fetch_column("SELECT id FROM guilds WHERE removed_at = 0")


def is_active(reader: ReadConnection, guild_id: int) -> bool:
    return bool(reader.fetch_scalar("SELECT 1 FROM guilds WHERE id = ? AND removed_at = 0", (guild_id,)))


def get_guild_ids_removed_before(reader: ReadConnection, timestamp: float) -> list[int]:
    return reader.fetch_column("SELECT id FROM guilds WHERE removed_at BETWEEN 1 AND ?", (timestamp,))


def get_channel_ids(reader: ReadConnection, guild_id: int) -> list[int]:
    return reader.fetch_column("SELECT id FROM channels WHERE guild_id = ?", (guild_id,))


def get_bot_names(reader: ReadConnection, guild_id: int) -> tuple[str, ...]:
    """Return the bot's names in a guild or, if `guild_id` is 0, those that it has in every guild."""
    rows = reader.fetch_column(
        "SELECT DISTINCT bot_names FROM guilds WHERE ? IN (0, id) AND removed_at = 0 AND bot_names != '[]'", (guild_id,)
    )
    return tuple(sorted(set.intersection(*(set(json.loads(row)) for row in rows)))) if rows else ()


async def set_bot_names(tx: Transaction, guild_id: int, names: Collection[str]) -> None:
    await tx.execute_sql("UPDATE guilds SET bot_names = ? WHERE id = ?", (json.dumps(list(names)), guild_id))


async def register_guild(tx: Transaction, guild_id: int, channel_ids: Collection[int]) -> None:
    """Record that the bot is in a guild, and assign to it the channels that were imported without a guild."""
    await tx.execute_sql(
        "INSERT INTO guilds (id) VALUES (?) ON CONFLICT (id) DO UPDATE SET removed_at = 0", (guild_id,)
    )
    parameters = (guild_id, encode_id_list(channel_ids))
    await tx.execute_sql(
        """INSERT INTO channels (guild_id, id) SELECT ?, value FROM json_each(?) WHERE 1
           ON CONFLICT (id) DO UPDATE SET guild_id = excluded.guild_id WHERE guild_id != excluded.guild_id""",
        parameters,
    )
    await tx.execute_sql(
        f"UPDATE sources SET guild_id = ? WHERE guild_id = 0 AND channel_id IN {JSON_ID_LIST_SQL}", parameters
    )


async def assign_source(tx: Transaction, guild_id: int, channel_id: int) -> None:
    """Assign to a guild the messages that were imported under `channel_id` without one."""
    await tx.execute_sql(
        "UPDATE sources SET guild_id = ? WHERE guild_id = 0 AND channel_id = ?", (guild_id, channel_id)
    )


async def record_downtime(tx: Transaction, guild_id: int) -> None:
    """Give each channel of the guild a gap from the guild's last handled event, unless it has an earlier gap."""
    await tx.execute_sql(
        """UPDATE channels SET gap_start_id = (SELECT last_event_id FROM guilds WHERE id = ?1)
           WHERE guild_id = ?1 AND gap_start_id = 0""",
        (guild_id,),
    )


async def advance_last_event_ids(tx: Transaction, event_ids: Mapping[int, int]) -> None:
    """Record, by guild id, the snowflake up to which every message is handled."""
    await tx.execute_sql(
        """UPDATE guilds SET last_event_id = max(last_event_id, pair.value ->> 1) FROM json_each(?) AS pair
           WHERE guilds.id = pair.value ->> 0 AND removed_at = 0""",
        (json.dumps(list(event_ids.items())),),
    )


async def mark_removed(tx: Transaction, guild_id: int, now: float) -> None:
    """Record when the bot was removed from a guild, unless that is already recorded. A removal is not a downtime."""
    await tx.execute_sql(
        "UPDATE guilds SET removed_at = ?, last_event_id = 0 WHERE id = ? AND removed_at = 0", (int(now), guild_id)
    )


async def clamp_removal_times(tx: Transaction, now: float) -> None:
    """Correct the removal times that were recorded while the system clock was ahead."""
    await tx.execute_sql("UPDATE guilds SET removed_at = ?1 WHERE removed_at > ?1", (int(now),))


async def delete_guild(tx: Transaction, guild_id: int) -> None:
    """Enqueue a guild's messages for deletion and delete its state. Its tombstones and guild-wide exclusions remain."""
    await enqueue_deletion(tx, MessageFilter(guild_id=guild_id))
    await delete_channel_state(tx, get_channel_ids(tx.reader, guild_id))
    for table in ("settings", "blocked_phrases", "posts", "scores", "trainings"):
        await tx.execute_sql(f"DELETE FROM {table} WHERE guild_id = ?", (guild_id,))
    await tx.execute_sql("DELETE FROM guilds WHERE id = ?", (guild_id,))
