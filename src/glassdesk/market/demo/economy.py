"""Macro series under FRED's ids, which is where the baskets look. The values are invented."""

import math
from collections.abc import Iterator
from datetime import date, timedelta
from random import Random

from glassdesk.core.records import Observation
from glassdesk.market.demo.companies import LAST_DAY
from glassdesk.market.demo.prices import CRASH_DAY, SESSIONS_A_YEAR, Move

_MONTHS = [date(year, month, 1) for year in range(2021, 2026) for month in range(1, 13)]


def observations(market: list[Move]) -> list[Observation]:
    return [o for o in (*_monthly(), *_daily(market)) if o.vintage and o.vintage <= LAST_DAY]


def _monthly() -> Iterator[Observation]:
    dice, prices = Random("economy"), 100.0
    for month in _MONTHS:
        slump = _slump(month)
        prices *= 1 + (0.028 - 0.012 * slump + dice.gauss(0, 0.006)) / 12
        jobless = 4.0 + 1.3 * slump + dice.gauss(0, 0.05)
        yield Observation("FEDFUNDS", month, _policy_rate(month), month + timedelta(32))
        yield Observation("UNRATE", month, round(jobless, 1), month + timedelta(36))
        yield Observation("CPIAUCSL", month, round(prices, 3), month + timedelta(43))
        if month.month % 3 == 1:
            growth = round(2.5 - 3.4 * slump + dice.gauss(0, 0.3), 1)
            yield Observation("A191RL1Q225SBEA", month, growth, month + timedelta(120))


def _daily(market: list[Move]) -> Iterator[Observation]:
    dice, variance, ten_year = Random("rates"), 0.12**2, 4.0
    for day, change, _ in market:
        # Falls frighten more than rises do.
        variance += 0.08 * (SESSIONS_A_YEAR * change**2 * (1.4 if change < 0 else 0.6) - variance)
        ten_year += 0.03 * (4.2 - 0.8 * _slump(day) - ten_year) + dice.gauss(0, 0.04)
        two_year = (ten_year + 2 * _policy_rate(day)) / 3
        yield Observation("VIXCLS", day, round(4 + 100 * math.sqrt(variance), 2), day)
        yield Observation("DGS10", day, round(ten_year, 2), day)
        yield Observation("T10Y2Y", day, round(ten_year - two_year, 2), day)


def _slump(day: date) -> float:
    """From 0 to 1 and back, in the year after the crash."""
    months = max((day - CRASH_DAY).days / 30, 0)
    return months / 3 * math.exp(1 - months / 3)


def _policy_rate(day: date) -> float:
    cuts = min(max((day - CRASH_DAY).days // 45 + 1, 0), 6)
    return 4.75 - 0.25 * cuts
