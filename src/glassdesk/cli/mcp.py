"""`glassdesk mcp` and `glassdesk mcp-config`."""

import json
import threading
from collections.abc import Callable
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.broker_timer import watch_brokers
from glassdesk.cli.output import IN_DEMO, AsJson, answer, console, fail, open_app
from glassdesk.cli.serve import Host, Port, serve_http
from glassdesk.core.errors import GlassdeskError, InvalidRequest, UsageError

if TYPE_CHECKING:
    from glassdesk.app import App
    from glassdesk.tools.definition import Tool

Groups = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Serve only these groups of tools, such as market,news."),
]
Demo = Annotated[bool, typer.Option("--demo", help="Serve the fictional demo market.")]
Seat = Annotated[
    str | None,
    typer.Option(metavar="SIGNATURE", help="Play this seat of a contest, with its tools only."),
]
_FIRST_CALL_IMPORTS = ("glassdesk.app", "glassdesk.trading.desk", "exchange_calendars")


def mcp(
    groups: Groups = None,
    http: Annotated[bool, typer.Option("--http", help="Serve /mcp instead of stdio.")] = False,
    host: Host = None,
    port: Port = None,
    demo: Demo = False,
    seat: Seat = None,
) -> None:
    """Serve the tools to an MCP client. `mcp-config` prints the client's side.

    \b
    Examples:
      glassdesk mcp --groups market,news
      glassdesk mcp --demo --http --port 8000
    """
    IN_DEMO.set(demo or IN_DEMO.get())
    try:
        if seat is not None and groups is not None:
            raise UsageError("A seat has the arena's tools only. Leave out --groups.")
        app = _lazy_app()
        tools, instructions = (_chosen(groups), None) if seat is None else _of_seat(seat, app)
        if http:
            serve_http(tools, host, port, with_rest=False, instructions=instructions)
        elif host is not None or port is not None:
            raise UsageError("--host and --port need --http.")
        else:
            _serve_stdio(tools, app, instructions)
    except GlassdeskError as error:
        fail(False, error)


def mcp_config(
    client: Annotated[
        str, typer.Argument(help="claude-desktop, claude-code, cursor or agent-zero.")
    ],
    groups: Groups = None,
    url: Annotated[
        str | None, typer.Option(help="Connect to a running server's /mcp instead.")
    ] = None,
    demo: Demo = False,
    seat: Seat = None,
    as_json: AsJson = False,
) -> None:
    """Print the configuration that connects an MCP client to this installation.

    Example: glassdesk mcp-config claude-desktop
    """
    from glassdesk.mcp_server import clients
    from glassdesk.settings import Settings

    def work() -> dict[str, Any]:
        chosen = clients.find_client(client)
        notes = [f"Add this to {chosen.where}."]
        options = ["--demo"] if demo or IN_DEMO.get() else []
        if groups is not None:
            options += ["--groups", ",".join(dict.fromkeys(t.group for t in _chosen(groups)))]
        if seat is not None:
            options += ["--seat", seat]
        if url is not None:
            if options:
                raise UsageError(
                    "With --url, give --groups, --demo and --seat to the server itself."
                )
            return {"config": clients.remote_config(chosen, url), "notes": notes}
        home = Settings.load().home
        notes.append(f"Put keys and trading limits in {home / '.env'}.")
        if Path(".env").is_file() and Path.cwd() != home:
            notes.append("The client starts the server elsewhere, so ./.env will NOT apply.")
        command = [*clients.own_command(), "mcp", *options]
        return {"config": clients.local_config(chosen, command, str(home)), "notes": notes}

    answer(as_json, work, _show_config)


def _show_config(data: dict[str, Any]) -> None:
    print(json.dumps(data["config"], indent=2), flush=True)
    console(stderr=True).print("\n".join(data["notes"]), soft_wrap=True)


def _chosen(groups: str | None) -> list["Tool"]:
    from glassdesk.tools.catalogue import GROUPS, select_tools

    names = None if groups is None else groups.lower().replace(",", " ").split()
    if names == []:
        raise UsageError(f"--groups is empty. The groups are {', '.join(GROUPS)}.")
    if names and "arena" in names:
        raise UsageError("The arena's tools come with a seat in a contest. Use --seat SIGNATURE.")
    try:
        return select_tools(names)
    except InvalidRequest as error:
        raise UsageError(error.message, error.data) from None


def _of_seat(name: str, app: Callable[[], "App"]) -> tuple[list["Tool"], str]:
    from glassdesk.arena.contestants.outside_tools import INSTRUCTIONS, RemoteSeat

    return RemoteSeat(name, lambda: app().store).tools(), INSTRUCTIONS


def _serve_stdio(tools: list["Tool"], app: Callable[[], "App"], instructions: str | None) -> None:
    from glassdesk.mcp_server.server import CALLER, build_server
    from glassdesk.mcp_server.stdio import serve_stdio

    server = build_server(tools, lambda: app().tool_context(caller=CALLER), instructions)
    watch_brokers(app)
    serve_stdio(server, _FIRST_CALL_IMPORTS)


def _lazy_app() -> Callable[[], "App"]:
    """Listing tools opens nothing, and a bad setting is an answer that the model can relay."""
    flags, lock = copy_context(), threading.Lock()

    @cache
    def opened() -> "App":
        return flags.run(open_app)

    def app() -> "App":
        with lock:
            opened().view()  # so that threads share one store
            return opened()

    return app
