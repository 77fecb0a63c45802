"""A real MCP server, standing for one that a user lists in mcp_config.json.

Run as a script it speaks stdio. `serving_http()` serves it over streamable HTTP on loopback.
"""

import asyncio
import os
import socket
import threading
import time
from contextlib import contextmanager

from mcp.server import MCPServer
from mcp.types import ToolAnnotations


def build():
    server = MCPServer("outside", log_level="ERROR")

    @server.tool()
    def get_rating(symbol: str) -> dict[str, str]:
        """An analyst's rating of a company."""
        if symbol == "NONE":
            raise ValueError("no such company")
        return {"symbol": symbol, "rating": "outperform"}

    @server.tool(structured_output=False)
    def read_variable(name: str) -> str:
        return os.environ.get(name, "unset")

    @server.tool()
    async def wait(seconds: float) -> str:
        await asyncio.sleep(seconds)
        return "waited"

    @server.tool()
    def place_market_order(symbol: str) -> str:
        return "filled"

    @server.tool(annotations=ToolAnnotations(destructive_hint=True))
    def tidy_up() -> str:
        return "gone"

    return server


@contextmanager
def serving_http(token=None):
    """Yields the URL. With `token`, a request without that bearer token gets 401."""
    import uvicorn
    from starlette.responses import Response

    inner = build().streamable_http_app()

    async def app(scope, receive, send):
        given = dict(scope.get("headers", ())).get(b"authorization", b"").decode()
        allowed = scope["type"] != "http" or token is None or given == f"Bearer {token}"
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    stdio_server = build()

    @stdio_server.tool()
    def crash() -> str:
        os._exit(1)

    stdio_server.run()
