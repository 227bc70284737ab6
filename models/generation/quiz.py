"""Questions for the game in which members tell a real message from a generated one."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from random import Random

import numpy as np

from models.generation.errors import InsufficientDataError
from models.generation.filters import OutputFilter
from models.generation.generator import EMPTY_BLOCKLIST, generate_text
from models.generation.index_cache import IndexCache
from models.generation.indexed_voice import IndexedVoice
from models.generation.request import GenerationRequest, GenerationResult
from models.markov.segment import MessageRecord
from models.markov.voice import Voice
from models.text.blocklist import Blocklist
from models.text.tokens import join_tokens

_MIN_WORDS, _MAX_WORDS, _MAX_STANZA_WORDS = 5, 25, 60
_MAX_CHARS = 1000
_MAX_EXAMINED_MESSAGES = 1000
_MAX_GENERATION_ATTEMPTS = 8


@dataclass(frozen=True)
class QuizPair:
    """A real message with its `record`, and a generated sentence of as many words."""

    real_text: str
    generated: GenerationResult
    record: MessageRecord

    @property
    def generated_text(self) -> str:
        return self.generated.text


def generate_quiz_pair(
    voice: Voice,
    rng: Random,
    blocklist: Blocklist = EMPTY_BLOCKLIST,
    excluded_author_ids: Collection[int] = (),
    prefix: str = "!",
    *,
    index_cache: IndexCache | None = None,
) -> QuizPair:
    """Return both texts, so that neither a failed length nor the time taken reveals which of them is shown."""
    error = InsufficientDataError(f"I know too little for a quiz. I need more messages of {_MIN_WORDS} words or more.")
    if not voice.components:
        raise error
    index_cache = index_cache or IndexCache()
    source = IndexedVoice(voice, index_cache, rng.getrandbits(64))
    output_filter = OutputFilter(voice.kind, blocklist, prefix, _MAX_CHARS)
    real_messages = (
        message
        for message in map(source.load_message, _sample_messages(source, rng))
        if message.record.author_id not in excluded_author_ids
        and output_filter.is_sentence_allowed(message.tokens)
        and not output_filter.has_formatting_defect(join_tokens(message.tokens))
    )
    for _, record, tokens in islice(real_messages, _MAX_GENERATION_ATTEMPTS):
        request = GenerationRequest(min_words=len(tokens), max_words=len(tokens), max_chars=_MAX_CHARS)
        with suppress(InsufficientDataError):
            result = generate_text(voice, request, rng, blocklist, prefix=prefix, index_cache=index_cache)
            return QuizPair(join_tokens(tokens), result, record)
    raise error


def _sample_messages(source: IndexedVoice, rng: Random) -> list[int]:
    """Return whole messages of a suitable length in random order, with floods last."""
    index, array_rng = source.index, np.random.default_rng(rng.getrandbits(64))
    word_counts = (index.ends - index.starts)[: index.message_count]
    max_words = _MAX_STANZA_WORDS if source.voice.kind in ("verse", "code") else _MAX_WORDS
    messages = np.flatnonzero((word_counts >= _MIN_WORDS) & (word_counts <= max_words) & (index.omitted_counts == 0))
    messages = array_rng.permutation(messages)[:_MAX_EXAMINED_MESSAGES]
    is_flood = index.familiarity[messages] > source.sample_max_familiarity(array_rng)
    return list(map(int, messages[is_flood.argsort(stable=True)]))
