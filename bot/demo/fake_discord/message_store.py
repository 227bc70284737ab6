"""Creation, editing and deletion of messages, with their events and a record of the bot's output."""

from copy import copy
from typing import NamedTuple

from bot.demo.fake_discord.entities import Channel, Json, Message, MessageFlag
from bot.demo.fake_discord.errors import ApiError, ErrorCode
from bot.demo.fake_discord.events import EventDispatcher
from bot.demo.fake_discord.mentions import get_mentioned_ids
from bot.demo.fake_discord.message_body import MessageBody
from bot.demo.fake_discord.state import ServerState
from bot.demo.fake_discord.waiting import MessageQueue


class Reaction(NamedTuple):
    message: Message
    emoji: str


class MessageStore:
    def __init__(self, state: ServerState, events: EventDispatcher) -> None:
        self._state = state
        self._events = events
        self.bot_posts = MessageQueue()
        self.bot_edits = MessageQueue()
        self.bot_deletions: list[Message] = []
        self.bot_reactions: list[Reaction] = []

    def publish_message(self, message: Message) -> None:
        if message.ephemeral:
            return
        if message.channel.archived:
            self.set_archived(message.channel, archived=False)
        message.channel.history.add_message(message)
        self._events.dispatch_message_event("MESSAGE_CREATE", message)

    def set_archived(self, thread: Channel, *, archived: bool) -> None:
        thread.archived = archived
        thread.archive_timestamp = self._state.generate_archive_timestamp()
        self._events.dispatch_channel_event("UPDATE", thread)

    def delete_message(self, message: Message) -> None:
        if not message.ephemeral:
            message.channel.history.remove_message(message)
            self._events.dispatch_message_delete(message)
        message.deleted = True

    def post_as_bot(self, message: Message, body: MessageBody, default_allowed_mentions: Json) -> None:
        """Apply `body` to the new, empty `message`, and publish it."""
        message.flags |= body.flags & MessageFlag.SUPPRESS_NOTIFICATIONS
        _apply_body(message, body, default_allowed_mentions)
        message.notified_ids = message.mentioned_ids
        self.publish_message(message)
        self.bot_posts.add_message(message)

    def edit_as_bot(self, message: Message, body: MessageBody, default_allowed_mentions: Json) -> None:
        """Apply `body` to `message`. The first edit of a deferred response is recorded as a post."""
        if message.channel.archived:
            raise ApiError(ErrorCode.THREAD_ARCHIVED)
        _apply_body(message, body, default_allowed_mentions)
        if message.flags & MessageFlag.LOADING:
            message.flags &= ~MessageFlag.LOADING
            message.notified_ids = message.mentioned_ids
            self.bot_posts.add_message(message)
        else:
            message.edited_at = self._state.clock()
            self.bot_edits.add_message(copy(message))
        self._events.dispatch_message_event("MESSAGE_UPDATE", message)

    def delete_as_bot(self, message: Message) -> None:
        self.delete_message(message)
        self.bot_deletions.append(message)

    def add_bot_reaction(self, message: Message, emoji: str) -> None:
        if emoji not in message.reactions:
            message.reactions += (emoji,)
            self.bot_reactions.append(Reaction(message, emoji))
            self._events.dispatch_reaction_event("ADD", message, emoji)

    def remove_bot_reaction(self, message: Message, emoji: str) -> None:
        if emoji in message.reactions:
            message.reactions = tuple(other for other in message.reactions if other != emoji)
            self._events.dispatch_reaction_event("REMOVE", message, emoji)


def _apply_body(message: Message, body: MessageBody, default_allowed_mentions: Json) -> None:
    """Copy the fields that are present in `body` to `message`. An invalid body changes nothing."""
    body.validate_limits()
    fields = body.fields
    content = (fields.get("content", message.content) or "").strip()
    embeds = tuple(fields.get("embeds", message.embeds) or ())
    components = tuple(fields.get("components", message.components) or ())
    files = message.files
    if "attachments" in fields:
        retained_ids = {int(attachment["id"]) for attachment in fields["attachments"] or ()}
        files = tuple(file for file in files if file.id in retained_ids)
    files += body.files
    if not (content or embeds or components or files):
        raise ApiError(ErrorCode.EMPTY_MESSAGE)
    message.content, message.embeds, message.components, message.files = content, embeds, components, files
    if "flags" in fields:
        message.flags = message.flags & ~MessageFlag.SUPPRESS_EMBEDS | body.flags & MessageFlag.SUPPRESS_EMBEDS
    if "content" in fields or message.reply_to:
        allowed_mentions = fields.get("allowed_mentions")
        if allowed_mentions is None:
            allowed_mentions = default_allowed_mentions
        message.mentioned_ids = get_mentioned_ids(message, allowed_mentions)
