"""Limit the total rate of the requests that background work makes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection

import discord

from bot.discord_api.retry import TransientDiscordError, retry_with_backoff
from bot.runtime.metrics import Metrics
from models.errors import UserError

DEFAULT_INTERVAL_SECONDS = 1.0
POLL_INTERVAL_SECONDS = 5
_MAX_ATTEMPTS = 3
_DEFERRAL_SECONDS = 600


class RequestPacer:
    """Admits one request per `interval_seconds`, in order of arrival."""

    def __init__(self, interval_seconds: float, metrics: Metrics) -> None:
        self._interval_seconds = interval_seconds
        self._metrics = metrics
        self._next_request_time = 0.0
        self._lock = asyncio.Lock()

    @property
    def is_throttled(self) -> bool:
        """Whether paced work can take hours. It then runs in daemon tasks, for which an idle check does not wait."""
        return self._interval_seconds > 0

    async def wait_for_slot(self) -> None:
        async with self._lock:
            await asyncio.sleep(self._next_request_time - time.monotonic())
            self._next_request_time = time.monotonic() + self._interval_seconds
        self._metrics.recheck_requests.inc()

    async def run_request[T](self, operation: Callable[[], Awaitable[T]]) -> T:
        """Call `operation` in a slot, and retry transient errors.

        An error that can be specific to one channel raises `UserError` after `_MAX_ATTEMPTS`, so that others proceed.
        """
        failure_count = 0

        async def run_attempt() -> T:
            nonlocal failure_count
            await self.wait_for_slot()
            try:
                return await operation()
            except (discord.DiscordServerError, TransientDiscordError) as error:
                failure_count += 1
                if failure_count < _MAX_ATTEMPTS:
                    raise
                raise UserError(f"A background request failed {failure_count} times: {str(error)[:200]}") from error

        return await retry_with_backoff(run_attempt)


class DeferredChannels:
    """The channels that background work skips for `_DEFERRAL_SECONDS` after a failure."""

    def __init__(self) -> None:
        self._retry_times: dict[int, float] = {}

    def defer_channel(self, channel_id: int) -> None:
        self._retry_times[channel_id] = time.monotonic() + _DEFERRAL_SECONDS

    def resume_channels(self, channel_ids: Collection[int]) -> None:
        for channel_id in channel_ids:
            self._retry_times.pop(channel_id, None)

    def get_channel_ids(self) -> Collection[int]:
        now = time.monotonic()
        self._retry_times = {key: retry_time for key, retry_time in self._retry_times.items() if retry_time > now}
        return self._retry_times.keys()
