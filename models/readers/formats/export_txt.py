"""Discord chat as text: the TXT export of DiscordChatExporter, and text copied from Discord's window."""

import re
from collections.abc import Iterator
from itertools import takewhile

from models.errors import UserError
from models.readers.date_resolver import DateResolver
from models.readers.discord_exports import clean_exported_messages, set_origin_from_file_name, skip_non_user_messages
from models.readers.document import BOT_MESSAGE, Document, FileMessage
from models.readers.format_spec import FormatSpec
from models.readers.localized_timestamps import DAY_PATTERN
from models.readers.log_entries import LOG_LEVEL, MAX_TITLE_LINES, split_entries
from models.readers.peekable_text import PeekableText

_DAY = rf"(?:{DAY_PATTERN}|\d\d?-[^\W\d_]{{3,5}}\.?-\d{{2,4}})"
_TIME = r"\d\d?[:.]\d\d(?:[:.]\d\d)?[^\d\[\]]{0,8}?"

_PREAMBLE = re.compile(r"^\s*+={20,}+\s++Guild:(.*+)\s++Channel:", re.IGNORECASE | re.MULTILINE)
_PREAMBLE_LENGTH = 4096
_EXPORT_HEADER = re.compile(
    rf"\s*+\[(?P<date>{_DAY}[^\d\[\]]{{1,8}}{_TIME})\]\s(?P<author>[^:]{{1,80}}?)(?:\s\(pinned\))?\s*+$"
)
# Blocks follow the text of a message. The row of equals signs starts the file's footer.
_BLOCK_START = re.compile(r"\s*+(?:\{(?:Attachments|Embed|Stickers|Reactions|Forwarded Message)\}|={62})\s*+$")

# Depending on the client, the name, a badge and the date are on one line or on separate lines.
_COPIED_HEADER = re.compile(rf"(?P<author>[^—]{{0,60}}?)\s?—\s(?P<date>(?P<day>{_DAY})?[^\d\[\]]{{0,20}}?{_TIME})\s*+$")
_COPIED_BADGE = re.compile(r"APP|BOT|OP|Role icon,.*|Server Tag:.*|\[[^\[\]]{1,4}\],?")
_COPIED_BOT_SUFFIX = re.compile(r"\s(?:APP|BOT)$")
_COPIED_INTERFACE_LINE = re.compile(
    rf"Image|GIF|NEW|Forwarded|Click to see attachment|Attachment file type:.*|[\d.,]+ (?:[KM]B|bytes)|\[?{_TIME}\]?"
    r"|(?:\w+day, )?(?:[A-Z][a-z]+ \d\d?,|\d\d? [A-Z][a-z]+) \d{4}(?:(?: at)? \d\d?:\d\d.{0,3})?"
)
_COPIED_DECORATION = re.compile(rf"^\[{_TIME}\]\s?|\s?\(edited\).*")
_MIN_HEADER_FRACTION = 0.1


def _detect_discord_text(text: PeekableText) -> bool:
    return _is_export(text) or _is_copied_text(text)


def _is_export(text: PeekableText) -> bool:
    if _PREAMBLE.search(text.head[:_PREAMBLE_LENGTH]):
        return True
    # Without the preamble, require what distinguishes it from a log: repeated authors, each on a line of its own.
    authors = [header["author"] for header in _find_alternating_headers(text, _EXPORT_HEADER)]
    return len(set(authors)) < len(authors) and not any(map(LOG_LEVEL.search, authors))


def _is_copied_text(text: PeekableText) -> bool:
    headers = _find_alternating_headers(text, _COPIED_HEADER)
    # The entries of a timetable have neither dates nor repeated names.
    has_repeated_author = len({header["author"] for header in headers}) < len(headers)
    return has_repeated_author or any(header["day"] or " at " in header["date"] for header in headers)


def _find_alternating_headers(text: PeekableText, header_pattern: re.Pattern[str]) -> list[re.Match[str]]:
    """Return the header lines of the sample if they start near the top and alternate with other lines."""
    lines = text.nonblank_sample_lines
    if not any(map(header_pattern.match, lines[:MAX_TITLE_LINES])):
        return []
    headers = list(filter(None, map(header_pattern.match, lines)))
    return headers if _MIN_HEADER_FRACTION <= len(headers) / len(lines) <= 1 / 2 + _MIN_HEADER_FRACTION else []


def _read_discord_text(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    dates = DateResolver(document)
    preamble = _PREAMBLE.search(text.head[:_PREAMBLE_LENGTH])
    if preamble or any(map(_EXPORT_HEADER.match, text.nonblank_sample_lines[:MAX_TITLE_LINES])):
        document.is_private = preamble is not None and preamble[1].strip() == "Direct Messages"
        set_origin_from_file_name(text.file_name, document)
        messages = dates.resolve_order(_read_export(text, dates, document))
        return clean_exported_messages(skip_non_user_messages(messages, document), document)
    if not any(map(_COPIED_HEADER.match, text.nonblank_sample_lines)):
        raise UserError('It has no lines such as "[31/01/2024 12:00] name" or "name — 31/01/2024 12:00".')
    return dates.resolve_order(_read_copied_text(text, dates, document))


def _read_export(text: PeekableText, dates: DateResolver, document: Document) -> Iterator[FileMessage]:
    for line_number, header, lines in split_entries(text.iter_lines(), _EXPORT_HEADER.match):
        content = "\n".join(lines)
        if "{" in content or "=" in content:
            content = "\n".join(takewhile(lambda line: not _BLOCK_START.match(line), lines))
        message = FileMessage(content.strip(), None, document.register_author(header["author"]), document.channel_id)
        dates.assign_value(message, header["date"], line_number)
        yield message


def _read_copied_text(text: PeekableText, dates: DateResolver, document: Document) -> Iterator[FileMessage]:
    """Yield each line as a message: Discord shows one header for consecutive messages by the same author."""
    for line_number, header, lines in split_entries(_join_header_lines(text.iter_lines()), _COPIED_HEADER.match):
        author = header["author"].strip()
        for line in filter(None, map(str.strip, lines)):
            if _COPIED_BOT_SUFFIX.search(author):
                document.skipped_counts[BOT_MESSAGE] += 1
            elif not _COPIED_INTERFACE_LINE.fullmatch(line):
                author_id = document.register_author(author) if author else None
                message = FileMessage(_COPIED_DECORATION.sub("", line), None, author_id)
                # Discord shows a recent date as "Today at", and the same date in full in a later copy.
                message.freeze_identity()
                if header["day"]:
                    dates.assign_value(message, header["date"], line_number)
                yield message


def _join_header_lines(lines: Iterator[str]) -> Iterator[str]:
    """Move a name and its badges from their own lines to the date line that follows them."""
    name_lines: list[str] = []
    for line in map(str.strip, lines):
        if line.startswith("—") and name_lines and _COPIED_HEADER.match(line):
            is_bot = "APP" in name_lines or "BOT" in name_lines
            yield from [""] * len(name_lines)
            yield f"{name_lines[0][:50].replace('—', '-')}{' APP' if is_bot else ''} {line}"
            name_lines = []
        elif name_lines and len(name_lines) < MAX_TITLE_LINES and (not line or _COPIED_BADGE.fullmatch(line)):
            name_lines.append(line)
        else:
            yield from name_lines
            name_lines = [line]
    yield from name_lines


SPEC = FormatSpec(name="export-txt", detect=_detect_discord_text, read=_read_discord_text, is_discord_export=True)
