"""The vectorised search for splices of two messages."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.generation.message_index import HOLES, SPECIFICITY, MessageIndex
from models.generation.message_table import expand_ranges
from models.generation.overlap import MAX_GENERIC_WORDS, MAX_OVERLAP_WORDS, get_max_overlap
from models.generation.ranking import load_ranker
from models.generation.recent_outputs import RecentOutputs
from models.generation.splice_features import compute_local_features, compute_window_features
from models.generation.splice_points import SplicePoints, align_splices, sample_partners
from models.generation.word_statistics import FloatArray
from models.markov.ngram_counts import IntegerArray

# The start and end position of each consecutive part of a sentence.
type Pieces = tuple[tuple[int, int], ...]

_ANCHOR_COUNT = 500
_JOIN_COUNT = 800
# With many anchors in a large index, the best splice for a sentence of this length almost always shares two words or
# more, so fewer of the others are drawn.
_DENSE_MESSAGE_COUNT, _DENSE_MIN_WORDS, _DENSE_WEAK_BREADTH = 15_000, 8, 0.3
_MAX_GENERIC_SPECIFICITY = 1.0
_FINALIST_COUNT, _MIN_FINALIST_COUNT = 50, 12
# By the number of words in a sentence. The last element holds for any longer one.
MAX_OVERLAPS = np.array([get_max_overlap(word_count) for word_count in range(2 * MAX_OVERLAP_WORDS + 1)])
# The cost, in log-odds, of a sentence all of whose word pairs were used recently.
_REPETITION_PENALTY = 1.8


class Anchors(NamedTuple):
    """Messages to build sentences from. A sentence retains the positions from `required_starts` to `required_ends`."""

    messages: IntegerArray
    required_starts: IntegerArray
    required_ends: IntegerArray

    @classmethod
    def from_messages(cls, index: MessageIndex, messages: IntegerArray) -> Anchors:
        """Return anchors of which any head or tail may be retained."""
        return cls(messages, index.ends[messages] - 1, index.starts[messages] + 1)

    def count_required_words(self) -> int:
        """Return the length of the required phrase, which is the same for each of these anchors."""
        return int(self.required_ends[0] - self.required_starts[0])


class RankedSplices(NamedTuple):
    """Splices, the best first. `scores` are the ranker's log-odds, and `penalties` are for repetition and noise."""

    splices: SplicePoints
    scores: FloatArray
    penalties: FloatArray
    # The row of each splice among those that were given.
    rows: IntegerArray


@dataclass(frozen=True)
class Splicer:
    """`width` scales the number of candidates, and `noise` is the standard deviation that is added to their scores.

    Two messages share at least `min_overlap` words at a splice; 0 also allows joins between clauses. A partner message
    has a `familiarity` of at most `max_familiarity`, and is of `partner_component` where one of that component fits.
    As a last resort, `joins_anywhere` also allows a join within a clause, and with a message of one word.
    """

    index: MessageIndex
    rng: np.random.Generator
    recent_outputs: RecentOutputs
    width: float
    noise: float
    min_overlap: int
    max_familiarity: float
    partner_component: int | None = None
    joins_anywhere: bool = False

    def relax_limits(self) -> Splicer:
        """Return a splicer that compares at least the default number of splices, with any message as a partner."""
        return replace(self, width=max(1, self.width), max_familiarity=np.inf, partner_component=None)

    def find_single_splices(self, anchors: Anchors, lengths: range, *, backward: bool) -> SplicePoints:
        """Find splices with an anchor as the head and, if `backward`, also with an anchor as the tail."""
        starts, ends = self.index.starts[anchors.messages], self.index.ends[anchors.messages]
        max_run = get_max_overlap(lengths[-1])
        # The other message supplies at most `get_max_overlap` words, so the anchor must supply the rest.
        min_run = max(1, lengths.start - get_max_overlap(lengths.start))
        lows, highs = np.maximum(anchors.required_ends, starts + min_run), np.minimum(ends, starts + max_run)
        proposals = [self.propose_splices(lows, highs, forward=True, min_words=lengths.start)]
        if backward:
            lows, highs = np.maximum(starts, ends - max_run), np.minimum(anchors.required_starts, ends - min_run)
            proposals.append(self.propose_splices(lows, highs, forward=False, min_words=lengths.start))
        anchor_rows, cuts, resumes = map(np.concatenate, zip(*proposals, strict=True))
        return self._select_complete(anchor_rows, cuts, resumes, lengths)

    def find_splices_between(self, heads: Anchors, tails: Anchors, lengths: range) -> SplicePoints:
        """Find splices of one of `heads` with one of `tails`: after a shared word, or between clauses."""
        index = self.index
        head_starts, tail_ends = index.starts[heads.messages], index.ends[tails.messages]
        max_run = get_max_overlap(lengths[-1])
        rows, cuts = self._sample_positions(
            heads.required_ends, np.minimum(index.ends[heads.messages], head_starts + max_run)
        )
        _, resumes = self._sample_positions(
            np.maximum(index.starts[tails.messages], tail_ends - max_run), tails.required_starts
        )
        shares_word = index.terms[cuts - 1][:, None] == index.terms[resumes - 1]
        cut_indices, resume_indices = np.nonzero(shares_word)
        join_cuts, join_resumes = (np.flatnonzero(self._can_join_at(positions)) for positions in (cuts, resumes))
        if len(join_cuts) and len(join_resumes):
            join_count = round(_JOIN_COUNT * self.width)
            cut_indices = np.concatenate([cut_indices, self.rng.choice(join_cuts, join_count)])
            resume_indices = np.concatenate([resume_indices, self.rng.choice(join_resumes, join_count)])
        return self._select_complete(rows[cut_indices], cuts[cut_indices], resumes[resume_indices], lengths)

    def rank_splices(self, splices: SplicePoints, bonuses: FloatArray | float = 0.0) -> RankedSplices:
        """Screen the splices by their local features, and rank the finalists by all."""
        if not len(splices):
            return RankedSplices(splices, np.zeros(0, np.float32), np.zeros(0, np.float32), splices.anchor_rows)
        features = compute_local_features(self.index, splices)
        noise = self.rng.normal(0, self.noise, len(splices)).astype(np.float32)
        screening_scores = load_ranker("screening").score_candidates(features, splices.overlaps) + bonuses - noise
        finalist_count = max(_MIN_FINALIST_COUNT, round(_FINALIST_COUNT * self.width))
        rows = np.argsort(-screening_scores)[:finalist_count]
        finalists = splices.select_rows(rows)
        features = {name: values[rows] for name, values in features.items()}
        features |= compute_window_features(self.index, finalists)
        scores = load_ranker("splice").score_candidates(features, finalists.overlaps)
        penalties = self.compute_repetition_penalties(finalists) + noise[rows]
        order = np.argsort(penalties - scores - (bonuses[rows] if isinstance(bonuses, np.ndarray) else 0))
        return RankedSplices(finalists.select_rows(order), scores[order], penalties[order], rows[order])

    def compute_repetition_penalties(self, splices: SplicePoints) -> FloatArray:
        """Penalize each splice for its word pairs that recent outputs used."""
        positions, is_word = get_word_positions(self.index, splices)
        use_counts = self.recent_outputs.count_pair_uses(self.index.get_word_hashes(positions)) * is_word[1:]
        positive_counts = np.maximum(use_counts, 1)
        costs = np.minimum(use_counts, 1) + 0.25 * np.log(positive_counts)
        pair_counts = is_word[1:].sum(0)
        penalties: FloatArray = (_REPETITION_PENALTY * costs.sum(0) / np.maximum(pair_counts, 1)).astype("f4")
        return penalties

    def _can_join_at(self, positions: IntegerArray) -> NDArray[np.bool_]:
        """Tell for each position whether a splice there needs no shared word."""
        return (self.index.is_clause_boundary(positions) | self.joins_anywhere) & (self.min_overlap == 0)

    def _sample_positions(self, lows: IntegerArray, highs: IntegerArray) -> tuple[IntegerArray, IntegerArray]:
        """Draw positions from inclusive ranges, and return the row of each one's range with it."""
        counts = np.maximum(highs - lows + 1, 0)
        rows, positions = np.repeat(np.arange(len(counts)), counts), expand_ranges(lows, counts)
        selected = self.rng.permutation(len(rows))[: round(_ANCHOR_COUNT * self.width)]
        return rows[selected], positions[selected].astype(np.intp)

    def propose_splices(
        self, lows: IntegerArray, highs: IntegerArray, *, forward: bool, min_words: int = 0
    ) -> tuple[IntegerArray, IntegerArray, IntegerArray]:
        """Return the anchor row, cut and resume position of splices whose anchor position is in an inclusive range.

        `min_words` is the least length of the resulting sentence, if that is known.
        """
        index = self.index
        anchor_rows, anchors = self._sample_positions(lows, highs)
        # Few anchor positions leave time for more partners each.
        breadth = min(16, _ANCHOR_COUNT * self.width / max(1, len(anchors)))
        is_dense = min_words >= _DENSE_MIN_WORDS and index.message_count >= _DENSE_MESSAGE_COUNT
        is_dense &= len(anchors) == round(_ANCHOR_COUNT * self.width)
        rows, partners = sample_partners(
            index,
            anchors,
            self.rng,
            breadth=breadth,
            weak_breadth=_DENSE_WEAK_BREADTH if is_dense else breadth,
            forward=forward,
            can_join=self._can_join_at(anchors),
        )
        messages = index.get_messages(partners)
        is_allowed = index.familiarity[messages] <= self.max_familiarity
        if self.partner_component is not None:
            is_preferred = is_allowed & (index.component_indices[messages] == self.partner_component)
            is_allowed = is_preferred if is_preferred.any() else is_allowed
        if not is_allowed.all():
            rows, partners = rows[is_allowed], partners[is_allowed]
        return (anchor_rows[rows], anchors[rows], partners) if forward else (anchor_rows[rows], partners, anchors[rows])

    def align_proposals(self, anchor_rows: IntegerArray, cuts: IntegerArray, resumes: IntegerArray) -> SplicePoints:
        """Return the valid splices among the results of `propose_splices`."""
        splices = align_splices(self.index, anchor_rows, cuts, resumes)
        return splices.select_rows(splices.overlaps >= self.min_overlap) if self.min_overlap else splices

    def is_usable_run(self, starts: IntegerArray, ends: IntegerArray) -> NDArray[np.bool_]:
        """Tell whether a sentence may contain each run of positions: it has no hole, and is not a whole message.

        A common phrase may be whole, and so may `MAX_GENERIC_WORDS` frequent words, like "let me try that".
        """
        index, lengths = self.index, ends - starts
        sums = index.sum_spans(starts, ends)
        is_whole = (index.terms[starts - 1] == 0) & (index.terms[ends] == 0)
        is_exempt = index.is_common_phrase[index.get_messages(starts)] | ((lengths == 1) & self.joins_anywhere)
        is_exempt |= (lengths == MAX_GENERIC_WORDS) & (sums[SPECIFICITY] <= _MAX_GENERIC_SPECIFICITY)
        is_usable: NDArray[np.bool_] = (sums[HOLES] == 0) & (is_exempt | ~is_whole)
        return is_usable

    def _select_complete(
        self, anchor_rows: IntegerArray, cuts: IntegerArray, resumes: IntegerArray, lengths: range
    ) -> SplicePoints:
        """Keep the splices that give a whole sentence of one of the `lengths`, within the overlap limit."""
        index = self.index
        head_starts, tail_ends = index.starts[index.get_messages(cuts)], index.ends[index.get_messages(resumes)]
        word_counts = cuts - head_starts + tail_ends - resumes
        fits = is_within(word_counts, range(lengths.start, min(lengths.stop, len(MAX_OVERLAPS)))).nonzero()[0]
        splices = self.align_proposals(anchor_rows[fits], cuts[fits], resumes[fits])
        starts, ends = get_message_bounds(index, splices)
        head_lengths, tail_lengths = splices.cuts - starts, ends - splices.resumes
        longest_runs = np.maximum(head_lengths, tail_lengths + splices.overlaps)
        is_usable = self.is_usable_run(starts, splices.cuts)
        is_usable &= self.is_usable_run(splices.resumes - splices.overlaps, ends)
        is_usable &= longest_runs <= MAX_OVERLAPS[head_lengths + tail_lengths]
        return splices.select_rows(is_usable.nonzero()[0])


def get_message_bounds(index: MessageIndex, splices: SplicePoints) -> tuple[IntegerArray, IntegerArray]:
    """Return where each splice's head starts and where its tail ends."""
    return index.starts[index.get_messages(splices.cuts)], index.ends[index.get_messages(splices.resumes)]


def get_pieces(index: MessageIndex, splices: SplicePoints, row: int) -> Pieces:
    """Return the head and the tail of one splice."""
    cut, resume = int(splices.cuts[row]), int(splices.resumes[row])
    head, tail = int(index.message_indices[cut]), int(index.message_indices[resume])
    return (int(index.starts[head]), cut), (resume, int(index.ends[tail]))


def get_word_positions(index: MessageIndex, splices: SplicePoints) -> tuple[IntegerArray, NDArray[np.bool_]]:
    """Return the positions of the sentences' words, of shape (word, splice), and a mask of those before the end."""
    starts, ends = get_message_bounds(index, splices)
    head_lengths = splices.cuts - starts
    word_counts = head_lengths + ends - splices.resumes
    step_count = min(int(word_counts.max(initial=1)), 2 * MAX_OVERLAP_WORDS)
    steps = np.arange(step_count)[:, None]
    is_word = steps < word_counts
    offsets = np.where(steps < head_lengths, starts, splices.resumes - head_lengths)
    return (steps + offsets) * is_word, is_word


def is_within(values: IntegerArray, allowed: range) -> NDArray[np.bool_]:
    """Tell for each of `values` whether it is in `allowed`."""
    return (values >= allowed.start) & (values < allowed.stop)
