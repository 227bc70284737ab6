"""Mimic against itself: many channels against one, expensive commands against cheap ones, load against idle."""

import asyncio
import time
from contextlib import suppress
from itertools import cycle, islice
from statistics import fmean, median

from benchmarks.speed.corpus import CHANNEL_ID, MIN_MESSAGE_COUNT, Corpus, rank_author_ids, select_topics
from benchmarks.speed.harness import BenchmarkHarness, get_guild, open_harness
from benchmarks.speed.processes import build_mimic_command, run_process
from benchmarks.speed.report import print_ratio, print_row
from bot.demo.fake_discord import Channel

_REPEAT_COUNT = 5
_IDLE_REPLY_COUNT = 50
_BLEND_COUNT = 30
_BLEND_SIZE = 5
_PROBE_INTERVAL_SECONDS = 0.02
_BURST_END_SECONDS = 15
_INTERACTION_DEADLINE_SECONDS = 3
_START_WINDOW_SECONDS = 10
_RECHECK_REQUESTS_PER_SECOND = 1


async def measure_scaling(corpus: Corpus) -> None:
    single_shape, many_shape = corpus.single_channel_shape, corpus.many_channel_shape
    comparison = f"in {many_shape.channel_count:,} channels, against one"
    author_ids = rank_author_ids(corpus.messages)

    async with open_harness(corpus, single_shape) as harness:
        other_channel = _add_small_guild(harness, corpus)
        # discord.py detects a blocked event loop only when a heartbeat is due, so one must be due during the burst.
        harness.discord.gateway.heartbeat_interval_ms = 1_000
        async with harness.run_bot():
            await harness.wait_until_idle()
            await _measure_phrase_search(harness, select_topics(corpus.messages)["phrase"])
            await _measure_member_voices(harness, author_ids[:_REPEAT_COUNT])
            await _measure_burst(harness, other_channel, author_ids)
            single_milliseconds = await _time_opt_out(harness, author_ids[0])

    import_seconds = corpus.measure_import(many_shape, run_count=1).seconds
    print_ratio(f"import {comparison}", import_seconds, corpus.measure_import(single_shape).seconds, "s")
    async with open_harness(corpus, many_shape) as harness:
        async with harness.run_bot():
            many_milliseconds = await _time_opt_out(harness, author_ids[0])
            print_ratio(f"erasing the most active member {comparison}", many_milliseconds, single_milliseconds, "ms")
        await _measure_restart_requests(harness)


def _add_small_guild(harness: BenchmarkHarness, corpus: Corpus) -> Channel:
    """Add a second guild with one small imported channel, whose messages have no ids or authors."""
    channel = harness.discord.add_channel(harness.discord.add_guild(), "chat", channel_id=CHANNEL_ID - 1)
    path = corpus.directory / "small-guild.txt"
    path.write_text("\n".join(message.text for message in corpus.messages[:MIN_MESSAGE_COUNT]), "utf-8")
    run_process(build_mimic_command(harness.database_path, "import", path, "--channel", channel.id, "--as", "lines"))
    return channel


async def _measure_phrase_search(harness: BenchmarkHarness, phrase: str) -> None:
    """Time `!forget` until its confirmation question, which has the match count."""
    sentence, search = [
        median([await harness.time_command(command) for _ in range(_REPEAT_COUNT)])
        for command in ("!mimic", f'!forget "{phrase}"')
    ]
    print_ratio("finding a phrase to forget, against a bare `!mimic`, medians", search, sentence, "ms")


async def _measure_member_voices(harness: BenchmarkHarness, author_ids: list[int]) -> None:
    first_times, next_times = [], []
    for author_id in author_ids:
        command = f"!mimic {harness.add_member(author_id).mention}"
        first_times.append(await harness.time_command(command))
        next_times += [await harness.time_command(command) for _ in range(_REPEAT_COUNT)]
    label = f"a member's first sentence, against their next, means of the {len(author_ids)} most active"
    print_ratio(label, fmean(first_times), fmean(next_times), "ms")


async def _measure_burst(harness: BenchmarkHarness, other_channel: Channel, author_ids: list[int]) -> None:
    """Probe another guild with `!mimic` and `/help` while members of the first ask for blends, all at once."""
    discord = harness.discord
    help_channel = discord.add_channel(get_guild(other_channel), "help")
    idle_times = [await harness.time_command("!mimic", other_channel) for _ in range(_IDLE_REPLY_COUNT)]
    mentions = cycle([harness.add_member(author_id).mention for author_id in author_ids[: _BLEND_COUNT * _BLEND_SIZE]])
    # An earlier progress notice would count as an answer, and end the burst too soon.
    discord.take_posts()
    first_post_index = len(discord.posts)
    for index in range(_BLEND_COUNT):
        member = discord.add_member(harness.guild, f"member{index}")
        discord.post_message(harness.channel, member, f"!mimic {' '.join(islice(mentions, _BLEND_SIZE))}")
    burst = asyncio.create_task(_wait_for_blends(harness))
    reply_times, help_times = await asyncio.gather(
        _probe_replies(harness, other_channel, burst), _probe_help(harness, help_channel, burst)
    )
    await burst
    label = f"another server's worst reply during {_BLEND_COUNT} blends, against its idle worst"
    print_ratio(label, max(reply_times), max(idle_times), "ms")
    label = "its worst `/help` meanwhile, against Discord's deadline"
    print_ratio(label, max(help_times), _INTERACTION_DEADLINE_SECONDS * 1000, "ms")
    blend_count = sum("imitation" in post.content for post in discord.posts[first_post_index:])
    warning_count = harness.log_path.read_text("utf-8").count("heartbeat blocked")
    print_row("blends answered; blocked heartbeats", f"{blend_count} of {_BLEND_COUNT}; {warning_count}", "", "")


async def _wait_for_blends(harness: BenchmarkHarness) -> None:
    """Wait until every request is answered. A full queue may drop some, so a pause also ends the burst."""
    with suppress(TimeoutError):
        for _ in range(_BLEND_COUNT):
            await harness.discord.wait_for_next_post(
                lambda post: post.channel is harness.channel, timeout=_BURST_END_SECONDS
            )


async def _probe_replies(harness: BenchmarkHarness, channel: Channel, burst: asyncio.Task[None]) -> list[float]:
    milliseconds: list[float] = []
    while not (milliseconds and burst.done()):
        milliseconds.append(await harness.time_command("!mimic", channel))
        await asyncio.sleep(_PROBE_INTERVAL_SECONDS)
    return milliseconds


async def _probe_help(harness: BenchmarkHarness, channel: Channel, burst: asyncio.Task[None]) -> list[float]:
    """Return the time to each acknowledgement. An expired interaction counts as the deadline, and ends the probe."""
    milliseconds: list[float] = []
    while not (milliseconds and burst.done()):
        interaction = harness.discord.invoke_slash_command(channel, get_guild(channel).owner, "help")
        start_time = time.perf_counter()
        try:
            await harness.discord.wait_until(
                lambda: interaction.acknowledged,  # noqa: B023 (awaited within this iteration)
                timeout=_INTERACTION_DEADLINE_SECONDS,
            )
        except TimeoutError:
            return [_INTERACTION_DEADLINE_SECONDS * 1000]
        milliseconds.append((time.perf_counter() - start_time) * 1000)
        await asyncio.sleep(_PROBE_INTERVAL_SECONDS)
    return milliseconds


async def _time_opt_out(harness: BenchmarkHarness, author_id: int) -> float:
    """Return the milliseconds from `!optout confirm` to the confirmation that all messages are erased."""
    member = harness.add_member(author_id)
    await harness.wait_until_idle()
    return await harness.time_command("!optout confirm", user=member)


async def _measure_restart_requests(harness: BenchmarkHarness) -> None:
    """Start the bot again with no new message in any channel, and count its requests for messages and threads."""
    requests = harness.discord.request_log
    requests.clear()
    async with harness.run_bot(wait_for_notices=False):
        await asyncio.sleep(_START_WINDOW_SECONDS)
        request_count = len(requests.find_requests("GET /channels/*"))
    print_ratio(
        f"history requests in the {_START_WINDOW_SECONDS} s after a restart with "
        f"{len(harness.listened_channels):,} channels, against one a second",
        request_count,
        _START_WINDOW_SECONDS * _RECHECK_REQUESTS_PER_SECOND,
        "requests",
    )
