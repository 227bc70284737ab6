"""Register the bot's identity in the database, and its application commands with Discord."""

import json
import zlib
from typing import Any

from discord import app_commands

from models.storage.database import Database


async def store_bot_id(database: Database, bot_id: int) -> None:
    """Store `bot_id`, which lets `mimic import` skip the messages that address the bot."""
    async with database.open_transaction() as tx:
        await tx.set_metadata("bot", bot_id)


async def synchronize_application_commands(database: Database, tree: app_commands.CommandTree[Any]) -> None:
    """Upload the commands of `tree` if they changed since the last upload. Discord limits the rate of uploads."""
    payloads = [tree.client.application_id, *(command.to_dict(tree) for command in tree.get_commands())]
    checksum = zlib.crc32(json.dumps(payloads).encode())
    if checksum != database.reader.get_metadata("commands"):
        await tree.sync()
        async with database.open_transaction() as tx:
            await tx.set_metadata("commands", checksum)
