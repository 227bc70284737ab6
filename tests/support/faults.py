"""Fault injection for the REST API of the fake Discord.

Each `pattern` is a glob over method and path, such as `GET /channels/*/messages`. A fault applies to `times` matching
requests, after the first `skip` have passed unchanged.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from aiohttp import web

from bot.demo.fake_discord import ErrorCode
from bot.demo.fake_discord.errors import ApiError
from bot.demo.fake_discord.rest.serialization import make_error_response, make_json_response
from bot.demo.fake_discord.server import format_route


@dataclass
class Fault:
    pattern: str
    remaining: int
    skip: int
    # Builds the response that replaces the request. If None, the request is executed and its response is held.
    make_response: Callable[[], web.Response] | None = None
    drops_connection: bool = False
    triggered: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    async def wait_until_triggered(self, timeout=10):
        """Wait until a request has failed, or until its response has been computed and is held."""
        await asyncio.wait_for(self.triggered.wait(), timeout)

    def release_response(self):
        self.released.set()


class FaultInjector:
    def __init__(self, discord):
        self._faults = []
        discord.server.interceptor = self._intercept_request

    def fail_requests(self, pattern, error, *, times=1, skip=0, retry_after=0.01):
        """Reject requests with an `ErrorCode`, or with status 403, 429 or 5xx. discord.py retries 429, 500 and 502."""
        return self._add_fault(Fault(pattern, times, skip, lambda: _make_failure_response(error, retry_after)))

    def ban_requests(self, pattern, *, times=1, skip=0, retry_after=3600):
        """Reject requests as Cloudflare does: 429 with `Retry-After` and no `Via`. discord.py raises HTTPException."""
        response_options = {"status": 429, "text": "error code: 1015", "headers": {"Retry-After": str(retry_after)}}
        return self._add_fault(Fault(pattern, times, skip, lambda: web.Response(**response_options)))

    def hold_response(self, pattern, *, skip=0):
        """Execute one request, but delay its response until `release_response` is called."""
        return self._add_fault(Fault(pattern, 1, skip))

    def drop_responses(self, pattern, *, times=1, skip=0):
        """Execute requests, then close the connection without a response."""
        return self._add_fault(Fault(pattern, times, skip, drops_connection=True))

    def _add_fault(self, fault):
        self._faults.append(fault)
        return fault

    async def _intercept_request(self, request, handle_request):
        fault = self._consume_fault(format_route(request))
        if fault is None:
            return await handle_request(request)
        response = fault.make_response() if fault.make_response else await handle_request(request)
        fault.triggered.set()
        if fault.drops_connection:
            request.transport.close()
        elif fault.make_response is None:
            await fault.released.wait()
        return response

    def _consume_fault(self, route):
        for fault in self._faults:
            if fault.remaining and fnmatchcase(route, fault.pattern):
                if fault.skip:
                    fault.skip -= 1
                else:
                    fault.remaining -= 1
                    return fault
        return None


def _make_failure_response(error, retry_after):
    if error == 429:
        body = {"message": "You are being rate limited.", "retry_after": retry_after, "global": False}
        response = make_json_response(body, 429)
        # discord.py retries a 429 only if it has a Via header.
        response.headers.update({"Via": "1.1 google", "X-RateLimit-Remaining": "0"})
        return response
    if error == 403:
        error = ErrorCode.MISSING_PERMISSIONS
    if isinstance(error, ErrorCode):
        return make_error_response(ApiError(error))
    return web.Response(status=error, text="upstream failure")
