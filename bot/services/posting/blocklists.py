"""The phrases that each guild has blocked."""

from collections.abc import Collection, Iterable

from models.errors import UserError
from models.operations.load_voice import BlocklistCache
from models.storage.database import Database
from models.storage.repositories import blocked_phrases, ignored_members
from models.text.blocklist import Blocklist
from models.text.phrase_parsing import expand_stored_phrase

MAX_PHRASE_COUNT = 1_000


class BlocklistService:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache = BlocklistCache(database.reader)

    def get_blocklist(self, guild_id: int, *, block_slurs: bool) -> Blocklist:
        """Return the current blocklist of a guild, which also covers mentions of protected members."""
        return self._cache.load_blocklist([guild_id], block_slurs=block_slurs)

    def get_protected_member_ids(self, guild_id: int) -> frozenset[int]:
        """Return the members who opted out, or whom the guild ignores."""
        return ignored_members.get_protected_member_ids(self._database.reader, [guild_id])

    def get_phrases(self, guild_id: int) -> list[str]:
        return sorted(_expand_rows(blocked_phrases.get_blocked_phrases(self._database.reader, guild_id)))

    async def add_phrases(self, guild_id: int, phrases: Collection[str]) -> int:
        """Block all of `phrases`, or none if they exceed the limit. Return how many were not blocked already."""
        async with self._database.open_transaction() as tx:
            known_phrases = _expand_rows(blocked_phrases.get_blocked_phrases(tx.reader, guild_id))
            new_phrases = set(phrases) - known_phrases
            if new_phrases and (total_count := len(known_phrases) + len(new_phrases)) > MAX_PHRASE_COUNT:
                raise UserError(
                    f"A server can block {MAX_PHRASE_COUNT:,} phrases, and that makes {total_count:,}. "
                    "I blocked nothing. Unblock some, or let `*` cover several."
                )
            await blocked_phrases.add_blocked_phrases(tx, guild_id, new_phrases)
        return len(new_phrases)

    async def remove_phrases(self, guild_id: int, phrases: Collection[str]) -> None:
        """Unblock `phrases`. A row of release 0.1.0 can hold several phrases; the others stay blocked."""
        async with self._database.open_transaction() as tx:
            rows = blocked_phrases.get_blocked_phrases(tx.reader, guild_id)
            await blocked_phrases.remove_blocked_phrases(tx, guild_id)
            await blocked_phrases.add_blocked_phrases(tx, guild_id, _expand_rows(rows).difference(phrases))


def _expand_rows(rows: Iterable[str]) -> set[str]:
    return {phrase for row in rows for phrase in expand_stored_phrase(row)}
