"""Quiz scores."""

from collections.abc import Mapping
from typing import NamedTuple

from models.storage.connection import ReadConnection
lazy from models.storage.database import Transaction


class Score(NamedTuple):
    member_id: int
    correct_count: int
    answer_count: int


def get_scores(reader: ReadConnection, guild_id: int) -> list[Score]:
    rows = reader.fetch_all("SELECT member_id, correct_count, answer_count FROM scores WHERE guild_id = ?", (guild_id,))
    return [Score(*row) for row in rows]


async def record_answers(tx: Transaction, guild_id: int, is_correct_by_member: Mapping[int, bool]) -> None:
    """Count one answer for each member, except those who opted out of all storage."""
    for member_id, is_correct in is_correct_by_member.items():
        await tx.execute_sql(
            """INSERT INTO scores SELECT ?1, ?2, ?3, 1
               WHERE NOT EXISTS (SELECT 1 FROM opt_outs WHERE member_id = ?2 AND scope = 'all')
               ON CONFLICT (guild_id, member_id)
               DO UPDATE SET correct_count = correct_count + ?3, answer_count = answer_count + 1""",
            (guild_id, member_id, is_correct),
        )
