from collections import defaultdict
from itertools import count
from random import Random

import numpy as np
import pytest

from models.markov.grouped_batches import GroupedBatchBuilder
from models.message import Message
from models.text.tokens import compute_lookup_key, pack_tokens


def decode_batch(batch):
    assert batch.lookup_keys.tolist() == list(map(compute_lookup_key, batch.vocabulary))
    assert len(set(batch.vocabulary)) == len(batch.vocabulary) == len(np.unique(batch.token_indices))
    token_indices = np.split(batch.token_indices, batch.lengths.cumsum()[:-1])
    tokens = [[batch.vocabulary[index] for index in indices] for indices in token_indices]
    return list(zip(batch.metadata["message_id"].tolist(), tokens, strict=True))


@pytest.mark.parametrize("group_count", [1, 3, 100])
def test_batches_contain_each_message_once_in_its_group_and_order(group_count, monkeypatch):
    monkeypatch.setattr("models.markov.batch.MAX_VOCABULARY_SIZE", 60)
    monkeypatch.setattr("models.markov.grouped_batches._MAX_BUFFER_BYTES", 40_000)
    rng, builder = Random(1), GroupedBatchBuilder(max_messages=30)
    expected, batches, message_ids = defaultdict(list), [], count(1)
    for _ in range(25):
        messages = [Message("", next(message_ids)) for _ in range(rng.randrange(80))]
        group_keys = [int(group_count * rng.random() ** 3) for _ in messages]
        token_lists = [[f"word{rng.randrange(200)}" for _ in range(rng.randint(1, 6))] for _ in messages]
        for group_key, message, tokens in zip(group_keys, messages, token_lists, strict=True):
            expected[group_key].append((message.message_id, tokens))
        batches += builder.add_messages(group_keys, messages, list(map(pack_tokens, token_lists)))
    batches += builder.build_batches()

    actual = defaultdict(list)
    for group_key, batch in batches:
        assert 0 < len(batch) <= 30
        assert len(batch.vocabulary) <= 60
        actual[group_key] += decode_batch(batch)
    assert actual == expected
    assert not list(builder.build_batches())
