"""A voice together with its index, for one request: the link between positions and stored messages."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.generation.candidate import Candidate, SourceMessage, SourceSpan
from models.generation.index_cache import IndexCache
from models.generation.message_index import MessageIndex
from models.generation.overlap import is_near_copy
from models.generation.splicer import Pieces
from models.markov.ngram_counts import IntegerArray
from models.markov.voice import Voice
from models.text.tokens import NO_SPACE_MARKER

# In ordinary chat, the trigrams of a message occur on average in at most this share of all messages, plus a few.
_ORDINARY_TRIGRAM_SHARE, _ORDINARY_TRIGRAM_COUNT = 0.005, 3


class IndexedVoice:
    """Text is always decoded from the request's snapshot of the database, and never from the index."""

    def __init__(self, voice: Voice, index_cache: IndexCache, seed: int, *, full_size: bool = False) -> None:
        self.voice = voice
        self.index = index_cache.load_index(voice, seed, full_size=full_size)
        self._index_cache = index_cache
        self._seed = seed
        self._segments = voice.segments
        self._messages: dict[int, SourceMessage] = {}
        self._extra_messages: list[tuple[Sequence[str], int, int]] = []

    @cached_property
    def conversation_index(self) -> MessageIndex:
        """The index of the voice's channels, with the messages of all members."""
        if set(self._segments) == set(self.voice.overlap_segments):
            return self.index
        channels = Voice((self.voice.overlap_segments,), self.voice.overlap_segments, self.voice.kind)
        return self._index_cache.load_index(channels, self._seed, full_size=True)

    def is_fully_indexed(self) -> bool:
        """Tell whether the index has every message of the voice."""
        return self.index.message_count == self.voice.message_count

    def sample_max_familiarity(self, rng: np.random.Generator) -> float:
        """Draw a limit on `MessageIndex.familiarity` that admits a flood only as often as one common phrase."""
        ordinary_count = _ORDINARY_TRIGRAM_COUNT + _ORDINARY_TRIGRAM_SHARE * self.index.message_count
        return float(np.log(ordinary_count / (1 - rng.random())))

    def is_common_phrase(self, messages: IntegerArray) -> NDArray[np.bool_]:
        """Tell for each message whether it is a common phrase of the voice's channels."""
        index, channels = self.index, self.conversation_index
        if channels is index:
            return index.is_common_phrase[messages]
        phrase_hashes = channels.text_hashes[channels.is_common_phrase[: channels.message_count]]
        return np.isin(index.text_hashes.take(messages, mode="clip"), phrase_hashes) & (messages < index.message_count)

    def add_extra_messages(self, messages: Sequence[SourceMessage]) -> range:
        """Make stored messages available for splicing. Return the indices of the leading ones that fit."""
        for segment, record, tokens in messages:
            component_index = next(i for i, component in enumerate(self.voice.components) if segment in component)
            self._extra_messages.append((tokens, record.author_id or 0, component_index))
        first_offset = len(self._extra_messages) - len(messages)
        indices = self.index.set_extra_messages(self._extra_messages)[first_offset:]
        del self._extra_messages[first_offset + len(indices) :]
        self._messages.update(zip(indices, messages, strict=False))
        return indices

    def load_message(self, message_index: int) -> SourceMessage:
        """Return the stored message at `message_index`. Its tokens are those that the index has positions for."""
        if message_index not in self._messages:
            segment = self._segments[self.index.segment_indices[message_index]]
            record = segment.get_record(int(self.index.record_indices[message_index]))
            token_ids = record.token_ids[self.index.omitted_counts[message_index] :]
            self._messages[message_index] = SourceMessage(segment, record, segment.decode_token_ids(token_ids))
        return self._messages[message_index]

    def build_phrase(self, message_index: int) -> Candidate:
        """Return the candidate that repeats a common phrase."""
        segment, record, tokens = self.load_message(message_index)
        return Candidate(tokens, [SourceSpan(0, len(tokens), segment, record)], is_common_phrase=True)

    def build_splice(self, pieces: Pieces) -> Candidate | None:
        """Return the candidate that `pieces` spell, or None if it is little more than one of its own sources."""
        tokens: list[str] = []
        spans, sources = [], []
        for start, end in pieces:
            message_index = int(self.index.message_indices[start])
            segment, record, message_tokens = self.load_message(message_index)
            offset = start - int(self.index.starts[message_index])
            piece = message_tokens[offset : offset + end - start]
            if not offset and tokens and _is_fullwidth_punctuation(tokens[-1][-1]):
                piece[0] = NO_SPACE_MARKER + piece[0]
            spans.append(SourceSpan(len(tokens), len(tokens) + len(piece), segment, record))
            sources.append(message_tokens)
            tokens += piece
        return None if is_near_copy(tokens, sources) else Candidate(tokens, spans)


def _is_fullwidth_punctuation(character: str) -> bool:
    return character in "，、；：。！？"
