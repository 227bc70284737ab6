"""Match Discord messages with their copies from exports that have no message ids, so that each counts once.

An export gives a copy's author as an id or only as a name, and its time to the second or to the minute, possibly in an
unstated time zone. A copy is therefore identified by an alignment: a pair of authors and a zone offset. An equal author
and second is always an alignment. Any other must first be shown by a message with equal, distinctive text.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from models.markov.batch import Batch, Mask
from models.message import (
    FIRST_PRIVATE_AUTHOR_ID,
    FIRST_SNOWFLAKE,
    Message,
    is_private_author_id,
    snowflake_to_timestamp,
    timestamp_to_snowflake,
)
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.deletion import delete_messages, remove_and_log_messages
from models.storage.message_filter import MessageFilter
from models.storage.messages import read_messages
from models.storage.sources import get_channel_source_id
from models.storage.tombstones import add_tombstones, get_erased_times, hash_author_id
lazy from models.storage.database import Transaction

_SECONDS_PER_MINUTE = 60
_ZONE_STEP_SECONDS = 15 * 60
_MAX_ZONE_OFFSET_SECONDS = 14 * 3600
_MIN_DISTINCTIVE_WORD_COUNT = 4
# An export can spell mentions and emoji differently from Discord.
_MARKUP_PREFIXES = tuple("<@#:\x1a")
# Yields each author in the index `messages_without_ids`, between two bounds, with one seek per author.
_AUTHORS_SQL = """WITH RECURSIVE authors (id) AS (
    SELECT :min_author_id - 1 UNION ALL SELECT (
        SELECT min(author_id) FROM messages INDEXED BY messages_without_ids
        WHERE message_id < 0 AND author_id != 0 AND author_id > authors.id AND author_id <= :max_author_id
    ) FROM authors WHERE id IS NOT NULL
)"""


# By Discord author id: the pairs of the copies' author id and zone offset.
type _Alignments = dict[int, set[tuple[int, int]]]


class _Entry(NamedTuple):
    """A message to match. `reference` is its key if it is stored, and otherwise its index in the input."""

    reference: int
    author_id: int
    timestamp: int
    words: tuple[str, ...]


class CopyMasks(NamedTuple):
    """Which messages of a batch are copies of a stored message, and which of an erased one."""

    is_stored: Mask
    is_erased: Mask


def find_copies(
    connection: Connection, guild_id: int, source_id: int, batch: Batch, *, is_discord_export: bool
) -> CopyMasks:
    """Match the messages of `batch` that lack an id with those that a source has, or had, with one.

    Other alignments than an equal author and second are sought only if `is_discord_export` is true.
    """
    metadata, masks = batch.metadata, CopyMasks(np.zeros(len(batch), bool), np.zeros(len(batch), bool))
    min_author_id = 1 if is_discord_export else FIRST_SNOWFLAKE
    is_candidate = (metadata["message_id"] < 0) & (metadata["author_id"] >= min_author_id) & (metadata["timestamp"] > 0)
    if not is_candidate.any():
        return masks
    timestamps = np.unique(metadata["timestamp"][is_candidate]).tolist()
    margin = _MAX_ZONE_OFFSET_SECONDS + _SECONDS_PER_MINUTE if is_discord_export else 0
    originals = _read_originals(connection, source_id, timestamps, margin)
    erased = get_erased_times(connection, guild_id, timestamps[0] - margin, timestamps[-1] + margin) if margin else []
    if originals or erased:
        copies = _get_batch_entries(batch, is_candidate)
        alignments = _find_alignments(originals, copies)
        masks.is_stored[_match_copies(originals, copies, alignments)] = True
        masks.is_erased[_match_erased_copies(erased, copies, alignments)] = True
        masks.is_erased[masks.is_stored] = False
    return masks


def _read_originals(connection: Connection, source_id: int, sorted_timestamps: list[int], margin: int) -> list[_Entry]:
    """Return the source's messages with Discord ids that are within `margin` seconds of `sorted_timestamps`."""
    has_originals_sql = f"SELECT 1 FROM messages WHERE source_id = ? AND message_id >= {FIRST_SNOWFLAKE} LIMIT 1"
    if not connection.fetch_scalar(has_originals_sql, (source_id,)):
        return []
    id_ranges = [
        (max(timestamp_to_snowflake(start), FIRST_SNOWFLAKE), timestamp_to_snowflake(end + 1))
        for start, end in _merge_intervals(sorted_timestamps, margin)
    ]
    keys = connection.fetch_column(
        """SELECT messages.key FROM json_each(?) AS id_range CROSS JOIN messages WHERE source_id = ?
           AND message_id >= id_range.value ->> 0 AND message_id < id_range.value ->> 1
           AND messages.key NOT IN deletion_queue""",
        (json.dumps(id_ranges), source_id),
    )
    return _read_entries(connection, keys)


def delete_copies_of_batch(connection: Connection, source_id: int, batch: Batch, mask: Mask) -> None:
    """Delete the stored copies of the messages of `batch` that `mask` selects and that have Discord ids."""
    is_original = mask & (batch.metadata["message_id"] >= FIRST_SNOWFLAKE)
    if is_original.any() and _has_messages_without_ids(connection, source_id):
        _delete_copies(connection, source_id, _get_batch_entries(batch, is_original))


async def delete_copies_of_messages(tx: Transaction, channel_id: int, messages: Sequence[Message]) -> None:
    """Delete the copies of Discord messages that are already stored or are never learned, such as those of bots."""
    source_id = await tx.run_function(get_channel_source_id, channel_id)
    if messages and source_id and await tx.run_function(_has_messages_without_ids, source_id):
        originals = [
            _make_entry(index, message.message_id, message.author_id, 0, message.text.split())
            for index, message in enumerate(messages)
            if message.message_id and message.author_id
        ]
        await tx.run_function(_delete_copies, source_id, originals)


def delete_copies_within_source(connection: Connection, source_id: int, thread_id: int) -> None:
    """Delete the copies of a thread's messages that are stored both with and without an id."""
    keys = connection.fetch_column(
        f"""SELECT key FROM messages WHERE thread_id = ? AND thread_id != 0 AND +source_id = ?
            AND +message_id >= {FIRST_SNOWFLAKE}""",
        (thread_id, source_id),
    )
    _delete_copies(connection, source_id, _read_entries(connection, keys))


async def delete_copies_of_deleted_messages(tx: Transaction, channel_id: int, message_ids: Collection[int]) -> None:
    """Delete the copies of messages that Discord reports as deleted, of which only the ids are known.

    Call this before the messages themselves are deleted. A copy by another member in the same second is deleted too,
    but can still be learned from Discord.
    """
    source_id = await tx.run_function(get_channel_source_id, channel_id)
    if not source_id or not await tx.run_function(_has_messages_without_ids, source_id):
        return
    if keys := await tx.run_function(_find_copies_by_second, source_id, message_ids):
        await add_tombstones(tx, MessageFilter(message_keys=keys), files_only=True)
        await delete_messages(tx, keys)


def _find_copies_by_second(connection: Connection, source_id: int, message_ids: Collection[int]) -> list[int]:
    stored_ids = connection.fetch_column(
        f"SELECT message_id FROM messages WHERE source_id = ? AND message_id IN {JSON_ID_LIST_SQL}",
        (source_id, encode_id_list(message_ids)),
    )
    timestamps = set(map(snowflake_to_timestamp, set(message_ids) - set(stored_ids)))
    return connection.fetch_column(
        f"""{_AUTHORS_SQL} SELECT key FROM authors CROSS JOIN messages INDEXED BY messages_without_ids
            WHERE message_id < 0 AND author_id != 0 AND author_id = authors.id AND +source_id = :source_id
            AND timestamp IN (SELECT value FROM json_each(:timestamps))""",
        {
            "min_author_id": FIRST_SNOWFLAKE,
            "max_author_id": 2**63 - 1,
            "source_id": source_id,
            "timestamps": encode_id_list(timestamps),
        },
    )


def _has_messages_without_ids(connection: Connection, source_id: int) -> bool:
    sql = "SELECT 1 FROM messages WHERE source_id = ? AND message_id < 0 LIMIT 1"
    return bool(connection.fetch_scalar(sql, (source_id,)))


def _delete_copies(connection: Connection, source_id: int, originals: list[_Entry]) -> None:
    if not originals:
        return
    timestamps = sorted({original.timestamp for original in originals})
    # A file cannot hold a message that is newer than its import, so a live message needs no search among all names.
    imported_at = connection.fetch_scalar("SELECT max(imported_at) FROM files WHERE source_id = ?", (source_id,)) or 0
    keys = connection.fetch_column(
        f"""{_AUTHORS_SQL} SELECT messages.key
            FROM (SELECT id FROM authors UNION SELECT value FROM json_each(:author_ids)) AS author
            CROSS JOIN messages INDEXED BY messages_without_ids
            WHERE message_id < 0 AND author_id != 0 AND author_id = author.id AND +source_id = :source_id
            AND timestamp BETWEEN :start AND :end""",
        {
            "min_author_id": FIRST_PRIVATE_AUTHOR_ID,
            "max_author_id": FIRST_SNOWFLAKE - 1 if timestamps[0] <= imported_at else 0,
            "author_ids": encode_id_list({original.author_id for original in originals}),
            "source_id": source_id,
            "start": timestamps[0] - _MAX_ZONE_OFFSET_SECONDS - _SECONDS_PER_MINUTE,
            "end": timestamps[-1] + _MAX_ZONE_OFFSET_SECONDS,
        },
    )
    copies = _read_entries(connection, keys) if keys else []
    if copies and (copy_keys := _match_copies(originals, copies, _find_alignments(originals, copies))):
        remove_and_log_messages(connection, copy_keys)


def _match_copies(originals: Sequence[_Entry], copies: Sequence[_Entry], alignments: _Alignments) -> list[int]:
    """Return the references of the `copies` that match one of `originals` each."""
    copies_by_time = defaultdict[tuple[int, int], list[_Entry]](list)
    for copy in copies:
        copies_by_time[copy.author_id, copy.timestamp].append(copy)
    references: list[int] = []
    unmatched = list(originals)
    # Equal text decides among the messages of one second or minute. The rest were edited, or differ in markup.
    for requires_equal_text in (True, False):
        originals, unmatched = unmatched, []
        for original in originals:
            candidates = (
                copy
                for time_key in _iter_time_keys(original, alignments.get(original.author_id, ()))
                for copy in copies_by_time.get(time_key, ())
                if not requires_equal_text or copy.words == original.words
            )
            if match := next(candidates, None):
                copies_by_time[match.author_id, match.timestamp].remove(match)
                references.append(match.reference)
            else:
                unmatched.append(original)
    return references


def _match_erased_copies(
    erased: Sequence[tuple[int, int]], copies: Sequence[_Entry], alignments: _Alignments
) -> list[int]:
    """Return the references of the `copies` that can be one of `erased`, which are pairs of author hash and time.

    No text of an erased message remains, so its author and its time decide, under the zone offsets of `alignments`.
    A name without an alignment can be any author who has none.
    """
    hashes_by_author = {
        copy_author_id: hash_author_id(author_id)
        for author_id, pairs in alignments.items()
        for copy_author_id, _ in pairs
    }
    aligned_hashes = set(hashes_by_author.values())
    offsets = {offset for pairs in alignments.values() for _, offset in pairs}
    has_seconds = any(copy.timestamp % _SECONDS_PER_MINUTE for copy in copies)
    hashes_by_time = defaultdict[int, set[int]](set)
    for (author_hash, timestamp), offset in product(erased, offsets or {0}):
        hashes_by_time[(timestamp if has_seconds else _floor_to_minute(timestamp)) + offset].add(author_hash)

    def is_erased(copy: _Entry) -> bool:
        hashes = hashes_by_time.get(copy.timestamp, set())
        if not is_private_author_id(copy.author_id):
            return hash_author_id(copy.author_id) in hashes
        if copy.author_id in hashes_by_author:
            return hashes_by_author[copy.author_id] in hashes
        return bool(offsets and hashes - aligned_hashes)

    return [copy.reference for copy in copies if is_erased(copy)]


def _find_alignments(originals: Sequence[_Entry], copies: Sequence[_Entry]) -> _Alignments:
    """Return, for each Discord author, the copies' (author id, zone offset) that distinctive text shows."""
    copies_by_words = defaultdict[tuple[str, ...], list[_Entry]](list)
    for copy in copies:
        if len(copy.words) >= _MIN_DISTINCTIVE_WORD_COUNT:
            copies_by_words[copy.words].append(copy)
    alignments = defaultdict[int, set[tuple[int, int]]](set)
    for original in originals:
        # Text that was posted repeatedly is not distinctive.
        if len(matches := copies_by_words.get(original.words, [])) != 1:
            continue
        copy = matches[0]
        has_seconds = copy.timestamp % _SECONDS_PER_MINUTE != 0
        offset = copy.timestamp - (original.timestamp if has_seconds else _floor_to_minute(original.timestamp))
        is_same_author = copy.author_id == original.author_id or is_private_author_id(copy.author_id)
        is_exact = (copy.author_id, copy.timestamp) == (original.author_id, original.timestamp)
        is_zone_offset = offset % _ZONE_STEP_SECONDS == 0 and abs(offset) <= _MAX_ZONE_OFFSET_SECONDS
        if is_same_author and is_zone_offset and not is_exact:
            alignments[original.author_id].add((copy.author_id, offset))
    return alignments


def _iter_time_keys(original: _Entry, alignments: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    yield original.author_id, original.timestamp
    for author_id, offset in alignments:
        yield author_id, original.timestamp + offset
        yield author_id, _floor_to_minute(original.timestamp) + offset


def _floor_to_minute(timestamp: int) -> int:
    return timestamp - timestamp % _SECONDS_PER_MINUTE


def _merge_intervals(sorted_timestamps: list[int], margin: int) -> Iterator[tuple[int, int]]:
    """Yield disjoint closed intervals that cover each timestamp with `margin` on both sides."""
    start = sorted_timestamps[0]
    for previous, current in pairwise(sorted_timestamps):
        if current - previous > 2 * margin + 1:
            yield start - margin, previous + margin
            start = current
    yield start - margin, sorted_timestamps[-1] + margin


def _make_entry(reference: int, message_id: int, author_id: int, timestamp: int, tokens: Iterable[str]) -> _Entry:
    words = tuple(word for word in map(str.lstrip, tokens) if not word.startswith(_MARKUP_PREFIXES))
    timestamp = snowflake_to_timestamp(message_id) if message_id >= FIRST_SNOWFLAKE else timestamp
    return _Entry(reference, author_id, timestamp, words)


def _read_entries(connection: Connection, message_keys: Collection[int]) -> list[_Entry]:
    return [
        _make_entry(record.key, record.message_id or 0, record.author_id or 0, timestamp, tokens)
        for record, tokens, timestamp, *_ in read_messages(connection, MessageFilter(message_keys=message_keys))
    ]


def _get_batch_entries(batch: Batch, mask: Mask) -> list[_Entry]:
    end_offsets = batch.lengths.cumsum()
    indices = np.flatnonzero(mask)
    columns = (
        *(batch.metadata[name][indices].tolist() for name in ("message_id", "author_id", "timestamp")),
        (end_offsets - batch.lengths)[indices].tolist(),
        end_offsets[indices].tolist(),
    )
    tokens = list(map(batch.vocabulary.__getitem__, batch.token_indices.tolist()))
    return [
        _make_entry(index, message_id, author_id, timestamp, tokens[start:end])
        for index, message_id, author_id, timestamp, start, end in zip(indices.tolist(), *columns, strict=True)
    ]
