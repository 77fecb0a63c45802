"""The socket, and the HTTP server on it."""

import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from glassdesk.core.errors import GlassdeskError
from glassdesk.wiring.server import ServerSettings

_SHUTDOWN_SECONDS = 10


def listen(settings: ServerSettings) -> socket.socket:
    """Bound before anything is announced, so that a busy port is a clear error."""
    host = "127.0.0.1" if settings.host == "localhost" else settings.host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, settings.port), family=family)
    except (OSError, TypeError) as error:  # TypeError: the name cannot be encoded
        raise GlassdeskError(
            f"Cannot listen on {host[:60]}, port {settings.port}: {error}. "
            "Choose another with --port or --host.",
            code="address_unavailable",
        ) from None
    # asyncio sets this only on sockets of its own making; without it answers wait about 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def http_server(api: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        api,
        log_config=None,  # our own handler masks keys
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than clients and proxies do, so none meets a closing one
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def run(api: ASGIApp, listener: socket.socket) -> None:
    with listener, suppress(KeyboardInterrupt):
        http_server(api).run([listener])
