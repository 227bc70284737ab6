"""The checks that any text must pass before it is shown, generated or real."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from models.markov.voice import TextKind
from models.text.blocklist import Blocklist
from models.text.cleanup import is_command
from models.text.markup import has_invalid_indentation, has_unpaired_single_quote, is_balanced, is_balanced_code
from models.text.tokens import join_tokens, normalize_token

# A Discord mention, or the `@name` that an export writes for one, after any opening punctuation or Markdown.
_LEADING_MENTION = re.compile(r"""[\s*_~>("']*(?:<@[!&]?\d|@\w)""")
# A sentence of up to this many words may not repeat even a pair of words.
_MAX_SHORT_WORDS = 8


@dataclass(frozen=True)
class OutputFilter:
    """`prefix` is the bot's command prefix."""

    kind: TextKind
    blocklist: Blocklist
    prefix: str
    max_chars: int

    def is_allowed(self, text: str) -> bool:
        """Tell whether `text` fits, is balanced, starts with no command or mention, and contains nothing blocked."""
        if len(text) > self.max_chars:
            return False
        if self.kind == "code":
            return is_balanced_code(text) and self.blocklist.is_allowed(text)
        if is_command(text, self.prefix) or _LEADING_MENTION.match(text):
            return False
        return is_balanced(text) and self.blocklist.is_allowed(text)

    def is_sentence_allowed(self, tokens: Sequence[str]) -> bool:
        """Tell whether one sentence is allowed and has no repetition."""
        # Code is repetitive by nature, and a long text repeats short runs by chance.
        run_length = 6 if self.kind == "code" else 2 if len(tokens) <= _MAX_SHORT_WORDS else 3 + len(tokens) // 30
        return not has_repetition(list(map(normalize_token, tokens)), run_length) and self.is_allowed(
            join_tokens(tokens)
        )

    def has_formatting_defect(self, text: str) -> bool:
        """Tell whether `text` has formatting that usually indicates a bad splice, though people write it too."""
        return has_invalid_indentation(text) if self.kind == "code" else has_unpaired_single_quote(text)


def has_repetition(words: Sequence[Hashable], run_length: int) -> bool:
    """Tell whether a word occurs three times in a row, a pair twice in a row, or a run of `run_length` words twice."""
    runs = [tuple(words[start : start + run_length]) for start in range(len(words) - run_length + 1)]
    return (
        len(set(runs)) < len(runs)
        or any(words[start] == words[start + 1] == words[start + 2] for start in range(len(words) - 2))
        or any(words[start : start + 2] == words[start + 2 : start + 4] for start in range(len(words) - 3))
    )
