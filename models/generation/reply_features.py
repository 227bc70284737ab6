"""The features that a reply is ranked by."""

import numpy as np
from numpy.typing import NDArray

from models.generation.message_index import FAMILIARITY, MessageIndex
from models.generation.ranking import Features
from models.generation.recent_outputs import count_occurrences, hash_word_pairs
from models.generation.replies import ReplyContext
from models.generation.splice_points import SplicePoints
from models.generation.splicer import get_message_bounds, get_word_positions
from models.generation.token_shapes import (
    CAPITALIZED,
    DELIMITER,
    NUMERIC,
    PAUSE,
    PUNCTUATION_BITS,
    PUNCTUATION_MASK,
    QUESTION,
    SYMBOL,
)
from models.generation.word_statistics import UNKNOWN_WORD_ID, FloatArray
from models.markov.ngram_counts import IntegerArray

_MIN_INTERJECTION_BREVITY = 0.25
_MAX_RARE_COUNT = 3


def compute_reply_features(
    index: MessageIndex,
    context: ReplyContext,
    splices: SplicePoints,
    splice_scores: FloatArray,
    is_phrase: NDArray[np.bool_],
) -> Features:
    """Describe how each of `splices` fits the prompt. A whole message is a splice whose tail is empty."""
    positions, is_word = get_word_positions(index, splices)
    word_ids, shapes = index.get_word_ids(positions), index.shapes[positions]
    word_counts = is_word.sum(0, dtype=np.float32)
    is_question = (shapes & PUNCTUATION_MASK == QUESTION).any(0)
    prompt_length = np.log1p(len(context.prompt_word_ids))
    prompt_specificity = index.statistics.specificity[context.prompt_word_ids].sum() ** 0.5
    return {
        **_compute_word_features(index, context, word_ids, word_counts),
        **_compute_source_features(index, context, splices, word_counts),
        **_compute_ngram_features(index, context, positions, is_word),
        "splice_score": np.clip(splice_scores, -3, 4),
        "is_phrase": is_phrase,
        "length": np.log(word_counts),
        "length_by_prompt_length": np.log(word_counts) * prompt_length,
        "phrase_by_prompt_length": is_phrase * prompt_length,
        "phrase_answers_question": is_phrase & context.is_question,
        "is_question": is_question,
        "question_answers_question": is_question & context.is_question,
        "has_number": (shapes & NUMERIC).any(0),
        "has_symbol": (shapes & SYMBOL).any(0),
        "has_delimiter": (shapes & DELIMITER).any(0),
        # These are equal for all replies to one prompt. They explain variance that would otherwise bias the rest.
        "prompt_length": np.full(len(splices), prompt_length),
        "prompt_is_question": np.full(len(splices), context.is_question),
        "prompt_specificity": np.full(len(splices), prompt_specificity),
    }


def _compute_word_features(
    index: MessageIndex, context: ReplyContext, word_ids: IntegerArray, word_counts: FloatArray
) -> Features:
    """Relate the words, of shape (word, reply), to the prompt and to the retrieved answers. Padding has word id 0."""
    statistics = index.statistics
    is_prompt_word = np.zeros(len(statistics.counts), bool)
    is_prompt_word[context.prompt_word_ids[context.prompt_word_ids > UNKNOWN_WORD_ID]] = True
    in_prompt, syntax_ids = is_prompt_word[word_ids], statistics.syntax_ids[word_ids].astype(np.intp)
    specificity = statistics.specificity[word_ids]
    topicality = specificity * statistics.burstiness[word_ids]
    close_lifts, lifts, first_lifts = context.word_lifts.take(word_ids, 1)
    answer_rates, brevity_rates = index.answer_rates[syntax_ids], index.brevity_rates[syntax_ids]
    # A specific word that neither the prompt nor the retrieved answers account for makes a reply miss the subject.
    positive_lifts = np.maximum(close_lifts, 0)
    is_foreign = ~in_prompt * np.exp(-2 * positive_lifts)
    topic_similarities = (statistics.topic_vectors @ context.topic_vector)[statistics.topic_rows[word_ids]]
    topic_distances = 1 - np.maximum(topic_similarities, 0)
    off_topic_weights = (topicality * is_foreign * topic_distances).sum(0)
    first_end_rates = statistics.end_rates[syntax_ids[0]]
    is_repeated = ((word_ids == word_ids[:, None]).sum(0) > 1) & (word_ids != 0)
    is_interjection = brevity_rates > _MIN_INTERJECTION_BREVITY
    opener_rates = index.opener_rates[syntax_ids]
    prompt_ids = statistics.syntax_ids[context.prompt_word_ids]
    prompt_opener_rate = index.opener_rates[prompt_ids].max(initial=0)
    prompt_answer_rate = index.answer_rates[prompt_ids].sum() / max(1, len(prompt_ids))
    prompt_brevity = index.brevity_rates[prompt_ids].max(initial=0)
    first_word_counts = index.first_word_counts[word_ids[0]]
    return {
        "max_opener_rate": opener_rates.max(0),
        "mean_opener_rate": opener_rates.sum(0) / word_counts,
        "opener_answers_opener": opener_rates.max(0) * prompt_opener_rate,
        "mean_opener_rate_by_prompt": opener_rates.sum(0) / word_counts * prompt_opener_rate,
        "brevity_answers_answer": brevity_rates.max(0) * prompt_answer_rate,
        "brevity_answers_brevity": brevity_rates.max(0) * prompt_brevity,
        "prompt_opener_rate": np.full(len(word_counts), prompt_opener_rate),
        "prompt_answer_rate": np.full(len(word_counts), prompt_answer_rate),
        "prompt_brevity": np.full(len(word_counts), prompt_brevity),
        "specificity": np.sqrt(specificity.sum(0)),
        "foreign_specificity": np.sqrt((specificity * is_foreign).sum(0)),
        "max_foreign_specificity": (specificity * is_foreign).max(0),
        "foreign_noun_weight": np.sqrt((specificity * is_foreign * ~is_interjection).sum(0)),
        "off_topic_weight": np.sqrt(off_topic_weights),
        "on_topic_weight": (topicality * topic_similarities).sum(0),
        "shared_specificity": np.sqrt((specificity * in_prompt).sum(0)),
        "shared_topicality": (topicality * in_prompt).max(0),
        "shared_word_share": in_prompt.sum(0) / word_counts,
        "repeats_first_word": word_ids[0] == (context.prompt_word_ids[0] if len(context.prompt_word_ids) else 0),
        "repeats_word": is_repeated.any(0),
        "repeats_interjection": (is_repeated & is_interjection).any(0),
        "extra_interjections": np.maximum(is_interjection.sum(0) - 2, 0),
        "rare_word_count": np.minimum((statistics.counts[word_ids] <= _MAX_RARE_COUNT).sum(0), 2),
        "mean_close_lift": close_lifts.sum(0) / word_counts,
        "max_close_lift": close_lifts.max(0),
        "mean_lift": lifts.sum(0) / word_counts,
        "min_lift": lifts.min(0),
        "max_lift": lifts.max(0),
        "first_word_close_lift": close_lifts[0],
        "first_word_lift": first_lifts[0],
        "first_word_frequency": np.log((first_word_counts + 1) / index.message_count),
        "first_word_end_rate": first_end_rates,
        "interjection_answers_question": first_end_rates * context.is_question,
        "mean_answer_rate": answer_rates.sum(0) / word_counts,
        "min_answer_rate": answer_rates.min(0),
        "max_answer_rate": answer_rates.max(0),
        "first_word_answer_rate": answer_rates[0],
        "mean_brevity": brevity_rates.sum(0) / word_counts,
        "min_brevity": brevity_rates.min(0),
        "first_word_brevity": brevity_rates[0],
        "brevity_answers_question": brevity_rates.sum(0) / word_counts * context.is_question,
    }


def _compute_ngram_features(
    index: MessageIndex, context: ReplyContext, positions: IntegerArray, is_word: NDArray[np.bool_]
) -> Features:
    """Measure how usual the reply's n-grams are, in all messages and in the retrieved answers."""
    terms = np.pad(index.terms[positions], ((1, 1), (0, 0)))
    trigram_counts = np.zeros(is_word.shape, np.float32)
    trigram_counts[is_word] = index.count_ngrams(terms[:-2][is_word], terms[1:-1][is_word], terms[2:][is_word])
    log_counts, word_counts = np.log1p(trigram_counts), is_word.sum(0)
    pair_counts = count_occurrences(context.pair_hashes, hash_word_pairs(index.get_word_hashes(positions)))
    pair_counts = pair_counts * is_word[1:]
    pair_counts = np.maximum(pair_counts, 1)
    log_pair_counts = np.log(pair_counts)
    return {
        "mean_trigram_count": log_counts.sum(0) / word_counts,
        "min_trigram_count": log_counts.min(0, where=is_word, initial=6),
        "first_trigram_count": log_counts[0],
        "last_trigram_count": log_counts[word_counts - 1, np.arange(len(word_counts))],
        "repeated_trigram_share": (trigram_counts > 1).sum(0) / word_counts,
        "mean_answer_pair_count": log_pair_counts.sum(0) / np.maximum(word_counts - 1, 1),
        "answer_pair_share": (log_pair_counts > 0).sum(0) / np.maximum(word_counts - 1, 1),
    }


def _compute_source_features(
    index: MessageIndex, context: ReplyContext, splices: SplicePoints, word_counts: FloatArray
) -> Features:
    """Describe the two source messages: whether they answered similar prompts, and how much of them is retained."""
    starts, ends = get_message_bounds(index, splices)
    messages = index.message_indices[np.stack([splices.cuts, splices.resumes])]
    has_tail = splices.resumes < ends
    retained_counts = np.stack([splices.cuts - starts, (ends - splices.resumes + splices.overlaps) * has_tail])
    retained_shares = retained_counts / (index.ends[messages] - index.starts[messages])
    similarities, confidences = np.minimum(context.similarities[messages], 1.5), context.confidences[messages]
    weights = retained_counts / retained_counts.sum(0)
    familiarity = (
        index.sum_spans(starts, splices.cuts)[FAMILIARITY] + index.sum_spans(splices.resumes, ends)[FAMILIARITY]
    )
    is_join = (splices.overlaps == 0) & has_tail
    cut_terms = index.terms[np.stack([splices.cuts - 1, splices.resumes])]
    syntax_ids = index.statistics.syntax_ids[cut_terms >> PUNCTUATION_BITS]
    is_phrase_part = index.is_common_phrase[messages] & (retained_shares == 1) & has_tail
    return {
        "familiarity": familiarity / word_counts,
        "is_whole_message": ~has_tail,
        "is_clause_join": is_join,
        "tail_first_brevity": index.brevity_rates[syntax_ids[1]],
        "joins_interjections": is_join * np.maximum(index.brevity_rates[syntax_ids], 0).prod(0),
        "capital_within_sentence": is_join
        & (index.shapes[splices.resumes] & CAPITALIZED != 0)
        & (index.shapes[splices.cuts - 1] & PUNCTUATION_MASK <= PAUSE),
        "join_has_punctuation": is_join & (index.shapes[splices.cuts - 1] & PUNCTUATION_MASK != 0),
        "cut_bigram_count": np.log1p(index.count_ngrams(*cut_terms)) * has_tail,
        "cut_specificity": index.statistics.specificity[cut_terms[0] >> PUNCTUATION_BITS] * has_tail,
        "head_is_phrase": is_phrase_part[0],
        "tail_is_phrase": is_phrase_part[1],
        "head_similarity": similarities[0],
        "tail_similarity": similarities[1],
        "mean_similarity": (weights * similarities).sum(0),
        "mean_relative_similarity": (weights * similarities).sum(0) / (context.similarities.max() + 1e-3),
        "mean_confidence": (weights * confidences).sum(0),
        "mean_support": (weights * similarities * confidences * retained_shares).sum(0),
        "mean_retained_share": (weights * retained_shares).sum(0),
        "longest_run_share": retained_counts.max(0) / word_counts,
    }
