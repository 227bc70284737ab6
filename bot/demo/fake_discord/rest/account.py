"""Routes for users, and for the bot's application, guild list, DMs and commands."""

from aiohttp import web

from bot.demo.fake_discord import payloads
from bot.demo.fake_discord.commands import CommandType, get_command_type, validate_commands
from bot.demo.fake_discord.entities import Guild, Json
from bot.demo.fake_discord.errors import ApiError, ErrorCode
from bot.demo.fake_discord.permissions import get_guild_permissions
from bot.demo.fake_discord.rest.access import get_user
from bot.demo.fake_discord.rest.serialization import (
    get_path_id,
    get_query_id,
    get_query_limit,
    make_json_response,
    parse_json,
)
from bot.demo.fake_discord.state import ServerState


class AccountRoutes:
    def __init__(self, state: ServerState) -> None:
        self._state = state

    def get_routes(self) -> list[web.RouteDef]:
        return [
            web.get("/users/@me", self._get_current_user),
            web.get("/users/{user}", self._get_user),
            web.get("/users/@me/guilds", self._list_guilds),
            web.post("/users/@me/channels", self._create_dm),
            web.get("/oauth2/applications/@me", self._get_application),
            web.get("/gateway/bot", self._get_gateway),
            web.get("/applications/{application}/commands", self._list_commands),
            web.put("/applications/{application}/commands", self._overwrite_commands),
        ]

    async def _get_current_user(self, request: web.Request) -> web.Response:
        return make_json_response(payloads.serialize_user(self._state.bot))

    async def _get_user(self, request: web.Request) -> web.Response:
        return make_json_response(payloads.serialize_user(get_user(self._state, get_path_id(request, "user"))))

    async def _get_application(self, request: web.Request) -> web.Response:
        return make_json_response(payloads.serialize_application(self._state))

    async def _get_gateway(self, request: web.Request) -> web.Response:
        state = self._state
        limit = {"total": 1000, "remaining": 1000, "reset_after": 86_400_000, "max_concurrency": 1}
        return make_json_response({"url": state.gateway_url, "shards": state.shards, "session_start_limit": limit})

    async def _list_guilds(self, request: web.Request) -> web.Response:
        limit = get_query_limit(request, default=200, maximum=200)
        before_id, after_id = get_query_id(request, "before"), get_query_id(request, "after") or 0
        guilds = sorted(self._state.get_joined_guilds(), key=lambda guild: guild.id)
        guilds = [guild for guild in guilds if guild.id > after_id and (before_id is None or guild.id < before_id)]
        page = guilds[-limit:] if before_id else guilds[:limit]
        return make_json_response([self._serialize_partial_guild(guild) for guild in page])

    def _serialize_partial_guild(self, guild: Guild) -> Json:
        return {
            "id": str(guild.id),
            "name": guild.name,
            "icon": None,
            "banner": None,
            "owner": False,
            "features": [],
            "permissions": str(get_guild_permissions(guild, self._state.bot)),
        }

    async def _create_dm(self, request: web.Request) -> web.Response:
        """Succeed even if the recipient blocks DMs: only sending a message fails."""
        user = get_user(self._state, int(parse_json(await request.read())["recipient_id"]))
        return make_json_response(payloads.serialize_channel(self._state.get_dm_channel(user)))

    async def _list_commands(self, request: web.Request) -> web.Response:
        self._require_own_application(request)
        return make_json_response([*self._state.commands.values(), *self._state.context_menu_commands.values()])

    async def _overwrite_commands(self, request: web.Request) -> web.Response:
        self._require_own_application(request)
        definitions = parse_json(await request.read())
        validate_commands(definitions)
        commands = [self._assign_command_id(definition) for definition in definitions]
        self._state.commands, self._state.context_menu_commands = {}, {}
        for command in commands:
            if command["type"] == CommandType.CHAT_INPUT:
                self._state.commands[command["name"]] = command
            else:
                self._state.context_menu_commands[command["type"], command["name"]] = command
        return make_json_response(commands)

    def _require_own_application(self, request: web.Request) -> None:
        if get_path_id(request, "application") != self._state.bot.id:
            raise ApiError(ErrorCode.WRONG_APPLICATION)

    def _assign_command_id(self, definition: Json) -> Json:
        """Add the server-assigned fields. A command that is already registered retains its id."""
        state, command_type, name = self._state, get_command_type(definition), definition["name"]
        if command_type == CommandType.CHAT_INPUT:
            existing = state.commands.get(name)
        else:
            existing = state.context_menu_commands.get((command_type, name))
        version = str(state.snowflakes.generate_id())
        return {
            "description": "",
            **definition,
            "type": command_type,
            "id": existing["id"] if existing else version,
            "version": version,
            "application_id": str(state.bot.id),
        }
