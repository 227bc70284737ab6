"""Generate a dialogue between members' voices, for `!convo`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

import discord

from bot.discord_api.channels import MessageChannel
from bot.discord_api.formatting import MAX_MESSAGE_LENGTH
from bot.services.posting.generation import GenerationService, PendingPost, Sender
from bot.services.posting.voices import VoiceSelector, VoiceService
from models.generation.errors import UnknownTopicError
from models.generation.generator import GenerationResult
from models.generation.request import GenerationRequest
from models.message import MAX_ID
from models.operations.load_voice import VoiceSpec

# The note comes first, so that the post does not begin with a mention.
_NOTE = "-# an imitation: nobody had this conversation"
_MAX_LABEL_LENGTH = len(f"\n<@{MAX_ID}>: ")


class ConversationService:
    def __init__(self, generation: GenerationService, voices: VoiceService) -> None:
        self._generation = generation
        self._voices = voices

    async def post_conversation(
        self,
        channel: MessageChannel,
        selector: VoiceSelector,
        opening: GenerationRequest,
        turn_count: int,
        send: Sender,
        requester_id: int,
    ) -> discord.Message:
        """Post `turn_count` lines by the members of `selector` in turn. Each line after `opening` is a reply."""
        opening = replace(opening, max_chars=(MAX_MESSAGE_LENGTH - len(_NOTE)) // turn_count - _MAX_LABEL_LENGTH)
        create_post = partial(self._create_post, channel, selector, opening, turn_count)
        return await self._generation.send_validated_post(channel, create_post, send, requester_id=requester_id)

    async def _create_post(
        self, channel: MessageChannel, selector: VoiceSelector, opening: GenerationRequest, turn_count: int
    ) -> PendingPost:
        voice_spec = self._voices.build_voice_spec(channel, selector)
        member_specs = [replace(voice_spec, member_ids=(member_id,)) for member_id in voice_spec.member_ids]
        first_index, first_result = await self._generate_opening(channel, member_specs, opening)
        speaker_specs = list(islice(cycle(member_specs), first_index, first_index + turn_count))
        results = [first_result]
        for speaker_spec in speaker_specs[1:]:
            request = replace(opening, topic="", reply_to=results[-1].text)
            results.append(await self._generation.generate_text(channel, speaker_spec, request))
        # A line break within a turn would look like the next turn.
        lines = [
            f"<@{spec.member_ids[0]}>: {result.text.replace('\n', ' ')}"
            for spec, result in zip(speaker_specs, results, strict=True)
        ]
        return PendingPost(voice_spec, results, "\n".join([_NOTE, *lines]))

    async def _generate_opening(
        self, channel: MessageChannel, member_specs: Sequence[VoiceSpec], opening: GenerationRequest
    ) -> tuple[int, GenerationResult]:
        """Return the index of the first member who has used the topic, and their line."""
        for index, member_spec in enumerate(member_specs):
            with suppress(UnknownTopicError):
                return index, await self._generation.generate_text(channel, member_spec, opening)
        raise UnknownTopicError("None of them has talked about that. Try another topic, or none.")
