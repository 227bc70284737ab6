"""Make the scheduled backups, and keep the erasure record beside them current."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from bot.config.durations import MINUTE
from bot.config.schema import BackupTable
from bot.runtime.clock import Clock
from bot.runtime.metrics import Metrics
from bot.runtime.tasks import TaskRegistry
from models.errors import UserError
from models.storage.backup_directory import BackupDirectory
from models.storage.database import Database
from models.storage.erasure_record import ErasureRecorder
from models.storage.files import delete_staged_files

log = logging.getLogger(__name__)

_DUE_CHECK_INTERVAL_SECONDS = 10
_RETRY_DELAY_SECONDS = 10 * MINUTE
_RECORD_INTERVAL_SECONDS = 1
# A tombstone for a message that was never stored changes nothing else, so only a forced update finds it.
_FORCED_RECORD_INTERVAL_SECONDS = 30


class BackupService:
    """`table.directory` is an absolute path."""

    def __init__(self, database: Database, table: BackupTable, metrics: Metrics, clock: Clock) -> None:
        self._table = table
        self._metrics = metrics
        self._clock = clock
        self._key = database.reader.key
        self._directory = BackupDirectory(Path(table.directory), Path(database.reader.name))
        self._recorder = ErasureRecorder(self._directory, self._key)
        # One thread each, so that a long backup does not delay the record.
        self._backup_executor = ThreadPoolExecutor(1, "backup")
        self._record_executor = ThreadPoolExecutor(1, "erasure-record")
        self._failure_time: float | None = None
        self._forced_record_time = 0.0
        self._record_error_message = ""

    @asynccontextmanager
    async def run_schedule(self) -> AsyncIterator[None]:
        """Make backups and record erasures until the block ends. Then record the last erasures."""
        tasks = TaskRegistry()
        delete_staged_files(self._directory.database_path)
        tasks.start_periodic_task(self.update_erasure_record, _RECORD_INTERVAL_SECONDS)
        tasks.start_periodic_task(self.create_due_backup, _DUE_CHECK_INTERVAL_SECONDS)
        try:
            yield
        finally:
            await tasks.stop_all_tasks()
            await self.update_erasure_record(force=True)
            for executor in (self._backup_executor, self._record_executor):
                await asyncio.to_thread(executor.shutdown)

    async def create_due_backup(self) -> None:
        await _run_in_executor(self._backup_executor, self._create_due_backup)

    async def update_erasure_record(self, *, force: bool = False) -> None:
        if force := force or time.monotonic() - self._forced_record_time > _FORCED_RECORD_INTERVAL_SECONDS:
            self._forced_record_time = time.monotonic()
        try:
            await _run_in_executor(self._record_executor, partial(self._recorder.update_record, force=force))
        except (UserError, OSError) as error:
            # This runs every second, so a lasting failure is logged once.
            if str(error) != self._record_error_message:
                log.warning("The erasure record is not up to date. %s", error)
            self._record_error_message = str(error)
        else:
            self._record_error_message = ""

    def _create_due_backup(self) -> None:
        now = self._clock()
        if self._failure_time is not None and 0 <= now - self._failure_time < _RETRY_DELAY_SECONDS:
            return
        try:
            backup_path = self._directory.add_due_backup(
                self._key, now, keep_count=self._table.keep, interval_seconds=self._table.interval_seconds
            )
        except UserError as error:
            self._failure_time = now
            log.warning("The backup failed, and no older backup was deleted. %s", error)
        else:
            if backup_path:
                log.info("Backed up the database to %s.", backup_path)
        if backup := self._directory.get_last_backup(now):
            self._metrics.last_backup_timestamp_seconds.set(backup.timestamp)


async def _run_in_executor(executor: ThreadPoolExecutor, function: Callable[[], None]) -> None:
    await asyncio.get_running_loop().run_in_executor(executor, function)
