"""Routes for guilds and their members, emoji, channels and threads."""

from datetime import datetime
from math import inf

from aiohttp import web

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.entities import ChannelType
from bot.demo.fake_discord.errors import ApiError, ErrorCode, make_form_error
from bot.demo.fake_discord.permissions import Permission
from bot.demo.fake_discord.rest.access import get_joined_guild, get_user, get_visible_channel, require_permission
from bot.demo.fake_discord.rest.serialization import get_path_id, get_query_limit, make_json_response
from bot.demo.fake_discord.state import ServerState

_THREAD_PARENT_TYPES = (ChannelType.TEXT, ChannelType.ANNOUNCEMENT, ChannelType.FORUM)


class GuildRoutes:
    def __init__(self, state: ServerState) -> None:
        self._state = state

    def get_routes(self) -> list[web.RouteDef]:
        return [
            web.get("/guilds/{guild}", self._get_guild),
            web.get("/guilds/{guild}/channels", self._list_channels),
            web.get("/guilds/{guild}/roles", self._list_roles),
            web.get("/guilds/{guild}/emojis", self._list_emojis),
            web.get("/guilds/{guild}/members/{user}", self._get_member),
            web.get("/guilds/{guild}/threads/active", self._list_active_threads),
            web.get("/channels/{channel}", self._get_channel),
            web.get("/channels/{channel}/threads/archived/public", self._list_archived_threads),
        ]

    async def _get_guild(self, request: web.Request) -> web.Response:
        return make_json_response(payloads.serialize_guild(get_joined_guild(self._state, request)))

    async def _list_channels(self, request: web.Request) -> web.Response:
        channels = self._state.get_visible_channels(get_joined_guild(self._state, request))
        return make_json_response([payloads.serialize_channel(channel) for channel in channels])

    async def _list_roles(self, request: web.Request) -> web.Response:
        return make_json_response(payloads.serialize_guild(get_joined_guild(self._state, request))["roles"])

    async def _list_emojis(self, request: web.Request) -> web.Response:
        return make_json_response(payloads.serialize_guild(get_joined_guild(self._state, request))["emojis"])

    async def _get_member(self, request: web.Request) -> web.Response:
        guild = get_joined_guild(self._state, request)
        user = get_user(self._state, get_path_id(request, "user"))
        if user not in guild.members:
            raise ApiError(ErrorCode.UNKNOWN_MEMBER)
        return make_json_response(payloads.serialize_member(guild, user))

    async def _get_channel(self, request: web.Request) -> web.Response:
        return make_json_response(payloads.serialize_channel(get_visible_channel(self._state, request)))

    async def _list_active_threads(self, request: web.Request) -> web.Response:
        threads = self._state.get_active_threads(get_joined_guild(self._state, request))
        return make_json_response({"threads": list(map(payloads.serialize_channel, threads)), "members": []})

    async def _list_archived_threads(self, request: web.Request) -> web.Response:
        channel = get_visible_channel(self._state, request)
        if channel.guild is None or channel.type not in _THREAD_PARENT_TYPES:
            raise ApiError(ErrorCode.WRONG_CHANNEL_TYPE)
        require_permission(self._state, Permission.READ_MESSAGE_HISTORY, channel, ErrorCode.MISSING_ACCESS)
        limit, before_timestamp = get_query_limit(request, default=50, minimum=2), _get_before_timestamp(request)
        threads = [
            thread
            for thread in channel.guild.threads.values()
            if thread.parent is channel and thread.archived and thread.type is not ChannelType.PRIVATE_THREAD
            if thread.archive_timestamp < before_timestamp
        ]
        threads.sort(key=lambda thread: -thread.archive_timestamp)
        page = [payloads.serialize_channel(thread) for thread in threads[:limit]]
        return make_json_response({"threads": page, "members": [], "has_more": len(threads) > limit})


def _get_before_timestamp(request: web.Request) -> float:
    if "before" not in request.query:
        return inf
    try:
        return datetime.fromisoformat(request.query["before"]).timestamp()
    except ValueError:
        raise make_form_error("before", "Could not parse the time. Should be ISO8601.") from None
