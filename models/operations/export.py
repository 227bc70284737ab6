"""Export of stored messages as JSON Lines that the importer reads back."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from models.storage.connection import ReadConnection
from models.storage.message_filter import MessageFilter
from models.storage.messages import read_messages
from models.storage.sources import Source, StyleOrigin, get_all_sources, get_style_file_origins
from models.text.tokens import join_tokens

_NO_ORIGIN = StyleOrigin(0, 0)
_EPOCH = datetime(1970, 1, 1)
_MIN_TIMESTAMP = (datetime.min - _EPOCH) // timedelta(seconds=1)
_MAX_TIMESTAMP = (datetime.max - _EPOCH) // timedelta(seconds=1)
_MAX_UTC_OFFSET_SECONDS = 24 * 3600 - 1


def export_messages(reader: ReadConnection, message_filter: MessageFilter) -> Iterator[str]:
    """Yield one newline-terminated JSON object per message, quarantined messages included.

    A message of a style names the guild and channel that it was exported from, so that an import restricts it again.
    """
    style_kinds = {source.source_id: _get_export_kind(source) for source in get_all_sources(reader) if source.style}
    origins = get_style_file_origins(reader)
    for message in read_messages(reader, message_filter):
        record = message.record
        origin = origins.get(message.file_id, _NO_ORIGIN)
        values = {
            "id": record.message_id,
            "synthetic_id": message.synthetic_id,
            "author": record.author_id,
            "guild": origin.guild_id,
            "channel": record.channel_id or origin.channel_id,
            "thread": record.thread_id,
            "reply_to": record.reply_to_id,
            "time": _format_timestamp(message.timestamp) if message.timestamp else None,
            "kind": style_kinds.get(message.source_id),
            "text": join_tokens(message.tokens),
        }
        yield json.dumps({name: str(value) for name, value in values.items() if value}, ensure_ascii=False) + "\n"


def _get_export_kind(style: Source) -> str:
    """Release 0.1.0 stored chat in a style as lines. Imported as lines, its quarantined messages would be learned."""
    return "chat" if style.kind == "lines" and style.quarantined_count else style.kind


def _format_timestamp(timestamp: int) -> str | None:
    """Return ISO 8601 in UTC, or with the smallest offset that keeps the year within 1 to 9999, or else None."""
    local_seconds = min(max(timestamp, _MIN_TIMESTAMP), _MAX_TIMESTAMP)
    offset_seconds = local_seconds - timestamp
    if abs(offset_seconds) > _MAX_UTC_OFFSET_SECONDS:
        return None
    zone = timezone(timedelta(seconds=offset_seconds))
    return (_EPOCH + timedelta(seconds=local_seconds)).replace(tzinfo=zone).isoformat()
