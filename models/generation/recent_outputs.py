"""The recent outputs of one channel, for avoiding repetition."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.generation.message_table import hash_text, hash_words
from models.markov.ngram_counts import IntegerArray

MAX_SENTENCES = 1000
MAX_WORD_PAIRS = 10_000
MAX_RECENT_OUTPUTS_BYTES = 50 * MAX_SENTENCES + 8 * MAX_WORD_PAIRS + 2_000

# The target shares of a channel's replies that are common phrases, and that repeat a recent output.
_PHRASE_SHARE, _REPEAT_SHARE = 0.465, 0.15
# A surplus is bounded, so that a long period without phrases is not followed by a long period of only phrases.
_MIN_SURPLUS, _MAX_SURPLUS = -10.0, 25.0
_PAIR_HASH_MULTIPLIER = np.uint32(0x9E3779B1)


class RecentOutputs:
    """Hashes of the last sentences and word pairs. They hold no text.

    `phrase_surplus` and `repeat_surplus` count the replies of each kind in excess of its target share.
    """

    def __init__(self) -> None:
        self._sentence_hashes: deque[int] = deque(maxlen=MAX_SENTENCES)
        self._pair_hashes = self._sorted_pair_hashes = np.zeros(0, np.uint32)
        self.phrase_surplus = self.repeat_surplus = 0.0

    def count_reply(self, tokens: Sequence[str], *, is_phrase: bool) -> None:
        """Update the surpluses for a reply. Call it before `add_sentence`."""
        self.phrase_surplus = _clamp_surplus(self.phrase_surplus + is_phrase - _PHRASE_SHARE)
        self.repeat_surplus = _clamp_surplus(self.repeat_surplus + bool(self.get_recency(tokens)) - _REPEAT_SHARE)

    def add_sentence(self, tokens: Sequence[str]) -> None:
        """Record an output, and drop the oldest ones beyond the limits."""
        self._sentence_hashes.appendleft(hash_text(tokens))
        self._pair_hashes = np.concatenate([self._pair_hashes, hash_word_pairs(hash_words(tokens))])[-MAX_WORD_PAIRS:]
        self._sorted_pair_hashes = np.sort(self._pair_hashes)

    def get_recency(self, tokens: Sequence[str]) -> int:
        """Return 0 for a sentence that is not recorded, and `MAX_SENTENCES` for the latest one."""
        sentence_hash = hash_text(tokens)
        if sentence_hash not in self._sentence_hashes:
            return 0
        return MAX_SENTENCES - self._sentence_hashes.index(sentence_hash)

    def count_phrase_uses(self, text_hashes: NDArray[np.uint64]) -> IntegerArray:
        """Count the recorded outputs that have each of `text_hashes`."""
        return (text_hashes[:, None] == np.array(self._sentence_hashes, np.uint64)).sum(1)

    def count_pair_uses(self, word_hashes: NDArray[np.uint32]) -> IntegerArray:
        """Count the recorded uses of each pair of consecutive words along the first axis."""
        return count_occurrences(self._sorted_pair_hashes, hash_word_pairs(word_hashes))


def _clamp_surplus(surplus: float) -> float:
    return min(_MAX_SURPLUS, max(_MIN_SURPLUS, surplus))


def hash_word_pairs(word_hashes: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Hash each pair of consecutive words along the first axis."""
    return word_hashes[:-1] * _PAIR_HASH_MULTIPLIER ^ word_hashes[1:]


def count_occurrences(sorted_values: NDArray[np.uint32], values: NDArray[np.uint32]) -> IntegerArray:
    """Return how often each of `values` occurs in `sorted_values`."""
    return sorted_values.searchsorted(values, "right") - sorted_values.searchsorted(values)
