"""Exclusions: ranges of snowflakes in which the messages of an author, a channel or a guild are never learned."""

from enum import StrEnum

from models.markov.batch import Mask, MessageMetadata
from models.message import DELETED_USER_ID, FIRST_SNOWFLAKE, MAX_ID, timestamp_to_snowflake
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.tombstones import find_tombstoned_messages
lazy from models.storage.database import Transaction


class ExclusionReason(StrEnum):
    """Why a message is not learned. The values are stored in `exclusions.reason`."""

    OPTED_OUT = "opted_out"
    IGNORED = "ignored"
    ERASED = "erased"
    MUTED = "muted"
    NOT_LISTENING = "not_listening"
    DELETED_ACCOUNT = "deleted_account"

    @property
    def label(self) -> str:
        """The text for an import report."""
        return _LABELS[self]


_LABELS = frozendict(
    {
        ExclusionReason.OPTED_OUT: "by a member who opted out",
        ExclusionReason.IGNORED: "by an ignored member",
        ExclusionReason.ERASED: "erased before",
        ExclusionReason.MUTED: "said while muted",
        ExclusionReason.NOT_LISTENING: "said while listening was off",
        ExclusionReason.DELETED_ACCOUNT: "by a deleted account",
    }
)


async def add_exclusion(
    tx: Transaction,
    reason: ExclusionReason,
    *,
    guild_id: int = 0,
    channel_id: int = 0,
    author_id: int = 0,
    start_id: int = 0,
    end_id: int = MAX_ID,
) -> None:
    """Exclude the snowflakes in `range(start_id, end_id)`. A guild, channel or author id of 0 matches any."""
    await tx.execute_sql(
        "INSERT INTO exclusions VALUES (?, ?, ?, ?, ?, ?)", (reason, guild_id, channel_id, author_id, start_id, end_id)
    )


async def end_exclusion(
    tx: Transaction, reason: ExclusionReason, end_id: int, *, guild_id: int = 0, channel_id: int = 0, author_id: int = 0
) -> None:
    """End the exclusions with exactly this reason and scope at `end_id`. Earlier messages stay excluded."""
    await tx.execute_sql(
        """UPDATE exclusions SET end_id = min(end_id, ?)
           WHERE reason = ? AND guild_id = ? AND channel_id = ? AND author_id = ?""",
        (end_id, reason, guild_id, channel_id, author_id),
    )


def get_mute_end_id(reader: Connection, guild_id: int, channel_id: int, current_id: int) -> int | None:
    """Return the snowflake at which the channel's mute ends, or None if it is not muted at `current_id`."""
    end_id: int | None = reader.fetch_scalar(
        """SELECT max(end_id) FROM exclusions
           WHERE author_id = 0 AND channel_id IN (0, ?) AND guild_id = ? AND reason = ? AND end_id > ?""",
        (channel_id, guild_id, ExclusionReason.MUTED, current_id),
    )
    return end_id


def find_excluded_messages(
    connection: Connection, guild_id: int, channel_id: int | None, metadata: MessageMetadata, *, from_file: bool
) -> dict[ExclusionReason, Mask]:
    """Return, for each reason, which messages must not be learned in a guild and channel. Includes tombstones.

    With `guild_id` 0, the author exclusions of every guild apply. With `channel_id` None (a style), only author
    exclusions apply.
    """
    author_ids = metadata["author_id"]
    exclusions = connection.fetch_all(
        f"""SELECT reason, author_id, start_id, end_id FROM exclusions
            WHERE (guild_id IN (0, ?1) OR (?1 = 0 AND author_id != 0)) AND channel_id IN (0, ?2)
            AND author_id IN {JSON_ID_LIST_SQL} AND (author_id != 0 OR ?2 IS NOT NULL) ORDER BY rowid""",
        (guild_id, channel_id, encode_id_list({0, *author_ids.tolist()})),
    )
    masks: dict[ExclusionReason, Mask] = {ExclusionReason.DELETED_ACCOUNT: author_ids == DELETED_USER_ID}
    if exclusions:
        snowflakes = metadata["message_id"].copy()
        lacks_snowflake = snowflakes < FIRST_SNOWFLAKE
        snowflakes[lacks_snowflake] = list(map(timestamp_to_snowflake, metadata["timestamp"][lacks_snowflake].tolist()))
        for reason, author_id, start_id, end_id in exclusions:
            mask = (start_id <= snowflakes) & (snowflakes < end_id) & ((author_ids == author_id) if author_id else True)
            masks[ExclusionReason(reason)] = masks.get(reason, False) | mask
    is_tombstoned = find_tombstoned_messages(connection, guild_id, metadata, from_file=from_file)
    masks[ExclusionReason.ERASED] = masks.get(ExclusionReason.ERASED, False) | is_tombstoned
    return masks
