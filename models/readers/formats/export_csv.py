"""The CSV export of DiscordChatExporter, also after a spreadsheet has saved it."""

from collections.abc import Iterator
from contextlib import suppress

from models.errors import UserError
from models.readers.csv_rows import Header, iter_header_candidates, iter_records, iter_rows
from models.readers.date_resolver import DateResolver
from models.readers.discord_exports import clean_exported_messages, set_origin_from_file_name, skip_non_user_messages
from models.readers.document import Document, FileMessage, TruncatedInputError
from models.readers.fields import ROUNDED_ID_ADVICE, InvalidRecordError, parse_id
from models.readers.format_spec import FormatSpec
from models.readers.peekable_text import PeekableText

_SPREADSHEET_PRECISION = 15  # significant digits
_MIN_DISCORD_ID_DIGITS = 17


def _find_header(text: PeekableText) -> Header | None:
    for header in iter_header_candidates(text.sample_lines):
        if "content" in header.column_keys and header.find_column("author", "authorid") is not None:
            return header
    return None


def _read_export(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    if (header := _find_header(text)) is None:
        as_csv = document.options.format_option("format", "csv")
        raise UserError(f"It lacks the header AuthorID,Author,Date,Content. Export it again, or read it with {as_csv}.")
    set_origin_from_file_name(text.file_name, document)
    _reject_rounded_ids(text, header, document)
    dates = DateResolver(document)
    messages = dates.resolve_order(_read_rows(text, header, dates, document))
    return clean_exported_messages(skip_non_user_messages(messages, document), document)


def _read_rows(text: PeekableText, header: Header, dates: DateResolver, document: Document) -> Iterator[FileMessage]:
    text_index = header.column_keys.index("content")
    id_index, name_index = header.find_column("authorid"), header.find_column("author")
    date_index = header.find_column("date")
    for line_number, row in iter_records(text.iter_lines(), header, text_index, document):
        try:
            author_id = None if id_index is None else parse_id(row[id_index], "AuthorID")
        except InvalidRecordError as error:
            document.reject_record(f"line {line_number:,}", error)
            continue
        message = FileMessage(row[text_index], None, author_id, document.channel_id)
        if date_index is not None:
            dates.assign_value(message, row[date_index], line_number)
        if name_index is not None and author_id not in document.author_names and (name := row[name_index].strip()):
            if author_id:
                document.author_names[author_id] = (name,)
            else:
                message.freeze_identity()
                message.author_id = document.register_author(name)
        yield message


def _reject_rounded_ids(text: PeekableText, header: Header, document: Document) -> None:
    """Raise UserError if every author id has at most 15 significant digits. One id can end in zeros by chance."""
    if (id_index := header.find_column("authorid")) is None:
        return
    author_ids: set[str] = set()
    with suppress(TruncatedInputError):
        for _, row in iter_rows(text.sample_lines, header, Document(document.name, document.options)):
            author_ids.update(cell.strip() for cell in row[id_index : id_index + 1])
    digit_counts = [
        len(digits.rstrip("0")) for digits in author_ids if digits.isdecimal() and len(digits) >= _MIN_DISCORD_ID_DIGITS
    ]
    if len(digit_counts) > 1 and max(digit_counts) in (_SPREADSHEET_PRECISION - 1, _SPREADSHEET_PRECISION):
        raise UserError(f"Every AuthorID {ROUNDED_ID_ADVICE}.")


SPEC = FormatSpec(
    name="export-csv", detect=lambda text: _find_header(text) is not None, read=_read_export, is_discord_export=True
)
