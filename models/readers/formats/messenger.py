"""The JSON download of Facebook Messenger and Instagram, including that of end-to-end encrypted chats."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from models.message import make_synthetic_id
from models.readers.date_resolver import DateResolver
from models.readers.document import SYSTEM_MESSAGE, WITHOUT_TEXT, Document, FileMessage, TruncatedInputError
from models.readers.fields import InvalidRecordError, get_objects, normalize_key, parse_object, parse_text
from models.readers.format_spec import FormatSpec, InputFile, MultiFileExport
from models.readers.json_stream import JsonStream
from models.readers.peekable_text import PeekableText
from models.readers.selection import is_chat_selected, make_chat_selection_error

_PART_FILE_NAME = re.compile(r"message_(\d{1,6})\.json")
_ENCRYPTED_CHAT_FILE_NAME = re.compile(r".+_\d{1,6}\.json")
_ACCOUNT_DIRECTORY_NAME = re.compile(r"your_\w+_activity|messages|inbox")
_USER_MESSAGE_TYPES = frozenset({"generic", "share", "text", "link", "media"})
_NOTICE = re.compile(
    r"(?:.{1,60} r|R)eacted .{1,12} to your message|(?:.{1,60} l|L)iked a message|You sent an attachment\."
    r"|You are now connected on Messenger\.?|The (?:video )?(?:chat|call) ended\.|This poll is no longer available\."
    r"|You (?:named the group|set the (?:nickname|emoji|quick reaction)|changed the (?:group photo|theme|chat theme)"
    r"|missed a (?:video )?(?:call|chat)|started a (?:video chat|call)|created (?:a poll|the group)|pinned a message"
    r"|joined the (?:video chat|call)|unsent a message|waved at).*"
)
# A file lists its messages newest first. The download has at most 10,000 in each file.
_MAX_BUFFERED_BYTES = 32 * 2**20
_MESSAGE_OVERHEAD_BYTES = 300


def _detect_export(text: PeekableText) -> bool:
    return any("sendername" in record for record in get_objects(text.json_members.get("messages")))


def _read_file(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    buffer: list[FileMessage] = []
    buffered_bytes = 0
    try:
        for message in _parse_messages(JsonStream(text.iter_blocks()), document):
            buffer.append(message)
            if (buffered_bytes := buffered_bytes + len(message.text) + _MESSAGE_OVERHEAD_BYTES) > _MAX_BUFFERED_BYTES:
                yield from _order_chronologically(buffer)
                buffer, buffered_bytes = [], 0
    except TruncatedInputError:
        yield from _order_chronologically(buffer)
        raise
    yield from _order_chronologically(buffer)


def _order_chronologically(messages: list[FileMessage]) -> list[FileMessage]:
    is_oldest_first = bool(messages) and (messages[0].timestamp or 0) < (messages[-1].timestamp or 0)
    return messages if is_oldest_first else messages[::-1]


def _parse_messages(stream: JsonStream, document: Document) -> Iterator[FileMessage]:
    dates = DateResolver(document, "message")
    for record_number, record in enumerate(stream.iter_member_elements("messages"), 1):
        try:
            fields = parse_object(record)
            text = _repair_encoding(parse_text(fields.get("content") or fields.get("text") or "", "content")).strip()
            name = _repair_encoding(parse_text(fields.get("sendername"), "sender_name")).strip()
        except InvalidRecordError as error:
            document.reject_record(f"message {record_number:,}", error)
            continue
        if not text or fields.get("isunsent"):
            document.skipped_counts[WITHOUT_TEXT] += 1
        elif _is_notice(fields, text, name):
            document.skipped_counts[SYSTEM_MESSAGE] += 1
        else:
            milliseconds = fields.get("timestampms") or fields.get("timestamp")
            message_id = make_synthetic_id("messenger", str(milliseconds), " ".join(text.split()))
            message = FileMessage(text, message_id, document.register_author(name) if name else None)
            dates.assign_value(message, milliseconds, record_number)
            yield message


def _repair_encoding(text: str) -> str:
    """The download escapes each UTF-8 byte as a character. Text that is not encoded so is returned unchanged."""
    if not text.isascii():
        with suppress(UnicodeError):
            return text.encode("latin-1").decode()
    return text


def _is_notice(fields: dict[str, object], text: str, sender_name: str) -> bool:
    if str(fields.get("type") or "generic").lower() not in _USER_MESSAGE_TYPES or "callduration" in fields:
        return True
    # In any language, a notice such as "Ana sent an attachment." is a sentence about its sender.
    if text.endswith(".") and text.startswith(f"{sender_name.partition(' ')[0]} "):
        return True
    return text[0].isupper() and bool(_NOTICE.fullmatch(text))


def _find_export(files: Sequence[InputFile]) -> MultiFileExport | None:
    part_files = [file for file in files if _PART_FILE_NAME.fullmatch(file.path.name)]
    if first_file := next((file for file in part_files if b'"participants"' in file.read_head()), None):
        return _make_account_export(first_file.path, part_files, files)
    candidates = (file for file in files if _ENCRYPTED_CHAT_FILE_NAME.fullmatch(file.path.name))
    if not (chats := {file.path.stem: [file] for file in candidates if b'"threadName"' in file.read_head()}):
        return None
    chat_files = [file for chat in chats.values() for file in chat]
    root = chat_files[0].path.parent
    media_files = [file for file in files if file.path.is_relative_to(root / "media")]
    return MultiFileExport(root.name, chat_files + media_files, partial(_select_files, chats, is_account=False))


def _make_account_export(
    first_path: PurePosixPath, part_files: list[InputFile], files: Sequence[InputFile]
) -> MultiFileExport:
    """Return the export that has `first_path`: a whole account, or directories with the parts of one chat each."""
    account_directories = [path for path in first_path.parents if _ACCOUNT_DIRECTORY_NAME.fullmatch(path.name)]
    root = (account_directories[-1] if account_directories else first_path.parent).parent
    chats = defaultdict[str, list[InputFile]](list)
    # The part with the highest number is the oldest.
    for file in sorted(part_files, key=lambda file: -int(file.path.stem.rpartition("_")[2])):
        if file.path.is_relative_to(root):
            chats[file.path.parent.name].append(file)
    directories = {root} if account_directories else {chat[0].path.parent for chat in chats.values()}
    export_files = [file for file in files if not directories.isdisjoint(file.path.parents)]
    select_files = partial(_select_files, chats, is_account=bool(account_directories))
    return MultiFileExport(root.name or first_path.parts[0], export_files, select_files)


def _select_files(chats: dict[str, list[InputFile]], document: Document, *, is_account: bool) -> list[InputFile]:
    """Return the files of the selected chats. A chat's key is its title without spaces, `_` and a number."""
    if len(chats) == 1 and not is_account and not document.options.chat_names:
        return next(iter(chats.values()))
    files = []
    for key, chat_files in sorted(chats.items()):
        title = normalize_key(key.rpartition("_")[0])
        titles = [name for name in document.options.chat_names if title and normalize_key(name) == title]
        if is_chat_selected(document, key, *titles):
            files += chat_files
    if not files:
        raise make_chat_selection_error(document, sorted(chats))
    return files


SPEC = FormatSpec(
    name="messenger", detect=_detect_export, read=_read_file, allows_long_lines=True, find_export=_find_export
)
