"""Updating a channel's stored messages to match their state on Discord."""

import asyncio
import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from models.markov.preprocessing import MessagePreprocessor, get_identity_tokens
from models.message import FIRST_SNOWFLAKE, Message
from models.storage import file_copies
from models.storage.connection import JSON_ID_LIST_SQL, Connection, encode_id_list
from models.storage.deletion import delete_messages, enqueue_deletion, select_message_keys
from models.storage.ingestion import IngestionCounts, ingest_batches
from models.storage.message_filter import MessageFilter
from models.storage.messages import read_messages
from models.storage.repositories import rechecks
from models.storage.sources import IngestionTarget
from models.storage.tombstones import add_tombstones, add_tombstones_for_ids
lazy from models.storage.database import Transaction


class _StoredRow(NamedTuple):
    key: int
    file_id: int
    reply_to_id: int
    thread_id: int


class MissingIds(NamedTuple):
    """The stored ids that a history lacks. The records of `unknown_origin_ids` name no channel, so can be another's."""

    deleted_ids: set[int]
    unknown_origin_ids: set[int]


async def synchronize_messages(
    tx: Transaction,
    target: IngestionTarget,
    preprocessor: MessagePreprocessor,
    messages: Sequence[Message],
    *,
    min_new_id: int = 0,
    delete_only_ids: Collection[int] = (),
) -> IngestionCounts:
    """Replace the stored versions of edited `messages`, and learn the others whose id is at least `min_new_id`.

    The current text of `delete_only_ids` is never learned. A message without an edit time keeps its stored tokens, even
    if its text is empty or is cleaned up differently now.
    """
    channel_id = target.channel_id or 0
    messages_by_id = {message.message_id or 0: message for message in messages}
    rows = await tx.run_function(_get_stored_rows, channel_id, messages_by_id.keys())
    stale_ids: set[int] = set()
    if rows:
        stored_messages = {message_id: messages_by_id[message_id] for message_id in rows}
        await _update_stored_messages(tx, channel_id, stored_messages, rows)
        edited_messages = {rows[key].key: message for key, message in stored_messages.items() if message.is_edited}
        stale_keys = _find_stale_keys(tx.reader, preprocessor, edited_messages)
        stale_ids = {edited_messages[key].message_id or 0 for key in stale_keys}
        await _delete_previous_versions(tx, stale_keys)
    counts = IngestionCounts(known_count=len(rows) - len(stale_ids))
    if new_messages := [
        message
        for message_id, message in messages_by_id.items()
        if message_id in stale_ids or (message_id >= min_new_id and message_id not in rows)
        if message_id not in delete_only_ids
    ]:
        # On the event loop, the preprocessing of a large batch would delay every reply.
        batches, counts.skipped_counts = await asyncio.to_thread(preprocessor.preprocess_messages, new_messages)
        counts.add_counts(await ingest_batches(tx, [(target, batch) for batch in batches]))
    return counts


def _get_stored_rows(connection: Connection, channel_id: int, message_ids: Collection[int]) -> dict[int, _StoredRow]:
    """Return the rows of `message_ids` by message id. A message in the deletion queue counts as not stored."""
    message_filter = MessageFilter(channel_id=channel_id, message_ids=message_ids, is_enqueued=False)
    condition, parameters = message_filter.build_where_clause()
    rows_json = connection.fetch_scalar(
        f"""SELECT json_group_array(json_array(message_id, key, file_id, reply_to_id, thread_id))
            FROM messages WHERE {condition}""",
        parameters,
    )
    return {message_id: _StoredRow(*columns) for message_id, *columns in json.loads(rows_json)}


async def _update_stored_messages(
    tx: Transaction, channel_id: int, messages: dict[int, Message], rows: dict[int, _StoredRow]
) -> None:
    """Apply what Discord shows about stored messages apart from their text: files, replies, threads and copies."""
    if any(row.file_id for row in rows.values()):
        await rechecks.verify_files(tx, channel_id, rows.keys())
    references = []
    for message_id, message in messages.items():
        row = rows[message_id]
        values = (row.reply_to_id or message.reply_to_id or 0, row.thread_id or message.thread_id or 0)
        if values != (row.reply_to_id, row.thread_id):
            references.append((row.key, *values))
    if references:
        await tx.execute_sql(
            """UPDATE messages SET reply_to_id = item.value ->> 1, thread_id = item.value ->> 2
               FROM json_each(?) AS item WHERE messages.key = item.value ->> 0""",
            (json.dumps(references),),
        )
    await file_copies.delete_copies_of_messages(tx, channel_id, list(messages.values()))


def _find_stale_keys(reader: Connection, preprocessor: MessagePreprocessor, messages: dict[int, Message]) -> set[int]:
    """Return the keys of `messages` whose stored tokens are not those of their text in any release."""
    if not messages:
        return set()
    results = dict(zip(messages, preprocessor.preprocess_texts([item.text for item in messages.values()]), strict=True))
    return {
        stored.record.key
        for stored in read_messages(reader, MessageFilter(message_keys=messages.keys()))
        if stored.tokens != results[stored.record.key]
        and stored.tokens != get_identity_tokens(messages[stored.record.key].text)
    }


async def delete_outdated_imports(
    tx: Transaction, guild_id: int, preprocessor: MessagePreprocessor, messages: Sequence[Message]
) -> None:
    """Apply edit events to the imported copies in styles and other channels, which lose the previous text."""
    edited = {message.message_id or 0: message for message in messages if message.is_edited}
    if not edited:
        return
    message_filter = MessageFilter(guild_id_or_unassigned=guild_id, message_ids=edited.keys(), from_discord=False)
    copies = {row.record.key: edited[row.record.message_id or 0] for row in read_messages(tx.reader, message_filter)}
    await _delete_previous_versions(tx, _find_stale_keys(tx.reader, preprocessor, copies))


async def _delete_previous_versions(tx: Transaction, message_keys: Collection[int]) -> None:
    """Delete the text from before an edit. An older export must not restore it, but Discord can supply the new text."""
    if message_keys:
        await add_tombstones(tx, MessageFilter(message_keys=message_keys), files_only=True)
        await delete_messages(tx, message_keys)


async def apply_deletions(tx: Transaction, guild_id: int, channel_id: int, message_ids: Collection[int]) -> None:
    """Apply delete events. Tombstones keep an outdated history page or export from restoring the messages."""
    if message_ids:
        await rechecks.verify_files(tx, channel_id, message_ids)
        await file_copies.delete_copies_of_deleted_messages(tx, channel_id, message_ids)
        message_filter = MessageFilter(guild_id_or_unassigned=guild_id, message_ids=message_ids)
        await add_tombstones(tx, message_filter)
        await add_tombstones_for_ids(tx, guild_id, message_ids)
        await delete_messages(tx, await select_message_keys(tx, message_filter))


def find_missing_ids(
    reader: Connection, channel_id: int, thread_id: int, id_range: tuple[int, int], shown_ids: Collection[int]
) -> MissingIds:
    """Return the stored ids in `range(*id_range)` of a channel or thread that are not among `shown_ids`.

    An imported message counts only if its file is verified or supplied one of `shown_ids`, its record names no other
    channel, and Discord has not shown it in another channel.
    """
    shown_ids_sql = JSON_ID_LIST_SQL.replace("?", ":shown_ids")
    rows_json = reader.fetch_scalar(
        f"""SELECT json_group_array(json_array(message_id, file_id = 0 OR thread_id != 0 OR (
                SELECT origin_channel_id FROM files WHERE id = file_id)))
            FROM messages AS missing WHERE {rechecks.build_history_condition(thread_id)}
            AND message_id >= :start_id AND message_id < :end_id AND message_id NOT IN {shown_ids_sql}
            AND (file_id = 0 OR EXISTS (
                SELECT 1 FROM files WHERE id = file_id AND origin_channel_id IN (0, :channel_id, :thread_id)
                AND (is_verified OR id IN (
                    SELECT file_id FROM messages WHERE message_id IN {shown_ids_sql}
                    AND source_id = (SELECT id FROM sources WHERE channel_id = :channel_id)))
                AND NOT EXISTS (
                    SELECT 1 FROM sources CROSS JOIN messages ON source_id = sources.id
                    WHERE message_id = missing.message_id AND file_id = 0)))""",
        {
            "channel_id": channel_id,
            "thread_id": thread_id,
            "start_id": max(id_range[0], FIRST_SNOWFLAKE),
            "end_id": id_range[1],
            "shown_ids": encode_id_list(shown_ids),
        },
    )
    rows = json.loads(rows_json)
    return MissingIds(
        {message_id for message_id, has_origin in rows if has_origin},
        {message_id for message_id, has_origin in rows if not has_origin},
    )


async def enqueue_missing_messages(tx: Transaction, channel_id: int, message_ids: Collection[int]) -> None:
    """Enqueue the messages that the history lacks for deletion.

    A file can place a message in the wrong thread, so an imported one can still be learned from Discord.
    """
    for from_discord in (True, False):
        message_filter = MessageFilter(channel_id=channel_id, message_ids=message_ids, from_discord=from_discord)
        await add_tombstones(tx, message_filter, files_only=not from_discord)
        await enqueue_deletion(tx, message_filter)
