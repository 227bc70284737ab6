"""Mutes, which are stored as exclusions of a channel or, with `channel_id` 0, of a guild."""

from models.storage.connection import ReadConnection
from models.storage.exclusions import ExclusionReason


def get_muted_scope_ids(reader: ReadConnection, guild_id: int, current_id: int) -> set[int]:
    """Return the `channel_id` of each of a guild's mutes that ends after the snowflake `current_id`."""
    return set(
        reader.fetch_column(
            "SELECT channel_id FROM exclusions WHERE author_id = 0 AND guild_id = ? AND reason = ? AND end_id > ?",
            (guild_id, ExclusionReason.MUTED, current_id),
        )
    )
