"""Daily prices: one market factor, each company's own noise, and jumps on its news."""

import math
from collections.abc import Sequence
from datetime import date
from itertools import accumulate
from random import Random
from statistics import fmean
from typing import NamedTuple

from glassdesk.core.records import Bar, Dividend
from glassdesk.market.demo.companies import FIRST_DAY, TURN, Company
from glassdesk.market.demo.quarters import Quarter

SESSIONS_A_YEAR = 252
CRASH_DAY = date(2024, 9, 16)
_CRASH = (-0.031, -0.048, 0.012, -0.072, -0.055, 0.026, -0.041, -0.022)
_RECOVERY_SESSIONS, _RECOVERED = 70, 0.75
# One company falls on the last three days, steeply enough for the guard to refuse a buy.
SHOCKS = {
    "MIRELLO": {date(2025, 12, 29): -0.17, date(2025, 12, 30): -0.07, date(2025, 12, 31): -0.05}
}
_MARKET_DRIFT, _MARKET_VOLATILITY = 0.11, 0.12
_INDEX_CLOSE, _INDEX_VOLUME = 480.0, 6e7


class Move(NamedTuple):
    day: date
    change: float  # the logarithm of close over previous close
    at_open: float = 0.0  # the part that came as news before the open


def market_moves(days: Sequence[date]) -> list[Move]:
    changes = _noise(Random("market"), days, _MARKET_VOLATILITY)
    crash = days.index(CRASH_DAY)
    bottom = crash + len(_CRASH)
    changes[crash:bottom] = _CRASH
    for offset in range(_RECOVERY_SESSIONS):
        unrest = 1 + 1.5 * (1 - offset / _RECOVERY_SESSIONS) ** 2
        rebound = -sum(_CRASH) * _RECOVERED / _RECOVERY_SESSIONS
        changes[bottom + offset] = changes[bottom + offset] * unrest + rebound
    drift = _MARKET_DRIFT / SESSIONS_A_YEAR
    return [Move(day, change + drift) for day, change in zip(days, changes, strict=True)]


def company_moves(company: Company, quarters: list[Quarter], market: list[Move]) -> list[Move]:
    jumps = {q.reported: 0.1 * company.own_volatility * q.surprise for q in quarters}
    jumps |= SHOCKS.get(company.symbol, {})
    noise = _noise(company.dice("moves"), [move.day for move in market], company.own_volatility)
    moves = []
    for (day, common, _), own in zip(market, noise, strict=True):
        outlook = company.outlook_on(day)
        drift = 0.4 * company.growth - 0.04 + (0.12 if outlook > 0 else 0.35) * outlook
        jump = jumps.get(day, 0.0)
        # On a day with news, the news decides the direction.
        ordinary = (company.beta * common + own + drift / SESSIONS_A_YEAR) * (0.3 if jump else 1)
        moves.append(Move(day, ordinary + jump, jump))
    return moves


def index_bars(market: list[Move]) -> list[Bar]:
    return _bars(Random("index"), market, _INDEX_CLOSE, _INDEX_VOLUME, _MARKET_VOLATILITY)


def traded_bars(company: Company, quarters: list[Quarter], moves: list[Move]) -> list[Bar]:
    volume = quarters[-1].shares * 0.005
    volatility = math.hypot(company.own_volatility, company.beta * _MARKET_VOLATILITY)
    paid = {quarter.ex_dividend: quarter.dividend / company.price for quarter in quarters}
    moves = [Move(d, change - paid.get(d, 0), gap - paid.get(d, 0)) for d, change, gap in moves]
    splits = [company.split_after(move.day) for move in moves]
    return _bars(company.dice("bars"), moves, company.price, volume, volatility, splits)


def dividends(company: Company, quarters: list[Quarter]) -> list[Dividend]:
    return [
        Dividend(company.symbol, day, round(quarter.dividend * company.split_after(day), 2))
        for quarter in quarters
        if quarter.dividend and (day := quarter.ex_dividend) >= FIRST_DAY
    ]


def _noise(dice: Random, days: Sequence[date], volatility: float) -> list[float]:
    """It sums to nothing before the turn and in each half-year after, so the outlook shows."""
    noise: list[float] = []
    parts = [0 if day < TURN else 1 + (day.month > 6) for day in days]
    for part in sorted(set(parts)):
        drawn = [dice.gauss(0, volatility / SESSIONS_A_YEAR**0.5) for _ in range(parts.count(part))]
        mean = fmean(drawn)
        noise += [value - mean for value in drawn]
    return noise


def _bars(
    dice: Random,
    moves: list[Move],
    last_close: float,
    usual_volume: float,
    volatility: float,
    splits: Sequence[float] = (),
) -> list[Bar]:
    daily = volatility / SESSIONS_A_YEAR**0.5
    levels = list(accumulate(move.change for move in moves))
    bars = []
    for move, level, split in zip(moves, levels, splits or [1.0] * len(moves), strict=True):
        close = last_close * split * math.exp(level - levels[-1])
        open_ = close * math.exp(-0.75 * (move.change - move.at_open))
        high = max(open_, close) * (1 + 0.7 * daily * dice.random())
        low = min(open_, close) * (1 - 0.7 * daily * dice.random())
        activity = (0.7 + 0.4 * abs(move.change) / daily) * dice.uniform(0.8, 1.2)
        volume = round(usual_volume * activity / split, -2)
        bars.append(
            Bar(move.day, round(open_, 2), round(high, 2), round(low, 2), round(close, 2), volume)
        )
    return bars
