"""Reject files that a plain text format would misread, with advice on what to import instead."""

import re
from collections.abc import Sequence
from contextlib import suppress

from models.errors import UserError
from models.readers.document import TruncatedInputError
from models.readers.format_spec import InputFile
from models.readers.json_stream import JsonStream
from models.readers.options import ReadOptions
from models.readers.peekable_text import PeekableText

_DATA_PACKAGE_ERROR = (
    "It is from Discord's personal data package, which holds direct messages. "
    "Export the channel with DiscordChatExporter as JSON."
)
_HTML_ERROR = "It is a web page or an HTML export. Export the chat as JSON. For other pages, save them as plain text."
_DATA_PACKAGE_PATH = re.compile(
    r"/(c\d+/messages\.(json|csv)|\d{15,}/channel\.json|analytics/events-\d{4}-\d+-of-\d+\.json)$", re.IGNORECASE
)
_DATA_PACKAGE_START = re.compile(
    r'\s*+(\[\s*+\{(?=[^{}]*"ID"\s*:)(?=[^{}]*"Timestamp"\s*:)[^{}]*"Contents"\s*:|"?ID\W{1,4}Timestamp\W{1,4}Contents\W)',
    re.IGNORECASE,
)
# The HTML exports of Telegram, Facebook and Instagram include scripts and attachments that would be read as text.
_HTML_EXPORT_PATH = re.compile(r"/(export_results|messages\d*|message_\d+|your_messages)\.html$", re.IGNORECASE)
_HTML_START = re.compile(
    r"(?:\s*+(?:<\?xml[^>]*>|(?><!--.*?-->)))*+\s*+<(!doctype html|(html|head|body)[\s>]|meta |div class=)",
    re.IGNORECASE | re.DOTALL,
)
_MARKUP_SUFFIXES = ("html", "htm", "xhtml", "mht", "mhtml")
_HEAD_LENGTH = 4096

_JSON_PREAMBLE = re.compile(r"\A(?:\s*+(?:```|//|#).*+\n){1,20}")
_JSON_LINE = re.compile(r'[\[{\s]*+"[^"]*+"\s*:|[\[\]{},]++$')
_JSON_START = re.compile(r'\s*+(\{\s*+"|\[\s*+[{"]|(\[\s*+\]|\{\s*+\})\s*+$)')
_JSON_SAMPLE_LINE_COUNT = 20

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    r"(?:\d{4}[./-] ?\d\d?[./-] ?\d\d?|\d\d?[./-] ?\d\d?[./-] ?(?:\d{4}|\d\d)(?![\d.]\d)|\d{4}[年년] ?\d\d?[月월]"
    rf"|\d\d?[ /-]{_MONTH}[ /,-]+\d\d|{_MONTH} +\d\d?,? +\d\d)"
)
_TIME = r"(?<![\d:])(?:[01]?\d|2[0-3]):[0-5]\d(?!\d)"
_LEADING_TIMESTAMP = re.compile(
    rf"\W{{0,4}}(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{_DATE}|{_TIME}|\d\d?[./-]\d\d?,? {_TIME}|1\d{{9}}\b)"
    rf"|.{{1,40}}?[\[(][^\d\[(]{{0,6}}{_TIME}[^\])]{{0,8}}[\])]",
    re.IGNORECASE,
)
_DATE_AND_TIME = re.compile(rf"{_DATE}.{{0,16}}?{_TIME}", re.IGNORECASE)
_VERSE_NUMBER = re.compile(r"\d+:\d\s")
_LOG_SAMPLE_LINE_COUNT = 400
_LOG_HEADER_LENGTH = 80
_MAX_HEADER_LINE_LENGTH = 60
_MIN_LOG_ENTRY_COUNT = 2
_MIN_HEADER_LINE_FRACTION = 0.3
_MAX_VERSE_NUMBER_FRACTION = 0.05


def reject_unsupported_export(files: Sequence[InputFile]) -> None:
    """Raise UserError if the files of a directory or an archive are an unsupported export, or there are none."""
    paths = [f"/{file.path}" for file in files]
    if not paths:
        raise UserError("It holds no text files.")
    if any(map(_DATA_PACKAGE_PATH.search, paths)):
        raise UserError(_DATA_PACKAGE_ERROR)
    if any(map(_HTML_EXPORT_PATH.search, paths)) and not any(path.endswith("/result.json") for path in paths):
        raise UserError(_HTML_ERROR)


def reject_data_package_file(text: PeekableText) -> None:
    """Raise UserError for a message file of Discord's data package, whichever format the user names."""
    if _DATA_PACKAGE_START.match(text.head[:_HEAD_LENGTH]):
        raise UserError(_DATA_PACKAGE_ERROR)


def reject_structured_text(text: PeekableText, options: ReadOptions) -> None:
    """Raise UserError for markup, JSON or a log that no format has detected."""
    as_lines = f"learn whole lines with {options.format_option('format', 'lines')}"
    if text.suffix in _MARKUP_SUFFIXES or _HTML_START.match(text.head[:_HEAD_LENGTH]):
        raise UserError(_HTML_ERROR)
    if text.head.startswith(("{\\rtf", "%PDF-", "<?xml")):
        raise UserError("It is a formatted document. Save it as plain text.")
    if _is_json(text):
        if _JSON_PREAMBLE.match(text.head):
            raise UserError("It is JSON inside a code fence or below a comment. Remove those lines.")
        raise UserError(
            'It is JSON, but not a supported chat export, and its records have no "text". '
            f'Write one {{"text": "…"}} on each line, or {as_lines}.'
        )
    if _is_log(text.nonblank_sample_lines[:_LOG_SAMPLE_LINE_COUNT]):
        raise UserError(
            "Its lines begin with a time or a date in an unknown layout, so times and names would be learned as "
            f"words. Convert it to CSV with the columns time, author and text, or {as_lines}."
        )


def _is_json(text: PeekableText) -> bool:
    """Distinguish JSON, also in a code fence or below a comment, from text that only starts with a bracket."""
    head = _JSON_PREAMBLE.sub("", text.head)
    if not _JSON_START.match(head):
        return False
    if text.suffix in ("json", "jsonl", "ndjson"):
        return True
    stream = JsonStream([head])
    with suppress(TruncatedInputError):
        stream.read_value()
        if stream.peek_character() in ("", "`"):
            return True
    lines = text.nonblank_sample_lines[:_JSON_SAMPLE_LINE_COUNT]
    return sum(bool(_JSON_LINE.match(line)) for line in lines) > len(lines) / 2


def _is_log(lines: list[str]) -> bool:
    """Return whether most lines start with a timestamp, or timestamped header lines alternate with text."""
    starts = [line[:_LOG_HEADER_LENGTH] for line in lines]
    # Chapter and verse numbers such as 3:16 look like times, but 3:1 to 3:9 do not.
    if sum(bool(_VERSE_NUMBER.match(start)) for start in starts) > len(lines) * _MAX_VERSE_NUMBER_FRACTION:
        return False
    leading_count = sum(bool(_LEADING_TIMESTAMP.match(start)) for start in starts)
    header_count = sum(bool(_DATE_AND_TIME.search(start)) for start in starts if len(start) <= _MAX_HEADER_LINE_LENGTH)
    return (leading_count >= _MIN_LOG_ENTRY_COUNT and leading_count > len(lines) / 2) or header_count >= max(
        _MIN_LOG_ENTRY_COUNT, len(lines) * _MIN_HEADER_LINE_FRACTION
    )
