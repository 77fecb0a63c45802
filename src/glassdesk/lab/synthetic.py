"""A seeded, invented market: spells of 20 to 80 bars, each in one regime."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS
from glassdesk.lab.bars import Bars
from glassdesk.lab.stress_config import StressConfig
from glassdesk.market.history import Integers

REGIMES = ("trending_up", "trending_down", "ranging", "volatile", "black_swan", "parabolic")
_UP, _DOWN, _RANGING, _VOLATILE, _CRASH, _BLOW_OFF = range(len(REGIMES))
_ORDINARY = np.array([_UP, _DOWN, _RANGING, _RANGING, _VOLATILE])
_VOLATILITY = np.array([1.0, 1.0, 0.8, 2.5, 3.0, 1.5])  # times base_vol
_DRIFT = np.array([0.15, -0.15, 0, 0, 0, 0])  # a bar, times base_vol
_SHORTEST, _LONGEST = 20, 80
_CRASH_BARS = np.r_[0.6, np.full(4, 0.1), np.zeros(_LONGEST)]  # most of it is an opening gap
_TOP = 0.8  # how far into its spell a blow-off peaks
# While ranging, each bar gives back a tenth of what is left of every earlier move.
_PULL = np.r_[0.0, -0.1 * 0.9 ** np.arange(60)]
_FURTHEST = np.log(1e6)  # a price stays within this factor of the first
_SECONDS = {**TIMEFRAME_SECONDS, "4h": 14_400, DAILY: 86_400}
_SEEDS = 2**31


class Scenario(NamedTuple):
    seed: int
    bars: Bars
    regimes: Integers  # for each bar, a place in REGIMES
    crashes: int
    blow_offs: int


def seeds_of(master_seed: int, count: int, *, fresh: bool = False) -> list[int]:
    """Fresh seeds come from a range of their own. A longer list begins with the shorter."""
    drawn = np.random.default_rng([master_seed, fresh]).integers(_SEEDS, size=count)
    return [int(seed) + fresh * _SEEDS for seed in drawn]


def periods_a_year(config: StressConfig) -> float:
    """This market never closes."""
    return 365 * 86_400 / _SECONDS[config.timeframe]


def scenario(seed: int, config: StressConfig) -> Scenario:
    dice, length = np.random.default_rng(seed), config.length
    span, crash, blow_off, ordinary, size = dice.random((5, length // _SHORTEST + 1))
    lengths = (_SHORTEST + span * (_LONGEST - _SHORTEST + 1)).astype(np.int64)
    kinds = _ORDINARY[(ordinary * len(_ORDINARY)).astype(np.int64)]
    kinds[blow_off < config.parabolic_prob] = _BLOW_OFF
    kinds[crash < config.black_swan_prob] = _CRASH
    spell = np.arange(len(lengths)).repeat(lengths)[:length]
    regimes, kinds = kinds[spell], kinds[: spell[-1] + 1]

    volatility = _VOLATILITY[regimes] * config.base_vol
    shock, gap, above, below, activity = dice.standard_normal((5, length))
    moves, gaps = shock * volatility, gap * volatility * 0.1
    ranging = regimes == _RANGING
    moves += np.convolve(moves * ranging, _PULL)[:length] * ranging
    moves += _DRIFT[regimes] * config.base_vol
    starts = lengths.cumsum() - lengths
    for each in np.flatnonzero(kinds >= _CRASH):
        start, shape = starts[each], _event(kinds[each], lengths[each], size[each])
        moves[start : start + len(shape)] += shape[: length - start]
        gaps[start] += shape[0]
    moves[0] = gaps[0] = 0

    level = moves.cumsum()
    levels = np.clip([level, level - moves + gaps], -_FURTHEST, _FURTHEST)
    close, open_ = config.start_price * np.exp(levels)
    bars = Bars(
        _times(length, config.timeframe),
        open_,
        np.maximum(open_, close) * np.exp(np.abs(above) * volatility / 2),
        np.minimum(open_, close) * np.exp(-np.abs(below) * volatility / 2),
        close,
        np.rint(1e6 * np.exp(0.3 * activity) * (0.5 + np.abs(moves) / config.base_vol / 2)),
        timeframe=config.timeframe,
    )
    counts = np.bincount(kinds, minlength=len(REGIMES))
    return Scenario(seed, bars, regimes, int(counts[_CRASH]), int(counts[_BLOW_OFF]))


def _event(kind: int, bars: int, size: float) -> NDArray[np.float64]:
    """Log returns. A crash takes 15 to 40%. A blow-off adds 40 to 120% and gives it all back."""
    if kind == _CRASH:
        return np.asarray(np.log(0.85 - 0.25 * size) * _CRASH_BARS[:bars])
    phase = np.linspace(0, 1, bars + 1)
    height = np.where(phase <= _TOP, (phase / _TOP) ** 3, ((1 - phase) / (1 - _TOP)) ** 2)
    return np.asarray(np.log(1.4 + 0.8 * size) * np.diff(height))


@lru_cache(maxsize=4)
def _times(length: int, timeframe: str) -> NDArray[np.datetime64]:
    steps = np.arange(length) * np.timedelta64(_SECONDS[timeframe], "s")
    return np.asarray(np.datetime64("2000-01-01") + steps)
