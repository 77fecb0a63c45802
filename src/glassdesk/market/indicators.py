"""Indicators and returns at the newest bar. Each is None when there are too few bars."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from glassdesk.market.history import Floats, History, Integers

PERIOD = 14  # of RSI, ADX and ATR
TRENDING_ADX = 25
VOLATILE_ATR = 0.02
# A base price may lie this many days before the day asked for: Shanghai shuts for up to ten.
LONGEST_HOLIDAY = 11
# Bars on either side of a longer hole, as between two imported files, are not one series.
LONGEST_GAP = 21
YEAR = 365
_ARRAYS = ("starts", "ends", "day_numbers", "open", "high", "low", "close", "volume")


@dataclass(frozen=True)
class Regime:
    adx: float
    atr_ratio: float
    lead: float  # of +DI over -DI

    @property
    def trending(self) -> bool:
        return self.adx > TRENDING_ADX

    @property
    def volatile(self) -> bool:
        return self.atr_ratio > VOLATILE_ATR

    @property
    def name(self) -> Literal["TRENDING", "RANGING", "VOLATILE_TRENDING", "VOLATILE_RANGING"]:
        if self.volatile:
            return "VOLATILE_TRENDING" if self.trending else "VOLATILE_RANGING"
        return "TRENDING" if self.trending else "RANGING"

    @property
    def direction(self) -> Literal["up", "down", "flat"]:
        return "up" if self.lead > 0 else "down" if self.lead < 0 else "flat"


def unbroken(history: History) -> History:
    """The bars since the last hole in the series."""
    holes = np.flatnonzero(np.diff(history.day_numbers) > LONGEST_GAP)
    return _from(history, int(holes[-1]) + 1) if len(holes) else history


def past_year(history: History) -> History | None:
    """From the last close that is at least a year old."""
    first = index_before(history, YEAR)
    return None if first is None else _from(history, first)


def index_before(history: History, days: int) -> int | None:
    """The last bar at least `days` calendar days before the newest."""
    wanted = history.day_numbers[-1] - days
    index = int(np.searchsorted(history.day_numbers, wanted, side="right")) - 1
    return index if index >= 0 and wanted - history.day_numbers[index] <= LONGEST_HOLIDAY else None


def period_return(history: History, days: int) -> float | None:
    first = index_before(history, days)
    return None if first is None else float(history.close[-1] / history.close[first] - 1)


def sma(values: Floats, period: int) -> float | None:
    return _last(_talib().SMA(values[-period:], period)) if len(values) >= period else None


def rsi(close: Floats) -> float | None:
    # TA-Lib answers 0 for a price that never moved, which would read as oversold.
    return _last(_talib().RSI(close, PERIOD)) if np.ptp(close) else None


def macd(close: Floats) -> list[float | None]:
    """The line, its signal and their difference, for periods 12, 26 and 9."""
    return [_last(line) for line in _talib().MACD(close, 12, 26, 9)]


def bollinger(close: Floats) -> tuple[float | None, float | None]:
    """Two standard deviations above and below the 20-bar mean."""
    upper, _, lower = _talib().BBANDS(close[-20:], 20, 2, 2)
    return _last(upper), _last(lower)


def adx(history: History) -> float | None:
    return _of_ranges("ADX", history)


def atr(history: History) -> float | None:
    return _of_ranges("ATR", history)


def regime(history: History) -> Regime | None:
    strength, true_range = adx(history), atr(history)
    if strength is None or true_range is None:
        return None
    lead = (_of_ranges("PLUS_DI", history) or 0) - (_of_ranges("MINUS_DI", history) or 0)
    return Regime(strength, true_range / float(history.close[-1]), lead)


def annual_volatility(close: Floats, bars_a_year: int) -> float:
    return float(np.std(np.diff(np.log(close)), ddof=1) * np.sqrt(bars_a_year))


def max_drawdown(close: Floats) -> float:
    return float(np.min(close / np.maximum.accumulate(close)) - 1)


def joined(one: History, other: History) -> tuple[Integers, Floats, Floats]:
    """The days that both have, and each one's closes on those days."""
    days, here, there = np.intersect1d(one.day_numbers, other.day_numbers, return_indices=True)
    return days, one.close[here], other.close[there]


def beta(close: Floats, benchmark_close: Floats) -> float | None:
    covariance = np.cov([np.diff(c) / c[:-1] for c in (close, benchmark_close)])
    return float(covariance[0, 1] / covariance[1, 1]) if covariance[1, 1] > 0 else None


def _of_ranges(function: str, history: History) -> float | None:
    """One missing high or low would spoil every later value, so start after the last one."""
    lacking = np.flatnonzero(np.isnan(history.high + history.low))
    bars = _from(history, int(lacking[-1]) + 1) if len(lacking) else history
    if len(bars) <= PERIOD:
        return None
    return _last(getattr(_talib(), function)(bars.high, bars.low, bars.close, PERIOD))


def _from(history: History, first: int) -> History:
    return replace(history, **{name: getattr(history, name)[first:] for name in _ARRAYS})


def _last(line: Floats) -> float | None:
    return float(line[-1]) if np.isfinite(line[-1]) else None


def _talib() -> Any:
    import talib

    return talib
