"""The HTTP server on loopback: routing, authorization and request logging."""

from collections.abc import Awaitable, Callable, Iterable

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.demo.fake_discord.errors import ApiError, ErrorCode
from bot.demo.fake_discord.gateway import Gateway
from bot.demo.fake_discord.request_log import RequestLog, RequestRecord
from bot.demo.fake_discord.rest.serialization import get_path_id, make_error_response
from bot.demo.fake_discord.state import ServerState
from bot.demo.fake_discord.waiting import ActivityNotifier

API_PATH = "/api/v10"
_MAX_REQUEST_BYTES = 25 * 1024 * 1024

type Interceptor = Callable[[web.Request, Handler], Awaitable[web.StreamResponse]]


class HttpServer:
    def __init__(
        self, state: ServerState, gateway: Gateway, notifier: ActivityNotifier, routes: Iterable[web.RouteDef]
    ) -> None:
        self._state = state
        self._gateway = gateway
        self._notifier = notifier
        self.interceptor: Interceptor | None = None
        self.request_log = RequestLog()
        self.unknown_routes: list[str] = []
        app = web.Application(middlewares=[self._log_request], client_max_size=_MAX_REQUEST_BYTES)
        app.router.add_get("/gateway", gateway.handle_connection)
        app.router.add_get("/attachments/{attachment}", self._download_attachment)
        app.add_routes(web.route(route.method, API_PATH + route.path, route.handler) for route in routes)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)

    async def start_listening(self) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        host, port = self._runner.addresses[0]
        self._state.address = f"{host}:{port}"

    async def stop_listening(self) -> None:
        self._gateway.drop_sockets()
        await self._runner.cleanup()

    @web.middleware
    async def _log_request(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        record = RequestRecord(format_route(request), request.query, self._state.clock())
        self.request_log.append(record)

        async def handle_request(request: web.Request) -> web.StreamResponse:
            try:
                self._authorize_request(request)
                return await handler(request)
            except ApiError as error:
                return make_error_response(error)
            finally:
                self._notifier.notify_waiters()

        response = await (self.interceptor(request, handle_request) if self.interceptor else handle_request(request))
        record.status = response.status
        self._notifier.notify_waiters()
        return response

    def _authorize_request(self, request: web.Request) -> None:
        if request.match_info.http_exception:
            self.unknown_routes.append(format_route(request))
            raise ApiError(ErrorCode.UNKNOWN_ROUTE)
        requires_token = request.path.startswith(API_PATH) and "token" not in request.match_info
        if requires_token and request.headers.get("Authorization") != f"Bot {self._state.token}":
            raise ApiError(ErrorCode.UNAUTHORIZED)

    async def _download_attachment(self, request: web.Request) -> web.Response:
        attachment = self._state.attachments.get(get_path_id(request, "attachment"))
        return web.Response(body=attachment.data) if attachment else web.Response(status=404)


def format_route(request: web.Request) -> str:
    """Return the method and path in the form `GET /channels/1/messages`."""
    return f"{request.method} {request.path.removeprefix(API_PATH)}"
