"""Real servers on loopback, and the official MCP client to reach them."""

import json
import threading
from contextlib import asynccontextmanager, contextmanager

import anyio
import httpx
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from glassdesk.api import listening, routes
from glassdesk.api.application import build_api
from glassdesk.app import App
from glassdesk.mcp_server.server import build_server
from glassdesk.settings import Settings
from glassdesk.tools.catalogue import select_tools
from glassdesk.wiring.server import server_settings

OLD_HELLO = {
    "jsonrpc": "2.0",
    "id": 0,
    "method": "initialize",
    "params": {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "old", "version": "1"},
    },
}
READY = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def tool_call(number, tool, /, **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def serving(*routers, **values):
    """An HTTP client for a server in this process. `values` are settings."""
    app = App(Settings.load(values))
    settings = server_settings(app.settings, "127.0.0.1", 0)
    mcp = build_server(select_tools(), lambda: app.tool_context(caller="mcp"))
    routers = [routes.health_routes(app), routes.trading_routes(app, settings), *routers]
    server = listening.http_server(build_api(settings, mcp, routers))
    with listening.listen(settings) as listener:
        url = listening.url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60) as http:
                yield http
        finally:
            server.should_exit = True
            thread.join()
            app.store.close()


@asynccontextmanager
async def over_http(url, token=None):
    headers = bearer(token) if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams


def talk(server, conversation, **options):
    async def connected():
        async with Client(server, **options) as client:
            return await conversation(client)

    return anyio.run(connected)


async def call(client, tool, /, **arguments):
    """The envelope, after checking that text, structure and the error flag agree."""
    result = await client.call_tool(tool, arguments)
    envelope = result.structured_content
    assert [json.loads(part.text) for part in result.content] == [envelope]
    assert result.is_error is not envelope["ok"]
    return envelope
