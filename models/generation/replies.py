"""Retrieving how members answered messages like a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.generation.conversations import NO_PROMPT
from models.generation.message_index import MessageIndex
from models.generation.message_table import expand_ranges
from models.generation.recent_outputs import hash_word_pairs
from models.generation.token_shapes import PUNCTUATION_BITS, PUNCTUATION_MASK, QUESTION, compute_shapes
from models.generation.word_statistics import (
    FIRST_WORD_ID,
    UNKNOWN_WORD_ID,
    FloatArray,
    list_distinct_pairs,
    normalize_vectors,
)
from models.markov.ngram_counts import IntegerArray

_MAX_PROMPT_WORDS = 60
_MAX_MATCHES_PER_TERM = 4_000
_ANSWER_COUNT, _CLOSEST_ANSWER_COUNT = 600, 60
_MAX_ANSWER_WORDS = 12
_MEMBER_CONFIDENCE = 0.5
# A word weighs this much plus its specificity. A shared pair, first word or question mark adds to the shared weight.
_BASE_WORD_WEIGHT = 0.15
_PAIR_WEIGHT, _FIRST_WORD_WEIGHT, _QUESTION_WEIGHT = 0.15, 0.1, 0.1
_MIN_RELATIVE_SIMILARITY = 0.15
_PROFILE_WORD_COUNT = 20
# A near match is an answer whose similarity is at least this share of the highest.
NEAR_MATCH_SIMILARITY = 0.75
# A consensus word is in this share of the near matches, of which there are enough, and has at least this lift.
_MIN_CONSENSUS_SHARE, _MIN_NEAR_MATCH_COUNT, _MIN_CONSENSUS_LIFT = 0.6, 4, 0.7


@dataclass(frozen=True)
class ReplyContext:
    """A prompt and the messages that a reply is built from, in the ids of the index that holds those messages."""

    prompt_word_ids: IntegerArray
    is_question: bool
    topic_vector: FloatArray
    # By word id: the log ratio of its frequency in answers to its overall frequency. The rows are for the answers to
    # the most similar messages, for the answers to all similar messages, and for the first words of those.
    word_lifts: FloatArray
    # The hashes of the word pairs in those answers, sorted.
    pair_hashes: NDArray[np.uint32]
    # The words on which the answers to the most similar messages agree, like "night" for "good night". Often empty.
    consensus_word_ids: IntegerArray
    messages: IntegerArray
    # By message, and zero except for `messages`: how similar its prompt is, and how sure it is that it answers that.
    similarities: FloatArray
    confidences: FloatArray


def build_reply_context(
    index: MessageIndex, conversation_index: MessageIndex, prompt: Sequence[str], rng: np.random.Generator
) -> ReplyContext:
    """Find the messages of `index` to answer `prompt` with.

    `conversation_index` holds the exchanges. It differs from `index` for a member's voice, which holds no prompts: the
    member's messages are then chosen by their likeness to the answers that anyone gave.
    """
    prompt = prompt[:_MAX_PROMPT_WORDS]
    shapes = compute_shapes(prompt)
    is_question = bool((shapes & PUNCTUATION_MASK == QUESTION).any())
    word_ids = conversation_index.encode_words(prompt)
    similarities = _compute_prompt_similarities(conversation_index, word_ids, shapes, is_question=is_question)
    confidences = conversation_index.pair_confidences
    similarities = similarities[conversation_index.prompt_indices] * (conversation_index.prompt_indices != NO_PROMPT)
    # If no message resembles the prompt, any answer is a model.
    messages = _select_best(similarities * np.sqrt(confidences) if similarities.any() else confidences, rng)
    weights, closest = similarities[messages] * confidences[messages], slice(_CLOSEST_ANSWER_COUNT)
    starts, ends = conversation_index.starts[messages], conversation_index.ends[messages]
    clipped_ends = np.minimum(ends, starts + _MAX_ANSWER_WORDS)
    lift_rows = [
        _compute_word_lifts(conversation_index, starts[closest], ends[closest], weights[closest]),
        _compute_word_lifts(conversation_index, starts, clipped_ends, weights),
        _compute_word_lifts(conversation_index, starts, None, weights),
    ]
    lifts = np.stack(lift_rows)
    consensus_ids = _find_consensus_words(conversation_index, messages, similarities[messages], lift_rows[0])

    positions = expand_ranges(starts, clipped_ends - starts - 1)
    word_hashes = conversation_index.get_word_hashes(np.stack([positions, positions + 1]))
    pair_hashes = hash_word_pairs(word_hashes).ravel()
    pair_hashes.sort()

    if index is not conversation_index:
        lifted_ids = np.flatnonzero(lifts.any(0))
        translated_ids = index.translate_words(conversation_index, lifted_ids)
        conversation_lifts, lifts = lifts, np.zeros((len(lifts), len(index.statistics.counts)), np.float32)
        lifts[:, translated_ids] = conversation_lifts[:, lifted_ids]
        lifts[:, UNKNOWN_WORD_ID] = 0
        word_ids = index.encode_words(prompt)
        consensus_ids = index.translate_words(conversation_index, consensus_ids)
        consensus_ids = consensus_ids[consensus_ids != UNKNOWN_WORD_ID]
        close_lifts = lifts[0]
        profile_ids = np.argsort(-close_lifts)[:_PROFILE_WORD_COUNT]
        is_lifted = close_lifts[profile_ids] > 0
        profile_ids = profile_ids[is_lifted]
        similarities = _compute_word_similarities(index, profile_ids if len(profile_ids) else word_ids)
        messages = _select_best(similarities + np.float32(1e-3), rng)
        confidences = np.full(index.message_count, _MEMBER_CONFIDENCE, np.float32)

    statistics = index.statistics
    topicality = statistics.specificity[word_ids] * statistics.burstiness[word_ids]
    topic_vector = normalize_vectors(topicality @ statistics.topic_vectors[statistics.topic_rows[word_ids]])
    selected = np.zeros((2, index.message_count), np.float32)
    selected[:, messages] = similarities[messages], confidences[messages]
    return ReplyContext(word_ids, is_question, topic_vector, lifts, pair_hashes, consensus_ids, messages, *selected)


def _find_consensus_words(
    index: MessageIndex, answers: IntegerArray, similarities: FloatArray, lifts: FloatArray
) -> IntegerArray:
    """Return the ids of the words that most near matches among `answers` contain. `lifts` is by word id."""
    min_similarity = NEAR_MATCH_SIMILARITY * float(similarities.max(initial=0))
    answers = answers[similarities > min_similarity]
    if len(answers) < _MIN_NEAR_MATCH_COUNT:
        return answers[:0]
    starts = index.starts[answers]
    word_ids, _ = _list_distinct_words(index, starts, index.ends[answers] - starts)
    word_ids, counts = np.unique(word_ids, return_counts=True)
    is_consensus = (counts >= _MIN_CONSENSUS_SHARE * len(answers)) & (lifts[word_ids] >= _MIN_CONSENSUS_LIFT)
    return word_ids[is_consensus]


def _select_best(scores: FloatArray, rng: np.random.Generator) -> IntegerArray:
    """Return the indices of the highest positive scores, the best first. Noise breaks ties at random."""
    min_score = _MIN_RELATIVE_SIMILARITY * scores.max()
    indices = np.flatnonzero(scores > min_score)
    costs = -scores[indices] * rng.uniform(0.95, 1, len(indices))
    pivot = min(_ANSWER_COUNT, len(costs) - 1)
    rows = np.argpartition(costs, pivot)[:_ANSWER_COUNT]
    order = costs[rows].argsort()
    return indices[rows][order]


def _compute_prompt_similarities(
    index: MessageIndex, word_ids: IntegerArray, shapes: IntegerArray, *, is_question: bool
) -> FloatArray:
    """Return for each message its similarity to a prompt, by shared words and word pairs and by form."""
    if not len(word_ids):
        return np.zeros(index.message_count, np.float32)
    terms = word_ids << PUNCTUATION_BITS | shapes & PUNCTUATION_MASK
    shared_weights = _sum_match_weights(index, *index.find_ngrams(terms[:-1], terms[1:]), _PAIR_WEIGHT)
    starts, ends = index.starts[: index.message_count], index.ends[: index.message_count]
    shared_weights += _FIRST_WORD_WEIGHT * (index.get_word_ids(starts) == word_ids[0])
    if is_question:
        shared_weights += _QUESTION_WEIGHT * (index.terms[ends - 1] & PUNCTUATION_MASK == QUESTION)
    return _compute_word_similarities(index, word_ids, shared_weights)


def _compute_word_similarities(
    index: MessageIndex, word_ids: IntegerArray, extra_weights: FloatArray | float = 0.0
) -> FloatArray:
    """Return for each message the cosine of its weighted words and `word_ids`."""
    query_weight = (_BASE_WORD_WEIGHT + index.statistics.specificity[word_ids]).sum()
    known_ids = np.unique(word_ids[word_ids >= FIRST_WORD_ID])
    weights = _BASE_WORD_WEIGHT + index.statistics.specificity[known_ids]
    shared_weights = _sum_match_weights(index, *index.find_words(known_ids), weights) + extra_weights
    # The constant keeps a message of one function word from matching every prompt that has the word.
    message_weights = _BASE_WORD_WEIGHT * (index.ends - index.starts + 2) + index.specificity_sums
    squared_norms = message_weights[: index.message_count] * (query_weight + 0.3)
    similarities: NDArray[np.floating] = shared_weights / np.sqrt(squared_norms)
    return similarities.astype(np.float32)


def _sum_match_weights(
    index: MessageIndex, lows: IntegerArray, highs: IntegerArray, weights: FloatArray | float
) -> FloatArray:
    """Add up for each message the `weights` of the ranges of `sorted_positions` that it occurs in."""
    totals = np.zeros(index.message_count, np.float32)
    for low, high, weight in zip(lows, highs, np.broadcast_to(weights, len(lows)), strict=True):
        if high - low <= _MAX_MATCHES_PER_TERM:
            # Indexed addition counts a message once, however often it has the term.
            totals[index.message_indices[index.sorted_positions[low:high]]] += weight
    return totals


def _compute_word_lifts(
    index: MessageIndex, starts: IntegerArray, ends: IntegerArray | None, weights: FloatArray
) -> FloatArray:
    """Compare with chance each word's weighted count in some messages or, without `ends`, as their first word."""
    lifts = np.zeros(len(index.statistics.counts), np.float32)
    if not weights.any():
        return lifts
    lengths = np.ones_like(starts) if ends is None else ends - starts
    word_ids, rows = _list_distinct_words(index, starts, lengths)
    is_first = np.diff(word_ids, prepend=-1) != 0
    firsts = np.flatnonzero(is_first)
    word_ids, counts = word_ids[firsts], np.diff(firsts, append=len(rows))
    # One occurrence is no evidence, because each candidate's words come from one of the messages.
    observed = np.add.reduceat(weights[rows], firsts) / weights.mean() * (counts - 1) / counts
    if ends is None:
        expected = len(starts) * index.first_word_counts[word_ids] / index.message_count
    else:
        mean_counts = index.statistics.counts[word_ids] * (float(lengths.mean()) / index.position_count)
        expected = np.expm1(-mean_counts) * -len(starts)
    lifts[word_ids] = np.log((observed + 2) / (expected + 2))
    return lifts


def _list_distinct_words(
    index: MessageIndex, starts: IntegerArray, lengths: IntegerArray
) -> tuple[IntegerArray, IntegerArray]:
    """Return the distinct pairs of a word id and the row of a span that contains it, sorted by word id."""
    positions, rows = expand_ranges(starts, lengths), np.arange(len(starts))
    return list_distinct_pairs(index.get_word_ids(positions), rows.repeat(lengths), len(starts))
