"""MCP on standard input and output."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, TextIO

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

LAST_ANSWERS_SECONDS = 60
_QUIET_SECONDS = 0.5


def serve_stdio(server: Server[Any], warm: Sequence[str] = ()) -> None:
    """Serve until input ends. The `warm` modules are imported while the client is idle."""
    # Ctrl+C would otherwise wait for the next line of input. An order is one transaction.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(_serve, server, _take_stdout(), warm)


def _take_stdout() -> TextIO:
    """For good: the SDK gives it back at the end, when libraries flush what they printed."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return wire


async def _serve(server: Server[Any], wire: TextIO, warm: Sequence[str]) -> None:
    """The SDK drops calls when input ends, so an order could fill and never be answered."""
    to_server, server_reads = anyio.create_memory_object_stream[SessionMessage | Exception]()
    server_writes, from_server = anyio.create_memory_object_stream[SessionMessage]()
    unanswered: set[object] = set()

    async def pass_requests() -> None:
        async with to_server:
            async for item in requests:
                if isinstance(item, SessionMessage):
                    _note(item.message, unanswered)
                await to_server.send(item)
            with anyio.move_on_after(LAST_ANSWERS_SECONDS):
                while unanswered:
                    await anyio.sleep(0.01)

    async def pass_answers() -> None:
        async with answers, from_server:
            async for item in from_server:
                await answers.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(item.message.id)

    with _warming(warm, unanswered):
        async with (
            stdio_server(stdout=anyio.wrap_file(wire)) as (requests, answers),
            anyio.create_task_group() as tasks,
            server_writes,
        ):
            tasks.start_soon(pass_requests)
            tasks.start_soon(pass_answers)
            await server.run(server_reads, server_writes, server.create_initialization_options())


def _note(message: types.JSONRPCMessage, unanswered: set[object]) -> None:
    if isinstance(message, types.JSONRPCRequest) and message.method != "subscriptions/listen":
        unanswered.add(message.id)
    elif getattr(message, "method", None) == "notifications/cancelled":
        cancelled = (getattr(message, "params", None) or {}).get("requestId")
        if isinstance(cancelled, int | str):
            unanswered.discard(cancelled)


@contextmanager
def _warming(modules: Sequence[str], unanswered: set[object]) -> Iterator[None]:
    ended = threading.Event()

    def load() -> None:
        for module in modules:
            while not ended.wait(_QUIET_SECONDS) and unanswered:
                pass
            if ended.is_set():
                return
            with suppress(Exception):  # the call that needs it will report the fault
                import_module(module)

    threading.Thread(target=load, name="warm-up").start()
    try:
        yield
    finally:
        ended.set()
