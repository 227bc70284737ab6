"""The phrases that a guild has blocked from all output."""

import json
from collections.abc import Iterable

from models.storage.connection import ReadConnection
lazy from models.storage.database import Transaction


def get_blocked_phrases(reader: ReadConnection, guild_id: int) -> list[str]:
    return reader.fetch_column("SELECT phrase FROM blocked_phrases WHERE guild_id = ?", (guild_id,))


async def add_blocked_phrases(tx: Transaction, guild_id: int, phrases: Iterable[str]) -> None:
    await tx.execute_sql(
        "INSERT OR IGNORE INTO blocked_phrases SELECT ?, value FROM json_each(?)", (guild_id, json.dumps(list(phrases)))
    )


async def remove_blocked_phrases(tx: Transaction, guild_id: int) -> None:
    await tx.execute_sql("DELETE FROM blocked_phrases WHERE guild_id = ?", (guild_id,))
