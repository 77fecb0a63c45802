import math
import statistics

import numpy as np
import pytest

from glassdesk.trading.performance import measure

RETURNS = [0.10, -0.10, -0.05, 0.20]


def curve(returns):
    return 100 * np.cumprod([1, *(1 + r for r in returns)])


def test_measures_match_their_definitions():
    found = measure(curve(RETURNS), 12)
    assert found.total_return == pytest.approx(0.1286)
    assert found.annualised_return == pytest.approx(1.1286**3 - 1)
    assert found.volatility == pytest.approx(statistics.stdev(RETURNS) * math.sqrt(12))
    assert found.sharpe == pytest.approx(0.0375 * 12 / found.volatility)
    assert found.sortino == pytest.approx(0.0375 * 12 / math.sqrt(0.0125 / 4 * 12))
    assert found.max_drawdown == pytest.approx(1 - 0.9 * 0.95)


def test_alpha_and_beta_recover_a_planted_line():
    found = measure(curve([0.001 + 1.5 * r for r in RETURNS]), 252, curve(RETURNS))
    assert (found.alpha, found.beta) == pytest.approx((0.252, 1.5))


def test_a_loss_in_the_first_period_is_a_drawdown():
    assert measure(curve([-0.2, 0.5]), 252).max_drawdown == pytest.approx(0.2)


def test_what_cannot_be_computed_is_none():
    flat = measure(curve([0, 0, 0]), 252, curve([0.01, 0.01, 0.01]))
    assert (flat.volatility, flat.sharpe, flat.sortino, flat.beta) == (0, None, None, None)
    assert measure(curve([0.1]), 252).volatility is None
    assert measure(curve([0.1]), 525_600).annualised_return is None
    assert set(measure(curve([]), 252)) == {None}


def test_ruin_is_a_total_loss():
    found = measure(np.array([100.0, 0.0, 0.0]), 252)
    assert (found.total_return, found.annualised_return, found.max_drawdown) == (-1, -1, 1)
