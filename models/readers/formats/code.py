"""Source code. One message is a block of lines between blank lines."""

from collections.abc import Iterator

from models.readers.document import Document, FileMessage
from models.readers.format_spec import FormatSpec
from models.readers.paragraphs import split_paragraphs
from models.readers.peekable_text import PeekableText

_SUFFIXES = (
    "asm bash bat c cc cjs clj cpp cs css cxx dart el elm erl ex exs f90 fs gd go groovy h hpp hs java jl js jsx kt "
    "lisp lua m mjs ml nim nix php pl ps1 py pyi r rb rs scala scm scss sh sql svelte swift tf ts tsx vb vue zig zsh"
)


def _detect_code(text: PeekableText) -> bool:
    return text.suffix in _SUFFIXES.split()


def _read_blocks(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    return (FileMessage("\n".join(block)) for block in split_paragraphs(text.iter_lines()))


SPEC = FormatSpec(name="code", detect=_detect_code, read=_read_blocks, kind="code")
