"""Selecting stored messages to count, read or delete."""

from collections.abc import Collection
from dataclasses import dataclass

from models.storage.connection import Connection, encode_id_list

_TIMESTAMP = "coalesce(nullif(timestamp, 0), (SELECT imported_at FROM files WHERE id = file_id))"
_IS_IN_CHANNEL = "source_id IN (SELECT id FROM sources WHERE channel_id IS NOT NULL)"
# Discord applies these replacements to the name of an attachment.
_NORMALIZED_NAME = "replace(replace(replace({}, ' ', '_'), '[', ''), ']', '')"
# The keys are the fields of `MessageFilter`.
_CONDITIONS = frozendict(
    guild_id="source_id IN (SELECT id FROM sources WHERE guild_id = :guild_id)",
    guild_id_or_unassigned="source_id IN (SELECT id FROM sources WHERE guild_id IN (0, :guild_id_or_unassigned))",
    channel_id="source_id = (SELECT id FROM sources WHERE channel_id = :channel_id)",
    source_ids="source_id IN (SELECT value FROM json_each(:source_ids))",
    thread_id="thread_id = :thread_id AND thread_id != 0",
    author_id="author_id = :author_id",
    message_ids="message_id IN (SELECT value FROM json_each(:message_ids))",
    message_keys="key IN (SELECT value FROM json_each(:message_keys))",
    from_discord="(file_id = 0) = :from_discord",
    since=f"{_TIMESTAMP} >= :since AND {_IS_IN_CHANNEL}",
    before=f"{_TIMESTAMP} < :before AND {_IS_IN_CHANNEL}",
    file_name=f"""file_id IN (SELECT id FROM files
        WHERE {_NORMALIZED_NAME.format("name")} = {_NORMALIZED_NAME.format(":file_name")} COLLATE NOCASE)""",
    is_quarantined="(key >> 16 IN (SELECT id FROM segments WHERE is_quarantined)) = :is_quarantined",
    is_enqueued="(key IN deletion_queue) = :is_enqueued",
)
_LIST_FIELDS = frozenset({"source_ids", "message_ids", "message_keys"})
_SELECTIVE_FIELDS = frozenset({"author_id", "thread_id", "message_keys"})


@dataclass(frozen=True)
class MessageFilter:
    """Matches the messages that satisfy every field that is not None.

    `guild_id` matches one guild's channels and styles; `guild_id_or_unassigned` adds the sources without a guild.
    `since` and `before` are Unix times; they never match styles, and use the import time of an undated message.
    `from_discord` is true for messages that no file supplied. `is_enqueued` is true for those in the deletion queue.
    For any output other than an export, pass `is_quarantined=False` and `is_enqueued=False`.
    """

    guild_id: int | None = None
    guild_id_or_unassigned: int | None = None
    channel_id: int | None = None
    source_ids: Collection[int] | None = None
    thread_id: int | None = None
    author_id: int | None = None
    message_ids: Collection[int] | None = None
    message_keys: Collection[int] | None = None
    from_discord: bool | None = None
    since: int | None = None
    before: int | None = None
    file_name: str | None = None
    is_quarantined: bool | None = None
    is_enqueued: bool | None = None

    def build_where_clause(self) -> tuple[str, dict[str, object]]:
        """Return a condition on the `messages` table, and its named parameters."""
        values = {name: value for name, value in vars(self).items() if value is not None}
        conditions = [_CONDITIONS[name] for name in values]
        if values.keys() & _SELECTIVE_FIELDS:
            # A unary plus disables the index on `source_id`, so that SQLite uses the more selective one.
            conditions = [
                f"+{condition}" if condition.startswith("source_id") else condition for condition in conditions
            ]
        parameters = {name: encode_id_list(value) if name in _LIST_FIELDS else value for name, value in values.items()}
        return " AND ".join(conditions) or "1", parameters

    def count_messages(self, reader: Connection) -> int:
        condition, parameters = self.build_where_clause()
        message_count: int = reader.fetch_scalar(f"SELECT count(*) FROM messages WHERE {condition}", parameters)
        return message_count
