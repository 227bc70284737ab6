"""Format words and probabilities for a diagram or a table."""

import re
import unicodedata
from collections.abc import Callable

type WordFormatter = Callable[[str], str]

MAX_LABEL_LENGTH = 24

_STACKED_DIACRITICS = re.compile("([\u0300-\u036f]{2})[\u0300-\u036f]+")
_JOINERS = "\u200c\u200d"
_FLAG_TAGS = range(0xE0020, 0xE0080)
_PROBABILITY_PRECISION = 0.001


def sanitize_label(word: str) -> str:
    """Truncate `word`, and replace the characters that a terminal or a renderer would interpret."""
    word = _STACKED_DIACRITICS.sub(r"\1", word)
    label = "".join(map(_replace_control_character, word[:MAX_LABEL_LENGTH]))
    return label if len(word) <= MAX_LABEL_LENGTH else f"{label[:-1]}…"


def format_percentage(probability: float) -> str:
    """Round to a tenth of a percent, but never to 0% or 100%."""
    if 0 < probability < _PROBABILITY_PRECISION:
        return "<0.1%"
    return ">99.9%" if 1 - _PROBABILITY_PRECISION < probability < 1 else f"{round(probability * 100, 1):g}%"


def _replace_control_character(character: str) -> str:
    if character in _JOINERS or ord(character) in _FLAG_TAGS:
        return character
    is_control = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") or character in "\ufffe\uffff"
    return "\ufffd" if is_control else character
