"""A generated sentence before it is filtered."""

from typing import NamedTuple

from models.markov.segment import MessageRecord, Segment


class SourceMessage(NamedTuple):
    """A stored message with its decoded tokens."""

    segment: Segment
    record: MessageRecord
    tokens: list[str]


class SourceSpan(NamedTuple):
    """The tokens of a candidate from `start` up to `end` come from the message `record` of `segment`."""

    start: int
    end: int
    segment: Segment
    record: MessageRecord


class Candidate(NamedTuple):
    """A common phrase is the only kind of candidate that may repeat a stored message."""

    tokens: list[str]
    spans: list[SourceSpan]
    is_common_phrase: bool = False
    # True for a result of the reply search.
    is_reply: bool = False
