"""Read a JSON document of any size, one record at a time.

ijson aborts the whole document at a raw tab or a lone surrogate in a string, and does not bound the size of a record.
Here msgspec decodes runs of valid records, and the standard library's lenient decoder handles the others one by one.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from models.readers.document import TruncatedInputError
from models.readers.fields import normalize_key
from models.readers.limits import MAX_NESTING_DEPTH, MAX_RECORD_LENGTH, make_length_error, make_nesting_error

_LENIENT_DECODER = json.JSONDecoder(strict=False)
_WHITESPACE = re.compile(r"\s*")
_MAX_TOKEN_LENGTH = 12  # an error this close to the end of the text is a truncated literal or escape
_RUN_LENGTH = 2**16
_MAX_RUN_ATTEMPTS = 4
_MAX_INDENT_LENGTH = 40
_ELEMENT_START = re.compile(r'\{\s{0,40}"[^"]{0,40}"|"')
_BRACES_TO_BRACKETS = bytes.maketrans(b"{}", b"[]")
_NON_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_TYPICAL_DEPTH = 8


def decode_value(text: str, start: int = 0) -> tuple[object, int]:
    """Return the JSON value at offset `start`, and the offset of its end."""
    try:
        value, end = _LENIENT_DECODER.raw_decode(text, start)
    except RecursionError:
        raise make_nesting_error() from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise json.JSONDecodeError("Number too long", text, start) from None
    if text.count("[", start, end) + text.count("{", start, end) > MAX_NESTING_DEPTH:
        _check_nesting([value])
    return value, end


def is_truncation_error(error: json.JSONDecodeError) -> bool:
    """Return whether `error` is caused by the end of the text rather than by invalid syntax."""
    return error.msg.startswith("Unterminated") or len(error.doc) - error.pos < _MAX_TOKEN_LENGTH


def _check_nesting(values: list[object]) -> None:
    for _ in range(MAX_NESTING_DEPTH + 1):
        groups = [item.values() if isinstance(item, dict) else item for item in values if isinstance(item, dict | list)]
        if not groups:
            return
        values = [child for group in groups for child in group]
    raise make_nesting_error()


def _may_nest_deeply(data: bytes) -> bool:
    """A cheap pre-test for `_check_nesting`: remove the innermost bracket pairs, and count the brackets left."""
    brackets = data.translate(_BRACES_TO_BRACKETS, _NON_BRACKETS)
    for _ in range(_TYPICAL_DEPTH):
        brackets = brackets.replace(b"[]", b"")
    return len(brackets) > MAX_NESTING_DEPTH


class JsonStream:
    """A cursor over JSON text. Invalid or incomplete JSON raises TruncatedInputError."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self._blocks = iter(blocks)
        self._buffer = ""
        self._offset = 0
        self._discarded_line_count = 0
        self._is_exhausted = False
        self._truncation_error: TruncatedInputError | None = None
        # After a run fails to decode, elements before this offset are decoded one by one.
        self._next_run_offset = 0

    def peek_character(self) -> str:
        """Skip whitespace and return the next character, or "" at the end of the text."""
        while True:
            whitespace = _WHITESPACE.match(self._buffer, self._offset)
            self._offset = whitespace.end() if whitespace else self._offset
            if self._is_exhausted or len(self._buffer) - self._offset > MAX_RECORD_LENGTH:
                return self._buffer[self._offset : self._offset + 1]
            self._refill_buffer()

    def read_value(self) -> object:
        """Read one value of at most `MAX_RECORD_LENGTH` characters."""
        self.peek_character()
        try:
            value, end = decode_value(self._buffer, self._offset)
        except json.JSONDecodeError as error:
            if is_truncation_error(error) and not self._is_exhausted:
                raise make_length_error(f"The record at {self._get_location()}") from None
            raise self._make_syntax_error(is_at_end=is_truncation_error(error)) from None
        if end - self._offset > MAX_RECORD_LENGTH:
            raise make_length_error(f"The record at {self._get_location()}")
        self._offset = end
        return value

    def skip_value(self, max_depth: int = 2) -> None:
        """Skip one value. Its arrays, and its objects down to `max_depth`, are exempt from `MAX_RECORD_LENGTH`."""
        if self.peek_character() == "[":
            for _ in self.iter_elements():
                pass
        elif self.peek_character() == "{" and max_depth:
            for _ in self.iter_keys():
                self.skip_value(max_depth - 1)
        else:
            self.read_value()

    def iter_elements(self) -> Iterator[object]:
        """Read an array, and yield its elements."""
        for _ in self.iter_positions():
            yield from self._read_element_run() or [self.read_value()]

    def iter_positions(self) -> Iterator[None]:
        """Read an array, and yield before each element. The caller must read that element."""
        return self._iter_entries("[", "]")

    def iter_keys(self) -> Iterator[str]:
        """Read an object, and yield its normalized keys. The caller must read the value of each."""
        for _ in self._iter_entries("{", "}"):
            key = self.read_value()
            self._consume_character(":")
            yield normalize_key(str(key))

    def iter_member_elements(self, member_key: str) -> Iterator[object]:
        """Read a whole document that is an object, and yield the elements of its array `member_key`."""
        for key in self.iter_keys():
            if key == member_key:
                yield from self.iter_elements()
            else:
                self.skip_value()
        self.require_end()

    def require_end(self) -> None:
        """Raise TruncatedInputError unless the whole text has been read."""
        if self.peek_character() or self._truncation_error:
            raise self._make_syntax_error(is_at_end=not self.peek_character())

    def _read_element_run(self) -> list[object]:
        """Decode consecutive array elements in one call, or return [] without moving the cursor.

        The end of the run is guessed: a comma, followed by the text with which the first element starts. If that
        comma is inside an element, the run is invalid JSON, so a run that decodes is always correct.
        """
        buffer, start = self._buffer, self._offset
        if start < self._next_run_offset or not (element_start := _ELEMENT_START.match(buffer, start)):
            return []
        preceding_text = buffer[max(start - _MAX_INDENT_LENGTH, 0) : start]
        separator = f",{preceding_text[len(preceding_text.rstrip()) :]}{element_start[0]}"
        end = start + _RUN_LENGTH
        for _ in range(_MAX_RUN_ATTEMPTS):
            if (end := buffer.rfind(separator, start, end)) < 0:
                break
            with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                data = f"[{buffer[start:end]}]".encode()
                elements: list[object] = msgspec.json.decode(data)
                if _may_nest_deeply(data):
                    _check_nesting(elements)
                self._offset = end
                return elements
        self._next_run_offset = start + _RUN_LENGTH // 8
        return []

    def _iter_entries(self, opening: str, closing: str) -> Iterator[None]:
        self._consume_character(opening)
        while self.peek_character() != closing:
            yield
            if self.peek_character() != closing:
                self._consume_character(",")
        self._consume_character(closing)

    def _consume_character(self, character: str) -> None:
        if self.peek_character() != character:
            raise self._make_syntax_error(is_at_end=not self.peek_character())
        self._offset += 1

    def _refill_buffer(self) -> None:
        self._discarded_line_count += self._buffer.count("\n", 0, self._offset)
        chunks = [self._buffer[self._offset :]]
        length = len(chunks[0])
        try:
            while length < 2 * MAX_RECORD_LENGTH:
                chunks.append(next(self._blocks))
                length += len(chunks[-1])
        except StopIteration:
            self._is_exhausted = True
        except TruncatedInputError as error:
            self._is_exhausted, self._truncation_error = True, error
        self._buffer, self._offset, self._next_run_offset = "".join(chunks), 0, 0

    def _get_location(self) -> str:
        line_number = self._discarded_line_count + self._buffer.count("\n", 0, self._offset) + 1
        return f"line {line_number:,}"

    def _make_syntax_error(self, *, is_at_end: bool) -> TruncatedInputError:
        if is_at_end:
            return self._truncation_error or TruncatedInputError(f"{self._get_location()}: the JSON ends too soon")
        return TruncatedInputError(f"{self._get_location()}: not valid JSON, so the rest was not read")
