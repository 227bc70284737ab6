"""Size limits for input files, and the errors that report them."""

from models.errors import UserError

MAX_RECORD_LENGTH = 2**20  # characters in a line, a chat message, a CSV field or a JSON record
MAX_NESTING_DEPTH = 100  # levels within a JSON record
MAX_UNPACKED_BYTES = 8 * 2**30  # per archive
MAX_COMPRESSION_RATIO = 100  # exports compress by a factor of up to about 50
RATIO_EXEMPT_BYTES = 16 * 2**20  # a small repetitive file can exceed MAX_COMPRESSION_RATIO
MAX_PIPED_ARCHIVE_BYTES = 2**30  # an archive from a pipe is held in memory


def make_length_error(location: str) -> UserError:
    """Return the error for a line or record above `MAX_RECORD_LENGTH`."""
    return UserError(f"{location} is longer than the limit of {MAX_RECORD_LENGTH // 2**20} MB. Split it or remove it.")


def make_nesting_error() -> UserError:
    """Return the error for JSON above `MAX_NESTING_DEPTH`."""
    return UserError(f"Its JSON nests deeper than the limit of {MAX_NESTING_DEPTH} levels. Export it again.")


def check_line_lengths(lines: list[str], preceding_line_count: int = 0) -> None:
    """Raise UserError if a line is longer than `MAX_RECORD_LENGTH`."""
    for line_number, line in enumerate(lines, preceding_line_count + 1):
        if len(line) > MAX_RECORD_LENGTH:
            raise make_length_error(f"Line {line_number:,}")


def check_unpacked_size(unpacked_bytes: int, packed_bytes: int) -> None:
    """Raise UserError if an archive exceeds `MAX_UNPACKED_BYTES` or `MAX_COMPRESSION_RATIO`."""
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES // 2**30} GB"
    elif unpacked_bytes > max(RATIO_EXEMPT_BYTES, packed_bytes * MAX_COMPRESSION_RATIO):
        limit = f"{MAX_COMPRESSION_RATIO} times its size"
    else:
        return
    raise UserError(f"It unpacks to more than the limit of {limit}. If you trust it, unpack it and import the files.")
