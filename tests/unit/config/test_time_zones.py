"""Time zones as people type them."""

from datetime import datetime, timedelta

import pytest

from bot.config.time_zones import load_time_zone, parse_time_zone
from models.errors import UserError


@pytest.mark.parametrize(
    ("text", "expected_name", "expected_july_offset_hours"),
    [
        ("utc", "UTC", 0),
        ("europe/berlin", "Europe/Berlin", 2),
        ("berlin", "Europe/Berlin", 2),
        ("New York", "America/New_York", -4),
        ("PST", "America/Los_Angeles", -7),
        ("cest", "Europe/Berlin", 2),
        ("EST", "America/New_York", -4),
        ("UTC+2", "UTC+2", 2),
        ("GMT -03:00", "UTC-3", -3),
        ("+0530", "UTC+5:30", 5.5),
        ("Etc/GMT+2", "Etc/GMT+2", -2),
    ],
)
def test_time_zone_is_normalized(text, expected_name, expected_july_offset_hours):
    name = parse_time_zone(text)
    assert name == expected_name == parse_time_zone(name)
    assert load_time_zone(name).utcoffset(datetime(2030, 7, 1)) == timedelta(hours=expected_july_offset_hours)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("CST", "`America/Chicago` or `Asia/Shanghai`"), ("Europe/Lndon", "Europe/London"), ("UTC+25", "no time zone")],
)
def test_unknown_or_ambiguous_time_zone_gets_suggestion(text, expected):
    with pytest.raises(UserError, match=expected):
        parse_time_zone(text)
