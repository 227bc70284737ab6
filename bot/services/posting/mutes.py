"""Periods in which the bot neither posts nor learns."""

from collections.abc import Iterable

from bot.runtime.clock import Clock
from models.message import timestamp_to_snowflake
from models.storage import exclusions
from models.storage.database import Database
from models.storage.exclusions import ExclusionReason
from models.storage.repositories import mutes

# The bits of a snowflake above this hold its time in milliseconds.
_SNOWFLAKE_TIME_SHIFT = 22


class MuteService:
    """A mute is an exclusion, so that its messages also stay out of later trainings. Channel id 0 is the guild.

    Its start and end derive from the ids of the commands, so `clock` must give Discord's time.
    """

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def is_muted(self, guild_id: int, channel_id: int) -> bool:
        now_id = timestamp_to_snowflake(self._clock())
        return bool(exclusions.get_mute_end_id(self._database.reader, guild_id, channel_id, now_id))

    def get_muted_scope_ids(self, guild_id: int, command_id: int) -> set[int]:
        """Return the channels that are muted at the message `command_id`, and 0 if the whole guild is."""
        return mutes.get_muted_scope_ids(self._database.reader, guild_id, command_id)

    async def start_mute(self, guild_id: int, channel_id: int, duration_seconds: int, command_id: int) -> None:
        """Replace the mute of a channel or guild by one that starts at the message `command_id`."""
        async with self._database.open_transaction() as tx:
            await exclusions.end_exclusion(
                tx, ExclusionReason.MUTED, command_id, guild_id=guild_id, channel_id=channel_id
            )
            await exclusions.add_exclusion(
                tx,
                ExclusionReason.MUTED,
                guild_id=guild_id,
                channel_id=channel_id,
                start_id=command_id,
                end_id=command_id + (duration_seconds * 1000 << _SNOWFLAKE_TIME_SHIFT),
            )

    async def end_mutes(self, guild_id: int, scope_ids: Iterable[int], command_id: int) -> None:
        """End the mutes of `scope_ids`, which are channel ids or 0, at the message `command_id`."""
        # The lowest id of the command's millisecond, which no later reading of the clock precedes.
        end_id = command_id >> _SNOWFLAKE_TIME_SHIFT << _SNOWFLAKE_TIME_SHIFT
        async with self._database.open_transaction() as tx:
            for scope_id in scope_ids:
                await exclusions.end_exclusion(
                    tx, ExclusionReason.MUTED, end_id, guild_id=guild_id, channel_id=scope_id
                )
