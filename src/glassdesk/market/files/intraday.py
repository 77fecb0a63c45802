"""Intraday bars. Each is placed by when its first and last trade can have happened."""

from datetime import time, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from glassdesk.core.clock import from_micros, to_micros, utc_now
from glassdesk.core.markets import CN, CRYPTO, OTHER, Market
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS
from glassdesk.core.symbols import market_of
from glassdesk.market.bar_arrays import DAY, HOUR, SECOND, Records, bells, wall_times
from glassdesk.market.files.reading import BadFile, Reading
from glassdesk.market.history import Integers

_TIMEFRAMES = {seconds * SECOND: name for name, seconds in TIMEFRAME_SECONDS.items()}


def zone_named(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise BadFile(
            f"Its time zone {name[:40]!r} is unknown. Write it like US/Eastern."
        ) from error


def timeframe_of(symbol: str, walls: Integers) -> str:
    """Daily, unless its days have several times. Then their usual distance is the bar's length."""
    times = np.sort(walls)
    gaps, same_day = np.diff(times), np.diff(times // DAY) == 0
    gaps, days = gaps[same_day & (gaps > 0)], np.count_nonzero(~same_day) + 1
    if 2 * len(gaps) < days:
        return DAILY
    lengths, counts = np.unique(gaps, return_counts=True)
    length = int(lengths[counts.argmax()])
    if np.count_nonzero(gaps < length) > 2 * days:  # more than the bells cut short: thin trading
        length = int(lengths[0])
    if length not in _TIMEFRAMES:
        raise BadFile(
            f"{symbol}'s rows are {length / SECOND / 60:g} minutes apart. Export daily bars, or "
            f"bars of {', '.join(TIMEFRAME_SECONDS)}."
        )
    return _TIMEFRAMES[length]


def placed(symbol: str, timeframe: str, bars: Records, reading: Reading) -> Records:
    """`bars` come oldest first, with the file's times as their starts."""
    market, length = market_of(symbol), TIMEFRAME_SECONDS[timeframe] * SECOND
    stamps = bars["starts"].copy()
    at_end = _stamped_at_end(market, stamps)
    reading.note(f"Each time is read as its bar's {'end' if at_end else 'start'}.")
    starts = stamps - length if at_end else stamps
    walls = wall_times(starts, market.zone)
    bars["day"], bars["starts"], bars["ends"] = walls // DAY, starts, starts + length
    opens, closes = bells(market, bars["day"])
    bars["ends"] = np.where(starts < closes, np.minimum(bars["ends"], closes), bars["ends"])
    outside = np.zeros(len(bars), bool)
    if market not in (CRYPTO, OTHER):
        bars["starts"] = np.maximum(starts, opens)
        if market.lunch:
            (stops, resumes), clock = map(_since_midnight, market.lunch), walls % DAY
            at_lunch = (stops <= clock) & (clock < resumes)
            if market is not CN:  # Hong Kong's break has moved, so a bar within it may be real
                at_lunch &= clock + length > resumes
            bars["starts"][at_lunch] += resumes - clock[at_lunch]
        outside = bars["starts"] >= np.minimum(bars["ends"], closes)
        # In a file with extended hours, the 09:00 bar's first trade came before the bell.
        bars["open"][(bars["starts"] > starts) & np.logical_or.accumulate(outside)] = np.nan
    future = stamps > to_micros(utc_now()) + HOUR
    for reason, left_out in (
        ("dated in the future", future),
        ("outside the regular session", outside & ~future),
    ):
        times = (from_micros(int(stamp)).astimezone(market.zone) for stamp in stamps[left_out])
        examples = (f"{symbol} at {time:%Y-%m-%d %H:%M}" for time in times)
        reading.skip_many(reason, np.count_nonzero(left_out), examples)
    bars = bars[~(outside | future)]
    last_of_its_start = np.diff(bars["starts"], append=2**62) > 0
    return bars if last_of_its_start.all() else bars[last_of_its_start]


def _stamped_at_end(market: Market, stamps: Integers) -> bool:
    """Chinese vendors stamp the end. Times that have the first bell but not the last do not."""
    if market is not CN:
        return False
    times = wall_times(stamps, market.zone) % DAY
    return _since_midnight(CN.closes) in times or _since_midnight(CN.opens) not in times


def _since_midnight(clock: time) -> int:
    return (clock.hour * 60 + clock.minute) * 60 * SECOND
