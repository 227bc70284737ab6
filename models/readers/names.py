"""Normalization and hashing of author and chat names."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

from models.message import FIRST_PRIVATE_AUTHOR_ID, make_synthetic_id

_MAX_LISTED_NAMES = 100
_MAX_NAME_LENGTH = 80
_INVISIBLE_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_PHONE_NUMBER = re.compile(r"\+?[\d ().\u2010-\u2015-]{7,}")


def normalize_name(name: str) -> str:
    """Return the comparison key of a name: without case, prefix marks, or the separators of a phone number."""
    name = " ".join(_INVISIBLE_CHARACTERS.sub("", unicodedata.normalize("NFKC", name)).split()).casefold()
    name = name.lstrip("~@# ") or name
    return "".join(filter(str.isdigit, name)) if _PHONE_NUMBER.fullmatch(name) else name


def make_private_author_id(author_key: str) -> int:
    """Hash a name or a foreign account id to an id below all Discord ids. Stored author ids depend on this hash."""
    return FIRST_PRIVATE_AUTHOR_ID + make_synthetic_id("author", normalize_name(author_key)) % FIRST_PRIVATE_AUTHOR_ID


def sanitize_name(name: str, max_length: int = _MAX_NAME_LENGTH) -> str:
    """Return a name from a file without control characters, truncated for display."""
    return _INVISIBLE_CHARACTERS.sub("", name).strip()[:max_length]


def format_names(names: Iterable[str]) -> str:
    """Return the distinct names, quoted and separated by commas."""
    distinct_names = dict.fromkeys(map(sanitize_name, names))
    listed_names = ", ".join(f'"{name}"' for name in islice(distinct_names, _MAX_LISTED_NAMES))
    omitted_count = len(distinct_names) - _MAX_LISTED_NAMES
    return f"{listed_names} and {omitted_count:,} more" if omitted_count > 0 else listed_names
