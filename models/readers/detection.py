"""Detect the format of a file, and start its reader."""

import io
from collections.abc import Iterator, Sequence

from models.errors import UserError
from models.readers import unsupported
from models.readers.decoding import READ_ERRORS, decode_stream
from models.readers.document import Document, FileMessage, TruncatedInputError
from models.readers.format_spec import FormatSpec, InputFile
from models.readers.limits import MAX_RECORD_LENGTH, check_line_lengths
from models.readers.mixed_encoding import resolve_invalid_bytes
from models.readers.names import sanitize_name
from models.readers.options import ReadOptions
from models.readers.peekable_text import PeekableText
from models.readers.registry import FORMATS, get_format
from models.readers.selection import apply_author_options


def open_document(name: str, stream: io.BufferedIOBase, options: ReadOptions) -> Document:
    """Start reading one decompressed file. Raise UserError if it is rejected."""
    document = Document(name, options)
    text = _open_text(name, stream, document)
    format_name = options.format_name or ("csv" if options.text_column else None)
    spec = get_format(format_name) if format_name else detect_format(text, options)
    document.format_name = spec.name
    _set_messages(document, _start_reader(spec, text, document))
    return document


def open_export(spec: FormatSpec, files: Sequence[InputFile], document: Document) -> Document:
    """Start reading the selected `files` of a multi-file export into `document`."""
    _set_messages(document, _read_export_files(spec, files, document))
    return document


def detect_format(text: PeekableText, options: ReadOptions) -> FormatSpec:
    """Return the first format that detects `text`. Raise UserError if a fallback format would misread it."""
    for spec in FORMATS:
        if not spec.is_fallback and spec.detect(text):
            return spec
    unsupported.reject_structured_text(text, options)
    return next(spec for spec in FORMATS if spec.is_fallback and spec.detect(text))


def _open_text(file_name: str, stream: io.BufferedIOBase, document: Document) -> PeekableText:
    text = PeekableText(file_name, decode_stream(stream, document))
    if len(text.head) <= MAX_RECORD_LENGTH and not text.head.strip():
        error = text.truncation_error
        raise UserError(f"It is damaged: {error}. Copy it again." if error else "It is empty.")
    unsupported.reject_data_package_file(text)
    return text


def _start_reader(spec: FormatSpec, text: PeekableText, document: Document) -> Iterator[FileMessage]:
    if not spec.allows_long_lines:
        check_line_lengths(text.sample_lines)
    return spec.read(text, document)


def _read_export_files(spec: FormatSpec, files: Sequence[InputFile], document: Document) -> Iterator[FileMessage]:
    """Yield the messages of each file. An unreadable file is reported, and does not stop the others."""
    for file in files:
        try:
            with file.open_stream() as stream:
                yield from _start_reader(spec, _open_text(file.path.name, stream, document), document)
        except (UserError, TruncatedInputError, *READ_ERRORS) as error:
            if len(files) == 1 and isinstance(error, UserError):
                raise
            document.is_truncated = True
            document.add_problem(str(error), sanitize_name(file.path.name))


def _set_messages(document: Document, messages: Iterator[FileMessage]) -> None:
    document.messages = _finalize_messages(messages, document)
    if document.options.author_names or document.options.author_map:
        document.messages = apply_author_options(document.messages, document)


def _finalize_messages(messages: Iterator[FileMessage], document: Document) -> Iterator[FileMessage]:
    try:
        for message in messages:
            if document.misdetected_encoding and not message.text.isascii():
                resolve_invalid_bytes(message, document.misdetected_encoding)
            yield message
    except TruncatedInputError as error:
        document.mark_truncated(str(error))
