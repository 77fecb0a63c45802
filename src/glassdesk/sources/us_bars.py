"""What Alpaca's and Alpha Vantage's US prices have in common."""

import logging
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta
from datetime import time as time_of_day
from itertools import groupby, pairwise
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import US
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS, Bar, Basis, Batch, PriceSeries
from glassdesk.core.symbols import market_of
from glassdesk.sources.shapes import finite

DELAY = timedelta(minutes=15)  # of a free plan
_SPLIT_JUMP = 1.2  # a five-for-four split is 1.25
log = logging.getLogger(__name__)


def is_us_stock(symbol: str) -> bool:
    return bool(symbol) and market_of(symbol) is US and not symbol.startswith("^")


def asked_as(timeframe: str) -> str:
    """These vendors' hours start on the hour and ours at the bell, so they are built of halves."""
    return "30m" if timeframe == "1h" else timeframe


def bar(time: date | datetime, values: Iterable[Any]) -> Bar:
    open_, high, low, close, volume = map(finite, values)
    if min(open_, high, low, close) <= 0 or high < low or volume < 0:
        raise ValueError(f"the bar of {time} cannot be right")
    return Bar(time, open_, high, low, close, volume)


def traded_series(symbol: str, timeframe: str, bars: Iterable[Bar]) -> PriceSeries:
    """Of the regular session. A bar that a delayed feed may have cut short keeps only its open."""
    kept = sorted({one.time: one for one in bars if _in_session(one.time)}.values())
    if timeframe == "1h":
        kept = [_joined(start, list(halves)) for start, halves in groupby(kept, _hour_of)]
    settled = utc_now() - DELAY
    kept = [one if _end(one.time, timeframe) <= settled else opened(one) for one in kept]
    return PriceSeries(symbol, kept, Basis.TRADED, timeframe)


def closing_bell(day: date) -> time_of_day:
    """Half days are 3 July, the day after Thanksgiving and Christmas Eve."""
    after_thanksgiving = day.month == 11 and day.weekday() == 4 and 23 <= day.day <= 29
    is_half_day = after_thanksgiving or (day.month, day.day) in ((7, 3), (12, 24))
    return time_of_day(13) if is_half_day else US.closes


def opened(one: Bar) -> Bar:
    return Bar(one.time, one.open, None, None, None, None)


def add_actions(batch: Batch, fetch: Callable[[Batch], None]) -> None:
    """Prices as traded can do without their splits only if they show none."""
    try:
        fetch(batch)
    except MarketDataError as error:
        (series,) = batch.prices
        if not batch.splits and (day := _day_of_jump(series.bars)):
            # Only the log names the jump, which may lie after the clock of whoever asked.
            log.info("%s jumps on %s in the prices of %s.", series.symbol, day, batch.source)
            raise MarketDataError(
                f"{batch.source} gave the prices of {series.symbol} without its splits, so they "
                f"were not stored. {error.message}"
            ) from error
        log.warning("The dividends of %s may be missing. %s", series.symbol, error.message)


def _day_of_jump(bars: Sequence[Bar]) -> date | None:
    for before, after in pairwise(bars):
        ratio = before.close / after.open if before.close and after.open else 1
        if max(ratio, 1 / ratio) > _SPLIT_JUMP:
            return after.time.date() if isinstance(after.time, datetime) else after.time
    return None


def _in_session(time: date | datetime) -> bool:
    return not isinstance(time, datetime) or US.opens <= time.time() < closing_bell(time)


def _hour_of(one: Bar) -> date | datetime:
    start = one.time
    assert isinstance(start, datetime)
    return start - (start - US.at(start.date(), US.opens)) % timedelta(hours=1)


def _joined(start: date | datetime, halves: list[Bar]) -> Bar:
    first, last = halves[0], halves[-1]
    return Bar(
        start,
        first.open if first.time == start else None,  # a later trade was not known at the start
        max(half.high or 0 for half in halves),
        min(half.low or 0 for half in halves),
        last.close,
        sum(half.volume or 0 for half in halves),
    )


def _end(time: date | datetime, timeframe: str) -> datetime:
    if timeframe == DAILY or not isinstance(time, datetime):
        return US.at(time, US.closes)
    ends = time + timedelta(seconds=TIMEFRAME_SECONDS[timeframe])
    return min(ends, US.at(time.date(), US.closes))
