"""The distribution of the words that follow a state."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from models.analysis.states import State, TransitionCounts, count_transitions, split_words, sum_counts, validate_query
from models.analysis.support import occurs_in_several_messages
from models.errors import UserError
from models.markov.ngram_counts import END, MAX_ORDER, IntegerArray
from models.markov.segment import Segment
from models.markov.voice import Voice
from models.text.tokens import HOLE_TOKEN, strip_spacing

# Receives the words of a state and a successor as one phrase, because a blocked phrase can span them.
type PhrasePredicate = Callable[[str], bool]
type _WordCounts = Counter[str | None]

_CANDIDATES_PER_RESULT = 5
# Except in code, nearly all occurrences of a word have one of two spacing prefixes.
_SPACING_VARIANTS_PER_WORD = 2


@dataclass(frozen=True)
class Successor:
    """A word, or None for the end of the message. The field names are keys of the `--json` output."""

    word: str | None
    count: int
    probability: float


@dataclass(frozen=True)
class SuccessorDistribution:
    """The successors of a state, most frequent first. `total_count` includes the hidden and truncated ones."""

    state: State
    order: int
    successors: list[Successor]
    total_count: int

    @property
    def omitted_count(self) -> int:
        """The total count of the successors that are not listed."""
        return self.total_count - sum(successor.count for successor in self.successors)


def get_successors(
    voice: Voice,
    words: Sequence[str] = (),
    *,
    order: int | None = None,
    limit: int | None = None,
    is_hidden: PhrasePredicate | None = None,
    require_two_messages: bool = False,
) -> SuccessorDistribution:
    """Return the successors of `words`, or of the start state. `order` defaults to the number of words.

    With `require_two_messages`, a chat voice lists a word only if at least two messages have it after this state, so
    that repeated queries cannot reconstruct a message.
    """
    query_words = split_words(" ".join(words))
    if order is None and len(query_words) > MAX_ORDER:
        raise UserError(f"The query has {len(query_words)} words. Give at most {MAX_ORDER}.")
    order = max(len(query_words), 1) if order is None else order
    validate_query(voice, order)
    state = tuple(query_words[-order:])
    transitions = count_transitions(voice, state, order) or count_transitions(voice, state, order, normalize=True)
    if not transitions or (is_hidden and state and is_hidden(" ".join(state))):
        raise _make_unknown_state_error(state, order)
    return rank_successors(
        voice, state, order, transitions, limit=limit, is_hidden=is_hidden, require_two_messages=require_two_messages
    )


def rank_successors(
    voice: Voice,
    state: State,
    order: int,
    transitions: list[TransitionCounts],
    *,
    limit: int | None,
    is_hidden: PhrasePredicate | None,
    require_two_messages: bool = False,
) -> SuccessorDistribution:
    """Sum `transitions` by word, decoding only as many token ids as are needed to determine the top `limit`."""
    hides_single_messages = require_two_messages and voice.kind == "chat"

    def is_visible(word: str | None, count: int) -> bool:
        if word is None:
            return True
        if word == HOLE_TOKEN or (hides_single_messages and count == 1):
            return False
        if is_hidden and is_hidden(" ".join((*state, word))):
            return False
        return not hides_single_messages or occurs_in_several_messages(transitions, word)

    total_count = sum_counts(transitions)
    token_count = sum(len(transition.token_ids) for transition in transitions)
    depth = token_count if not limit or voice.kind == "code" else limit * _CANDIDATES_PER_RESULT
    while True:
        counts, max_uncounted = _count_top_words(transitions, depth, token_count)
        ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0] is None, item[0]))
        visible = (Successor(word, count, count / total_count) for word, count in ranked if is_visible(word, count))
        successors = list(islice(visible, limit))
        if not max_uncounted or (len(successors) == limit and successors[-1].count >= max_uncounted):
            return SuccessorDistribution(state, order, successors, total_count)
        depth *= 4


def _make_unknown_state_error(state: State, order: int) -> UserError:
    if len(state) < order:
        return UserError(f"No message of this voice begins with those words. Try others, or an order below {order}.")
    if len(state) == 1:
        return UserError("This voice does not know that word. Try another.")
    return UserError("This voice has never said those words in a row. Try fewer.")


def _count_top_words(transitions: list[TransitionCounts], depth: int, token_count: int) -> tuple[_WordCounts, int]:
    """Return the total counts of the words in any segment's top `depth`, and an upper bound for any other word."""
    if depth * len(transitions) >= token_count:
        return _count_all_words(transitions), 0
    top_words: set[str | None] = set()
    max_uncounted = 0
    for transition in transitions:
        indices = np.argsort(-transition.counts, kind="stable")
        top_words.update(_decode_words(transition.segment, transition.token_ids[indices[:depth]]))
        if depth < len(indices):
            max_uncounted += int(transition.counts[indices[depth]]) * _SPACING_VARIANTS_PER_WORD
    if len(top_words) * len(transitions) >= token_count:
        return _count_all_words(transitions), 0
    return _count_selected_words(transitions, [word for word in top_words if word is not None]), max_uncounted


def _count_selected_words(transitions: list[TransitionCounts], words: list[str]) -> _WordCounts:
    selected_transitions = []
    for transition in transitions:
        variants_by_word = transition.segment.find_spacing_variants(words)
        token_ids = [token_id for variants in variants_by_word for token_id in variants.values()]
        selected_transitions.append(transition.select_tokens([END, *token_ids]))
    return _count_all_words(selected_transitions)


def _count_all_words(transitions: list[TransitionCounts]) -> _WordCounts:
    counts: _WordCounts = Counter()
    for transition in transitions:
        words = _decode_words(transition.segment, transition.token_ids)
        for word, count in zip(words, transition.counts.tolist(), strict=True):
            counts[word] = counts.get(word, 0) + count
    return counts


def _decode_words(segment: Segment, token_ids: IntegerArray) -> list[str | None]:
    tokens = iter(segment.decode_token_ids(token_ids[token_ids != END].tolist()))
    return [None if token_id == END else strip_spacing(next(tokens)) for token_id in token_ids.tolist()]
