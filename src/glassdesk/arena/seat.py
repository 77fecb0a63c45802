"""One contestant's turn: its briefing, its tools and its way to the desk."""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from glassdesk.agents.recorded import TOOL_RESULT
from glassdesk.agents.runner import Runner
from glassdesk.agents.toolbox import unless_store_failed
from glassdesk.agents.turns import AgentTool, ToolCall
from glassdesk.arena.contestant import Briefing
from glassdesk.arena.tape import Tape
from glassdesk.core.envelope import Envelope, failure, jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.market.view import MarketView
from glassdesk.store.journal import Steps
from glassdesk.tools import arena as tools
from glassdesk.tools.definition import Tool, ToolContext
from glassdesk.trading.desk import OrderDesk

MAX_CALLS = 5000  # from code, in one turn
_TOOLS = {tool.name: tool for tool in tools.SEAT_TOOLS}
_MAY_WAIT = ("get_price_local", "get_information")  # for a vendor


@dataclass
class Floor:
    """What the tools reach. It takes orders only while the turn lasts."""

    desk: OrderDesk
    tape: Tape
    caller: str
    timeframe: str
    opens: Mapping[str, float]
    buyable: Mapping[str, float]
    is_open: bool = True

    def order(self, side: str, symbol: str, amount: object, key: str) -> tools.Fill:
        self._admit(side, symbol)
        # Hashed, since a signature may hold characters that a client id may not.
        client_id = hashlib.sha256(key.encode()).hexdigest()[:40]
        given = {"symbol": symbol, "side": side, "amount": amount, "client_order_id": client_id}
        try:
            answer = self.desk.place(given, self.caller)
        except GlassdeskError as error:
            for name in ("order_id", "mode", "venue"):  # a prompt must hold nothing random
                error.data.pop(name, None)
            raise
        book = self.desk.account.inspect(lambda records, _: records.book())
        return {
            "status": str(answer["status"]),
            "symbol": symbol,
            "side": side,
            "filled_amount": float(answer["filled_amount"]),
            "fill_price": round(float(answer["fill_price"]), 8),
            "fees": float(answer["fees"]),
            "position": float(book.held(symbol)),
            "cash": float(book.cash(book.currency)),
        }

    def _admit(self, side: str, symbol: str) -> None:
        """One refusal for every symbol without an open, so that none tells of a later listing."""
        if not self.is_open:
            raise GlassdeskError("This turn has ended. Nothing was traded.", code="market_closed")
        if symbol not in self.opens:
            raise GlassdeskError(
                f"{symbol} has no open now: it is halted, or not in this contest. Only the "
                "symbols with an open in your briefing can be traded.",
                {"rule": "no_open"},
                code="market_closed",
            )
        if side == "buy" and symbol not in self.buyable:
            raise GlassdeskError(
                f"{symbol} is not in this contest's universe now. It can only be sold.",
                {"rule": "universe"},
                code="ticker_not_allowed",
            )


@dataclass
class ContestSeat:
    briefing: Briefing
    view: MarketView
    steps: Steps
    runner: Runner
    floor: Floor
    _calls: int = 0
    _in_turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @cached_property
    def tools(self) -> Sequence[AgentTool]:
        return [
            AgentTool(
                name,
                tool.description,
                tool.input_schema,
                partial(self._run, tool),
                ends_turn=name == "finish_day",
            )
            for name, tool in _TOOLS.items()
        ]

    async def call(self, tool: str, **arguments: Any) -> Envelope:
        if tool not in _TOOLS:
            return failure(
                InvalidRequest(f"There is no tool {tool[:60]!r}. Use {', '.join(_TOOLS)}.")
            )
        async with self._in_turn:
            answer = await self._recorded(_TOOLS[tool], jsonable(arguments))
        if tool == "finish_day" and answer["ok"]:
            self.floor.is_open = False
        await asyncio.sleep(0)  # a busy contestant must not hold up the others, or a cancel
        return answer

    @cached_property
    def _unclaimed(self) -> list[dict[str, Any]]:
        """The calls that this turn had made before it was resumed."""
        found = []
        while record := self.steps.find(f"call/{self._calls + 1}"):
            found.append(record)
            self._calls += 1
        return found

    async def _recorded(self, tool: Tool, arguments: dict[str, Any]) -> Envelope:
        """Matched by content, so code that takes another path on resume repeats no order."""
        for index, earlier in enumerate(self._unclaimed):
            if (earlier["name"], earlier["arguments"]) == (tool.name, arguments):
                return dict(self._unclaimed.pop(index)["answer"])
        if self._calls >= MAX_CALLS:
            raise InvalidRequest(f"A turn may make at most {MAX_CALLS:,} tool calls.")
        self._calls += 1
        step = f"call/{self._calls}"
        answer = await self._run(tool, arguments, self.steps.key(step))
        call = ToolCall(tool.name, arguments, answer)
        return dict(self.steps.record(step, TOOL_RESULT, call)["answer"])

    async def _run(self, tool: Tool, arguments: Mapping[str, Any], key: str) -> Envelope:
        context = ToolContext(self.view, self.floor.caller, floor=self.floor, call_key=key)
        if tool.name in _MAY_WAIT:
            answer = await asyncio.to_thread(tool.call, context, arguments)
        else:
            answer = tool.call(context, arguments)
        if tool.name == "finish_day" and answer["ok"]:
            self.floor.is_open = False
        return unless_store_failed(answer)
