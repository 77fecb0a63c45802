"""What can be wrong with bars: some rows are left out, some series are only flagged."""

from collections.abc import Iterable
from datetime import date
from itertools import islice

import numpy as np

from glassdesk.core.records import Split
from glassdesk.core.symbols import market_of
from glassdesk.market.bar_arrays import Records
from glassdesk.market.files.reading import BadFile, BadRow, Reading
from glassdesk.market.history import day_from_number, day_number

NEGATIVE = "a negative price"
JUMP = 20  # times, from one close to the next
_ROUNDING = 1.005


def check_bar(day: date, *values: float | None, open_alone: bool = False) -> None:
    """An open, high or low of zero is how some vendors write that they have none."""
    open_, high, low, close, volume = values
    if open_alone and open_ and open_ > 0 and (high, low, close) == (None, None, None):
        return  # saved before it had ended
    if close is None:
        raise BadRow("no close", str(day))
    lowest = min(close, open_ or 0, high or 0, low or 0)
    if lowest < 0:
        raise BadRow(NEGATIVE, f"{lowest:g} on {day}")
    if close == 0:
        raise BadRow("a close of zero", str(day))
    if high and low and high < low:
        raise BadRow("the high is below the low", f"{high:g} < {low:g} on {day}")
    if volume and volume < 0:
        raise BadRow("a negative volume", f"{volume:g} on {day}")


def check_series(
    symbol: str, bars: Records, splits: list[Split], reading: Reading, *, daily: bool
) -> None:
    days, closes = bars["day"], bars["close"]
    if daily:
        _refuse_longer_bars(days)
    steps = closes[1:] / closes[:-1]
    unexplained = ~np.isin(days[1:], [day_number(split.ex_date) for split in splits])
    jumps = np.flatnonzero(((steps <= 1 / JUMP) | (steps >= JUMP)) & unexplained) + 1
    if len(jumps):
        moves = (f"{closes[i - 1]:g} to {closes[i]:g} on {day_from_number(days[i])}" for i in jumps)
        cases = _first_of(moves, len(jumps))
        reading.warnings.append(
            f"{symbol}'s close jumps {JUMP}× or more in a day ({cases}). A 100× jump "
            "usually means that pence or cents are mixed with whole units. It is stored as written."
        )
    weekend = np.count_nonzero((days + 3) % 7 >= 5)  # 1970 began on a Thursday
    if market_of(symbol).calendar and weekend > max(2, len(bars) // 10):
        reading.warnings.append(
            f"{symbol} has {weekend:,} bars on weekends, when its exchange is shut. Check the "
            "dates, or name a coin with its currency, as in --symbol BTC-USD."
        )
    outside = days[_outside_their_range(bars)]
    if len(outside):
        cases = _first_of((str(day_from_number(day)) for day in outside), len(outside))
        reading.warnings.append(
            f"{symbol}'s open or close lies outside the day's range ({cases}). "
            "It is stored as written."
        )


def _refuse_longer_bars(days: Records) -> None:
    """A week's bar dated Monday would show Friday's close four days early."""
    gaps = np.diff(days)
    if len(gaps) >= 5 and np.median(gaps) >= 6:
        raise BadFile(
            f"Its rows are about {np.median(gaps):.0f} days apart, so they are not daily bars. "
            "Export daily prices."
        )


def _outside_their_range(bars: Records) -> Records:
    low, high = bars["low"] / _ROUNDING, bars["high"] * _ROUNDING
    below = np.fmin(bars["open"], bars["close"]) < low
    above = np.fmax(bars["open"], bars["close"]) > high
    outside: Records = (below | above) & (low > 0) & (high > 0)
    return outside


def _first_of(cases: Iterable[str], count: int) -> str:
    return "; ".join(islice(cases, 3)) + (f" and {count - 3:,} more" if count > 3 else "")
