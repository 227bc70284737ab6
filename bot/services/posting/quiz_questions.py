"""Create the questions of `!quiz`, and check whether their text may still be shown."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from random import Random

import discord

from bot.discord_api.channels import MessageChannel
from bot.discord_api.formatting import CommandFormatter, format_code_block
from bot.runtime.error_logging import NETWORK_ERRORS
from bot.services.posting.blocklists import BlocklistService
from bot.services.posting.generation import GenerationService
from bot.services.posting.output_validation import OutputValidator
from bot.services.posting.provenance import has_discord_id
from bot.services.posting.voices import VoiceSelector, VoiceService
from bot.services.shared.generation_executor import GenerationExecutor
from bot.services.shared.write_buffer import WriteBuffer
from models.errors import UserError
from models.generation.errors import InsufficientDataError
from models.generation.generator import GenerationResult, TextSpan
from models.generation.request import GenerationRequest
from models.markov.segment import MessageRecord
from models.message import FIRST_SNOWFLAKE
from models.operations.generate import TextGenerator
from models.operations.load_voice import VoiceSpec
from models.storage.authors import count_recent_messages_by_author

_MAX_ATTEMPTS = 5
_MAX_QUOTE_CHARS = 600
_MIN_CHOICE_COUNT, _DEFAULT_CHOICE_COUNT = 2, 4
_MAX_CANDIDATE_COUNT = 12
_MIN_CANDIDATE_MESSAGE_COUNT = 20
_REAL_CHOICES = ("Real", "Generated")


class QuizMode(StrEnum):
    """The value is the keyword of `!quiz`."""

    REAL = "real"
    WHO = "who"


@dataclass(frozen=True)
class QuizQuestion:
    """`result` is the text that is shown, from the voice of `selector`. `record` is set if it is a real message."""

    mode: QuizMode
    selector: VoiceSelector
    voice_spec: VoiceSpec
    result: GenerationResult
    choices: Sequence[str]
    answer_index: int
    record: MessageRecord | None = None

    def format_quote(self) -> str:
        text = self.result.text
        return (
            format_code_block(text) if self.voice_spec.sources[0].kind == "code" else "> " + text.replace("\n", "\n> ")
        )


class QuizQuestionService:
    def __init__(
        self,
        client: discord.Client,
        write_buffer: WriteBuffer,
        voices: VoiceService,
        blocklists: BlocklistService,
        executor: GenerationExecutor,
        generation: GenerationService,
        validator: OutputValidator,
        formatter: CommandFormatter,
        rng: Random,
    ) -> None:
        self._client = client
        self._write_buffer = write_buffer
        self._voices = voices
        self._blocklists = blocklists
        self._executor = executor
        self._generation = generation
        self._validator = validator
        self._formatter = formatter
        self._rng = rng

    async def create_question(
        self, channel: MessageChannel, mode: QuizMode, selector: VoiceSelector, requester_id: int | None
    ) -> QuizQuestion:
        """Return a validated question. Send it without any other `await` in between."""
        await self._write_buffer.flush_guild(channel.guild.id)
        create_question = self._create_who_question if mode is QuizMode.WHO else self._create_real_question
        for _ in range(_MAX_ATTEMPTS):
            question = await create_question(channel, selector)
            if question and await self._is_text_valid(channel, question, requester_id):
                return question
        train_command = self._formatter.format_command("train")
        raise UserError(f"I can't find my messages on Discord. An admin can run {train_command} to update me.")

    async def can_show_text(self, channel: MessageChannel, question: QuizQuestion) -> bool:
        """Return whether the text of an earlier question, and its voice, may still be shown in `channel`."""
        try:
            if question.record and not await self._exists_on_discord(question.record):
                return False
            self._voices.build_voice_spec(channel, question.selector)
            return await self._is_text_valid(channel, question, None)
        except (UserError, discord.HTTPException, *NETWORK_ERRORS):
            return False

    async def _is_text_valid(self, channel: MessageChannel, question: QuizQuestion, requester_id: int | None) -> bool:
        return await self._validator.is_output_valid(
            channel,
            question.voice_spec,
            question.result.text,
            question.result.source_keys,
            requester_id=requester_id,
            is_quote=question.record is not None,
        )

    async def _create_real_question(self, channel: MessageChannel, selector: VoiceSelector) -> QuizQuestion | None:
        voice_spec = self._voices.build_voice_spec(channel, selector)
        job = partial(TextGenerator.generate_quiz_pair, voice_spec=voice_spec, seed=self._rng.getrandbits(64))
        pair = await self._executor.run_job(channel.guild.id, job)
        # The real message is fetched in both cases, so that the latency does not reveal the answer.
        if not await self._exists_on_discord(pair.record):
            return None
        if self._rng.choice((True, False)):
            key = pair.record.key
            result = GenerationResult(pair.real_text, (key,), (TextSpan(0, len(pair.real_text), key),))
            return QuizQuestion(QuizMode.REAL, selector, voice_spec, result, _REAL_CHOICES, 0, pair.record)
        return QuizQuestion(QuizMode.REAL, selector, voice_spec, pair.generated, _REAL_CHOICES, 1)

    async def _create_who_question(self, channel: MessageChannel, selector: VoiceSelector) -> QuizQuestion:
        # The `voice` setting is not used, because it can name a style or one member.
        selector = VoiceSelector("channel") if selector == VoiceSelector() else selector
        names_by_id = await self._select_choices(channel, selector)
        for member_id in self._rng.sample(list(names_by_id), len(names_by_id)):
            member_selector = replace(selector, member_ids=(member_id,))
            voice_spec = self._voices.build_voice_spec(channel, member_selector)
            with suppress(InsufficientDataError):
                request = GenerationRequest(max_chars=_MAX_QUOTE_CHARS)
                result = await self._generation.generate_text(channel, voice_spec, request)
                answer_index = list(names_by_id).index(member_id)
                return QuizQuestion(
                    QuizMode.WHO, member_selector, voice_spec, result, [*names_by_id.values()], answer_index
                )
        raise InsufficientDataError("I have too few messages from those members for a new sentence.")

    async def _select_choices(self, channel: MessageChannel, selector: VoiceSelector) -> dict[int, str]:
        """Return display names by id: of the members of `selector`, or else of a sample of the most active members."""
        guild = channel.guild
        voice_spec = self._voices.build_voice_spec(channel, selector)
        if selector.member_ids:
            await self._executor.run_job(guild.id, partial(_require_member_voices, voice_spec))
        excluded_ids = self._blocklists.get_protected_member_ids(guild.id)
        member_ids: Sequence[int] = selector.member_ids or await self._executor.run_job(
            guild.id, partial(_find_active_author_ids, voice_spec, excluded_ids)
        )
        members = (
            await guild.query_members(user_ids=[*member_ids], limit=len(member_ids), cache=False) if member_ids else []
        )
        blocklist = self._blocklists.get_blocklist(guild.id, block_slurs=voice_spec.block_slurs)
        # Two buttons with the same name could not be told apart.
        ids_by_name = {
            member.display_name: member.id for member in members if blocklist.is_allowed(member.display_name)
        }
        if len(ids_by_name) < len(selector.member_ids):
            raise UserError("One of those members has left the server, or has a blocked or duplicate name.")
        if len(ids_by_name) < _MIN_CHOICE_COUNT:
            raise UserError(
                f"`who` needs two members of this server with {_MIN_CANDIDATE_MESSAGE_COUNT} recent messages each."
            )
        choice_count = min(len(ids_by_name), len(selector.member_ids) or _DEFAULT_CHOICE_COUNT)
        names = sorted(self._rng.sample(sorted(ids_by_name), choice_count), key=str.casefold)
        return {ids_by_name[name]: name for name in names}

    async def _exists_on_discord(self, record: MessageRecord) -> bool:
        """Return False if Discord has deleted or hides the message. A line of a file or a style always exists."""
        if not has_discord_id(record):
            return True
        channel = self._client.get_partial_messageable(record.thread_id or record.channel_id or 0)
        try:
            await channel.fetch_message(record.message_id or 0)
        except discord.NotFound, discord.Forbidden:
            return False
        return True


def _require_member_voices(voice_spec: VoiceSpec, generator: TextGenerator) -> None:
    """Raise `UserError` if one of the members must not be imitated, or has no message."""
    generator.voices.resolve_voice(voice_spec)


def _find_active_author_ids(
    voice_spec: VoiceSpec, excluded_ids: Collection[int], generator: TextGenerator
) -> list[int]:
    counts = count_recent_messages_by_author(generator.reader, voice_spec.sources)
    return [
        author_id
        for author_id, message_count in counts.most_common()
        if message_count >= _MIN_CANDIDATE_MESSAGE_COUNT
        and author_id >= FIRST_SNOWFLAKE
        and author_id not in excluded_ids
    ][:_MAX_CANDIDATE_COUNT]
