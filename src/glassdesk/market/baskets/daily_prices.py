"""The daily bars behind the price baskets, and facts that carry their date and source."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import Fact
from glassdesk.market import indicators
from glassdesk.market.history import History
from glassdesk.market.view import MarketView

# A year of a market that never closes, and enough for smoothed indicators to forget their start.
WINDOW = 400
STALE_DAYS = 7


@dataclass(frozen=True)
class DailyPrices:
    history: History
    warning: str | None

    @classmethod
    def read(cls, view: MarketView, symbol: str) -> "DailyPrices":
        history = indicators.unbroken(view.history(symbol, limit=WINDOW))
        return cls(history, staleness(history.day(), view.now(history.symbol).date()))

    def fact(self, value: Any, unit: str, needs: str = "", note: str | None = None) -> Fact:
        bars = self.history
        if value is None:
            return Fact.missing(unit, self.lacks(needs))
        value = round(value, 8) if isinstance(value, float) else value
        note = " ".join(filter(None, (note, self.warning))) or None
        return Fact(value, unit, bars.day(), bars.known_at(), bars.source, note=note)

    def lacks(self, needs: str) -> str:
        bars = self.history
        return f"Needs {needs}. Daily bars of {bars.symbol}: {len(bars)}, since {bars.day(0)}."


def staleness(day: date, today: date) -> str | None:
    age = (today - day).days
    return f"Stale: the latest price is from {day}, {age} days ago." if age > STALE_DAYS else None


def benchmark_histories(view: MarketView, symbol: str) -> Iterator[History]:
    """Best first, and each is read only if the one before did not serve."""
    for benchmark in view.benchmarks(symbol):
        with suppress(MarketDataError):
            yield view.history(benchmark, limit=WINDOW)


def no_benchmark(view: MarketView, symbol: str, span: str) -> str:
    names = view.benchmarks(symbol)
    if not names:
        return f"No benchmark is known for the market of {symbol}."
    return f"No benchmark ({', '.join(names)}) has prices for {span}."
