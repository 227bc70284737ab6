"""Example voices, and functions that generate from them and check the output."""

from functools import cache
from importlib.resources import files
from random import Random

from benchmarks.quality import metrics
from models.generation.generator import EMPTY_BLOCKLIST, generate_text
from models.generation.index_cache import IndexCache
from models.generation.recent_outputs import RecentOutputs
from models.generation.request import GenerationRequest
from models.markov.preprocessing import MessagePreprocessor
from models.message import Message
from models.text.tokens import join_tokens, normalize_token, strip_spacing, tokenize
from tests.support.voices import make_voice

FIVE_TEXTS = [
    "the cat sat on the warm mat",
    "my dog slept on the kitchen floor",
    "a bird sang in the old tree",
    "the dog sat in the garden all day",
    "my cat slept in a cardboard box",
]
FIRST_MESSAGE_ID = 1_200_000_000_000_000_000
FIRST_AUTHOR_ID = 300_000_000_000_000_000


@cache
def read_sample(name="general"):
    lines = (files("bot") / "demo" / "sample" / f"{name}.txt").read_text("utf-8").splitlines()
    return tuple(line.partition(": ")[2] for line in lines)


@cache
def get_sample_voice():
    return make_voice(read_sample())


def make_preprocessed_voice(texts):
    """Return the voice of a channel in which `texts` were posted."""
    results = map(MessagePreprocessor().preprocess_text, texts)
    return make_voice(join_tokens(tokens) for tokens in results if isinstance(tokens, list))


def make_messages(conversations):
    """Return messages for lists of (author number, text). Turns are 10 seconds apart, and conversations an hour."""
    messages, timestamp = [], 1_700_000_000
    for conversation in conversations:
        timestamp += 3600
        for author_number, text in conversation:
            timestamp += 10
            message_id = FIRST_MESSAGE_ID + (len(messages) << 22)
            messages.append(Message(text, message_id, FIRST_AUTHOR_ID + author_number, timestamp=timestamp))
    return messages


def generate_results(voice, count, blocklist=EMPTY_BLOCKLIST, prefix="!", *, index_cache=None, **request_fields):
    rng, recent_outputs, index_cache = Random(1), RecentOutputs(), index_cache or IndexCache()
    request = GenerationRequest(**request_fields)
    return [
        generate_text(voice, request, rng, blocklist, recent_outputs, prefix, index_cache=index_cache)
        for _ in range(count)
    ]


def generate_texts(*arguments, **keywords):
    return [result.text for result in generate_results(*arguments, **keywords)]


def split_words(text):
    return tuple(map(strip_spacing, tokenize(text)))


def normalize_words(text):
    return [normalize_token(token) for token in tokenize(text)]


def find_copies(sentences, texts):
    return metrics.find_copies(list(map(split_words, sentences)), list(map(split_words, texts)))
