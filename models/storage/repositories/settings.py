"""Setting overrides made by command, for a channel or, with `channel_id` 0, for a whole guild."""

from models.storage.connection import ReadConnection
lazy from models.storage.database import Transaction


def get_overrides(reader: ReadConnection, guild_id: int, channel_id: int) -> dict[str, tuple[str, int]]:
    """Map each overridden setting to its effective value in a channel, and the `channel_id` that it was set for."""
    rows = reader.fetch_all(
        "SELECT name, value, channel_id FROM settings WHERE guild_id = ? AND channel_id IN (0, ?) ORDER BY channel_id",
        (guild_id, channel_id),
    )
    return {name: (value, scope_id) for name, value, scope_id in rows}


def get_overridden_names(reader: ReadConnection) -> list[str]:
    return reader.fetch_column("SELECT DISTINCT name FROM settings")


async def set_override(tx: Transaction, guild_id: int, channel_id: int, name: str, value: str | None) -> None:
    """Store an override, or delete it if `value` is None."""
    if value is None:
        await tx.execute_sql(
            "DELETE FROM settings WHERE guild_id = ? AND channel_id = ? AND name = ?", (guild_id, channel_id, name)
        )
    else:
        await tx.execute_sql("INSERT OR REPLACE INTO settings VALUES (?, ?, ?, ?)", (guild_id, channel_id, name, value))
