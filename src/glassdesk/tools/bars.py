"""Price history."""

from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.instruments import Instrument
from glassdesk.core.records import Basis
from glassdesk.market.spans import INTERVALS, Row, gathered
from glassdesk.tools.answers import About, Symbol, about, few_digits, identify
from glassdesk.tools.definition import ToolContext, tool

if TYPE_CHECKING:
    from glassdesk.market.history import History
    from glassdesk.market.view import MarketView

MOST_BARS = 1000
FEW_BARS = 70
MOST_ACTIONS = 12
_PERIOD_DAYS = {"5d": 7, "1mo": 30, "3mo": 91, "6mo": 182, "1y": 365, "2y": 730, "5y": 1826}
Period = Literal["5d", "1mo", "3mo", "6mo", "ytd", "1y", "2y", "5y", "max"]


class Bar(TypedDict):
    date: Annotated[str, Field(description="The bar's last day, or an intraday bar's start")]
    open: float | None
    high: float | None
    low: float | None
    close: float
    volume: float | None


class Bars(About):
    timeframe: str
    currency: str | None
    adjusted_for: Literal["splits", "splits and dividends"]
    source: str
    bars: list[Bar]


class Action(TypedDict):
    kind: Literal["split", "dividend"]
    date: str
    value: Annotated[float, Field(description="New shares for each old one, or cash per share")]


class Span(Bars):
    start: str
    end: str
    change_pct: Annotated[float, Field(description="From the close of `start` to that of `end`")]
    actions: Annotated[list[Action], Field(description="The span's last splits and dividends")]


@tool("market")
def fetch_ohlcv(
    context: ToolContext,
    symbol: Symbol,
    timeframe: Literal["1m", "5m", "15m", "30m", "1h", "1d"] = "1d",
    limit: Annotated[int, Field(ge=1, le=MOST_BARS)] = 100,
) -> Bars:
    """The latest finished bars, oldest first, adjusted for splits. Ask for as few as you need."""
    view = context.view
    instrument = identify(view, symbol)
    history = view.history(instrument.symbol, timeframe, limit=limit)
    return _bars(view, instrument, history, timeframe, history.rows())


@tool("market")
def get_historical_data(
    context: ToolContext,
    symbol: Symbol,
    period: Period = "1mo",
    start: date | None = None,
    end: date | None = None,
    interval: Literal["auto", "1d", "1wk", "1mo"] = "auto",
) -> Span:
    """Bars, price change, splits and dividends from `start` (default: `period` before `end`) to
    `end` (default and latest: today). `auto` gives long spans in weeks or months."""
    view = context.view
    instrument = identify(view, symbol)
    first, last = days_of(period, start, end, view.now(instrument.symbol).date())
    history = view.history(instrument.symbol, since=first)
    daily = [row for row in history.rows() if row["date"] <= last]
    if not daily:
        raise MarketDataError(f"No prices for {instrument.symbol} from {first} to {last}.")
    first, last = daily[0]["date"], daily[-1]["date"]
    actions: list[Action] = [
        {"kind": action.kind, "date": action.ex_date.isoformat(), "value": action.value}
        for action in view.corporate_actions(instrument.symbol)
        if first <= action.ex_date <= last
    ]
    return {
        "start": first.isoformat(),
        "end": last.isoformat(),
        "change_pct": round((daily[-1]["close"] / daily[0]["close"] - 1) * 100, 2),
        **_bars(view, instrument, history, *_at_interval(daily, interval)),
        "actions": actions[-MOST_ACTIONS:],
    }


def days_of(period: Period, start: date | None, end: date | None, today: date) -> tuple[date, date]:
    last = min(end or today, today)
    if start and start > last:
        limit = "end" if last < today else "the clock"
        raise InvalidRequest(f"start {start} is after {limit} ({last}). Give an earlier start.")
    if start or period == "max":
        return start or date.min, last
    if period == "ytd":
        return last.replace(month=1, day=1), last
    return last - min(timedelta(_PERIOD_DAYS[period]), last - date.min), last


def _at_interval(daily: list[Row], interval: str) -> tuple[str, list[Row]]:
    for chosen in INTERVALS if interval == "auto" else (interval,):
        rows = gathered(daily, chosen)
        if len(rows) <= FEW_BARS:
            break
    if len(rows) > MOST_BARS:
        raise InvalidRequest(
            f"That is {len(rows):,} bars, and an answer holds {MOST_BARS:,}. Ask for a shorter "
            "span or a longer interval."
        )
    return chosen, rows


def _bars(
    view: "MarketView", instrument: Instrument, history: "History", timeframe: str, rows: list[Row]
) -> Bars:
    bars: list[Any] = [{name: few_digits(value) for name, value in row.items()} for row in rows]
    return {
        **about(view, instrument, history.day()),
        "timeframe": timeframe,
        "currency": instrument.currency,
        "adjusted_for": "splits and dividends" if history.basis is Basis.ADJUSTED else "splits",
        "source": history.source,
        "bars": bars,
    }
