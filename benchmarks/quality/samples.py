"""Runs of the generator at its default settings, with real messages to compare them with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import NamedTuple

from benchmarks.quality.baselines import generate_markovify_sentences, sample_real_texts
from benchmarks.quality.corpus import Corpus
from benchmarks.quality.metrics import Words, compute_pair_variety, find_copies
from benchmarks.quality.sheets import Row
from models.generation.conversations import MAX_PHRASE_WORDS
from models.generation.errors import InsufficientDataError, UnknownTopicError
from models.generation.generator import generate_text
from models.generation.index_cache import IndexCache
from models.generation.recent_outputs import RecentOutputs
from models.generation.request import GenerationRequest
from models.markov.voice import Voice
from models.text.tokens import normalize_token, strip_spacing, tokenize

_MEMBER_COUNT = 5


class Sample(NamedTuple):
    """The generated and the real rows of one run, and the figures that need no reader."""

    generated_rows: list[Row]
    real_rows: list[Row]
    figures: dict[str, float]


def sample_sentences(corpus: Corpus, request: GenerationRequest, count: int, seed: int, mode: str) -> Sample:
    """Generate `count` sentences: free ones, on `topics` drawn from the vocabulary, or as the most active `members`."""
    rng, messages = Random(seed), corpus.get_word_lists()
    jobs = [(corpus.voice, request)] * count
    if mode == "topics":
        words = sorted(filter(str.isalpha, {normalize_token(word) for words in messages for word in words}))
        jobs = [(corpus.voice, replace(request, topic=topic)) for topic in rng.sample(words, min(count, len(words)))]
    elif mode == "members":
        author_counts = Counter(message.record.author_id or 0 for message in corpus.messages)
        voices = [corpus.load_member_voice(member_id) for member_id, _ in author_counts.most_common(_MEMBER_COUNT)]
        jobs = [(voices[number % len(voices)], request) for number in range(count)]
    rows = _generate_rows(jobs, rng)
    sentences = _split_rows(rows)
    lengths = Counter(map(len, sentences))
    figures = {"failures": len(jobs) - len(rows), **_measure_novelty(sentences, messages)}
    if mode == "sentences":
        baseline = generate_markovify_sentences(messages, lengths, seed)
        figures["variety"] = compute_pair_variety(sentences) / compute_pair_variety(baseline)
    return Sample(rows, [{"text": text} for text in sample_real_texts(corpus.messages, lengths, rng)], figures)


def sample_replies(corpus: Corpus, exchanges: Sequence[tuple[str, str]], count: int, seed: int) -> Sample:
    """Answer the prompts of `count` of `exchanges`, which must not be in `corpus`."""
    rng = Random(seed)
    exchanges = rng.sample(exchanges, min(count, len(exchanges)))
    rows = _generate_rows([(corpus.voice, GenerationRequest(reply_to=prompt)) for prompt, _ in exchanges], rng)
    replies = _split_rows(rows)
    long_replies = [reply for reply in replies if len(reply) > MAX_PHRASE_WORDS]
    figures = {
        "failures": len(exchanges) - len(rows),
        "copies": len(find_copies(long_replies, corpus.get_word_lists())),
        "distinct": len(set(replies)) / len(replies),
        "four words or more": len(long_replies) / len(replies),
    }
    return Sample(rows, [{"prompt": prompt, "text": text} for prompt, text in exchanges], figures)


def _generate_rows(jobs: Iterable[tuple[Voice, GenerationRequest]], rng: Random) -> list[Row]:
    rows: list[Row] = []
    recent_outputs, index_cache = RecentOutputs(), IndexCache()
    for voice, request in jobs:
        with suppress(InsufficientDataError, UnknownTopicError):
            text = generate_text(voice, request, rng, recent_outputs=recent_outputs, index_cache=index_cache).text
            rows.append({"text": text} if request.reply_to is None else {"prompt": request.reply_to, "text": text})
    return rows


def _split_rows(rows: Iterable[Row]) -> list[Words]:
    return [tuple(map(strip_spacing, tokenize(row["text"]))) for row in rows]


def _measure_novelty(sentences: Sequence[Words], messages: Sequence[Words]) -> dict[str, float]:
    return {"copies": len(find_copies(sentences, messages)), "distinct": len(set(sentences)) / len(sentences)}
