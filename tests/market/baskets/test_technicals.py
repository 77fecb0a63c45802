"""Expected values are worked out here from the textbook formulas, without TA-Lib."""

from datetime import date
from itertools import pairwise
from statistics import fmean, pstdev

import pytest

from glassdesk.core.records import Split
from glassdesk.market.baskets.technicals import technicals
from tests.support.signals import DAY, made_bars, real_bars, series, view_of


def smoothed(values, period, weight):
    levels = [fmean(values[:period])]
    for value in values[period:]:
        levels.append(levels[-1] + weight * (value - levels[-1]))
    return levels


def wilder(values):
    return smoothed(values, 14, 1 / 14)


def ema(values, period):
    return smoothed(values, period, 2 / (period + 1))


def textbook(bars):
    closes = [bar.close for bar in bars]
    changes = [b - a for a, b in pairwise(closes)]
    gain, loss = (wilder([max(sign * c, 0) for c in changes])[-1] for sign in (1, -1))
    ranges = [max(b.high, a.close) - min(b.low, a.close) for a, b in pairwise(bars)]
    moves = [(b.high - a.high, a.low - b.low) for a, b in pairwise(bars)]
    plus = wilder([up if up > max(down, 0) else 0 for up, down in moves])
    minus = wilder([down if down > max(up, 0) else 0 for up, down in moves])
    macd = [f - s for f, s in zip(ema(closes, 12)[14:], ema(closes, 26), strict=True)]
    return {
        "sma_200": fmean(closes[-200:]),
        "price_vs_sma_50": closes[-1] / fmean(closes[-50:]) - 1,
        "rsi_14": 100 * gain / (gain + loss),
        "atr_14": wilder(ranges)[-1],
        "adx_14": wilder([100 * abs(p - m) / (p + m) for p, m in zip(plus, minus, strict=True)])[
            -1
        ],
        "macd": macd[-1],
        "macd_histogram": macd[-1] - ema(macd, 9)[-1],
        "bollinger_upper": fmean(closes[-20:]) + 2 * pstdev(closes[-20:]),
        "high_52w": max(bar.high for bar in bars if bar.time > date(2024, 6, 2)),
        "low_20d": min(bar.low for bar in bars[-20:]),
        "volume_ratio": bars[-1].volume / fmean(bar.volume for bar in bars[-20:]),
        "return_1d": closes[-1] / closes[-2] - 1,
    }


def test_apple_agrees_with_the_formulas(store):
    apple, qqq = real_bars("AAPL"), real_bars("QQQ")
    basket = technicals(view_of(store, prices=series(AAPL=apple, QQQ=qqq)), "AAPL")

    def since(bars, day):
        closes = {bar.time: bar.close for bar in bars}
        return closes[DAY] / closes[day] - 1

    expected = textbook([bar for bar in apple if bar.time <= DAY]) | {
        "return_1w": since(apple, date(2025, 5, 23)),  # the 26th was Memorial Day
        "return_1y": since(apple, date(2024, 5, 31)),
        "relative_return_3m": since(apple, date(2025, 3, 3)) - since(qqq, date(2025, 3, 3)),
    }
    assert {name: basket[name].value for name in expected} == pytest.approx(expected, rel=1e-5)
    assert {(f.period_end, f.known_at.isoformat(), f.source) for f in basket.values()} == {
        (DAY, "2025-06-02T16:00:00-04:00", "test")
    }


@pytest.mark.parametrize(
    ("name", "bars"),
    [("sma_200", 200), ("rsi_14", 15), ("atr_14", 15), ("adx_14", 28), ("macd", 34)],
)
def test_an_indicator_starts_with_the_bar_that_its_reason_names(store, name, bars):
    view = view_of(store, prices=series(ABC=made_bars([50 + n % 7 for n in range(bars)])))
    assert technicals(view, "ABC")[name].known
    too_early = technicals(view_of(store, "2025-06-02T15:59"), "ABC")[name]
    assert too_early.value is None
    assert f"Needs {bars} bars" in too_early.reason


def test_every_name_is_there_with_no_bars_or_one(store):
    view = view_of(store, prices=series(ONE=made_bars([10])))
    none, one = technicals(view, "NONE"), technicals(view, "ONE")
    assert list(none) == list(one)
    assert all("No prices for NONE" in fact.reason for fact in none.values())
    assert [name for name, fact in one.items() if fact.known] == ["close", "volume"]


@pytest.mark.parametrize(
    ("closes", "spread", "regime"),
    [
        ([100 + n / 4 for n in range(60)], 0.009, "TRENDING"),
        ([100 - n / 4 for n in range(60)], 0.011, "VOLATILE_TRENDING"),
        ([100 + n % 2 / 4 for n in range(60)], 0.009, "RANGING"),
        ([100 + n % 2 / 4 for n in range(60)], 0.011, "VOLATILE_RANGING"),
    ],
)
def test_regime(store, closes, spread, regime):
    view = view_of(store, prices=series(ABC=made_bars(closes, spread)))
    assert technicals(view, "ABC")["regime"].value == regime


def test_closes_alone_give_no_range_or_volume_figures(store):
    view = view_of(store, prices=series(ABC=made_bars(range(10, 70), spread=0)))
    basket = technicals(view, "ABC")
    assert not any(basket[name].known for name in ("atr_14", "regime", "volume", "volume_ratio"))
    assert basket["high_20d"].value == 69
    assert "Of closes" in basket["high_20d"].note


def test_a_split_is_no_fall_and_a_flat_price_is_not_oversold(store):
    prices = series(ABC=made_bars([400] * 30 + [100]))
    basket = technicals(view_of(store, prices=prices, splits=[Split("ABC", DAY, 4)]), "ABC")
    assert (basket["return_1d"].value, basket["sma_20"].value) == (0, 100)
    assert not basket["rsi_14"].known


def test_no_average_spans_a_hole_and_old_prices_are_marked(store):
    bars = made_bars([10] * 60, last=date(2024, 1, 31)) + made_bars([20] * 25)
    basket = technicals(view_of(store, "2025-07-02", prices=series(ABC=bars)), "ABC")
    assert not basket["sma_50"].known
    assert basket["sma_20"].value == 20
    assert "30 days ago" in basket["sma_20"].note
