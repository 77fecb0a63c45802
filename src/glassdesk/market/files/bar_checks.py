"""What can be wrong with bars: some rows are left out, some series are only flagged."""

from datetime import date
from itertools import pairwise
from statistics import median

from glassdesk.core.records import Bar, Split
from glassdesk.core.symbols import market_of
from glassdesk.market.files.reading import BadFile, BadRow, Reading

NEGATIVE = "a negative price"
JUMP = 20  # times, from one close to the next
_ROUNDING = 1.005


def checked_bar(day: date, *values: float | None, open_alone: bool = False) -> Bar:
    """An open, high or low of zero is how some vendors write that they have none."""
    open_, high, low, close, volume = values
    if open_alone and open_ and open_ > 0 and (high, low, close) == (None, None, None):
        return Bar(day, open_, None, None, None, None)  # saved before it had ended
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
    return Bar(day, open_ or None, high or None, low or None, close, volume)


def check_series(symbol: str, bars: list[Bar], splits: list[Split], reading: Reading) -> None:
    _refuse_longer_bars(bars)
    split_days = {split.ex_date for split in splits}
    jumps = [
        f"{before.close:g} to {after.close:g} on {after.time}"
        for before, after in pairwise(bars)
        if before.close and after.close and after.time not in split_days
        if not 1 / JUMP < after.close / before.close < JUMP
    ]
    if jumps:
        reading.warnings.append(
            f"{symbol}'s close jumps {JUMP}× or more in a day ({_first_of(jumps)}). A 100× jump "
            "usually means that pence or cents are mixed with whole units. It is stored as written."
        )
    weekend = sum(bar.time.weekday() >= 5 for bar in bars)
    if market_of(symbol).calendar and weekend > max(2, len(bars) // 10):
        reading.warnings.append(
            f"{symbol} has {weekend:,} bars on weekends, when its exchange is shut. Check the "
            "dates, or name a coin with its currency, as in --symbol BTC-USD."
        )
    outside = [str(bar.time) for bar in bars if _outside_its_range(bar)]
    if outside:
        reading.warnings.append(
            f"{symbol}'s open or close lies outside the day's range ({_first_of(outside)}). "
            "It is stored as written."
        )


def _refuse_longer_bars(bars: list[Bar]) -> None:
    """A week's bar dated Monday would show Friday's close four days early."""
    gaps = [(after.time - before.time).days for before, after in pairwise(bars)]
    if len(gaps) >= 5 and median(gaps) >= 6:
        raise BadFile(
            f"Its rows are about {median(gaps):.0f} days apart, so they are not daily bars. "
            "Export daily prices."
        )


def _outside_its_range(bar: Bar) -> bool:
    if not (bar.high and bar.low):
        return False
    low, high = bar.low / _ROUNDING, bar.high * _ROUNDING
    return any(price and not low <= price <= high for price in (bar.open, bar.close))


def _first_of(cases: list[str]) -> str:
    more = f" and {len(cases) - 3:,} more" if len(cases) > 3 else ""
    return "; ".join(cases[:3]) + more
