"""Checks that run only at the occurrences of a keyword, so that their cost does not depend on the text's length."""

import string
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.text.secrets.joined_texts import JoinedTexts, Offsets

_PREFIX_SIZE = 8
_PREFIX_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_PREFIX_SIZE + 1)], np.uint64)
_HASH_BITS = 18
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15


class KeywordRule(NamedTuple):
    """`check(text, start, end)` returns whether there is a secret around the keyword at `text[start:end]`.

    A keyword is a whole run of ASCII letters, in any case.
    """

    keywords: Iterable[str]
    check: Callable[[str, int, int], object]
    requires_digit: bool = False


class KeywordIndex:
    """Maps each keyword to the rules that it triggers. A table of hashes rules out nearly every other word."""

    def __init__(self, rules: Iterable[KeywordRule]) -> None:
        self._rules: dict[bytes, list[KeywordRule]] = {}
        self._is_keyword = np.zeros(1 << _HASH_BITS, bool)
        self._applies_without_digit = np.zeros(1 << _HASH_BITS, bool)
        for rule in rules:
            keywords = list(rule.keywords)
            for keyword in keywords:
                self._rules.setdefault(keyword.encode(), []).append(rule)
            *_, hashes = _hash_words(JoinedTexts(keywords))
            self._is_keyword[hashes] = True
            self._applies_without_digit[hashes] |= not rule.requires_digit

    def apply_rules(self, joined: JoinedTexts, has_digit: NDArray[np.bool_]) -> set[int]:
        """Return the indices of the texts in which a rule matches at an occurrence of its keyword."""
        starts, ends, hashes = _hash_words(joined)
        words = self._is_keyword.take(hashes).nonzero()[0]
        indices = joined.get_text_indices(starts[words])
        is_candidate = has_digit[indices] | self._applies_without_digit[hashes[words]]
        words, indices = words[is_candidate], indices[is_candidate]
        columns = (indices, has_digit[indices], joined.text_offsets[indices], starts[words], ends[words])
        matched_indices: set[int] = set()
        for index, text_has_digit, offset, start, end in zip(*(column.tolist() for column in columns), strict=True):
            for rule in self._rules.get(joined.data[start:end], ()):
                is_applicable = index not in matched_indices and (text_has_digit or not rule.requires_digit)
                if is_applicable and rule.check(joined.texts[index], start - offset, end - offset):
                    matched_indices.add(index)
        return matched_indices


def _hash_words(joined: JoinedTexts) -> tuple[Offsets, Offsets, NDArray[np.int64]]:
    """Return the start and end offsets of each run of letters, and a hash of its first `_PREFIX_SIZE` letters."""
    starts, ends = joined.find_runs(string.ascii_lowercase)
    hashes = np.ndarray(len(joined.data) - _PREFIX_SIZE + 1, "<u8", joined.data, strides=(1,))[starts]
    hashes &= _PREFIX_MASKS.take(ends - starts, mode="clip")
    hashes *= _HASH_MULTIPLIER
    hashes >>= 64 - _HASH_BITS
    return starts, ends, hashes.astype(np.int64)
