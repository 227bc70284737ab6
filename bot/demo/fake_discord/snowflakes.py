"""Snowflake ids, whose high bits hold a creation time in milliseconds."""

from collections.abc import Callable

type Clock = Callable[[], float]

EPOCH_MS = 1_420_070_400_000
TIMESTAMP_SHIFT = 22


def timestamp_to_snowflake(timestamp: float) -> int:
    """Return the lowest snowflake of the Unix time `timestamp`."""
    return (int(timestamp * 1000) - EPOCH_MS) << TIMESTAMP_SHIFT


def snowflake_to_timestamp(snowflake: int) -> float:
    return ((snowflake >> TIMESTAMP_SHIFT) + EPOCH_MS) / 1000


class SnowflakeGenerator:
    """Generates strictly increasing ids from `clock`, even if the clock stops or steps back."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._last_id = 0

    def generate_id(self) -> int:
        self._last_id = max(self._last_id, timestamp_to_snowflake(self._clock())) + 1
        return self._last_id
