"""The prices that a strategy is run on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassdesk.core.clock import from_micros
from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.markets import CRYPTO, US, Market
from glassdesk.core.records import DAILY, TIMEFRAMES, Basis
from glassdesk.core.symbols import market_of
from glassdesk.market.history import Floats, History, Integers, day_number
from glassdesk.market.indicators import LONGEST_GAP

if TYPE_CHECKING:
    from glassdesk.market.view import MarketView

FIELDS = ("open", "high", "low", "close", "volume")
DEFAULT_BARS, MOST_BARS = 500, 2_000_000


class Action(NamedTuple):
    bar: int  # it takes effect before this bar opens
    kind: str  # "split" or "dividend"
    value: float


@dataclass(frozen=True)
class Bars:
    """As traded, oldest first. A missing open, high, low or volume is NaN."""

    times: NDArray[np.datetime64]  # each bar's day, or its start on the exchange's clock
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats
    symbol: str = ""
    timeframe: str = DAILY
    actions: Sequence[Action] = ()
    name: str = ""
    source: str = ""
    notes: list[str] = field(default_factory=list)
    fictional: bool = False

    def __len__(self) -> int:
        return len(self.close)

    @cached_property
    def market(self) -> Market:
        return market_of(self.symbol) if self.symbol else US

    @cached_property
    def days(self) -> Integers:
        return self.times.astype("datetime64[D]").astype(np.int64)

    @cached_property
    def shares_per_first(self) -> Floats:
        """What one share of the first bar has been split into."""
        factors = np.ones(len(self))
        for action in self.actions:
            if action.kind == "split":
                factors[action.bar :] *= action.value
        return factors

    @cached_property
    def periods_a_year(self) -> float:
        a_day = int(np.unique(self.days, return_counts=True)[1].max())
        return (365 if self.market is CRYPTO else 252) * a_day

    def seen(self, column: str) -> Floats:
        """Per share of the first bar. A split is then no fall, and changes no earlier price."""
        values: Floats = getattr(self, column)
        if not self.actions:
            return values
        factors = self.shares_per_first
        return values / factors if column == "volume" else values * factors

    def labels(self, indexes: Sequence[int] | None = None) -> list[str]:
        times = self.times if indexes is None else self.times[list(indexes)]
        unit = "D" if self.timeframe == DAILY else "m"
        return list(times.astype(f"datetime64[{unit}]").astype(str).tolist())


def read_bars(
    view: "MarketView",
    symbol: str,
    timeframe: str = DAILY,
    *,
    start: date | None = None,
    end: date | None = None,
    count: int | None = None,
) -> Bars:
    """From `start` to `end`. Without a start, the last `count` bars, or 500."""
    _check(timeframe, start, end, count)
    count = count or (None if start else DEFAULT_BARS)
    limit = None if end else count or MOST_BARS + 1
    history = view.history(symbol, timeframe, limit=limit, since=start, adjust="none")
    last = int(np.searchsorted(history.day_numbers, day_number(end or date.max), side="right"))
    if not last:
        raise MarketDataError(
            f"No prices for {history.symbol} by {end}. They begin on {history.day(0)}."
        )
    window = slice(max(last - count, 0) if count else 0, last)
    days = history.day_numbers[window]
    if len(days) > MOST_BARS:
        raise InvalidRequest(f"That is more than the limit of {MOST_BARS:,} bars. Start later.")
    # Rounding drops the trace that taking a later split out of a file leaves in the last digit.
    open_, high, low, close = (np.round(getattr(history, n)[window], 8) for n in FIELDS[:4])
    if not (close > 0).all():
        raise MarketDataError(f"{history.symbol} has a close of zero or less. Choose other dates.")
    return Bars(
        _times(history, window),
        open_,
        high,
        low,
        close,
        np.round(history.volume[window], 4),
        history.symbol,
        timeframe,
        _actions(view, history, days),
        view.instrument(history.symbol).name or "",
        history.source,
        _notes(history, days),
        view.fictional,
    )


def _check(timeframe: str, start: date | None, end: date | None, count: int | None) -> None:
    if timeframe not in TIMEFRAMES:
        raise InvalidRequest(f"timeframe must be one of {', '.join(TIMEFRAMES)}.")
    if start and end and start > end:
        raise InvalidRequest(f"start {start} is after end {end}. Give an earlier start.")
    if count is not None and not 2 <= count <= MOST_BARS:
        raise InvalidRequest(f"bars must be from 2 to {MOST_BARS:,}.")


def _times(history: History, window: slice) -> NDArray[np.datetime64]:
    days, starts = history.day_numbers[window], history.starts[window]
    if history.timeframe == DAILY:
        return days.astype("datetime64[D]")
    zone = market_of(history.symbol).zone
    _, firsts, counts = np.unique(days, return_index=True, return_counts=True)
    offsets = [from_micros(start).astimezone(zone).utcoffset() for start in starts[firsts].tolist()]
    local = starts.astype("datetime64[us]") + np.repeat(
        np.array(offsets, "timedelta64[us]"), counts
    )
    return np.asarray(local, "datetime64[m]")


def _actions(view: "MarketView", history: History, days: Integers) -> list[Action]:
    return [
        Action(bar, action.kind, action.value)
        for action in view.corporate_actions(history.symbol)
        if 0 < (bar := int(np.searchsorted(days, day_number(action.ex_date)))) < len(days)
        and (action.kind == "split" or history.basis is not Basis.ADJUSTED)
    ]


def _notes(history: History, days: Integers) -> list[str]:
    notes = []
    if history.basis is not Basis.TRADED:
        folded = "splits and dividends" if history.basis is Basis.ADJUSTED else "splits"
        notes.append(
            f"These prices were stored adjusted for {folded}. Only splits on record were taken "
            "out again, so price levels may reflect later events."
        )
    if (longest := int(np.diff(days).max(initial=0))) > LONGEST_GAP:
        notes.append(f"The prices have a hole of {longest} days, which counts as one bar.")
    return notes
