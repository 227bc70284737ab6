"""The chat clean-up of release 0.1.0, whose tokens are hashed into the synthetic id of a message without an id.

Never change this module's output: a different id would store a message twice, or restore an erased one.
`models.text.cleanup` applies the same patterns, and is where new rules belong.
"""

import re

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Escapes and inline code are captured in order to be kept: a bar inside them does not delimit a spoiler.
_CODE_BLOCK_OR_SPOILER = re.compile(r"(\\[|`\\])|```.+?```|(``.+?``|`[^`]+`)|\|\|.+?\|\|(?!\|)", re.DOTALL)
_MASKED_LINK = re.compile(r"!?\[([^\[\]]*)\]\(<?\w+://[^\s()]*(?:\([^\s()]*\)[^\s()]*)?\)")
_LINK = re.compile(
    r"<?(?<![a-z])[a-z]{2,12}://\S*|<?(?<![a-z0-9])www\.\S+"
    r"|(?<![a-z0-9.-])[a-z0-9.-]+\.(?:com|net|org|io|gg|ly|be|me|co|tv|dev|app)/\S*",
    re.IGNORECASE,
)
_EMAIL = re.compile(r"<?(?<![a-z0-9_.+-])[a-z0-9_.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}>?", re.IGNORECASE)
_SLASH_COMMAND_MENTION = re.compile(r"<(/[\w -]{1,100}):\d+>")


def apply_base_cleanup(text: str, replacement: str = " ") -> str:
    """Substitute `replacement` for code blocks, spoilers, e-mail addresses and the links that 0.1.0 recognized."""
    # A substring test is many times faster than a pattern, and most messages need no substitution.
    if "```" in text or "||" in text:
        text = _CODE_BLOCK_OR_SPOILER.sub(lambda match: match[1] or match[2] or replacement, text)
    if "/" in text:
        if "](" in text:
            text = _MASKED_LINK.sub(r"\1", text)
        if "</" in text:
            text = _SLASH_COMMAND_MENTION.sub(r"\1", text)
        if "." in text or ":" in text:
            text = _replace_in_words(_LINK, "/", replacement, text)
    if "ww." in text or "WW." in text:
        text = _LINK.sub(replacement, text)
    if "@" in text:
        if "." in text and text.count("@") > text.count("<@"):
            text = _replace_in_words(_EMAIL, "@", replacement, text)
        text = text.replace("<@!", "<@")
    return text


def _replace_in_words(pattern: re.Pattern[str], substring: str, replacement: str, text: str) -> str:
    """Apply `pattern` only to the words that contain `substring`."""
    return " ".join([pattern.sub(replacement, word) if substring in word else word for word in text.split(" ")])
