"""Lookup of the entities in a request path, with the bot's permission checks."""

from aiohttp import web

from bot.demo.fake_discord.entities import NON_TEXT_CHANNEL_TYPES, VOICE_CHANNEL_TYPES, Channel, Guild, Message, User
from bot.demo.fake_discord.errors import ApiError, ErrorCode
from bot.demo.fake_discord.permissions import Permission
from bot.demo.fake_discord.rest.serialization import get_path_id
from bot.demo.fake_discord.state import ServerState


def get_user(state: ServerState, user_id: int) -> User:
    user = state.users.get(user_id)
    if user is None or user.deleted:
        raise ApiError(ErrorCode.UNKNOWN_USER)
    return user


def get_joined_guild(state: ServerState, request: web.Request) -> Guild:
    guild = state.guilds.get(get_path_id(request, "guild"))
    if guild is None or state.bot not in guild.members:
        raise ApiError(ErrorCode.UNKNOWN_GUILD)
    return guild


def get_visible_channel(state: ServerState, request: web.Request) -> Channel:
    channel = state.channels.get(get_path_id(request, "channel"))
    if channel is None:
        raise ApiError(ErrorCode.UNKNOWN_CHANNEL)
    require_permission(state, Permission.VIEW_CHANNEL, channel, ErrorCode.MISSING_ACCESS)
    return channel


def get_readable_channel(state: ServerState, request: web.Request) -> Channel:
    channel = get_visible_channel(state, request)
    if channel.type in VOICE_CHANNEL_TYPES:
        require_permission(state, Permission.CONNECT, channel, ErrorCode.MISSING_ACCESS)
    return channel


def get_writable_channel(state: ServerState, request: web.Request) -> Channel:
    channel = get_readable_channel(state, request)
    if channel.type in NON_TEXT_CHANNEL_TYPES:
        raise ApiError(ErrorCode.NOT_A_TEXT_CHANNEL)
    send_permission = Permission.SEND_MESSAGES_IN_THREADS if channel.parent else Permission.SEND_MESSAGES
    require_permission(state, send_permission, channel)
    if channel.locked:
        require_permission(state, Permission.MANAGE_THREADS, channel, ErrorCode.THREAD_LOCKED)
    if channel.guild is None and not channel.participants[0].dms_open:
        raise ApiError(ErrorCode.DMS_CLOSED)
    return channel


def get_message(channel: Channel, request: web.Request) -> Message:
    message = channel.history.get_message(get_path_id(request, "message"))
    if message is None:
        raise ApiError(ErrorCode.UNKNOWN_MESSAGE)
    return message


def require_permission(
    state: ServerState, permission: Permission, channel: Channel, error_code: ErrorCode = ErrorCode.MISSING_PERMISSIONS
) -> None:
    if not state.has_bot_permission(permission, channel):
        raise ApiError(error_code)
