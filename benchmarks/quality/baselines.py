"""What generated sentences are compared with: real messages and markovify's sentences of the same lengths."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice

lazy import markovify

from benchmarks.quality.metrics import Words
from models.errors import UserError
from models.storage.messages import StoredMessage
from models.text.tokens import HOLE_TOKEN, join_tokens

_MAX_WALKS_PER_SENTENCE = 2000


def sample_real_texts(messages: Sequence[StoredMessage], lengths: Counter[int], rng: random.Random) -> list[str]:
    """Draw messages of the given `lengths`, without replacement while there are enough."""
    texts: list[str] = []
    for length, count in lengths.items():
        matches = [join_tokens(message.tokens) for message in messages if len(message.tokens) == length]
        rng.shuffle(matches)
        texts += islice(cycle([text for text in matches if HOLE_TOKEN not in text]), count)
    return texts


def generate_markovify_sentences(messages: Sequence[Words], lengths: Counter[int], seed: int) -> list[Words]:
    """Return sentences of the given `lengths` from markovify, at its default order and overlap limit."""
    # markovify draws from the global generator.
    random.seed(seed)
    model = markovify.Text(None, parsed_sentences=list(map(list, messages))).compile()
    missing = lengths.copy()
    sentences: list[Words] = []
    for _ in range(_MAX_WALKS_PER_SENTENCE * lengths.total()):
        words = model.chain.walk()
        if missing[len(words)] and model.test_sentence_output(words, 0.7, 15):
            sentences.append(tuple(words))
            missing[len(words)] -= 1
            if not missing.total():
                return sentences
    raise UserError("markovify finds too few new sentences to compare with. Use a larger corpus.")
