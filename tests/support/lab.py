"""Small strategies and bars for the lab."""

from pathlib import Path

import numpy as np

from glassdesk.lab.bars import Bars
from glassdesk.lab.sandbox import Sandbox
from glassdesk.lab.strategy import Strategy

EXAMPLES = Path(__file__).parents[2] / "examples" / "strategies"
MEAN_REVERSION = (EXAMPLES / "mean_reversion.py").read_text("utf-8")
CANDLE, BAR = "def on_candle(close, rsi, state):\n", "def on_bar(bar, state):\n"


def bars_of(closes, opens=None, volume=1e6, **more):
    close = np.array(closes, float)
    open_ = close if opens is None else np.array(opens, float)
    times = np.datetime64("2025-01-01") + np.arange(len(close))
    return Bars(
        times, open_, close * 1.01, close * 0.99, close, np.full(len(close), volume), **more
    )


def walk(count, seed=0):
    return 100 * np.exp(np.random.default_rng(seed).normal(0, 0.02, count).cumsum())


def signals_of(source, bars, time_limit=10):
    with Sandbox(time_limit) as sandbox:
        return sandbox.run(sandbox.load(Strategy(source)), bars)
