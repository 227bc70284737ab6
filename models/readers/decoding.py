"""Decode a byte stream to text, one block at a time.

`io.TextIOWrapper` does not fit: it needs the encoding before the first non-ASCII byte, which can be megabytes into the
file, and it discards the buffered data that precedes a damaged gzip block.
"""

import codecs
import io
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from itertools import chain
from zipfile import BadZipFile

lazy import chardet

from models.errors import UserError
from models.readers.document import Document, TruncatedInputError
from models.readers.mixed_encoding import is_mostly_utf8, mark_invalid_bytes

BLOCK_SIZE = 2**18
READ_ERRORS = (EOFError, OSError, zlib.error, ZstdError, BadZipFile)


def check_encoding(encoding: str) -> None:
    """Raise UserError unless `encoding` names a text encoding."""
    try:
        b"text".decode(encoding, "replace")
    except LookupError, ValueError:
        raise UserError(f"There is no encoding called {encoding!r}. Try utf-8, utf-16 or windows-1252.") from None


def decode_stream(stream: io.BufferedIOBase, document: Document) -> Iterator[str]:
    """Yield the text of `stream` with `\\n` line ends. After the last readable block, raise TruncatedInputError."""
    blocks = _BlockReader(stream)
    newline_decoder = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        yield from map(newline_decoder.decode, _decode_blocks(iter(blocks), document))
    except UnicodeError:
        raise UserError(f"It is not {document.encoding}: {document.options.get_encoding_advice()}.") from None
    yield newline_decoder.decode("", final=True)
    if blocks.error:
        raise TruncatedInputError(f"the rest is missing or damaged ({blocks.error})")


class _BlockReader:
    """Iterates over the bytes of a stream up to its first read error, which it stores in `error`."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self.error: Exception | None = None

    def __iter__(self) -> Iterator[bytes]:
        block = bytearray()
        try:
            # Unlike read1(), read() discards the bytes that it decompressed before an error.
            while chunk := self._stream.read1(BLOCK_SIZE):
                block += chunk
                if len(block) >= BLOCK_SIZE:
                    yield bytes(block)
                    block.clear()
        except READ_ERRORS as error:
            self.error = error
        yield bytes(block)


def _decode_blocks(blocks: Iterator[bytes], document: Document) -> Iterator[str]:
    encoding = document.options.encoding
    for block in blocks:
        # NUL and ESC $ are ASCII bytes, but indicate UTF-16 and ISO-2022.
        if encoding or not block.isascii() or b"\0" in block or b"\x1b$" in block:
            break
        yield block.decode("ascii")
    else:
        return
    sample = block + next(blocks, b"")
    document.encoding = encoding or _detect_encoding(sample, document)
    if not encoding and not document.encoding.upper().startswith("UTF") and is_mostly_utf8(sample):
        document.misdetected_encoding, document.encoding = document.encoding, "UTF-8"
        yield from mark_invalid_bytes(chain([sample], blocks))
        return
    decoder = codecs.getincrementaldecoder(document.encoding)("replace")
    for block in chain([sample], blocks):
        text = decoder.decode(block)
        if text.count("\ufffd") > block.count("\ufffd".encode()):
            advice = document.options.get_encoding_advice()
            document.add_problem(f"some bytes are not {document.encoding} and became \ufffd; {advice}")
        yield text
    if decoder.getstate()[0]:
        raise TruncatedInputError("it ends in the middle of a character")


def _detect_encoding(sample: bytes, document: Document) -> str:
    # With all eras enabled, a short Windows file can be detected as a DOS code page.
    era = chardet.EncodingEra.MODERN_WEB
    # The rulers of a TXT export outweigh a few accented words, which are then detected as Thai.
    sample = sample.replace(b"=" * 62, b"")
    encoding = chardet.detect(sample, encoding_era=era, max_bytes=len(sample), prefer_superset=True)["encoding"]
    if encoding is None:
        raise UserError(f"It is binary, not text: {document.options.get_encoding_advice()}.")
    return encoding
