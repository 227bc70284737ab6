"""The set of segments that text is generated from."""

from dataclasses import dataclass
from typing import Literal

from models.markov.segment import Segment

# A plain alias, because `typing.get_args` does not resolve a `type` statement.
TextKind = Literal["chat", "lines", "prose", "verse", "code"]


@dataclass(frozen=True)
class Voice:
    """Valid for one request, because stored segments read from the snapshot in which the voice was loaded.

    The `components` (the members or channels of a blend) have equal weight. Within a component, a segment is weighted
    by its message count. No component or segment is empty; a voice without messages has no components.
    `overlap_segments` holds every message that the output must not copy.
    """

    components: tuple[tuple[Segment, ...], ...]
    overlap_segments: tuple[Segment, ...]
    kind: TextKind = "chat"

    @property
    def segments(self) -> list[Segment]:
        return [segment for component in self.components for segment in component]

    @property
    def message_count(self) -> int:
        return sum(segment.message_count for segment in self.segments)
