import math
from datetime import date
from itertools import pairwise
from statistics import linear_regression, stdev

import pytest

from glassdesk.core.records import Observation
from glassdesk.market.baskets.volatility import volatility
from tests.support.signals import DAY, made_bars, real_bars, series, view_of


def test_apple_against_a_benchmark_with_days_missing(store):
    apple = real_bars("AAPL")
    qqq = [bar for number, bar in enumerate(real_bars("QQQ")) if number % 9]
    ended = made_bars(range(300, 400), last=date(2024, 12, 31))
    basket = volatility(view_of(store, prices=series(AAPL=apple, QQQ=qqq, SPY=ended)), "AAPL")

    year = {bar.time: bar.close for bar in apple if date(2024, 5, 31) <= bar.time <= DAY}
    both = [(bar.close, year[bar.time]) for bar in qqq if bar.time in year]
    returns = [[b / a - 1 for a, b in pairwise(closes)] for closes in zip(*both, strict=True)]
    assert basket["beta"].value == pytest.approx(linear_regression(*returns).slope)
    assert basket["beta"].parts == {"benchmark": "QQQ", "sample_size": len(both) - 1}

    closes = list(year.values())
    daily = stdev(math.log(b / a) for a, b in pairwise(closes[-31:]))
    assert basket["historical_volatility"].value == pytest.approx(daily * math.sqrt(252))
    worst = min(close / max(closes[: n + 1]) - 1 for n, close in enumerate(closes))
    assert basket["max_drawdown_1y"].value == pytest.approx(worst)


def test_thin_data_is_missing_with_the_reason(store):
    view = view_of(store, prices=series(NEW=made_bars(range(10, 40)), OLD=made_bars(range(10, 99))))
    assert not any(fact.known for fact in volatility(view, "NEW").values())
    assert "No benchmark (SPY, ^GSPC, QQQ)" in volatility(view, "OLD")["beta"].reason
    assert "No prices" in volatility(view, "NONE")["beta"].reason


@pytest.mark.parametrize(
    ("symbol", "as_of", "vix"),
    [
        ("AAPL", "2025-06-02", 18.0),
        ("0700.HK", "2025-06-02", 17.0),  # New York had not closed when that day ended in Asia
        ("AAPL", "2025-06-04", 19.0),
        ("AAPL", "2025-06-20", None),
    ],
)
def test_vix_is_the_fresher_of_two_sources(store, symbol, as_of, vix):
    prices = series(**{"^VIX": made_bars([17.0, 18.0])})
    observations = [Observation("VIXCLS", date(2025, 6, 3), 19.0)]
    view = view_of(store, as_of, prices=prices, observations=observations)
    assert volatility(view, symbol)["vix"].value == vix
