"""The members whom each guild ignores."""

from collections.abc import Collection

from models.errors import UserError
from models.storage.database import Database
from models.storage.repositories import ignored_members

MAX_IGNORED_MEMBERS = 1_000


class IgnoreService:
    def __init__(self, database: Database) -> None:
        self._database = database

    def is_ignored(self, guild_id: int, member_id: int) -> bool:
        return ignored_members.is_ignored(self._database.reader, guild_id, member_id)

    def list_member_ids(self, guild_id: int) -> list[int]:
        return ignored_members.get_ignored_member_ids(self._database.reader, [guild_id])

    async def add_members(self, guild_id: int, member_ids: Collection[int], command_id: int) -> int:
        """Ignore `member_ids` from the message `command_id`. Return how many were not ignored already."""
        async with self._database.open_transaction() as tx:
            ignored_ids = ignored_members.get_ignored_member_ids(tx.reader, [guild_id])
            new_ids = [member_id for member_id in member_ids if member_id not in ignored_ids]
            if len(ignored_ids) + len(new_ids) > MAX_IGNORED_MEMBERS:
                raise UserError(f"A server can ignore {MAX_IGNORED_MEMBERS:,} members. Unignore some first.")
            for member_id in new_ids:
                await ignored_members.add_ignored_member(tx, guild_id, member_id, command_id)
        return len(new_ids)

    async def remove_members(self, guild_id: int, member_ids: Collection[int], command_id: int) -> None:
        async with self._database.open_transaction() as tx:
            for member_id in member_ids:
                await ignored_members.remove_ignored_member(tx, guild_id, member_id, command_id)
