"""Parse the keys, ids and text of a record, in the spellings that people and spreadsheets produce."""

import re
from functools import lru_cache

from models.message import MAX_ID

# A leading ' or =" keeps a spreadsheet from rounding the number.
_ID = re.compile(r"""\s*+(?:'|=")?([0-9]{1,19})"?\s*""")
_ROUNDED_ID = re.compile(r"\s*+([0-9]++([.,][0-9]++)?[eE]\+?[0-9]++|[0-9]{16,}+[.,]0++)\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_ID_DIGITS = len(str(MAX_ID))
_MAX_CACHED_KEYS_LENGTH = 1000
_KEY_SEPARATOR = "\0"
ROUNDED_ID_ADVICE = "was rounded, as spreadsheets do; import the original file"


class InvalidRecordError(Exception):
    """One record cannot be parsed. The message gives the cause."""


def normalize_key(key: str) -> str:
    """Return `key` in lower case and without separators, so that `AuthorID` equals `author_id`."""
    return "".join(filter(str.isalnum, key)).lower()


@lru_cache(maxsize=256)
def _normalize_joined_keys(joined_keys: str) -> tuple[str, ...]:
    return tuple(map(normalize_key, joined_keys.split(_KEY_SEPARATOR)))


def parse_object(value: object, field_name: str = "it") -> dict[str, object]:
    """Return the JSON object `value` with normalized keys."""
    if not isinstance(value, dict):
        raise InvalidRecordError(f"{field_name} is not a JSON object")
    joined_keys = _KEY_SEPARATOR.join(value)
    if len(joined_keys) <= _MAX_CACHED_KEYS_LENGTH and len(keys := _normalize_joined_keys(joined_keys)) == len(value):
        return dict(zip(keys, value.values()))  # noqa: B905  (the lengths are equal, and keywords slow the call)
    return {normalize_key(key): member for key, member in value.items()}


def get_objects(value: object) -> list[dict[str, object]]:
    """Return the objects in the JSON array `value`, with normalized keys. Other values are ignored."""
    return [parse_object(item) for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def parse_id(value: object, field_name: str) -> int | None:
    """Return the id that the number or string `value` holds, or None if it is null or blank."""
    if value is None or not (text := str(value).strip()):
        return None
    if not (text.isascii() and text.isdigit() and len(text) <= _MAX_ID_DIGITS):
        if _ROUNDED_ID.fullmatch(text):
            raise InvalidRecordError(f"the {field_name} {ROUNDED_ID_ADVICE}")
        text = match[1] if (match := _ID.fullmatch(text)) else "0"
    if 1 <= (parsed_id := int(text)) <= MAX_ID:
        return parsed_id
    raise InvalidRecordError(f"the {field_name} is not a Discord id (a whole number from 1 to {MAX_ID})")


def require_id(value: object, field_name: str) -> int:
    """Return the id of a mandatory field."""
    if (parsed_id := parse_id(value, field_name)) is None:
        raise InvalidRecordError(f"the {field_name} is missing")
    return parsed_id


def is_id_like(text: str) -> bool:
    """Return whether `text` is an id, possibly rounded by a spreadsheet, rather than a name."""
    return bool(_ID.fullmatch(text) or _ROUNDED_ID.fullmatch(text))


def parse_text(value: object, field_name: str) -> str:
    """Return the JSON string `value` with `\\n` line ends and without lone surrogates, which SQLite cannot store."""
    if not isinstance(value, str):
        raise InvalidRecordError(f'"{field_name}" is missing or not a string')
    if "\r" in value:
        value = value.replace("\r\n", "\n").replace("\r", "\n")
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def parse_boolean(value: object) -> bool:
    """Return whether `value` is true, as a JSON literal, a number or a string."""
    return bool(value) and str(value).strip().lower() in ("true", "1", "yes")


def unescape_entities(text: str) -> str:
    """Decode the three entities that Slack and Twitter escape. `html.unescape` would also change `a&copy=1`."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text
