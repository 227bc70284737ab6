"""Read the rows of a CSV file, for the formats `csv` and `export-csv`."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from models.readers.document import Document, TruncatedInputError
from models.readers.fields import normalize_key
from models.readers.limits import MAX_RECORD_LENGTH, make_length_error

SEPARATORS = ",;\t|"
_MAX_HEADER_LINE_NUMBER = 20
_MAX_HEADER_LENGTH = 10_000
_MAX_COLUMN_NAME_LENGTH = 40


@dataclass(frozen=True)
class Header:
    """A header row. `line_number` is 0 for a file without one."""

    line_number: int
    separator: str
    column_keys: list[str]

    def find_column(self, *column_keys: str) -> int | None:
        """Return the index of the first of `column_keys` that is a column."""
        return next((self.column_keys.index(key) for key in column_keys if key in self.column_keys), None)


def iter_header_candidates(lines: list[str]) -> Iterator[Header]:
    """Yield each of the first lines as a header, once per separator. A title can precede the real header."""
    for line_number, line in enumerate(lines[:_MAX_HEADER_LINE_NUMBER], 1):
        for separator in SEPARATORS:
            yield Header(line_number, separator, list(map(normalize_key, line[:_MAX_HEADER_LENGTH].split(separator))))


def iter_rows(lines: Iterable[str], header: Header, document: Document) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each non-empty row below `header`."""
    csv.field_size_limit(MAX_RECORD_LENGTH)
    row_lines = (f"{line}\n" for line in islice(lines, header.line_number, None))
    reader = csv.reader(row_lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        line_number = header.line_number + reader.line_num + 1
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise make_length_error(f"The row at line {line_number:,}") from None
            if "end of data" in str(error):
                raise TruncatedInputError(f"line {line_number:,}: the file ends inside quotes") from None
            document.reject_record(f"line {line_number:,}", "its quotes are unbalanced")
            continue
        if any(map(str.strip, row)):
            yield line_number, row


def iter_records(
    lines: Iterable[str], header: Header, text_index: int, document: Document
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that have the cell `text_index` and no surplus cells, padded to the width of `header`."""
    column_count, text_key = len(header.column_keys), header.column_keys[text_index]
    for line_number, row in iter_rows(lines, header, document):
        if len(row) != column_count:
            if len(row) <= text_index or any(map(str.strip, row[column_count:])):
                document.reject_record(f"line {line_number:,}", f"it does not have the header's {column_count} fields")
                continue
            row += [""] * (column_count - len(row))
        # Concatenated files repeat the header.
        is_header = row[text_index][:1].lower() == text_key[:1] and all(
            normalize_key(cell[:_MAX_COLUMN_NAME_LENGTH]) == key
            for key, cell in zip(header.column_keys, row, strict=False)
        )
        if not is_header:
            yield line_number, row
