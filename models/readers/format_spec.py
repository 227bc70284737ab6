"""The interface that each import format implements."""

import io
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from models.errors import UserError
from models.readers.decoding import READ_ERRORS
from models.readers.document import Document, FileMessage
from models.readers.peekable_text import PeekableText

_HEAD_BYTES = 4096


class InputFile(NamedTuple):
    """A file in a directory or a zip archive. `path` starts with the name of that directory or archive."""

    path: PurePosixPath
    open_stream: Callable[[], AbstractContextManager[io.BufferedIOBase]]

    def read_head(self) -> bytes:
        """Return the first bytes without NUL bytes, so that ASCII matches in UTF-16 too. Empty if unreadable."""
        with suppress(UserError, *READ_ERRORS), self.open_stream() as stream:
            return stream.read(_HEAD_BYTES).replace(b"\0", b"")
        return b""


class MultiFileExport(NamedTuple):
    """An export that consists of several files. It is read as one document."""

    name: str
    # Every file of the export, including attachments and account data.
    files: Collection[InputFile]
    # Returns the files that hold the selected messages, in chronological order. Raises UserError to reject the export.
    select_files: Callable[[Document], Sequence[InputFile]]


@dataclass(frozen=True, kw_only=True)
class FormatSpec:
    """An import format."""

    # The value of `--as`.
    name: str
    detect: Callable[[PeekableText], bool]
    # Sets the document's origin before it returns; the iterator that it returns must stream.
    read: Callable[[PeekableText, Document], Iterator[FileMessage]]
    # The text kind as a style. "chat" gets the clean-up and the secret filter of live messages.
    kind: str = "chat"
    # True for formats without structure, which would also accept an unsupported log, table or markup file.
    is_fallback: bool = False
    # True if its messages have no ids, but can be the same that the bot reads on Discord.
    is_discord_export: bool = False
    # True if a whole file can be one line. The reader then limits the size of each record.
    allows_long_lines: bool = False
    # Returns the first export of this format among the files of a directory or an archive.
    find_export: Callable[[Sequence[InputFile]], MultiFileExport | None] | None = None
