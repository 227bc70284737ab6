"""Time zones, as people type them."""

import re
from datetime import timedelta, timezone, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from models.errors import UserError

_MAX_NAME_LENGTH = 50
_OFFSET_PATTERN = re.compile(r"(?:utc|gmt)? ?([+−-]) ?(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?", re.IGNORECASE)
# People use a zone's winter abbreviation all year, so each maps to the region, with its daylight saving time.
_ABBREVIATIONS_BY_ZONE = frozendict(
    {
        "America/Los_Angeles": "pst pdt pt pacific",
        "America/Denver": "mst mdt mt mountain",
        "America/Chicago": "cdt ct central",
        "America/New_York": "est edt et eastern",
        "America/Anchorage": "akst akdt",
        "America/Sao_Paulo": "brt",
        "Europe/London": "bst uk",
        "Europe/Lisbon": "west",
        "Europe/Berlin": "cest mez mesz",
        "Europe/Athens": "eest",
        "Europe/Moscow": "msk",
        "Africa/Johannesburg": "sast",
        "Asia/Tokyo": "jst",
        "Asia/Seoul": "kst",
        "Asia/Singapore": "sgt",
        "Asia/Hong_Kong": "hkt",
        "Asia/Kolkata": "india",
        "Australia/Sydney": "aest aedt",
        "Australia/Perth": "awst",
        "Pacific/Auckland": "nzst nzdt",
    }
)
# These zones need their full name, because the last part is no city or is an ordinary word, such as `troll`.
_NO_CITY_PREFIXES = (
    "etc/",
    "antarctica/",
    "indian/christmas",
    "pacific/easter",
    "pacific/wake",
    "america/north_dakota/",
)
_AMBIGUOUS_ABBREVIATIONS = frozendict(
    cst=("America/Chicago", "Asia/Shanghai"),
    ist=("Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"),
    ast=("America/Halifax", "Asia/Riyadh"),
    acst=("Australia/Adelaide", "Australia/Darwin"),
)


@cache
def get_time_zones() -> dict[str, str]:
    """Return the IANA time zone names, keyed by their lower-case form."""
    return {name.lower(): name for name in sorted(available_timezones())}


def parse_time_zone(text: str) -> str:
    """Return the normalized name for an IANA name, a city, an abbreviation or an offset such as `UTC+2`."""
    if name := find_time_zone(text):
        return name
    names = suggest_time_zones(text) or ["Europe/Berlin"]
    problem = (
        "That abbreviation has several meanings" if text.lower() in _AMBIGUOUS_ABBREVIATIONS else "That is no time zone"
    )
    raise UserError(f"{problem}. Use a name such as {' or '.join(f'`{name}`' for name in names)}.")


def find_time_zone(text: str) -> str | None:
    """Like `parse_time_zone`, but return None if `text` names no zone."""
    text = text.strip()
    if text.lower() == "utc":
        # The default zone skips `available_timezones`, which opens every file of the zone database.
        return "UTC"
    if match := _OFFSET_PATTERN.fullmatch(text):
        minutes = f":{match[3]}" if int(match[3] or 0) else ""
        return f"UTC{'+' if match[1] == '+' else '-'}{int(match[2])}{minutes}"
    return _get_names_by_alias().get(_normalize_name(text))


def suggest_time_zones(text: str) -> list[str]:
    """Return the zones that `text` probably means, if it is an ambiguous abbreviation or a misspelling."""
    query, names = _normalize_name(text), _get_names_by_alias()
    close_names = [names[alias] for alias in get_close_matches(query, names, n=1, cutoff=0.85)]
    return list(_AMBIGUOUS_ABBREVIATIONS.get(query, close_names))


def load_time_zone(name: str) -> tzinfo:
    """Return the zone for a result of `parse_time_zone`."""
    if match := _OFFSET_PATTERN.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    return ZoneInfo(name)


def _normalize_name(text: str) -> str:
    return "_".join(text[:_MAX_NAME_LENGTH].lower().split())


@cache
def _get_names_by_alias() -> dict[str, str]:
    zones = get_time_zones()
    cities = {key.rpartition("/")[2]: name for key, name in zones.items() if not key.startswith(_NO_CITY_PREFIXES)}
    abbreviations = {alias: name for name, aliases in _ABBREVIATIONS_BY_ZONE.items() for alias in aliases.split()}
    return cities | zones | abbreviations
