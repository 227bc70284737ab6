"""Parse the timing of a schedule: intervals, cron expressions, daily and weekly times, and quiet hours."""

import re
from datetime import datetime

from cronsim import CronSim, CronSimError

from bot.config.durations import MINUTE, parse_duration
from models.errors import UserError

MINUTES_PER_DAY = 24 * 60
CRON_FIELD_COUNT = 5
TIME_PATTERN = r"(2[0-4]|[01]?[0-9])(?:[:.]([0-5][0-9]))?(?: ?([ap])m)?"
_WEEKDAY_NAMES = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_CRON_ALIASES = frozendict(
    {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
)
_HOURS_PER_HALF_DAY = 12
_MIN_WEEKDAY_LENGTH = 2


def parse_interval(text: str) -> tuple[int, int]:
    """Return the minimum and the maximum seconds of `6h`, `30m-2h` or `2-6h`."""
    first, separator, last = text.replace("–", "-").partition("-")
    if separator and (match := re.fullmatch(r"[0-9.]+ ?([a-zA-Z]+)", last.strip())) and first.strip()[-1:].isdigit():
        first = first.strip() + match[1]
    min_seconds, max_seconds = parse_duration(first), parse_duration(last if separator else first)
    if min_seconds < MINUTE:
        raise UserError("The shortest interval is `1m`.")
    if min_seconds > max_seconds:
        raise UserError("A range starts with the shorter interval, as in `2-6h`.")
    return min_seconds, max_seconds


def parse_cron(text: str) -> str:
    expression = _CRON_ALIASES.get(text.strip().lower(), " ".join(text.split()))
    hint = "Cron has five fields: minute, hour, day, month and weekday, as in `0 9 * * 1`."
    if len(expression.split()) != CRON_FIELD_COUNT:
        raise UserError(hint)
    try:
        next(CronSim(expression, datetime(2000, 1, 1)))
    except CronSimError as error:
        raise UserError(f"{error}. {hint}") from None
    except StopIteration:
        raise UserError(f"No date matches that expression. {hint}") from None
    return expression


def build_cron(time_text: str, weekdays_text: str | None = None) -> str:
    """Return the cron expression for a time of day, on every day or on weekdays such as `mon,thu` or `mon-fri`."""
    minute_of_day = _parse_time_of_day(time_text)
    if minute_of_day is None:
        raise UserError("A time of day looks like `9:00`, `18:30` or `6pm`.")
    weekdays = "*" if weekdays_text is None else ",".join(map(str, sorted(_parse_weekdays(weekdays_text))))
    return f"{minute_of_day % 60} {minute_of_day // 60} * * {weekdays}"


def parse_quiet_hours(text: str) -> tuple[int, int]:
    """Return the start and the end of a range such as `22:30-6`, in minutes of the day; `(0, 0)` for no text."""
    if not text:
        return 0, 0
    start_text, _, end_text = text.replace("–", "-").partition("-")
    start, end = _parse_time_of_day(start_text), _parse_time_of_day(end_text)
    if start is None or end is None or start == end:
        raise UserError("Quiet hours are two different times of day, such as `23-7` or `22:30-6:00`.")
    return start, end


def _parse_time_of_day(text: str) -> int | None:
    if not (match := re.fullmatch(TIME_PATTERN, text.strip().lower())):
        return None
    hour = int(match[1])
    if match[3]:
        if not 1 <= hour <= _HOURS_PER_HALF_DAY:
            return None
        hour = hour % _HOURS_PER_HALF_DAY + (_HOURS_PER_HALF_DAY if match[3] == "p" else 0)
    return (hour * 60 + int(match[2] or 0)) % MINUTES_PER_DAY


def _parse_weekdays(text: str) -> set[int]:
    weekdays: set[int] = set()
    for item in text.lower().split(","):
        first_name, separator, last_name = item.partition("-")
        first, last = _parse_weekday(first_name), _parse_weekday(last_name if separator else first_name)
        weekdays.update((first + offset) % 7 for offset in range((last - first) % 7 + 1))
    return weekdays


def _parse_weekday(text: str) -> int:
    for index, name in enumerate(_WEEKDAY_NAMES):
        if len(text.strip()) >= _MIN_WEEKDAY_LENGTH and f"{name}s".startswith(text.strip()):
            return index
    raise UserError("`weekly` takes weekdays and a time, as in `weekly mon 18:30` or `weekly mon,thu 9:00`.")
