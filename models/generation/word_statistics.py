"""Distributional statistics of a voice's words: specificity, topic vectors and syntactic classes.

Everything is estimated from the indexed messages alone, so it applies to any language and holds no text.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.generation.token_shapes import PUNCTUATION_MASK, SUFFIX_CLASS_COUNT
from models.markov.ngram_counts import IntegerArray

type FloatArray = NDArray[np.float32]

BOUNDARY_WORD_ID, UNKNOWN_WORD_ID, FIRST_WORD_ID = 0, 1, 2
MAX_CLASS_DISTANCE = 5

# Syntax ids: 0 is a message boundary, 1 to 3 are the punctuation classes, then frequent words, then suffix classes.
_FIRST_WORD_SYNTAX_ID = PUNCTUATION_MASK + 1
_MAX_FREQUENT_WORDS = 2000
_MIN_FREQUENT_WORD_COUNT = 4
_CONTEXT_COUNT = 72
_SYNTAX_DIMENSIONS = 12
_CLUSTER_COUNT = 24
_CLUSTER_ITERATIONS = 3
CLASS_COUNT = _CONTEXT_COUNT + _CLUSTER_COUNT

_TOPIC_DIMENSIONS = 12
_TOPIC_ITERATIONS = 2
_MIN_TOPIC_SPECIFICITY = 0.25
# A word with this relative frequency has specificity 0; one that is 100 times rarer has specificity 1.
_FUNCTION_WORD_FREQUENCY = 0.003
_BURST_DISTANCE = 250
_PRIOR_BURSTINESS = 0.3


@dataclass(frozen=True)
class WordStatistics:
    """Lookup tables. Their comments name the id that indexes them."""

    # By word id.
    counts: NDArray[np.int32]
    specificity: FloatArray
    burstiness: FloatArray
    syntax_ids: NDArray[np.uint16]
    topic_rows: NDArray[np.int32]
    # By topic row. Row 0 is the zero vector.
    topic_vectors: FloatArray
    # By syntax id. A rate is the probability that the word starts, or ends, a clause.
    left_vectors: FloatArray
    right_vectors: FloatArray
    start_rates: FloatArray
    end_rates: FloatArray
    class_ids: NDArray[np.uint8]
    # By distance minus 1, first class id and second class id.
    class_pmi: FloatArray


def compute_word_statistics(
    word_ids: IntegerArray,
    shapes: IntegerArray,
    message_indices: IntegerArray,
    document_ids: IntegerArray,
    suffix_classes: IntegerArray,
) -> WordStatistics:
    """Compute the tables from per-position arrays, `document_ids` by message and `suffix_classes` by word id."""
    counts = np.bincount(word_ids, minlength=len(suffix_classes)).astype(np.int32)
    frequencies = np.maximum(counts, 1) / len(word_ids)
    rarity = np.log(_FUNCTION_WORD_FREQUENCY / frequencies) / np.log(100)
    specificity = np.clip(rarity, 0, 1).astype(np.float32)
    specificity[BOUNDARY_WORD_ID] = 0

    syntax_ids = _assign_syntax_ids(counts, suffix_classes)
    incoming = syntax_ids[word_ids]
    punctuation = shapes & PUNCTUATION_MASK
    outgoing = np.where(punctuation, punctuation, incoming)
    # A word's trailing punctuation is its right context.
    left_counts = _count_contexts(incoming[1:], outgoing[:-1])
    right_contexts = np.where(punctuation[:-1], punctuation[:-1], incoming[1:])
    right_counts = _count_contexts(incoming[:-1], right_contexts)
    left_vectors, right_vectors = _embed_contexts(left_counts), _embed_contexts(right_counts)
    class_ids = _assign_class_ids(np.hstack([left_vectors, right_vectors]))

    specific_positions = np.flatnonzero((specificity > 0)[word_ids])
    specific_word_ids, specific_messages = word_ids[specific_positions], message_indices[specific_positions]
    topic_rows, topic_vectors = _embed_topics(specific_word_ids, document_ids[specific_messages], counts, specificity)
    return WordStatistics(
        counts=counts,
        specificity=specificity,
        burstiness=_compute_burstiness(specific_word_ids, specific_positions, message_indices, counts),
        syntax_ids=syntax_ids,
        topic_rows=topic_rows,
        topic_vectors=topic_vectors,
        left_vectors=left_vectors,
        right_vectors=right_vectors,
        start_rates=_compute_boundary_rates(left_counts),
        end_rates=_compute_boundary_rates(right_counts),
        class_ids=class_ids,
        class_pmi=_compute_class_pmi(class_ids[outgoing], class_ids[incoming], message_indices),
    )


def normalize_vectors(vectors: FloatArray) -> FloatArray:
    """Scale the vectors along the last axis to unit length. Zero vectors stay zero."""
    norms: FloatArray = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    return vectors / (norms[..., None] + np.float32(1e-6))


def list_distinct_pairs(
    firsts: IntegerArray, seconds: IntegerArray, second_limit: int
) -> tuple[IntegerArray, IntegerArray]:
    """Return the distinct pairs of two parallel arrays, sorted. Each of `seconds` is below `second_limit`."""
    cells = firsts.astype(np.int64) * second_limit + seconds
    cells.sort()
    is_new = np.diff(cells, prepend=-1) != 0
    cells = cells[is_new]
    return cells // second_limit, cells % second_limit


def _assign_syntax_ids(counts: IntegerArray, suffix_classes: IntegerArray) -> NDArray[np.uint16]:
    """Give each frequent word its own id, by descending count. Rare words share the id of their suffix class."""
    syntax_ids = (_FIRST_WORD_SYNTAX_ID + _MAX_FREQUENT_WORDS + suffix_classes).astype(np.uint16)
    frequent = np.flatnonzero(counts[FIRST_WORD_ID:] >= _MIN_FREQUENT_WORD_COUNT) + FIRST_WORD_ID
    frequent = frequent[np.argsort(-counts[frequent], kind="stable")[:_MAX_FREQUENT_WORDS]]
    syntax_ids[frequent] = _FIRST_WORD_SYNTAX_ID + np.arange(len(frequent))
    syntax_ids[BOUNDARY_WORD_ID] = 0
    return syntax_ids


def _count_contexts(syntax_ids: IntegerArray, context_ids: IntegerArray) -> FloatArray:
    """Count the neighbours of each syntax id. The last column pools all but the most frequent contexts."""
    row_count = _FIRST_WORD_SYNTAX_ID + _MAX_FREQUENT_WORDS + SUFFIX_CLASS_COUNT
    cells = syntax_ids.astype(np.int32) * (_CONTEXT_COUNT + 1) + np.minimum(context_ids, _CONTEXT_COUNT)
    return np.bincount(cells, minlength=row_count * (_CONTEXT_COUNT + 1)).reshape(row_count, -1).astype(np.float32)


def _embed_contexts(context_counts: FloatArray) -> FloatArray:
    """Project the context distributions onto their principal components (Hellinger PCA)."""
    totals = context_counts.sum(1, keepdims=True)
    roots = np.sqrt(context_counts / np.maximum(totals, 1))
    weights = np.log1p(totals)
    roots -= (roots * weights).sum(0) / weights.sum()
    roots *= totals > 0
    _, components = np.linalg.eigh((roots * weights).T @ roots)
    return normalize_vectors(roots @ components[:, -_SYNTAX_DIMENSIONS:])


def _compute_boundary_rates(context_counts: FloatArray) -> FloatArray:
    boundary_counts, totals = context_counts[:, :_FIRST_WORD_SYNTAX_ID].sum(1), context_counts.sum(1)
    overall_rate = boundary_counts[_FIRST_WORD_SYNTAX_ID:].sum() / totals[_FIRST_WORD_SYNTAX_ID:].sum()
    rates: FloatArray = (boundary_counts + 2 * overall_rate) / (totals + 2)
    rates[:_FIRST_WORD_SYNTAX_ID] = 1
    return rates


def _assign_class_ids(vectors: FloatArray) -> NDArray[np.uint8]:
    """Give the most frequent syntax ids a class each, and cluster the others by spherical k-means."""
    clustered = vectors[_CONTEXT_COUNT:]
    used = np.flatnonzero(clustered.any(1))
    centroids = clustered[np.resize(used, _CLUSTER_COUNT)]
    for _ in range(_CLUSTER_ITERATIONS):
        cluster_ids = (clustered @ centroids.T).argmax(1)
        centroids = normalize_vectors((cluster_ids == np.arange(_CLUSTER_COUNT)[:, None]) @ clustered)
    return np.concatenate([np.arange(_CONTEXT_COUNT), _CONTEXT_COUNT + cluster_ids]).astype(np.uint8)


def _compute_class_pmi(outgoing: IntegerArray, incoming: IntegerArray, message_indices: IntegerArray) -> FloatArray:
    """Return the smoothed pointwise mutual information of two classes at each distance within a message."""
    rows = outgoing.astype(np.uint16) * np.uint16(CLASS_COUNT)
    tables = np.zeros((MAX_CLASS_DISTANCE, CLASS_COUNT, CLASS_COUNT), np.float32)
    for distance, table in enumerate(tables, 1):
        cells = (rows[:-distance] + incoming[distance:])[message_indices[:-distance] == message_indices[distance:]]
        observed = np.bincount(cells, minlength=table.size).reshape(table.shape)
        expected = np.outer(observed.sum(1), observed.sum(0)) / max(1, len(cells))
        table[:] = np.log((observed + 1) / (expected + 1))
    return tables


def _compute_burstiness(
    word_ids: IntegerArray, positions: IntegerArray, message_indices: IntegerArray, counts: IntegerArray
) -> FloatArray:
    """Return how much more often than chance a word recurs in a nearby message. Topic words do; fillers do not."""
    keys = np.sort(word_ids.astype(np.int64) << 32 | positions)
    messages = message_indices[keys & 0xFFFFFFFF]
    recurs = (np.diff(keys) < _BURST_DISTANCE) & (np.diff(messages) != 0)
    observed = np.bincount(keys[1:][recurs] >> 32, minlength=len(counts))
    repeat_counts = np.maximum(counts - 1, 0)
    chance = 1 - np.exp(-_BURST_DISTANCE / len(message_indices) * repeat_counts)
    excess = (observed - chance * repeat_counts + 2 * _PRIOR_BURSTINESS) / (repeat_counts + 2)
    burstiness: FloatArray = np.clip(excess, 0, 1).astype(np.float32)
    return burstiness


def _embed_topics(
    word_ids: IntegerArray, document_ids: IntegerArray, counts: IntegerArray, specificity: FloatArray
) -> tuple[NDArray[np.int32], FloatArray]:
    """Return each word's topic row and the rows' vectors: latent semantic analysis by subspace iteration."""
    is_topical = (specificity >= _MIN_TOPIC_SPECIFICITY) & (counts > 1)
    topic_rows = (is_topical.cumsum() * is_topical).astype(np.int32)
    row_count = int(is_topical.sum()) + 1
    if row_count <= _TOPIC_DIMENSIONS:
        return topic_rows, np.zeros((row_count, _TOPIC_DIMENSIONS), np.float32)
    selected = is_topical[word_ids]
    documents, rows = list_distinct_pairs(document_ids[selected], topic_rows[word_ids][selected], row_count)
    row_degrees = np.bincount(rows, minlength=row_count)
    row_scales = 1 / np.sqrt(row_degrees + 3)
    document_scales = 1 / (np.bincount(documents) + 5)
    # The first vector converges to the trivial eigenvector, which is dropped.
    basis = np.random.default_rng(0).standard_normal((_TOPIC_DIMENSIONS + 1, row_count))
    basis[0] = 1
    basis *= np.sqrt(row_degrees)
    for _ in range(_TOPIC_ITERATIONS):
        for vector in basis:
            document_values = np.bincount(documents, (vector * row_scales)[rows]) * document_scales
            vector[:] = np.bincount(rows, document_values[documents], row_count) * row_scales
        trivial = basis[0] / np.linalg.norm(basis[0])
        basis[1:] -= np.outer(basis[1:] @ trivial, trivial)
    return topic_rows, normalize_vectors(np.ascontiguousarray(basis[1:].T, np.float32))
