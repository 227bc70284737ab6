"""Many texts as one byte string, so that a pre-test is one NumPy pass over all of them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

type Offsets = NDArray[np.intp]

# Lets a 64-bit integer be read at the offset of any character.
_PADDING = " " * 8


class JoinedTexts:
    """`data` has the texts in lower case between spaces, with one byte per character and "?" for any but ASCII."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.data = " ".join(["", *texts, _PADDING]).encode("ascii", "replace").lower()
        # The offset of each text, followed by that of the padding.
        self.text_offsets: Offsets = (np.array([0, *map(len, texts)]) + 1).cumsum()

    def find_runs(self, characters: str) -> tuple[Offsets, Offsets]:
        """Return the start and end offsets of the maximal runs of `characters`, which must not include the space."""
        is_member = self._mark_characters(characters)
        boundaries = (is_member[1:] != is_member[:-1]).nonzero()[0] + 1
        return boundaries[::2], boundaries[1::2]

    def count_characters(self, characters: str) -> Offsets:
        """Return how many of `characters` each text has."""
        preceding_counts = self._mark_characters(characters).nonzero()[0].searchsorted(self.text_offsets)
        return preceding_counts[1:] - preceding_counts[:-1]

    def find_texts_with_pairs(self, pairs: frozenset[str]) -> set[int]:
        """Return the indices of the texts in which one of `pairs` of characters begins."""
        pair_codes = np.ndarray(len(self.data) - 1, "<u2", self.data, strides=(1,))
        return set(self.get_text_indices(_build_pair_table(pairs).take(pair_codes).nonzero()[0]).tolist())

    def get_text_indices(self, offsets: Offsets) -> Offsets:
        """Return the index of the text at each of `offsets`."""
        return self.text_offsets.searchsorted(offsets, "right") - 1

    def _mark_characters(self, characters: str) -> NDArray[np.bool_]:
        return np.frombuffer(self.data.translate(_build_membership_table(characters)), bool)


@lru_cache(maxsize=8)
def _build_membership_table(characters: str) -> bytes:
    return bytes(chr(byte) in characters for byte in range(256))


@lru_cache(maxsize=8)
def _build_pair_table(pairs: frozenset[str]) -> NDArray[np.bool_]:
    table = np.zeros(2**16, bool)
    table[np.frombuffer("".join(pairs).encode("ascii"), "<u2")] = True
    return table
