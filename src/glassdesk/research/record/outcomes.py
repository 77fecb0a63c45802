"""What came of a call: the stock against its index, over the same sessions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial
from typing import Literal

from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Basis
from glassdesk.market.calendars import Calendar, calendar_of
from glassdesk.market.history import History, day_number
from glassdesk.market.view import MarketView
from glassdesk.research.record.calls import Call

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Outcome:
    status: Literal["open", "scored", "unscored"]
    entry_day: date
    exit_day: date
    entry_price: float | None = None  # both per share as they stand at the clock
    exit_price: float | None = None
    stock_return: float | None = None
    benchmark: str | None = None
    benchmark_return: float | None = None
    excess_return: float | None = None
    hit: bool | None = None  # None for a hold too: it names no direction
    known_at: datetime | None = None
    source: str | None = None
    reason: str | None = None  # why it is unscored
    note: str | None = None


def span_of(call: Call, calendar: Calendar) -> tuple[date, date]:
    """The first session that opens after the call, and the first on or after its horizon's end."""
    moment = call.called_at
    day = moment.date()
    opens_later = calendar.is_session(day) and moment < calendar.hours(day).opens
    return day if opens_later else calendar.next_session(day), last_session(call, calendar)


def last_session(call: Call, calendar: Calendar) -> date:
    return calendar.next_session(call.due - _DAY)


class Outcomes:
    """Reads each symbol's prices once, and only if one of its calls has come due."""

    def __init__(self, view: MarketView, calls: Sequence[Call]) -> None:
        self._view = view
        self._since = min((call.called_at.date() for call in calls), default=date.min)
        self._histories: dict[str, History | str] = {}
        self._benchmarks: dict[str, tuple[str, ...]] = {}
        self._index_returns: dict[tuple[str, date, date], float | None] = {}
        self._last_closed = {
            market.code: calendar_of(market).last_closed_session(view.clock.now(market))
            for market in {call.market for call in calls}
        }

    def of(self, call: Call) -> Outcome | None:
        """None where there was no verdict."""
        if call.action is None:
            return None
        first, last = span_of(call, calendar_of(call.market))
        if last > self._last_closed[call.market.code]:
            return Outcome("open", first, last)
        own = self._history(call.symbol)
        if isinstance(own, str):
            return Outcome("unscored", first, last, reason=own)
        if (prices := _ends(own, first, last)) is None:
            reason = f"{call.symbol} has no open on {first} or no close on {last}."
            return Outcome("unscored", first, last, reason=reason)
        return self._against_index(call, own, prices, first, last)

    def _against_index(
        self, call: Call, own: History, prices: tuple[float, float], first: date, last: date
    ) -> Outcome:
        stock_return = _return(prices)
        outcome = partial(
            Outcome,
            entry_day=first,
            exit_day=last,
            entry_price=prices[0],
            exit_price=prices[1],
            stock_return=stock_return,
            known_at=calendar_of(call.market).hours(last).closes,
            source=own.source,
        )
        if call.market.code not in self._benchmarks:
            self._benchmarks[call.market.code] = self._view.benchmarks(call.symbol)
        names = self._benchmarks[call.market.code]
        for name in names:
            if name == call.symbol:
                return outcome("unscored", reason=f"{name} is its market's index.")
            index = self._history(name)
            if isinstance(index, str):
                continue
            if (index_return := self._index_return(index, first, last)) is not None:
                excess = round(stock_return - index_return, 8)
                return outcome(
                    "scored",
                    benchmark=name,
                    benchmark_return=index_return,
                    excess_return=excess,
                    hit={"buy": excess > 0, "sell": excess < 0}.get(call.action or ""),
                    note=_dividend_note(own, index),
                )
        if not names:
            return outcome(
                "unscored", reason=f"No benchmark is known for the market of {call.symbol}."
            )
        reason = f"No benchmark ({', '.join(names)}) has prices for {first} and {last}."
        return outcome("unscored", reason=reason)

    def _index_return(self, index: History, first: date, last: date) -> float | None:
        """Every call of one day and horizon shares it."""
        if (key := (index.symbol, first, last)) not in self._index_returns:
            levels = _ends(index, first, last)
            self._index_returns[key] = None if levels is None else _return(levels)
        return self._index_returns[key]

    def _history(self, symbol: str) -> History | str:
        if symbol not in self._histories:
            try:
                self._histories[symbol] = self._view.history(symbol, since=self._since)
            except MarketDataError as error:
                self._histories[symbol] = error.message
        return self._histories[symbol]


def _ends(history: History, first: date, last: date) -> tuple[float, float] | None:
    """Another day's bar never stands in for a missing one."""
    days, wanted = history.day_numbers, (day_number(first), day_number(last))
    start, end = days.searchsorted(wanted).tolist()
    if end == len(days) or (days[start], days[end]) != wanted:
        return None
    opened, closed = float(history.open[start]), float(history.close[end])
    return (round(opened, 8), round(closed, 8)) if opened > 0 and closed > 0 else None


def _return(prices: tuple[float, float]) -> float:
    return round(prices[1] / prices[0] - 1, 8)


def _dividend_note(own: History, index: History) -> str | None:
    adjusted = [each.symbol for each in (own, index) if each.basis == Basis.ADJUSTED]
    return f"Only the return of {adjusted[0]} includes dividends." if len(adjusted) == 1 else None
