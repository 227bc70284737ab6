"""Functions that the text log formats share."""

import re
from collections.abc import Callable, Iterable, Iterator

from models.readers.limits import MAX_RECORD_LENGTH, make_length_error

# The number of non-blank lines, such as a title, that may precede the first entry.
MAX_TITLE_LINES = 5
# What a program's log has where a chat log has the author.
LOG_LEVEL = re.compile(r"[\[\]]|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b|^(?:info|warn|error|debug)$")


def split_entries(
    lines: Iterable[str], match_header: Callable[[str], re.Match[str] | None]
) -> Iterator[tuple[int, re.Match[str], list[str]]]:
    """Yield the line number and match of each header line, with the lines up to the next header.

    Lines before the first header are ignored. In a truncated file the last entry can be incomplete, and is dropped.
    """
    header, header_line_number = None, 0
    body_lines: list[str] = []
    body_length = 0
    for line_number, line in enumerate(lines, 1):
        if next_header := match_header(line):
            if header:
                yield header_line_number, header, body_lines
            header, header_line_number, body_lines, body_length = next_header, line_number, [], 0
        elif header:
            body_lines.append(line)
            if (body_length := body_length + len(line) + 1) > MAX_RECORD_LENGTH:
                raise make_length_error(f"The message at line {header_line_number:,}")
    if header:
        yield header_line_number, header, body_lines
