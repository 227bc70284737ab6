"""Parsing and formatting of durations such as `1h30m`."""

import re

from models.errors import UserError

MINUTE, HOUR, DAY = 60, 3600, 86400
MAX_DURATION_SECONDS = 3650 * DAY

_UNIT_SECONDS = frozendict(w=7 * DAY, d=DAY, h=HOUR, m=MINUTE, s=1)
_COMPONENT_PATTERN = (
    r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"
)


def parse_duration(text: str) -> int:
    """Return the number of seconds in `text`, such as `90m`, `1h30m` or `2 days`."""
    text = text.strip().lower()
    if re.fullmatch(f"(?:{_COMPONENT_PATTERN})+", text):
        components = re.findall(_COMPONENT_PATTERN, text)
        seconds = round(sum(float(amount) * _UNIT_SECONDS[unit[0]] for amount, unit in components))
        if 0 < seconds <= MAX_DURATION_SECONDS:
            return seconds
    raise UserError("A duration is a number with a unit, such as `30m`, `6h` or `2d`, up to ten years.")


def format_duration(seconds: int) -> str:
    components = []
    for unit in "dhms":
        amount, seconds = divmod(seconds, _UNIT_SECONDS[unit])
        if amount:
            components.append(f"{amount}{unit}")
    return "".join(components) or "0s"
