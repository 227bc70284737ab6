from collections import Counter, defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.markov.ngram_counts import END, NGRAM_SIZE, START, count_ngrams, merge_counts, negate_counts

# These ids differ in the high byte, the low byte and the sign bit.
MESSAGES = st.lists(st.lists(st.sampled_from([2, 3, 256, 0x8000, 0xFFFF]), min_size=1, max_size=9), max_size=12)


def count_messages(messages, first_index=0):
    token_ids = np.array([token_id for message in messages for token_id in message], np.uint16)
    return count_ngrams(token_ids, np.array(list(map(len, messages)), np.int32), np.arange(len(messages)) + first_index)


@given(MESSAGES)
def test_rows_equal_a_naive_count(messages):
    first_index = 2**16 - len(messages)
    counts, index_xors = Counter(), defaultdict(int)
    for message_index, message in enumerate(messages, first_index):
        padded = (START, *message, *[END] * NGRAM_SIZE)
        for start in range(len(message) + 1):
            counts[padded[start : start + NGRAM_SIZE]] += 1
            index_xors[padded[start : start + NGRAM_SIZE]] ^= message_index
    rows = count_messages(messages, first_index)
    actual = [(tuple(token_ids), count, index_xor) for token_ids, count, index_xor in rows.tolist()]
    assert actual == [(ngram, counts[ngram], index_xors[ngram]) for ngram in sorted(counts)]


@given(MESSAGES, MESSAGES)
def test_merging_adds_counts_and_negation_removes_them(first_messages, second_messages):
    rows, delta = count_messages(first_messages), count_messages(second_messages, len(first_messages))
    merged = merge_counts(rows, delta)
    assert merged.tobytes() == count_messages(first_messages + second_messages).tobytes()
    assert merge_counts(merged, negate_counts(delta)).tobytes() == rows.tobytes()
