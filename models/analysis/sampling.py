"""Random walks in proportion to the counts, without ranking or an overlap limit."""

from collections.abc import Iterator
from functools import lru_cache
from random import Random

from models.analysis.states import (
    State,
    TransitionCounts,
    advance_state,
    count_transitions,
    find_token_ids,
    select_successor,
    split_words,
    sum_counts,
    validate_query,
)
from models.errors import UserError
from models.markov.ngram_counts import END
from models.markov.voice import Voice
from models.text.tokens import HOLE_TOKEN, join_tokens, strip_spacing

# Transitions plus segment lookups for one sentence, which take a few seconds.
DEFAULT_MAX_STEPS = 100_000
_STATE_CACHE_SIZE = 2048


def sample_sentences(
    voice: Voice,
    rng: Random,
    *,
    order: int = 1,
    start: str = "",
    min_words: int = 1,
    max_words: int | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Iterator[str]:
    """Yield sentences indefinitely.

    A walk that has the wrong length or reaches a hole is rejected, not truncated, which preserves the distribution.
    """
    validate_query(voice, order)
    start_words = split_words(start)
    required_words = max(min_words, len(start_words), 1)
    if max_words is not None and max_words < required_words:
        raise UserError(f"max_words ({max_words}) must be at least {required_words}, for min_words and the start.")
    sampler = _SentenceSampler(voice, rng, order, max_steps)
    while True:
        yield sampler.sample_sentence(start_words, min_words, max_words)


class _SentenceSampler:
    def __init__(self, voice: Voice, rng: Random, order: int, max_steps: int) -> None:
        self._voice = voice
        self._rng = rng
        self._order = order
        self._max_steps = max_steps
        self._step_count = 0
        self._get_transitions = lru_cache(_STATE_CACHE_SIZE)(self._load_transitions)

    def sample_sentence(self, start_words: list[str], min_words: int, max_words: int | None) -> str:
        self._step_count = 0
        while self._step_count < self._max_steps:
            tokens = self._complete_walk(self._resolve_start(start_words), max_words)
            if tokens and len(tokens) >= min_words:
                return join_tokens(tokens)
        raise UserError("No random walk had an allowed length. Widen the range of lengths, or lower the order.")

    def _resolve_start(self, words: list[str]) -> list[str]:
        """Return `words` as tokens of the voice, with its case and spacing."""
        tokens: list[str] = []
        state: State = ()
        for word in words:
            self._step_count += len(self._voice.segments)
            transitions = self._get_transitions(state)
            matches = select_successor(transitions, find_token_ids(self._voice, word))
            if not sum_counts(matches):
                matches = select_successor(transitions, find_token_ids(self._voice, word, normalize=True))
            if not sum_counts(matches) or (token := self._sample_token(matches)) is None:
                raise UserError("No message of this voice begins with those words. Try another start.")
            tokens.append(token)
            state = advance_state(state, strip_spacing(token), self._order)
        return tokens

    def _complete_walk(self, tokens: list[str], max_words: int | None) -> list[str] | None:
        """Extend `tokens` to the end of a message. Return None if the walk is rejected."""
        state = tuple(map(strip_spacing, tokens[-self._order :]))
        while (token := self._sample_token(self._get_transitions(state))) is not None:
            if len(tokens) == max_words or HOLE_TOKEN in token or self._step_count >= self._max_steps:
                return None
            tokens.append(token)
            state = advance_state(state, strip_spacing(token), self._order)
        return tokens

    def _load_transitions(self, state: State) -> list[TransitionCounts]:
        self._step_count += len(self._voice.segments)
        return count_transitions(self._voice, state, self._order)

    def _sample_token(self, transitions: list[TransitionCounts]) -> str | None:
        """Return a token, or None for the end, with probability proportional to its count."""
        self._step_count += len(transitions)
        [selected] = self._rng.choices(transitions, [int(transition.counts.sum()) for transition in transitions])
        cumulative_counts = selected.counts.cumsum()
        index = cumulative_counts.searchsorted(self._rng.randrange(int(cumulative_counts[-1])), "right")
        token_id = int(selected.token_ids[index])
        return None if token_id == END else selected.segment.decode_token_ids([token_id])[0]
