"""Validation of style names."""

import re

from models.errors import UserError

_STYLE_NAME = re.compile(r"\w[\w.-]{0,39}")
_RESERVED_NAMES = ("server", "channel")


def normalize_style_name(name: str) -> str:
    """Return the name under which a style is stored. Raise UserError if `name` is invalid."""
    name = name.casefold()
    if not _STYLE_NAME.fullmatch(name) or name in _RESERVED_NAMES:
        raise UserError(
            "A style's name is one word of up to 40 letters, digits, dots and dashes, but not `server` or `channel`."
        )
    return name
