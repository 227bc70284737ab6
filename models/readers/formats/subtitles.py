"""SubRip, WebVTT and SubStation Alpha subtitles. One message is a sentence, which can span several cues."""

import html
import re
import warnings
from collections.abc import Iterable, Iterator

lazy import pysubs2

from models.errors import UserError
from models.message import make_synthetic_id
from models.readers.document import Document, FileMessage
from models.readers.format_spec import FormatSpec
from models.readers.paragraphs import is_sentence_end
from models.readers.peekable_text import PeekableText

_CUE_TIMES = re.compile(r"\s*+[\d:]{4,10}[.,:]\d{1,3}\s*+-+>\s*+[\d:]{4,10}[.,:]\d{1,3}")
_MAX_HEADER_LINES = 10
# pysubs2 loads its whole input, so it gets the file in chunks of about this many characters.
_CHUNK_LENGTH = 20_000
_MAX_GAP_MILLISECONDS = 3000
_MAX_SENTENCE_LENGTH = 400
_PUNCTUATION_SAMPLE_LINE_COUNT = 50
_MIN_PUNCTUATED_FRACTION = 0.2
# Sound descriptions, music notes, and a speaker's name in capitals.
_ANNOTATION = re.compile(r"\[[^\[\]]*+\]|^\([^()]*+\)|\([A-Z ]++\)|[♪♫]|^[A-Z][A-Z\d .'#]{1,24}:(?!\d)")
_TAG = re.compile(r"</?[A-Za-z\d][^<>]*+>|\{[^{}]*+\}")
# A line without these, and without capitals at its start, has no annotation.
_ANNOTATION_CHARACTER = re.compile(r"[\[(♪♫]")
_SPEAKER_CHANGE = re.compile(r"(?:[-–—]|>>)(?!\d)\s*+")
_ELLIPSES = ("...", "…")


def _detect_subtitles(text: PeekableText) -> bool:
    return _get_subtitle_format(text) is not None


def _get_subtitle_format(text: PeekableText) -> str | None:
    """Return the pysubs2 format identifier."""
    lines = text.nonblank_sample_lines[:_MAX_HEADER_LINES]
    if any(line.startswith("WEBVTT") for line in lines):
        return "vtt"
    if any(line.lower() == "[script info]" for line in lines):
        return "ass"
    return "srt" if any(map(_CUE_TIMES.match, lines)) else None


def _read_subtitles(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    if not (subtitle_format := _get_subtitle_format(text)):
        raise UserError("It is not in the SRT, WebVTT or ASS format.")
    for chunk in _split_chunks(text.iter_lines(), subtitle_format):
        try:
            with warnings.catch_warnings(action="ignore"):
                events = pysubs2.SSAFile.from_string(chunk, subtitle_format, keep_html_tags=True).events
        except ValueError, OverflowError, pysubs2.Pysubs2Error:
            raise UserError("It has a cue with an invalid time or number. Repair it in a subtitle editor.") from None
        yield from _join_sentences(list(_iter_cue_lines(events)))


def _split_chunks(lines: Iterable[str], subtitle_format: str) -> Iterator[str]:
    """Yield the lines that belong to cues, split between two sentences where possible."""
    chunk_lines: list[str] = []
    length, is_in_cue = 0, False
    for line in map(str.strip, lines):
        if subtitle_format == "ass":
            is_in_cue = is_cue_start = line.startswith("Dialogue:")
        else:
            # pysubs2 would append the comments and cue identifiers of WebVTT to the preceding cue.
            is_cue_start = "->" in line and bool(_CUE_TIMES.match(line))
            is_in_cue = is_cue_start or (is_in_cue and bool(line) and not line.isdigit())
        if is_cue_start and length > _CHUNK_LENGTH and (is_sentence_end(chunk_lines[-1]) or length > 2 * _CHUNK_LENGTH):
            yield "\n".join(chunk_lines)
            chunk_lines, length = [], 0
        if is_in_cue and length + len(line) < 3 * _CHUNK_LENGTH:
            chunk_lines.append(line)
            length += len(line) + 1
    yield "\n".join(chunk_lines)


def _iter_cue_lines(events: Iterable[pysubs2.SSAEvent]) -> Iterator[tuple[int, int, bool, str]]:
    """Yield the start and end of each spoken line's cue, whether the speaker changes, and the text."""
    previous_line, previous_end = "", 0
    for event in events:
        if "\\p" in event.text and event.is_drawing:
            continue
        for line in _split_cue_text(event.text):
            if speaker_change := _SPEAKER_CHANGE.match(line := line.strip()):
                line = line[speaker_change.end() :]
            if line[:2].isupper() or _ANNOTATION_CHARACTER.search(line):
                line = " ".join(_ANNOTATION.sub("", line).split())
            # Rolling captions repeat the previous line in the next cue.
            if line and not (line == previous_line and event.start <= previous_end):
                yield event.start, event.end, bool(speaker_change), line
            previous_line, previous_end = line or previous_line, event.end


def _split_cue_text(text: str) -> list[str]:
    """Return the lines without markup. This is several times faster than pysubs2's conversion to plain text."""
    if "<" in text or "{" in text:
        text = _TAG.sub("", text)
    if "\\" in text:
        text = text.replace("\\h", " ").replace("\\n", "\n").replace("\\N", "\n")
    return html.unescape(text).split("\n")


def _join_sentences(cue_lines: list[tuple[int, int, bool, str]]) -> Iterator[FileMessage]:
    """Join lines up to the end of a sentence. In subtitles without punctuation, each cue is a message."""
    sample = cue_lines[:_PUNCTUATION_SAMPLE_LINE_COUNT]
    is_punctuated = sum(is_sentence_end(line) for *_, line in sample) >= len(sample) * _MIN_PUNCTUATED_FRACTION
    sentence, sentence_start, previous_start, previous_end = "", 0, 0, 0
    for start, end, is_new_speaker, line in cue_lines:
        is_next_cue = is_punctuated and start - previous_end <= _MAX_GAP_MILLISECONDS
        if sentence.endswith(_ELLIPSES) and is_next_cue and (line[0].islower() or line.startswith(_ELLIPSES)):
            sentence, line = sentence.rstrip(".…"), line.lstrip(".… ")
        is_open = sentence and not is_sentence_end(sentence) and len(sentence) < _MAX_SENTENCE_LENGTH
        if is_open and not is_new_speaker and (start == previous_start or is_next_cue):
            sentence = f"{sentence} {line}"
        else:
            if sentence:
                yield _make_message(sentence, sentence_start)
            sentence, sentence_start = line, start
        previous_start, previous_end = start, end
    if sentence:
        yield _make_message(sentence, sentence_start)


def _make_message(sentence: str, start_milliseconds: int) -> FileMessage:
    return FileMessage(sentence, make_synthetic_id("subtitles", start_milliseconds, sentence))


SPEC = FormatSpec(name="subtitles", detect=_detect_subtitles, read=_read_subtitles, kind="prose")
