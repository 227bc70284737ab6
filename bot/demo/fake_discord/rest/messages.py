"""Routes that read, create, edit and delete the messages of a channel."""

from aiohttp import web

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.entities import Channel, Json, Message, MessageType
from bot.demo.fake_discord.errors import ApiError, ErrorCode, make_form_error
from bot.demo.fake_discord.mentions import ALLOW_ALL_MENTIONS
from bot.demo.fake_discord.message_body import MessageBody
from bot.demo.fake_discord.message_store import MessageStore
from bot.demo.fake_discord.permissions import Permission
from bot.demo.fake_discord.rest.access import (
    get_message,
    get_readable_channel,
    get_visible_channel,
    get_writable_channel,
    require_permission,
)
from bot.demo.fake_discord.rest.serialization import (
    get_query_id,
    get_query_limit,
    make_empty_response,
    make_json_response,
    read_message_body,
)
from bot.demo.fake_discord.snowflakes import snowflake_to_timestamp
from bot.demo.fake_discord.state import ServerState

# Discord documents the period only as a few minutes.
_NONCE_TTL_SECONDS = 120
_REPLYABLE_TYPES = (MessageType.DEFAULT, MessageType.REPLY, MessageType.SLASH_COMMAND, MessageType.CONTEXT_MENU_COMMAND)


class MessageRoutes:
    def __init__(self, state: ServerState, messages: MessageStore) -> None:
        self._state = state
        self._messages = messages
        self._messages_by_nonce: dict[str, Message] = {}

    def get_routes(self) -> list[web.RouteDef]:
        return [
            web.get("/channels/{channel}/messages", self._list_messages),
            web.post("/channels/{channel}/messages", self._create_message),
            web.get("/channels/{channel}/messages/{message}", self._get_message),
            web.patch("/channels/{channel}/messages/{message}", self._edit_message),
            web.delete("/channels/{channel}/messages/{message}", self._delete_message),
            web.post("/channels/{channel}/typing", self._trigger_typing),
        ]

    def _serialize_message(self, message: Message) -> Json:
        return payloads.serialize_message(self._state, message, content_intent=self._state.message_content)

    async def _list_messages(self, request: web.Request) -> web.Response:
        channel = get_readable_channel(self._state, request)
        page = _get_history_page(channel, request)
        if not self._state.has_bot_permission(Permission.READ_MESSAGE_HISTORY, channel):
            return make_json_response([])
        return make_json_response([self._serialize_message(message) for message in page])

    async def _get_message(self, request: web.Request) -> web.Response:
        channel = get_readable_channel(self._state, request)
        require_permission(self._state, Permission.READ_MESSAGE_HISTORY, channel, ErrorCode.MISSING_ACCESS)
        return make_json_response(self._serialize_message(get_message(channel, request)))

    async def _create_message(self, request: web.Request) -> web.Response:
        state = self._state
        body = await read_message_body(state, request)
        channel = get_writable_channel(state, request)
        if duplicate := self._find_message_by_nonce(body):
            return make_json_response(self._serialize_message(duplicate))
        self._require_content_permissions(channel, body)
        message = Message(state.snowflakes.generate_id(), channel, state.bot, "", nonce=body.fields.get("nonce"))
        if target := self._resolve_reply_target(channel, body.fields.get("message_reference")):
            message.type, message.reply_to = MessageType.REPLY, target
        self._messages.post_as_bot(message, body, ALLOW_ALL_MENTIONS)
        if message.nonce is not None:
            self._messages_by_nonce[str(message.nonce)] = message
        return make_json_response(self._serialize_message(message))

    def _find_message_by_nonce(self, body: MessageBody) -> Message | None:
        message = self._messages_by_nonce.get(str(body.fields.get("nonce")))
        if message is None or not body.fields.get("enforce_nonce"):
            return None
        return message if self._state.clock() - snowflake_to_timestamp(message.id) < _NONCE_TTL_SECONDS else None

    def _require_content_permissions(self, channel: Channel, body: MessageBody) -> None:
        if body.files:
            require_permission(self._state, Permission.ATTACH_FILES, channel)
        if body.fields.get("embeds"):
            require_permission(self._state, Permission.EMBED_LINKS, channel)

    def _resolve_reply_target(self, channel: Channel, reference: Json | None) -> Message | None:
        if not reference:
            return None
        require_permission(self._state, Permission.READ_MESSAGE_HISTORY, channel, ErrorCode.REPLY_NEEDS_HISTORY)
        if int(reference.get("channel_id", channel.id)) != channel.id:
            raise make_form_error("message_reference", "Cannot reply to a message in a different channel")
        target = channel.history.get_message(int(reference["message_id"]))
        if target is None and reference.get("fail_if_not_exists", True):
            raise make_form_error("message_reference", "Unknown message")
        if target and target.type not in _REPLYABLE_TYPES:
            raise make_form_error("message_reference", "Cannot reply to a system message")
        return target

    async def _edit_message(self, request: web.Request) -> web.Response:
        body = await read_message_body(self._state, request)
        channel = get_visible_channel(self._state, request)
        message = get_message(channel, request)
        if message.author is not self._state.bot:
            raise ApiError(ErrorCode.NOT_THE_AUTHOR)
        if channel.locked and not channel.archived:
            require_permission(self._state, Permission.MANAGE_THREADS, channel, ErrorCode.THREAD_LOCKED)
        self._require_content_permissions(channel, body)
        self._messages.edit_as_bot(message, body, ALLOW_ALL_MENTIONS)
        return make_json_response(self._serialize_message(message))

    async def _delete_message(self, request: web.Request) -> web.Response:
        message = get_message(get_visible_channel(self._state, request), request)
        if message.author is not self._state.bot:
            require_permission(self._state, Permission.MANAGE_MESSAGES, message.channel)
        self._messages.delete_as_bot(message)
        return make_empty_response()

    async def _trigger_typing(self, request: web.Request) -> web.Response:
        get_writable_channel(self._state, request)
        return make_empty_response()


def _get_history_page(channel: Channel, request: web.Request) -> list[Message]:
    limit = get_query_limit(request, default=50)
    history = channel.history
    page_readers = {
        "around": history.get_page_around,
        "before": history.get_page_before,
        "after": history.get_page_after,
    }
    for parameter, read_page in page_readers.items():
        if (message_id := get_query_id(request, parameter)) is not None:
            return read_page(message_id, limit)
    return history.get_page_before(history.last_message_id + 1, limit)
