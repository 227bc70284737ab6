"""Recognize messages that address the bot by name."""

import re
from collections.abc import Iterable
from functools import lru_cache

_GREETING = (
    r"(?:he+y+a?|hi+(?:ya)?|hello+|yo+|oi+|sup|howdy|ok(?:ay)?|dear|thanks|thank\s+you|thx|ty|bye|gm|gn"
    r"|(?:good\s*)?(?:morning|afternoon|evening|night)|hola|hallo|salut|bonjour|ciao|ol[aá]|hej|привет)(?:\s+there)?"
)
# After one of these words, a name at the end of a message is a verb or a noun: "hard to mimic", "it was a mimic".
_NON_VOCATIVE_ENDING = re.compile(
    r"\b(?:to|an?|the|this|that|another|can|cannot|can['’]?t|could|will|would|should|not|don['’]?t|they|we)\s+$",
    re.IGNORECASE,
)
_NAME_SEPARATORS = " \t\n,:;-–—"


def strip_bot_name(text: str, bot_names: Iterable[str]) -> str | None:
    """Return `text` without the name if it addresses the bot, or None if it does not.

    A name addresses the bot at the start of `text`, after an opening greeting, or at the end. The result is empty if
    `text` is only the name.
    """
    lowercase_text = text.lower()
    for name in bot_names:
        if not name or name.lower() not in lowercase_text:
            continue
        leading_name, trailing_name = _compile_name_patterns(name)
        if match := leading_name.match(text):
            greeting, remainder = match["greeting"] or "", text[match.end() :].lstrip(_NAME_SEPARATORS + "!.")
            return f"{greeting} {remainder}".strip()
        if (match := trailing_name.search(text)) and not _NON_VOCATIVE_ENDING.search(text, 0, match.start()):
            return text[: match.start()].rstrip(_NAME_SEPARATORS) + match["ending"].rstrip()
    return None


@lru_cache(maxsize=256)
def _compile_name_patterns(name: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    name_pattern = rf"@?{re.escape(name)}(?!\w|[-'’./]\w)"
    return (
        re.compile(rf"\s*+(?:(?P<greeting>{_GREETING})[\s,!.]++)?{name_pattern}", re.IGNORECASE),
        re.compile(rf"(?<![^\s,]){name_pattern}(?P<ending>(?:<a?:\w+:\d+>|:[DPp3]|<3|\W){{0,40}})$", re.IGNORECASE),
    )
