"""Find the fonts that an image needs. Graphviz includes none, and silently draws a box for each missing glyph."""

import subprocess
import sys
import unicodedata

_CJK_NAME_PREFIXES = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")
_FIRST_EMOJI_CODE_POINT = 0x1F000


def find_missing_font_packages(text: str) -> list[str]:
    """Return the Debian packages that this machine needs to draw `text`. Windows and macOS include enough fonts.

    Without fontconfig the installed fonts are unknown, and all packages for `text` are returned.
    """
    if sys.platform != "linux":
        return []
    characters = {character for character in text if unicodedata.category(character)[0] in "LNPS"}
    try:
        charsets = subprocess.run(
            ["fc-list", "--format", "%{charset}\n"], capture_output=True, text=True, check=True, timeout=10
        ).stdout
    except OSError, subprocess.SubprocessError:
        return sorted({"fontconfig", *map(_get_font_package, characters)})
    return sorted(set(map(_get_font_package, _find_uncovered_characters(characters, charsets))))


def _find_uncovered_characters(characters: set[str], charsets: str) -> set[str]:
    """Return the characters outside fontconfig's hexadecimal ranges, which have the form `20-7e a0`."""
    ranges = {code_range for charset in set(charsets.splitlines()) for code_range in charset.split()}
    is_covered = bytearray(sys.maxunicode + 1)
    for code_range in ranges:
        first, _, last = code_range.partition("-")
        start, stop = int(first, 16), int(last or first, 16) + 1
        is_covered[start:stop] = b"\1" * (stop - start)
    return {character for character in characters if not is_covered[ord(character)]}


def _get_font_package(character: str) -> str:
    name = unicodedata.name(character, "")
    if character.isascii() or name.startswith(("LATIN", "CYRILLIC", "GREEK")):
        return "fonts-dejavu-core"
    if name.startswith(_CJK_NAME_PREFIXES):
        return "fonts-noto-cjk"
    is_wide = unicodedata.east_asian_width(character) == "W"
    if unicodedata.category(character) in ("So", "Sk") and (is_wide or ord(character) >= _FIRST_EMOJI_CODE_POINT):
        return "fonts-noto-color-emoji"
    return "fonts-noto-cjk" if is_wide else "fonts-noto-core"
