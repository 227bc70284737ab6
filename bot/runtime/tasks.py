"""Ownership of asyncio tasks: keep references, log failures, and cancel on shutdown."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from typing import Any

from bot.runtime.error_logging import log_exception

# Keeps a persistent failure of a periodic task from flooding the log.
_DELAY_AFTER_FAILURE_SECONDS = 5


class TaskRegistry:
    """The running tasks of one owner, optionally addressed by key.

    A daemon task (a periodic loop or a timer) is stopped like any other, but does not make the registry busy.
    """

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}
        self._daemon_tasks: set[asyncio.Task[Any]] = set()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._tasks

    @property
    def is_busy(self) -> bool:
        return len(self._tasks) > len(self._daemon_tasks)

    def start_task[T](
        self, coroutine: Coroutine[Any, Any, T], key: Hashable = None, *, is_daemon: bool = False
    ) -> asyncio.Task[T]:
        """Run `coroutine` as a task, and log its exception. `key` must not belong to a running task."""
        task = asyncio.create_task(coroutine)
        key = task if key is None else key
        self._tasks[key] = task
        if is_daemon:
            self._daemon_tasks.add(task)
        task.add_done_callback(lambda _: self._remove_task(key, task))
        return task

    def start_periodic_task(self, operation: Callable[[], Awaitable[None]], interval_seconds: float) -> None:
        """Call `operation` until shutdown, with `interval_seconds` between calls. Exceptions are logged."""
        self.start_task(_run_periodically(operation, interval_seconds), is_daemon=True)

    def track_current_task(self) -> Hashable:
        """Register the running task and return its key. discord.py does not cancel event handlers on shutdown."""
        if (task := asyncio.current_task()) and task not in self._tasks:
            self._tasks[task] = task
            task.add_done_callback(self._tasks.pop)
        return task

    def cancel_tasks(self, *keys: Hashable) -> None:
        for key in self._tasks.keys() & keys:
            self._tasks[key].cancel()

    async def stop_tasks(self, *keys: Hashable) -> None:
        """Cancel the tasks of `keys`, and wait until they have ended."""
        self.cancel_tasks(*keys)
        await self.wait_for_tasks(keys)

    async def stop_all_tasks(self) -> None:
        while self._tasks:
            await self.stop_tasks(*self._tasks)

    async def wait_for_tasks(self, keys: Iterable[Hashable] | None = None, timeout: float | None = None) -> None:
        """Wait at most `timeout` seconds for the tasks of `keys`; by default, for all current non-daemon tasks."""
        if keys is None:
            tasks = set(self._tasks.values()) - self._daemon_tasks
        else:
            tasks = {self._tasks[key] for key in keys if key in self._tasks}
        await (asyncio.wait(tasks, timeout=timeout) if tasks else asyncio.sleep(0))

    def _remove_task(self, key: Hashable, task: asyncio.Task[Any]) -> None:
        self._daemon_tasks.discard(task)
        if self._tasks.get(key) is task:
            del self._tasks[key]
        if not task.cancelled() and (error := task.exception()):
            log_exception(error)


class TaskOwner:
    """Base class of the services that run tasks. The application starts and stops each one that it lists."""

    def __init__(self) -> None:
        self.tasks = TaskRegistry()

    def start_periodic_tasks(self) -> None:
        """Called once, after the login. The default starts none."""


async def _run_periodically(operation: Callable[[], Awaitable[None]], interval_seconds: float) -> None:
    while True:
        try:
            await operation()
        except Exception as error:
            log_exception(error)
            await asyncio.sleep(_DELAY_AFTER_FAILURE_SECONDS)
        await asyncio.sleep(interval_seconds)
