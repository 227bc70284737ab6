"""The write side of the database: one connection on an aiosqlite thread, and one transaction at a time."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, cast

import aiosqlite

from models.errors import DatabaseLockedError, StorageError
from models.storage.connection import (
    Connection,
    ReadConnection,
    SharedReadConnection,
    SqlParameters,
    connect,
    connect_reader,
    create_private_file,
)
from models.storage.opening import prepare_database, upgrade_database
from models.storage.vacuum import delete_abandoned_copies, vacuum_database

LOCK_TIMEOUT_SECONDS = 15.0
_MAX_VACUUM_ATTEMPTS = 5
_VACUUM_RETRY_DELAY_SECONDS = 0.05

_WRITER_PRAGMAS = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 4000;
    PRAGMA journal_size_limit = 33554432;
    PRAGMA busy_timeout = 10;
"""


class _WriterThread(aiosqlite.Connection):
    """aiosqlite's thread and queue around a `Connection`, in place of a standard library connection."""

    def __init__(self, connector: Callable[[], Connection]) -> None:
        # aiosqlite logs every call with its arguments at DEBUG level, and those include message text.
        logging.getLogger("aiosqlite").setLevel(logging.INFO)
        super().__init__(cast(Any, connector), iter_chunk_size=1)

    async def run_function[**P, T](
        self, function: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return cast(T, await self._execute(function, self._conn, *args, **kwargs))  # type: ignore[no-untyped-call]


class Transaction:
    """Statements that commit together. `reader` sees the database as it was when the transaction began."""

    def __init__(self, writer: _WriterThread, reader: ReadConnection) -> None:
        self._writer = writer
        self.reader = reader

    async def run_function[**P, T](
        self, function: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `function` with the write connection on the writer thread, which keeps it off the event loop."""
        return await self._writer.run_function(function, *args, **kwargs)

    async def execute_sql(self, sql: str, parameters: SqlParameters = ()) -> list[Any]:
        """Run a statement and return its result rows."""
        return await self.run_function(Connection.fetch_all, sql, parameters)

    async def fetch_scalar(self, sql: str, parameters: SqlParameters = ()) -> Any:
        return await self.run_function(Connection.fetch_scalar, sql, parameters)

    async def insert_rows(self, insert_clause: str, rows: Sequence[Sequence[object]]) -> None:
        await self.run_function(Connection.insert_rows, insert_clause, rows)

    async def set_metadata(self, name: str, value: int) -> None:
        await self.run_function(Connection.set_metadata, name, value)


class Database:
    """An open database. Transactions run in request order.

    `failed_write_count` is the number of transactions that have raised `StorageError`.
    """

    def __init__(self, writer: _WriterThread, reader: ReadConnection) -> None:
        self.reader = reader
        self.lock_timeout = LOCK_TIMEOUT_SECONDS
        self.failed_write_count = 0
        self._writer = writer
        self._write_lock = asyncio.Lock()
        self._bulk_write_lock = asyncio.Lock()
        self._checkpoint_lock = asyncio.Lock()
        self._committed = asyncio.Event()

    @asynccontextmanager
    async def open_transaction(self, *, commit: bool = True, bulk: bool = False) -> AsyncIterator[Transaction]:
        """Open a write transaction, which is rolled back on an exception or if `commit` is false.

        At most one `bulk` transaction is queued at a time, so other transactions wait for at most one of them.
        """
        async with self._bulk_write_lock if bulk else nullcontext(), self._write_lock:
            try:
                await self._begin_with_busy_retry()
                yield Transaction(self._writer, self.reader)
                await self._execute_sql("COMMIT" if commit else "ROLLBACK")
                self._committed.set()
            except BaseException as error:
                self.failed_write_count += isinstance(error, StorageError)
                # A cancelled call still runs on the writer thread, so this also covers a cancelled BEGIN.
                await self._writer.run_function(Connection.roll_back_transaction)
                raise

    async def checkpoint_after_commit(self) -> None:
        """Wait for a commit, then checkpoint on another thread, so that automatic checkpoints delay no commit."""
        await self._committed.wait()
        self._committed.clear()
        async with self._checkpoint_lock:
            await asyncio.to_thread(self._checkpoint_wal)

    async def truncate_wal(self) -> bool:
        """Empty the WAL, which still contains deleted text. Return False if another connection prevents that."""
        async with self._checkpoint_lock, self._write_lock:
            await self._writer.run_function(delete_abandoned_copies)
            [(is_busy, _, _)] = await self._execute_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        return not is_busy

    async def run_vacuum(self) -> bool:
        """Rebuild the file. Return False, with the file unchanged, if other processes pre-empted every attempt."""
        for _ in range(_MAX_VACUUM_ATTEMPTS):
            async with self._write_lock:
                if await self._writer.run_function(vacuum_database):
                    return True
            await asyncio.sleep(_VACUUM_RETRY_DELAY_SECONDS)
        return False

    def _checkpoint_wal(self) -> None:
        if self.reader.path is not None:
            with connect(self.reader.path, key=self.reader.key) as connection:
                connection.execute_sql("PRAGMA wal_checkpoint(PASSIVE)")

    async def _execute_sql(self, sql: str) -> list[Any]:
        return await self._writer.run_function(Connection.fetch_all, sql)

    async def _begin_with_busy_retry(self) -> None:
        # SQLite's busy handler cannot be cancelled, and backs off to 100 ms, which misses the short intervals between
        # an import's transactions. So `busy_timeout` is short, and the retry is here.
        deadline = time.monotonic() + self.lock_timeout
        while True:
            try:
                await self._execute_sql("BEGIN IMMEDIATE")
            except DatabaseLockedError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.001)
            else:
                return


@asynccontextmanager
async def open_database(
    path: Path, *, key: bytes | None = None, create: bool = False, check_integrity: bool = True
) -> AsyncIterator[Database]:
    """Open a database for writing, and upgrade it if necessary. A new file is encrypted if `key` is given."""
    if create:
        create_private_file(path)
    await asyncio.to_thread(prepare_database, path, key=key, check_integrity=check_integrity)
    writer = _WriterThread(partial(connect, path, key=key))
    async with writer:
        await writer.run_function(Connection.require_writable)
        await writer.run_function(Connection.execute_sql, _WRITER_PRAGMAS)
        with connect_reader(path, key=key) as reader:
            yield Database(writer, reader)


@asynccontextmanager
async def open_in_memory_database() -> AsyncIterator[Database]:
    """Open an empty database that has no file."""
    writer = _WriterThread(partial(connect, None))
    async with writer:
        await writer.run_function(upgrade_database)
        yield Database(writer, await writer.run_function(SharedReadConnection))
