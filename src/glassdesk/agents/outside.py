"""Tools from outside MCP servers. A server that fails is reported, and the run goes on."""

import asyncio
import re
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count
from typing import TYPE_CHECKING, Any, TextIO

from glassdesk.agents.outside_config import ServerConfig
from glassdesk.agents.turns import AgentTool
from glassdesk.core.envelope import Envelope, failure, success
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line, printable

if TYPE_CHECKING:
    import httpx2
    from mcp import Client, types

CONNECT_SECONDS = 30.0
MAX_TOOLS = 100  # with the catalogue's, within the 128 that providers accept
MAX_ANSWER_CHARS = 200_000
_MAX_PAGES = 20
_WORD = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_READING_VERBS = frozenset("get list fetch search read query find lookup show describe".split())
# Also nouns of market data, so they pass after a reading verb: get_order_book, list_trades.
_TRADING_WORDS = frozenset(
    "trade trades trading order orders buy sell short swap transfer transfers deposit withdraw "
    "position positions wallet pay payment invest stake bet transaction close".split()
)
_ACTING_VERBS = frozenset(
    "place submit execute cancel liquidate exercise rebalance send approve reset halt unhalt "
    "delete remove purchase redeem borrow repay".split()
)
_CHINESE_TRADING = re.compile("下单|买入|卖出|撤单|转账|平仓|开仓")


@dataclass
class Outside:
    tools: list[AgentTool] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # grows if a server fails mid-run
    withheld: list[str] = field(default_factory=list)  # as server/tool


@asynccontextmanager
async def connect_outside(
    configs: Sequence[ServerConfig], reserved: Collection[str] = ()
) -> AsyncIterator[Outside]:
    """`reserved` holds the names of the role's other tools, which no outside tool may take."""
    outside = Outside()
    servers = [_Server(config, outside.problems) for config in configs if not config.disabled]
    for server in servers:
        server.start()
    try:
        for server in servers:
            await server.settled.wait()
        _collect_tools(servers, reserved, outside)
        yield outside
    finally:
        await asyncio.gather(*(server.stop() for server in servers))


def may_act(tool: "types.Tool") -> bool:
    """A server's word that a tool is read-only does not outweigh a name that says otherwise."""
    hints = tool.annotations
    if hints and (hints.destructive_hint or hints.read_only_hint is False):
        return True
    words = [word.lower() for word in _WORD.findall(tool.name)]
    if _ACTING_VERBS.intersection(words) or _CHINESE_TRADING.search(tool.name):
        return True
    for word in words:
        if word in _TRADING_WORDS:
            return True
        if word in _READING_VERBS:
            return bool({"and", "then"} & set(words) and _TRADING_WORDS.intersection(words))
    return False


def _collect_tools(servers: list["_Server"], reserved: Collection[str], outside: Outside) -> None:
    offered = []
    for server in servers:
        for tool in sorted(server.listed, key=lambda tool: tool.name):  # a stable prompt prefix
            if may_act(tool):
                outside.withheld.append(f"{server.name}/{one_line(tool.name, 100)}")
            else:
                offered.append((server, tool))
    if len(offered) > MAX_TOOLS:
        outside.problems.append(
            f"The outside servers have {len(offered)} tools; only the first {MAX_TOOLS} are used."
        )
    uses = Counter([*reserved, *(_valid_name(tool.name) for _, tool in offered)])
    taken = set(reserved)
    for server, tool in offered[:MAX_TOOLS]:
        name = _valid_name(tool.name)
        if uses[name] > 1:
            name = _valid_name(f"{server.name[:20]}_{tool.name}")
        name = _unused_name(name, taken)
        taken.add(name)
        description = one_line(tool.description or "", 1024)
        schema = {"type": "object", "properties": {}, **tool.input_schema}
        outside.tools.append(AgentTool(name, description, schema, partial(server.call, tool.name)))


def _unused_name(name: str, taken: set[str]) -> str:
    numbered = (f"{name[:60]}_{number}" for number in count(2))
    return next(free for free in chain([name], numbered) if free not in taken)


def _valid_name(name: str) -> str:
    """What every provider accepts as a function's name."""
    cleaned = re.sub("[^A-Za-z0-9_-]", "_", name)
    return (cleaned if re.match("[A-Za-z_]", cleaned) else f"_{cleaned}")[:64]


class _Server:
    """Holds its connection in a task of its own: a failing transport cancels the task it is in."""

    def __init__(self, config: ServerConfig, problems: list[str]) -> None:
        self.name = config.name
        self.listed: list[types.Tool] = []
        self.settled = asyncio.Event()
        self._config = config
        self._problems = problems
        self._client: Client | None = None
        self._stopping = asyncio.Event()
        self._advice = ""

    def start(self) -> None:
        self._task = asyncio.create_task(self._hold())

    async def stop(self) -> None:
        self._stopping.set()
        if self._client is None and not self.settled.is_set():
            self._task.cancel()
        _, unfinished = await asyncio.wait([self._task], timeout=5)
        if unfinished:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def call(self, tool: str, arguments: Mapping[str, Any], _key: str) -> Envelope:
        from mcp import MCPError, types

        if self._client is None:
            return _failed(f"The server {self.name} is no longer connected.")
        try:
            async with asyncio.timeout(self._config.timeout):
                return _envelope(await self._client.call_tool(tool, dict(arguments)))
        except TimeoutError:
            return _failed(self._report(f"did not answer {tool} in {self._config.timeout:g} s"))
        except Exception as error:
            if isinstance(error, MCPError) and error.code == types.INVALID_PARAMS:
                return _failed(_reason(error))  # the model's mistake, not the server's
            return _failed(self._report(f"failed during the run ({_reason(error)})"))

    async def _hold(self) -> None:
        seconds = min(self._config.timeout, CONNECT_SECONDS)
        # A server's own log would garble the progress display, and may hold keys.
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                async with AsyncExitStack() as stack:
                    client = await self._new_client(stack, log)
                    async with asyncio.timeout(seconds) as deadline, client:
                        self.listed = await _list_tools(client)
                        deadline.reschedule(None)
                        self._client = client
                        self.settled.set()
                        await self._stopping.wait()
            except TimeoutError:
                self._report(f"did not answer within {seconds:g} s")
            except Exception as error:
                if not self._stopping.is_set():
                    what = "failed during the run" if self.settled.is_set() else "is not available"
                    self._report(f"{what} ({_reason(error)}{_last_line(log)})")
            finally:
                self._client = None
                self.settled.set()

    async def _new_client(self, stack: AsyncExitStack, log: TextIO) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        from glassdesk.agents.chat_completions import transport_options

        config = self._config
        if not config.is_supported:
            raise ValueError(f"its transport is {config.transport}, not stdio or streamable HTTP")
        if config.url:
            http = httpx2.AsyncClient(
                headers=config.headers, timeout=None, **transport_options(config.url)
            )
            http.event_hooks["response"].append(self._notice_refusal)
            await stack.enter_async_context(http)
            return Client(streamable_http_client(config.url, http_client=http))
        process = StdioServerParameters(
            command=config.command or "", args=config.args, env=config.env, cwd=config.cwd
        )
        return Client(stdio_client(process, errlog=log))

    async def _notice_refusal(self, response: "httpx2.Response") -> None:
        """The MCP client's error leaves the status out."""
        if response.status_code in (401, 403):
            self._advice = f" It answered HTTP {response.status_code}; check its `headers`."

    def _report(self, what: str) -> str:
        problem = f"The outside server {self.name} {what}.{self._advice}"
        if problem not in self._problems:
            self._problems.append(problem)
        return problem


async def _list_tools(client: "Client") -> list["types.Tool"]:
    tools, cursor = [], None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _envelope(result: "types.CallToolResult") -> Envelope:
    parts = (
        getattr(getattr(part, "resource", part), "text", f"[{part.type} left out]")
        for part in result.content
    )
    text = printable("\n".join(parts))
    if result.is_error:
        return _failed(one_line(redact(text), 1000) or "The tool failed.")
    data = result.structured_content
    if data is not None and len(str(data)) <= MAX_ANSWER_CHARS:
        return success(data)
    text = text or str(data or "")
    if len(text) > MAX_ANSWER_CHARS:
        return success({"text": redact(text)[:MAX_ANSWER_CHARS], "cut_short": True})
    return success({"text": text})


def _failed(message: str) -> Envelope:
    return failure(GlassdeskError(message, code="outside_tool_error"))


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return one_line(redact(str(error)), 200) or type(error).__name__


def _last_line(log: TextIO) -> str:
    log.buffer.seek(max(0, log.buffer.seek(0, 2) - 4000))
    last = redact(log.buffer.read().decode("utf-8", "replace")).strip().rpartition("\n")[2]
    return f"; it last wrote: {one_line(last, 200)}" if last else ""
