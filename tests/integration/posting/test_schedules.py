"""`!autopost` and scheduled posts."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.harness import make_prefixed_messages

MINUTE, HOUR = 60, 3600


@pytest.fixture
async def harness(stopped_harness):
    stopped_harness.clock.set_time(datetime(2030, 1, 7, 12, tzinfo=UTC).timestamp())
    await stopped_harness.start_bot()
    await stopped_harness.train_channel(make_prefixed_messages("aa"))
    return stopped_harness


async def collect_post_times(harness, hours, *, step_seconds=30 * MINUTE, restart_step=None):
    """Advance the clock by `hours` in steps, and return the UTC time of each post."""
    times = []
    for step_index in range(hours * HOUR // step_seconds):
        posts = await harness.advance_clock(step_seconds)
        if step_index == restart_step:
            posts += await harness.restart_bot() + await harness.advance_clock(0)
        times += [f"{datetime.fromtimestamp(harness.clock(), UTC):%d %H:%M}" for _ in posts]
    return times


async def test_interval_persists_across_restart(harness):
    assert "Next: Mon 2030-01-07 15:00 UTC" in await harness.send_as_admin("!autopost every 3h always")
    assert await collect_post_times(harness, 7, restart_step=5) == ["07 15:00", "07 18:00"]


async def test_config_schedule_keeps_due_time_across_restart_until_turned_off(harness):
    harness.config["autoposts"] = [{"channel": harness.general.id, "every": "3h", "always": True}]
    await harness.restart_bot()
    assert "(from the config)" in await harness.send_as_admin("!autopost list")
    assert await collect_post_times(harness, 4, restart_step=3) == ["07 15:00"]
    await harness.send_as_admin("!autopost off")
    assert await collect_post_times(harness, 7, restart_step=0) == []


@pytest.mark.parametrize(
    ("start", "cron", "expected"),
    [
        ((3, 30), "0 9 * * *", ["31 07:00", "01 07:00"]),
        ((3, 30), "30 2 * * *", ["31 01:00", "01 00:30"]),
        ((10, 26), "0 9 * * *", ["27 08:00", "28 08:00"]),
        ((10, 26), "30 2 * * *", ["27 00:30", "28 01:30"]),
    ],
)
async def test_cron_posts_once_across_daylight_saving_changes(harness, start, cron, expected):
    harness.clock.set_time(datetime(2030, *start, 12, tzinfo=UTC).timestamp())
    assert "Europe/Berlin" in await harness.send_as_admin(f"!autopost cron {cron} Europe/Berlin always")
    # The restart falls in the hour that is repeated when daylight saving ends.
    assert await collect_post_times(harness, 46, restart_step=25) == expected


async def test_post_is_skipped_only_after_misfire_grace_period(harness):
    await harness.send_as_admin("!autopost every 6h always")
    assert await harness.advance_clock(7 * HOUR + MINUTE) == []
    assert len(await harness.advance_clock(5 * HOUR + 30 * MINUTE)) == 1


async def test_quiet_hours_use_schedule_timezone(harness):
    await harness.invoke_slash_command(
        "autopost",
        harness.general,
        harness.admin,
        schedule="every 4h",
        timezone="Asia/Tokyo",
        quiet="23-7",
        always=True,
    )
    assert await collect_post_times(harness, 24, step_seconds=HOUR) == ["08 00:00", "08 04:00", "08 08:00", "08 12:00"]


async def test_post_requires_user_activity_across_restart(harness):
    await harness.send_as_admin("!autopost every 1h")
    assert len(await collect_post_times(harness, 3)) == 1
    await harness.stop_bot()
    harness.post_message("aahello aathere")
    await harness.start_bot()
    assert len(await collect_post_times(harness, 3)) == 1


async def test_activity_in_source_channel_counts_and_style_needs_none(harness):
    feed, poems = harness.add_channel("feed"), harness.add_channel("poems")
    await harness.send_as_admin(
        "!train as:verse", files={"verse.txt": "\n".join(make_prefixed_messages("bb")).encode()}
    )
    await harness.send_as_admin(f"!autopost every 1h {harness.general.mention}", feed)
    await harness.send_as_admin("!autopost every 1h from:verse", poems)
    assert len(await harness.advance_clock(HOUR)) == 2
    assert [post.content[:2] for post in await harness.advance_clock(HOUR)] == ["bb"]
    await harness.send_message("aahello aathere")
    assert {post.channel for post in await harness.advance_clock(HOUR)} == {feed, poems}


async def test_send_failure_affects_only_one_post_in_one_channel(harness, faults):
    feed = harness.add_channel("feed")
    for channel in (harness.general, feed):
        await harness.send_as_admin("!autopost every 1h always", channel)
    faults.fail_requests(f"POST /channels/{harness.general.id}/messages", 403)
    assert [post.channel for post in await harness.advance_clock(HOUR)] == [feed]
    assert len(await harness.advance_clock(HOUR)) == 2


async def test_new_schedule_is_added_and_each_can_be_ended_by_id(harness):
    harness.config["autoposts"] = [
        {"channel": harness.general.id, "every": text, "always": True} for text in ("3h", "4h")
    ]
    await harness.restart_bot()
    assert "2 other schedules" in await harness.send_as_admin("!autopost daily 14:00 always")
    assert await collect_post_times(harness, 4) == ["07 14:00", "07 15:00", "07 16:00"]
    assert "Ended schedule 1" in await harness.send_as_admin("!autopost off 1")
    await harness.restart_bot()
    listing = await harness.send_as_admin("!autopost list")
    assert re.findall("`(.*) always`", listing) == ["every 4h", "daily 14:00"]
    assert "no schedule 1" in await harness.send_as_admin("!autopost off 1")
    assert "Ended 2 schedules" in await harness.send_as_admin("!autopost off")
    assert await collect_post_times(harness, 25, step_seconds=HOUR, restart_step=0) == []


async def test_schedule_of_another_guild_cannot_be_ended(harness):
    await harness.send_as_admin("!autopost every 1h always")
    guild = harness.discord.add_guild()
    channel = harness.discord.add_channel(guild, "elsewhere")
    assert "no schedule 1" in await harness.send_as_member("!autopost off 1", channel, guild.owner)
    assert len(await harness.advance_clock(HOUR)) == 1


@pytest.mark.parametrize("start", [(2030, 3, 30, 12), (2030, 10, 26, 12)])
async def test_ten_schedules_post_at_announced_times_across_daylight_saving_and_restarts(harness, start):
    harness.clock.set_time(datetime(*start, tzinfo=UTC).timestamp())
    timings = [
        "daily 2:30",
        "daily 9:00",
        "weekly sun 3:00",
        "every 5h",
        "every 2-6h quiet:1-3",
        "every 1d quiet:3-4",
    ]
    timings += ["every 3h quiet:23-7", "cron 0 */4 * * * quiet:22-2:30", "cron 30 1-3 * * *", "every 90m quiet:2:30-20"]
    for timing in timings:
        assert "will post" in await harness.send_as_admin(f"!autopost {timing} timezone:Berlin always")
    assert "10 schedules" in await harness.send_as_admin("!autopost every 1h")
    posted_ids = set()
    for step_index in range(32):
        schedules = harness.components.schedules.list_schedules(harness.client.guilds[0])
        run_time = min(schedule.next_run_time for schedule in schedules)
        due = [schedule for schedule in schedules if schedule.next_run_time < run_time + 20]
        announced = f"{datetime.fromtimestamp(run_time, ZoneInfo('Europe/Berlin')):%Y-%m-%d %H:%M}"
        assert announced in await harness.send_as_admin("!autopost list")
        assert not any(schedule.spec.is_quiet(schedule.next_run_time) for schedule in schedules)
        if run_time - harness.clock() > 20:
            assert await harness.advance_clock(run_time - harness.clock() - 15) == []
        if step_index % 9 == 0:
            await harness.restart_bot()
        assert len(await harness.advance_clock(run_time - harness.clock() + 20)) == len(due)
        posted_ids.update(schedule.schedule_id for schedule in due)
    assert len(posted_ids) == 10


async def test_next_time_skips_quiet_hours(harness):
    assert "Next: Tue 2030-01-08 08:00" in await harness.send_as_admin("!autopost every 10h quiet:20-7")
    assert "Next: Tue 2030-01-08 14:00" in await harness.send_as_admin("!autopost every 1d quiet:11-14")


async def test_schedule_continues_after_clock_jump_is_corrected(harness):
    await harness.send_as_admin("!autopost daily 14:00 always")
    await harness.advance_clock(30 * 24 * HOUR)
    await harness.advance_clock(-30 * 24 * HOUR)
    assert await collect_post_times(harness, 27, step_seconds=HOUR) == ["07 14:00", "08 14:00"]


async def test_clock_step_back_does_not_repeat_a_post(harness):
    await harness.send_as_admin("!autopost daily 14:00 always")
    assert await collect_post_times(harness, 2) == ["07 14:00"]
    assert await harness.advance_clock(-HOUR) == []
    assert await collect_post_times(harness, 25, step_seconds=HOUR) == ["08 14:00"]


async def test_schedule_takes_destination_and_mimic_options(harness):
    feed = harness.add_channel("feed")
    await harness.send_as_admin(f"!autopost every 1h in:{feed.mention} {harness.member.mention} aathe chaos:5")
    [post] = await harness.advance_clock(HOUR)
    assert post.channel is feed
    assert "aathe" in post.content
    assert f"imitation of {harness.member.mention}" in post.content


async def test_schedule_posts_quiz_round(harness):
    await harness.invoke_slash_command("autopost", None, harness.admin, schedule="every 1h", quiz=True)
    [post] = await harness.advance_clock(HOUR)
    assert [button.label for button in post.buttons] == ["Real", "Generated"]
    assert "You voted" in (await harness.click_button(post, "Real"))[0].content


async def test_schedule_cannot_post_restricted_voice_in_public_destination(harness):
    staff = harness.add_staff_channel()
    command = f"!autopost every 1h {staff.mention} in:{harness.general.mention}"
    assert "can't use that channel" in await harness.send_as_admin(command, staff)


async def test_long_schedule_list_is_paged(harness):
    channels = [harness.add_channel(f"feed-{index}") for index in range(3)]
    harness.config["autoposts"] = [{"channel": channel.id, "every": "9h"} for channel in channels for _ in range(10)]
    await harness.restart_bot()
    [post] = await harness.send_message("!autopost list", by=harness.admin)
    first_page = post.content
    await harness.click_button(post, "Next", harness.admin)
    assert (first_page + post.content).count("every 9h") == 30


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("every 10s", "shortest interval"),
        ("every soon", "such as `30m`"),
        ("cron 0 9 * *", "five fields"),
        ("cron 61 9 * * *", "five fields"),
        ("cron 0 9 * * 1 Berln", "Europe/Berlin"),
        ("cron 0 3 * * * quiet:23-7 always", "can never post"),
        ("every 1h xyzzy", "topic"),
        ("every 1h quiet:25-3", "23-7"),
        ("every 1h from:nothing", "no style"),
        ("sometimes", "!autopost every 6h"),
    ],
)
async def test_invalid_schedule_names_cause_and_keeps_existing_schedule(harness, arguments, expected):
    await harness.send_as_admin("!autopost every 6h")
    assert expected in await harness.send_as_admin(f"!autopost {arguments}")
    assert re.findall("`(.*)`", await harness.send_as_admin("!autopost list")) == ["every 6h"]


async def test_schedule_is_refused_where_speak_is_off(harness):
    await harness.send_as_admin("!set speak off")
    assert "`speak` is off" in await harness.send_as_admin("!autopost every 1h")
    assert "no schedules" in await harness.send_as_admin("!autopost list")


async def test_list_shows_topic_only_where_its_channel_is_visible(harness):
    staff = harness.add_staff_channel()
    await harness.train_channel(make_prefixed_messages("zz"), staff)
    await harness.send_as_admin("!autopost every 1h zzthe start:zzthe", staff)
    assert "topic:zzthe" in await harness.send_as_admin("!autopost list", staff)
    public_list = await harness.send_as_admin("!autopost list")
    assert "`every 1h`" in public_list
    assert "zzthe" not in public_list


async def test_message_in_private_thread_is_not_activity(harness):
    thread = harness.discord.add_thread(
        harness.general, "ticket", private=True, members=[harness.member, harness.discord.bot]
    )
    await harness.send_as_admin("!autopost every 1h")
    assert len(await harness.advance_clock(HOUR)) == 1
    await harness.send_message("is anybody here", thread)
    assert await harness.advance_clock(HOUR) == []


@pytest.mark.parametrize("content", ["", "quiz"])
@pytest.mark.parametrize("change", ["!optout voice", "!set member_voices off", "!set speak off", "!block aa*"])
async def test_schedule_obeys_later_opt_out_and_moderation(harness, content, change):
    await harness.send_as_admin(f"!autopost every 1h {harness.member.mention} always {content}")
    assert len(await harness.advance_clock(HOUR)) == 1
    await harness.send_message(change, by=harness.member if "optout" in change else harness.admin)
    assert await harness.advance_clock(HOUR) == []
