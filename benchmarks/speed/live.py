"""Ingestion throughput through the gateway, and reply latency during ingestion."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from itertools import compress, cycle, islice

from benchmarks.speed.corpus import Corpus
from benchmarks.speed.harness import TIMEOUT_SECONDS, BenchmarkHarness, open_harness
from benchmarks.speed.processes import build_mimic_command, build_workload_command, run_process
from benchmarks.speed.report import compute_percentile, format_number, print_header, print_row
from models.markov.preprocessing import MessagePreprocessor

_BURST_SIZE = 20_000
_PEAK_MESSAGES_PER_SECOND = 1_000
_BACKGROUND_MESSAGES_PER_SECOND = 200
_TRAFFIC_SECONDS = 20
_IDLE_SECONDS = 15
_BACKGROUND_JOB_SIZE = 200_000
_PROBE_INTERVAL_SECONDS = 0.02
_MAX_DISTINCT_MESSAGES = 100_000


class _TrafficGenerator:
    """Posts the corpus's messages in the harness's channel, skipping those that the bot would not store."""

    def __init__(self, harness: BenchmarkHarness, corpus: Corpus) -> None:
        self._harness = harness
        # Selected beforehand, so that posting takes no time for it.
        messages = corpus.messages[:_MAX_DISTINCT_MESSAGES]
        results = MessagePreprocessor().preprocess_texts([message.text for message in messages])
        self._messages = cycle(compress(messages, [isinstance(result, list) for result in results]))

    def post_messages(self, message_count: int) -> None:
        harness = self._harness
        for message in islice(self._messages, message_count):
            harness.discord.post_message(harness.channel, harness.get_user(message.author_id), message.text)

    async def post_at_rate(self, messages_per_second: int) -> None:
        start_time, posted_count = time.perf_counter(), 0
        while posted_count < messages_per_second * _TRAFFIC_SECONDS:
            await asyncio.sleep(0.005)
            due_count = int(min(_TRAFFIC_SECONDS, time.perf_counter() - start_time) * messages_per_second)
            self.post_messages(due_count - posted_count)
            posted_count = due_count


async def measure_live_ingestion(corpus: Corpus) -> None:
    async with open_harness(corpus, corpus.single_channel_shape, load_history=False) as harness:
        traffic = _TrafficGenerator(harness, corpus)
        bare_seconds = await _time_bare_bot_burst(harness, traffic)
        async with harness.run_bot():
            await harness.wait_until_idle()
            await _measure_throughput(harness, traffic, bare_seconds)
            await _measure_latencies(harness, traffic, corpus)


async def _time_bare_bot_burst(harness: BenchmarkHarness, traffic: _TrafficGenerator) -> float:
    harness.write_config()
    command = build_workload_command("run_bare_bot", harness.config_path, _BURST_SIZE)
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    assert process.stdout
    try:
        await process.stdout.readline()
        traffic.post_messages(_BURST_SIZE)
        start_time = time.perf_counter()
        await process.stdout.readline()
        return time.perf_counter() - start_time
    finally:
        process.kill()
        await process.wait()
        for message in reversed(list(harness.channel.history)):
            harness.channel.history.remove_message(message)


async def _measure_throughput(harness: BenchmarkHarness, traffic: _TrafficGenerator, bare_seconds: float) -> None:
    print_header("Live ingestion, no message lost", "Result")
    expected_count = harness.count_stored_messages() + _BURST_SIZE
    traffic.post_messages(_BURST_SIZE)
    seconds = await harness.time_until_stored(expected_count)
    result = f"{seconds:.2f} s: {seconds / bare_seconds:.2f} times the {bare_seconds:.2f} s of a bare `Bot`"
    print_row(f"a burst of {_BURST_SIZE:,}", result)
    await traffic.post_at_rate(_PEAK_MESSAGES_PER_SECOND)
    seconds = await harness.time_until_stored(expected_count + _PEAK_MESSAGES_PER_SECOND * _TRAFFIC_SECONDS)
    label = f"{_PEAK_MESSAGES_PER_SECOND:,} a second for {_TRAFFIC_SECONDS} s"
    print_row(label, f"all stored {seconds:.2f} s after the last")


async def _measure_latencies(harness: BenchmarkHarness, traffic: _TrafficGenerator, corpus: Corpus) -> None:
    discord, owner = harness.discord, harness.guild.owner
    job_size = min(_BACKGROUND_JOB_SIZE, corpus.message_count)
    training_channel, upload_channel = (discord.add_channel(harness.guild, name) for name in ("training", "upload"))
    harness.load_history(training_channel, corpus.messages[:job_size])
    jsonl_path = corpus.write_jsonl(job_size)

    async def train_channel() -> None:
        discord.post_message(training_channel, owner, "!train")
        await discord.wait_for_next_edit(lambda post: "Training is done" in post.content, timeout=TIMEOUT_SECONDS)

    async def upload_file() -> None:
        discord.post_message(upload_channel, owner, "!train", files={jsonl_path.name: jsonl_path.read_bytes()})
        await discord.wait_for_next_edit(lambda post: "already known" in post.content, timeout=TIMEOUT_SECONDS)

    import_command = build_mimic_command(harness.database_path, "import", jsonl_path, "--channel", 1)
    jobs: dict[str, Callable[[], Awaitable[object]]] = {
        "idle": lambda: asyncio.sleep(_IDLE_SECONDS),
        f"during {_BACKGROUND_MESSAGES_PER_SECOND} messages a second": lambda: traffic.post_at_rate(
            _BACKGROUND_MESSAGES_PER_SECOND
        ),
        f"during `!train` of {job_size:,}": train_channel,
        f"during an upload of {job_size:,}": upload_file,
        f"during `mimic import` of {job_size:,}": lambda: asyncio.to_thread(run_process, import_command),
    }
    print_header("`!mimic` to its reply", "Replies", "p50", "p99", "p99 / idle p99")
    idle_p99 = 0.0
    for label, start_job in jobs.items():
        start_time = time.perf_counter()
        milliseconds = await _time_replies_during(harness, start_job())
        p50, p99 = (compute_percentile(milliseconds, fraction) for fraction in (0.5, 0.99))
        idle_p99 = idle_p99 or p99
        print_row(
            f"{label} ({time.perf_counter() - start_time:.0f} s)",
            str(len(milliseconds)),
            f"{format_number(p50)} ms",
            f"{format_number(p99)} ms",
            f"{p99 / idle_p99:.2f}",
        )


async def _time_replies_during(harness: BenchmarkHarness, job: Awaitable[object]) -> list[float]:
    task = asyncio.ensure_future(job)
    milliseconds: list[float] = []
    while not task.done():
        milliseconds.append(await harness.time_command("!mimic"))
        await asyncio.sleep(_PROBE_INTERVAL_SECONDS)
    task.result()
    return milliseconds
