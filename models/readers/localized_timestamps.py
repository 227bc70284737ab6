"""Parse the numeric dates that phones and chat applications write in any locale, such as `14.3.2024 klo 18.01`."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from models.readers.timestamps import NO_READINGS, Readings, add_seconds

# \d matches the digits of every script. Right-to-left locales put a direction mark before each separator.
DAY_PATTERN = r"\d{1,4}[\u200e\u200f]?[./-]\s?\d{1,2}[\u200e\u200f]?[./-]\s?\d{1,4}"
# Five groups: the text before the time, the hour, the minute, the second, and the text after the time.
TIME_PATTERN = r"([^\d\[\]]{0,14}?)(?<!\d)(\d{1,2})[:.](\d\d)(?:[:.](\d\d))?([^\d\[\]]{0,20}?)"

_DATE_AND_TIME = re.compile(rf"[\u200e\u200f]?({DAY_PATTERN}){TIME_PATTERN}")
# Days since 30 December 1899, from 1982 to 2064.
_SERIAL_DATE = re.compile(r"[345][0-9]{4}(?:[.,][0-9]+)?")
_UNIX_EPOCH_SERIAL_DATE = 25_569
_NUMBER = re.compile(r"\d+")
_HOURS_PER_PERIOD = 12
_FIRST_EVENING_HOUR = 5
_YEAR_DIGITS = 4
_SUPPORTED_YEARS = range(1970, 2200)
_BUDDHIST_ERA_OFFSET = 543
# Thai phones count years in the Buddhist era, in which 2009, WhatsApp's first year, is 2552.
_FIRST_BUDDHIST_YEAR = 2552


def _compile_period_pattern(words: str, unspaced_words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-zà-ÿ])(?:{words})(?![a-zà-ÿ])|{unspaced_words}", re.IGNORECASE)


_MORNING = _compile_period_pattern(
    r"a\.?\s?m|vorm|morgens|vormittags|morning|manhã|mañana|madrugada|öö|ap|fm|dop|sa|pg",
    "上午|早上|清晨|凌晨|午前|오전|새벽|ص|ق\\.ظ|π\\.μ|सुबह|पूर्वाह्न",
)
_AFTERNOON = _compile_period_pattern(
    r"p\.?\s?m|nachm|mittags|nachmittags|abends|afternoon|evening|noon|tarde|mediodía|ös|ip|em|odp|ch|ptg",
    "下午|中午|傍晚|午後|오후|저녁|م|ب\\.ظ|μ\\.μ|दोपहर|शाम|अपराह्न",
)
_NIGHT = _compile_period_pattern("night|midnight|nachts|noite|noche", "晚上|午夜|밤|रात")


def parse_localized_timestamp(text: str) -> Readings:
    """Return the readings of a day that is followed by a time of day, or of a spreadsheet's serial date."""
    if _SERIAL_DATE.fullmatch(text):
        timestamp = round((float(text.replace(",", ".")) - _UNIX_EPOCH_SERIAL_DATE) * 86_400)
        return timestamp, timestamp
    match = _DATE_AND_TIME.fullmatch(text)
    return parse_timestamp_groups(*match.groups("")) if match else NO_READINGS


def parse_timestamp_groups(day: str, prefix: str, hour: str, minute: str, second: str, suffix: str) -> Readings:
    """Return the readings of a match of `DAY_PATTERN` and the five groups of `TIME_PATTERN`."""
    return add_seconds(_parse_day(day), _parse_time_of_day(prefix, hour, minute, suffix, second))


def _parse_time_of_day(prefix: str, hour: str, minute: str, suffix: str, second: str) -> int | None:
    seconds = _parse_hour_and_minute(prefix, hour, minute, suffix)
    return seconds + int(second) if second and seconds is not None else seconds


@lru_cache(maxsize=2048)
def _parse_hour_and_minute(prefix: str, hour: str, minute: str, suffix: str) -> int | None:
    hours, period = int(hour), f"{prefix} {suffix}"
    if hours <= _HOURS_PER_PERIOD:
        is_night = bool(_NIGHT.search(period))
        if _MORNING.search(period) or (is_night and hours % _HOURS_PER_PERIOD < _FIRST_EVENING_HOUR):
            hours %= _HOURS_PER_PERIOD
        elif is_night or _AFTERNOON.search(period):
            hours = hours % _HOURS_PER_PERIOD + _HOURS_PER_PERIOD
    return _make_timestamp(1970, 1, 1, hours, int(minute))


@lru_cache(maxsize=1024)
def _parse_day(text: str) -> Readings:
    numbers = _NUMBER.findall(text)
    first, second, third = map(int, numbers)
    if len(numbers[0]) == _YEAR_DIGITS:
        timestamp = _make_timestamp(_convert_year(first), second, third)
        return timestamp, timestamp
    year = _convert_year(third)
    day_first, month_first = _make_timestamp(year, second, first), _make_timestamp(year, first, second)
    # No locale that separates with dots puts the month first.
    return (day_first, day_first) if "." in text and day_first is not None else (day_first, month_first)


def _convert_year(year: int) -> int:
    century_year = year % 100
    if year == century_year:
        year += 2500 if century_year >= _FIRST_BUDDHIST_YEAR % 100 else 2000
    return year - _BUDDHIST_ERA_OFFSET if year >= _FIRST_BUDDHIST_YEAR else year


def _make_timestamp(year: int, month: int, day: int, hour: int = 0, minute: int = 0) -> int | None:
    try:
        timestamp = int(datetime(year, month, day, hour, minute, tzinfo=UTC).timestamp())
    except ValueError:
        return None
    return timestamp if year in _SUPPORTED_YEARS else None
