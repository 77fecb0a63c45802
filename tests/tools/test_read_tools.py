from datetime import date

import pytest

from glassdesk.core.records import Listing
from glassdesk.tools.catalogue import find_tool
from glassdesk.tools.definition import ToolContext
from tests.support.signals import demo_store, headline, made_bars, real_bars, series, view_of


def call(view, name, **arguments):
    answer = find_tool(name).call(ToolContext(view), arguments)
    return answer.get("data") or answer["error"]


@pytest.fixture
def apple(store):
    bars = real_bars("AAPL")
    view_of(store, prices=series(AAPL=bars), listings=[Listing("AAPL", "Apple Inc.")])
    return {bar.time.isoformat(): bar for bar in bars}


def test_during_the_day_the_price_is_the_open(store, apple):
    price = call(view_of(store, "2025-06-02T11:00"), "get_stock_price", symbol="apple")
    assert (price["price"], price["high"]) == (apple["2025-06-02"].open, None)
    assert price["previous_close"] == apple["2025-05-30"].close
    price = call(view_of(store), "get_stock_price", symbol="AAPL")
    change = apple["2025-06-02"].close / apple["2025-05-30"].close - 1
    assert price["change_pct"] == round(100 * change, 2)
    assert "warning" not in price


def test_dates_past_the_clock_are_clipped_or_refused(store, apple):
    def ask(**span):
        return call(view_of(store), "get_historical_data", symbol="AAPL", **span)

    assert ask(end="2025-12-01") == ask(end="9999-12-31") == ask()
    assert ask()["bars"][-1]["close"] == apple["2025-06-02"].close
    assert "after the clock" in ask(start="2025-06-03")["message"]
    assert "after end" in ask(start="2025-03-02", end="2025-03-01")["message"]
    assert ask(end="0001-01-01")["code"] == "market_data_error"


def test_a_long_span_comes_in_weeks(store, apple):
    span = call(view_of(store), "get_historical_data", symbol="AAPL", period="1y")
    week = [apple[f"2025-05-{day}"] for day in (27, 28, 29, 30)]
    assert span["timeframe"] == "1wk"
    assert span["bars"][-2] == {
        "date": "2025-05-30",
        "open": week[0].open,
        "high": max(bar.high for bar in week),
        "low": min(bar.low for bar in week),
        "close": week[-1].close,
        "volume": sum(bar.volume for bar in week),
    }


def test_a_span_lists_its_splits_once_they_have_happened():
    def kinds(as_of):
        span = call(view_of(demo_store(), as_of), "get_historical_data", symbol="QUILLON")
        return [action["kind"] for action in span["actions"]]

    assert "split" not in kinds("2024-06-07")
    assert "split" in kinds("2024-06-10")


def test_one_bad_symbol_does_not_cost_the_other_prices(store):
    view = view_of(store, prices=series(ABC=made_bars([10], last=date(2025, 5, 2))))
    answer = call(view, "get_multiple_prices", symbols=["abc", "ZZZZ"])
    assert answer["prices"]["ABC"]["price"] == 10
    assert "31 days ago" in answer["prices"]["ABC"]["warning"]
    assert answer["errors"]["ZZZZ"]["code"] == "unknown_symbol"


def test_the_regime_gives_its_range_in_percent(store):
    falling = made_bars([100 - n / 100 for n in range(60)], spread=0.015)
    view = view_of(store, prices=series(ABC=falling, NEW=falling[-27:]))
    regime = call(view, "get_market_regime", symbol="ABC")
    assert (regime["regime"], regime["direction"]) == ("VOLATILE_TRENDING", "down")
    assert regime["atr_pct"] == pytest.approx(3, abs=0.01)
    assert "Needs 28 bars" in call(view, "get_market_regime", symbol="NEW")["message"]


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("AAPL tariffs, latest news June 2025", ["Apple faces a tariff"]),
        ("AI", ["AI spending climbs"]),
        ("茅台业绩", ["贵州茅台发布业绩"]),
        ("merger", []),
        ("a%e _' OR 1=1 --", []),
    ],
)
def test_search(store, query, titles):
    articles = [
        headline("Apple faces a tariff", 5),
        headline("Apple said little in June 2025"),
        headline("Apple tariff merger", -1),
        headline("AI spending climbs", 2, ""),
        headline("贵州茅台发布业绩", 2, "600519.SH"),
    ]
    view = view_of(store, listings=[Listing("AAPL", "Apple Inc.")], articles=articles)
    answer = call(view, "get_information", query=query)
    assert [article["title"] for article in answer.get("articles", [])] == titles
    assert titles or answer["code"] == "market_data_error"


def test_an_empty_search_names_no_tool_that_a_contestant_lacks(store):
    message = call(view_of(store), "get_information", query="merger")["message"]
    assert "Try other words" in message
    assert "get_" not in message
