"""Columns of dates and times as arrays. Days and times of day recur, so each is parsed once."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import chain, repeat
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from glassdesk.market.bar_arrays import DAY, MICROSECOND, WALL_EPOCH, Records
from glassdesk.market.files.dates import DateColumn, OrderNeeded, parse_moment
from glassdesk.market.files.numbers import MISSING
from glassdesk.market.files.reading import DateOrder
from glassdesk.market.history import Integers, day_number

# In place of a zone's offset from UTC, in microseconds:
NO_ZONE, NO_TIME, UNREADABLE = 2**40, 2**41, 2**42

_DAY_AND_CLOCK = re.compile(r"\s*(\S{6,10})[ T](\d\d?:\d\d[\d:.+-]*(?:Z| ?[AP]M)?)\s*")
_BARE_CLOCK = re.compile(r"(\d\d?)(\d\d)|(\d\d?)(\d\d)(\d\d)")


def read_stamps(
    dates: DateColumn, days: Sequence[str], clocks: Sequence[str] | None
) -> tuple[Integers, Integers]:
    """The times as written, in microseconds since 1970, and their offsets."""
    whole = days
    if clocks is None and ":" in days[0]:
        parts = list(map(_DAY_AND_CLOCK.fullmatch, days))
        clocks = [found[2] if found else "" for found in parts]
        days = [found[1] if found else day for found, day in zip(parts, days, strict=True)]
    walls, offsets = _stamps_of(dates, days).T
    if clocks is not None:
        times, zones = each_distinct(clocks, _time_of_day).T
        timed = (offsets != UNREADABLE) & (walls % DAY == 0) & (zones != NO_TIME)
        walls, offsets = walls + times * timed, np.where(timed, zones, offsets)
    if days is not whole:  # what cannot be read in two halves may still be read whole
        for at in np.flatnonzero(offsets == UNREADABLE).tolist():
            walls[at], offsets[at] = _stamp(dates.parse(whole[at].strip()))
    return walls, offsets


def _stamps_of(dates: DateColumn, cells: Sequence[str]) -> Records:
    try:
        numbers = chain.from_iterable(map(_stamp_in_order, cells, repeat(dates.order)))
        return np.fromiter(numbers, np.int64, 2 * len(cells)).reshape(-1, 2)
    except OrderNeeded:
        dates.settle_order()
        return _stamps_of(dates, cells)


@lru_cache(maxsize=2**15)  # the files of a folder share their days
def _stamp_in_order(text: str, order: DateOrder | None) -> tuple[int, int]:
    return _stamp(parse_moment(text.strip(), order))


def each_distinct(cells: Sequence[str], convert: Callable[[str], Any]) -> Records:
    places = {text: at for at, text in enumerate(dict.fromkeys(cells))}
    values = np.array([convert(text.strip()) for text in places])
    return values[np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))]


def is_readable_clock(text: str) -> bool:
    return _time_of_day(text)[1] != UNREADABLE


@lru_cache(maxsize=2**12)
def _time_of_day(clock: str) -> tuple[int, int]:
    if clock.casefold() in MISSING:
        return 0, NO_TIME
    if digits := _BARE_CLOCK.fullmatch(clock.zfill(4)):  # 930 or 093000
        clock = ":".join(filter(None, digits.groups()))
    moment = parse_moment(f"1970-01-01 {clock}", None)
    if isinstance(moment, datetime) and isinstance(moment.tzinfo, ZoneInfo):
        return 0, UNREADABLE  # the offset of "ET" depends on the day
    return _stamp(moment)


def _stamp(moment: date | None) -> tuple[int, int]:
    if moment is None:
        return 0, UNREADABLE
    if not isinstance(moment, datetime):
        return day_number(moment) * DAY, NO_TIME
    offset = moment.utcoffset()
    wall = (moment.replace(tzinfo=None) - WALL_EPOCH) // MICROSECOND
    return wall, NO_ZONE if offset is None else offset // MICROSECOND
