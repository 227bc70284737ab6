"""Building and ranking the candidates for a reply."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.generation.message_index import MessageIndex
from models.generation.ranking import Features, load_ranker
from models.generation.replies import NEAR_MATCH_SIMILARITY, ReplyContext
from models.generation.reply_features import compute_reply_features
from models.generation.splice_points import SplicePoints
from models.generation.splicer import Anchors, RankedSplices, Splicer, get_word_positions
from models.generation.word_statistics import FloatArray
from models.markov.ngram_counts import IntegerArray

_MAX_ANSWER_WORDS, _MAX_LONG_ANSWERS, _MAX_RANKED_ANSWERS = 11, 20, 200
_ANCHOR_COUNT, _PHRASE_ANCHOR_COUNT, _MAX_PHRASES = 20, 20, 60
# The number of proposed splices, relative to that for a sentence.
_SEARCH_WIDTH = 0.6
# A fitting reply often consists of frequent word pairs, so their reuse costs less than in a sentence.
_PENALTY_SCALE = 0.25
# A candidate's utility is its probability of fitting minus its costs. A common phrase is the likeliest to fit, so its
# cost confines phrases to the prompts on which they gain the most. Each cost rises with the channel's surplus.
_PHRASE_COST, _REPEAT_COST, _COST_PER_SURPLUS = 0.32, 0.25, 0.025
# The best splice has about this utility on average, so a phrase that reaches it is used without a search.
_SUFFICIENT_UTILITY = 0.35


class ReplyCandidates(NamedTuple):
    """Splices and common phrases, the best first, with their features. A phrase is a splice whose tail is empty."""

    splices: SplicePoints
    features: Features

    def select_rows(self, rows: IntegerArray) -> ReplyCandidates:
        """Return the candidates at `rows`."""
        features = {name: values[rows] for name, values in self.features.items()}
        return ReplyCandidates(self.splices.select_rows(rows), features)


def generate_reply_candidates(
    splicer: Splicer, context: ReplyContext, lengths: range, is_phrase: NDArray[np.bool_]
) -> Iterator[ReplyCandidates]:
    """Yield the sufficiently good common phrases, then all of them ranked among splices of one of the `lengths`.

    `is_phrase` tells which of the context's messages may be used as a phrase.
    """
    answers, answer_scores = _rank_answers(splicer, context, is_phrase)
    rows = np.flatnonzero(answers.features["is_phrase"])[:_MAX_PHRASES]
    utilities = _compute_probabilities(answer_scores[rows]) - _compute_phrase_costs(splicer, answers.splices.cuts[rows])
    order = np.argsort(-utilities)
    phrases, utilities = answers.select_rows(rows[order]), utilities[order]
    if not lengths:
        yield phrases
        return
    yield phrases.select_rows(np.flatnonzero(utilities >= _SUFFICIENT_UTILITY))

    splices, splice_scores, penalties, _ = _splice_answers(splicer, context, answers, answer_scores, lengths)
    features = compute_reply_features(splicer.index, context, splices, splice_scores, np.zeros(len(splices), bool))
    probabilities = _compute_probabilities(_score_replies(features) - _PENALTY_SCALE * penalties)
    utilities = np.concatenate([utilities, probabilities])
    features = {name: np.concatenate([values, features[name]]) for name, values in phrases.features.items()}
    order = np.argsort(-utilities)
    # The ranker favours interjections, and would otherwise use the same one in both parts of a splice.
    is_allowed = features["is_phrase"] | ~features["repeats_interjection"]
    splices = phrases.splices.concatenate_rows(splices)
    is_allowed &= _follows_consensus(splicer.index, context, splices)
    yield ReplyCandidates(splices, features).select_rows(order[is_allowed[order]])


def get_reply_groups(features: Features) -> IntegerArray:
    """Return the ranker's group of each reply: 0 for a whole message, 1 for a clause join and 2 for another splice."""
    return np.where(features["is_whole_message"], 0, 2 - features["is_clause_join"])


def _rank_answers(
    splicer: Splicer, context: ReplyContext, is_phrase: NDArray[np.bool_]
) -> tuple[ReplyCandidates, FloatArray]:
    """Score each distinct text of the context's messages as if it were the reply. Return them, the best first."""
    index, messages = splicer.index, context.messages
    _, rows = np.unique(index.text_hashes[messages], return_index=True)
    is_short = index.ends[messages[rows]] - index.starts[messages[rows]] <= _MAX_ANSWER_WORDS
    rows = rows[is_short | (rows < _MAX_LONG_ANSWERS)]
    rows = np.sort(rows)[:_MAX_RANKED_ANSWERS]
    ends = index.ends[messages[rows]]
    answers = SplicePoints(rows, ends, ends, np.zeros_like(rows))
    is_allowed = _follows_consensus(index, context, answers)
    # The length limit may have excluded every near match.
    if is_allowed.any():
        answers, rows = answers.select_rows(is_allowed), rows[is_allowed]
    features = compute_reply_features(index, context, answers, np.zeros(len(rows), np.float32), is_phrase[rows])
    scores = _score_replies(features) + splicer.rng.normal(0, splicer.noise, len(rows)).astype(np.float32)
    order = np.argsort(-scores)
    return ReplyCandidates(answers, features).select_rows(order), scores[order]


def _follows_consensus(index: MessageIndex, context: ReplyContext, splices: SplicePoints) -> NDArray[np.bool_]:
    """Tell for each reply whether it has all consensus words or starts like a near match.

    This rules out "good morning" for the prompt "good night".
    """
    has_all_words = np.ones(len(splices), bool)
    if not len(context.consensus_word_ids):
        return has_all_words
    positions, _ = get_word_positions(index, splices)
    word_ids, heads = index.get_word_ids(positions), index.get_messages(splices.cuts)
    for word_id in context.consensus_word_ids.tolist():
        has_all_words &= (word_ids == word_id).any(0)
    min_similarity = NEAR_MATCH_SIMILARITY * float(context.similarities.max())
    return has_all_words | (context.similarities[heads] > min_similarity)


def _compute_phrase_costs(splicer: Splicer, positions: IntegerArray) -> FloatArray:
    """Return the cost of the common phrase at each of `positions`, given the channel's recent outputs."""
    index, recent_outputs = splicer.index, splicer.recent_outputs
    use_counts = recent_outputs.count_phrase_uses(index.text_hashes[index.get_messages(positions)])
    phrase_cost = _PHRASE_COST + _COST_PER_SURPLUS * recent_outputs.phrase_surplus
    repeat_cost = max(0.0, _REPEAT_COST + _COST_PER_SURPLUS * recent_outputs.repeat_surplus)
    return np.where(use_counts, phrase_cost + repeat_cost, phrase_cost).astype(np.float32)


def _splice_answers(
    splicer: Splicer, context: ReplyContext, answers: ReplyCandidates, answer_scores: FloatArray, lengths: range
) -> RankedSplices:
    """Splice the best of `answers` with each other and, unless they have a consensus, with any message."""
    index, is_phrase = splicer.index, answers.features["is_phrase"]
    messages = index.get_messages(answers.splices.cuts)
    best_messages = [messages[is_phrase][:_PHRASE_ANCHOR_COUNT], messages[~is_phrase][:_ANCHOR_COUNT]]
    anchors = Anchors.from_messages(index, np.concatenate(best_messages))
    narrow = replace(splicer, width=splicer.width * _SEARCH_WIDTH)
    splices = narrow.find_splices_between(anchors, anchors, lengths)
    if not len(context.consensus_word_ids):
        splices = splices.concatenate_rows(narrow.find_single_splices(anchors, lengths, backward=True))
    # The screening favours splices of good answers. A message that is no answer counts as a poor one.
    message_scores = np.full(index.message_count, answer_scores.min(), np.float32)
    message_scores[messages] = answer_scores
    positions = np.stack([splices.cuts, splices.resumes])
    sources = index.get_messages(positions)
    source_scores = message_scores[sources]
    min_scores = source_scores.max(0, initial=-9) - 2
    bonuses = np.maximum(source_scores, min_scores).mean(0)
    return splicer.rank_splices(splices, bonuses)


def _score_replies(features: Features) -> FloatArray:
    return load_ranker("reply").score_candidates(features, get_reply_groups(features))


def _compute_probabilities(log_odds: FloatArray) -> FloatArray:
    probabilities: FloatArray = np.exp(-np.logaddexp(0, -log_odds))
    return probabilities
