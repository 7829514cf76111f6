"""A server on loopback that answers the page at its printed address, and nobody else."""

import os
import secrets
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.types import ASGIApp, Receive, Scope, Send

from lindley.core.errors import InputError, LindleyError
from lindley.labelling.live import ConflictError, MergeError

MAX_BODY_BYTES = 16_384

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def loopback_socket(port: int | None) -> socket.socket:
    """A socket that listens there, or on any free port."""
    if port is not None and not 0 <= port < 2**16:
        raise InputError(f"--port is {port}; give a number from 1 to 65535.")
    try:
        listening = socket.create_server((_HOST, port or 0))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} cannot be used ({reason}). Give another --port.") from error
    # Or each reply's body would wait some 40 ms for its headers to be acknowledged.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


@contextmanager
def serving(routes: Sequence[BaseRoute], listening: socket.socket) -> Iterator[str]:
    """Serve `routes` below a random token, on a thread, and yield their address.

    The token is in the path, since a cookie would also go to every other port of this machine.
    """
    token = secrets.token_urlsafe(24)
    app = Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        middleware=[Middleware(_Guard, token=token)],
        exception_handlers=dict.fromkeys((LindleyError, OSError, MemoryError), _explained),
        max_body_size=MAX_BODY_BYTES,
    )
    config = uvicorn.Config(
        app,
        headers=list(_HEADERS.items()),
        log_config=None,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listening],), daemon=True)
    address = f"http://{_HOST}:{listening.getsockname()[1]}/{token}/"
    thread.start()
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join()


class _Guard:
    """Refuses another site's requests, even under a name that it has pointed at this machine."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host, token = headers.get("host", ""), scope["path"].removeprefix("/").partition("/")[0]
        name, _, port = host.partition(":")  # A tunnel may arrive from any port.
        is_ours = (
            name in (_HOST, "localhost")
            and (port or "0").isdigit()
            and headers.get("origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self._token)
        )
        refusal = PlainTextResponse("Open the address that lindley label printed.", 403)
        await (self._app if is_ours else refusal)(scope, receive, send)


def _explained(_: Request, error: Exception) -> Response:
    is_users = isinstance(error, InputError) and not isinstance(error, OSError)
    status = 409 if isinstance(error, ConflictError) else 400 if is_users else 500
    return JSONResponse(
        {
            "error": str(error) or "There is not enough memory.",
            "question": isinstance(error, MergeError),
        },
        status,
    )
