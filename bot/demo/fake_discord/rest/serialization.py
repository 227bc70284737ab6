"""Parsing of requests and construction of responses."""

import json
from typing import Any

import msgspec
from aiohttp import BodyPartReader, web

from bot.demo.fake_discord.errors import ApiError, ErrorCode, make_form_error
from bot.demo.fake_discord.message_body import MessageBody
from bot.demo.fake_discord.state import ServerState

# Without these headers discord.py serializes the requests of each route, which hides races that Discord allows.
_RATE_LIMIT_HEADERS = {"X-RateLimit-Limit": "10000", "X-RateLimit-Remaining": "9999", "X-RateLimit-Reset-After": "1"}


def make_json_response(data: object, status: int = 200) -> web.Response:
    # `web.json_response` adds a charset to the content type, and discord.py then treats the body as plain text.
    body = msgspec.json.encode(data)
    return web.Response(body=body, status=status, content_type="application/json", headers=_RATE_LIMIT_HEADERS)


def make_error_response(error: ApiError) -> web.Response:
    return make_json_response(error.body, error.status)


def make_empty_response() -> web.Response:
    return web.Response(status=204, headers=_RATE_LIMIT_HEADERS)


def get_path_id(request: web.Request, name: str) -> int:
    return _parse_integer(name, request.match_info[name])


def get_query_id(request: web.Request, name: str) -> int | None:
    return _parse_integer(name, request.query[name]) if name in request.query else None


def get_query_limit(request: web.Request, *, default: int, minimum: int = 1, maximum: int = 100) -> int:
    limit = _parse_integer("limit", request.query.get("limit", str(default)))
    if not minimum <= limit <= maximum:
        raise make_form_error("limit", f"Must be between {minimum} and {maximum}.")
    return limit


def _parse_integer(name: str, text: str) -> int:
    if not text.isdecimal() or int(text) >= 1 << 63:
        raise make_form_error(name, f'Value "{text}" is not snowflake.')
    return int(text)


def parse_json(body: bytes | bytearray) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        raise ApiError(ErrorCode.INVALID_JSON) from None


async def read_message_body(state: ServerState, request: web.Request) -> MessageBody:
    """Read the fields and files of a JSON or multipart request."""
    if request.content_type != "multipart/form-data":
        return MessageBody(parse_json(await request.read()))
    fields, files = {}, []
    async for part in await request.multipart():
        if isinstance(part, BodyPartReader):
            data = await part.read()
            if part.name == "payload_json":
                fields = parse_json(data)
            else:
                files.append(state.add_attachment(part.filename or "file", bytes(data)))
    return MessageBody(fields, tuple(files))
