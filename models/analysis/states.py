"""States of the chain, and the transition counts that follow one.

Here the chain is over words: tokens that differ only in their spacing prefix belong to the same state.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from models.errors import UserError
from models.markov.ngram_counts import END, MAX_ORDER, START, IntegerArray, NgramRows
from models.markov.segment import Segment
from models.markov.voice import Voice
from models.text.tokens import strip_spacing, tokenize

# The last `order` words. A shorter state is the beginning of a message, so () is the start state.
type State = tuple[str, ...]
type TokenIdsBySegment = dict[Segment, list[int]]

_MAX_PREFIX_LOOKUPS = 16


class TransitionCounts(NamedTuple):
    """The successors of a state in one segment, as ascending token ids and their counts.

    `rows` are the n-gram rows that begin with the state, and `successor_index` is the successor's position in them.
    """

    segment: Segment
    token_ids: IntegerArray
    counts: IntegerArray
    rows: list[NgramRows]
    successor_index: int

    def select_tokens(self, token_ids: Iterable[int]) -> TransitionCounts:
        """Return the counts of only the successors in `token_ids`."""
        mask = np.isin(self.token_ids, list(token_ids))
        return self._replace(token_ids=self.token_ids[mask], counts=self.counts[mask])


def validate_query(voice: Voice, order: int) -> None:
    """Raise `UserError` if `order` is out of range or `voice` is empty."""
    if not 1 <= order <= MAX_ORDER:
        raise UserError(f"The order ({order}) must be from 1 to {MAX_ORDER}.")
    if not voice.components:
        raise UserError("This voice has learned nothing yet.")


def split_words(text: str) -> list[str]:
    """Split a query into words, as the tokenizer splits learned text."""
    return [strip_spacing(token) for token in tokenize(text.encode(errors="replace").decode())]


def advance_state(state: State, word: str, order: int) -> State:
    """Return the state that follows `state` after `word`."""
    return (*state, word)[-order:]


def find_token_ids(voice: Voice, word: str | None, *, normalize: bool = False) -> TokenIdsBySegment:
    """Return the token ids of `word`, where None is the end of a message.

    These are the exact matches. With `normalize`, or if there is none, they are all tokens with the same lookup form.
    """
    if word is None:
        return {segment: [END] for segment in voice.segments}
    if not normalize:
        exact_ids = {segment: list(segment.find_spacing_variants([word])[0].values()) for segment in voice.segments}
        if any(exact_ids.values()):
            return exact_ids
    return {segment: list(segment.find_normalized_matches(word).values()) for segment in voice.segments}


def count_transitions(voice: Voice, state: State, order: int, *, normalize: bool = False) -> list[TransitionCounts]:
    """Return the successors of `state` in each segment that has any."""
    ids_by_position = [find_token_ids(voice, word, normalize=normalize) for word in state]
    transitions = []
    for segment in voice.segments:
        alternatives = [[START]] * (len(state) < order) + [token_ids[segment] for token_ids in ids_by_position]
        if all(alternatives) and (row_groups := _find_matching_rows(segment, alternatives)):
            index = len(alternatives)
            token_ids, inverse = np.unique(
                np.concatenate([rows["token_ids"][:, index] for rows in row_groups]), return_inverse=True
            )
            counts = np.bincount(inverse, np.concatenate([rows["count"] for rows in row_groups]))
            transitions.append(TransitionCounts(segment, token_ids, counts.astype(np.int64), row_groups, index))
    return transitions


def sum_counts(transitions: Iterable[TransitionCounts]) -> int:
    """Return the total count of all successors in all segments."""
    return sum(int(transition.counts.sum()) for transition in transitions)


def select_successor(transitions: Iterable[TransitionCounts], token_ids: TokenIdsBySegment) -> list[TransitionCounts]:
    """Restrict `transitions` to one word, given as the result of `find_token_ids`."""
    return [transition.select_tokens(token_ids[transition.segment]) for transition in transitions]


def _find_matching_rows(segment: Segment, alternatives: Sequence[Sequence[int]]) -> list[NgramRows]:
    """Return the n-gram rows whose token id at each position is one of that position's `alternatives`."""
    # A word can have a hundred variants. Above a few combinations, filtering a shorter prefix's rows is faster.
    prefix_length = len(alternatives)
    while prefix_length > 1 and prod(map(len, alternatives[:prefix_length])) > _MAX_PREFIX_LOOKUPS:
        prefix_length -= 1
    row_groups = []
    for prefix in product(*alternatives[:prefix_length]):
        rows = segment.get_ngram_rows(prefix)
        for index in range(prefix_length, len(alternatives)):
            rows = rows[np.isin(rows["token_ids"][:, index], alternatives[index])]
        if len(rows):
            row_groups.append(rows)
    return row_groups
