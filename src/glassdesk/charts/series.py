"""The prices that a chart shows, read through the view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import reduce

import numpy as np

from glassdesk.core.errors import MarketDataError
from glassdesk.core.instruments import Instrument
from glassdesk.core.records import Basis
from glassdesk.market.history import Floats, Integers, day_from_number, day_number
from glassdesk.market.view import MarketView

AVERAGE_BARS = 50
_RUN_UP = timedelta(days=100)


@dataclass(frozen=True)
class Series:
    instrument: Instrument
    source: str
    with_dividends: bool
    days: Integers
    bars: Floats  # a row each for open, high, low, close, volume and the moving average

    @property
    def close(self) -> Floats:
        return np.asarray(self.bars[3])

    @property
    def change_pct(self) -> float:
        return round(float(self.close[-1] / self.close[0] - 1) * 100, 2)

    def day(self, index: int) -> date:
        return day_from_number(self.days[index])

    def on(self, days: Integers) -> "Series":
        kept = np.isin(self.days, days)
        return replace(self, days=self.days[kept], bars=self.bars[:, kept])

    def fingerprint(self) -> bytes:
        return (
            f"{self.instrument}{self.source}".encode() + self.days.tobytes() + self.bars.tobytes()
        )


def read_series(view: MarketView, instrument: Instrument, first: date, last: date) -> Series:
    history = view.history(instrument.symbol, since=first - min(_RUN_UP, first - date.min))
    average = np.full(len(history), np.nan)
    if len(history) >= AVERAGE_BARS:
        weights = np.full(AVERAGE_BARS, 1 / AVERAGE_BARS)
        average[AVERAGE_BARS - 1 :] = np.convolve(history.close, weights, "valid")
    rows = (history.open, history.high, history.low, history.close, history.volume, average)
    days = history.day_numbers
    whole = Series(
        instrument, history.source, history.basis is Basis.ADJUSTED, days, np.stack(rows)
    )
    series = whole.on(days[(days >= day_number(first)) & (days <= day_number(last))])
    if len(series.days) < 2:
        raise MarketDataError(
            f"{instrument.symbol} has fewer than two prices from {first} to {last}, and its latest "
            f"is from {history.day()}. Ask for a longer period."
        )
    return series


def on_common_days(several: Sequence[Series]) -> list[Series]:
    days = reduce(np.intersect1d, (series.days for series in several))
    if len(days) < 2:
        spans = "; ".join(f"{s.instrument.symbol} {s.day(0)} to {s.day(-1)}" for s in several)
        raise MarketDataError(f"These share fewer than two days ({spans}). Leave one out.")
    return [series.on(days) for series in several]
