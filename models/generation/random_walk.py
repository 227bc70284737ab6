"""The word-by-word walk over the stored transition counts, for high chaos or a fixed order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random

import numpy as np

from models.generation.candidate import Candidate, SourceMessage, SourceSpan
from models.generation.overlap import is_near_copy
from models.markov.ngram_counts import END, NGRAM_SIZE, START, NgramRows
from models.markov.segment import MessageRecord, Segment

type _Source = tuple[Segment, MessageRecord] | None

_SAMPLED_ROW_COUNT = 4
# A successor weighs at most this share of a segment's messages, plus a few, so that a flood does not dominate.
_MAX_SUCCESSOR_SHARE, _MIN_SUCCESSOR_LIMIT = 0.01, 3


@dataclass(frozen=True)
class RandomWalker:
    """A fractional `order` is rounded up or down at random for each word."""

    segments: Sequence[Segment]
    order: float
    rng: Random

    def generate_candidate(
        self, message: SourceMessage, required: range, lengths: range, *, backward: bool
    ) -> Candidate | None:
        """Walk on from the `required` tokens of `message` and, if `backward`, back to a start. None if it fails."""
        # With fewer initial tokens than the order, the first steps would have a lower order.
        tokens = message.tokens[required.start : max(required.stop, required.start + int(self.order))]
        sources: list[_Source] = [(message.segment, message.record)] * len(tokens)
        if backward and not self._extend_backward(tokens, sources, lengths):
            return None
        if not self._extend_forward(tokens, sources, lengths) or len(tokens) not in lengths:
            return None
        spans, start = [], 0
        for source, group in groupby(sources):
            end = start + len(list(group))
            if source:
                spans.append(SourceSpan(start, end, *source))
            start = end
        source_tokens = (span.segment.decode_token_ids(span.record.token_ids) for span in spans)
        return None if is_near_copy(tokens, source_tokens, max_quoted_words=1) else Candidate(tokens, spans)

    def _extend_forward(self, tokens: list[str], sources: list[_Source], lengths: range) -> bool:
        while len(tokens) < lengths.stop:
            order = self._sample_order()
            segment, rows, column = self._find_rows(tokens[-order:], at_start=len(tokens) < order)
            if not len(rows):
                return False
            # Rows are drawn regardless of their counts, so that a pasted message weighs as one.
            successors = rows["token_ids"][:, column]
            _, inverse, row_counts = np.unique(successors, return_inverse=True, return_counts=True)
            weights = np.minimum(1, (_MIN_SUCCESSOR_LIMIT + _MAX_SUCCESSOR_SHARE * segment.message_count) / row_counts)
            cumulative_weights = weights[inverse].cumsum()
            draws = [self.rng.random() * cumulative_weights[-1] for _ in range(_SAMPLED_ROW_COUNT)]
            indices = cumulative_weights.searchsorted(draws).tolist()
            # Prefer to end exactly when the length is acceptable.
            index = next((i for i in indices if (successors[i] == END) == (len(tokens) in lengths)), indices[0])
            if successors[index] == END:
                return True
            tokens += segment.decode_token_ids([successors[index]])
            sources.append(
                (segment, segment.get_record(rows["message_index"][index])) if rows["count"][index] == 1 else None
            )
        return False

    def _extend_backward(self, tokens: list[str], sources: list[_Source], lengths: range) -> bool:
        """The counts only have successors, so the token before a state is read from a message that has the state."""
        while len(tokens) < lengths.stop:
            segment, rows, _ = self._find_rows(tokens[: self._sample_order()], at_start=False)
            rows = rows[rows["count"] == 1]
            if not len(rows):
                return False
            matches = []
            for ngram, _, record_index in rows[self.rng.choices(range(len(rows)), k=_SAMPLED_ROW_COUNT)].tolist():
                record = segment.get_record(record_index)
                matches.append((record, _find_ngram_offset(record, tuple(ngram.tolist()))))
            prefers_start = 2 * len(tokens) >= lengths.start
            record, offset = min(matches, key=lambda match: prefers_start and match[1] > 0)
            if not offset:
                return True
            tokens[:0] = segment.decode_token_ids([record.token_ids[offset - 1]])
            sources.insert(0, (segment, record))
        return False

    def _sample_order(self) -> int:
        return int(self.order + self.rng.random())

    def _find_rows(self, state: Sequence[str], *, at_start: bool) -> tuple[Segment, NgramRows, int]:
        """Return a segment that has `state`, the state's rows, and the column of its successors."""
        for segment in self.rng.sample(self.segments, len(self.segments)):
            prefix = [START] * at_start + [token_id or END for token_id in segment.encode_tokens(state)]
            # No row starts with END, which stands for an unknown token here.
            rows = segment.get_ngram_rows([END] if END in prefix else prefix)
            if len(rows):
                break
        return segment, rows, len(prefix)


def _find_ngram_offset(record: MessageRecord, ngram: tuple[int, ...]) -> int:
    padded = record.token_ids + (END,) * NGRAM_SIZE
    return next(offset for offset in range(len(record.token_ids)) if padded[offset : offset + NGRAM_SIZE] == ngram)
