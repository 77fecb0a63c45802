"""The lab against backtesting.py and against bare CPython. Needs the `bench` extra.

    python -m benchmarks.lab [AAPL_CSV]

Times are CPU seconds, with those of the sandbox's process, and the best of three warm runs.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import talib

from benchmarks.targets import Targets
from glassdesk.lab.backtest import backtest
from glassdesk.lab.bars import Bars, read_bars
from glassdesk.lab.stress import stress_test
from glassdesk.lab.stress_config import StressConfig
from glassdesk.trading.simulator import Costs

ROOT = Path(__file__).parents[1]
SOURCE = (ROOT / "examples/strategies/mean_reversion.py").read_text("utf-8")
CAPITAL = 10_000
PIECES = 1e8  # of a share: backtesting.py trades whole units, and the lab eight decimals
SEEDS = itertools.count()  # a chart that exists is not drawn again, so every run gets its own


def cpu():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def best_of(*works, rounds=3):
    """They take turns, so that a busy spell of the machine falls on all of them."""
    spent = np.empty((rounds, len(works)))
    for turn, index in np.ndindex(spent.shape):
        began = cpu()
        works[index]()
        spent[turn, index] = cpu() - began
    return spent.min(axis=0)


def random_walk(count):
    steps = np.random.default_rng(1).normal(0, 0.002, count)
    close = 100 * np.exp(steps.cumsum())
    open_ = np.r_[100, close[:-1]]
    times = np.datetime64("1990-01-01T00:00") + np.arange(count) * np.timedelta64(1, "h")
    high, low = np.maximum(open_, close), np.minimum(open_, close)
    return Bars(times, open_, high, low, close, np.full(count, 1e6), "BTC-USD", "1h")


def on_candle():
    space = {}
    exec(SOURCE, space)
    return space["on_candle"]


def bare_loop(bars):
    closes, levels, step = bars.close.tolist(), talib.RSI(bars.close).tolist(), on_candle()

    def run():
        state, signals = {}, []
        for close, rsi in zip(closes, levels, strict=True):
            signals.append(step(close, rsi, state))

    return run


def peer(bars, pieces=1, commission=0.0005):
    """backtesting.py charges slippage on entries only, so both sides run without it."""
    import pandas as pd
    from backtesting import Backtest, Strategy

    step = on_candle()

    class Same(Strategy):
        def init(self):
            self.rsi, self.state = self.I(talib.RSI, self.data.Close), {}

        def next(self):
            signal = step(self.data.Close[-1], self.rsi[-1], self.state)
            if signal == "buy" and not self.position:
                self.buy()
            elif signal == "sell" and self.position:
                self.position.close()

    prices = {
        name: getattr(bars, name.lower()) / pieces for name in ("Open", "High", "Low", "Close")
    }
    frame = pd.DataFrame(prices, index=pd.DatetimeIndex(bars.times.astype("datetime64[ns]")))
    return Backtest(frame, Same, cash=CAPITAL, commission=commission).run


def agreement(targets, path):
    from glassdesk.core.clock import Clock
    from glassdesk.market.files.importer import import_files
    from glassdesk.market.view import MarketView
    from glassdesk.store.database import Store

    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "prices.db"))
        import_files(store, [path])
        bars = read_bars(MarketView(store, Clock.parse("2100-01-01")), "AAPL", count=2500)
        store.close()
    ours = backtest(SOURCE, bars, costs=Costs(Decimal("0.0005"), dividends=False))
    theirs = peer(bars, PIECES)()
    closed = theirs["_trades"]
    expected = [bar for pair in zip(closed.EntryBar, closed.ExitBar, strict=True) for bar in pair]
    expected += [trade.entry_bar for trade in theirs["_strategy"].trades]
    filled = [trade["bar"] for trade in ours.trades]
    targets.note(f"trades on {len(bars):,} AAPL bars", len(filled))
    differing = sum(a != b for a, b in itertools.zip_longest(filled, expected))
    targets.exactly("trades that differ from backtesting.py's", differing, 0)
    gap = abs(ours.account.equity[-1] - theirs["Equity Final [$]"])
    targets.at_most("difference in final equity", gap, 0.01, " USD")


def stress(folder, **settings):
    return lambda: stress_test(SOURCE, StressConfig(master_seed=next(SEEDS), **settings)).answer(
        folder
    )


def tested(bars):
    """The limit is on wall time, which a busy machine stretches."""
    return backtest(SOURCE, bars, time_limit=120).answer(brief=True)


def speed(targets, folder):
    bars, more = random_walk(100_000), random_walk(1_000_000)
    plain = stress(folder, recommend=False)
    plain()
    loop = bare_loop(bars)
    bare, without, tuned = best_of(lambda: [loop() for _ in range(10)], plain, stress(folder))
    targets.note("bare loop over 100,000 bars", bare / 10, " s")
    targets.note("stress test, 200 x 500, with its files and chart", without, " s")
    targets.at_most("  to the bare loop", without / (bare / 10), 30, "x")
    targets.at_most("  with recommendations, to without", tuned / without, 4, "x")
    (larger,) = best_of(stress(folder, recommend=False, scenarios=2000), rounds=1)
    targets.at_most("  ten times the scenarios", larger / without, 12, "x")
    ours, theirs = best_of(lambda: tested(bars), peer(bars))
    targets.note("backtest of 100,000 bars", ours, " s")
    targets.at_least("  as fast as backtesting.py", theirs / ours, 3, "x")
    small, large = best_of(
        lambda: [tested(bars) for _ in range(10)], lambda: tested(more), rounds=2
    )
    targets.at_most("  ten times the bars", large / (small / 10), 12, "x")


def print_peak(kind, size):
    """The megabytes that one run adds in this process, and those of the sandbox's. Linux only."""

    def peak(pid="self"):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    from glassdesk.lab.sandbox import Sandbox

    before, workers, leave = peak(), [], Sandbox.__exit__

    def measured(sandbox, *failure):
        with sandbox._pool.checkout() as session:
            workers.append(peak(session.worker_pid))
        leave(sandbox, *failure)

    Sandbox.__exit__ = measured
    if kind == "backtest":
        tested(random_walk(size))
    else:
        stress_test(SOURCE, StressConfig(scenarios=size // 500, recommend=False))
    print(peak() - before + max(workers))


def memory(targets):
    for kind in ("stress", "backtest"):
        small, large = (
            float(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))
            for size in (100_000, 1_000_000)
            for code in [f"from benchmarks.lab import *; print_peak({kind!r}, {size})"]
        )
        targets.note(f"{kind}: memory for 100,000 bars", small, " MB")
        targets.at_most("  ten times the bars", large / small, 12, "x")


if __name__ == "__main__":
    from tests.support.shared import shared

    warnings.simplefilter("ignore")
    targets = Targets()
    default = "data/prices/no-licence-stated/nasdaqcom_AAPL.csv"
    agreement(targets, Path(sys.argv[1]) if sys.argv[1:] else shared(default))
    with tempfile.TemporaryDirectory() as scratch:
        speed(targets, Path(scratch))
    if sys.platform == "linux":
        memory(targets)
    targets.finish()
