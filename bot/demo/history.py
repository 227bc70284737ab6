"""The messages that a channel of the demo contains at startup."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Author(NamedTuple):
    """`author_id` is the id in the source file, if any. An author without a `name` gets a generated one."""

    name: str | None
    author_id: int | None = None


class PastMessage(NamedTuple):
    """`reply_to_index` is the index of an earlier message of the same channel."""

    author: Author
    text: str
    timestamp: float | None = None
    reply_to_index: int | None = None


@dataclass
class ChannelHistory:
    name: str
    messages: list[PastMessage] = field(default_factory=list)
    is_trained: bool = True
