"""A clock for deletions by age, which a wrong system clock cannot set ahead."""

import time

import discord

from bot.runtime.clock import Clock
from models.message import snowflake_to_timestamp
from models.storage.database import Database, Transaction

_METADATA_NAME = "discord_time"


class DiscordClock:
    """Tracks a lower bound of the current time: that of Discord's newest id, plus the uptime since it was seen."""

    def __init__(self, database: Database, system_clock: Clock) -> None:
        self._system_clock = system_clock
        self._system_clock_offset = 0.0
        self._monotonic_offset = database.reader.get_metadata(_METADATA_NAME) - time.monotonic()

    def observe_id(self, snowflake: int) -> None:
        """Advance the bound to the creation time of `snowflake`, which must come from Discord and not from a file."""
        self._monotonic_offset = max(self._monotonic_offset, snowflake_to_timestamp(snowflake) - time.monotonic())

    def observe_live_id(self, snowflake: int) -> None:
        """Call `observe_id` for a message or an interaction that was created just now."""
        self.observe_id(snowflake)
        self._system_clock_offset = discord.utils.snowflake_time(snowflake).timestamp() - self._system_clock()

    def get_estimated_time(self) -> float:
        """Return the system time, corrected by its offset from the last live id. Not for deletions."""
        return self._system_clock() + self._system_clock_offset

    def get_expiry_time(self) -> float:
        """Return the time by which a mute expires: the estimate, unless the system clock has jumped ahead since."""
        # The bound is truncated to whole seconds.
        return min(self.get_estimated_time(), self._get_discord_time() + 1)

    def get_earliest_time(self) -> float:
        """Return a Unix time that has passed according to both Discord and the system clock."""
        return min(self._get_discord_time(), self._system_clock())

    def get_latest_time(self) -> float:
        """Return the later of the two times, which is the safe start of a period that ends in a deletion."""
        return max(self._get_discord_time(), self._system_clock())

    async def save_time(self, tx: Transaction) -> None:
        """Store the bound, so that uptime without any message still counts after a restart."""
        await tx.set_metadata(_METADATA_NAME, int(self._get_discord_time()))

    def _get_discord_time(self) -> float:
        return time.monotonic() + self._monotonic_offset
