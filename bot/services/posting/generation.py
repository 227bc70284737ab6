"""Generate text for a channel and post it. Commands, replies and scheduled posts all use this service."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

import discord

from bot.discord_api.channels import MessageChannel, get_parent_channel_id
from bot.discord_api.formatting import MAX_MESSAGE_LENGTH, format_code_block, format_mentions
from bot.runtime.metrics import Metrics, ReplyKind
from bot.services.posting.output_validation import OutputValidator
from bot.services.posting.provenance import ProvenanceService
from bot.services.posting.voices import VoiceSelector, VoiceService
from bot.services.shared.generation_executor import GenerationExecutor
from bot.services.shared.write_buffer import WriteBuffer
from models.errors import UserError
from models.generation.errors import InsufficientDataError
from models.generation.generator import GenerationResult
from models.generation.request import GenerationRequest
from models.operations.generate import GenerationJob, TextGenerator
from models.operations.load_voice import VoiceSpec

type Sender = Callable[[str], Awaitable[discord.Message]]

_MAX_ATTEMPTS = 5


@dataclass(frozen=True)
class PendingPost:
    """A post that has not been validated yet. `content` holds the texts of `results` in order, with formatting."""

    voice_spec: VoiceSpec
    results: Sequence[GenerationResult]
    content: str


class GenerationService:
    def __init__(
        self,
        write_buffer: WriteBuffer,
        voices: VoiceService,
        executor: GenerationExecutor,
        validator: OutputValidator,
        provenance: ProvenanceService,
        metrics: Metrics,
        rng: Random,
    ) -> None:
        self._write_buffer = write_buffer
        self._voices = voices
        self._executor = executor
        self._validator = validator
        self._provenance = provenance
        self._metrics = metrics
        self._rng = rng

    async def post_message(
        self,
        channel: MessageChannel,
        selector: VoiceSelector,
        request: GenerationRequest,
        send: Sender,
        *,
        kind: ReplyKind = "command",
        requester_id: int | None = None,
        before_send: Callable[[str], Awaitable[None]] | None = None,
    ) -> discord.Message:
        """Generate text in the voice of `selector`, and post it as `send_validated_post` does."""

        async def create_post() -> PendingPost:
            voice_spec = self._voices.build_voice_spec(channel, selector)
            result = await self.generate_text(channel, voice_spec, request)
            return PendingPost(voice_spec, [result], _format_output(voice_spec, result.text))

        return await self.send_validated_post(
            channel, create_post, send, kind=kind, requester_id=requester_id, before_send=before_send
        )

    async def send_validated_post(
        self,
        channel: MessageChannel,
        create_post: Callable[[], Awaitable[PendingPost]],
        send: Sender,
        *,
        kind: ReplyKind = "command",
        requester_id: int | None = None,
        before_send: Callable[[str], Awaitable[None]] | None = None,
    ) -> discord.Message:
        """Create a post, pass its content to `send`, and record its sources. An invalid post is created again.

        `before_send` is awaited once, with the first post's content, before that is validated.
        """
        for attempt_index in range(_MAX_ATTEMPTS):
            await self._write_buffer.flush_guild(channel.guild.id)
            post = await create_post()
            if before_send and not attempt_index:
                await before_send(post.content)
            text = "\n".join(result.text for result in post.results)
            source_keys = [key for result in post.results for key in result.source_keys]
            if len(post.content) <= MAX_MESSAGE_LENGTH and await self._validator.is_output_valid(
                channel, post.voice_spec, text, source_keys, requester_id=requester_id
            ):
                message = await self._provenance.record_post(channel, send(post.content), post.results, requester_id)
                self._metrics.count_reply(kind)
                return message
        raise UserError("I found nothing that I may post for that. Try again in a moment.")

    async def generate_text(
        self, channel: MessageChannel, voice_spec: VoiceSpec, request: GenerationRequest
    ) -> GenerationResult:
        """Return text that has not been validated yet. An `InsufficientDataError` names what would help."""
        job = GenerationJob(voice_spec, request, self._rng.getrandbits(64), get_parent_channel_id(channel))
        try:
            return await self._executor.run_job(channel.guild.id, partial(TextGenerator.generate_text, job=job))
        except InsufficientDataError:
            if request.topic or request.start or request.min_words or request.max_words:
                raise
            raise InsufficientDataError(self._explain_insufficient_data(voice_spec)) from None

    def _explain_insufficient_data(self, voice_spec: VoiceSpec) -> str:
        if voice_spec.member_ids:
            return f"I have too few messages from {format_mentions(voice_spec.member_ids, ' or ')} for a new sentence."
        if channel_ids := [source.channel_id for source in voice_spec.sources if source.channel_id]:
            return f"I have too few messages for a new sentence. {self._voices.format_training_advice(channel_ids)}"
        return "That style has too little text for a new sentence."


def _format_output(voice_spec: VoiceSpec, text: str) -> str:
    if voice_spec.sources[0].kind == "code":
        text = format_code_block(text)
    if voice_spec.member_ids:
        text += f"\n-# an imitation of {format_mentions(voice_spec.member_ids, ' + ')}"
    return text
