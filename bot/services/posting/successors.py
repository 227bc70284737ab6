"""Report which words follow a given state, for `!next`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import discord

from bot.discord_api.channels import MessageChannel
from bot.discord_api.formatting import format_code_block, format_plain_text
from bot.services.posting.output_validation import OutputValidator
from bot.services.posting.provenance import ProvenanceService
from bot.services.posting.voices import VoiceSelector, VoiceService
from bot.services.shared.generation_executor import GenerationExecutor
from bot.services.shared.write_buffer import WriteBuffer
from models.analysis.diagram import MAX_DIAGRAM_SUCCESSORS, render_legible_png
from models.analysis.successors import SuccessorDistribution, get_successors
from models.analysis.tables import format_successor_table
from models.errors import UserError
from models.operations.generate import TextGenerator
from models.operations.load_voice import VoiceSpec

_BLOCKED_MESSAGE = "I don't talk about that here. Try another word."
_UNAVAILABLE_MESSAGE = "I am erasing some of those messages, or may not show that table. Try again in a moment."
_MAX_ATTEMPTS = 2


class SuccessorService:
    def __init__(
        self,
        write_buffer: WriteBuffer,
        voices: VoiceService,
        executor: GenerationExecutor,
        validator: OutputValidator,
        provenance: ProvenanceService,
    ) -> None:
        self._write_buffer = write_buffer
        self._voices = voices
        self._executor = executor
        self._validator = validator
        self._provenance = provenance

    async def post_report(
        self,
        channel: MessageChannel,
        selector: VoiceSelector,
        words: Sequence[str],
        send: Callable[..., Awaitable[discord.Message]],
        requester_id: int,
        *,
        include_diagram: bool,
    ) -> None:
        """Send a table of the successors of `words`, and a diagram if one is requested and can be rendered."""
        format_word = partial(format_plain_text, channel.guild)
        for _ in range(_MAX_ATTEMPTS):
            await self._write_buffer.flush_guild(channel.guild.id)
            voice_spec = self._voices.build_voice_spec(channel, selector)
            distribution = await self._executor.run_job(channel.guild.id, partial(_query_successors, voice_spec, words))
            table = format_successor_table(distribution, format_word)
            image = await asyncio.to_thread(render_legible_png, distribution, format_word) if include_diagram else None
            if await self._validator.is_output_valid(channel, voice_spec, table, requester_id=requester_id):
                send_request = send(format_code_block(table), files={"next.png": image} if image else {})
                await self._provenance.record_post(channel, send_request, [], requester_id)
                return
        raise UserError(_UNAVAILABLE_MESSAGE)


def _query_successors(voice_spec: VoiceSpec, words: Sequence[str], generator: TextGenerator) -> SuccessorDistribution:
    resolved = generator.voices.resolve_voice(voice_spec)
    if resolved.is_hidden(" ".join(words)):
        raise UserError(_BLOCKED_MESSAGE)
    if any(segment.has_pending_deletions for segment in resolved.voice.segments):
        raise UserError(_UNAVAILABLE_MESSAGE)
    return get_successors(
        resolved.voice, words, limit=MAX_DIAGRAM_SUCCESSORS, is_hidden=resolved.is_hidden, require_two_messages=True
    )
