"""The letters that a digit, a symbol or a letter of another alphabet can stand for."""

import re
import unicodedata
from functools import lru_cache

_SYMBOL_READINGS = {
    "0": "oо", "1": "il", "3": "eз", "4": "aч", "5": "s", "6": "gbб", "7": "t", "8": "b", "9": "g",
    "@": "aа", "$": "s", "!": "i", "|": "il", "€": "e", "¡": "i",
}  # fmt: skip
# Case-folded Cyrillic and Greek letters, and the Latin letters that either of their cases resembles.
_HOMOGLYPH_PAIRS = (
    *zip("авсԁеёһніїјкӏмпорԛгѕтиԝхуь", "abcdeehhiijklmnopqrstuwxyb", strict=True),
    *zip("αβεηηικμννορτυυωχγζ", "abenhikmvnoptuywxyz", strict=True),
)
# As in "600k": a quantity with a unit.
_LEADING_NUMBER = re.compile(r"(?<!\w)[0-9]{2,}")
_LATIN_LETTER = re.compile("[a-z]")
_GREEK_OR_CYRILLIC_LETTER = re.compile("[\u0370-\u052f]")
_LATIN_VARIANT_NAME = re.compile(r"(?:LATIN|REGIONAL INDICATOR).* ([A-Z])(?: WITH .*)?$")


def get_readings(word: str) -> list[str]:
    """Return, for each character of the case-folded `word`, that character and the letters that it can stand for.

    Digits stand for letters only in a word that has letters, and homoglyphs only in a word that mixes alphabets. A
    number or a Russian word is therefore never read as an English word.
    """
    has_latin, has_non_latin = bool(_LATIN_LETTER.search(word)), bool(_GREEK_OR_CYRILLIC_LETTER.search(word))
    stem = word.rstrip("!")
    readings = [
        _get_character_readings(character, has_letters=has_latin or has_non_latin, is_mixed=has_latin and has_non_latin)
        for character in stem
    ]
    for number in _LEADING_NUMBER.finditer(stem):
        readings[number.start() : number.end()] = number[0]
    return [*readings, *word[len(stem) :]]


@lru_cache(maxsize=4096)
def _get_character_readings(character: str, *, has_letters: bool, is_mixed: bool) -> str:
    readings = character
    if has_letters:
        readings += _SYMBOL_READINGS.get(character, "")
    if is_mixed:
        readings += "".join(latin for homoglyph, latin in _HOMOGLYPH_PAIRS if homoglyph == character)
        readings += "".join(homoglyph for homoglyph, latin in _HOMOGLYPH_PAIRS if latin == character)
    if not character.isascii() and (match := _LATIN_VARIANT_NAME.search(unicodedata.name(character, ""))):
        readings += match[1].lower()
    return readings
