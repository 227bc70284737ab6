"""Storing batches of messages, except those that are already stored or are excluded."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from models.markov.batch import Batch, Mask
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.exclusions import ExclusionReason, find_excluded_messages
from models.storage.file_copies import delete_copies_of_batch, find_copies
from models.storage.segment_writer import append_batch
from models.storage.sources import IngestionTarget, Source, ensure_source, get_channel_source_id, resolve_origin
lazy from models.storage.database import Transaction


class ImportedFile(NamedTuple):
    """The origin of imported messages. `imported_at` is in Unix seconds."""

    name: str
    imported_at: int
    is_discord_export: bool = False


@dataclass
class IngestionCounts:
    """The numbers of messages that were stored, were already stored, and were skipped (by report label)."""

    learned_count: int = 0
    known_count: int = 0
    skipped_counts: Counter[str] = field(default_factory=Counter)

    def add_counts(self, other: IngestionCounts) -> None:
        self.learned_count += other.learned_count
        self.known_count += other.known_count
        self.skipped_counts += other.skipped_counts


async def ingest_batches(
    tx: Transaction,
    batches: Iterable[tuple[IngestionTarget, Batch]],
    file: ImportedFile | None = None,
    *,
    dry_run: bool = False,
) -> IngestionCounts:
    """Store the messages that are neither stored nor excluded. `file` is None for messages read from Discord.

    With `dry_run` they are only counted. That still creates missing sources, so do not commit `tx`.
    """
    return await tx.run_function(_ingest_batches, batches, file, dry_run=dry_run)


def _ingest_batches(
    connection: Connection,
    batches: Iterable[tuple[IngestionTarget, Batch]],
    file: ImportedFile | None,
    *,
    dry_run: bool,
) -> IngestionCounts:
    total_counts = IngestionCounts()
    for target, batch in batches:
        source = ensure_source(connection, target)
        mask, counts = _filter_ingestible_messages(connection, source, target, batch, file)
        total_counts.add_counts(counts)
        if dry_run:
            continue
        if file and target.style and _has_other_origin(target) and (counts.learned_count or counts.known_count):
            connection.execute_sql(
                "INSERT OR IGNORE INTO style_origins VALUES (?, ?, ?, ?)",
                (source.source_id, file.name, target.origin_guild_id, target.origin_channel_id),
            )
        if counts.learned_count:
            delete_copies_of_batch(connection, source.source_id, batch, mask)
            file_id = _ensure_file(connection, source, file, target) if file else 0
            append_batch(connection, source.source_id, file_id, batch.select_by_mask(mask))
            if file and target.kind != source.kind:
                _update_source_kind(connection, source)
    return total_counts


def _has_other_origin(target: IngestionTarget) -> bool:
    """Return whether the messages come from a guild or a channel that is not `target` itself."""
    return bool(target.origin_guild_id) or target.origin_channel_id not in (0, target.channel_id)


def _filter_ingestible_messages(
    connection: Connection, source: Source, target: IngestionTarget, batch: Batch, file: ImportedFile | None
) -> tuple[Mask, IngestionCounts]:
    from_file = file is not None
    message_ids = batch.metadata["message_id"]
    unique_ids, first_indices = np.unique(message_ids, return_index=True)
    mask = np.zeros(len(batch), bool)
    mask[first_indices] = True
    is_stored = "FROM messages WHERE source_id = ? AND message_id"
    # A batch of new messages is usually outside the stored range of ids, which one index lookup shows.
    if len(batch) and connection.fetch_scalar(
        f"SELECT 1 {is_stored} BETWEEN ? AND ? LIMIT 1", (source.source_id, int(unique_ids[0]), int(unique_ids[-1]))
    ):
        stored_ids = connection.fetch_scalar(
            f"SELECT json_group_array(message_id) {is_stored} IN {JSON_ID_LIST_SQL} AND key NOT IN deletion_queue",
            (source.source_id, encode_id_list(unique_ids.tolist())),
        )
        mask &= ~np.isin(message_ids, json.loads(stored_ids))
    scopes = [(source.guild_id, source.channel_id)]
    is_erased_copy = np.zeros(len(batch), bool)
    if file:
        match_batch = partial(find_copies, connection, batch=batch, is_discord_export=file.is_discord_export)
        is_stored_copy, is_erased_copy = match_batch(source.guild_id, source.source_id)
        mask &= ~is_stored_copy
        if _has_other_origin(target):
            origin = resolve_origin(connection, target.origin_guild_id, target.origin_channel_id)
            scopes.append(origin)
            # The origin's stored messages show which copies are not erased, and which name is which author.
            is_erased_copy = match_batch(
                origin.guild_id, get_channel_source_id(connection, origin.channel_id)
            ).is_erased
    counts = IngestionCounts(known_count=int((~mask).sum()))
    for guild_id, channel_id in scopes:
        excluded = find_excluded_messages(connection, guild_id, channel_id, batch.metadata, from_file=from_file)
        excluded[ExclusionReason.ERASED] |= is_erased_copy
        for reason, is_excluded in excluded.items():
            if skipped_count := int(np.count_nonzero(mask & is_excluded)):
                counts.skipped_counts[reason.label] += skipped_count
                mask &= ~is_excluded
    counts.learned_count = int(mask.sum())
    return mask, counts


def _ensure_file(connection: Connection, source: Source, file: ImportedFile, target: IngestionTarget) -> int:
    columns = "source_id, name, imported_at, origin_channel_id"
    identity = (source.source_id, file.name, file.imported_at, target.origin_channel_id)
    file_id: int = connection.fetch_scalar(
        f"SELECT id FROM files WHERE ({columns}) = (?, ?, ?, ?)", identity
    ) or connection.fetch_scalar(
        f"INSERT INTO files ({columns}, kind, message_count) VALUES (?, ?, ?, ?, ?, 0) RETURNING id",
        (*identity, target.kind),
    )
    return file_id


def _update_source_kind(connection: Connection, source: Source) -> None:
    """Give a style that has files of several kinds the kind with the most messages."""
    connection.execute_sql(
        """UPDATE sources SET kind = (
               SELECT kind FROM files WHERE source_id = ?1 GROUP BY kind ORDER BY sum(message_count) DESC LIMIT 1
           ) WHERE id = ?1""",
        (source.source_id,),
    )
