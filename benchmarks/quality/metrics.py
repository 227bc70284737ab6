"""Measures of sentences that need only their words. They share no code with the generator that they check."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

type Words = tuple[str, ...]


def compute_pair_variety(sentences: Iterable[Words]) -> float:
    """Return the number of distinct word pairs as a share of all word pairs."""
    pairs = [pair for sentence in sentences for pair in pairwise(sentence)]
    return len(set(pairs)) / len(pairs)


def find_copies(sentences: Sequence[Words], messages: Sequence[Words]) -> list[Words]:
    """Return the sentences that share with one message a run of more than 70% of their words, or of more than 15."""
    run_lengths = [min(round(0.7 * len(sentence)) + 1, 16, len(sentence)) for sentence in sentences]
    sentence_runs = list(map(_get_runs, sentences, run_lengths, strict=True))
    all_runs = set().union(*sentence_runs)
    copied_runs = {
        run for length in set(run_lengths) for words in messages for run in _get_runs(words, length) & all_runs
    }
    return [sentence for sentence, runs in zip(sentences, sentence_runs, strict=True) if runs & copied_runs]


def _get_runs(words: Words, length: int) -> set[Words]:
    return {words[start : start + length] for start in range(len(words) - length + 1)}
