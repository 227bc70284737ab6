"""Routes for interaction responses. The token in the path authorizes them, and channel permissions do not apply."""

from enum import IntEnum

from aiohttp import web

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.commands import validate_choices
from bot.demo.fake_discord.entities import InteractionMetadata, Json, Message, MessageFlag, MessageType
from bot.demo.fake_discord.errors import ApiError, ErrorCode, make_form_error
from bot.demo.fake_discord.interactions import Interaction, InteractionRegistry, InteractionType
from bot.demo.fake_discord.mentions import ALLOW_USER_MENTIONS
from bot.demo.fake_discord.message_body import MessageBody
from bot.demo.fake_discord.message_store import MessageStore
from bot.demo.fake_discord.rest.serialization import (
    get_path_id,
    make_empty_response,
    make_json_response,
    read_message_body,
)
from bot.demo.fake_discord.state import ServerState

_RESPONSE_TIMEOUT_SECONDS = 3
_TOKEN_TTL_SECONDS = 15 * 60


class CallbackType(IntEnum):
    MESSAGE = 4
    DEFERRED_MESSAGE = 5
    DEFERRED_UPDATE = 6
    UPDATE = 7
    AUTOCOMPLETE_RESULT = 8


_MESSAGE_CALLBACK_TYPES = (CallbackType.MESSAGE, CallbackType.DEFERRED_MESSAGE)
_ALLOWED_CALLBACK_TYPES = {
    InteractionType.COMMAND: _MESSAGE_CALLBACK_TYPES,
    InteractionType.COMPONENT: (*_MESSAGE_CALLBACK_TYPES, CallbackType.DEFERRED_UPDATE, CallbackType.UPDATE),
    InteractionType.AUTOCOMPLETE: (CallbackType.AUTOCOMPLETE_RESULT,),
}


class ResponseRoutes:
    def __init__(self, state: ServerState, messages: MessageStore, interactions: InteractionRegistry) -> None:
        self._state = state
        self._messages = messages
        self._interactions = interactions

    def get_routes(self) -> list[web.RouteDef]:
        message_path = "/webhooks/{application}/{token}/messages/{message}"
        return [
            web.post("/interactions/{interaction}/{token}/callback", self._create_response),
            web.post("/webhooks/{application}/{token}", self._create_follow_up),
            web.get(message_path, self._get_message),
            web.patch(message_path, self._edit_message),
            web.delete(message_path, self._delete_message),
        ]

    async def _create_response(self, request: web.Request) -> web.Response:
        body = await read_message_body(self._state, request)
        interaction = self._get_pending_interaction(request)
        if body.fields.get("type") not in _ALLOWED_CALLBACK_TYPES[interaction.type]:
            raise make_form_error("type", f"Not a valid callback type for interaction type {interaction.type}.")
        callback_type = CallbackType(body.fields["type"])
        self._apply_response(interaction, callback_type, MessageBody(body.fields.get("data") or {}, body.files))
        interaction.acknowledged = True
        if request.query.get("with_response", "").lower() not in ("1", "true"):
            return make_empty_response()
        return make_json_response(self._serialize_callback_response(interaction, callback_type))

    def _get_pending_interaction(self, request: web.Request) -> Interaction:
        interaction = self._interactions.by_token.get(request.match_info["token"])
        if interaction is None or interaction.id != get_path_id(request, "interaction"):
            raise ApiError(ErrorCode.UNKNOWN_INTERACTION)
        if interaction.acknowledged:
            raise ApiError(ErrorCode.ALREADY_ACKNOWLEDGED)
        if interaction.age_seconds > _RESPONSE_TIMEOUT_SECONDS:
            raise ApiError(ErrorCode.UNKNOWN_INTERACTION)
        return interaction

    def _apply_response(self, interaction: Interaction, callback_type: CallbackType, body: MessageBody) -> None:
        match callback_type:
            case CallbackType.MESSAGE:
                interaction.original_response = self._post_reply(interaction, body)
            case CallbackType.DEFERRED_MESSAGE:
                interaction.original_response = placeholder = self._create_empty_reply(interaction, body)
                placeholder.flags |= MessageFlag.LOADING
                interaction.replies.append(placeholder)
                self._messages.publish_message(placeholder)
            case CallbackType.DEFERRED_UPDATE:
                interaction.original_response = interaction.target_message
            case CallbackType.UPDATE:
                self._messages.edit_as_bot(_require_message(interaction.target_message), body, ALLOW_USER_MENTIONS)
                interaction.original_response = interaction.target_message
            case CallbackType.AUTOCOMPLETE_RESULT:
                validate_choices("data.choices", body.fields.get("choices", []))
                interaction.choices = body.fields.get("choices", [])

    def _serialize_callback_response(self, interaction: Interaction, callback_type: CallbackType) -> Json:
        summary: Json = {"id": str(interaction.id), "type": interaction.type}
        payload = {"interaction": summary}
        if message := interaction.original_response:
            summary["response_message_id"] = str(message.id)
            summary["response_message_loading"] = bool(message.flags & MessageFlag.LOADING)
            summary["response_message_ephemeral"] = message.ephemeral
            if callback_type in (CallbackType.MESSAGE, CallbackType.UPDATE):
                message_payload = payloads.serialize_message(self._state, message)
                payload["resource"] = {"type": callback_type, "message": message_payload}
        return payload

    def _create_empty_reply(self, interaction: Interaction, body: MessageBody) -> Message:
        if interaction.channel.id not in self._state.channels:
            raise ApiError(ErrorCode.UNKNOWN_CHANNEL)
        message = Message(self._state.snowflakes.generate_id(), interaction.channel, self._state.bot, "")
        message.flags = body.flags & MessageFlag.EPHEMERAL
        message.interaction_metadata = InteractionMetadata(interaction.id, interaction.type, interaction.user)
        message.reply_to = interaction.target_message
        if interaction.type is InteractionType.COMPONENT:
            message.type = MessageType.REPLY
        else:
            message.type = MessageType.CONTEXT_MENU_COMMAND if interaction.target else MessageType.SLASH_COMMAND
        return message

    def _post_reply(self, interaction: Interaction, body: MessageBody) -> Message:
        message = self._create_empty_reply(interaction, body)
        self._messages.post_as_bot(message, body, ALLOW_USER_MENTIONS)
        interaction.replies.append(message)
        return message

    def _get_acknowledged_interaction(self, request: web.Request) -> Interaction:
        interaction = self._interactions.by_token.get(request.match_info["token"])
        if interaction is None or interaction.age_seconds > _TOKEN_TTL_SECONDS:
            raise ApiError(ErrorCode.INVALID_WEBHOOK_TOKEN)
        if not interaction.acknowledged or get_path_id(request, "application") != self._state.bot.id:
            raise ApiError(ErrorCode.UNKNOWN_WEBHOOK)
        return interaction

    async def _create_follow_up(self, request: web.Request) -> web.Response:
        body = await read_message_body(self._state, request)
        interaction = self._get_acknowledged_interaction(request)
        message = interaction.original_response
        if message and message.flags & MessageFlag.LOADING and not message.deleted:
            # The first follow-up edits the deferred response, and its own ephemeral flag is ignored.
            self._messages.edit_as_bot(message, body, ALLOW_USER_MENTIONS)
        else:
            message = self._post_reply(interaction, body)
        return make_json_response(payloads.serialize_message(self._state, message))

    def _find_message(self, request: web.Request) -> Message:
        interaction = self._get_acknowledged_interaction(request)
        if request.match_info["message"] == "@original":
            return _require_message(interaction.original_response)
        message_id = get_path_id(request, "message")
        messages = (*interaction.replies, interaction.original_response)
        return _require_message(next((message for message in messages if message and message.id == message_id), None))

    async def _get_message(self, request: web.Request) -> web.Response:
        return make_json_response(payloads.serialize_message(self._state, self._find_message(request)))

    async def _edit_message(self, request: web.Request) -> web.Response:
        body = await read_message_body(self._state, request)
        message = self._find_message(request)
        self._messages.edit_as_bot(message, body, ALLOW_USER_MENTIONS)
        return make_json_response(payloads.serialize_message(self._state, message))

    async def _delete_message(self, request: web.Request) -> web.Response:
        self._messages.delete_as_bot(self._find_message(request))
        return make_empty_response()


def _require_message(message: Message | None) -> Message:
    if message is None or message.deleted:
        raise ApiError(ErrorCode.UNKNOWN_MESSAGE)
    return message
