"""Books and articles. One message is a sentence; hard-wrapped lines are joined."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

# ICU's sentence breaker splits inside quotations and after initials. Synthetic ids also depend on these boundaries.
lazy from sentencex import segment

from models.readers.document import Document, FileMessage
from models.readers.format_spec import FormatSpec
from models.readers.paragraphs import is_sentence_end, split_paragraphs
from models.readers.peekable_text import PeekableText

_MIN_WRAP_WIDTH = 50
_MIN_SINGLE_LINE_WIDTH = 120
_MIN_UNWRAPPED_WIDTH = 300  # chat lines are rarely this wide
_WIDE_CHARACTER = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff00-\uff60]")
_SENTENCE_TERMINATOR = re.compile(r"[.!?…।؟](?!\w|\.)|[。！？]")
_UNSPACED_CHARACTER = "[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_UNSPACED_LINE_BREAK = re.compile(f"(?<={_UNSPACED_CHARACTER})\n(?={_UNSPACED_CHARACTER})")


def _detect_prose(text: PeekableText) -> bool:
    """Return whether most characters are in prose paragraphs."""
    paragraphs = list(split_paragraphs(text.sample_lines))
    prose_length = sum(len(line) for lines in paragraphs if _is_prose_paragraph(lines) for line in lines)
    return prose_length > sum(len(line) for lines in paragraphs for line in lines) / 2


def _read_sentences(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    for lines in split_paragraphs(text.iter_lines()):
        paragraph = _UNSPACED_LINE_BREAK.sub("", "\n".join(map(str.strip, lines))).replace("\n", " ")
        yield from map(FileMessage, filter(None, map(str.strip, segment("en", paragraph))))


def _is_prose_paragraph(lines: list[str]) -> bool:
    widths = list(map(_get_display_width, lines))
    if len(lines) == 1:
        return widths[0] >= _MIN_SINGLE_LINE_WIDTH and is_sentence_end(lines[0])
    if median(widths) >= _MIN_UNWRAPPED_WIDTH:
        return sum(map(is_sentence_end, lines)) > len(lines) / 2
    return _has_uniform_width(widths[:-1]) and _has_wrapped_sentences(lines)


def _get_display_width(line: str) -> int:
    """Return the number of terminal columns, in which an East Asian character counts twice."""
    return len(line) + len(_WIDE_CHARACTER.findall(line))


def _has_uniform_width(widths: list[int]) -> bool:
    """Hard-wrapped lines have nearly equal widths, unlike lines of verse or chat."""
    wrap_width = median(widths)
    full_line_count = sum(abs(width - wrap_width) <= wrap_width / 6 for width in widths)
    return wrap_width >= _MIN_WRAP_WIDTH and full_line_count >= 0.75 * len(widths)


def _has_wrapped_sentences(lines: list[str]) -> bool:
    """Hard-wrapped lines contain sentence terminators, and mostly break inside a sentence."""
    inner_break_count = sum(
        not is_sentence_end(line) and not next_line.lstrip()[0].isupper() for line, next_line in pairwise(lines)
    )
    is_punctuated = len(_SENTENCE_TERMINATOR.findall("\n".join(lines))) >= len(lines) / 8
    return is_punctuated and not lines[0].lstrip()[0].islower() and inner_break_count >= (len(lines) - 1) / 2


SPEC = FormatSpec(name="prose", detect=_detect_prose, read=_read_sentences, kind="prose", is_fallback=True)
