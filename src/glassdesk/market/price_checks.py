"""Compares closes across downloads and splits, to tell when two series cannot both be right."""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from glassdesk.market.bar_arrays import Records
from glassdesk.market.history import Floats, Integers, day_from_number, day_number

# Closes of one day may differ this much between vendors, and this much between known bases.
SAME_BASIS_TOLERANCE = 0.01
OTHER_BASIS_TOLERANCE = 0.25
# Where two files meet without overlapping, a move this large is taken for a change of basis.
SEAM_TOLERANCE, SEAM_DAYS = 0.8, 10
_SMALLEST_CLEAR_SPLIT = 1.2

Splits = Sequence[tuple[int, float]]  # ex-date as a day number, and ratio


class Close(NamedTuple):
    day: int
    price: float


class Closes(NamedTuple):
    bars: Records  # oldest first, each with a close
    through: date | None  # the splits up to this day are folded in


class Clash(NamedTuple):
    new: Close
    old: Close
    systematic: bool  # most of the shared days differ, not just a few


def find_clash(
    new: Closes, old: Closes, splits: Splits, tolerance: float, *, at_seams: bool
) -> Clash | None:
    """Compares closes as traded, so that a known split between two downloads is no clash."""
    ours, theirs = shared_starts(new.bars, old.bars)
    if not len(ours) and at_seams and len(new.bars):
        (ours, theirs), tolerance = _seams(new.bars, old.bars), SEAM_TOLERANCE
    days = np.minimum(new.bars["day"][ours], old.bars["day"][theirs])
    gaps = np.abs(np.log(_traded(new, ours, days, splits) / _traded(old, theirs, days, splits)))
    limit = math.log1p(tolerance)
    if gaps.max(initial=0) <= limit:
        return None
    worst = new.bars[ours[gaps.argmax()]], old.bars[theirs[gaps.argmax()]]
    first, second = (Close(int(bar["day"]), float(bar["close"])) for bar in worst)
    return Clash(first, second, systematic=bool(np.median(gaps) > limit))


def shared_starts(new: Records, old: Records) -> tuple[Integers, Integers]:
    """The places, in each, of the bars that both have."""
    if not len(old):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    places = np.searchsorted(old["starts"], new["starts"]).clip(max=len(old) - 1)
    ours = np.flatnonzero(old["starts"][places] == new["starts"])
    return ours, places[ours]


def day_of_split_jump(bars: Records, splits: Splits) -> date | None:
    """The first clear split across which the price moves by about the split's ratio."""
    for day, ratio in splits:
        first, at, last = np.searchsorted(bars["day"], [day - SEAM_DAYS, day, day + SEAM_DAYS])
        if first < at < last and abs(math.log(ratio)) > math.log(_SMALLEST_CLEAR_SPLIT):
            move = math.log(bars["close"][at - 1] / bars["close"][at])
            if abs(move - math.log(ratio)) < abs(move):
                return day_from_number(day)
    return None


def ratio_between(splits: Splits, after: int, through: int) -> float:
    return math.prod(ratio for ex_day, ratio in splits if after < ex_day <= through)


def _seams(new: Records, old: Records) -> tuple[Integers, Integers]:
    first, last = new[0], new[-1]
    before = (old["starts"] < first["starts"]) & (first["day"] - old["day"] <= SEAM_DAYS)
    after = (old["starts"] > last["starts"]) & (old["day"] - last["day"] <= SEAM_DAYS)
    pairs = [(0, at) for at in np.flatnonzero(before)[-1:]]
    pairs += [(len(new) - 1, at) for at in np.flatnonzero(after)[:1]]
    ours, theirs = np.array(pairs, np.int64).reshape(-1, 2).T
    return ours, theirs


def _traded(closes: Closes, places: Integers, days: Integers, splits: Splits) -> Floats:
    """The closes for one share as shares stood on `days`."""
    prices: Floats = closes.bars["close"][places]
    through = day_number(closes.through) if closes.through else closes.bars["day"][places]
    for ex_day, ratio in splits:
        prices[(days < ex_day) & (ex_day <= through)] *= ratio
    return prices
