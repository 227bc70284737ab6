"""Finding the messages that contain a topic or begin with given words, in any case and with any punctuation."""

import re
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from models.generation.candidate import SourceMessage
from models.generation.indexed_voice import IndexedVoice
from models.generation.message_index import MessageIndex
from models.generation.splicer import Anchors
from models.generation.token_shapes import PUNCTUATION_BITS
from models.markov.ngram_counts import NGRAM_SIZE, START, IntegerArray
from models.markov.segment import MessageRecord, Segment
from models.markov.voice import Voice
from models.text.tokens import normalize_token

_MAX_INDEXED_MATCHES = 1_000
# With fewer matches than this in the index, the database is searched for more.
_SUFFICIENT_MATCH_COUNT = 16
_MAX_RANKED_WORDS, _MAX_UNINDEXED_WORDS = 24, 4
_EMOJI_NAME = re.compile(r":\w{2,32}:")
# English plurals and possessives: an ending, and what replaces it.
_INFLECTIONS = (("'s", ""), ("ies", "y"), ("s", ""), ("es", ""), ("", "s"), ("", "es"), ("y", "ies"))
_MIN_STEM_LENGTH = 3


def sort_words_by_rarity(index: MessageIndex, tokens: Sequence[str]) -> list[str]:
    """Return distinct words of `tokens`, the rarest in the index first and punctuation last.

    A word that the index lacks costs a search of every segment, so only the longest few of those are returned.
    """
    words = list({normalize_token(token): token for token in tokens}.values())
    counts = dict(zip(words, index.statistics.counts[index.encode_words(words)].tolist(), strict=True))
    unindexed = sorted((word for word in words if not counts[word]), key=len, reverse=True)[:_MAX_UNINDEXED_WORDS]
    words = [*unindexed, *filter(counts.get, words)]
    return sorted(words, key=lambda word: (not any(map(str.isalnum, word)), counts[word]))[:_MAX_RANKED_WORDS]


def generate_spellings(voice: Voice, token: str) -> Iterator[str]:
    """Yield the words that a user may mean by `token`, the closest first: a custom emoji, itself, its inflections."""
    if _EMOJI_NAME.fullmatch(name := token.strip()):
        matches = (segment.find_custom_emoji(name) for segment in reversed(voice.segments))
        yield from next(filter(None, matches), [])
    yield token
    word = normalize_token(token)
    for ending, replacement in _INFLECTIONS:
        stem = word.removesuffix(ending)
        takes_es = stem.endswith(("s", "x", "z", "ch", "sh", "o"))
        if word.endswith(ending) and len(stem) >= _MIN_STEM_LENGTH and (takes_es or "es" not in (ending, replacement)):
            yield stem + replacement


def find_anchors(source: IndexedVoice, phrase: Sequence[str], rng: Random, *, at_start: bool) -> Anchors | None:
    """Return messages that contain `phrase` or, if `at_start`, begin with it. Return None if the voice has none."""
    index = source.index
    positions = _search_index(index, phrase, rng, at_start=at_start)
    # The index of code tells tokens apart by their punctuation, and so misses some matches.
    if len(positions) < _SUFFICIENT_MATCH_COUNT and (source.voice.kind == "code" or not source.is_fully_indexed()):
        known_keys = {source.load_message(message).record.key for message in index.message_indices[positions].tolist()}
        matches = [
            (message, offset)
            for message, offset in _search_segments(source.voice, phrase, rng, at_start=at_start)
            if message.record.key not in known_keys
        ]
        indices = source.add_extra_messages([message for message, _ in matches])
        offsets = np.array([offset for _, offset in matches[: len(indices)]], int)
        positions = np.concatenate([positions, index.starts[indices.start : indices.stop] + offsets])
    return Anchors(index.message_indices[positions], positions, positions + len(phrase)) if len(positions) else None


def _search_index(index: MessageIndex, phrase: Sequence[str], rng: Random, *, at_start: bool) -> IntegerArray:
    """Return positions at which `phrase` starts."""
    word_ids = index.encode_words(phrase)
    rarest = int(index.statistics.counts[word_ids].argmin())
    (low,), (high,) = index.find_words(word_ids[[rarest]])
    positions = np.sort(index.sorted_positions[low:high]) - rarest
    for offset, word_id in enumerate(word_ids):
        positions = positions[index.terms.take(positions + offset, mode="clip") >> PUNCTUATION_BITS == word_id]
    if at_start:
        positions = positions[index.terms[positions - 1] == 0]
    step = len(positions) // _MAX_INDEXED_MATCHES + 1
    return positions[rng.randrange(step) :: step]


def _search_segments(
    voice: Voice, phrase: Sequence[str], rng: Random, *, at_start: bool
) -> list[tuple[SourceMessage, int]]:
    """Return some stored messages with the offset of `phrase` in each. Larger segments tend to be searched first."""
    matches: list[tuple[SourceMessage, int]] = []
    for component in voice.components:
        limit = len(matches) + max(2, _SUFFICIENT_MATCH_COUNT // len(voice.components))
        for segment in sorted(component, key=lambda segment: rng.expovariate(segment.message_count)):
            for record, offset in _search_segment(segment, phrase, limit - len(matches), rng, at_start=at_start):
                matches.append((SourceMessage(segment, record, segment.decode_token_ids(record.token_ids)), offset))
            if len(matches) >= limit:
                break
    return matches


def _search_segment(
    segment: Segment, phrase: Sequence[str], limit: int, rng: Random, *, at_start: bool
) -> list[tuple[MessageRecord, int]]:
    if segment.has_pending_deletions:
        return []
    # The token ids that are acceptable at each offset.
    choices = [[START]] if at_start else []
    for word in phrase:
        choices.append(sorted(segment.find_normalized_matches(word).values()))
        if not choices[-1]:
            return []
    prefixes = [[START, token_id] for token_id in choices[1]] if at_start else [[token_id] for token_id in choices[0]]
    rows = []
    for prefix_rows in map(segment.get_ngram_rows, prefixes):
        columns = range(1 + at_start, min(NGRAM_SIZE, len(choices)))
        is_match = np.ones(len(prefix_rows), bool)
        for column in columns:
            is_match &= np.isin(prefix_rows["token_ids"][:, column], choices[column])
        rows += prefix_rows[is_match].tolist()

    record_indices = list(dict.fromkeys(number for _, count, number in rows if count == 1))
    records = list(map(segment.get_record, rng.sample(record_indices, min(3 * limit, len(record_indices)))))
    if rows and not records:
        # A row with a count above 1 names no message, so the messages are scanned for it.
        records = segment.find_records_with_ngram(rng.choice(rows)[0].tolist(), limit)
    offsets = {record: _find_offset(record, choices) for record in records}
    return [(record, offset) for record, offset in offsets.items() if offset is not None][:limit]


def _find_offset(record: MessageRecord, choices: Sequence[Sequence[int]]) -> int | None:
    token_ids = (START, *record.token_ids)
    for start in range(len(token_ids) - len(choices) + 1):
        if all(token_ids[start + offset] in allowed for offset, allowed in enumerate(choices)):
            return max(0, start - 1)
    return None
