"""Limit how often members can request output, and how often a refusal is signalled."""

from collections import defaultdict, deque

from bot.config.durations import HOUR, MINUTE
from bot.runtime.clock import Clock

MAX_REPLIES_PER_MINUTE = 30
MAX_REACTIONS_PER_MINUTE = 10
REACTION_COOLDOWN_SECONDS = 10


class RateLimiter:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._replies = _EventLimit(MAX_REPLIES_PER_MINUTE)
        self._reactions = _EventLimit(MAX_REACTIONS_PER_MINUTE)

    def try_acquire(self, guild_id: int, channel_id: int, member_id: int, cooldown_seconds: float) -> bool:
        """Count a request and return True, unless it exceeds a limit. `cooldown_seconds=0` disables both limits."""
        if not cooldown_seconds:
            return True
        return self._replies.try_record(guild_id, channel_id, member_id, cooldown_seconds, self._clock())

    def try_acquire_reaction(self, guild_id: int, channel_id: int, member_id: int) -> bool:
        """Count a reaction to a refused request and return True, unless it exceeds a limit."""
        return self._reactions.try_record(guild_id, channel_id, member_id, REACTION_COOLDOWN_SECONDS, self._clock())

    def remove_expired_entries(self) -> None:
        for limit in (self._replies, self._reactions):
            limit.remove_expired_entries(self._clock())


class _EventLimit:
    """A cooldown for each member, and a sliding window for each channel.

    An event time in the future means that the clock was set back, and is ignored.
    """

    def __init__(self, max_events_per_minute: int) -> None:
        self._member_times: dict[tuple[int, int], float] = {}
        self._channel_times: defaultdict[int, deque[float]] = defaultdict(lambda: deque(maxlen=max_events_per_minute))

    def try_record(self, guild_id: int, channel_id: int, member_id: int, cooldown_seconds: float, now: float) -> bool:
        channel_times = self._channel_times[channel_id]
        if 0 <= now - self._member_times.get((guild_id, member_id), 0) < cooldown_seconds:
            return False
        if len(channel_times) == channel_times.maxlen and 0 <= now - channel_times[0] < MINUTE:
            return False
        self._member_times[guild_id, member_id] = now
        channel_times.append(now)
        return True

    def remove_expired_entries(self, now: float) -> None:
        """Drop the entries that are older than an hour, which is the longest cooldown."""
        self._member_times = {key: time for key, time in self._member_times.items() if 0 <= now - time < HOUR}
        for channel_id, times in list(self._channel_times.items()):
            if not times or not 0 <= now - times[-1] < HOUR:
                del self._channel_times[channel_id]
