"""Parse the phrases that a moderator types or uploads for the blocklist."""

import re
from enum import Enum, auto

from models.errors import UserError
from models.text.cleanup import strip_control_characters
from models.text.normalization import normalize_characters
from models.text.phrase_matching import WILDCARD

MAX_PHRASE_LENGTH = 200

_QUOTED_PHRASE = r""""[^"\n]+"|“[^“”\n]+”|„[^„“\n]+“|«[^«»\n]+»"""
# A comma between digits, as in 1,000, does not separate phrases.
_ITEM = re.compile(
    rf"[^\S\n]*+(?:({_QUOTED_PHRASE})(?=[\s,;]|$);?|((?:[^,，、;\n]|(?<=\d),(?=\d{{3}}\b)|;(?![ ]))+))",
)
_ADJACENT_SPOILERS = re.compile(r"(?<=\S)\|\|\s+\|\|(?=\S)")
_MARKUP = re.compile(r"\|\||`+|\\(?=[*_~|])")
_LIST_MARKER = re.compile(r"(?:[-•*]|\d{1,4}\.)\s+(?=\S\S)")
_ENCLOSED = re.compile(r"""(\*\*|__|~~)(.+)\1|['‘"“](.+)['’"”]""")
_MENTION = re.compile(r"<(?:@[!&]?|#)\d+>")
_PATTERN = re.compile(
    r"""^/.+/[a-z]{0,4}$ | ^(?:re|regexp?): | \\[bdsw] | \.[*+] | \(\?[:i=!<] | \w\|\w | ^\^\w.*\$$
      | \[(?:\w-\w)+\] | \w\[[^][\s]{2,}\] | \[[^][\s]{2,}\][\w+*?] | \{\d+,?\d*\} | \w\{\d+$""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_PATTERN = re.compile(r"/([\w *]+)/i?")
_MIN_CHARACTERS_WITH_WILDCARD = 2


class PhraseProblem(Enum):
    """Why a moderator's input was refused."""

    EMPTY = auto()
    MENTION = auto()
    PATTERN = auto()
    TOO_BROAD = auto()
    TOO_LONG = auto()


_ERROR_MESSAGES = {
    PhraseProblem.EMPTY: "The input contains no phrase.",
    PhraseProblem.MENTION: "Phrase {position} contains a mention. Only words can be blocked.",
    PhraseProblem.PATTERN: (
        "Phrase {position} is a regular expression, which is not supported. "
        "Separate phrases with commas, and use `*` for the rest of a word, as in `idiot*`."
    ),
    PhraseProblem.TOO_BROAD: f"Phrase {{position}} needs at least {_MIN_CHARACTERS_WITH_WILDCARD} letters beside `*`.",
    PhraseProblem.TOO_LONG: f"Phrase {{position}} is longer than {MAX_PHRASE_LENGTH} characters.",
}


class InvalidPhraseError(UserError):
    """A phrase cannot be blocked. The message gives its 1-based `position`, and never its text."""

    def __init__(self, problem: PhraseProblem, position: int = 1) -> None:
        super().__init__(_ERROR_MESSAGES[problem].format(position=position))
        self.problem = problem
        self.position = position


def parse_phrases(text: str) -> list[str]:
    """Return the distinct phrases in `text`, in the form in which they are stored, or raise `InvalidPhraseError`.

    Commas and line breaks separate phrases. Quotes, spoiler bars, code marks and list bullets are removed.
    """
    phrases = _split_phrases(text)
    if not phrases:
        raise InvalidPhraseError(PhraseProblem.EMPTY)
    for position, phrase in enumerate(phrases, 1):
        if problem := _find_problem(phrase):
            raise InvalidPhraseError(problem, position)
    return list(dict.fromkeys(phrases))


def expand_stored_phrase(stored_phrase: str) -> list[str]:
    """Return the phrases that a stored row stands for.

    Release 0.1.0 stored a moderator's whole input, such as `a, b, c`, as one row. A result of `parse_phrases` expands
    to itself.
    """
    phrases = [
        match[1] if (match := _PLAIN_PATTERN.fullmatch(phrase)) else phrase for phrase in _split_phrases(stored_phrase)
    ]
    return [phrase for phrase in phrases if not _is_too_broad(phrase)]


def _split_phrases(text: str) -> list[str]:
    text = normalize_characters(strip_control_characters("\n".join(text.splitlines())))
    text = _MARKUP.sub("", _ADJACENT_SPOILERS.sub(",", text))
    items = (re.sub("[,;、] ?", " ", quoted[1:-1]) if quoted else unquoted for quoted, unquoted in _ITEM.findall(text))
    return [phrase for phrase in map(_normalize_phrase, items) if phrase]


def _normalize_phrase(phrase: str) -> str:
    phrase = " ".join(phrase.casefold().split())
    if match := _LIST_MARKER.match(phrase):
        phrase = phrase[match.end() :]
    if match := _ENCLOSED.fullmatch(phrase):
        phrase = match[2] or match[3]
    return phrase.strip('"“” ')


def _find_problem(phrase: str) -> PhraseProblem | None:
    if len(phrase) > MAX_PHRASE_LENGTH:
        return PhraseProblem.TOO_LONG
    if _MENTION.search(phrase):
        return PhraseProblem.MENTION
    if _PATTERN.search(phrase):
        return PhraseProblem.PATTERN
    return PhraseProblem.TOO_BROAD if _is_too_broad(phrase) else None


def _is_too_broad(phrase: str) -> bool:
    fixed_characters = phrase.replace(WILDCARD, "").replace(" ", "")
    return WILDCARD in phrase and fixed_characters.isascii() and len(fixed_characters) < _MIN_CHARACTERS_WITH_WILDCARD
