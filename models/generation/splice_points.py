"""Finding the points at which the head of one message can continue with the tail of another."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.generation.message_index import MessageIndex
from models.generation.token_shapes import PUNCTUATION_BITS, UNSPACED
from models.generation.word_statistics import FIRST_WORD_ID
from models.markov.ngram_counts import IntegerArray

_MAX_MEASURED_OVERLAP = 8
# The number of partners that are drawn for one anchor, by the order of the n-gram that they share with it.
_PARTNER_COUNTS = frozendict({3: 4, 2: 6, 1: 3})
_CLAUSE_PARTNER_COUNT = 8
_NEARBY_CLAUSE_DISTANCE = 12


@dataclass(frozen=True)
class SplicePoints:
    """Parallel arrays. A splice is a message up to `cuts`, followed by another message from `resumes` on.

    The `overlaps` terms before the two positions are equal, and the terms at them differ. `anchor_rows` names the
    anchor that each splice was found from.
    """

    anchor_rows: IntegerArray
    cuts: IntegerArray
    resumes: IntegerArray
    overlaps: IntegerArray

    def __len__(self) -> int:
        return len(self.cuts)

    def select_rows(self, rows: IntegerArray | NDArray[np.bool_]) -> Self:
        """Return the splices that an index array or a mask selects."""
        return type(self)(*[column[rows] for column in vars(self).values()])

    def concatenate_rows(self, other: Self) -> Self:
        """Return these splices followed by the `other` ones."""
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


def sample_partners(
    index: MessageIndex,
    anchors: IntegerArray,
    rng: np.random.Generator,
    *,
    breadth: float,
    weak_breadth: float,
    forward: bool,
    can_join: NDArray[np.bool_],
) -> tuple[IntegerArray, IntegerArray]:
    """Return pairs of a row of `anchors` and a position in another message that could be spliced with that position.

    A partner shares one to three terms with its anchor or, where `can_join` is true, is a clause boundary. With
    `forward` the anchor is the cut and the partner is where the sentence resumes; otherwise the reverse.
    `breadth` scales the number of partners that share two terms or more, and `weak_breadth` that of the others.
    """
    rows, partners = [], []
    for order, partner_count in _PARTNER_COUNTS.items():
        # Going forward the shared terms precede the anchor, so that a head may be a whole message.
        terms = index.get_ngram_terms(anchors - order if forward else anchors, order)
        low, high = index.find_ngrams(*terms)
        match_counts = (high - low) * np.logical_and.reduce(terms)
        sample_counts = np.minimum(match_counts, round(partner_count * (breadth if order > 1 else weak_breadth)))
        anchor_rows = np.repeat(np.arange(len(anchors)), sample_counts)
        # Stratified sampling lists every match of a rare n-gram exactly once.
        strata = np.arange(len(anchor_rows)) - (sample_counts.cumsum() - sample_counts)[anchor_rows]
        offsets = (strata + rng.random(len(strata))) * match_counts[anchor_rows] / sample_counts[anchor_rows]
        rows.append(anchor_rows)
        partners.append(index.sorted_positions[low[anchor_rows] + offsets.astype(int)] + order * forward)
    boundaries = index.clause_starts if forward else index.clause_ends
    if len(boundaries):
        anchor_rows = np.repeat(np.flatnonzero(can_join), round(_CLAUSE_PARTNER_COUNT * weak_breadth))
        rows.append(anchor_rows)
        partners.append(_sample_clause_partners(index, anchors[anchor_rows], boundaries, rng))
    return np.concatenate(rows), np.concatenate(partners, dtype=np.intp)


def align_splices(
    index: MessageIndex, anchor_rows: IntegerArray, cuts: IntegerArray, resumes: IntegerArray
) -> SplicePoints:
    """Move each pair of positions to the end of the terms that they share, and drop duplicate and invalid splices."""
    steps = np.arange(_MAX_MEASURED_OVERLAP)[:, None]
    shifts = _count_equal_terms(index, cuts + steps, resumes + steps)
    cuts, resumes = cuts + shifts, resumes + shifts
    _, rows = np.unique((anchor_rows << 21 | cuts) << 21 | resumes, return_index=True)
    anchor_rows, cuts, resumes = anchor_rows[rows], cuts[rows], resumes[rows]
    splices = SplicePoints(anchor_rows, cuts, resumes, _count_equal_terms(index, cuts - 1 - steps, resumes - 1 - steps))
    return splices.select_rows(_is_valid(index, splices))


def _sample_clause_partners(
    index: MessageIndex, anchors: IntegerArray, boundaries: IntegerArray, rng: np.random.Generator
) -> IntegerArray:
    """Draw `boundaries` near each anchor in the conversation, near another use of one of its words, or anywhere."""
    messages = index.get_messages(anchors)
    starts, ends = index.starts[messages], index.ends[messages]
    # The rarer of two random words is likely to be a topic word.
    first_ids, second_ids = (index.get_word_ids(rng.integers(starts, ends)) for _ in range(2))
    counts = index.statistics.counts
    is_first_rarer = counts[first_ids] < counts[second_ids]
    word_ids = np.where(is_first_rarer, first_ids, second_ids)
    low, high = index.find_words(word_ids)
    # The range of a word that only an extra message has is empty.
    stops = np.maximum(high, low + 1)
    ranks = rng.integers(low, stops)
    ranks = np.minimum(ranks, high - 1)
    choices = rng.integers(3, size=len(anchors))
    options = [anchors, index.sorted_positions[ranks], rng.integers(index.position_count, size=len(anchors))]
    references = np.choose(choices, options)
    spreads = np.where(references == anchors, _NEARBY_CLAUSE_DISTANCE, 2)
    rows: IntegerArray = boundaries.searchsorted(references.astype(np.int32)) + rng.integers(-spreads, spreads)
    return boundaries[rows % len(boundaries)]


def _count_equal_terms(index: MessageIndex, first: IntegerArray, second: IntegerArray) -> IntegerArray:
    """Count down each column of two position matrices until the terms differ, are unknown, or a message ends."""
    terms = index.terms[first]
    is_equal = (terms == index.terms[second]) & (terms >= FIRST_WORD_ID << PUNCTUATION_BITS)
    for step in range(1, len(is_equal)):
        is_equal[step] &= is_equal[step - 1]
    counts: IntegerArray = is_equal.sum(0, np.uint8).astype(np.intp)
    return counts


def _is_valid(index: MessageIndex, splices: SplicePoints) -> NDArray[np.bool_]:
    cuts, resumes, overlaps = splices.cuts, splices.resumes, splices.overlaps
    heads, tails = index.get_messages(cuts), index.get_messages(resumes)
    head_lengths, tail_lengths = cuts - index.starts[heads], index.ends[tails] - resumes
    is_valid: NDArray[np.bool_] = (heads != tails) & (head_lengths > overlaps) & (tail_lengths > 0)
    # Two messages that share this many words are versions of one text, and so is their splice.
    is_valid &= overlaps < _MAX_MEASURED_OVERLAP
    is_valid &= index.get_word_ids(cuts - 1) != index.get_word_ids(resumes)
    # A token of an unspaced script must not be attached to a word of a spaced one.
    is_valid &= (overlaps > 0) | (index.shapes[resumes] & UNSPACED <= index.shapes[cuts - 1] & UNSPACED)
    return is_valid
