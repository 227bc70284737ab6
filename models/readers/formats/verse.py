"""Poems and lyrics. One message is a stanza, with its line breaks."""

from collections.abc import Iterator
from statistics import median

from models.readers.document import Document, FileMessage
from models.readers.format_spec import FormatSpec
from models.readers.paragraphs import split_paragraphs
from models.readers.peekable_text import PeekableText

_MAX_MEDIAN_LINE_LENGTH = 70
_STANZA_LINE_COUNTS = range(2, 25)
_MIN_STANZA_LINE_FRACTION = 0.7
_MIN_PUNCTUATED_LINE_FRACTION = 1 / 8
_MIN_IRREGULAR_STANZA_COUNT = 4


def _detect_verse(text: PeekableText) -> bool:
    """Return whether most lines are short and grouped in stanzas."""
    paragraphs = list(split_paragraphs(text.sample_lines))
    stanzas = [paragraph for paragraph in paragraphs if len(paragraph) in _STANZA_LINE_COUNTS]
    lines = [line.strip() for stanza in stanzas for line in stanza]
    if len(paragraphs) <= 1 or len(lines) < _MIN_STANZA_LINE_FRACTION * sum(map(len, paragraphs)):
        return False
    if median(map(len, lines)) > _MAX_MEDIAN_LINE_LENGTH:
        return False
    # A list with a few blank lines has neither line-end punctuation nor stanzas of equal length.
    punctuated_count = sum(line.endswith(tuple(",;:—，、；")) for line in lines)
    is_punctuated = punctuated_count >= len(lines) * _MIN_PUNCTUATED_LINE_FRACTION
    is_regular = len(stanzas) > 1 and len(set(map(len, stanzas))) == 1
    return is_punctuated or is_regular or len(stanzas) >= _MIN_IRREGULAR_STANZA_COUNT


def _read_stanzas(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    return (FileMessage("\n".join(map(str.strip, stanza))) for stanza in split_paragraphs(text.iter_lines()))


SPEC = FormatSpec(name="verse", detect=_detect_verse, read=_read_stanzas, kind="verse", is_fallback=True)
