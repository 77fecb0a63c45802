"""Prices as the view hands them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from glassdesk.core.clock import from_micros
from glassdesk.core.records import DAILY, Basis
from glassdesk.core.symbols import market_of

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# "splits" keeps a series continuous; "all" also folds dividends in; "none" is as traded.
Adjust = Literal["none", "splits", "all"]

_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()


def day_number(day: date) -> int:
    return day.toordinal() - _EPOCH_ORDINAL


def day_from_number(number: int | np.integer[Any]) -> date:
    return date.fromordinal(int(number) + _EPOCH_ORDINAL)


@dataclass(frozen=True)
class History:
    """Finished bars, oldest first, and never empty. A missing open, high, low or volume is NaN."""

    symbol: str
    timeframe: str
    basis: Basis  # as stored
    source: str  # of the newest bar
    starts: Integers  # microseconds since 1970
    ends: Integers
    day_numbers: Integers
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats

    def __len__(self) -> int:
        return len(self.close)

    def day(self, index: int = -1) -> date:
        return day_from_number(self.day_numbers[index])

    def known_at(self, index: int = -1) -> datetime:
        return from_micros(int(self.ends[index])).astimezone(market_of(self.symbol).zone)

    def rows(self) -> list[dict[str, Any]]:
        """`date` is a daily bar's day, or an intraday bar's start."""
        labels: Sequence[date]
        if self.timeframe == DAILY:
            labels = [day_from_number(number) for number in self.day_numbers]
        else:
            zone = market_of(self.symbol).zone
            labels = [from_micros(micros).astimezone(zone) for micros in self.starts.tolist()]
        names = ("open", "high", "low", "close", "volume")
        columns = [np.round(getattr(self, name), 8).tolist() for name in names[:-1]]
        columns.append(self._clean_volume().tolist())
        return [
            {
                "date": label,
                **{n: v if v == v else None for n, v in zip(names, values, strict=True)},
            }
            for label, *values in zip(labels, *columns, strict=True)
        ]

    def _clean_volume(self) -> Floats:
        """Whole shares, or coins without the noise of binary fractions."""
        if market_of(self.symbol).calendar:
            return np.round(self.volume)
        return np.array([float(f"{volume:.12g}") for volume in self.volume.tolist()])


@dataclass(frozen=True)
class UnfinishedBar:
    starts: int
    ends: int
    open: float  # as traded


@dataclass(frozen=True)
class Quote:
    """The latest price known at the clock, per share as they stand at the clock."""

    symbol: str
    price: float
    time: datetime
    day: date
    kind: Literal["open", "close", "trade"]  # of the trading day, or a price from within it
    source: str
    high: float | None = None
    low: float | None = None
    volume: float | None = None
