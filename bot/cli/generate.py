"""`mimic say`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from random import Random

import click

from bot.cli.options import json_option, order_option, seed_option
from bot.cli.output import print_json, print_stdout
from bot.cli.voice_options import SelectedVoice, add_voice_options
from models.errors import UserError
from models.generation.request import DEFAULT_CHAOS, GenerationRequest
lazy from models.analysis.sampling import sample_sentences
lazy from models.operations.generate import GenerationJob, TextGenerator
lazy from models.text.blocklist import Blocklist
lazy from models.text.cleanup import clean_chat_text

_MAX_REJECTED_WALKS = 1_000


@click.command("say")
@add_voice_options
@click.option("--about", "topic", default="", metavar="WORDS", help="A topic, which may be anywhere in the sentence.")
@click.option("--start", default="", metavar="WORDS", help="The first words.")
@click.option(
    "--reply-to",
    "prompts",
    multiple=True,
    metavar="TEXT",
    help="A message to answer. Repeat it for -n replies to each.",
)
@click.option("--chaos", type=int, metavar="0..10", help=f"From most coherent to word salad. Default: {DEFAULT_CHAOS}.")
@order_option
@click.option("--min-words", type=click.IntRange(1), metavar="N", help="The minimum number of words in a sentence.")
@click.option("--max-words", type=click.IntRange(1), metavar="N", help="The maximum number of words in a sentence.")
@click.option("--sentences", "sentence_count", default=1, metavar="1..8", help="Sentences in a paragraph.")
@click.option("--raw", is_flag=True, help="A plain random walk by the counts: no ranking, no overlap limit.")
@click.option("-n", "output_count", type=click.IntRange(1, 10**9), default=1, metavar="N", help="How many to print.")
@seed_option
@json_option
def generate_sentences(
    selected_voice: SelectedVoice,
    *,
    topic: str,
    start: str,
    prompts: tuple[str, ...],
    chaos: int | None,
    order: int | None,
    min_words: int | None,
    max_words: int | None,
    sentence_count: int,
    raw: bool,
    output_count: int,
    seed: int | None,
    as_json: bool,
) -> None:
    """Say something new, in the voice of files, a channel or a style."""
    rng = Random(seed)
    sources = selected_voice.spec.sources
    if raw:
        if topic or prompts or chaos is not None or sentence_count != 1:
            raise click.UsageError("--raw is a plain walk, so it takes no --about, --reply-to, --chaos or --sentences.")
        order, voice = 1 if order is None else order, selected_voice.resolve_voice().voice
        walks = sample_sentences(voice, rng, order=order, start=start, min_words=min_words or 1, max_words=max_words)
        texts: Iterator[str] = islice(_drop_slurs(walks) if selected_voice.spec.block_slurs else walks, output_count)
    else:
        request = GenerationRequest(
            topic=topic,
            start=start,
            chaos=DEFAULT_CHAOS if chaos is None else chaos,
            order=order,
            min_words=min_words,
            max_words=max_words,
            sentences=sentence_count,
        )
        requests = [replace(request, reply_to=clean_chat_text(prompt)) for prompt in prompts] or [request]
        texts = _generate_texts(selected_voice, requests, output_count, rng)
    is_multiline = any(source.kind in ("verse", "code") for source in sources) or sentence_count > 1
    for index, text in enumerate(texts):
        if as_json:
            print_json({"text": text})
        else:
            print_stdout(f"\n{text}" if index and is_multiline else text)


def _drop_slurs(texts: Iterator[str]) -> Iterator[str]:
    blocklist = Blocklist(block_slurs=True)
    while text := next(filter(blocklist.is_allowed, islice(texts, _MAX_REJECTED_WALKS)), None):
        yield text
    raise UserError(
        f"{_MAX_REJECTED_WALKS:,} walks in a row held a slur. `slur_filter = false` in the config allows them."
    )


def _generate_texts(
    selected_voice: SelectedVoice, requests: list[GenerationRequest], output_count: int, rng: Random
) -> Iterator[str]:
    """Yield `output_count` texts for each request, in order."""
    generator = TextGenerator(selected_voice.reader)
    for request in requests:
        for _ in range(output_count):
            yield generator.generate_text(GenerationJob(selected_voice.spec, request, rng.getrandbits(64))).text
