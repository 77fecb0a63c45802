import numpy as np
import pytest

from glassdesk.lab.backtest import backtest
from glassdesk.lab.bars import Action, Bars
from glassdesk.lab.series import backtest_series
from glassdesk.lab.starters import STARTERS
from glassdesk.tools.lab_runs import drawn_stress_test
from glassdesk.trading.simulator import Costs


@pytest.mark.parametrize("name", STARTERS)
def test_a_starter_trades_and_its_fan_ends_at_the_summary(name):
    settings = {"scenarios": 5, "length": 301, "recommend": False}
    answer = drawn_stress_test(STARTERS[name], settings)
    fan, spread = answer["fan"], answer["summary"]["return_pct"]
    assert answer["summary"]["mean_trades"] > 1
    assert (fan["bars"][0], fan["bars"][-1]) == (0, 300)
    ends = [100 * fan[path][-1] for path in ("worst", "p50", "p95")]
    assert ends == pytest.approx([spread["min"], spread["p50"], spread["p95"]], abs=0.002)


def test_trades_before_a_split_lie_on_their_candles():
    prices = np.array([400.0, 404, 408, 103, 104])
    days = np.arange("2025-03-03", "2025-03-08", dtype="datetime64[D]")
    bars = Bars(days, *[prices] * 4, np.full(5, 1e9), "ABC", actions=[Action(3, "split", 4)])
    source = "def on_bar(bar, state):\n    return 1 if bar.index < 3 else 0"
    series = backtest_series(backtest(source, bars, costs=Costs()).answer(), bars)
    assert [candle["open"] for candle in series["candles"]] == [100, 101, 102, 103, 104]
    assert series["marks"] == [
        {"date": "2025-03-04", "side": "buy", "price": 101},
        {"date": "2025-03-07", "side": "sell", "price": 104},
    ]
