"""The text of a file as the formats receive it: a buffered head for detection, and a stream that is read once."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice

from models.readers.document import TruncatedInputError
from models.readers.json_stream import JsonStream
from models.readers.limits import MAX_RECORD_LENGTH, check_line_lengths

_SAMPLE_LINE_COUNT = 2000
_SAMPLE_RECORD_COUNT = 20


class PeekableText:
    """Streamed text whose first `MAX_RECORD_LENGTH` characters can be inspected without consuming them."""

    def __init__(self, file_name: str, blocks: Iterator[str]) -> None:
        self.file_name = file_name
        self.head = ""
        self.truncation_error: TruncatedInputError | None = None
        self._remaining_blocks = blocks
        try:
            for block in blocks:
                self.head += block
                if len(self.head) > MAX_RECORD_LENGTH:
                    break
        except TruncatedInputError as error:
            self.truncation_error = error
        self.head = self.head.lstrip("\ufeff")

    @property
    def suffix(self) -> str:
        """The file extension in lower case, without its dot and without `.gz` or `.zst`."""
        stem, _, suffix = self.file_name.lower().removesuffix(".gz").removesuffix(".zst").rpartition(".")
        return suffix if stem else ""

    @cached_property
    def sample_lines(self) -> list[str]:
        """The first lines."""
        return self.head.split("\n", _SAMPLE_LINE_COUNT)[:_SAMPLE_LINE_COUNT]

    @cached_property
    def nonblank_sample_lines(self) -> list[str]:
        """The first lines that are not blank, stripped."""
        return list(filter(None, map(str.strip, self.sample_lines)))

    @cached_property
    def json_elements(self) -> list[object]:
        """The first elements, if the text is a JSON array."""
        elements: list[object] = []
        with suppress(TruncatedInputError):
            elements.extend(islice(JsonStream([self.head]).iter_elements(), _SAMPLE_RECORD_COUNT))
        return elements

    @cached_property
    def json_members(self) -> dict[str, object]:
        """The members in the head, with normalized keys, if the text is a JSON object.

        An array is cut to its first elements. Another value that extends beyond the head is None.
        """
        members: dict[str, object] = {}
        stream = JsonStream([self.head[:MAX_RECORD_LENGTH]])
        with suppress(TruncatedInputError):
            for key in stream.iter_keys():
                members[key] = None
                if stream.peek_character() != "[":
                    members[key] = stream.read_value()
                    continue
                members[key] = elements = list[object]()
                for element in stream.iter_elements():
                    if len(elements) < _SAMPLE_RECORD_COUNT:
                        elements.append(element)
        return members

    def iter_blocks(self) -> Iterator[str]:
        """Yield the whole text in blocks."""
        yield self.head
        if self.truncation_error:
            raise self.truncation_error
        yield from self._remaining_blocks

    def iter_lines(self) -> Iterator[str]:
        """Yield the lines without line ends. As with `str.split`, a final line end is followed by an empty line."""
        return chain.from_iterable(self._iter_line_batches())

    def _iter_line_batches(self) -> Iterator[list[str]]:
        partial_line, line_count = "", 0
        for block in self.iter_blocks():
            lines = (partial_line + block).split("\n")
            if len(partial_line) + len(block) > MAX_RECORD_LENGTH:
                check_line_lengths(lines, line_count)
            partial_line = lines.pop()
            line_count += len(lines)
            yield lines
        yield [partial_line]
