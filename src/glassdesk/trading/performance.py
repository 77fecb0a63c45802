"""Measures of an equity curve, whose first value is the opening equity.

Returns are fractions, and the risk-free rate is zero. What a curve cannot tell is None.
"""

import math
from typing import NamedTuple

import numpy as np

from glassdesk.market.history import Floats

_NOISE = 1e-12  # a spread this small is rounding, and no ratio may be divided by it


class Performance(NamedTuple):
    total_return: float | None
    annualised_return: float | None
    volatility: float | None
    sharpe: float | None
    sortino: float | None
    max_drawdown: float | None  # the size of the deepest fall, so never negative
    alpha: float | None  # a year
    beta: float | None


def measure(equity: Floats, periods_a_year: float, benchmark: Floats | None = None) -> Performance:
    """`benchmark` is a curve over the same periods."""
    if len(equity) < 2 or equity[0] <= 0 or not np.isfinite(equity).all():
        return Performance(None, None, None, None, None, None, None, None)
    returns = period_returns(equity)
    growth = float(equity[-1] / equity[0])
    spread = float(returns.std(ddof=1)) if len(returns) > 1 else None
    downside = math.sqrt(np.mean(np.minimum(returns, 0) ** 2)) if len(returns) > 1 else None
    scale = math.sqrt(periods_a_year)
    alpha, beta = _alpha_and_beta(returns, benchmark, periods_a_year)
    return Performance(
        total_return=growth - 1,
        annualised_return=_annualised(growth, periods_a_year / len(returns)),
        volatility=None if spread is None else spread * scale,
        sharpe=_ratio(float(returns.mean()) * scale, spread),
        sortino=_ratio(float(returns.mean()) * scale, downside),
        max_drawdown=float(drawdowns(equity).max()),
        alpha=alpha,
        beta=beta,
    )


def period_returns(equity: Floats) -> Floats:
    """An account with nothing left earns nothing."""
    before = equity[:-1]
    return np.divide(np.diff(equity), before, out=np.zeros(len(before)), where=before > 0)


def drawdowns(equity: Floats) -> Floats:
    """How far each value lies below the highest so far."""
    return 1 - equity / np.maximum.accumulate(equity)


def _annualised(growth: float, times_a_year: float) -> float | None:
    try:
        return math.pow(growth, times_a_year) - 1 if growth >= 0 else None
    except OverflowError:
        return None


def _ratio(mean: float, risk: float | None) -> float | None:
    return mean / risk if risk is not None and risk > _NOISE else None


def _alpha_and_beta(
    returns: Floats, benchmark: Floats | None, periods_a_year: float
) -> tuple[float | None, float | None]:
    """A least-squares line, which two points would always fit."""
    if benchmark is None or len(returns) < 3 or not np.isfinite(benchmark).all():
        return None, None
    market = period_returns(benchmark)
    if market.std() <= _NOISE:
        return None, None
    beta = float(np.cov(returns, market)[0, 1] / market.var(ddof=1))
    return float(returns.mean() - beta * market.mean()) * periods_a_year, beta
