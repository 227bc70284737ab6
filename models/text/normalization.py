"""Normalization of text for comparison."""

import re
import unicodedata

_VARIATION_SELECTORS = "\ufe0e\ufe0f"
_NON_ASCII_CHARACTER = re.compile(r"[^\x00-\x7f]")


def normalize_characters(text: str) -> str:
    """Replace compatibility forms (NFKC) and remove invisible characters. Case is preserved."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text)
    for selector in _VARIATION_SELECTORS:
        text = text.replace(selector, "")
    # Format characters are not printable, so most texts skip the scan.
    if not text.isprintable():
        for character in set(_NON_ASCII_CHARACTER.findall(text)):
            if unicodedata.category(character) == "Cf":
                text = text.replace(character, "")
    return text


def normalize_text(text: str) -> str:
    """Return `text` case-folded, without compatibility forms and invisible characters."""
    return normalize_characters(text).casefold()
