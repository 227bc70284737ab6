"""Run generation jobs in one worker thread, behind a bounded queue that is fair between guilds."""

import asyncio
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cached_property
from weakref import WeakValueDictionary

from bot.discord_api.errors import SilentError
from bot.runtime.metrics import Metrics
from models.operations.generate import TextGenerator
from models.storage.connection import ReadConnection

MAX_JOBS_PER_GUILD = 64
MAX_JOBS = 2_048


class QueueFullError(SilentError):
    def __init__(self) -> None:
        super().__init__("I have too many requests waiting. Try again in a moment.")


class GenerationExecutor:
    """Only the worker thread uses its `TextGenerator` and its connection, so their caches need no locks.

    Each guild submits one job at a time to the thread's FIFO queue, which makes the guilds take turns.
    """

    def __init__(self, reader: ReadConnection, prefix: str, metrics: Metrics) -> None:
        self._main_reader = reader
        self._prefix = prefix
        self._metrics = metrics
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="generation")
        self._thread_resources = ExitStack()
        self._guild_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._job_counts: Counter[int] = Counter()
        metrics.register_queue("generation", self._job_counts.total)

    async def run_job[T](self, guild_id: int, job: Callable[[TextGenerator], T]) -> T:
        """Call `job` in the worker thread, on one snapshot. Raise `QueueFullError` if too many jobs are waiting."""
        if self._job_counts[guild_id] >= MAX_JOBS_PER_GUILD or self._job_counts.total() >= MAX_JOBS:
            raise QueueFullError
        self._job_counts[guild_id] += 1
        try:
            async with self._guild_locks.setdefault(guild_id, asyncio.Lock()):
                return await asyncio.wrap_future(self._thread.submit(self._run_timed_job, job))
        finally:
            self._job_counts[guild_id] -= 1
            if not self._job_counts[guild_id]:
                del self._job_counts[guild_id]

    async def evict_deleted_text(self) -> None:
        """Remove the text of deleted messages from the worker's caches. This bypasses the queue's bounds."""
        await asyncio.wrap_future(self._thread.submit(lambda: self._generator.evict_deleted_text()))

    async def close_worker(self) -> None:
        """Wait for the submitted jobs, then close the worker's connection and end its thread."""
        await asyncio.wrap_future(self._thread.submit(self._thread_resources.close))
        self._thread.shutdown()

    @cached_property
    def _generator(self) -> TextGenerator:
        """Accessed in the worker thread only."""
        reader = self._thread_resources.enter_context(closing(self._main_reader.open_new_connection()))
        return TextGenerator(reader, self._prefix)

    def _run_timed_job[T](self, job: Callable[[TextGenerator], T]) -> T:
        with self._metrics.generation_seconds.time(), self._generator.reader.open_snapshot():
            return job(self._generator)
