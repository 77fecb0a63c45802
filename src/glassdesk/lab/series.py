"""The lab's results as series of a size that a browser can draw."""

from typing import Any

import numpy as np

from glassdesk.lab.answers import BacktestAnswer
from glassdesk.lab.bars import Bars
from glassdesk.lab.stress import StressTest

MOST_POINTS, MOST_MARKS, FAN_POINTS = 2600, 400, 250


def backtest_series(answer: BacktestAnswer, bars: Bars) -> dict[str, Any]:
    """The newest candles and their trades, per share of the last bar, and the whole curve."""
    scale = bars.shares_per_first / bars.shares_per_first[-1]
    shown = list(range(len(bars))[-MOST_POINTS:])
    dates = bars.labels(shown)
    scales = dict(zip(dates, scale[shown].tolist(), strict=True))
    names = ("open", "high", "low", "close")
    prices = np.column_stack([getattr(bars, name) * scale for name in names])[shown].round(6)
    trades = [trade for trade in answer["trades_log"] if trade["date"] in scales][-MOST_MARKS:]
    curve = answer["equity_curve"]
    return {
        "candles": [
            {"date": day, **dict(zip(names, row, strict=True))}
            for day, row in zip(dates, prices.tolist(), strict=True)
        ],
        "marks": [
            {"date": t["date"], "side": t["side"], "price": t["price"] * scales[t["date"]]}
            for t in trades
        ],
        "split_adjusted": bool(scale[0] != 1),
        "equity_curve": [curve[index] for index in _spread(len(curve), MOST_POINTS)],
    }


def fan(test: StressTest) -> dict[str, Any]:
    """Percentiles of the return so far, as fractions, and the path of the worst scenario."""
    bars = _spread(test.equity.shape[1], FAN_POINTS)
    returns = test.equity[:, bars] / test.equity[:, :1] - 1
    worst = test.worst_account.equity
    levels = {f"p{n}": np.percentile(returns, n, axis=0) for n in (5, 25, 50, 75, 95)}
    paths = levels | {"worst": worst[bars] / worst[0] - 1}
    return {"bars": bars, **{name: path.round(5).tolist() for name, path in paths.items()}}


def _spread(count: int, most: int) -> list[int]:
    """At even steps, and the last."""
    return [*range(0, count - 1, -(-count // most)), count - 1]
