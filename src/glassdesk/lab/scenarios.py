"""Runs a strategy through synthetic scenarios."""

from dataclasses import replace

import numpy as np

from glassdesk.lab.fills import Account, trade
from glassdesk.lab.sandbox import Loaded, OutOfTime, Sandbox, Target
from glassdesk.lab.strategy import BacktestError
from glassdesk.lab.stress_config import StressConfig, StressTestError
from glassdesk.lab.synthetic import Scenario
from glassdesk.market.history import Floats
from glassdesk.trading.simulator import STANDARD_COSTS

COSTS = replace(STANDARD_COSTS, volume_cap=None)  # the volume is invented
TAIL = 0.05


class TooShort(StressTestError):
    """The scenario ends before the strategy's first call."""


def play(
    sandbox: Sandbox, loaded: Loaded, markets: list[Scenario], config: StressConfig
) -> list[Account]:
    """All signals, then all fills: taking turns with the sandbox empties the CPU's cache."""
    plans = [_targets(sandbox, loaded, market) for market in markets]
    return [
        trade(market.bars, targets, config.initial_capital, COSTS)
        for market, targets in zip(markets, plans, strict=True)
    ]


def _targets(sandbox: Sandbox, loaded: Loaded, market: Scenario) -> list[Target]:
    try:
        signals = sandbox.run(loaded, market.bars)
    except OutOfTime:
        raise
    except BacktestError as error:
        message = f"In the scenario with seed {market.seed}: {error.message}"
        raise BacktestError(message, **error.data, seed=market.seed) from None
    if signals.first >= len(market.bars) - 1:
        raise TooShort(
            f"A length of {len(market.bars)} is too short for the strategy's indicators. Raise it."
        )
    return signals.targets


def tail_loss(returns: Floats) -> float:
    """The mean loss of the worst twentieth. It is negative if even they gained."""
    return -float(np.sort(returns)[: max(round(len(returns) * TAIL), 1)].mean())
