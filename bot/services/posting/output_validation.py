"""Check generated text against the changes that happened while it was being generated."""

from collections.abc import Collection

from bot.access.visibility import VisibilityPolicy
from bot.discord_api.channels import MessageChannel
from bot.services.posting.blocklists import BlocklistService
from bot.services.posting.posting_policy import PostingPolicy
from bot.services.shared.settings import SettingsService
from bot.services.shared.write_buffer import WriteBuffer
from models.operations.load_voice import VoiceSpec
from models.storage import deletion, messages, sources
from models.storage.database import Database
from models.storage.message_filter import MessageFilter


class OutputValidator:
    """A job reads a snapshot in another thread, so moderation, an opt-out or a deletion can precede its result."""

    def __init__(
        self,
        database: Database,
        write_buffer: WriteBuffer,
        blocklists: BlocklistService,
        posting_policy: PostingPolicy,
        settings: SettingsService,
    ) -> None:
        self._reader = database.reader
        self._write_buffer = write_buffer
        self._blocklists = blocklists
        self._posting_policy = posting_policy
        self._settings = settings

    async def is_output_valid(
        self,
        channel: MessageChannel,
        voice_spec: VoiceSpec,
        text: str,
        source_keys: Collection[int] = (),
        *,
        requester_id: int | None = None,
        is_quote: bool = False,
    ) -> bool:
        """Return whether `text` may be sent now. Raise `SilentError` if the request may not be answered at all.

        `is_quote` means that a message of `source_keys` is shown or linked as such. Send the text without any other
        `await` in between.
        """
        guild_id = channel.guild.id
        await self._write_buffer.flush_guild(guild_id, revisions_only=True)
        self._posting_policy.require_posting_allowed(channel)
        if requester_id:
            self._posting_policy.require_not_ignored(guild_id, requester_id)
        settings = self._settings.get_channel_settings(channel)
        block_slurs = settings.slur_filter and voice_spec.sources[0].kind == "chat"
        if not self._blocklists.get_blocklist(guild_id, block_slurs=block_slurs).is_allowed(text):
            return False
        message_filter = MessageFilter(message_keys=source_keys, is_quarantined=False, is_enqueued=False)
        records = [stored.record for stored in messages.read_messages(self._reader, message_filter)]
        if len(records) < len(set(source_keys)) or (voice_spec.member_ids and not settings.member_voices):
            return False
        if self._write_buffer.has_pending_revision({record.message_id or 0 for record in records}):
            return False
        if not source_keys and self._has_deletions(voice_spec):
            return False
        member_ids = [*voice_spec.member_ids, *(record.author_id for record in records if is_quote)]
        if member_ids and not self._blocklists.get_protected_member_ids(guild_id).isdisjoint(member_ids):
            return False
        # Output without source keys, such as a table of counts, can draw on any source of the voice.
        channel_ids = {origin.channel_id for origin in records or voice_spec.sources}
        visibility = VisibilityPolicy(channel)
        return all(map(visibility.can_use_source, filter(None, channel_ids))) and all(
            map(visibility.can_use_style, voice_spec.sources)
        )

    def _has_deletions(self, voice_spec: VoiceSpec) -> bool:
        """Return whether a source has lost messages since `voice_spec` was built, or has any that await deletion."""
        current_sources = [
            *sources.get_channel_sources(self._reader, (source.channel_id or 0 for source in voice_spec.sources)),
            *(
                style
                for source in voice_spec.sources
                if source.style
                for style in sources.find_styles_by_name(self._reader, source.style)
            ),
        ]
        counts = {source.source_id: source.message_count for source in current_sources}
        if any(counts.get(source.source_id, 0) < source.message_count for source in voice_spec.sources):
            return True
        enqueued_filter = MessageFilter(
            source_ids=[source.source_id for source in voice_spec.sources], is_enqueued=True
        )
        return deletion.has_pending_deletions(self._reader) and enqueued_filter.count_messages(self._reader) > 0
