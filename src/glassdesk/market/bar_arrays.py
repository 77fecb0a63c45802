"""Bars as arrays, stamped with when they were known. A missing figure is NaN."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glassdesk.core.clock import from_micros, to_micros
from glassdesk.core.markets import Market
from glassdesk.core.records import TIMEFRAME_SECONDS, PriceSeries
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import Calendar, calendar_of
from glassdesk.market.history import Integers, day_from_number, day_number

MICROSECOND = timedelta(microseconds=1)
SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
WALL_EPOCH = from_micros(0).replace(tzinfo=None)

PRICES = ("open", "high", "low", "close")
FIGURES = (*PRICES, "volume")
BAR = [("starts", "i8"), ("ends", "i8"), ("day", "i4"), *((name, "f8") for name in FIGURES)]
Records = NDArray[Any]  # an array with named fields


@dataclass(kw_only=True)
class PackedSeries(PriceSeries):
    """A series from a file. Its bars wait outside memory, so `bars` is empty."""

    load: Callable[[], Records]  # as BAR, oldest first
    count: int
    first: date
    last: date


def stamped(series: PriceSeries) -> Records:
    """Oldest first. Of two bars with one start, the later one counts."""
    if isinstance(series, PackedSeries):
        return series.load()
    market = market_of(series.symbol)
    calendar, rows = calendar_of(market), {}
    for time, *figures in series.bars:
        day = day_number(market.day_of(time) if isinstance(time, datetime) else time)
        starts, closes = _bells(calendar, day)
        ends = closes
        if isinstance(time, datetime):
            starts = to_micros(time)
            ends = starts + TIMEFRAME_SECONDS[series.timeframe] * SECOND
            ends = min(ends, closes) if starts < closes else ends
            if market.lunch and calendar.lunch_began(time):
                resumes = to_micros(market.at(day_from_number(day), market.lunch[1]))
                starts = resumes if resumes < ends else starts  # its open is the afternoon's
        rows[starts] = (starts, ends, day, *figures)
    return np.array([rows[starts] for starts in sorted(rows)], BAR)


def bells(market: Market, days: Integers) -> tuple[Integers, Integers]:
    """When trading opens and closes on each of the days."""
    calendar = calendar_of(market)
    distinct, places = np.unique(days, return_inverse=True)
    hours = np.array([_bells(calendar, day) for day in distinct.tolist()], np.int64).reshape(-1, 2)
    return hours[places, 0], hours[places, 1]


def wall_times(instants: Integers, zone: tzinfo) -> Integers:
    """What a clock in `zone` shows, as microseconds since it showed 1970."""
    return instants + _offsets(instants, lambda at: from_micros(at).astimezone(zone))


def instants_of(walls: Integers, zone: tzinfo) -> Integers:
    return walls - _offsets(walls, lambda at: (WALL_EPOCH + at * MICROSECOND).replace(tzinfo=zone))


def _offsets(times: Integers, in_zone: Callable[[int], datetime]) -> Integers:
    hours, places = np.unique(times // HOUR, return_inverse=True)
    offsets = [in_zone(hour * HOUR).utcoffset() or timedelta() for hour in hours.tolist()]
    return np.array([offset // MICROSECOND for offset in offsets], np.int64)[places]


@lru_cache(maxsize=2**16)
def _bells(calendar: Calendar, day: int) -> tuple[int, int]:
    hours = calendar.hours(day_from_number(day))
    return to_micros(hours.opens), to_micros(hours.closes)
