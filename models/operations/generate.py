"""Run generation jobs against one database connection."""

from dataclasses import dataclass
from random import Random

from cachetools import LRUCache

from models.generation.generator import GenerationResult, generate_text
from models.generation.index_cache import IndexCache
from models.generation.quiz import QuizPair, generate_quiz_pair
from models.generation.recent_outputs import MAX_RECENT_OUTPUTS_BYTES, RecentOutputs
from models.generation.request import GenerationRequest
from models.operations.load_voice import VoiceLoader, VoiceSpec
from models.storage.connection import ReadConnection
from models.storage.sources import get_all_sources
from models.storage.voices import load_voice

_RECENT_OUTPUTS_CACHE_BYTES = 32_000_000


@dataclass(frozen=True)
class GenerationJob:
    """One request for text. Jobs with the same `channel_id` avoid repeating one another's output."""

    voice_spec: VoiceSpec
    request: GenerationRequest
    seed: int
    channel_id: int = 0


class TextGenerator:
    """Owns the caches of generation. Use it from one thread, and call each method within one snapshot of `reader`."""

    def __init__(self, reader: ReadConnection, prefix: str = "!") -> None:
        self.reader = reader
        self.voices = VoiceLoader(reader)
        self._prefix = prefix
        self._index_cache = IndexCache()
        self._recent_outputs: LRUCache[int, RecentOutputs] = LRUCache(
            _RECENT_OUTPUTS_CACHE_BYTES, lambda _: MAX_RECENT_OUTPUTS_BYTES
        )

    def generate_text(self, job: GenerationJob) -> GenerationResult:
        resolved = self.voices.resolve_voice(job.voice_spec)
        recent_outputs = self._recent_outputs.setdefault(job.channel_id, RecentOutputs())
        return generate_text(
            resolved.voice,
            job.request,
            Random(job.seed),
            resolved.blocklist,
            recent_outputs,
            self._prefix,
            index_cache=self._index_cache,
        )

    def generate_quiz_pair(self, voice_spec: VoiceSpec, seed: int) -> QuizPair:
        resolved = self.voices.resolve_voice(voice_spec)
        return generate_quiz_pair(
            resolved.voice,
            Random(seed),
            resolved.blocklist,
            resolved.excluded_author_ids,
            self._prefix,
            index_cache=self._index_cache,
        )

    def evict_deleted_text(self) -> None:
        """Remove from memory whatever was derived from messages that have been deleted."""
        self.voices.evict_deleted_text()
        # The indexes of members' voices have no stored segment, so all of them are dropped.
        self._index_cache.evict_stale_entries(load_voice(self.reader, get_all_sources(self.reader)).segments)
