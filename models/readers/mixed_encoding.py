"""UTF-8 files with a few bytes in a legacy encoding, such as an IRC log written by several clients.

The detector reports a legacy encoding for such a file, and release 0.1.0 decoded the whole file with it. Synthetic ids
hash that text, so the original bytes of each message must stay recoverable: an invalid byte is carried through the
parser as a private-use character.
"""

import codecs
from collections.abc import Iterable, Iterator

from models.readers.document import FileMessage

_HIGH_BYTES = range(0x80, 0x100)
_SURROGATE_TO_MARKER = frozendict({0xDC00 + byte: 0x10FF00 + byte for byte in _HIGH_BYTES})
_MARKER_TO_SURROGATE = frozendict({0x10FF00 + byte: 0xDC00 + byte for byte in _HIGH_BYTES})
_MARKER_TO_TEXT = frozendict({0x10FF00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in _HIGH_BYTES})


def is_mostly_utf8(sample: bytes) -> bool:
    """Return whether `sample` has at least as many valid multi-byte UTF-8 characters as invalid sequences."""
    text = sample.decode("utf-8", "replace")
    non_ascii_count = len(text) - len(text.encode("ascii", "ignore"))
    return non_ascii_count >= 2 * text.count("\ufffd") > 0


def mark_invalid_bytes(blocks: Iterable[bytes]) -> Iterator[str]:
    """Decode `blocks` as UTF-8, with a marker character for each invalid byte."""
    return (text.translate(_SURROGATE_TO_MARKER) for text in codecs.iterdecode(blocks, "utf-8", "surrogateescape"))


def resolve_invalid_bytes(message: FileMessage, misdetected_encoding: str) -> None:
    """Decode the marked bytes of `message` as Windows-1252, and compute its identity from the original bytes."""
    identity = message.freeze_identity()
    original_bytes = identity.text.translate(_MARKER_TO_SURROGATE).encode("utf-8", "surrogateescape")
    message.identity = identity._replace(text=original_bytes.decode(misdetected_encoding, "replace"))
    message.text = message.text.translate(_MARKER_TO_TEXT)
