"""Record and look up who asked for each post, and which stored message supplied which of its words."""

from collections import defaultdict
from collections.abc import Awaitable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import discord

from bot.access.visibility import VisibilityPolicy
from bot.discord_api.channels import MessageChannel
from bot.discord_api.formatting import format_message_link
from bot.runtime.error_logging import log_exception
from bot.runtime.tasks import TaskOwner
from bot.services.posting.blocklists import BlocklistService
from bot.services.posting.voices import VoiceService
from bot.services.shared.settings import SettingsService
from bot.services.shared.write_buffer import WriteBuffer
from models.errors import StorageError
from models.generation.generator import GenerationResult, TextSpan
from models.markov.segment import MessageRecord
from models.message import FIRST_SNOWFLAKE
from models.storage import messages
from models.storage.database import Database
from models.storage.message_filter import MessageFilter
from models.storage.repositories import posts
from models.storage.repositories.posts import Post

_PENDING_POST_TIMEOUT_SECONDS = 2


@dataclass(frozen=True)
class PostSource:
    """A source message of a post. `words` is the part of the post that it supplied.

    `words` and `link` are empty if they must not be shown. `is_erasable` is true if the guild still stores the message.
    """

    key: int
    words: str = ""
    link: str = ""
    is_erasable: bool = False


@dataclass(frozen=True)
class Provenance:
    """`is_concealed` is true during a quiz round, whose answer `sources` would reveal."""

    post_id: int
    requester_id: int | None
    sources: list[PostSource]
    is_concealed: bool


class ProvenanceService(TaskOwner):
    def __init__(
        self,
        database: Database,
        write_buffer: WriteBuffer,
        voices: VoiceService,
        blocklists: BlocklistService,
        settings: SettingsService,
    ) -> None:
        super().__init__()
        self._database = database
        self._write_buffer = write_buffer
        self._voices = voices
        self._blocklists = blocklists
        self._settings = settings
        self._pending_posts: dict[Hashable, int] = {}
        self._concealed_post_ids: set[int] = set()

    async def record_post(
        self,
        channel: MessageChannel,
        send_request: Awaitable[discord.Message],
        results: Sequence[GenerationResult],
        requester_id: int | None,
        *,
        is_concealed: bool = False,
    ) -> discord.Message:
        """Await `send_request`, and record the resulting message, whose content holds the texts of `results`."""
        task = self.tasks.track_current_task()
        self._pending_posts[task] = channel.id
        try:
            message = await send_request
            if is_concealed:
                self._concealed_post_ids.add(message.id)
            source_keys = list(dict.fromkeys(key for result in results for key in result.source_keys))
            spans = [] if is_concealed else locate_spans(message.content, results)
            try:
                async with self._database.open_transaction() as tx:
                    post = Post(message.id, requester_id, source_keys, spans)
                    await posts.record_post(tx, channel.guild.id, channel.id, post)
            except StorageError as error:
                log_exception(error)
            return message
        finally:
            del self._pending_posts[task]

    async def reveal_post(self, post_id: int, content: str, results: Sequence[GenerationResult]) -> None:
        """End the concealment of a post, whose final content is `content`."""
        self._concealed_post_ids.discard(post_id)
        async with self._database.open_transaction() as tx:
            await posts.set_spans(tx, post_id, locate_spans(content, results))

    async def delete_post_record(self, post_id: int) -> None:
        async with self._database.open_transaction() as tx:
            await posts.delete_post(tx, post_id)

    async def get_provenance(
        self,
        channel: MessageChannel,
        post_id: int | None,
        message: discord.Message | None = None,
        *,
        require_sources: bool = False,
    ) -> Provenance | None:
        """Return the record of the post `post_id`, or of the channel's latest post, or None if there is none.

        The words are taken from `message`, the post itself, which is fetched if it is not given.
        """
        # Discord can deliver a post, and a command about it, before the post's transaction has committed.
        pending_tasks = [task for task, channel_id in self._pending_posts.items() if channel_id == channel.id]
        await self.tasks.wait_for_tasks(pending_tasks, _PENDING_POST_TIMEOUT_SECONDS)
        post = posts.get_post(self._database.reader, channel.id, post_id, require_sources=require_sources)
        if post is None:
            return None
        if post.spans and not message and channel.permissions_for(channel.guild.me).read_message_history:
            with suppress(discord.NotFound):
                message = await channel.fetch_message(post.post_id)
        await self._write_buffer.flush_guild(channel.guild.id)
        sources = self._describe_sources(channel, post.source_keys, self._extract_words(channel, post, message))
        return Provenance(post.post_id, post.requester_id, sources, post.post_id in self._concealed_post_ids)

    def get_link(self, channel: MessageChannel, message_key: int) -> str:
        """Return the link to a stored message, or "" if it has none that may be shown in `channel`."""
        return self._describe_sources(channel, [message_key], {})[0].link

    def _extract_words(self, channel: MessageChannel, post: Post, message: discord.Message | None) -> dict[int, str]:
        """Return the words of `message` by source key. A phrase can be blocked after it was posted."""
        block_slurs = self._settings.get_channel_settings(channel).slur_filter
        blocklist = self._blocklists.get_blocklist(channel.guild.id, block_slurs=block_slurs)
        if not (message and blocklist.is_allowed(message.content)):
            return {}
        fragments = defaultdict(list)
        for start, end, key in post.spans:
            fragments[key].append(message.content[start:end])
        words_by_key = {key: " … ".join(parts) for key, parts in fragments.items()}
        return {key: words for key, words in words_by_key.items() if blocklist.is_allowed(words)}

    def _describe_sources(
        self, channel: MessageChannel, source_keys: Sequence[int], words_by_key: dict[int, str]
    ) -> list[PostSource]:
        reader, guild_id, visibility = self._database.reader, channel.guild.id, VisibilityPolicy(channel)
        protected_ids = self._blocklists.get_protected_member_ids(guild_id)
        styles = {style.source_id: style for style in self._voices.get_visible_styles(visibility).values()}
        available_filter = MessageFilter(message_keys=source_keys, is_quarantined=False, is_enqueued=False)
        sources = {key: PostSource(key) for key in source_keys}
        for stored in messages.read_messages(reader, available_filter):
            record, style = stored.record, styles.get(stored.source_id)
            is_visible = bool(style) or visibility.can_use_source(record.channel_id or 0)
            may_show = is_visible and record.author_id not in protected_ids
            sources[record.key] = PostSource(
                record.key,
                words_by_key.get(record.key, "") if may_show else "",
                _format_record_link(guild_id, record) if may_show and has_discord_id(record) else "",
                is_erasable=not style or style.guild_id == guild_id,
            )
        return list(sources.values())


def locate_spans(content: str, results: Iterable[GenerationResult]) -> list[TextSpan]:
    """Return the spans of `results` as offsets into `content`, which holds their texts in order, with formatting.

    Each line of a span is located separately, and is left out if the formatting or Discord has changed it.
    """
    spans, position = [], 0
    for result in results:
        # This skips a heading that happens to contain the first span's words.
        position = max(position, content.find(result.text.partition("\n")[0], position))
        for span in result.spans:
            for fragment in filter(None, map(str.strip, result.text[span.start : span.end].split("\n"))):
                if (start := content.find(fragment, position)) >= 0:
                    position = start + len(fragment)
                    spans.append(TextSpan(start, position, span.source_key))
    return spans


def has_discord_id(record: MessageRecord) -> bool:
    """Return whether `record` identifies a message on Discord, and not a line of a file or a style."""
    return bool(record.channel_id and (record.message_id or 0) >= FIRST_SNOWFLAKE)


def _format_record_link(guild_id: int, record: MessageRecord) -> str:
    return format_message_link(guild_id, record.thread_id or record.channel_id or 0, record.message_id or 0)
