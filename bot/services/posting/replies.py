"""Reply to messages: those that address the bot, a random share of the others, and the target of `!mimic`."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

import discord

from bot.discord_api.channels import MessageChannel, get_parent_channel
from bot.discord_api.errors import SilentError, format_error_message
from bot.discord_api.messages import is_addressed_to_bot
from bot.discord_api.preprocessors import get_bot_names
from bot.discord_api.send_permissions import require_send_permissions
from bot.discord_api.sending import send_message
from bot.runtime.tasks import TaskOwner
from bot.services.posting.generation import GenerationService
from bot.services.posting.posting_policy import PostingPolicy
from bot.services.posting.voices import VoiceSelector
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.generation.request import GenerationRequest
from models.text.addressing import strip_bot_name
from models.text.cleanup import clean_chat_text

DEFAULT_MAX_TYPING_SECONDS = 2.0
_TYPING_SECONDS_PER_CHARACTER = 0.02
_MENTION_PATTERN = re.compile(r"<@[!&]?[0-9]+>[,:]?")
# Before three or more words, a greeting only gets attention: "hey, how are you?" needs an answer, and not "hey".
_OPENING_GREETING_PATTERN = re.compile(
    r"^(?:he+y+|hi+|hello+|yo+)(?: there)?+[\s,!.]++(?=(?:\S++\s++){2}\S)", re.IGNORECASE
)


class ReplyService(TaskOwner):
    def __init__(
        self,
        generation: GenerationService,
        settings: SettingsService,
        posting_policy: PostingPolicy,
        rng: Random,
        max_typing_seconds: float = DEFAULT_MAX_TYPING_SECONDS,
    ) -> None:
        super().__init__()
        self._generation = generation
        self._settings = settings
        self._posting_policy = posting_policy
        self._rng = rng
        self._max_typing_seconds = max_typing_seconds

    async def handle_message(self, message: discord.Message) -> None:
        """Reply to a user's `message` if it addresses the bot, or with the probability `reply_chance`."""
        channel = message.channel
        if not isinstance(channel, MessageChannel):
            return
        settings = self._settings.get_channel_settings(channel)
        is_named = strip_bot_name(message.content, get_bot_names(channel.guild)) is not None
        if is_addressed := is_named or is_addressed_to_bot(message):
            should_reply = settings.replies
        else:
            should_reply = bool(get_parent_channel(channel)) and self._rng.random() * 100 < settings.reply_chance
        if not should_reply or not ((prompt := _extract_prompt(channel.guild, message)) or is_addressed):
            return
        self.tasks.track_current_task()
        send = partial(send_message, channel, reply_to=message)
        try:
            require_send_permissions(channel)
            self._posting_policy.admit_request(channel, message.author, message=message if is_addressed else None)
            await self._generation.post_message(
                channel,
                VoiceSelector(),
                GenerationRequest(reply_to=prompt, chaos=settings.chaos),
                send,
                kind="reply",
                requester_id=message.author.id if is_addressed else None,
                before_send=None if is_addressed else partial(self._delay_random_reply, channel, message.author.id),
            )
        except UserError as error:
            if is_addressed and not isinstance(error, SilentError):
                await send(format_error_message(error))

    async def post_requested_reply(
        self,
        channel: MessageChannel,
        reference: discord.MessageReference,
        selector: VoiceSelector,
        request: GenerationRequest,
        requester_id: int,
    ) -> None:
        """Reply to the message of `reference`, on behalf of a command that was typed as a reply to it."""
        if not isinstance(target := reference.resolved, discord.Message):
            raise UserError("I can't read the message that you replied to. It may have been deleted.")
        try:
            self._posting_policy.require_not_ignored(channel.guild.id, target.author.id)
        except SilentError:
            raise UserError("I don't answer the author of that message on this server.") from None
        await self._generation.post_message(
            channel,
            selector,
            replace(request, reply_to=_extract_prompt(channel.guild, target)),
            partial(send_message, channel, reply_to=target),
            requester_id=requester_id,
        )

    async def _delay_random_reply(self, channel: MessageChannel, author_id: int, text: str) -> None:
        """Simulate the typing of `text`. Raise `SilentError` if `author_id` was ignored in the meantime."""
        with suppress(discord.HTTPException):
            await channel.typing()
        await asyncio.sleep(min(len(text) * _TYPING_SECONDS_PER_CHARACTER, self._max_typing_seconds))
        self._posting_policy.require_not_ignored(channel.guild.id, author_id)


def _extract_prompt(guild: discord.Guild, message: discord.Message) -> str:
    """Return the words of `message`, without links, mentions, the bot's name or the note under the bot's own posts."""
    text = message.content.partition("\n-# ")[0] if message.author.id == guild.me.id else message.content
    text = clean_chat_text(_MENTION_PATTERN.sub(" ", text))
    unaddressed_text = strip_bot_name(text, get_bot_names(guild))
    return _OPENING_GREETING_PATTERN.sub("", text if unaddressed_text is None else unaddressed_text)
