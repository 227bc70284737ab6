"""Prepare batches in a subprocess, which uses a second core and keeps the caller's event loop responsive."""

import gc
import logging
import multiprocessing
import signal
import traceback
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple
lazy import asyncio

from models.errors import UserError
lazy from models.operations.importing.batching import PreparedBatches, prepare_batches
lazy from models.operations.importing.job import ImportJob
lazy from models.operations.importing.report import ImportReport
lazy from models.readers.inputs import InMemoryFile

logger = logging.getLogger(__name__)

# Below this input size, starting a subprocess takes longer than it saves.
MIN_WORKER_INPUT_BYTES = 4_000_000
# Batches consist of millions of small objects without cycles, which each collection would traverse again.
_GC_THRESHOLD = 1_000_000


class _WorkerFailure(NamedTuple):
    """An unexpected exception, without its message, which can contain members' text."""

    type_name: str
    stack_trace: str


class ImportWorker:
    """A subprocess that runs one job. It starts at once, and loads its modules while the caller loads its own."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, child_connection = context.Pipe()
        self._process = context.Process(target=_run_worker, args=(child_connection,), daemon=True)
        self._process.start()
        child_connection.close()

    async def prepare_batches(self, job: ImportJob) -> AsyncGenerator[PreparedBatches | ImportReport]:
        """Yield the batches and reports of `job`. The subprocess runs one item ahead, and ends with the generator."""
        try:
            await asyncio.to_thread(_send_job, self._connection, job)
            while (item := await asyncio.to_thread(self._connection.recv)) is not None:
                if isinstance(item, _WorkerFailure):
                    logger.error("The import worker failed with %s:\n%s", item.type_name, item.stack_trace)
                    raise UserError("Reading the file failed with an internal error, which is in the log.")
                if isinstance(item, UserError):
                    raise item
                yield item
        except EOFError, OSError:
            raise UserError(
                "The process that reads the files stopped. Import again: what is learned is kept."
            ) from None
        finally:
            self.stop_process()

    def stop_process(self) -> None:
        self._process.kill()
        self._process.join()


@contextmanager
def start_worker_for_large_files(paths: Iterable[str]) -> Iterator[ImportWorker | None]:
    """Start a worker for `import_files` ahead of time if `paths` are regular files of sufficient size."""
    files = list(map(Path, paths))
    if not all(map(Path.is_file, files)) or sum(file.stat().st_size for file in files) <= MIN_WORKER_INPUT_BYTES:
        yield None
        return
    worker = ImportWorker()
    try:
        yield worker
    finally:
        worker.stop_process()


def _send_job(connection: Connection, job: ImportJob) -> None:
    """Send the content of in-memory files separately, because pickling would copy it."""
    paths = [path._replace(data=b"") if isinstance(path, InMemoryFile) else path for path in job.paths]
    connection.send(replace(job, paths=paths))
    for path in job.paths:
        if isinstance(path, InMemoryFile):
            connection.send_bytes(path.data)


def _receive_job(connection: Connection) -> ImportJob:
    job: ImportJob = connection.recv()
    paths = [
        path._replace(data=connection.recv_bytes()) if isinstance(path, InMemoryFile) else path for path in job.paths
    ]
    return replace(job, paths=paths)


def _run_worker(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(_GC_THRESHOLD)
    with suppress(ConnectionError, EOFError):
        try:
            # Resolving the lazy import loads the modules before the job arrives.
            prepare_job_batches = prepare_batches
            for item in prepare_job_batches(_receive_job(connection)):
                connection.send(item)
            connection.send(None)
        except UserError as error:
            connection.send(error)
        except BaseException as error:  # a panic in an extension module is not an Exception
            connection.send(_WorkerFailure(type(error).__name__, "".join(traceback.format_tb(error.__traceback__))))
