"""Mimic's own format: one JSON object per line, or a JSON array of such objects or of strings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import msgspec

from models.message import MAX_ID
from models.readers.date_resolver import VALID_TIMESTAMPS, DateResolver
from models.readers.document import Document, FileMessage, TruncatedInputError
from models.readers.fields import InvalidRecordError, get_objects, is_id_like, parse_id, parse_object, parse_text
from models.readers.format_spec import FormatSpec
from models.readers.json_stream import JsonStream, decode_value, is_truncation_error
from models.readers.limits import check_line_lengths
from models.readers.peekable_text import PeekableText

_RECORD_START = re.compile(r'\s*+\{.*"\s*+text\s*+"\s*+:', re.IGNORECASE)
_SAMPLE_LINE_COUNT = 20
_MIN_SYNTHETIC_ID = -MAX_ID

_Id = Annotated[int, msgspec.Meta(ge=1, le=MAX_ID)]
_SyntheticId = Annotated[int, msgspec.Meta(ge=_MIN_SYNTHETIC_ID, le=-1)]


class _StandardRecord(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A record with only the documented keys. Others take the slow path, which also accepts `Author` for `author`."""

    text: str
    id: _Id | None = None
    author: str | int | None = None
    guild: _Id | None = None
    channel: _Id | None = None
    thread: _Id | None = None
    time: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    reply_to: Annotated[int, msgspec.Meta(ge=_MIN_SYNTHETIC_ID, le=MAX_ID)] | None = None
    synthetic_id: _SyntheticId | None = None
    kind: str = ""


def _detect_json_lines(text: PeekableText) -> bool:
    """Look for objects with a `text`, tolerating invalid records among them."""
    if _is_array(text):
        return True
    lines = text.nonblank_sample_lines[:_SAMPLE_LINE_COUNT]
    if not any(map(_RECORD_START.match, lines)) or lines[0] == "[":
        return False
    return text.suffix in ("jsonl", "ndjson") or sum(line.startswith("{") for line in lines) >= len(lines) / 2


def _is_array(text: PeekableText) -> bool:
    elements = text.json_elements
    if not elements or any("text" in record for record in get_objects(elements)):
        return bool(elements)
    # A line of plain text can start with ["quoted words"].
    first_line, *other_lines = text.nonblank_sample_lines[:2]
    has_trailing_text = "]" in first_line.rpartition('"')[2] and (bool(other_lines) or not first_line.endswith("]"))
    return all(isinstance(element, str) for element in elements) and not has_trailing_text


def _read_records(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    """The `kind` and the `guild` of the first record apply to the whole file."""
    if _is_array(text):
        for record in get_objects(text.json_elements[:1]):
            document.declared_kind = str(record.get("kind", ""))
            with suppress(InvalidRecordError):
                document.guild_id = parse_id(record.get("guild"), "guild")
        parser = _RecordParser(document, "record")
        return parser.dates.resolve_order(parser.read_array(text))
    check_line_lengths(text.sample_lines)
    with suppress(msgspec.DecodeError, UnicodeError):
        first_record = msgspec.json.decode(text.sample_lines[0], type=_StandardRecord, strict=False)
        document.declared_kind, document.guild_id = first_record.kind, first_record.guild
    parser = _RecordParser(document, "line")
    return parser.dates.resolve_order(parser.read_lines(text))


class _RecordParser:
    def __init__(self, document: Document, record_unit: str) -> None:
        self.dates = DateResolver(document, record_unit)
        self._document = document
        self._author_ids: dict[str | int | None, int | None] = {None: None}

    def read_lines(self, text: PeekableText) -> Iterator[FileMessage]:
        decode_record = msgspec.json.Decoder(_StandardRecord, strict=False).decode
        truncated_line_number = line_number = 0
        for line_number, line in enumerate(text.iter_lines(), 1):
            try:
                try:
                    yield self._convert_standard_record(decode_record(line), line_number)
                except msgspec.DecodeError, UnicodeError:
                    if line := line.strip().lstrip("\ufeff"):
                        yield self._parse_record(_decode_line(line), line_number)
            except InvalidRecordError as error:
                self._document.reject_record(f"line {line_number:,}", error)
            except json.JSONDecodeError as error:
                self._document.reject_record(f"line {line_number:,}", "not valid JSON")
                truncated_line_number = line_number if is_truncation_error(error) and line.startswith("{") else 0
        if truncated_line_number == line_number:
            raise TruncatedInputError(f"line {line_number:,}: the file ends in the middle of a record")

    def read_array(self, text: PeekableText) -> Iterator[FileMessage]:
        stream = JsonStream(text.iter_blocks())
        for record_number, value in enumerate(stream.iter_elements(), 1):
            try:
                if isinstance(value, str):
                    yield FileMessage(parse_text(value, "text"))
                else:
                    yield self._parse_record(value, record_number)
            except InvalidRecordError as error:
                self._document.reject_record(f"record {record_number:,}", error)
        stream.require_end()

    def _convert_standard_record(self, record: _StandardRecord, record_number: int) -> FileMessage:
        message = FileMessage(
            parse_text(record.text, "text") if "\r" in record.text else record.text,
            record.id or record.synthetic_id,
            self._author_ids.get(record.author) or self._parse_author(record.author),
            record.channel,
            record.thread,
            int(record.time.timestamp()) if record.time else None,
            record.reply_to or None,
        )
        if record.time and not VALID_TIMESTAMPS.start <= (message.timestamp or 0) < VALID_TIMESTAMPS.stop:
            self.dates.assign_value(message, record.time.isoformat(), record_number)
        return message

    def _parse_record(self, value: object, record_number: int) -> FileMessage:
        record = parse_object(value)
        message = FileMessage(
            parse_text(record.get("text"), "text"),
            parse_id(record.get("id"), "id") or _parse_signed_id(record.get("syntheticid"), "synthetic_id"),
            self._parse_author(record.get("author")),
            parse_id(record.get("channel"), "channel"),
            parse_id(record.get("thread"), "thread"),
        )
        # An unusable reference does not make the message unusable.
        if reply_to := record.get("replyto"):
            with suppress(InvalidRecordError):
                message.reply_to_id = _parse_signed_id(reply_to, "reply_to")
        self.dates.assign_value(message, record.get("time"), record_number)
        return message

    def _parse_author(self, value: object) -> int | None:
        """Return the id in `value`, or a private id if it is a name."""
        if not isinstance(value, str):
            return parse_id(value, "author")
        if value not in self._author_ids:
            is_name = value.strip() and not is_id_like(value)
            self._author_ids[value] = self._document.register_author(value) if is_name else parse_id(value, "author")
        return self._author_ids[value]


def _decode_line(line: str) -> object:
    value, end = decode_value(line)
    if line[end:].strip(" ,"):
        raise InvalidRecordError("something follows the JSON object; put one on each line")
    return value


def _parse_signed_id(value: object, field_name: str) -> int | None:
    """Return a Discord id, or a synthetic id, which is negative."""
    if value is None:
        return None
    text = str(value).strip()
    magnitude = parse_id(text.removeprefix("-"), field_name)
    return -magnitude if magnitude and text.startswith("-") else magnitude


SPEC = FormatSpec(name="jsonl", detect=_detect_json_lines, read=_read_records, allows_long_lines=True)
