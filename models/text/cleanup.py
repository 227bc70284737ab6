"""Recognize commands, and remove from a message the parts that must not be learned or repeated."""

import re
import string
from collections.abc import Sequence
from functools import cache

from models.text.identity import CONTROL_CHARACTER, apply_base_cleanup
from models.text.links import replace_links
from models.text.tokens import HOLE_TOKEN
lazy from models.text.secrets.joined_texts import JoinedTexts

_COMMAND = re.compile(
    r"""[!?.$%&;] [^\W\d_]                                    # ?ban
      | (?:[+=,]|!!|;;|\$\$) (?!dd|pp) [a-z]{2}               # +rep, ;;play, but not =D
      | / [a-z][a-z0-9_-]+ (?:\s|$)                           # /roll, but not /etc/fstab
      | (?!tl;dr | (?:hi|hey|ok|no|oh|ah|ha|so|ya|yo|ye[sp]|lol|wow|omg|wtf|huh|ugh|bye|thx|why|ty|me|hm+)[!;?]
          | (?!pk;)[a-z]+;(?:[dmst]|ll|re|ve)\b)              # interjections, and ; typed for an apostrophe
        (?:[a-z]{1,3}[!;] | [a-z]{1,2}[?$] | pk;[ ]) [a-z]    # t!rank, pk;switch
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A text that `_COMMAND` matches has one of these among its first four characters.
_COMMAND_SYMBOLS = frozenset("!?.$%&;+=,/")
_HOLE = f" {HOLE_TOKEN} "
_HOLE_RUN = re.compile(rf"{HOLE_TOKEN}(?:\s*{HOLE_TOKEN})*")
_COLOR_CODE = re.compile(
    r"""(?:\x1b\[|\x9b) [0-9;:?]* [A-Za-z]          # ANSI control sequence
      | \x1b\( [A-Z]                                # ANSI character set, as written by `tput sgr0`
      | \x03 [0-9]{1,2} (?:,[0-9]{1,2})?            # IRC color
      | \x04 [0-9A-Fa-f]{6} (?:,[0-9A-Fa-f]{6})?    # IRC hexadecimal color
    """,
    re.VERBOSE,
)


def is_command(text: str, prefix: str = "!") -> bool:
    """Return whether `text` begins like a command, with `prefix` or with a prefix that other bots use."""
    if not _COMMAND_SYMBOLS.isdisjoint(text[:4]) and _COMMAND.match(text):
        return True
    return text.startswith(prefix) and text[len(prefix) : len(prefix) + 1].isalpha()


def strip_control_characters(text: str) -> str:
    """Remove terminal and text-direction control characters, and lone surrogates, which cannot be stored."""
    return text if text.isprintable() else CONTROL_CHARACTER.sub("", text)


def strip_color_codes(text: str) -> str:
    """Remove ANSI and IRC color codes, and all other control characters."""
    if text.isprintable() or not CONTROL_CHARACTER.search(text):
        return text
    return CONTROL_CHARACTER.sub("", _COLOR_CODE.sub("", text))


def mark_holes(text: str) -> str:
    """Replace each run of links, e-mail addresses, spoilers and code blocks with `HOLE_TOKEN`, and strip color codes.

    A `HOLE_TOKEN` that is already in `text` is kept, so an exported message is imported with the same tokens.
    A new rule for ASCII text needs a pair in `_get_trigger_pairs`.
    """
    if not text.isprintable() and CONTROL_CHARACTER.search(text):
        text = _HOLE.join(map(strip_color_codes, text.split(HOLE_TOKEN)))
    if "." in text or "/" in text:
        text = replace_links(apply_base_cleanup(text, _HOLE), _HOLE)
    elif "@" in text or "`" in text or "|" in text:
        text = apply_base_cleanup(text, _HOLE)
    return _HOLE_RUN.sub(HOLE_TOKEN, text) if HOLE_TOKEN in text else text


def find_texts_to_clean(texts: Sequence[str]) -> set[int]:
    """Return the indices of `texts`, except those of single lines of ASCII that `mark_holes` would not change."""
    non_ascii_indices = {index for index, text in enumerate(texts) if not text.isascii()}
    return non_ascii_indices | JoinedTexts(texts).find_texts_with_pairs(_get_trigger_pairs())


@cache
def _get_trigger_pairs() -> frozenset[str]:
    """Every match of a pattern of `mark_holes` in ASCII text has a control character or one of these, in any case."""
    pairs = ["//", "w.", "``", "||", "</", "@!", *(f".{letter}" for letter in string.ascii_lowercase)]
    characters = list(map(chr, range(128)))
    pairs += [first + second for first in characters if not first.isprintable() for second in characters]
    return frozenset(pairs)


def clean_chat_text(text: str) -> str:
    """Return the words of a message that `mark_holes` keeps, for use as a query. Do not learn the result."""
    return mark_holes(text).replace(HOLE_TOKEN, "").strip()
