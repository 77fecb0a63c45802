"""The universe's prices for each period of a contest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from glassdesk.core.clock import from_micros
from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import CRYPTO
from glassdesk.core.records import DAILY
from glassdesk.core.symbols import market_of
from glassdesk.market.history import Adjust, Floats, History, Integers
from glassdesk.market.view import MarketView

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Benchmark:
    symbol: str
    opens: Floats
    closes: Floats

    def curve(self) -> Floats | None:
        """One unit bought at the first open, then its worth at each close."""
        if not len(self.closes) or np.isnan([self.opens[0], self.closes[0], self.closes[-1]]).any():
            return None
        return np.concatenate([[1.0], carried(self.closes) / self.opens[0]])


@dataclass(frozen=True)
class Board:
    """Prices have splits and dividends folded in. A row is a period and a column a symbol."""

    labels: Sequence[str]
    symbols: Sequence[str]
    opens: Floats  # NaN where there is no bar
    closes: Floats
    periods_a_year: float = 252
    benchmark: Benchmark | None = None
    members: Flags | None = None  # who was in the universe, if that changed

    @classmethod
    def read(
        cls,
        view: MarketView,
        symbols: Iterable[str],
        labels: Sequence[str],
        timeframe: str = DAILY,
        benchmark: str | None = None,
    ) -> "Board":
        """The view's clock must lie after the last period."""
        symbols = list(dict.fromkeys(symbols))
        since = min(map(day_of, labels), default=None)
        found = [find_history(view, symbol, timeframe, since, "all") for symbol in symbols]
        opens, closes = np.full((2, len(labels), len(symbols)), np.nan)
        for column, history in enumerate(found):
            if history:
                opens[:, column], closes[:, column] = bars_at(history, labels)
        index = find_history(view, benchmark, timeframe, since, "all") if benchmark else None
        return cls(
            list(labels),
            symbols,
            opens,
            closes,
            _periods_a_year([history for history in found if history]),
            Benchmark(index.symbol, *bars_at(index, labels)) if index else None,
        )

    def over(self, labels: Sequence[str]) -> "Board":
        """These periods only. Each must be on the board."""
        place = {label: row for row, label in enumerate(self.labels)}
        rows = np.array([place[label] for label in labels], dtype=np.int64)
        index = self.benchmark
        return replace(
            self,
            labels=list(labels),
            opens=self.opens[rows],
            closes=self.closes[rows],
            benchmark=index and Benchmark(index.symbol, index.opens[rows], index.closes[rows]),
            members=None if self.members is None else self.members[rows],
        )

    def tradable(self) -> Flags:
        priced: Flags = np.isfinite(self.opens)
        return priced if self.members is None else priced & self.members

    def moves(self) -> tuple[Floats, Floats]:
        """Returns from the last close to each open, and from there to the close.

        A symbol without a bar stands still, and catches up when it trades again.
        """
        prices = np.empty((2 * len(self.labels), len(self.symbols)))
        prices[0::2], prices[1::2] = self.opens, self.closes
        prices = carried(prices)
        steps = np.zeros_like(prices)
        steps[1:] = np.nan_to_num(prices[1:] / prices[:-1] - 1)
        return steps[0::2], steps[1::2]


def day_of(label: str) -> date:
    return date.fromisoformat(label[:10])


def find_history(
    view: MarketView, symbol: str, timeframe: str, since: date | None, adjust: Adjust
) -> History | None:
    try:
        return view.history(symbol, timeframe, since=since, adjust=adjust)
    except MarketDataError:
        return None


def labels_of(history: History, moments: Integers | None = None) -> list[str]:
    """Intraday bars are named by their starts at the exchange, unless `moments` says otherwise."""
    if history.timeframe == DAILY:
        return [str(day) for day in history.day_numbers.astype("datetime64[D]").tolist()]
    zone = market_of(history.symbol).zone
    stamps = (history.starts if moments is None else moments).tolist()
    return [from_micros(stamp).astimezone(zone).isoformat(" ")[:19] for stamp in stamps]


def bars_at(history: History, labels: Sequence[str]) -> tuple[Floats, Floats]:
    """Opens and closes, with NaN where there is none above zero."""
    place = {label: row for row, label in enumerate(labels_of(history))}
    rows = np.array([place.get(label, -1) for label in labels], dtype=np.int64)
    opens, closes = (
        np.where((rows >= 0) & (prices[rows] > 0), prices[rows], np.nan)
        for prices in (history.open, history.close)
    )
    return opens, closes


def carried(prices: Floats) -> Floats:
    """Each NaN replaced by the last price above it."""
    rows = np.arange(len(prices)).reshape(-1, *[1] * (prices.ndim - 1))
    latest = np.maximum.accumulate(np.where(np.isnan(prices), 0, rows), axis=0)
    return np.take_along_axis(prices, latest, axis=0)


def _periods_a_year(histories: list[History]) -> float:
    always_open = bool(histories) and all(market_of(h.symbol) is CRYPTO for h in histories)
    a_day = (np.unique(h.day_numbers, return_counts=True)[1].max() for h in histories)
    return (365 if always_open else 252) * int(max(a_day, default=1))
