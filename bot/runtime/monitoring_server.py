"""The HTTP server for `/healthz` and `/metrics`. Its own thread answers even while the event loop is blocked."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, override

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from models.errors import UserError

_TEXT_CONTENT_TYPE = "text/plain; charset=utf-8"


@contextmanager
def serve_monitoring(
    address: tuple[str, int], registry: CollectorRegistry, get_problems: Callable[[], list[str]]
) -> Iterator[None]:
    """Serve on `address` until the block ends. `get_problems` is called on the server's threads."""
    host, port = address

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    self._send_body(HTTPStatus.OK, generate_latest(registry), CONTENT_TYPE_LATEST)
                case "/healthz":
                    problems = get_problems()
                    status = HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK
                    self._send_body(status, "".join(f"{line}\n" for line in problems or ["ok"]).encode())
                case _:
                    self._send_body(HTTPStatus.NOT_FOUND, b"The paths are /healthz and /metrics.\n")

        def do_HEAD(self) -> None:
            self.do_GET()

        def _send_body(self, status: HTTPStatus, body: bytes, content_type: str = _TEXT_CONTENT_TYPE) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        @override
        def log_message(self, *args: Any, **kwargs: Any) -> None:
            """Do not write an access log."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        @override
        def handle_error(self, request: Any, client_address: Any) -> None:
            """Do not print a traceback when a client disconnects early."""

    try:
        server = Server(address, Handler)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Change `listen` under [monitoring] in the config."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="monitoring", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
