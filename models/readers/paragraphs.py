"""Split lines into paragraphs, for prose, verse and code."""

from collections.abc import Iterable, Iterator

from models.readers.limits import MAX_RECORD_LENGTH

_SPLIT_LENGTH = 20_000  # characters after which a paragraph is split at the next end of a sentence
_SENTENCE_TERMINATORS = tuple(".!?…。！？।؟")
_CLOSING_PUNCTUATION = "\"'’”»«“)]_*」』 "


def is_sentence_end(line: str) -> bool:
    """Return whether `line` ends with a sentence terminator, ignoring closing quotes and brackets."""
    return line.rstrip(_CLOSING_PUNCTUATION).endswith(_SENTENCE_TERMINATORS)


def split_paragraphs(lines: Iterable[str]) -> Iterator[list[str]]:
    """Yield each sequence of non-blank lines, with their indentation."""
    paragraph: list[str] = []
    length = 0
    for line in map(str.rstrip, lines):
        if line:
            paragraph.append(line)
            length += len(line)
        if paragraph and (not line or length > MAX_RECORD_LENGTH or (length > _SPLIT_LENGTH and is_sentence_end(line))):
            yield paragraph
            paragraph, length = [], 0
    if paragraph:
        yield paragraph
