"""The JSON export of Telegram Desktop: `result.json` of one chat or of a whole account."""

from collections.abc import Iterator, Sequence
from itertools import islice

from models.errors import UserError
from models.message import make_synthetic_id
from models.readers.date_resolver import DateResolver
from models.readers.document import (
    BOT_MESSAGE,
    FORWARDED_MESSAGE,
    SYSTEM_MESSAGE,
    WITHOUT_TEXT,
    Document,
    FileMessage,
)
from models.readers.fields import InvalidRecordError, get_objects, parse_object, parse_text
from models.readers.format_spec import FormatSpec, InputFile, MultiFileExport
from models.readers.json_stream import JsonStream
from models.readers.peekable_text import PeekableText
from models.readers.selection import is_chat_selected, make_chat_selection_error, require_selected_chat

_CHAT_LIST_KEYS = ("chats", "leftchats")
_PRIVATE_CHAT_TYPES = ("personal_chat", "saved_messages", "bot_chat", "replies", "verification_codes")
_EXPORT_DIRECTORIES = (
    *("chats", "contacts", "files", "lists", "photos", "profile_pictures", "round_video_messages", "stickers"),
    *("stories", "video_files", "voice_messages", "css", "js", "images"),
)
# Entities that the clean-up recognizes by their Discord markup.
_ENTITY_TEMPLATES = frozendict(pre="```{}```", code="`{}`", spoiler="||{}||")
# An account's only chat is buffered until the end of the file shows that no other follows.
_MAX_BUFFERED_MESSAGES = 20_000
_COMMAND = "a command"
_DELETED_ACCOUNT = "by a deleted account"


def _detect_export(text: PeekableText) -> bool:
    members = text.json_members
    if "messages" in members:
        return any(
            record.get("type") in ("message", "service") and ("date" in record or "dateunixtime" in record)
            for record in get_objects(members["messages"])
        )
    is_account = "personalinformation" in members or "Telegram" in str(members.get("about"))
    return is_account or any(key in members and '"list"' in text.head for key in _CHAT_LIST_KEYS)


def _read_export(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    reader = _ExportReader(JsonStream(text.iter_blocks()), document)
    return reader.dates.resolve_order(reader.read_export(is_single_chat="messages" in text.json_members))


class _ExportReader:
    def __init__(self, stream: JsonStream, document: Document) -> None:
        self.dates = DateResolver(document, "message")
        self._stream = stream
        self._document = document
        self._chat_names: list[str] = []
        self._record_number = 0
        self._only_chat_messages: list[FileMessage] | None = None

    def read_export(self, *, is_single_chat: bool) -> Iterator[FileMessage]:
        if is_single_chat:
            yield from self._read_chat(is_single_chat=True)
        else:
            for _ in self._iter_chat_positions():
                yield from self._read_chat(is_single_chat=False)
        if self._document.options.chat_names:
            require_selected_chat(self._document, self._chat_names)
        elif not is_single_chat:
            if not self._chat_names:
                raise UserError("It holds no chats. Export them in Telegram Desktop, in the JSON format.")
            if len(self._chat_names) > 1 or self._only_chat_messages is None:
                self._document.skipped_counts.clear()
                raise make_chat_selection_error(self._document, self._chat_names)
            yield from self._only_chat_messages
        self._stream.require_end()

    def _iter_chat_positions(self) -> Iterator[None]:
        for key in self._stream.iter_keys():
            if key not in _CHAT_LIST_KEYS:
                self._stream.skip_value()
                continue
            for inner_key in self._stream.iter_keys():
                if inner_key == "list":
                    yield from self._stream.iter_positions()
                else:
                    self._stream.skip_value()

    def _read_chat(self, *, is_single_chat: bool) -> Iterator[FileMessage]:
        """Read one chat object. Its name, type and id precede its messages."""
        chat: dict[str, object] = {}
        for key in self._stream.iter_keys():
            if key != "messages":
                chat[key if key in ("name", "type", "id") else ""] = self._stream.read_value()
                continue
            name = str(chat.get("name") or chat.get("id") or chat.get("type") or "unnamed")
            self._chat_names.append(name)
            records = self._stream.iter_elements()
            if self._document.options.chat_names:
                if is_chat_selected(self._document, name, str(chat.get("id"))):
                    yield from self._parse_messages(records, chat)
            elif is_single_chat:
                yield from self._parse_messages(records, chat)
            elif len(self._chat_names) == 1 and chat.get("type") not in _PRIVATE_CHAT_TYPES:
                messages = list(islice(self._parse_messages(records, chat), _MAX_BUFFERED_MESSAGES))
                self._only_chat_messages = messages if len(messages) < _MAX_BUFFERED_MESSAGES else None
            for _ in records:
                pass

    def _parse_messages(self, records: Iterator[object], chat: dict[str, object]) -> Iterator[FileMessage]:
        for record in records:
            self._record_number += 1
            try:
                fields = parse_object(record)
                if skip_reason := _get_skip_reason(fields, chat):
                    self._document.skipped_counts[skip_reason] += 1
                elif text := _join_text_parts(fields.get("text", "")):
                    yield self._make_message(text, fields, str(chat.get("id")))
                else:
                    self._document.skipped_counts[WITHOUT_TEXT] += 1
            except InvalidRecordError as error:
                self._document.reject_record(f"message {self._record_number:,}", error)

    def _make_message(self, text: str, fields: dict[str, object], chat_id: str) -> FileMessage:
        message = FileMessage(text)
        name = str(fields.get("from") or "")
        if author_key := str(fields.get("fromid") or name):
            message.author_id = self._document.register_author(author_key, name)
        if telegram_id := fields.get("id"):
            message.message_id = make_synthetic_id("telegram", chat_id, str(telegram_id))
        if (reply_to := fields.get("replytomessageid")) and "replytopeerid" not in fields:
            message.reply_to_id = make_synthetic_id("telegram", chat_id, str(reply_to))
        self.dates.assign_value(message, fields.get("dateunixtime") or fields.get("date"), self._record_number)
        return message


def _get_skip_reason(fields: dict[str, object], chat: dict[str, object]) -> str | None:
    if fields.get("type", "message") != "message":
        return SYSTEM_MESSAGE
    if "forwardedfrom" in fields:
        return FORWARDED_MESSAGE
    if "viabot" in fields or (chat.get("type") == "bot_chat" and fields.get("fromid") == f"user{chat.get('id')}"):
        return BOT_MESSAGE
    if fields.get("from", "") is None:
        return _DELETED_ACCOUNT
    parts = fields.get("text")
    if isinstance(parts, list) and any(part.get("type") == "bot_command" for part in get_objects(parts[:1])):
        return _COMMAND
    return None


def _join_text_parts(value: object) -> str:
    """Return the text of a message, which is a string or a list of strings and entities."""
    if not isinstance(value, list):
        return parse_text(value, "text").strip()
    return "".join(map(_format_text_part, value)).strip()


def _format_text_part(part: object) -> str:
    if isinstance(part, str):
        return parse_text(part, "text")
    entity = parse_object(part, "a part of the text")
    text, entity_type = parse_text(entity.get("text"), "text"), str(entity.get("type"))
    if entity_type == "link":
        return f" {text} " if "://" in text else f" https://{text} "
    return _ENTITY_TEMPLATES.get(entity_type, "{}").format(text)


def _find_export(files: Sequence[InputFile]) -> MultiFileExport | None:
    """Return `result.json` with the directories of attachments beside it."""
    result_files = (file for file in files if file.path.name == "result.json")
    if not (result_file := next(filter(_is_result_file, result_files), None)):
        return None
    root = result_file.path.parent
    directories = {root / name for name in _EXPORT_DIRECTORIES}
    other_files = [
        file
        for file in files
        if not directories.isdisjoint(file.path.parents) or (file.path.parent == root and file.path.suffix == ".html")
    ]
    return MultiFileExport(root.name, [result_file, *other_files], lambda document: [result_file])


def _is_result_file(file: InputFile) -> bool:
    return _detect_export(PeekableText(file.path.name, iter([file.read_head().decode(errors="ignore")])))


SPEC = FormatSpec(
    name="telegram", detect=_detect_export, read=_read_export, allows_long_lines=True, find_export=_find_export
)
