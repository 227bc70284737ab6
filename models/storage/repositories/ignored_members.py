"""The members whom a guild ignores. They are stored as exclusions, which every route of ingestion applies."""

from collections.abc import Collection

from models.message import MAX_ID
from models.storage.connection import JSON_ID_LIST_SQL, ReadConnection, encode_id_list
from models.storage.exclusions import ExclusionReason, add_exclusion, end_exclusion
from models.storage.repositories.opt_outs import get_opted_out_member_ids
lazy from models.storage.database import Transaction


def get_ignored_member_ids(reader: ReadConnection, guild_ids: Collection[int]) -> list[int]:
    """Return the members whom any of `guild_ids` ignores now, in the order in which they were ignored."""
    return reader.fetch_column(
        f"""SELECT author_id FROM exclusions WHERE reason = ? AND end_id = ? AND guild_id IN {JSON_ID_LIST_SQL}
            GROUP BY author_id ORDER BY min(start_id)""",
        (ExclusionReason.IGNORED, MAX_ID, encode_id_list(guild_ids)),
    )


def get_protected_member_ids(reader: ReadConnection, guild_ids: Collection[int]) -> frozenset[int]:
    """Return the members who opted out or are ignored. They must not be imitated, quizzed, linked or mentioned."""
    return get_opted_out_member_ids(reader).union(get_ignored_member_ids(reader, guild_ids))


def is_ignored(reader: ReadConnection, guild_id: int, member_id: int) -> bool:
    return bool(
        reader.fetch_scalar(
            "SELECT 1 FROM exclusions WHERE author_id = ? AND guild_id = ? AND reason = ? AND end_id = ?",
            (member_id, guild_id, ExclusionReason.IGNORED, MAX_ID),
        )
    )


async def add_ignored_member(tx: Transaction, guild_id: int, member_id: int, current_id: int) -> None:
    """Exclude all of a member's messages in a guild. The range is split at the snowflake `current_id`."""
    for start_id, end_id in ((0, current_id), (current_id, MAX_ID)):
        await add_exclusion(
            tx, ExclusionReason.IGNORED, guild_id=guild_id, author_id=member_id, start_id=start_id, end_id=end_id
        )


async def remove_ignored_member(tx: Transaction, guild_id: int, member_id: int, current_id: int) -> None:
    """Stop ignoring a member at the snowflake `current_id`. Only the messages sent while ignored stay excluded."""
    await tx.execute_sql(
        "DELETE FROM exclusions WHERE author_id = ? AND guild_id = ? AND reason = ? AND start_id = 0",
        (member_id, guild_id, ExclusionReason.IGNORED),
    )
    await end_exclusion(tx, ExclusionReason.IGNORED, current_id, guild_id=guild_id, author_id=member_id)
