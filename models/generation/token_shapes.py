"""Surface properties of tokens (punctuation, case, spacing), encoded as bit flags."""

import re
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.text.tokens import NO_SPACE_MARKER

# The low two bits hold the class of the trailing punctuation.
PUNCTUATION_BITS = 2
PUNCTUATION_MASK = 3
PAUSE, STOP, QUESTION = 1, 2, 3
CAPITALIZED = 1 << 2
SYMBOL = 1 << 3
NUMERIC = 1 << 4
UNSPACED = 1 << 5
LINE_START = 1 << 6
DELIMITER = 1 << 7
MENTION = 1 << 8

SUFFIX_CLASS_COUNT = 251

_PUNCTUATION_CLASSES = frozendict(
    {
        **dict.fromkeys(",;:，、；：،؛", PAUSE),
        **dict.fromkeys(".!…。！।۔", STOP),
        **dict.fromkeys("?？؟", QUESTION),
    }
)
_CLOSING_CHARACTERS = ")]}\"'”’»」』）*_"
_TRAILING_CHARACTERS = _CLOSING_CHARACTERS + "".join(_PUNCTUATION_CLASSES)
_EMOJI = re.compile(r"<a?:\w+:\d+>|:\w+:|[:;=][-']?[DPpO3]")
_DELIMITER = re.compile(r"""[][(){}"`*“”«»（）「」《》]""")
_MENTION = re.compile(r"<@[!&]?\d|@\w")


def compute_shapes(tokens: Sequence[str]) -> NDArray[np.uint16]:
    """Return the flags of each token."""
    return np.array(
        [CAPITALIZED * token[0].isupper() if token.isalpha() else _compute_shape(token) for token in tokens], np.uint16
    )


def compute_suffix_classes(tokens: Sequence[str]) -> NDArray[np.uint16]:
    """Hash the last two characters of each token. In most languages they indicate the part of speech of a rare word."""
    suffixes = [token.rstrip(_TRAILING_CHARACTERS)[-2:] for token in tokens]
    classes = {suffix: zlib.crc32(suffix.lower().encode()) % SUFFIX_CLASS_COUNT for suffix in set(suffixes)}
    return np.array(list(map(classes.__getitem__, suffixes)), np.uint16)


def _compute_shape(token: str) -> int:
    word = token.lstrip()
    shape = UNSPACED if token[0] == NO_SPACE_MARKER else LINE_START if token[0] == "\n" else 0
    if word.isalpha():
        return shape | CAPITALIZED * word[0].isupper()
    if word[:-1].isalpha() and word[-1] in _PUNCTUATION_CLASSES:
        return shape | CAPITALIZED * word[0].isupper() | _PUNCTUATION_CLASSES[word[-1]]
    if _EMOJI.fullmatch(word):
        return shape | SYMBOL
    shape |= _PUNCTUATION_CLASSES.get(word.rstrip(_CLOSING_CHARACTERS)[-1:], 0)
    if not any(map(str.isalnum, word)):
        return shape | SYMBOL
    return (
        shape
        | CAPITALIZED * word[0].isupper()
        | NUMERIC * word[0].isdigit()
        | DELIMITER * bool(_DELIMITER.search(word))
        | MENTION * bool(_MENTION.match(word))
    )
