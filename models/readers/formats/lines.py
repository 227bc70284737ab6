"""Plain text, such as a list of titles. One message is a line that is not blank."""

from collections.abc import Iterator

from models.readers.document import Document, FileMessage
from models.readers.format_spec import FormatSpec
from models.readers.peekable_text import PeekableText


def _read_lines(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    return map(FileMessage, filter(None, map(str.strip, text.iter_lines())))


SPEC = FormatSpec(name="lines", detect=lambda text: True, read=_read_lines, kind="lines", is_fallback=True)
