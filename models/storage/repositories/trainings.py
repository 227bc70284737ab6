"""The progress of unfinished trainings, from which they resume after a restart."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields

from models.message import MAX_ID
from models.storage.connection import ReadConnection
lazy from models.storage.database import Transaction

DONE, STOPPED = "done", "stopped"


@dataclass(frozen=True)
class Training:
    """One channel of a `!train`, which reads the channel itself and then its threads in descending id order.

    The next page ends before `before_id` in `thread_id`, which is `MAX_ID` for the channel itself. `outcome` is empty
    while it runs, and then `DONE`, `STOPPED` or an error message.
    """

    channel_id: int
    guild_id: int
    report_channel_id: int
    report_message_id: int
    message_limit: int
    read_count: int = 0
    learned_count: int = 0
    thread_id: int = MAX_ID
    before_id: int = MAX_ID
    outcome: str = ""
    skipped_json: str = "{}"

    @property
    def skipped_counts(self) -> Counter[str]:
        """The number of messages that were read and not learned, by reason."""
        return Counter(json.loads(self.skipped_json))


_COLUMNS = ", ".join(field.name for field in fields(Training))


def get_guild_trainings(reader: ReadConnection, guild_id: int) -> list[Training]:
    return [
        Training(*row) for row in reader.fetch_all(f"SELECT {_COLUMNS} FROM trainings WHERE guild_id = ?", (guild_id,))
    ]


def get_report_trainings(reader: ReadConnection, report_message_id: int) -> list[Training]:
    """Return the rows of all channels of one `!train`."""
    rows = reader.fetch_all(f"SELECT {_COLUMNS} FROM trainings WHERE report_message_id = ?", (report_message_id,))
    return [Training(*row) for row in rows]


def is_running(reader: ReadConnection, channel_id: int) -> bool:
    return bool(reader.fetch_scalar("SELECT 1 FROM trainings WHERE channel_id = ? AND outcome = ''", (channel_id,)))


async def save_trainings(tx: Transaction, trainings: Iterable[Training]) -> None:
    await tx.insert_rows(f"INSERT OR REPLACE INTO trainings ({_COLUMNS})", list(map(astuple, trainings)))


async def set_outcome(tx: Transaction, channel_id: int, outcome: str) -> None:
    """End the channel's training, unless it has already ended."""
    if outcome == DONE:
        await tx.execute_sql(
            """UPDATE channels SET is_trained = 1 WHERE id IN
               (SELECT channel_id FROM trainings
                WHERE channel_id = ? AND outcome = '' AND read_count < message_limit)""",
            (channel_id,),
        )
    await tx.execute_sql(
        "UPDATE trainings SET outcome = ? WHERE channel_id = ? AND outcome = ''", (outcome, channel_id)
    )


async def delete_trainings(tx: Transaction, report_message_id: int) -> None:
    """Delete the rows of all channels of one `!train`."""
    await tx.execute_sql("DELETE FROM trainings WHERE report_message_id = ?", (report_message_id,))
