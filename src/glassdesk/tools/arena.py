"""What a contestant may do in its turn."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date as Day
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, NotRequired, Protocol, cast

from pydantic import Field
from typing_extensions import TypedDict

from glassdesk.core.clock import wall_time
from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.records import DAILY
from glassdesk.core.symbols import canonical_symbol
from glassdesk.tools.arithmetic import MAX_EXPRESSION, evaluate, finite
from glassdesk.tools.definition import ToolContext, tool
from glassdesk.tools.news import get_information

if TYPE_CHECKING:
    from glassdesk.market.view import MarketView

GROUP = "arena"
Symbol = Annotated[str, Field(min_length=1, max_length=100)]
Shares = Annotated[float, Field(gt=0, description="Shares or coins")]
_HIDDEN = "This bar has only just opened. The rest of it is not known yet."


class Fill(TypedDict):
    status: str
    symbol: str
    side: str
    filled_amount: float
    fill_price: float
    fees: float
    position: Annotated[float, Field(description="Shares held afterwards")]
    cash: float


class PriceBar(TypedDict):
    symbol: str
    date: str
    open: float | None
    high: NotRequired[float | None]
    low: NotRequired[float | None]
    close: NotRequired[float | None]
    volume: NotRequired[float | None]
    note: NotRequired[str]


class Result(TypedDict):
    result: float


class Finished(TypedDict):
    finished: bool


class Floor(Protocol):
    """A contest, as the tools reach it."""

    @property
    def timeframe(self) -> str: ...

    @property
    def opens(self) -> Mapping[str, float]: ...

    def order(self, side: str, symbol: str, amount: float, key: str) -> Fill: ...


@tool(GROUP, "trade")
def buy(context: ToolContext, symbol: Symbol, amount: Shares) -> Fill:
    """Buy at the current open."""
    return _floor(context).order("buy", canonical_symbol(symbol), amount, context.call_key)


@tool(GROUP, "trade")
def sell(context: ToolContext, symbol: Symbol, amount: Shares) -> Fill:
    """Sell at the current open. There is no shorting."""
    return _floor(context).order("sell", canonical_symbol(symbol), amount, context.call_key)


@tool(GROUP)
def get_price_local(
    context: ToolContext,
    symbol: Symbol,
    date: Annotated[
        str,
        Field(max_length=40, description="A day, or an intraday bar's start"),
        Field(examples=["2025-01-02", "2025-01-03"]),
    ],
) -> PriceBar:
    """A past bar's open, high, low, close and volume, split-adjusted. Today has only its open."""
    symbol, view = canonical_symbol(symbol), context.view
    wanted, now = wall_time(date), view.now(symbol)
    if wanted is None:
        raise InvalidRequest("Write date like 2025-01-02, or like 2025-01-02 10:00:00.")
    timeframe = context.floor.timeframe if context.floor else DAILY
    day = wanted.date() if isinstance(wanted, datetime) else wanted
    start = None
    if isinstance(wanted, datetime) and timeframe != DAILY:
        start = wanted.replace(tzinfo=now.tzinfo)
    if day > now.date() or (start and start > now):
        raise InvalidRequest(
            f"That is in the future. It is now {now:%Y-%m-%d %H:%M}.", code="future_date"
        )
    if start == now or (day == now.date() and not start):
        return _opening(context, symbol, now if timeframe != DAILY else day)
    bar = _bar_at(view, symbol, timeframe, start) if start else _day(view, symbol, timeframe, day)
    if bar is None:
        raise MarketDataError(
            f"{symbol} has no bar for {wanted}. The market may have been shut: try another date."
        )
    return cast(PriceBar, {"symbol": symbol, **bar, "date": str((start and wanted) or day)})


@tool(GROUP)
def add(context: ToolContext, a: float, b: float) -> Result:
    """Add two numbers."""
    return {"result": finite(a + b)}


@tool(GROUP)
def multiply(context: ToolContext, a: float, b: float) -> Result:
    """Multiply two numbers."""
    return {"result": finite(a * b)}


@tool(GROUP)
def calculate(
    context: ToolContext,
    expression: Annotated[str, Field(max_length=MAX_EXPRESSION, examples=["floor(500 / 12.5)"])],
) -> Result:
    """Work out an arithmetic expression."""
    return {"result": evaluate(expression)}


@tool(GROUP, "trade")
def finish_day(
    context: ToolContext,
    note: Annotated[str, Field(max_length=20_000, description="For your next turns")] = "",
) -> Finished:
    """End this turn."""
    _floor(context)
    return {"finished": True}


SEAT_TOOLS = (buy, sell, get_price_local, get_information, add, multiply, calculate, finish_day)


def _floor(context: ToolContext) -> Floor:
    if context.floor is None:
        raise InvalidRequest("This tool works only in a contest. See `glassdesk arena run`.")
    return context.floor


def _opening(context: ToolContext, symbol: str, label: Day) -> PriceBar:
    if context.floor:
        price = context.floor.opens.get(symbol)
    else:
        quote = context.view.quote(symbol)
        if quote.day == label and quote.kind == "close":
            bar = _day(context.view, symbol, DAILY, label) or {}
            return cast(PriceBar, {"symbol": symbol, **bar, "date": str(label)})
        price = quote.price if quote.day == label and quote.kind == "open" else None
    if price is None:
        raise MarketDataError(f"{symbol} has no open now. Ask for an earlier date.")
    return {"symbol": symbol, "date": str(label)[:19], "open": price, "note": _HIDDEN}


def _bars_of(view: "MarketView", symbol: str, timeframe: str, day: Day) -> list[dict[str, Any]]:
    with suppress(MarketDataError):
        history = view.history(symbol, timeframe, since=day)
        count = int((history.day_numbers == history.day_numbers[0]).sum())
        if history.day(0) == day:
            # The last digits of a volume could tell of a later split that a file has folded in.
            rows = history.rows()[:count]
            return [row | {"volume": row["volume"] and round(row["volume"], 3)} for row in rows]
    return []


def _bar_at(
    view: "MarketView", symbol: str, timeframe: str, start: datetime
) -> dict[str, Any] | None:
    bars = _bars_of(view, symbol, timeframe, start.date())
    return next((bar for bar in bars if bar["date"] == start), None)


def _day(view: "MarketView", symbol: str, timeframe: str, day: Day) -> dict[str, Any] | None:
    """The daily bar, or else the day's intraday bars as one."""
    for each in dict.fromkeys((DAILY, timeframe)):
        if bars := _bars_of(view, symbol, each, day):
            known = {name: [b[name] for b in bars if b[name] is not None] for name in bars[0]}
            return {
                "open": bars[0]["open"],
                "high": max(known["high"], default=None),
                "low": min(known["low"], default=None),
                "close": bars[-1]["close"],
                "volume": sum(known["volume"]) if known["volume"] else None,
            }
    return None
