"""The parameters of one generation, and its result."""

from dataclasses import dataclass
from typing import NamedTuple

from models.errors import UserError

DEFAULT_CHAOS = 3
MAX_CHAOS = 10
MIN_WORDS, MAX_WORDS = 1, 100
MAX_SENTENCES = 8
MAX_ORDER = 4


@dataclass(frozen=True, kw_only=True)
class GenerationRequest:
    """The word limits apply to each sentence, and `max_chars` to the whole text.

    `topic`, `start` and `reply_to` apply to the first sentence. `reply_to` is the text of a message to answer, which
    may be empty. It has no effect together with `topic` or `start`.
    """

    topic: str = ""
    start: str = ""
    reply_to: str | None = None
    chaos: int = DEFAULT_CHAOS
    order: int | None = None
    min_words: int | None = None
    max_words: int | None = None
    sentences: int = 1
    max_chars: int = 1800

    def __post_init__(self) -> None:
        _check_range("chaos", self.chaos, 0, MAX_CHAOS)
        _check_range("order", self.order, 1, MAX_ORDER)
        _check_range("The minimum number of words", self.min_words, MIN_WORDS, MAX_WORDS)
        _check_range("The maximum number of words", self.max_words, MIN_WORDS, MAX_WORDS)
        _check_range("sentences", self.sentences, 1, MAX_SENTENCES)
        if self.min_words and self.max_words and self.min_words > self.max_words:
            raise UserError(
                f"The minimum number of words ({self.min_words}) must not exceed the maximum ({self.max_words}). "
                "Swap them."
            )


class TextSpan(NamedTuple):
    """The characters from `start` up to `end` came from the message whose `MessageRecord.key` is `source_key`."""

    start: int
    end: int
    source_key: int


@dataclass(frozen=True)
class GenerationResult:
    """`source_keys` has the key of each source message once. `spans` are in order and do not overlap.

    The spans of a splice cover all of its words. A random walk has no span for a word that several messages supply.
    """

    text: str
    source_keys: tuple[int, ...]
    spans: tuple[TextSpan, ...] = ()


def _check_range(name: str, value: int | None, minimum: int, maximum: int) -> None:
    if value is not None and not minimum <= value <= maximum:
        raise UserError(f"{name} ({value}) must be from {minimum} to {maximum}.")
