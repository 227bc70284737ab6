"""Parse dates in ISO 8601, as Unix times, and in the English spellings of old exports and spreadsheets.

Synthetic ids hash the unambiguous results of this module, so it must accept exactly the spellings that release 0.1.0
accepted. Add other spellings to `localized_timestamps`. A date without a zone is in UTC on every machine.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

# The Unix time of a date if its day comes first, and if its month comes first. None where that reading is invalid.
type Readings = tuple[int | None, int | None]

NO_READINGS: Readings = (None, None)
MAX_DATE_LENGTH = 80

_MAX_UNIX_SECONDS = 2**32  # a larger Unix time is in milliseconds
_UNIX_TIME = re.compile(r"[0-9]{9,13}(\.[0-9]+)?")
_TIME_OF_DAY = re.compile(
    r"[\sT,]+(?:at )?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([AP])\.?M\.?)?\s*(?:Z|UTC|GMT)?\s*([+-]\d\d:?\d\d)?$",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+", re.IGNORECASE)
_THREE_PARTS = re.compile(r"\s*\w+[\s./-]+\w+[\s./-]+\d+")
_DAY_FIRST_FORMATS = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y")
_MONTH_FIRST_FORMATS = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_UNAMBIGUOUS_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
)


def parse_timestamp(text: str) -> Readings:
    """Return the readings of `text`, which has at most `MAX_DATE_LENGTH` characters."""
    if _UNIX_TIME.fullmatch(text):
        timestamp = int(float(text))
        timestamp = timestamp if timestamp < _MAX_UNIX_SECONDS else timestamp // 1000
        return timestamp, timestamp
    try:
        timestamp = _convert_to_timestamp(datetime.fromisoformat(text))
    except ValueError:
        time_of_day = _TIME_OF_DAY.search(text)
        seconds = _parse_time_of_day(time_of_day) if time_of_day else 0
        return add_seconds(_parse_day(text[: time_of_day.start()] if time_of_day else text), seconds)
    return timestamp, timestamp


def add_seconds(readings: Readings, seconds: int | None) -> Readings:
    """Add a time of day to the readings of a day. `seconds` is None for an invalid time of day."""
    if seconds is None:
        return NO_READINGS
    day_first, month_first = readings
    return None if day_first is None else day_first + seconds, None if month_first is None else month_first + seconds


def _convert_to_timestamp(value: datetime) -> int:
    return int((value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp())


def _parse_time_of_day(match: re.Match[str]) -> int | None:
    hour, minute, second, period, zone = match.groups("")
    hours = int(hour) % 12 + (12 if period in "Pp" else 0) if period else int(hour)
    try:
        return int(datetime.fromisoformat(f"1970-01-01T{hours:02}:{minute}:{second or '00'}{zone or 'Z'}").timestamp())
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def _parse_day(text: str) -> Readings:
    text = _WEEKDAY.sub("", text).replace(",", "")
    if not _THREE_PARTS.fullmatch(text):
        return NO_READINGS
    if (timestamp := _parse_first_format(text, _UNAMBIGUOUS_FORMATS)) is not None:
        return timestamp, timestamp
    return _parse_first_format(text, _DAY_FIRST_FORMATS), _parse_first_format(text, _MONTH_FIRST_FORMATS)


def _parse_first_format(text: str, day_formats: tuple[str, ...]) -> int | None:
    for day_format in day_formats:
        with suppress(ValueError):
            return _convert_to_timestamp(datetime.strptime(text, day_format))
    return None
