"""Split text into tokens, and join tokens into text.

A token is one word, prefixed with the spacing that precedes it: nothing for a space, `NO_SPACE_MARKER` for no space,
or a line break with its indentation. Joining tokens therefore restores the spacing of any script.

Stored tokens, lookup keys and synthetic ids depend on this module's output. Changing it requires a migration.
"""

import re
import textwrap
import unicodedata
import zlib
from collections.abc import Iterable
from functools import cache

lazy import regex
lazy from icu4py.breakers import WordBreaker

TOKENIZER_VERSION = 1

# Python classifies U+001F as white space, so it never occurs inside a word.
NO_SPACE_MARKER = "\x1f"
# The word that replaces a link, e-mail address, spoiler or code block in a chat message, so that no n-gram joins the
# text on its two sides. It is a control character, which release 0.1.0 strips, so it does not affect synthetic ids.
HOLE_TOKEN = "\x1a"

# A superset of `_UNSPACED_SCRIPT` that `re` can match. No script written without spaces precedes Thai (U+0E00).
_POSSIBLY_UNSPACED = re.compile("[\u0e00-\u1fff\u2e80-\uabff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]")
_UNSPACED_SCRIPT = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_UNSPACED_RUN = rf"((?:{_UNSPACED_SCRIPT}\p{{M}}*)+)"
_TRAILING_OPENERS = r"(?r)[\p{Ps}\p{Pi}]*$"
_SIGNIFICANT_CHARACTER = r"(?:#|[^\p{P}\p{So}\p{Sk}\p{Cf}\ufe0f<>|~])"
_WORD_CORE = rf"{_SIGNIFICANT_CHARACTER}(?:.*{_SIGNIFICANT_CHARACTER})?"
_ASCII_PUNCTUATION = "!\"%&'()*,-./:;<>?@[\\]^_`{|}~"
_STRAIGHT_QUOTES = str.maketrans("‘’‚ʼ´“”„", "'''''\"\"\"")
EXACT_HASH_BITS = 14
_EXACT_HASH_MASK = (1 << EXACT_HASH_BITS) - 1


def tokenize(text: str, *, keep_indent: bool = False) -> list[str]:
    """Split `text` at white space, and runs of scripts written without spaces at word boundaries."""
    split_line = str.split if text.isascii() or not _POSSIBLY_UNSPACED.search(text) else _split_unspaced_line
    if "\n" not in text:
        return split_line(text)
    tokens: list[str] = []
    for line in (textwrap.dedent(text) if keep_indent else text).split("\n"):
        words = split_line(line)
        if words and tokens:
            indent = line[: len(line) - len(line.lstrip(" \t"))] if keep_indent else ""
            words[0] = f"\n{indent}{words[0]}"
        tokens += words
    return tokens


def join_tokens(tokens: Iterable[str]) -> str:
    """Return the text that `tokens` represent."""
    text = "".join([token if token[0].isspace() else f" {token}" for token in tokens])
    return text.replace(NO_SPACE_MARKER, "").lstrip()


def pack_tokens(tokens: Iterable[str]) -> str:
    """Return `tokens` as one string, which takes a sixth of their memory. No token contains a carriage return."""
    return "\r".join(tokens)


def unpack_tokens(packed: str) -> list[str]:
    """Invert `pack_tokens`. A line of printable ASCII is also a valid packed form of its own tokens."""
    return packed.split("\r") if "\r" in packed else packed.split()


def strip_spacing(token: str) -> str:
    """Return the word of `token`, without its spacing prefix."""
    return token.lstrip()


def normalize_token(token: str) -> str:
    """Return the lookup form of `token`: without spacing, case, curly quotes or surrounding punctuation."""
    word = token.lstrip()
    if word.isascii():
        return word.strip(_ASCII_PUNCTUATION).lower() or word
    word = unicodedata.normalize("NFKC", word.translate(_STRAIGHT_QUOTES)).casefold()
    match = _compile_pattern(_WORD_CORE).search(word)
    return match[0] if match else word


def compute_lookup_key(token: str) -> int:
    """Hash `token`. Tokens with the same lookup form differ only in the low 14 bits, and spacing is ignored.

    Bit 46 is set so that every key has the same size in SQLite, which zero-filling a row in place requires.
    """
    word = token.lstrip()
    normalized_word = normalize_token(word)
    exact_hash = zlib.crc32(word.encode())
    normalized_hash = exact_hash if normalized_word == word else zlib.crc32(normalized_word.encode())
    return 1 << 46 | normalized_hash << EXACT_HASH_BITS | exact_hash & _EXACT_HASH_MASK


def compute_lookup_key_range(word: str) -> tuple[int, int]:
    """Return the inclusive range of the lookup keys of all tokens with the same lookup form as `word`."""
    key = compute_lookup_key(word)
    return key & ~_EXACT_HASH_MASK, key | _EXACT_HASH_MASK


@cache
def _compile_pattern(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern)


def _split_unspaced_line(line: str) -> list[str]:
    return [
        NO_SPACE_MARKER + word if index else word
        for chunk in line.split()
        for index, word in enumerate(_split_at_word_boundaries(chunk))
    ]


def _split_at_word_boundaries(chunk: str) -> list[str]:
    """Split `chunk` with ICU. Punctuation stays attached to the adjacent word, as in scripts with spaces."""
    parts = _compile_pattern(_UNSPACED_RUN).split(chunk)
    if len(parts) == 1:
        return parts
    words: list[str] = []
    prefix = ""
    for index, part in enumerate(parts):
        if index % 2:
            # Star-unpacking calls iter() a second time, which restarts a WordBreaker.
            first_word, *other_words = list(WordBreaker(part, "und"))
            words += [prefix + first_word, *other_words]
            prefix = ""
            continue
        match = _compile_pattern(_TRAILING_OPENERS).search(part) if index < len(parts) - 1 else None
        part, prefix = (part[: match.start()], match[0]) if match else (part, "")
        if any(map(str.isalnum, part)):
            words.append(part)
        elif words:
            words[-1] += part
        else:
            prefix = part + prefix
    return words
