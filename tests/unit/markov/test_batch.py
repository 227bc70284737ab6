import numpy as np
import pytest

from models.markov.batch import build_batch, extract_metadata
from models.markov.ngram_counts import MAX_SEGMENT_TOKENS, MAX_VOCABULARY_SIZE
from models.message import Message, timestamp_to_snowflake


@pytest.mark.parametrize("are_tokens_distinct", [True, False])
def test_batch_ends_when_the_next_message_may_not_fit(are_tokens_distinct):
    message_length = 700
    token_lists = [
        [f"{number}x{index}" for index in range(message_length)] for number in range(100 if are_tokens_distinct else 1)
    ] * 1200
    batch = build_batch(extract_metadata([Message("")] * len(token_lists)), token_lists)
    assert len(batch.metadata) == len(batch) == len(batch.token_indices) / message_length
    capacity = (
        MAX_VOCABULARY_SIZE - len(batch.vocabulary)
        if are_tokens_distinct
        else MAX_SEGMENT_TOKENS - len(batch.token_indices)
    )
    assert 0 <= capacity < message_length


def test_selection_keeps_no_token_of_other_messages():
    messages = [Message("", 1), Message("", timestamp_to_snowflake(1_700_000_000))]
    batch = build_batch(extract_metadata(messages), [["shared", "removed"], ["retained", "shared"]])
    batch = batch.select_by_mask(np.array([False, True]))
    assert [batch.vocabulary[index] for index in batch.token_indices] == ["retained", "shared"]
    assert len(batch.vocabulary) == len(batch.lookup_keys) == 2
    assert batch.metadata["timestamp"].tolist() == [1_700_000_000]
