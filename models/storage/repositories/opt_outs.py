"""Members who opted out of all storage (scope "all") or of imitation (scope "voice")."""

from typing import Literal

from models.storage.connection import ReadConnection
from models.storage.deletion import enqueue_deletion
from models.storage.exclusions import ExclusionReason, add_exclusion, end_exclusion
from models.storage.message_filter import MessageFilter
from models.storage.tombstones import add_tombstones_for_synthetic_ids
lazy from models.storage.database import Transaction

type OptOutScope = Literal["all", "voice"]


def get_opted_out_member_ids(reader: ReadConnection) -> frozenset[int]:
    """Return the members with either scope. They must not be imitated, quizzed, linked or mentioned."""
    return frozenset(reader.fetch_column("SELECT member_id FROM opt_outs"))


def get_opt_out_scope(reader: ReadConnection, member_id: int) -> OptOutScope | None:
    scope: OptOutScope | None = reader.fetch_scalar("SELECT scope FROM opt_outs WHERE member_id = ?", (member_id,))
    return scope


def has_opted_out_since(reader: ReadConnection, member_id: int, snowflake: int) -> bool:
    """Return whether a full opt-out of the member was in effect at or after `snowflake`, even if it has ended."""
    return bool(
        reader.fetch_scalar(
            "SELECT 1 FROM exclusions WHERE guild_id = 0 AND reason = ? AND author_id = ? AND end_id > ?",
            (ExclusionReason.OPTED_OUT, member_id, snowflake),
        )
    )


async def add_opt_out(tx: Transaction, member_id: int) -> int:
    """Exclude a member in every guild, and enqueue their messages for deletion. Return the number of messages."""
    await tx.execute_sql("INSERT OR REPLACE INTO opt_outs VALUES (?, 'all')", (member_id,))
    await tx.execute_sql("DELETE FROM scores WHERE member_id = ?", (member_id,))
    await tx.execute_sql("UPDATE posts SET requester_id = 0 WHERE requester_id = ?", (member_id,))
    await add_exclusion(tx, ExclusionReason.OPTED_OUT, author_id=member_id)
    message_filter = MessageFilter(author_id=member_id)
    await add_tombstones_for_synthetic_ids(tx, message_filter)
    return await enqueue_deletion(tx, message_filter)


async def add_voice_opt_out(tx: Transaction, member_id: int) -> None:
    """Opt a member out of imitation. A full opt-out is left unchanged."""
    await tx.execute_sql("INSERT OR IGNORE INTO opt_outs VALUES (?, 'voice')", (member_id,))


async def remove_opt_out(tx: Transaction, member_id: int, current_id: int) -> None:
    """End either opt-out. Messages from before the snowflake `current_id` stay excluded after a full one."""
    if await tx.fetch_scalar("DELETE FROM opt_outs WHERE member_id = ? RETURNING scope", (member_id,)) == "voice":
        # An empty range excludes nothing, and shows a restore that the opt-out has ended.
        await add_exclusion(tx, ExclusionReason.OPTED_OUT, author_id=member_id, start_id=current_id, end_id=current_id)
    await end_exclusion(tx, ExclusionReason.OPTED_OUT, current_id, author_id=member_id)
