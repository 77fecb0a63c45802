"""Compares closes across downloads and splits, to tell when two series cannot both be right."""

import math
from collections.abc import Sequence
from datetime import date
from statistics import median
from typing import NamedTuple

from glassdesk.market.history import day_from_number, day_number

# Closes of one day may differ this much between vendors, and this much between known bases.
SAME_BASIS_TOLERANCE = 0.01
OTHER_BASIS_TOLERANCE = 0.25
# Where two files meet without overlapping, a move this large is taken for a change of basis.
SEAM_TOLERANCE, SEAM_DAYS = 0.8, 10
_SMALLEST_CLEAR_SPLIT = 1.2

Splits = Sequence[tuple[int, float]]  # ex-date as a day number, and ratio


class Close(NamedTuple):
    starts: int
    day: int
    price: float


class Closes(NamedTuple):
    bars: list[Close]  # oldest first
    through: date | None  # the splits up to this day are folded in


class Clash(NamedTuple):
    new: Close
    old: Close
    systematic: bool  # most of the shared days differ, not just a few


def find_clash(
    new: Closes, old: Closes, splits: Splits, tolerance: float, *, at_seams: bool
) -> Clash | None:
    """Compares closes as traded, so that a known split between two downloads is no clash."""
    by_start = {bar.starts: bar for bar in old.bars}
    pairs = [(bar, by_start[bar.starts]) for bar in new.bars if bar.starts in by_start]
    if not pairs and at_seams and new.bars:
        pairs, tolerance = _seams(new.bars, old.bars), SEAM_TOLERANCE
    gaps = []
    for ours, theirs in pairs:
        day = min(ours.day, theirs.day)
        ratio = _traded(ours, new.through, day, splits) / _traded(theirs, old.through, day, splits)
        gaps.append(abs(math.log(ratio)))
    limit = math.log1p(tolerance)
    if max(gaps, default=0) <= limit:
        return None
    return Clash(*pairs[gaps.index(max(gaps))], systematic=median(gaps) > limit)


def day_of_split_jump(closes: Sequence[Close], splits: Splits) -> date | None:
    """The first clear split across which the price moves by about the split's ratio."""
    for day, ratio in splits:
        before = [bar.price for bar in closes if day - SEAM_DAYS <= bar.day < day]
        after = [bar.price for bar in closes if day <= bar.day < day + SEAM_DAYS]
        if before and after and abs(math.log(ratio)) > math.log(_SMALLEST_CLEAR_SPLIT):
            move = math.log(before[-1] / after[0])
            if abs(move - math.log(ratio)) < abs(move):
                return day_from_number(day)
    return None


def ratio_between(splits: Splits, after: int, through: int) -> float:
    return math.prod(ratio for ex_day, ratio in splits if after < ex_day <= through)


def _seams(new: list[Close], old: list[Close]) -> list[tuple[Close, Close]]:
    first, last = new[0], new[-1]
    before = [bar for bar in old if bar.starts < first.starts and first.day - bar.day <= SEAM_DAYS]
    after = [bar for bar in old if bar.starts > last.starts and bar.day - last.day <= SEAM_DAYS]
    return [(first, bar) for bar in before[-1:]] + [(last, bar) for bar in after[:1]]


def _traded(bar: Close, through: date | None, day: int, splits: Splits) -> float:
    """The close for one share as shares stood on `day`."""
    return bar.price * ratio_between(splits, day, day_number(through) if through else bar.day)
