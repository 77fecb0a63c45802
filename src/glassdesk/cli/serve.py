"""`glassdesk serve`: REST and MCP on one port."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.broker import watch_brokers
from glassdesk.cli.output import AsJson, fail, open_app, print_json
from glassdesk.core.envelope import success
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.secrets import register_secret

if TYPE_CHECKING:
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


def serve(host: Host = None, port: Port = None, as_json: AsJson = False) -> None:
    """Serve the REST routes and MCP on one port, until Ctrl+C."""
    from glassdesk.tools.catalogue import select_tools

    try:
        serve_http(select_tools(), host, port, with_rest=True, as_json=as_json)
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
) -> None:
    from glassdesk.wiring.server import server_settings

    app = open_app()
    settings = server_settings(app.settings, host, port)
    app.view()  # a bad clock or store stops the start, and threads share one store

    from glassdesk.api import listening, routes
    from glassdesk.api.application import DOORS, build_api
    from glassdesk.mcp_server.server import CALLER, build_server

    routers, doors = [routes.health_routes(app)], DOORS
    if with_rest:
        from glassdesk.api.a2a.routes import A2A_DOORS, a2a_routes
        from glassdesk.api.runs import run_routes

        routers += [routes.trading_routes(app), run_routes(app), a2a_routes(app, settings)]
        doors = DOORS | A2A_DOORS
    mcp = build_server(tools, lambda: app.tool_context(caller=CALLER), instructions)
    api = build_api(settings, mcp, routers, doors)
    listener = listening.listen(settings)
    url = listening.url_of(listener)
    started = {"url": url, "mcp_url": f"{url}/mcp", "mcp_needs_token": settings.agents_need_token}
    if with_rest and settings.token_is_generated:
        started["operator_token"] = settings.operator_token
    if as_json:
        print_json(success(started))
    else:
        _show(started)
    register_secret(settings.operator_token)
    _warn_of_short_tokens(settings)
    watch_brokers(lambda: app)
    listening.run(api, listener)


def _show(started: dict[str, Any]) -> None:
    access = "needs a token" if started["mcp_needs_token"] else "open to programs on this machine"
    lines = [
        f"glassdesk is serving on {started['url']} (Ctrl+C stops it)",
        f"MCP: {started['mcp_url']} ({access})",
    ]
    if "operator_token" in started:
        lines.append(f"Operator token: {started['operator_token']}")
        lines.append("It opens /api/ until this server stops. Keep it from your agents.")
    print("\n".join(lines), flush=True)


def _warn_of_short_tokens(settings: "ServerSettings") -> None:
    tokens = filter(None, (settings.operator_token, settings.agent_token))
    if any(len(token) < _SHORTEST_SAFE_TOKEN for token in tokens):
        log.warning("A token of under %d characters can be guessed.", _SHORTEST_SAFE_TOKEN)
