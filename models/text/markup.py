"""Check that a text closes the Markdown, brackets, quotes and code blocks that it opens."""

import re
from itertools import batched

_INDENT_WIDTH = 4
_OPENING_BRACKETS = dict(zip(")]}）］｝」』】》〉〕", "([{（［｛「『【《〈〔", strict=True))
_BRACKET = re.compile(f"[{re.escape(''.join(_OPENING_BRACKETS) + ''.join(_OPENING_BRACKETS.values()))}]")

_LITERAL = re.compile(
    r"""¯\\*_\(ツ\)_/¯
      | \\[^\w\s] | \\_
      | (?<!`)(`+)(?!`).+?(?<!`)\1(?!`)             # inline code
      | <a?:\w+:\d+> | :\w+:                        # emoji
      | (?<![^\s\w.,!?>])[:;=][-'^]?[()]+(?!\w)     # emoticons
      | (?<!\S)(?:[:;=][-'^]?[][{}*] | [()]-?[:;=] | [-^>.;oO0T*]_+[-^<.;oO0T*])(?![^\s.,!?])
      | ^[ ]*\*[ ] | (?<=[ ])\*(?=[ ])              # bullets and multiplication signs
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_EMPHASIS = re.compile(r"\*+|_+|~~|\|\|")
_STRING = re.compile(r'''""".*?"""|"(?:\\.|[^"\\\n])*"|(?<!\w)[a-z]{0,2}'(?:\\.|[^'\\\n])*\'''', re.DOTALL)
_CURLY_QUOTE = re.compile("[“”„«»]")
_CURLY_QUOTE_PAIRS = {tuple(pair) for pair in ("“”", "„“", "„”", "””", "«»", "»«")}
_OPENING_SINGLE_QUOTE = re.compile(r"(?<![^\s(\[])['‘](?=\S)")
_CLOSING_SINGLE_QUOTE = re.compile(r"(?<=\S)['’](?!\w)")


def is_balanced(text: str) -> bool:
    """Return whether `text` closes every delimiter. Emoticons, apostrophes and snake_case are not delimiters."""
    text = _LITERAL.sub("x", text)
    return (
        "`" not in text and _has_balanced_brackets(text) and _has_balanced_quotes(text) and _has_balanced_emphasis(text)
    )


def is_balanced_code(text: str) -> bool:
    """Return whether source code closes its brackets and strings, and can be put in a code block."""
    without_strings = _STRING.sub("x", text)
    return "```" not in text and '"' not in without_strings and _has_balanced_brackets(without_strings)


def has_unpaired_single_quote(text: str) -> bool:
    """Return whether opening and closing single quotes differ in number. An apostrophe can also cause that."""
    return len(_OPENING_SINGLE_QUOTE.findall(text)) != len(_CLOSING_SINGLE_QUOTE.findall(text))


def has_invalid_indentation(code: str) -> bool:
    """Return whether indentation grows by more than one level, or not exactly after the lines that open a block."""
    lines = code.expandtabs(_INDENT_WIDTH).split("\n")
    indents = [len(line) - len(line.lstrip()) for line in lines]
    return any(
        next_indent - indent > _INDENT_WIDTH or line.endswith((":", "{", "(", "[")) != (next_indent > indent)
        for line, indent, next_indent in zip(lines, indents, [*indents[1:], 0], strict=True)
    )


def _has_balanced_brackets(text: str) -> bool:
    stack: list[str] = []
    for bracket in _BRACKET.findall(text):
        if bracket not in _OPENING_BRACKETS:
            stack.append(bracket)
        elif not stack or stack.pop() != _OPENING_BRACKETS[bracket]:
            return False
    return not stack


def _has_balanced_quotes(text: str) -> bool:
    if not _CURLY_QUOTE_PAIRS.issuperset(batched(_CURLY_QUOTE.findall(text), 2, strict=False)):
        return False
    # An even count is not sufficient: a closing quote followed by an opening quote is also a pair.
    parts = text.split('"')
    has_reversed_pair = any(
        before[-1:].strip() and inside[:1].isspace() and inside[-1:].isspace()
        for before, inside in zip(parts[::2], parts[1::2], strict=False)
    )
    return len(parts) % 2 == 1 and not has_reversed_pair


def _has_balanced_emphasis(text: str) -> bool:
    open_markers: set[str] = set()
    padded = f" {text} "
    for match in _EMPHASIS.finditer(padded):
        run, before, after = match[0], padded[match.start() - 1], padded[match.end()]
        if run[0] == "_" and before.isalnum() and after.isalnum():
            continue
        for marker in {run[offset : offset + 2] for offset in range(0, len(run), 2)}:
            if marker[0] in "*_" and (before if marker in open_markers else after).isspace():
                return False
            open_markers ^= {marker}
    return not open_markers
