"""Run the secret detectors, each behind a pre-test that an ordinary message fails cheaply."""

import re
import string
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from models.text.normalization import normalize_characters
from models.text.secrets import addresses, api_keys, ip_addresses, numbers, passwords
from models.text.secrets.joined_texts import JoinedTexts
from models.text.secrets.keywords import KeywordIndex

_KEYWORD_INDEX = KeywordIndex([*passwords.RULES, *api_keys.RULES, *numbers.RULES, *addresses.RULES])

_DISCORD_MARKUP = re.compile(r"<(?:@[!&]?|#|a?:\w+:|t:-?)\d+(?::\w)?>")
# Any character except ASCII, and Cyrillic, Thai, kana, Han and Hangul letters, which folding would not change.
_FOLDABLE_CHARACTER = re.compile("[^\x00-\x7f\u0400-\u045f\u0e01-\u0e4f\u3041-\u30fc\u4e00-\u9fff\uac00-\ud7a3]")
_DIACRITICS = re.compile("[\u0300-\u036f\u20e3]")
_ASCII_EQUIVALENTS = str.maketrans(
    {"ß": "ss"} | dict(zip("łŁıøØđĐ‐‑‒–—−’‘“”„«»「」", 'lLioOdD------\'\'"""""""', strict=True))
)


def find_secrets(texts: Iterable[str]) -> set[int]:
    """Return the indices of the texts that contain a secret. A call has a fixed cost of about 15 texts.

    A secret is a phone, payment card or bank account number, an API key or token, a stated password, an IP address or
    a street address.
    """
    texts = [text if text.isascii() and "<" not in text and "*" not in text else _fold_text(text) for text in texts]
    joined = JoinedTexts(texts)
    digit_counts = joined.count_characters(string.digits)
    indices = _KEYWORD_INDEX.apply_rules(joined, digit_counts > 0)
    indices.update(
        index for index, text in enumerate(texts) if not text.isascii() and passwords.contains_non_latin_password(text)
    )
    starts, ends = joined.find_runs(api_keys.KEY_CHARACTERS)
    for index in set(joined.get_text_indices(starts[ends - starts >= api_keys.MIN_KEY_LENGTH]).tolist()) - indices:
        if api_keys.contains_random_string(texts[index]):
            indices.add(index)
    with_digits = digit_counts.nonzero()[0]
    for index, digit_count in zip(with_digits.tolist(), digit_counts[with_digits].tolist(), strict=True):
        if index not in indices and _contains_number_without_keyword(texts[index], digit_count):
            indices.add(index)
    return indices


def _fold_text(text: str) -> str:
    """Remove the markup and the character variants that would hide a secret or resemble one."""
    if "<" in text:
        text = _DISCORD_MARKUP.sub("@", text)
    text = text.replace("**", "")
    return text if text.isascii() else _FOLDABLE_CHARACTER.sub(lambda match: _fold_character(match[0]), text)


def _contains_number_without_keyword(text: str, digit_count: int) -> bool:
    return (
        (digit_count >= numbers.MIN_DIGITS and numbers.contains_secret_number(text))
        or (digit_count >= ip_addresses.MIN_DIGITS and ip_addresses.contains_ip_address(text))
        or addresses.contains_address_without_keyword(text)
    )


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    """Remove a diacritic or an invisible character, and convert a digit, a dash or a quote to ASCII."""
    if character.isdecimal():
        return str(int(character))
    decomposed = unicodedata.normalize("NFD", normalize_characters(character))
    return unicodedata.normalize("NFC", _DIACRITICS.sub("", decomposed)).translate(_ASCII_EQUIVALENTS)
