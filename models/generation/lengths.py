"""Choosing how many words a sentence may have."""

from random import Random
from typing import NamedTuple

import numpy as np

from models.generation.conversations import MAX_PHRASE_WORDS
from models.generation.request import MAX_WORDS, GenerationRequest
from models.markov.ngram_counts import IntegerArray
from models.markov.voice import TextKind

# Fewer words cannot come from two messages that share a word.
MIN_SPLICE_WORDS = 3

_DEFAULT_MIN_WORDS, _DEFAULT_MAX_WORDS, _DEFAULT_MAX_REPLY_WORDS = 4, 60, 12
# A longer sentence takes several splices and reads worse, so chat and prose draw such a length less often.
_LONG_SENTENCE_WORDS, _LONG_SENTENCE_WEIGHT = 20, 0.2


class SentenceLengths(NamedTuple):
    """Ranges of word counts, each within the next. `default` applies default limits where the request sets none."""

    preferred: range
    acceptable: range
    default: range
    allowed: range


def sample_sentence_lengths(
    request: GenerationRequest, kind: TextKind, word_counts: IntegerArray, required_count: int, rng: Random
) -> SentenceLengths:
    """Prefer the lengths around one of the voice's own `word_counts`, with room for `required_count` words."""
    max_words = request.max_words or min(MAX_WORDS, max(_DEFAULT_MAX_WORDS, 2 * (request.min_words or 0)))
    default_min = 1 if max_words <= MAX_PHRASE_WORDS else MIN_SPLICE_WORDS if kind == "lines" else _DEFAULT_MIN_WORDS
    default = range(request.min_words or default_min, max_words + 1)

    word_counts = word_counts[(word_counts >= default.start) & (word_counts < default.stop)]
    if len(word_counts):
        is_long = (word_counts > _LONG_SENTENCE_WORDS) & (kind in ("chat", "prose"))
        (word_count,) = rng.choices(word_counts.tolist(), np.where(is_long, _LONG_SENTENCE_WEIGHT, 1).tolist())
    else:
        word_count = rng.choice(default[: len(default) // 4 + 1])
    if required_count and word_count > MAX_PHRASE_WORDS:
        word_count = min(max(word_count, 2 * required_count + 4), max_words)

    def get_surrounding_lengths(tolerance: int) -> range:
        return range(max(default.start, word_count - tolerance), min(default.stop, word_count + tolerance + 1))

    # Few messages have the required words, so they get more freedom.
    preferred = get_surrounding_lengths(word_count // (3 if required_count else 4))
    allowed = range(request.min_words or 1, (request.max_words or MAX_WORDS) + 1)
    return SentenceLengths(preferred, get_surrounding_lengths(word_count // 2), default, allowed)


def get_reply_lengths(request: GenerationRequest) -> range:
    """Return the word counts of a reply that is not a common phrase. The range is empty if the limit allows none."""
    max_words = request.max_words or min(MAX_WORDS, max(_DEFAULT_MAX_REPLY_WORDS, 2 * (request.min_words or 0)))
    return range(max(request.min_words or 0, min(_DEFAULT_MIN_WORDS, max_words), MIN_SPLICE_WORDS), max_words + 1)
