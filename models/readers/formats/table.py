"""The format `csv`: any table with a text column, and optionally an author and a time column."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from models.errors import UserError
from models.readers.csv_rows import SEPARATORS, Header, iter_header_candidates, iter_records, iter_rows
from models.readers.date_resolver import DateResolver
from models.readers.document import WITHOUT_TEXT, Document, FileMessage, TruncatedInputError
from models.readers.fields import InvalidRecordError, is_id_like, normalize_key, parse_id, unescape_entities
from models.readers.format_spec import FormatSpec
from models.readers.log_entries import MAX_TITLE_LINES
from models.readers.names import format_names
from models.readers.options import ReadOptions
from models.readers.peekable_text import PeekableText

# In order of preference.
_TEXT_KEYS = ("text", "message", "content")
_AUTHOR_ID_KEYS = ("authorid", "userid", "senderid", "discordid")
_AUTHOR_NAME_KEYS = ("author", "authorname", "sender", "sendername", "from", "user", "username", "speaker", "name")
_DATE_KEYS = ("timestamp", "datetime", "createdat", "sentat", "date", "time")

_TABLE_SUFFIXES = ("csv", "tsv")
_SAMPLE_ROW_COUNT = 30
_MIN_REGULAR_ROW_FRACTION = 0.8
_COLUMN_NAME = re.compile(r"[\w#%()/.-]{0,30}(?: [\w#%()/.-]{1,20}){0,2}")
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')
# A phone number has at most 15 digits.
_MIN_DISCORD_ID = 10**16
_MAX_CELL_LINE_COUNT = 100
_CODE_FENCE = "```"
_COMMENT_PREFIXES = ("#", "sep=", _CODE_FENCE)


def _detect_table(text: PeekableText) -> bool:
    if text.suffix in _TABLE_SUFFIXES:
        return True
    header = _find_header(text, _TEXT_KEYS)
    if header is None or header.find_column(*_AUTHOR_ID_KEYS, *_AUTHOR_NAME_KEYS, *_DATE_KEYS, "id") is None:
        return False
    return _has_regular_rows(text, header)


def _read_table(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    text_column = document.options.text_column
    text_keys = (normalize_key(text_column),) if text_column else _TEXT_KEYS
    if not (header := _find_header(text, text_keys)):
        header = _find_single_column_header(text, document.options)
        document.declared_kind = "lines"
    if len(header.column_keys) == 1:
        return _read_single_column(text, header)
    dates = DateResolver(document)
    return dates.resolve_order(_read_rows(text, header, header.find_column(*text_keys) or 0, dates, document))


def _find_header(text: PeekableText, text_keys: tuple[str, ...]) -> Header | None:
    """Return the first line that has one of `text_keys` as a column, split at the separator that gives the most."""
    headers = [
        header
        for header in iter_header_candidates(text.sample_lines)
        if header.find_column(*text_keys) is not None and not _follows_data_rows(text, header)
    ]
    return min(headers, key=lambda header: (header.line_number, -len(header.column_keys)), default=None)


def _follows_data_rows(text: PeekableText, header: Header) -> bool:
    """Return whether the lines above `header` are rows rather than a title, so that it is a row too."""
    lines = filter(str.strip, text.sample_lines[: header.line_number - 1])
    cell_counts = [sum(bool(cell.strip()) for cell in line.split(header.separator)) for line in lines]
    column_count = sum(map(bool, header.column_keys))
    if column_count == 1:
        return len(cell_counts) > MAX_TITLE_LINES or max(cell_counts, default=0) > 1
    return column_count in cell_counts


def _read_sample_rows(text: PeekableText, header: Header) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(TruncatedInputError):
        numbered_rows = iter_rows(text.sample_lines, header, Document(text.file_name, ReadOptions()))
        rows.extend(row for _, row in islice(numbered_rows, _SAMPLE_ROW_COUNT))
    return rows


def _has_regular_rows(text: PeekableText, header: Header) -> bool:
    rows = _read_sample_rows(text, header)
    regular_count = sum(len(row) == len(header.column_keys) for row in rows)
    return regular_count >= max(1, len(rows) * _MIN_REGULAR_ROW_FRACTION)


def _find_single_column_header(text: PeekableText, options: ReadOptions) -> Header:
    """Return the header of a table without a known text column. Raise UserError unless it has only one column."""
    for separator in SEPARATORS:
        rows = _read_sample_rows(text, Header(0, separator, []))
        wide_rows = [row for row in rows if sum(bool(cell.strip()) for cell in row) > 1]
        if len(wide_rows) > len(rows) / 2:
            raise _make_column_error(wide_rows[0], options)
    if options.text_column:
        raise _make_column_error(text.nonblank_sample_lines[:1], options)
    cells = [line.strip(f' "{SEPARATORS}') for line in text.sample_lines[: 2 * MAX_TITLE_LINES]]
    for index, cell in enumerate(cells):
        # The header is one word, at the top or below a blank line or a comment. Otherwise the first row is data.
        follows_title = index == 0 or not cells[index - 1] or cells[index - 1].startswith(_COMMENT_PREFIXES)
        if follows_title and cell.replace("_", "").isalpha():
            return Header(index + 1, ",", [normalize_key(cell)])
    return Header(0, ",", [""])


def _make_column_error(first_row: list[str], options: ReadOptions) -> UserError:
    expected = format_names([options.text_column]) if options.text_column else "text, message or content"
    # The cells of a first row that is not a header are members' text, which an error must not show.
    if not all(_COLUMN_NAME.fullmatch(cell.strip()) for cell in first_row):
        return UserError(f"It is a table without a column named {expected}. Add a header row that names the columns.")
    return UserError(
        f"It is a table without a column named {expected}. Select the text column with "
        f"{options.format_option('column', 'NAME')} from: {format_names(filter(str.strip, first_row))}."
    )


def _read_single_column(text: PeekableText, header: Header) -> Iterator[FileMessage]:
    """Yield each row. Unlike `csv.reader`, this accepts the unquoted commas and quotes of a hand-written list."""
    lines = islice(text.iter_lines(), header.line_number, None)
    for line in lines:
        row_lines, quote_count = [line], line.count('"')
        while line.startswith('"') and quote_count % 2 and len(row_lines) < _MAX_CELL_LINE_COUNT:
            row_lines.append(next(lines, '"'))
            quote_count += row_lines[-1].count('"')
        row = "\n".join(row_lines).strip()
        message = FileMessage(row)
        message.freeze_identity()
        cell = row.rstrip(SEPARATORS)
        message.text = quoted[1].replace('""', '"') if (quoted := _QUOTED_CELL.fullmatch(cell)) else cell
        if message.text.strip() and row != _CODE_FENCE:
            yield message


def _read_rows(
    text: PeekableText, header: Header, text_index: int, dates: DateResolver, document: Document
) -> Iterator[FileMessage]:
    author_indices = [header.find_column(*keys) for keys in (_AUTHOR_ID_KEYS, _AUTHOR_NAME_KEYS)]
    id_index, name_index = (None if index == text_index else index for index in author_indices)
    date_index = header.find_column(*_DATE_KEYS)
    has_date_and_time = date_index == header.find_column("date") is not None
    time_index = header.find_column("time") if has_date_and_time else None
    author_ids: dict[tuple[str, str], int | None] = {}
    for line_number, row in iter_records(text.iter_lines(), header, text_index, document):
        if not row[text_index].strip():
            document.skipped_counts[WITHOUT_TEXT] += 1
            continue
        author = ("" if id_index is None else row[id_index], "" if name_index is None else row[name_index])
        if author not in author_ids:
            try:
                author_ids[author] = _parse_author(*author, document)
            except InvalidRecordError as error:
                document.reject_record(f"line {line_number:,}", error)
                continue
        message = FileMessage(unescape_entities(row[text_index]), None, author_ids[author])
        if date_index is not None:
            date = row[date_index] if time_index is None else f"{row[date_index].strip()} {row[time_index].strip()}"
            dates.assign_value(message, date, line_number)
        yield message


def _parse_author(id_cell: str, name_cell: str, document: Document) -> int | None:
    """Return a Discord id as it is, and a private id for a name, a phone number or another application's id."""
    name = name_cell.strip()
    if not (author_key := id_cell.strip() or name):
        return None
    author_id = parse_id(author_key, "author") if is_id_like(author_key) and author_key.strip("0") else None
    if author_id and author_id >= _MIN_DISCORD_ID:
        document.author_names.setdefault(author_id, (name or author_key,))
        return author_id
    return document.register_author(author_key, name)


SPEC = FormatSpec(name="csv", detect=_detect_table, read=_read_table)
