"""The words that a member uses more than the rest of their channels do."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from models.markov.segment import Segment
from models.markov.voice import Voice
from models.text.blocklist import Blocklist
from models.text.tokens import normalize_token

MIN_MESSAGE_COUNT = 2

_MAX_CANDIDATE_WORDS = 400
_MAX_WORD_LENGTH = 32
_SAMPLE_RANGE_COUNT = 20
_SAMPLE_RANGE_LENGTH = 500


def find_characteristic_words(member_voice: Voice, blocklist: Blocklist, limit: int = 10) -> list[str]:
    """Return up to `limit` normalized words, the most characteristic first.

    Each is in at least `MIN_MESSAGE_COUNT` different messages of the member, and is allowed by `blocklist`.
    """
    member_ranges = [(segment, range(segment.allocated_count)) for segment in member_voice.segments]
    message_counts, message_count = _count_messages_by_word(member_ranges)
    background_counts, background_count = _count_messages_by_word(_sample_ranges(member_voice.overlap_segments))
    scores = {}
    for word, count in message_counts.most_common(_MAX_CANDIDATE_WORDS):
        if count >= MIN_MESSAGE_COUNT and word[0].isalpha() and len(word) <= _MAX_WORD_LENGTH and ":" not in word:
            expected_count = message_count * max(background_counts[word], 1) / max(background_count, 1)
            # The Poisson log-likelihood ratio, which is low for a frequent word that is only slightly overused.
            scores[word] = (
                count * math.log(count / expected_count) - count + expected_count if count > expected_count else 0
            )
    ranked = sorted(filter(scores.__getitem__, scores), key=scores.__getitem__, reverse=True)
    return list(islice(filter(blocklist.is_allowed, ranked), limit))


def _sample_ranges(segments: Sequence[Segment]) -> Iterator[tuple[Segment, range]]:
    """Yield up to `_SAMPLE_RANGE_COUNT` ranges of message indices, evenly spaced over `segments`."""
    starts = [
        (segment, start) for segment in segments for start in range(0, segment.allocated_count, _SAMPLE_RANGE_LENGTH)
    ]
    for segment, start in starts[:: math.ceil(len(starts) / _SAMPLE_RANGE_COUNT) or 1]:
        yield segment, range(start, min(start + _SAMPLE_RANGE_LENGTH, segment.allocated_count))


def _count_messages_by_word(ranges: Iterable[tuple[Segment, range]]) -> tuple[Counter[str], int]:
    """Return in how many of the different messages each normalized word is, and the number of those messages."""
    messages: dict[tuple[str, ...], None] = {}
    for segment, message_indices in ranges:
        _, batch = segment.read_batch(message_indices)
        words = iter(np.array(list(map(normalize_token, batch.vocabulary)), object)[batch.token_indices].tolist())
        messages |= dict.fromkeys(tuple(islice(words, length)) for length in batch.lengths.tolist())
    return Counter(chain.from_iterable(map(dict.fromkeys, messages))), len(messages)
