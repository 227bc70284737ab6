"""Import files into the database."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

from models.errors import UserError
from models.markov.batch import Batch
from models.operations.importing.batching import PreparedBatches, prepare_batches
from models.operations.importing.job import ImportJob
from models.operations.importing.report import ImportReport
from models.operations.importing.worker import MIN_WORKER_INPUT_BYTES, ImportWorker
from models.readers.inputs import get_total_size
from models.storage import deletion
from models.storage.database import Database, Transaction
from models.storage.ingestion import ImportedFile, IngestionCounts, ingest_batches
from models.storage.message_filter import MessageFilter
from models.storage.repositories.retention import EXPIRED_LABEL
from models.storage.sources import IngestionTarget, ensure_source
from models.storage.thread_sources import get_thread_parent_ids


async def import_files(
    database: Database,
    job: ImportJob,
    now: float,
    *,
    dry_run: bool = False,
    batch_delay: float = 0,
    worker: ImportWorker | None = None,
    on_progress: Callable[[int], None] = lambda consumed_bytes: None,
    get_retention_days: Callable[[int], int] = lambda channel_id: 0,
) -> list[ImportReport]:
    """Import the files of `job`, and return a report for each.

    `batch_delay` is the pause in seconds after each transaction, during which another process can write. `worker` is
    a subprocess that the caller has already started. `get_retention_days` returns a channel's period, or 0.
    """
    if not job.is_upload:
        job = replace(job, thread_parent_ids=get_thread_parent_ids(database.reader))
    reports: list[ImportReport] = []
    counts, message_count = IngestionCounts(), 0
    # A subprocess cannot read standard input, whose size is None. An upload must never block the event loop.
    if not worker and (job.is_upload or (get_total_size(job.paths) or 0) > MIN_WORKER_INPUT_BYTES):
        worker = ImportWorker()
    async with aclosing(worker.prepare_batches(job) if worker else _prepare_in_process(job)) as items:
        async for item in items:
            if isinstance(item, ImportReport):
                item.counts.add_counts(counts)
                reports.append(item)
                counts = IngestionCounts()
                continue
            message_count += sum(len(batch) for _, batch in item.batches)
            if job.max_messages and message_count > job.max_messages:
                raise UserError(
                    f"That is over {job.max_messages:,} messages, so I stopped. What I learned stays; "
                    "my operator can add the rest with `mimic import`."
                )
            batches = list(_drop_expired_messages(item.batches, get_retention_days, now, counts))
            async with database.open_transaction(bulk=True, commit=not dry_run) as tx:
                await _delete_unmapped_copies(tx, item)
                file = ImportedFile(item.file_name, int(now), item.is_discord_export)
                counts.add_counts(await ingest_batches(tx, batches, file, dry_run=dry_run))
            on_progress(item.consumed_bytes)
            await asyncio.sleep(batch_delay)
    return reports


async def _prepare_in_process(job: ImportJob) -> AsyncGenerator[PreparedBatches | ImportReport]:
    for item in prepare_batches(job):
        yield item


def _drop_expired_messages(
    batches: Iterable[tuple[IngestionTarget, Batch]],
    get_retention_days: Callable[[int], int],
    now: float,
    counts: IngestionCounts,
) -> Iterator[tuple[IngestionTarget, Batch]]:
    """Yield `batches` without the messages that are older than their channel's period, which `counts` records."""
    for target, batch in batches:
        if target.channel_id and (days := get_retention_days(target.channel_id)):
            timestamps = batch.metadata["timestamp"]
            is_expired = (timestamps != 0) & (timestamps < now - timedelta(days).total_seconds())
            counts.skipped_counts += Counter({EXPIRED_LABEL: int(is_expired.sum())})
            yield target, batch.select_by_mask(~is_expired)
        else:
            yield target, batch


async def _delete_unmapped_copies(tx: Transaction, item: PreparedBatches) -> None:
    """Delete the messages that an earlier import stored under a private author id, so that the member owns them."""
    for target, batch in item.batches if item.mapped_author_ids else ():
        source = await tx.run_function(ensure_source, target)
        message_ids = batch.metadata["message_id"].tolist()
        for author_id in item.mapped_author_ids:
            message_filter = MessageFilter(source_ids=[source.source_id], author_id=author_id, message_ids=message_ids)
            await deletion.delete_messages(tx, await deletion.select_message_keys(tx, message_filter))
