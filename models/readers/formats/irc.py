"""IRC logs of irssi, WeeChat, ZNC, HexChat, mIRC and similar clients. Actions and events are skipped."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from models.errors import UserError
from models.message import make_synthetic_id
from models.readers.date_resolver import DateResolver
from models.readers.document import BOT_MESSAGE, SYSTEM_MESSAGE, Document, FileMessage
from models.readers.format_spec import FormatSpec
from models.readers.log_entries import LOG_LEVEL
from models.readers.peekable_text import PeekableText

_DAY = r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[ -][A-Z][a-z]{2}(?:[ -]\d{4})?|[A-Z][a-z]{2} +\d\d?"
_TIMESTAMP = (
    rf"[\[(]?(?:(?P<day>{_DAY})[T ,]++)?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d++)?)?"
    r"(?: ?(?P<period>[AaPp])[Mm])?(?:Z| ?[+-]\d\d:?\d\d| UTC)?[\])]?"
)
_NICK = r"[^\W\d][\w\[\]\\`^{|}.-]{0,40}+|[\[\]\\`^{|}\d][\w\[\]\\`^{|}.-]{0,40}+"
# WeeChat separates the nick with tabs. Other clients put it in angle brackets.
_MESSAGE = re.compile(
    rf"\s*+(?:{_TIMESTAMP})?(?:\s*+(?P<bracket><) ?|(?(day)\t|(?!)))[~&@%+]?(?P<nick>{_NICK})(?P<host>![^>\s]++)?"
    r"(?(bracket)>(?:\s|$)|\t)(?P<text>.*)"
)
_EVENT = re.compile(rf"(?:{_TIMESTAMP})?\s*+(?:\*|-!-|-->|<--|--|=!=|===|-\S+- |Session (?:Start|Close|Ident|Time))")
_DAY_CHANGE = re.compile(
    r"(?:--- (?:Log opened|Day changed)|\*{4} BEGIN LOGGING AT|Session (?:Start|Time):) "
    r"\w+ (?P<day>\w{3} +\d\d?) (?:[\d:]{8} )?(?P<year>\d{4})"
)
_JOIN_OR_QUIT = re.compile(r"(?:-!-|-->|<--|\*\*\*) .{0,200}(?:[Jj]oin|[Qq]uit|connected)|^--- Log opened")
_FILE_NAME_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)-?([01]\d)-?([0-3]\d)(?!\d)")
_SERVICE_NICKS = frozenset({"ChanServ", "NickServ", "MemoServ"})
_MIN_LOG_LINE_FRACTION = 0.7
_MIN_UNDATED_LOG_LINE_FRACTION = 0.9
_HALF_YEAR_DAYS = 183


def _detect_log(text: PeekableText) -> bool:
    lines = text.nonblank_sample_lines
    messages = [match for match in map(_MESSAGE.match, lines) if match and _is_chat_line(match)]
    if not messages and not any(map(_JOIN_OR_QUIT.search, lines)):
        return False
    # Without a timestamp, "* text" is more likely an item of a list than an action.
    events = filter(None, map(_EVENT.match, lines))
    event_count = sum(bool(event["hour"]) or event.string.startswith(("---", "***", "Session")) for event in events)
    if messages and not any(match["hour"] for match in messages):
        return "</" not in text.head and len(messages) + event_count >= len(lines) * _MIN_UNDATED_LOG_LINE_FRACTION
    return len(messages) + event_count >= (len(lines) - 1) * _MIN_LOG_LINE_FRACTION


def _is_chat_line(match: re.Match[str]) -> bool:
    """Return False for a program's log line, and for a Discord message that starts with a mention, `<@123>`."""
    return not match["nick"].isdigit() and not LOG_LEVEL.search(match["nick"].replace("[", "").replace("]", ""))


def _read_log(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    lines = text.nonblank_sample_lines
    if not any(map(_MESSAGE.match, lines)) and not any(map(_EVENT.match, lines)):
        raise UserError('It has no lines such as "12:00 <nick> text".')
    dates = DateResolver(document)
    return dates.resolve_order(_read_messages(text, dates, document))


def _read_messages(text: PeekableText, dates: DateResolver, document: Document) -> Iterator[FileMessage]:
    """Yield each message. A line without a full date takes it from the last day marker, or from the file name."""
    current_day = _parse_file_name_date(text.file_name)
    for line_number, line in enumerate(text.iter_lines(), 1):
        if not (match := _MESSAGE.match(line)):
            if day_change := _DAY_CHANGE.match(" ".join(line.split())):
                current_day = _parse_day(f"{day_change['day']} {day_change['year']}", None)
            if line.strip():
                document.skipped_counts[SYSTEM_MESSAGE] += 1
            continue
        day, hour, minute, second, period, _, nick, host, content = match.groups("")
        if nick in _SERVICE_NICKS:
            document.skipped_counts[BOT_MESSAGE] += 1
            continue
        # With a host mask, dircproxy also logs the server's prefix for an identified or unidentified user.
        content = (content[1:] if host and content.startswith(("+", "-")) else content).strip()
        timestamp = _parse_day(day, current_day) if day else current_day
        if timestamp is not None and hour:
            hours = int(hour) % 12 + (12 if period in "Pp" else 0) if period else int(hour)
            timestamp += hours * 3600 + int(minute) * 60 + int(second or 0)
        time_key = timestamp if timestamp is not None else f"{day} {hour}:{minute}:{second}"
        message_id = make_synthetic_id("irc", time_key, nick, " ".join(content.split()))
        message = FileMessage(content, message_id, document.register_author(nick), None, None, timestamp)
        if timestamp is None and day and day[-1].isdigit() and " " not in day:
            dates.assign_value(
                message, f"{day} {hour}:{minute}:{second or '00'} {period and period + 'M'}", line_number
            )
        yield message


def _parse_file_name_date(file_name: str) -> int | None:
    match = _FILE_NAME_DATE.search(file_name)
    return _parse_day("-".join(match.groups()), None) if match else None


@lru_cache(maxsize=1024)
def _parse_day(text: str, reference_timestamp: int | None) -> int | None:
    """Return the start of a day. One without a year is the first such day from half a year before the reference."""
    text = " ".join(re.split(r"[ ./-]+", text[:20]))
    for day_format in ("%Y %m %d", "%b %d %Y", "%d %b %Y"):
        with suppress(ValueError):
            return int(datetime.strptime(text, day_format).replace(tzinfo=UTC).timestamp())
    if reference_timestamp is None:
        return None
    year = datetime.fromtimestamp(reference_timestamp, UTC).year
    timestamps = (_parse_day(f"{text} {candidate_year}", None) for candidate_year in (year, year + 1))
    earliest_timestamp = reference_timestamp - _HALF_YEAR_DAYS * 86_400
    return next((timestamp for timestamp in timestamps if timestamp and timestamp >= earliest_timestamp), None)


SPEC = FormatSpec(name="irc", detect=_detect_log, read=_read_log)
