"""`glassdesk serve`: the web app, REST, MCP and A2A on one port."""

import logging
import signal
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from contextvars import copy_context
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.broker_timer import watch_brokers
from glassdesk.cli.output import AsJson, fail, open_app, print_json
from glassdesk.core.envelope import success
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.secrets import register_secret

if TYPE_CHECKING:
    from fastapi import FastAPI
    from mcp.server import Server

    from glassdesk.app import App
    from glassdesk.tools.definition import Tool
    from glassdesk.wiring.server import ServerSettings

Host = Annotated[
    str | None,
    typer.Option(help="API_HOST, or 127.0.0.1. Beyond loopback it needs API_OPERATOR_TOKEN."),
]
Port = Annotated[
    int | None, typer.Option(min=0, max=65_535, help="API_PORT, or 8000. 0 takes a free one.")
]
_SHORTEST_SAFE_TOKEN = 16
log = logging.getLogger(__name__)


def serve(
    host: Host = None,
    port: Port = None,
    browse: Annotated[bool, typer.Option("--open", help="Open the web app in a browser.")] = False,
    as_json: AsJson = False,
) -> None:
    """Serve the web app, REST, MCP and A2A on one port, until Ctrl+C.

    \b
    Examples:
      glassdesk serve --open
      glassdesk --demo serve --port 8080
    """
    from glassdesk.tools.catalogue import select_tools

    try:
        serve_http(select_tools(), host, port, with_rest=True, as_json=as_json, browse=browse)
    except GlassdeskError as error:
        fail(as_json, error)


def serve_http(
    tools: Sequence["Tool"],
    host: str | None,
    port: int | None,
    *,
    with_rest: bool,
    as_json: bool = False,
    instructions: str | None = None,
    browse: bool = False,
) -> None:
    from glassdesk.wiring.server import server_settings

    app = open_app()
    settings = server_settings(app.settings, host, port)
    app.view()  # a bad clock or store stops the start, and threads share one store

    from glassdesk.api import listening, routes
    from glassdesk.api.application import build_api
    from glassdesk.mcp_server.server import CALLER, build_server

    with listening.listen(settings) as listener:
        mcp = build_server(tools, lambda: app.tool_context(caller=CALLER), instructions)
        if with_rest:
            api = _whole_api(app, settings, mcp)
        else:
            api = build_api(settings, mcp, [routes.health_routes(app)])
        if threading.current_thread() is threading.main_thread():
            # A container's stop then ends it as Ctrl+C does, and its jobs are handed back.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        with app.jobs.working() if with_rest else nullcontext():
            started = _addresses(listening.url_of(listener), settings, with_web=with_rest)
            if as_json:
                print_json(success(started))
            else:
                _show(started)
            if browse:
                _open_in_browser(started["web_url"])
            register_secret(settings.operator_token)
            _warn_of_short_tokens(settings)
            watch_brokers(lambda: app)
            listening.run(api, listener)


def _whole_api(app: "App", settings: "ServerSettings", mcp: "Server[Any]") -> "FastAPI":
    from glassdesk.api.a2a.routes import A2A_DOORS
    from glassdesk.api.all_routes import all_routes
    from glassdesk.api.application import DOORS, build_api
    from glassdesk.web.kit.serving import Served
    from glassdesk.web.mounting import WEB_DOORS, mount_web

    api = build_api(settings, mcp, all_routes(app, settings), DOORS | A2A_DOORS | WEB_DOORS)
    context = copy_context()  # which knows whether this is the demo
    mount_web(api, Served(app, settings, lambda: context.copy().run(open_app).settings))
    return api


def _addresses(url: str, settings: "ServerSettings", *, with_web: bool) -> dict[str, Any]:
    from glassdesk.api.gate import SIGN_IN

    found = {"url": url, "mcp_url": f"{url}/mcp", "mcp_needs_token": settings.agents_need_token}
    if with_web and settings.token_is_generated:
        token = settings.operator_token
        return found | {"operator_token": token, "web_url": f"{url}{SIGN_IN}?token={token}"}
    return found | {"web_url": url} if with_web else found


def _show(started: dict[str, Any]) -> None:
    access = "needs a token" if started["mcp_needs_token"] else "open to programs on this machine"
    lines = [
        f"glassdesk is serving on {started['url']} (Ctrl+C stops it)",
        f"MCP: {started['mcp_url']} ({access})",
    ]
    if "operator_token" in started:
        lines.append(f"Operator token: {started['operator_token']}")
        lines.append("It opens the app and /api/ until this server stops. Keep it from agents.")
        lines.append(f"\nOpen the web app: {started['web_url']}")
    elif "web_url" in started:
        lines.append(f"\nOpen the web app, and sign in with API_OPERATOR_TOKEN: {started['url']}")
    print("\n".join(lines), flush=True)


def _open_in_browser(url: str) -> None:
    """In a thread, since some browsers return only when they are closed."""
    import webbrowser

    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _warn_of_short_tokens(settings: "ServerSettings") -> None:
    tokens = filter(None, (settings.operator_token, settings.agent_token))
    if any(len(token) < _SHORTEST_SAFE_TOKEN for token in tokens):
        log.warning("A token of under %d characters can be guessed.", _SHORTEST_SAFE_TOKEN)
