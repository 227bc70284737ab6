"""The features that a splice is ranked by. All are numeric, and none depends on a particular word or language.

Around the overlap, the first message has a `head` (retained) and a `head_rest` (discarded), and the second message has
a `tail_rest` (discarded) and a `tail` (retained). A splice reads well if the head resembles the tail's rest, or the
tail resembles the head's rest, or one retained part is generic.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.generation.message_index import (
    CLAUSE_STARTS,
    DELIMITERS,
    FAMILIARITY,
    SPECIFICITY,
    TOPICALITY,
    MessageIndex,
)
from models.generation.ranking import Features
from models.generation.splice_points import SplicePoints
from models.generation.token_shapes import (
    CAPITALIZED,
    LINE_START,
    NUMERIC,
    PAUSE,
    PUNCTUATION_BITS,
    PUNCTUATION_MASK,
    QUESTION,
    STOP,
    SYMBOL,
)
from models.generation.word_statistics import CLASS_COUNT, MAX_CLASS_DISTANCE, FloatArray, normalize_vectors
from models.markov.ngram_counts import IntegerArray

_MAX_PART_LENGTH = 12
_WINDOW_LENGTH = 10
_CONTEXT_RADIUS = 120


class _Layout(NamedTuple):
    """Positions of shape (2, splice): row 0 is in the first message, and row 1 in the second."""

    messages: IntegerArray
    starts: IntegerArray
    overlap_starts: IntegerArray
    overlap_ends: IntegerArray
    ends: IntegerArray


def compute_local_features(index: MessageIndex, splices: SplicePoints) -> Features:
    """Return the features that take constant time for each splice."""
    layout = _get_layout(index, splices)
    return {
        **_compute_part_features(index, layout),
        **_compute_junction_features(index, layout),
        **_compute_message_features(index, layout),
    }


def compute_window_features(index: MessageIndex, splices: SplicePoints) -> Features:
    """Return the features that compare the words of the four parts, or that search the n-grams."""
    layout = _get_layout(index, splices)
    statistics = index.statistics
    # Shape (part, distance from the overlap, splice). The parts are head, tail's rest, head's rest and tail.
    steps = np.arange(_WINDOW_LENGTH)[:, None]
    windows = [layout.overlap_starts[:, None] - 1 - steps, layout.overlap_ends[:, None] + steps]
    positions = np.concatenate(windows)
    terms = index.terms[positions]
    is_present = np.logical_and.accumulate(terms != 0, axis=1)
    terms *= is_present
    word_ids = terms.astype(np.intp) >> PUNCTUATION_BITS
    return {
        **_compute_lexical_features(index, layout, word_ids),
        **_compute_syntax_features(index, splices, terms, statistics.syntax_ids[word_ids], is_present),
        **_compute_ngram_features(index, splices),
    }


def _get_layout(index: MessageIndex, splices: SplicePoints) -> _Layout:
    overlap_ends = np.stack([splices.cuts, splices.resumes])
    messages = index.get_messages(overlap_ends)
    return _Layout(
        messages, index.starts[messages], overlap_ends - splices.overlaps, overlap_ends, index.ends[messages]
    )


def _compute_part_features(index: MessageIndex, layout: _Layout) -> Features:
    """Describe the length and the specificity of each part."""
    _, starts, overlap_starts, overlap_ends, ends = layout
    part_starts = np.concatenate([starts, overlap_ends, overlap_starts[:1]])
    part_ends = np.concatenate([overlap_starts, ends, overlap_ends[:1]])
    lengths = (part_ends - part_starts).astype(np.float32)
    sums = index.sum_spans(part_starts.ravel(), part_ends.ravel())
    sums = sums.reshape(len(sums), *lengths.shape)
    head, tail_rest, head_rest, tail, _ = range(len(lengths))
    log_lengths = np.log1p(np.minimum(lengths, _MAX_PART_LENGTH))
    weight_sums = np.minimum(sums[SPECIFICITY : TOPICALITY + 1], 6)
    specificity, topicality = np.sqrt(weight_sums)
    familiarity = sums[FAMILIARITY] / np.maximum(lengths, 1)
    familiarity = np.minimum(familiarity, 4)
    clause_starts = np.minimum(sums[CLAUSE_STARTS], 3)
    features: Features = {}
    for part, name in enumerate(("head", "tail_rest", "head_rest", "tail", "overlap")):
        features[f"{name}_length"] = log_lengths[part]
        features[f"{name}_specificity"] = specificity[part]
        features[f"{name}_topicality"] = topicality[part]
        features[f"{name}_clause_starts"] = clause_starts[part]
    comparisons: Features = {
        "head_familiarity": familiarity[head],
        "tail_familiarity": familiarity[tail],
        "max_familiarity": np.maximum(familiarity[head], familiarity[tail]),
        "min_specificity": np.minimum(specificity[head], specificity[tail]),
        "min_topicality": np.minimum(topicality[head], topicality[tail]),
        "min_length": np.minimum(log_lengths[head], log_lengths[tail]),
        "head_length_difference": np.abs(log_lengths[head] - log_lengths[tail_rest]),
        "tail_length_difference": np.abs(log_lengths[tail] - log_lengths[head_rest]),
        "head_clause_difference": np.abs(clause_starts[head] - clause_starts[tail_rest]),
        "tail_clause_difference": np.abs(clause_starts[tail] - clause_starts[head_rest]),
        "head_is_complete": lengths[head_rest] == 0,
        "tail_is_complete": lengths[tail_rest] == 0,
        "delimiters": np.minimum(sums[DELIMITERS, head] + sums[DELIMITERS, tail], 2),
    }
    return features | comparisons


def _compute_junction_features(index: MessageIndex, layout: _Layout) -> Features:
    """Compare the words before and after the overlap in the two messages."""
    statistics = index.statistics
    _, _, overlap_starts, overlap_ends, _ = layout
    # Rows: before the overlap (2), after it (2), its first word, and the last word before the cut.
    positions = np.concatenate([overlap_starts - 1, overlap_ends, overlap_starts[:1], overlap_ends[:1] - 1])
    shapes, word_ids = index.shapes[positions], index.get_word_ids(positions)
    punctuation = shapes & PUNCTUATION_MASK
    incoming = statistics.syntax_ids[word_ids].astype(np.intp)
    outgoing = np.where(punctuation, punctuation, incoming)
    end_rates, start_rates = np.sqrt(statistics.end_rates[outgoing]), np.sqrt(statistics.start_rates[incoming])
    specificity = statistics.specificity[word_ids]
    previous_vectors = statistics.right_vectors.take(outgoing[:2], 0)
    next_vectors = statistics.left_vectors.take(incoming[2:4], 0)
    previous_similarity, next_similarity = _multiply_vectors(*previous_vectors), _multiply_vectors(*next_vectors)
    left_boundary, right_boundary = end_rates[0] * end_rates[1], start_rates[2] * start_rates[3]
    overlaps = overlap_ends[0] - overlap_starts[0]
    distances = np.minimum(overlaps, MAX_CLASS_DISTANCE - 1)
    head_syntax_ids, tail_syntax_ids = outgoing[0], incoming[3]
    head_classes, tail_classes = statistics.class_ids[head_syntax_ids], statistics.class_ids[tail_syntax_ids]
    class_pmi = statistics.class_pmi[distances, head_classes, tail_classes]
    is_capitalized = shapes[3] & CAPITALIZED != 0
    return {
        "overlap_of_two": overlaps == 2,  # noqa: PLR2004
        "previous_similarity": previous_similarity,
        "next_similarity": next_similarity,
        "max_junction_similarity": np.maximum(previous_similarity, next_similarity),
        "junction_class_pmi": class_pmi,
        "head_end_rate": end_rates[0],
        "tail_rest_end_rate": end_rates[1],
        "head_rest_start_rate": start_rates[2],
        "tail_start_rate": start_rates[3],
        "overlap_start_rate": start_rates[4],
        "cut_end_rate": end_rates[5],
        "left_boundary": left_boundary,
        "right_boundary": right_boundary,
        "left_boundary_difference": np.abs(end_rates[0] - end_rates[1]),
        "right_boundary_difference": np.abs(start_rates[2] - start_rates[3]),
        "clause_starts_at_overlap": left_boundary * start_rates[4],
        "clause_ends_at_cut": right_boundary * end_rates[5],
        "head_last_specificity": specificity[0],
        "tail_rest_last_specificity": specificity[1],
        "head_rest_first_specificity": specificity[2],
        "tail_first_specificity": specificity[3],
        "cut_specificity": specificity[5],
        "cut_after_pause": punctuation[5] == PAUSE,
        "cut_after_stop": punctuation[5] == STOP,
        "cut_after_question": punctuation[5] == QUESTION,
        "cut_after_symbol": shapes[5] & SYMBOL != 0,
        "capital_within_sentence": is_capitalized & (punctuation[5] <= PAUSE),
        "line_break_at_cut": shapes[3] & LINE_START != 0,
        "number_at_junction": (shapes[0] | shapes[3]) & NUMERIC != 0,
    }


def _compute_message_features(index: MessageIndex, layout: _Layout) -> Features:
    """Compare the two messages as wholes."""
    statistics = index.statistics
    messages, starts, _, _, ends = layout
    first_shapes, final_punctuation = index.shapes[starts], index.shapes[ends - 1] & PUNCTUATION_MASK
    is_question = final_punctuation == QUESTION
    first_ids, last_ids = index.get_word_ids(starts), index.get_word_ids(ends - 1)
    first_syntax_ids = statistics.syntax_ids[first_ids]
    distances = np.abs(messages[0] - messages[1]).astype(np.float32)
    distances[messages.max(0) >= index.message_count] = np.inf
    author_ids = index.author_ids[messages]
    is_same_author = (author_ids[0] == author_ids[1]) & (author_ids[0] != 0)
    proximity = np.exp(-distances / 30)
    return {
        "topic_similarity": _multiply_vectors(*index.topic_vectors.take(messages, 0).astype(np.float32)),
        "proximity": proximity,
        "same_author": is_same_author,
        "same_author_proximity": is_same_author * proximity,
        "same_first_word": first_ids[0] == first_ids[1],
        "first_word_similarity": _multiply_vectors(*statistics.right_vectors.take(first_syntax_ids, 0)),
        "first_word_start_rate": np.sqrt(statistics.start_rates[first_syntax_ids[0]]),
        "same_last_word": last_ids[0] == last_ids[1],
        "capitalization_differs": (first_shapes[0] ^ first_shapes[1]) & CAPITALIZED != 0,
        "only_first_is_question": is_question[0] & ~is_question[1],
        "only_second_is_question": is_question[1] & ~is_question[0],
        "both_are_questions": is_question[0] & is_question[1],
        "final_punctuation_differs": (final_punctuation[0] == 0) != (final_punctuation[1] == 0),
    }


def _compute_lexical_features(index: MessageIndex, layout: _Layout, word_ids: IntegerArray) -> Features:
    """Measure shared words and shared topics between the parts."""
    statistics = index.statistics
    head, tail_rest, head_rest, tail = word_ids
    specificity = statistics.specificity[word_ids]
    topicality = specificity * statistics.burstiness[word_ids]
    is_present = word_ids != 0

    def find_matches(first: IntegerArray, second: IntegerArray) -> NDArray[np.bool_]:
        matches: NDArray[np.bool_] = (first == second[:, None]).any(0) & (first != 0)
        return matches

    head_in_rest, tail_in_rest = find_matches(head, tail_rest), find_matches(tail, head_rest)
    repeated = find_matches(head, tail)
    head_confirmed, tail_confirmed = head_in_rest | repeated, tail_in_rest | find_matches(tail, head)
    head_novelty = np.sqrt((specificity[0] * ~head_confirmed).sum(0))
    tail_novelty = np.sqrt((specificity[3] * ~tail_confirmed).sum(0))
    part_lengths = np.maximum(is_present.sum(1), 1)
    head_share, tail_share = head_in_rest.sum(0) / part_lengths[0], tail_in_rest.sum(0) / part_lengths[3]
    shared_specificity = head_in_rest * specificity[0] + tail_in_rest * specificity[3]

    word_vectors = statistics.topic_vectors.take(statistics.topic_rows[word_ids], 0)
    vectors = np.einsum("pwn,pwnd->pnd", topicality, word_vectors)
    directions = normalize_vectors(vectors)
    side_similarity = _multiply_vectors(directions[0], directions[3])
    peaks = topicality.max(1)
    min_peak = np.minimum(peaks[0], peaks[3])

    # Whether the most topical word of each retained part occurs in the conversation around the other message.
    keyword_offsets = topicality[::3].argmax(1)[:, None]
    keywords = np.take_along_axis(word_ids[::3], keyword_offsets, 1)[:, 0]
    peak_specificity = specificity.max(1)
    surroundings = layout.overlap_ends[::-1, :, None] + np.arange(-_CONTEXT_RADIUS, _CONTEXT_RADIUS)
    is_nearby = (index.terms.take(surroundings, mode="clip") >> PUNCTUATION_BITS == keywords[..., None]).any(2)
    return {
        "head_share_in_rest": head_share,
        "tail_share_in_rest": tail_share,
        "max_share_in_rest": np.maximum(head_share, tail_share),
        "repeated_function_words": np.minimum((repeated * (specificity[0] == 0)).sum(0), 2),
        "repeated_specificity": np.sqrt((repeated * specificity[0]).sum(0)),
        "shared_specificity": np.sqrt(shared_specificity.sum(0)),
        "min_novelty": np.minimum(head_novelty, tail_novelty),
        "novelty_product": head_novelty * tail_novelty,
        "min_peak_specificity": np.minimum(peak_specificity[0], peak_specificity[3]),
        "min_peak_topicality": min_peak,
        "side_topic_similarity": side_similarity,
        "topic_conflict": np.sqrt(min_peak) * (1 - side_similarity),
        "head_topic_similarity": _multiply_vectors(directions[0], directions[1]),
        "tail_topic_similarity": _multiply_vectors(directions[2], directions[3]),
        "keyword_nearby": (is_nearby * np.sqrt(peak_specificity[::3])).max(0),
    }


def _compute_syntax_features(
    index: MessageIndex,
    splices: SplicePoints,
    terms: IntegerArray,
    incoming: IntegerArray,
    is_present: NDArray[np.bool_],
) -> Features:
    """Compare the syntactic classes of the parts, and rate the class pairs that the splice creates."""
    statistics = index.statistics
    punctuation = terms & PUNCTUATION_MASK
    outgoing = np.where(punctuation, punctuation, incoming)
    before = statistics.right_vectors.take(outgoing[:2], 0)
    after = statistics.left_vectors.take(incoming[2:], 0)
    decay = 0.7 ** np.arange(_WINDOW_LENGTH, dtype=np.float32)
    left_similarities, right_similarities = _multiply_vectors(*before), _multiply_vectors(*after)
    # Only the words of the clause that the overlap is in affect its grammar.
    in_clause = np.logical_and.accumulate(is_present[:2] & (punctuation[:2] == 0), axis=1)
    left_state = np.einsum("pwn,pwnd->pnd", in_clause * decay[:, None], before)
    right_state = np.einsum("pwn,pwnd->pnd", is_present[2:] * decay[:, None], after)
    left_distance = np.linalg.norm(left_state[0] - left_state[1], axis=1)
    right_distance = np.linalg.norm(right_state[0] - right_state[1], axis=1)
    clause_lengths = np.log1p(in_clause.sum(1))

    # Shape (head word, tail word, splice).
    reach = np.arange(MAX_CLASS_DISTANCE - 1)
    distances = np.minimum((reach[:, None] + reach)[..., None] + splices.overlaps, MAX_CLASS_DISTANCE - 1)
    head_classes = statistics.class_ids[outgoing[0, : len(reach), None]]
    cells = (distances * CLASS_COUNT + head_classes) * CLASS_COUNT + statistics.class_ids[incoming[3, : len(reach)]]
    pair_pmi = statistics.class_pmi.take(cells) * is_present[0, : len(reach), None] * is_present[3, : len(reach)]
    first_classes = statistics.class_ids[outgoing[1, : len(reach), None]]
    original_cells = cells + (first_classes.astype(int) - head_classes) * CLASS_COUNT
    original_pmi = (
        statistics.class_pmi.take(original_cells) * is_present[1, : len(reach), None] * is_present[3, : len(reach)]
    )
    return {
        "second_previous_similarity": left_similarities[1],
        "second_next_similarity": right_similarities[1],
        "previous_incoming_similarity": _multiply_vectors(*statistics.left_vectors.take(incoming[:2, 0], 0)),
        "next_outgoing_similarity": _multiply_vectors(*statistics.right_vectors.take(incoming[2:, 0], 0)),
        "left_state_distance": left_distance,
        "right_state_distance": right_distance,
        "min_state_distance": np.minimum(left_distance, right_distance),
        "head_clause_length": clause_lengths[0],
        "tail_rest_clause_length": clause_lengths[1],
        "head_has_stop": (punctuation[0] >= STOP).any(0),
        "head_has_pause": (punctuation[0] == PAUSE).any(0),
        "crossing_class_pmi": pair_pmi.sum((0, 1)),
        "worst_class_pmi": pair_pmi.min((0, 1)),
        "lost_class_pmi": np.maximum(original_pmi - pair_pmi, 0).sum((0, 1)),
    }


def _compute_ngram_features(index: MessageIndex, splices: SplicePoints) -> Features:
    """Count the n-grams at the cut."""
    cuts, resumes, terms = splices.cuts, splices.resumes, index.terms
    second_last, last, first, second = terms[cuts - 2], terms[cuts - 1], terms[resumes], terms[resumes + 1]
    boundary, overlap_start = np.zeros_like(last), terms[cuts - splices.overlaps]
    before_overlap = terms[cuts - splices.overlaps - 1]
    bigrams = index.count_ngrams(
        np.stack([last, second_last, first, before_overlap]), np.stack([first, last, second, overlap_start])
    )
    trigrams = index.count_ngrams(
        np.stack([second_last, last, second_last, boundary]),
        np.stack([last, first, last, first]),
        np.stack([first, second, boundary, second]),
    )
    log_bigrams, log_trigrams = np.log1p(bigrams), np.log1p(trigrams)
    return {
        "cut_bigram_count": log_bigrams[0],
        "head_bigram_count": log_bigrams[1],
        "tail_bigram_count": log_bigrams[2],
        "overlap_entry_bigram_count": log_bigrams[3],
        "cut_left_trigram_count": log_trigrams[0],
        "cut_right_trigram_count": log_trigrams[1],
        "head_bigram_end_rate": np.sqrt(trigrams[2] / (bigrams[1] + 1)),
        "tail_bigram_start_rate": np.sqrt(trigrams[3] / (bigrams[2] + 1)),
    }


def _multiply_vectors(first: FloatArray, second: FloatArray) -> FloatArray:
    products: FloatArray = np.einsum("...d,...d->...", first, second)
    return products
