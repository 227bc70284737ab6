"""The beam search for sentences of several splices: long ones, and those with a topic from within a long message."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.generation.filters import has_repetition
from models.generation.message_index import DELIMITERS, MessageIndex
from models.generation.overlap import MAX_GENERIC_WORDS, get_max_overlap
from models.generation.splicer import MAX_OVERLAPS, Anchors, Pieces, Splicer, get_pieces, is_within
from models.generation.token_shapes import PUNCTUATION_BITS
from models.generation.word_statistics import UNKNOWN_WORD_ID

_BEAM_WIDTH = 12
# A longer sentence takes more steps, so each step compares proportionally fewer splices.
_FULL_WIDTH_WORDS = 20
_MAX_FINISHED_PER_STEP = 6
_REPETITION_RUN_LENGTH = 4
_MIN_REMAINING_WORDS = 6
# In log-odds. Each splice is a risk, so long pieces are preferred. Brackets and quotes seldom close in another message.
_WORD_BONUS, _FINISHED_BONUS, _DELIMITER_PENALTY = 0.15, 2.0, 2.0


class _Chain(NamedTuple):
    """An unfinished sentence: `pieces`, then a piece from `start` to `min_cut` or further.

    The last `overlap` of the `word_ids` of the pieces also precede `start` in its message.
    """

    pieces: Pieces
    word_ids: list[int]
    start: int
    overlap: int
    min_cut: int
    longest_run: int
    score: float


def generate_chains(splicer: Splicer, anchors: Anchors, lengths: range, *, backward: bool) -> Iterator[Pieces]:
    """Yield sentences that are built from left to right. If `backward`, an anchor's beginning may be replaced."""
    index, max_run = splicer.index, get_max_overlap(lengths[-1])
    starts = index.starts[anchors.messages]
    is_reachable = anchors.required_ends - starts <= max_run
    chains = [
        _Chain((), [], start, 0, min_cut, 0, 0.0)
        for start, min_cut in np.column_stack([starts, anchors.required_ends])[is_reachable].tolist()
    ]
    if backward:
        is_replaced = ~is_reachable | splicer.joins_anywhere
        chains += _replace_beginnings(splicer, Anchors(*(column[is_replaced] for column in anchors)), max_run)
    while chains:
        finished, chains = _extend_chains(splicer, chains, lengths, max_run)
        yield from finished


def _replace_beginnings(splicer: Splicer, anchors: Anchors, max_run: int) -> Iterator[_Chain]:
    """Start chains with the head of another message, spliced shortly before each anchor's required words."""
    index = splicer.index
    lows = np.maximum(index.starts[anchors.messages], anchors.required_ends - max_run + 1)
    splices = splicer.align_proposals(*splicer.propose_splices(lows, anchors.required_starts, forward=False))
    head_starts = index.starts[index.get_messages(splices.cuts)]
    run_lengths = anchors.required_ends[splices.anchor_rows] - splices.resumes + splices.overlaps
    is_usable = np.maximum(splices.cuts - head_starts, run_lengths) <= max_run
    is_usable &= splicer.is_usable_run(head_starts, splices.cuts)
    splices, scores, _, _ = splicer.rank_splices(splices.select_rows(is_usable))
    for row in range(min(_BEAM_WIDTH, len(splices))):
        head, (resume, _) = get_pieces(index, splices, row)
        min_cut = max(resume + 1, int(anchors.required_ends[splices.anchor_rows[row]]))
        overlap, score = int(splices.overlaps[row]), _compute_log_probability(scores[row])
        yield _Chain((head,), _get_word_ids(index, *head), resume, overlap, min_cut, head[1] - head[0], score)


def _extend_chains(
    splicer: Splicer, chains: list[_Chain], lengths: range, max_run: int
) -> tuple[list[Pieces], list[_Chain]]:
    """Add one splice to the chains. Return the best finished sentences and the best unfinished ones."""
    index = splicer.index
    word_counts, starts, overlaps, min_cuts, longest_runs = np.array(
        [(len(chain.word_ids), chain.start, chain.overlap, chain.min_cut, chain.longest_run) for chain in chains]
    ).T
    message_ends = index.ends[index.get_messages(starts)]
    max_cuts = np.minimum(message_ends, starts - overlaps + max_run)
    proposer = replace(splicer, width=splicer.width * min(1, _FULL_WIDTH_WORDS / lengths.start))
    splices = splicer.align_proposals(*proposer.propose_splices(min_cuts, max_cuts, forward=True))
    parents, tail_ends = splices.anchor_rows, index.ends[index.get_messages(splices.resumes)]
    piece_lengths, tail_lengths = splices.cuts - starts[parents], tail_ends - splices.resumes
    delimiter_counts = index.sum_spans(starts[parents], splices.cuts)[DELIMITERS]
    longest_runs = np.maximum(longest_runs[parents], overlaps[parents] + piece_lengths)
    total_counts = word_counts[parents] + piece_lengths + tail_lengths
    is_finished = (
        is_within(total_counts, lengths)
        & (np.maximum(longest_runs, tail_lengths + splices.overlaps) <= MAX_OVERLAPS.take(total_counts, mode="clip"))
        & splicer.is_usable_run(splices.resumes - splices.overlaps, tail_ends)
    )
    has_room = word_counts[parents] + piece_lengths + min(max_run, _MIN_REMAINING_WORDS) < lengths.stop
    is_valid = (splices.cuts <= max_cuts[parents]) & (piece_lengths > splices.overlaps)
    is_valid &= splicer.is_usable_run((starts - overlaps)[parents], splices.cuts)
    rows = np.flatnonzero(is_valid & (is_finished | has_room))
    chain_scores = np.array([chain.score for chain in chains])[parents]
    chain_scores += _WORD_BONUS * piece_lengths - _DELIMITER_PENALTY * delimiter_counts
    bonuses = chain_scores + _WORD_BONUS * np.minimum(tail_lengths, max_run) + _FINISHED_BONUS * is_finished
    ranked = splicer.rank_splices(splices.select_rows(rows), bonuses[rows].astype(np.float32))

    finished: list[Pieces] = []
    unfinished: list[_Chain] = []
    for row, splice_score in zip(rows[ranked.rows].tolist(), ranked.scores.tolist(), strict=True):
        if len(finished) >= _MAX_FINISHED_PER_STEP if is_finished[row] else len(unfinished) >= _BEAM_WIDTH:
            continue
        chain, cut, resume = chains[parents[row]], int(splices.cuts[row]), int(splices.resumes[row])
        pieces, word_ids = (*chain.pieces, (chain.start, cut)), chain.word_ids + _get_word_ids(index, chain.start, cut)
        next_word_ids = _get_word_ids(index, resume, min(tail_ends[row], resume + max_run))
        if has_repetition(word_ids + next_word_ids, _REPETITION_RUN_LENGTH):
            continue
        # An unfinished chain may cut its next piece after one word.
        next_piece = resume, int(tail_ends[row]) if is_finished[row] else resume + 1
        if _copies_source(index, (*pieces, next_piece), max_run):
            continue
        if is_finished[row]:
            finished.append((*pieces, next_piece))
        else:
            score = chain_scores[row] + _compute_log_probability(splice_score)
            overlap = int(splices.overlaps[row])
            unfinished.append(_Chain(pieces, word_ids, resume, overlap, resume + 1, int(longest_runs[row]), score))
    return finished, unfinished


def _copies_source(index: MessageIndex, pieces: Pieces, max_run: int) -> bool:
    """Tell whether `pieces` contain all of one of their messages, or a run of more than `max_run` of its words.

    A splice of two similar messages scores well, so such copies would otherwise fill the beam.
    """

    def encode_span(start: int, end: int) -> str:
        return "".join(map(chr, (index.terms[start:end] >> PUNCTUATION_BITS).tolist()))

    text = "".join(encode_span(start, end) for start, end in pieces)
    runs = [text[start : start + max_run + 1] for start in range(len(text) - max_run)]
    for start, _ in pieces:
        message = int(index.message_indices[start])
        source = encode_span(int(index.starts[message]), int(index.ends[message]))
        if (len(source) > MAX_GENERIC_WORDS and source in text) or any(map(source.__contains__, runs)):
            return True
    return False


def _get_word_ids(index: MessageIndex, start: int, end: int) -> list[int]:
    """Return the word ids of a piece. Each unknown word gets a distinct negative id, so that it repeats no other."""
    word_ids = (index.terms[start:end] >> PUNCTUATION_BITS).tolist()
    return [-position if word_id == UNKNOWN_WORD_ID else word_id for position, word_id in enumerate(word_ids, start)]


def _compute_log_probability(log_odds: float) -> float:
    return float(-np.logaddexp(0, -log_odds))
