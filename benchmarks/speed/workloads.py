"""Workloads that each run in their own process, so that time and memory are measured in isolation.

The first argument names the function. Imports are lazy, so that each process loads only its own library.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

lazy import discord
lazy import markovify
lazy import psutil
lazy from cobe.brain import Brain
lazy from discord.ext import commands

lazy from benchmarks.speed.databases import open_reader
lazy from bot.config.loader import load_config
lazy from bot.discord_api.endpoints import configure_endpoints
lazy from models.generation.request import GenerationRequest
lazy from models.operations.generate import GenerationJob, TextGenerator
lazy from models.operations.load_voice import VoiceSpec
lazy from models.storage.sources import get_all_sources


def _read_texts(jsonl_path: str) -> Iterator[str]:
    with Path(jsonl_path).open(encoding="utf-8") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def _print_timings(generate: Callable[[], object], call_count: int) -> None:
    """Print, as JSON, the milliseconds of each call and the resident memory after the last."""
    milliseconds = []
    for _ in range(call_count):
        start_time = time.perf_counter()
        generate()
        milliseconds.append((time.perf_counter() - start_time) * 1000)
    print(json.dumps({"milliseconds": milliseconds, "megabytes": psutil.Process().memory_info().rss / 1e6}))


def train_markovify(jsonl_path: str, model_path: str, order: str) -> None:
    corpus = "\n".join(text.replace("\n", " ") for text in _read_texts(jsonl_path))
    model = markovify.NewlineText(corpus, state_size=int(order), well_formed=False)
    Path(model_path).write_text(model.to_json(), "utf-8")


def _load_markovify_model(model_path: str) -> Any:
    return markovify.NewlineText.from_json(Path(model_path).read_text("utf-8"))


def print_markovify_sentence(model_path: str) -> None:
    print(_load_markovify_model(model_path).make_sentence(tries=1000))


def time_markovify_sentences(model_path: str, sentence_count: str) -> None:
    model = _load_markovify_model(model_path).compile(inplace=True)
    _print_timings(lambda: model.make_sentence(tries=1000), int(sentence_count))


def train_cobe(jsonl_path: str, brain_path: str) -> None:
    brain = Brain(brain_path)
    brain.start_batch_learning()
    for text in _read_texts(jsonl_path):
        brain.learn(text)
    brain.stop_batch_learning()


def time_mimic_sentences(database_path: str, sentence_count: str) -> None:
    _time_mimic_requests(database_path, [GenerationRequest()] * int(sentence_count))


def time_mimic_replies(database_path: str, prompts_path: str) -> None:
    _time_mimic_requests(database_path, [GenerationRequest(reply_to=text) for text in _read_texts(prompts_path)])


def _time_mimic_requests(database_path: str, requests: list[GenerationRequest]) -> None:
    """Use the bot's own generator, which loads the voice and the blocklist again for each request."""
    with open_reader(Path(database_path)) as reader:
        generator, jobs = TextGenerator(reader), enumerate(requests)

        def generate_next() -> None:
            seed, request = next(jobs)
            voice_spec = VoiceSpec(tuple(get_all_sources(reader)), frozenset())
            generator.generate_text(GenerationJob(voice_spec, request, seed))

        _print_timings(generate_next, len(requests))


def run_bare_bot(config_path: str, message_count: str) -> None:
    """Receive and discard messages. Print one line when ready, and another after `message_count` messages."""
    config = load_config(Path(config_path)).discord
    configure_endpoints(config)
    intents = discord.Intents(guilds=True, guild_messages=True, message_content=True)
    bot = commands.Bot("!", intents=intents, max_messages=None)
    received_counts, expected_count = count(1), int(message_count)

    @bot.event
    async def on_ready() -> None:
        print(flush=True)

    @bot.event
    async def on_message(message: discord.Message) -> None:
        if next(received_counts) == expected_count:
            print(flush=True)

    bot.run(config.token, log_handler=None)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
