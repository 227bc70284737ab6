"""Detect API keys, access tokens and private keys."""

# A split string keeps a long word list on a few lines.
# ruff: noqa: SIM905

import re
import string

from models.text.secrets.keywords import KeywordRule

_LABELS = "key apikey token secret bearer authorization auth oauth webhook clave cle chave schlussel".split()

_PREFIXED_KEY = re.compile(
    r"""\b(?: [spr]k[-_](?:live|test|proj|ant)[-_] | sk[-_] | gh[opsu]_ | github_pat_ | glpat- | xox[abp]- | xapp-
            | (?:hf|npm|whsec|shpat|gsk)_ | pypi-Ag | GOCSPX- | eyJ | AKIA | ASIA | AIza )
        (?=[\w-]{0,40}[A-Z0-9]|[a-z]{20}) [\w-]{12}""",
    re.VERBOSE,
)
_ASSIGNED_VALUE = re.compile(
    r"""[a-z]++["']?(?:[ ]?[:=][ ]?|[ ]is:?[ ])["'`]?[\w+/.-]{15}
      | (?:(?:(?<=api[ _-])|(?<=auth[ _-])|(?<=access[ _-]|secret[ _-]))key|apikey|token|secret)
        ["']?[ ]?[:=][ ]?["'`]?[\w+/-]{8}
      | (?:bearer|authorization:[ ]basic)[ ][\w+/.-]{12}
      | (?<=private[ ])key--""",
    re.VERBOSE | re.IGNORECASE,
)
_SEED_PHRASE = re.compile(r"(?: phrase| words)?(?: is|:| are):?(?: [a-z]{3,8}\b){11}")
_VALUE = re.compile(r"[A-Za-z0-9_+-]{8,}")
_VALUE_WINDOW = 100

# `contains_random_string` can match only in a run of `MIN_KEY_LENGTH` of these characters.
KEY_CHARACTERS = string.ascii_letters + string.digits + "+/_-"
MIN_KEY_LENGTH = 17
_LONG_STRING = re.compile(f"[{re.escape(KEY_CHARACTERS)}]{{{MIN_KEY_LENGTH},}}")
_HEXADECIMAL_KEY = re.compile(
    r"(?=[0-9]{0,31}[a-f])(?=[a-f]{0,31}[0-9])[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I
)
_PRODUCT_KEY = re.compile(r"[A-Z0-9]{4,5}(?:-[A-Z0-9]{4,5}){2,}")
_SEPARATOR = re.compile(r"[+/_-]")
_CHARACTER_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_DIGIT = re.compile(r"[0-9]")
_SEVERAL_DIGITS = re.compile(r"[0-9][^0-9]+[0-9]|[0-9]{3}")
_MIN_RANDOM_LENGTH = 16
_MIN_RANDOM_RUNS = 6
# Identifiers such as getElementsByTagName2 consist of longer runs than random strings do.
_MAX_MEAN_RUN_LENGTH = 3.2
_LONG_KEY_LENGTH = 30


def contains_random_string(text: str) -> bool:
    """Return whether `text` contains a key with a vendor's prefix, or a long string that is not made of words."""
    return any(_PREFIXED_KEY.search(value) or _is_random_string(value) for value in _LONG_STRING.findall(text))


def _check_key_label(text: str, start: int, end: int) -> bool:
    """Return whether a word such as "token" is assigned a long value, or is near a key-like one."""
    return bool(_ASSIGNED_VALUE.match(text, start)) or any(
        map(_is_key_like, _VALUE.findall(text, max(0, start - _VALUE_WINDOW), end + _VALUE_WINDOW))
    )


def _is_random_string(value: str) -> bool:
    if value.islower() and not _DIGIT.search(value):
        return False
    if _HEXADECIMAL_KEY.search(value) or (_PRODUCT_KEY.fullmatch(value) and _has_letter_and_digit(value)):
        return True
    parts = _SEPARATOR.split(value)
    longest_part = max(parts, key=len)
    if len(longest_part) < _MIN_RANDOM_LENGTH / 2:
        return False
    if len(longest_part) >= _MIN_RANDOM_LENGTH and _has_letter_and_several_digits(longest_part):
        return True
    if len(value) >= _LONG_KEY_LENGTH and len(longest_part) >= _MIN_RANDOM_LENGTH and _has_letter_and_digit(value):
        return True
    is_mixed_case = not value.islower() and not value.isupper()
    return _has_short_runs(longest_part) or (is_mixed_case and _has_short_runs("".join(parts)))


def _has_short_runs(value: str) -> bool:
    run_count = len(_CHARACTER_RUN.findall(value))
    return (
        len(value) >= _MIN_RANDOM_LENGTH
        and run_count >= _MIN_RANDOM_RUNS
        and len(value) / run_count <= _MAX_MEAN_RUN_LENGTH
        and value.lower() != value.upper()
    )


def _is_key_like(value: str) -> bool:
    return _has_letter_and_several_digits(value) or (
        len(value) >= _MIN_RANDOM_LENGTH
        and len(value) / (len(_CHARACTER_RUN.findall(value)) or 1) <= _MAX_MEAN_RUN_LENGTH
    )


def _has_letter_and_several_digits(value: str) -> bool:
    return bool(_SEVERAL_DIGITS.search(value)) and _has_letter_and_digit(value)


def _has_letter_and_digit(value: str) -> bool:
    return bool(_DIGIT.search(value)) and value.lower() != value.upper()


RULES = [
    KeywordRule(_LABELS, _check_key_label),
    KeywordRule(("seed", "recovery", "mnemonic"), lambda text, _, end: _SEED_PHRASE.match(text, end)),
]
