"""Report how much has been learned, for `!stats`."""

from dataclasses import dataclass
from functools import partial

import discord

from bot.access.visibility import VisibilityPolicy
from bot.discord_api.channels import MessageChannel, list_parent_channels
from bot.services.posting.blocklists import BlocklistService
from bot.services.posting.output_validation import OutputValidator
from bot.services.posting.posting_policy import PostingPolicy
from bot.services.posting.voices import VoiceSelector, VoiceService
from bot.services.shared.generation_executor import GenerationExecutor
from bot.services.shared.settings import SettingsService
from bot.services.shared.write_buffer import WriteBuffer
from models.errors import UserError
from models.generation.characteristic_words import find_characteristic_words
from models.operations.generate import TextGenerator
from models.operations.load_voice import VoiceSpec
from models.storage.authors import count_author_messages_by_source
from models.storage.database import Database
from models.storage.repositories import channels

_MAX_ATTEMPTS = 2


@dataclass(frozen=True)
class GuildStatistics:
    """The message counts of the visible channels by id, the highest first, and of the visible styles by name."""

    channel_counts: dict[int, int]
    listened_channel_ids: frozenset[int]
    style_counts: dict[str, int]


@dataclass(frozen=True)
class MemberStatistics:
    """A member's message counts in the visible channels by id, the highest first, and their characteristic words."""

    channel_counts: dict[int, int]
    words: list[str]


class StatisticsService:
    def __init__(
        self,
        database: Database,
        write_buffer: WriteBuffer,
        voices: VoiceService,
        blocklists: BlocklistService,
        settings: SettingsService,
        posting_policy: PostingPolicy,
        executor: GenerationExecutor,
        validator: OutputValidator,
    ) -> None:
        self._reader = database.reader
        self._write_buffer = write_buffer
        self._voices = voices
        self._blocklists = blocklists
        self._settings = settings
        self._posting_policy = posting_policy
        self._executor = executor
        self._validator = validator

    async def get_guild_statistics(self, channel: MessageChannel) -> GuildStatistics:
        """Return the counts that may be shown in `channel`. A listened channel without messages has the count 0."""
        guild, visibility = channel.guild, VisibilityPolicy(channel)
        await self._write_buffer.flush_guild(guild.id)
        listened_ids = frozenset(channels.get_listened_channel_ids(self._reader)).intersection(
            parent.id for parent in list_parent_channels(guild)
        )
        counts = {
            source.channel_id or 0: source.message_count for source in self._voices.get_visible_sources(visibility)
        }
        counts |= dict.fromkeys(filter(visibility.can_use_source, sorted(listened_ids - counts.keys())), 0)
        block_slurs = self._settings.get_channel_settings(channel).slur_filter
        blocklist = self._blocklists.get_blocklist(guild.id, block_slurs=block_slurs)
        styles = self._voices.get_visible_styles(visibility)
        return GuildStatistics(
            _sort_by_count(counts),
            listened_ids,
            {name: style.message_count for name, style in styles.items() if blocklist.is_allowed(name)},
        )

    async def get_member_statistics(
        self, channel: MessageChannel, member_id: int, requester: discord.abc.User, message: discord.Message | None
    ) -> MemberStatistics:
        """Return validated statistics. The words are learned text, so the request counts against the cooldown.

        `message` is the prefix command, if it was one.
        """
        guild_id = channel.guild.id
        self._posting_policy.admit_request(channel, requester, message=message)
        if not self._settings.get_channel_settings(channel).member_voices:
            raise UserError("Statistics of members are turned off here, together with `member_voices`.")
        for _ in range(_MAX_ATTEMPTS):
            await self._write_buffer.flush_guild(guild_id)
            if member_id in self._blocklists.get_protected_member_ids(guild_id):
                raise UserError("I show no statistics of that member: they opted out, or are ignored here.")
            voice_spec = self._voices.build_voice_spec(channel, VoiceSelector(member_ids=(member_id,)))
            statistics = await self._executor.run_job(guild_id, partial(_compute_member_statistics, voice_spec))
            text = ", ".join(statistics.words)
            if await self._validator.is_output_valid(channel, voice_spec, text, requester_id=requester.id):
                return statistics
        raise UserError("I am erasing some of those messages. Try again in a moment.")

    def format_training_advice(self, channel_id: int) -> str:
        return self._voices.format_training_advice([channel_id])


def _compute_member_statistics(voice_spec: VoiceSpec, generator: TextGenerator) -> MemberStatistics:
    resolved = generator.voices.resolve_voice(voice_spec)
    counts = count_author_messages_by_source(generator.reader, voice_spec.member_ids[0], voice_spec.sources)
    channel_ids = {source.source_id: source.channel_id or 0 for source in voice_spec.sources}
    words = find_characteristic_words(resolved.voice, resolved.blocklist)
    # Adjacent words can form a blocked phrase.
    while resolved.is_hidden(", ".join(words)):
        words.pop()
    return MemberStatistics(
        _sort_by_count({channel_ids[source_id]: count for source_id, count in counts.items()}),
        words,
    )


def _sort_by_count(counts: dict[int, int]) -> dict[int, int]:
    return dict(sorted(counts.items(), key=lambda item: -item[1]))
