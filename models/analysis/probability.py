"""The probability of a sentence, as a product of transition probabilities."""

from dataclasses import dataclass
from math import prod

from models.analysis.states import (
    State,
    advance_state,
    count_transitions,
    find_token_ids,
    select_successor,
    split_words,
    sum_counts,
    validate_query,
)
from models.errors import UserError
from models.markov.voice import Voice


@dataclass(frozen=True)
class Transition:
    """`word` (None is the end) followed `state` in `count` of its `total` occurrences.

    The field names are keys of the `--json` output.
    """

    state: State
    word: str | None
    count: int
    total: int

    @property
    def probability(self) -> float:
        return self.count / self.total if self.total else 0.0


@dataclass(frozen=True)
class SentenceProbability:
    """The transitions of a sentence, from the start state to the end."""

    steps: list[Transition]

    @property
    def probability(self) -> float:
        return prod(step.probability for step in self.steps)


def compute_sentence_probability(voice: Voice, text: str, *, order: int = 1) -> SentenceProbability:
    """Return the probability that a random walk produces exactly `text`. It is 0 if a word is unknown."""
    validate_query(voice, order)
    if not (words := split_words(text)):
        raise UserError("The sentence is empty. Give at least one word.")
    steps = []
    state: State = ()
    for word in words:
        steps.append(_count_transition(voice, state, word, order))
        state = advance_state(state, word, order)
    return SentenceProbability([*steps, _count_transition(voice, state, None, order)])


def _count_transition(voice: Voice, state: State, word: str | None, order: int) -> Transition:
    transitions = count_transitions(voice, state, order)
    count = sum_counts(select_successor(transitions, find_token_ids(voice, word)))
    return Transition(state, word, count, sum_counts(transitions))
