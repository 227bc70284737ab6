"""The arguments of `!autopost`."""

import pytest

from bot.commands.arguments import UsageError
from bot.commands.parsers.autopost import AutopostOptions, EndSchedules, ListSchedules, parse_autopost_arguments
from bot.config.schedule import PostContent, ScheduleSpec
from models.errors import UserError

HOUR = 3600
CHANNEL_ID, AUTHOR_ID = 905112233445566801, 412345678901234567


def parse_text(text, **options):
    return parse_autopost_arguments(text, AutopostOptions(**options), "UTC", AUTHOR_ID)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("every 6h", ScheduleSpec(6 * HOUR)),
        ("always every 1 hour 30 min", ScheduleSpec(5400, always=True)),
        ("every 2-6h", ScheduleSpec(2 * HOUR, max_every=6 * HOUR)),
        ("every 30m - 2h", ScheduleSpec(1800, max_every=2 * HOUR)),
        ("every 1d chaos:8", ScheduleSpec(24 * HOUR, content=PostContent(chaos=8))),
        ("every 2h hot dogs", ScheduleSpec(2 * HOUR, content=PostContent(topic="hot dogs"))),
        ("every 1h topic:turkey", ScheduleSpec(HOUR, content=PostContent(topic="turkey"))),
        ("every 1h topic:9:00", ScheduleSpec(HOUR, content=PostContent(topic="9:00"))),
        ("every 1h me cats", ScheduleSpec(HOUR, voice=f"<@{AUTHOR_ID}>", content=PostContent(topic="cats"))),
        ("daily 9:00 EST", ScheduleSpec(cron="0 9 * * *", timezone="America/New_York")),
        ("daily 9:00 christmas", ScheduleSpec(cron="0 9 * * *", content=PostContent(topic="christmas"))),
        ("daily 9:00", ScheduleSpec(cron="0 9 * * *")),
        ("daily at 6:30 PM new york", ScheduleSpec(cron="30 18 * * *", timezone="America/New_York")),
        ("daily 12am UTC+2 quiz", ScheduleSpec(cron="0 0 * * *", timezone="UTC+2", content=PostContent(is_quiz=True))),
        ("weekly mon 18:30 PST", ScheduleSpec(cron="30 18 * * 1", timezone="America/Los_Angeles")),
        ("weekly Fridays, sun-tue 9", ScheduleSpec(cron="0 9 * * 0,1,2,5")),
        ("cron 0 9 * * mon-fri/2", ScheduleSpec(cron="0 9 * * mon-fri/2")),
        ("cron `0 9 \\* \\* 1` Europe/Berlin", ScheduleSpec(cron="0 9 * * 1", timezone="Europe/Berlin")),
        ("cron @daily from:server quiet:1-5:30", ScheduleSpec(0, "0 0 * * *", "UTC", "server", 60, 330)),
    ],
)
def test_schedule_is_parsed(text, expected):
    spec = parse_text(text).spec
    assert spec == expected == ScheduleSpec.from_json(spec.to_json())


def test_destination_is_distinct_from_voice_channel():
    request = parse_text(f"every 1h in:<#{CHANNEL_ID}> <#{CHANNEL_ID + 1}>")
    assert (request.channel_id, request.spec.voice) == (CHANNEL_ID, f"<#{CHANNEL_ID + 1}>")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ListSchedules()),
        ("list", ListSchedules()),
        ("off", EndSchedules(None, None)),
        ("off 12", EndSchedules(12, None)),
        (f"off in:<#{CHANNEL_ID}>", EndSchedules(None, CHANNEL_ID)),
    ],
)
def test_list_and_off_are_parsed(text, expected):
    assert parse_text(text) == expected


@pytest.mark.parametrize("text", ["sometimes", "every", "off now", f"off <#{CHANNEL_ID}>", "list chaos:3", "list all"])
def test_unusable_arguments_are_refused(text):
    with pytest.raises(UsageError):
        parse_text(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("every 6-2h", "shorter interval"),
        ("daily 25:00", "time of day"),
        ("every 1d at 9", "one time of day"),
        ("every 1d 9:00", "one time of day"),
        ("daily 9:00 and 6pm", "one time of day"),
        ("every 1h quiet 23-7", "Did you mean `quiet:23-7`"),
        ("daily 13pm", "time of day"),
        ("weekly mon", "time of day"),
        ("weekly someday 9:00", "weekdays"),
        ("daily 9:00 Berln", "Europe/Berlin"),
        ("daily 9:00 CST", "America/Chicago"),
        ("daily 9:00 quiz chaos:3", "`quiz` takes a voice"),
        ("daily 9:00 in:general", "one channel"),
    ],
)
def test_error_names_the_invalid_argument(text, expected):
    with pytest.raises(UserError, match=expected):
        parse_text(text)
