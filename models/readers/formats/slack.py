"""Slack's workspace export: a directory per channel, with a JSON array of messages per day."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from models.message import make_synthetic_id
from models.readers.date_resolver import DateResolver
from models.readers.document import BOT_MESSAGE, SYSTEM_MESSAGE, WITHOUT_TEXT, Document, FileMessage
from models.readers.fields import InvalidRecordError, get_objects, parse_object, parse_text, unescape_entities
from models.readers.format_spec import FormatSpec, InputFile, MultiFileExport
from models.readers.json_stream import JsonStream
from models.readers.peekable_text import PeekableText
from models.readers.selection import is_chat_selected, make_chat_selection_error
from models.text.tokens import HOLE_TOKEN

_USERS_FILE_NAME = "users.json"
_PRIVATE_CHAT_FILE_NAMES = ("dms.json", "groups.json", "mpims.json")
_WORKSPACE_FILE_NAMES = (_USERS_FILE_NAME, "channels.json", *_PRIVATE_CHAT_FILE_NAMES)
_DAY_FILE_NAME = re.compile(r"\d{4}-\d\d-\d\d\.json")
_MESSAGE_KEY = re.compile(rb'"(?:ts|client_msg_id|user_profile|subtype)"\s*:|"type"\s*:\s*"message"')
_SLACKBOT_ID = "USLACKBOT"
_LEADING_MENTIONS = re.compile(r"(?:<@\w+(?:\|[^<>]*)?>[\s:,]*+)++")
_MARKUP = re.compile(r"<([@#!]?)([^<>|\s]++)(?:\|([^<>]*+))?>")


def _detect_day_file(text: PeekableText) -> bool:
    return any("ts" in record and record.get("type") == "message" for record in get_objects(text.json_elements))


def _read_file(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    stream = JsonStream(text.iter_blocks())
    dates = DateResolver(document, "message")
    for record_number, record in enumerate(stream.iter_elements(), 1):
        try:
            fields = parse_object(record)
            if text.file_name == _USERS_FILE_NAME:
                _register_user(fields.get("id"), fields.get("profile"), fields.get("name"), document)
            elif skip_reason := _get_skip_reason(fields):
                document.skipped_counts[skip_reason] += 1
            else:
                message = _make_message(fields, document)
                dates.assign_value(message, fields.get("ts"), record_number)
                yield message
        except InvalidRecordError as error:
            document.reject_record(f"{text.file_name} message {record_number:,}", error)
    stream.require_end()


def _get_skip_reason(fields: dict[str, object]) -> str | None:
    if fields.get("botid") or fields.get("subtype") == "bot_message" or fields.get("user") == _SLACKBOT_ID:
        return BOT_MESSAGE
    if fields.get("subtype") or fields.get("type", "message") != "message":
        return SYSTEM_MESSAGE
    return None if fields.get("text") else WITHOUT_TEXT


def _make_message(fields: dict[str, object], document: Document) -> FileMessage:
    message = FileMessage(_convert_markup(parse_text(fields.get("text"), "text")))
    message.author_id = _register_user(fields.get("user"), fields.get("userprofile"), None, document)
    # `ts` is a message's id in its channel, and `thread_ts` that of the first message of its thread.
    if slack_id := fields.get("ts"):
        message.message_id = make_synthetic_id("slack", str(slack_id))
    if (thread_id := fields.get("threadts")) and thread_id != slack_id:
        message.reply_to_id = make_synthetic_id("slack", str(thread_id))
    return message


def _register_user(user_id: object, profile: object, user_name: object, document: Document) -> int | None:
    if not user_id:
        return None
    fields = profile if isinstance(profile, dict) else {}
    names = (fields.get("display_name"), fields.get("real_name"), fields.get("name"), user_name)
    return document.register_author(str(user_id), *map(str, filter(None, names)))


def _convert_markup(text: str) -> str:
    if "<" in text:
        leading_mentions = _LEADING_MENTIONS.match(text)
        text = _MARKUP.sub(_replace_markup, text[leading_mentions.end() :] if leading_mentions else text)
    return unescape_entities(text)


def _replace_markup(match: re.Match[str]) -> str:
    """Keep the label of a link or a channel, and the URL of a link without one. Mentions are dropped."""
    sigil, target, label = match.groups("")
    if not sigil:
        return label if label and not target.endswith(label) else f" {target.removeprefix('mailto:')} "
    return f"#{label}" if sigil == "#" and label else f" {HOLE_TOKEN} "


def _find_export(files: Sequence[InputFile]) -> MultiFileExport | None:
    day_files = [file for file in files if _DAY_FILE_NAME.fullmatch(file.path.name)]
    if not (first_file := next((file for file in day_files if _MESSAGE_KEY.search(file.read_head())), None)):
        return None
    root = first_file.path.parent.parent
    day_files = sorted((file for file in day_files if file.path.parent.parent == root), key=lambda file: file.path)
    root_files = {file.path.name: file for file in files if file.path.parent == root}
    is_workspace = not root_files.keys().isdisjoint(_WORKSPACE_FILE_NAMES)
    export_files = [file for file in files if file.path.is_relative_to(root)] if is_workspace else day_files
    name = root.name or first_file.path.parent.name
    return MultiFileExport(name, export_files, partial(_select_files, day_files, root_files))


def _select_files(day_files: list[InputFile], root_files: dict[str, InputFile], document: Document) -> list[InputFile]:
    """Return the user list, then the days of the selected channels."""
    files_by_chat = defaultdict[str, list[InputFile]](list)
    for file in day_files:
        files_by_chat[file.path.parent.name].append(file)
    if document.options.chat_names:
        chat_names = [name for name in files_by_chat if is_chat_selected(document, name)]
    else:
        has_private_chats = any(b"{" in root_files[n].read_head() for n in _PRIVATE_CHAT_FILE_NAMES if n in root_files)
        chat_names = list(files_by_chat) if len(files_by_chat) == 1 and not has_private_chats else []
    if not chat_names:
        raise make_chat_selection_error(document, files_by_chat)
    user_files = [root_files[_USERS_FILE_NAME]] if _USERS_FILE_NAME in root_files else []
    return user_files + [file for name in chat_names for file in files_by_chat[name]]


SPEC = FormatSpec(
    name="slack", detect=_detect_day_file, read=_read_file, allows_long_lines=True, find_export=_find_export
)
