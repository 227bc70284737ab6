"""Spelling suggestions for error messages."""

from collections.abc import Iterable
from difflib import get_close_matches


def format_suggestion(name: str, valid_names: Iterable[str]) -> str:
    """Return a sentence that names the closest match to `name`, or lists all `valid_names` if none is close."""
    valid_names = list(valid_names)
    if matches := get_close_matches(name.lower(), valid_names, n=1):
        return f"Did you mean `{matches[0]}`?"
    return f"Choose from {', '.join(f'`{valid_name}`' for valid_name in valid_names)}."
