"""Routes for the bot's own reactions."""

import regex
from aiohttp import web

from bot.demo.fake_discord.entities import Message
from bot.demo.fake_discord.errors import ApiError, ErrorCode
from bot.demo.fake_discord.message_store import MessageStore
from bot.demo.fake_discord.permissions import Permission
from bot.demo.fake_discord.rest.access import get_message, get_readable_channel, require_permission
from bot.demo.fake_discord.rest.serialization import make_empty_response
from bot.demo.fake_discord.state import ServerState

# One grapheme cluster that is a pictograph, a flag or a keycap.
_UNICODE_EMOJI = regex.compile(r"(?=\p{Extended_Pictographic}|\p{Regional_Indicator}|.\uFE0F?\u20E3)\X")
_MAX_REACTION_COUNT = 20


class ReactionRoutes:
    def __init__(self, state: ServerState, messages: MessageStore) -> None:
        self._state = state
        self._messages = messages

    def get_routes(self) -> list[web.RouteDef]:
        path = "/channels/{channel}/messages/{message}/reactions/{emoji}/@me"
        return [web.put(path, self._add_reaction), web.delete(path, self._remove_reaction)]

    async def _add_reaction(self, request: web.Request) -> web.Response:
        message, emoji = self._get_target_message(request), self._get_emoji(request)
        require_permission(self._state, Permission.READ_MESSAGE_HISTORY, message.channel)
        if emoji not in message.reactions:
            require_permission(self._state, Permission.ADD_REACTIONS, message.channel)
            if len(message.reactions) >= _MAX_REACTION_COUNT:
                raise ApiError(ErrorCode.TOO_MANY_REACTIONS)
        self._messages.add_bot_reaction(message, emoji)
        return make_empty_response()

    async def _remove_reaction(self, request: web.Request) -> web.Response:
        self._messages.remove_bot_reaction(self._get_target_message(request), self._get_emoji(request))
        return make_empty_response()

    def _get_target_message(self, request: web.Request) -> Message:
        message = get_message(get_readable_channel(self._state, request), request)
        if message.channel.archived:
            raise ApiError(ErrorCode.THREAD_ARCHIVED)
        return message

    def _get_emoji(self, request: web.Request) -> str:
        """Return the emoji of the path as Unicode or `name:id`. Only the id identifies a guild emoji."""
        text = request.match_info["emoji"]
        if _UNICODE_EMOJI.fullmatch(text):
            return text
        for guild in self._state.get_joined_guilds():
            for emoji in guild.emojis.values():
                if text.endswith(f":{emoji.id}"):
                    return f"{emoji.name}:{emoji.id}"
        raise ApiError(ErrorCode.UNKNOWN_EMOJI)
