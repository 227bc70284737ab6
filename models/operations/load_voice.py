"""Load a voice together with the rules for its output. The Discord commands and the terminal commands share this."""

from collections.abc import Collection
from dataclasses import dataclass

from cachetools import LRUCache

from models.errors import UserError
from models.markov.voice import Voice
from models.storage.connection import ReadConnection
from models.storage.repositories import blocked_phrases, ignored_members, opt_outs
from models.storage.sources import Source
from models.storage.voices import MemberVoiceCache, load_voice
from models.text.blocklist import Blocklist

_BLOCKLIST_CACHE_BYTES = 8 * 2**20
# Upper estimates of the memory of a compiled blocklist.
_BYTES_PER_BLOCKLIST, _BYTES_PER_PHRASE_CHARACTER, _BYTES_PER_MEMBER_ID = 4096, 64, 100


@dataclass(frozen=True)
class VoiceSpec:
    """Identifies a voice.

    `is_blend` weights the sources equally and not by size. `member_ids` restricts the voice to an equal blend of those
    members. The phrases that `guild_ids` have blocked are kept out of the output.
    """

    sources: tuple[Source, ...]
    guild_ids: frozenset[int]
    member_ids: tuple[int, ...] = ()
    is_blend: bool = False
    block_slurs: bool = True


@dataclass(frozen=True)
class ResolvedVoice:
    """A voice, the text that it must not output, and the authors whose messages must not be quoted."""

    voice: Voice
    blocklist: Blocklist
    excluded_author_ids: frozenset[int]

    def is_hidden(self, text: str) -> bool:
        return not self.blocklist.is_allowed(text)


class BlocklistCache:
    """Compiles blocklists, and reuses each while its phrases and protected members are unchanged. Not thread-safe."""

    def __init__(self, reader: ReadConnection) -> None:
        self._reader = reader
        self._entries: LRUCache[object, tuple[Blocklist, int]] = LRUCache(_BLOCKLIST_CACHE_BYTES, lambda item: item[1])

    def load_blocklist(self, guild_ids: Collection[int], *, block_slurs: bool) -> Blocklist:
        phrases = tuple(
            phrase for guild_id in guild_ids for phrase in blocked_phrases.get_blocked_phrases(self._reader, guild_id)
        )
        member_ids = ignored_members.get_protected_member_ids(self._reader, guild_ids)
        key = (phrases, member_ids, block_slurs)
        if key not in self._entries:
            size = _BYTES_PER_PHRASE_CHARACTER * sum(map(len, phrases)) + _BYTES_PER_MEMBER_ID * len(member_ids)
            size = min(_BYTES_PER_BLOCKLIST + size, _BLOCKLIST_CACHE_BYTES)
            self._entries[key] = Blocklist(phrases, member_ids, block_slurs=block_slurs), size
        return self._entries[key][0]


class VoiceLoader:
    """Loads voices through one connection. Call it, and use the voice, within one snapshot. Not thread-safe."""

    def __init__(self, reader: ReadConnection) -> None:
        self._reader = reader
        self._member_voices = MemberVoiceCache(reader)
        self._blocklists = BlocklistCache(reader)

    def resolve_voice(self, spec: VoiceSpec) -> ResolvedVoice:
        """Return the voice of `spec`. Raise `UserError` if a member is protected or has no message in the sources."""
        excluded_author_ids = ignored_members.get_protected_member_ids(self._reader, spec.guild_ids)
        if spec.member_ids:
            subject = "that member" if len(spec.member_ids) == 1 else "one of those members"
            if not excluded_author_ids.isdisjoint(spec.member_ids):
                is_opted_out = not opt_outs.get_opted_out_member_ids(self._reader).isdisjoint(spec.member_ids)
                reason = ": they opted out" if is_opted_out else " on this server"
                raise UserError(f"I don't imitate {subject}{reason}.")
            voice = self._member_voices.load_voice(spec.member_ids, spec.sources)
            if len(voice.components) < len(spec.member_ids):
                mentions = " or ".join(
                    f"<@{member_id}>"
                    for member_id in spec.member_ids
                    if not self._member_voices.load_voice([member_id], spec.sources).components
                )
                raise UserError(f"I have learned nothing from {mentions} that I may use here.")
        else:
            voice = load_voice(self._reader, spec.sources, blend=spec.is_blend)
        block_slurs = spec.block_slurs and voice.kind == "chat"
        blocklist = self._blocklists.load_blocklist(spec.guild_ids, block_slurs=block_slurs)
        return ResolvedVoice(voice, blocklist, excluded_author_ids)

    def evict_deleted_text(self) -> None:
        """Drop the cached member voices if any message was deleted since they were built."""
        self._member_voices.evict_stale_entries()
