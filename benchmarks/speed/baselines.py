"""Import, generation, memory and disk use against markovify and cobe."""

import asyncio
import json
from pathlib import Path
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from benchmarks.speed.corpus import CHANNEL_ID, Corpus, Shape
from benchmarks.speed.harness import open_harness
from benchmarks.speed.processes import build_mimic_command, build_workload_command, run_process
from benchmarks.speed.report import compute_percentile, print_ratio

_START_RUN_COUNT = 3
_SENTENCE_COUNT = 2_000
_REPLY_COUNT = 500
_MARKOVIFY_SENTENCE_COUNT = 400


class _Timings(NamedTuple):
    milliseconds: list[float]
    megabytes: float


def compare_with_baselines(corpus: Corpus) -> None:
    shape, small_shape = corpus.single_channel_shape, Shape(corpus.message_count // 10)
    jsonl_path, model_path = corpus.write_jsonl(*shape), corpus.directory / "markovify-order-2.json"

    mimic_import = corpus.measure_import(shape)
    training = run_process(build_workload_command("train_markovify", jsonl_path, model_path, 2), measure_memory=True)
    print_ratio("import, against markovify's train and save", mimic_import.seconds, training.seconds, "s")
    print_ratio("its peak memory, all processes", mimic_import.peak_megabytes, training.peak_megabytes, "MB")
    brain_path = corpus.directory / "cobe.brain"
    print_ratio(
        f"import of {small_shape.message_count:,}, against cobe",
        corpus.measure_import(small_shape).seconds,
        run_process(build_workload_command("train_cobe", corpus.write_jsonl(*small_shape), brain_path)).seconds,
        "s",
    )

    database_path = corpus.copy_database(shape)
    database_megabytes = database_path.stat().st_size / 1e6
    sentences = _run_timed_workload("time_mimic_sentences", database_path, _SENTENCE_COUNT).milliseconds
    small_database_path = corpus.copy_database(small_shape)
    small_sentences = _run_timed_workload("time_mimic_sentences", small_database_path, _SENTENCE_COUNT).milliseconds
    replies = _run_timed_workload("time_mimic_replies", database_path, _write_prompts(corpus)).milliseconds
    markovify = _run_timed_workload("time_markovify_sentences", model_path, _MARKOVIFY_SENTENCE_COUNT)
    print_ratio("one sentence, mean, against markovify", fmean(sentences), fmean(markovify.milliseconds), "ms")
    print_ratio(
        "one sentence, p99, against markovify",
        compute_percentile(sentences, 0.99),
        compute_percentile(markovify.milliseconds, 0.99),
        "ms",
    )
    print_ratio("one reply, mean, against markovify's sentence", fmean(replies), fmean(markovify.milliseconds), "ms")
    say_command = build_mimic_command(database_path, "say", "--channel", CHANNEL_ID)
    print_ratio(
        "process start to first sentence, against markovify",
        median(run_process(say_command).seconds for _ in range(_START_RUN_COUNT)),
        run_process(build_workload_command("print_markovify_sentence", model_path)).seconds,
        "s",
    )

    bot_megabytes, model_megabytes = asyncio.run(_measure_sizes(corpus))
    label = f"the bot's memory after {_SENTENCE_COUNT:,} sentences, against markovify"
    print_ratio(label, bot_megabytes, markovify.megabytes, "MB")
    print_ratio("disk, against markovify's order 3", database_megabytes, model_megabytes, "MB")
    label = f"one sentence at {shape.message_count:,} messages, against {small_shape.message_count:,}"
    print_ratio(label, fmean(sentences), fmean(small_sentences), "ms")
    print_ratio(
        f"import per message at {shape.message_count:,} messages, against {small_shape.message_count:,}",
        mimic_import.seconds / shape.message_count * 1e6,
        corpus.measure_import(small_shape).seconds / small_shape.message_count * 1e6,
        "µs",
    )


def _run_timed_workload(function_name: str, *arguments: object) -> _Timings:
    return _Timings(**json.loads(run_process(build_workload_command(function_name, *arguments)).output))


def _write_prompts(corpus: Corpus) -> Path:
    """Write a seeded sample of the corpus's messages, to be replied to."""
    path = corpus.directory / "prompts.jsonl"
    prompts = Random(1).sample(corpus.messages, _REPLY_COUNT)
    path.write_text("".join(json.dumps({"text": message.text}) + "\n" for message in prompts), "utf-8")
    return path


async def _measure_sizes(corpus: Corpus) -> tuple[float, float]:
    """Return the megabytes of the running bot and of markovify's order-3 file. Neither is timed, so they overlap."""
    model_path = corpus.directory / "markovify-order-3.json"
    command = build_workload_command("train_markovify", corpus.write_jsonl(corpus.message_count), model_path, 3)
    bot_megabytes, _ = await asyncio.gather(_measure_bot_memory(corpus), asyncio.to_thread(run_process, command))
    return bot_megabytes, model_path.stat().st_size / 1e6


async def _measure_bot_memory(corpus: Corpus) -> float:
    async with open_harness(corpus, corpus.single_channel_shape, load_history=False) as harness, harness.run_bot():
        await harness.wait_until_idle()
        for _ in range(_SENTENCE_COUNT):
            await harness.time_command("!mimic")
        return harness.get_bot_megabytes()
