"""One call to a Robinhood tool, on a connection of its own, transmitted at most once."""

import asyncio
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent

from glassdesk.brokers import http, robinhood_tools
from glassdesk.brokers.fields import understanding
from glassdesk.brokers.robinhood_login import NAME, RobinhoodLogin
from glassdesk.core.bounded import UNCOMPRESSED, bound
from glassdesk.core.brokerage import BrokerError, LoginExpired, NotSent, Throttled

_MOST_PAGES = 20
_certificates = cache(httpx2.create_ssl_context)


class ToolFailed(BrokerError):
    """The tool ran and reported an error, which may have come after it acted."""


@dataclass
class Call:
    """`hints` are arguments that are sent only if the tool advertises them."""

    tool: str
    arguments: Mapping[str, str]
    hints: Mapping[str, str] = field(default_factory=dict)
    misfits: dict[str, str] = field(default_factory=dict, init=False)
    _sent: bool = field(default=False, init=False)
    _status: int | None = field(default=None, init=False)
    _result: CallToolResult | None = field(default=None, init=False)

    def make(self, session: RobinhoodLogin) -> Any:
        """The `data` of the tool's answer."""
        talk = self._talk(session.endpoint, session.access_token())
        try:
            with ThreadPoolExecutor(1) as pool:  # the caller's thread may have an event loop
                pool.submit(asyncio.run, talk).result()
        except Exception as error:  # the client raises many kinds, often in groups
            if self._result is None:  # otherwise only the goodbye failed
                raise self._failure(session) from error
        if self._result is None:
            raise NotSent(self.refusal(), code="broker_schema_changed")
        return _data(self.tool, self._result)

    def refusal(self) -> str:
        return (
            f"{NAME}'s tools have changed ({http.quoted('; '.join(self.misfits.values()))}), "
            "so glassdesk will not trade there. Update glassdesk."
        )

    async def _talk(self, endpoint: str, token: str) -> None:
        limits = http.LIMITS
        web = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}", **UNCOMPRESSED},
            timeout=httpx2.Timeout(limits.read_timeout, connect=limits.connect_timeout),
            limits=httpx2.Limits(max_keepalive_connections=0),
            verify=_certificates(),
            trust_env=endpoint.startswith("https"),
            event_hooks={"request": [self._leaving], "response": [self._arriving]},
        )
        transport = streamable_http_client(endpoint, http_client=web)
        async with asyncio.timeout(limits.total_timeout), web, Client(transport) as client:
            schemas = await _schemas(client)
            self.misfits = robinhood_tools.misfits(schemas)
            # An order needs every tool, to be followed and cancelled; the others need only theirs.
            if self.tool in self.misfits or (self.misfits and self.tool == robinhood_tools.PLACE):
                return
            offered = schemas[self.tool].get("properties") or {}
            hints = {name: value for name, value in self.hints.items() if name in offered}
            # Not `client.call_tool`, which sends the call again after some answers.
            self._result = await client.session.call_tool(self.tool, {**hints, **self.arguments})

    async def _leaving(self, request: httpx2.Request) -> None:
        if _is_tool_call(request):
            if self._sent:  # such as after a redirect, which the client follows
                raise httpx2.RequestError("The call was sent already.")
            self._sent, self._status = True, None

    async def _arriving(self, response: httpx2.Response) -> None:
        # Once the call has left, only its own answer says what became of it.
        request = response.request
        if request.method == "POST" and (not self._sent or _is_tool_call(request)):
            self._status = response.status_code
        bound(response, http.LIMITS.max_bytes)

    def _failure(self, session: RobinhoodLogin) -> BrokerError:
        if self._status == 401:
            session.file.refused()
            return LoginExpired(f"{NAME} refused the login (HTTP 401). {session.file.hint}")
        if self._status == 429:
            return Throttled(f"{NAME} is limiting requests (HTTP 429). Wait a minute.")
        said = f" (HTTP {self._status})" if self._status else ""
        if self._sent:
            return http.NoAnswer(f"{NAME} gave no usable answer{said}.")
        return http.Unreachable(f"{NAME} cannot be reached{said}. Check the network.")


def _is_tool_call(request: httpx2.Request) -> bool:
    return request.method == "POST" and json.loads(request.read()).get("method") == "tools/call"


async def _schemas(client: Client) -> dict[str, Any]:
    schemas, cursor = {}, None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        schemas.update({tool.name: tool.input_schema for tool in page.tools})
        if not (cursor := page.next_cursor):
            break
    return schemas


def _data(tool: str, result: CallToolResult) -> Any:
    texts = [part.text for part in result.content if isinstance(part, TextContent)]
    if result.is_error:
        raise ToolFailed(f"{NAME} reported an error: {http.quoted(' '.join(texts))}")
    with understanding(NAME, tool):
        return json.loads(texts[0], parse_float=Decimal)["data"]
