"""Replacing the database with a backup, without reviving what was erased after the backup."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from models.errors import (
    DamagedDatabaseError,
    PermanentStorageError,
    UserError,
    WrongKeyError,
)
from models.message import MAX_ID
from models.storage import erasure_record
from models.storage.backup import connect_exclusively, select_key, verify_source, write_checked_copy
from models.storage.backup_directory import BackupDirectory
from models.storage.connection import JSON_ID_LIST_SQL, Connection, connect, encode_id_list
from models.storage.database import open_database
from models.storage.deletion import complete_pending_deletions
from models.storage.exclusions import ExclusionReason
from models.storage.files import delete_side_files, has_content, stage_file
from models.storage.opening import open_read_connection, prepare_database
from models.storage.repositories import retention


@dataclass
class RestoreResult:
    """`read_paths` are the files whose erasures were reapplied in full; `unreadable_paths` were damaged or too new."""

    message_count: int = 0
    erased_count: int = 0
    replaced_path: Path | None = None
    read_paths: list[Path] = field(default_factory=list)
    unreadable_paths: list[Path] = field(default_factory=list)


def verify_restore(backup_path: Path, directory: BackupDirectory, key: bytes | None) -> None:
    """Raise `UserError` if the backup is unusable, or if `key` is not the key of the files that a restore reads."""
    database_path = directory.database_path
    if not backup_path.is_file():
        raise UserError(f"There is no backup file at {backup_path}.")
    if database_path.exists() and backup_path.samefile(database_path):
        raise UserError(f"{backup_path} is the database itself. Name a backup.")
    try:
        verify_source(backup_path, select_key(backup_path, key))
    except DamagedDatabaseError:
        raise UserError(
            f"{backup_path} is damaged or is not a Mimic database. Choose another backup. Nothing was changed."
        ) from None
    is_key_verified = select_key(backup_path, key) is not None
    for path in filter(has_content, (*_get_record_paths(backup_path, directory), database_path)):
        try:
            connect(path, key=select_key(path, key), read_only=Path(f"{path}-wal").exists()).close()
            is_key_verified |= select_key(path, key) is not None
        except WrongKeyError:
            # Damage to the first page looks the same as a wrong key, unless the key opens another of these files.
            if not is_key_verified:
                raise
        except DamagedDatabaseError:
            continue


async def restore_backup(backup_path: Path, directory: BackupDirectory, key: bytes | None, now: float) -> RestoreResult:
    """Replace the database, and keep the replaced file in `directory`. Call `verify_restore` first.

    All work happens on a staged copy, so an interruption leaves either the old database or the finished new one.
    """
    database_path, result = directory.database_path, RestoreResult()
    _require_unused(database_path, key)
    with stage_file(database_path) as staged_path:
        with connect(backup_path, key=select_key(backup_path, key)) as backup:
            write_checked_copy(backup, staged_path, key)
        prepare_database(staged_path, key=key)
        with connect(staged_path, key=key) as staged, staged.open_transaction():
            # Oldest first, because a newer file can end an exclusion that an older one has.
            for path in filter(has_content, (*_get_record_paths(backup_path, directory), database_path)):
                is_complete = _merge_file(path, staged, key, is_database=path == database_path)
                (result.read_paths if is_complete else result.unreadable_paths).append(path)
            _apply_merged_rows(staged)
        await _delete_enqueued_messages(staged_path, key, result)
        if has_content(database_path):
            _require_unused(database_path, key)
            result.replaced_path = _keep_replaced_file(directory, now)
        delete_side_files(database_path)
    return result


def _get_record_paths(backup_path: Path, directory: BackupDirectory) -> list[Path]:
    """Return the path of any record that was copied along with the backup, and that of the record in `directory`."""
    paths = (backup_path.parent / directory.erasure_record_path.name, directory.erasure_record_path)
    return list(dict.fromkeys(path.resolve() for path in paths))


def _require_unused(database_path: Path, key: bytes | None) -> None:
    """Raise `DatabaseLockedError` if another process has the database open. Also checkpoints a leftover WAL."""
    if has_content(database_path):
        with suppress(PermanentStorageError):
            connect_exclusively(database_path, select_key(database_path, key)).close()


def _keep_replaced_file(directory: BackupDirectory, now: float) -> Path:
    directory.create_directory()
    directory.delete_staged_files()
    replaced_path = directory.make_replaced_path(now)
    # A WAL remains only if the database is too damaged to open.
    for suffix in ("", "-wal"):
        if (source_path := Path(f"{directory.database_path.resolve()}{suffix}")).exists():
            with stage_file(Path(f"{replaced_path}{suffix}")) as staged_path:
                shutil.copyfile(source_path, staged_path)
    return replaced_path


def _merge_file(path: Path, staged: Connection, key: bytes | None, *, is_database: bool) -> bool:
    """Merge every readable table of the database or erasure record at `path`. Return whether all were readable."""
    steps = [_merge_deletion_log, _merge_tombstones, _merge_exclusions, _merge_opt_outs, _merge_channels]
    if is_database:
        steps += [_merge_deletion_queue, _merge_blocked_phrases, _merge_run_times]
    key = select_key(path, key)
    try:
        with open_read_connection(path, key=key) if is_database else connect(path, key=key) as source:
            if not source.fetch_scalar("SELECT 1 FROM sqlite_schema WHERE name = 'deletion_log'"):
                return False
            failed_steps = [step for step in steps if not _try_merge(step, source, staged)]
            return not failed_steps
    except PermanentStorageError:
        return False


def _try_merge(step: Callable[[Connection, Connection], None], source: Connection, staged: Connection) -> bool:
    try:
        step(source, staged)
    except DamagedDatabaseError:
        return False
    return True


def _merge_deletion_log(source: Connection, staged: Connection) -> None:
    _repeat_deletions(source.iterate_rows(erasure_record.DELETION_LOG.select_sql), staged)


def _merge_deletion_queue(source: Connection, staged: Connection) -> None:
    entries = source.iterate_rows(
        """SELECT random(), guild_id, channel_id, style, unhex(group_concat(printf('%016x', message_id), ''))
           FROM deletion_queue CROSS JOIN messages ON key = message_key CROSS JOIN sources ON sources.id = source_id
           GROUP BY +source_id"""
    )
    _repeat_deletions(entries, staged)


def _repeat_deletions(entries: Iterable[Sequence[Any]], staged: Connection) -> None:
    """Enqueue the messages of each log entry that the backup lacks.

    An entry that it has is older than the backup, so a message with such an id was learned again on purpose.
    """
    for entry in entries:
        _, guild_id, channel_id, style, packed_ids = entry
        if staged.execute_sql(f"{erasure_record.DELETION_LOG.insert_sql} VALUES (?, ?, ?, ?, ?)", entry):
            staged.execute_sql(
                f"""INSERT OR IGNORE INTO deletion_queue SELECT key FROM messages
                    WHERE source_id IN (SELECT id FROM sources WHERE channel_id = ? OR (guild_id = ? AND style = ?))
                    AND message_id IN {JSON_ID_LIST_SQL}""",
                (channel_id, guild_id, style, encode_id_list(retention.unpack_message_ids(packed_ids))),
            )


def _merge_tombstones(source: Connection, staged: Connection) -> None:
    for table in (erasure_record.TOMBSTONES, erasure_record.TIMESTAMP_TOMBSTONES):
        erasure_record.copy_rows(source, staged, table)


def _merge_exclusions(source: Connection, staged: Connection) -> None:
    """Add the exclusions of `source`, and end those that it has ended.

    Only a row that `staged` lacks shows such an end: a file can also lack a row because it is older, or was recreated.
    """
    table = erasure_record.EXCLUSIONS
    source_rows, staged_rows = (set(connection.fetch_all(table.select_sql)) for connection in (source, staged))
    new_rows = source_rows - staged_rows
    staged.insert_rows(table.insert_sql, list(new_rows))
    for row in staged_rows - source_rows:
        reason, *_, end_id = row
        if reason != ExclusionReason.ERASED and any(new[:-1] == row[:-1] and new[-1] < end_id for new in new_rows):
            staged.execute_sql(f"DELETE FROM exclusions WHERE ({table.columns}) = (?, ?, ?, ?, ?, ?)", row)
    # `!unignore` also deletes the row for the time before the `!ignore`.
    staged.execute_sql(
        f"""DELETE FROM exclusions WHERE reason = ?1 AND start_id = 0 AND (guild_id, author_id, end_id) NOT IN (
                SELECT guild_id, author_id, start_id FROM exclusions WHERE reason = ?1 AND end_id = {MAX_ID})""",
        (ExclusionReason.IGNORED,),
    )
    # These members have opted in. `_merge_opt_outs` then adds any later opt-out of theirs.
    staged.execute_sql(
        f"""DELETE FROM opt_outs WHERE member_id IN {JSON_ID_LIST_SQL}
            AND member_id NOT IN (SELECT author_id FROM exclusions WHERE reason = ? AND end_id = {MAX_ID})""",
        (
            encode_id_list(
                author_id for reason, _, _, author_id, _, _ in new_rows if reason == ExclusionReason.OPTED_OUT
            ),
            ExclusionReason.OPTED_OUT,
        ),
    )


def _merge_blocked_phrases(source: Connection, staged: Connection) -> None:
    staged.insert_rows("INSERT OR IGNORE INTO blocked_phrases", source.fetch_all("SELECT * FROM blocked_phrases"))


def _merge_opt_outs(source: Connection, staged: Connection) -> None:
    for row in source.fetch_all(erasure_record.OPT_OUTS.select_sql):
        staged.execute_sql(
            """INSERT INTO opt_outs (member_id, scope) VALUES (?, ?)
               ON CONFLICT DO UPDATE SET scope = 'all' WHERE excluded.scope = 'all'""",
            row,
        )


def _merge_channels(source: Connection, staged: Connection) -> None:
    """Keep the catch-up and unfinished trainings from fetching again what `!forget #channel` erased."""
    for channel_id, is_listening, _, start_id in source.fetch_all(erasure_record.CHANNELS.select_sql):
        if is_listening:
            sql = """UPDATE channels SET start_id = ?2, watermark_id = max(watermark_id, ?2), is_trained = 0
                     WHERE id = ?1 AND start_id < ?2"""
        else:
            sql = """INSERT INTO channels (id, by_command, start_id) VALUES (?1, 1, ?2)
                     ON CONFLICT DO UPDATE SET is_listening = 0, is_trained = 0, by_command = 1 WHERE start_id <= ?2"""
        if staged.execute_sql(sql, (channel_id, start_id)):
            staged.execute_sql("DELETE FROM trainings WHERE channel_id = ?", (channel_id,))


def _merge_run_times(source: Connection, staged: Connection) -> None:
    """Keep each schedule from repeating a post that it made after the backup."""
    columns = "next_run_time, planned_at, last_run_time, last_post_id"
    for row in source.fetch_all(f"SELECT {columns}, id, channel_id, spec_json FROM schedules"):
        staged.execute_sql(
            f"""UPDATE schedules SET ({columns}) = (?1, ?2, ?3, ?4)
                WHERE (id, channel_id, spec_json) = (?5, ?6, ?7) AND last_run_time < ?3""",
            row,
        )


def _apply_merged_rows(staged: Connection) -> None:
    """Enqueue what the opt-outs, tombstones and retention periods cover, which the deletion log can lack."""
    retention.enqueue_restored_messages(staged)
    staged.execute_sql(
        f"""INSERT OR IGNORE INTO deletion_queue SELECT key FROM messages
                WHERE author_id IN (SELECT member_id FROM opt_outs WHERE scope = 'all');
            INSERT OR IGNORE INTO deletion_queue SELECT key FROM sources CROSS JOIN messages ON source_id = sources.id
                WHERE EXISTS (
                    SELECT 1 FROM tombstones WHERE tombstones.message_id = messages.message_id
                    AND tombstones.guild_id = sources.guild_id AND NOT files_only
                );
            DELETE FROM scores WHERE member_id IN (SELECT member_id FROM opt_outs WHERE scope = 'all');
            UPDATE channels SET is_listening = 0
                WHERE id IN (SELECT channel_id FROM exclusions WHERE reason = 'not_listening' AND end_id = {MAX_ID})"""
    )


async def _delete_enqueued_messages(path: Path, key: bytes | None, result: RestoreResult) -> None:
    """Process the deletion queue of the staged database, and store the message counts in `result`.

    As after any deletion, the text is zero-filled now, and the bot's maintenance compacts the file later.
    """
    async with open_database(path, key=key, check_integrity=False) as database:
        reader = database.reader
        result.erased_count = reader.fetch_scalar("SELECT count(*) FROM deletion_queue")
        last_sequence = reader.fetch_scalar("SELECT coalesce(max(sequence), 0) FROM deletion_log")
        await complete_pending_deletions(database)
        async with database.open_transaction() as tx:
            # These entries repeat earlier ones. In a newer backup, they would erase what was relearned on purpose.
            await tx.execute_sql("DELETE FROM deletion_log WHERE sequence > ?", (last_sequence,))
        result.message_count = reader.fetch_scalar("SELECT count(*) FROM messages")
