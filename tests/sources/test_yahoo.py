import threading
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import DAILY, Bar, Basis, Dividend, Split
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.symbols import canonical_symbol
from glassdesk.sources.network import Network
from glassdesk.sources.yahoo import Yahoo
from glassdesk.sources.yahoo_symbols import to_yahoo
from tests.support.shared import shared
from tests.support.vendors import QUICK, Answer, recorded, yahoo_news, yahoo_reply

APPLE_CHART = "chart-AAPL-2020-08-31-to-2020-11-07"
NOT_FOUND = {"chart": {"result": None, "error": {"code": "Not Found", "description": "No data"}}}


@pytest.fixture
def fetch(vendors, home):
    def fetching(need, key, timeframe=DAILY, **limits):
        source = Yahoo(Network(), home, vendors.url, replace(QUICK, **limits))
        return source.fetch(Request(need, key, Clock(), timeframe=timeframe))

    return fetching


def with_later_split(chart, day, ratio):
    """A recording covers a window. A whole history would run on to the later splits."""
    result = chart["chart"]["result"][0]
    stamp = int(datetime.fromisoformat(f"{day}T13:30Z").timestamp())
    result["timestamp"].append(stamp)
    for columns in (group[0] for group in result["indicators"].values()):
        for values in columns.values():
            values.append(values[-1])
    split = {"date": stamp, "numerator": ratio, "denominator": 1, "splitRatio": f"{ratio}:1"}
    result["events"].setdefault("splits", {})[str(stamp)] = split
    return chart


def test_prices_are_turned_back_through_every_later_split(vendors, fetch):
    chart = yahoo_reply("chart-NVDA-split-2021-02-01-to-2022-01-31")
    adjusted_volume = chart["chart"]["result"][0]["indicators"]["quote"][0]["volume"][0]
    vendors.serve_chart("NVDA", with_later_split(chart, "2024-06-10", 10))
    batch = fetch(Need.PRICES, "NVDA")
    (series,) = batch.prices
    closes = {bar.time: bar.close for bar in series.bars}
    assert series.basis is Basis.TRADED
    assert (closes[date(2021, 7, 19)], closes[date(2021, 7, 20)]) == (751.19, 186.12)
    assert series.bars[0].volume == adjusted_volume / 40
    assert sorted(batch.splits) == [
        Split("NVDA", date(2021, 7, 20), 4),
        Split("NVDA", date(2024, 6, 10), 10),
    ]
    assert (batch.listings[0].name, batch.snapshots) == ("NVIDIA Corporation", [])


def test_closes_agree_with_an_independent_as_traded_series(vendors, fetch):
    vendors.serve_chart("AAPL", yahoo_reply(APPLE_CHART))
    batch = fetch(Need.PRICES, "AAPL")
    lines = shared("data/prices/unadjusted-lean/aapl.csv").read_text("utf-8").splitlines()
    traded = {line[:8]: line.split(",")[4] for line in lines}
    for bar in batch.prices[0].bars:
        assert bar.close == pytest.approx(int(traded[f"{bar.time:%Y%m%d}"]) / 10_000, rel=0.003)
    assert batch.dividends == [Dividend("AAPL", date(2020, 11, 6), 0.205)]


def test_dividends_are_as_paid(vendors, fetch):
    vendors.serve_chart("AAPL", with_later_split(yahoo_reply(APPLE_CHART), "2021-06-01", 2))
    assert [one.amount for one in fetch(Need.PRICES, "AAPL").dividends] == [0.41]


@pytest.mark.parametrize("timeframe", [DAILY, "1h"])
def test_a_bar_that_is_still_trading_keeps_only_its_open(vendors, fetch, monkeypatch, timeframe):
    now = datetime(2020, 11, 6, 15, tzinfo=UTC)
    monkeypatch.setattr("glassdesk.sources.yahoo.utc_now", lambda: now)
    chart = yahoo_reply(APPLE_CHART)
    result = chart["chart"]["result"][0]
    opens = result["timestamp"][-1]
    result["meta"]["currentTradingPeriod"]["regular"] |= {"start": opens, "end": opens + 23_400}
    result["meta"] |= {"regularMarketPrice": 117.5, "regularMarketTime": opens + 1790}
    result["events"] = {}
    vendors.serve_chart("AAPL", chart)
    batch = fetch(Need.PRICES, "AAPL", timeframe)
    *_, finished, trading = batch.prices[0].bars
    started = date(2020, 11, 6) if timeframe == DAILY else datetime.fromtimestamp(opens, UTC)
    assert trading == Bar(started, 118.32, None, None, None, None)
    assert finished.close == 119.03
    (quote,) = batch.snapshots
    assert (quote.known_at, quote.payload["price"]) == (now, 117.5)


def test_a_quote_has_the_time_of_its_trade(vendors, fetch):
    vendors.serve_chart("OCDO.L", yahoo_reply("chart-OCDO.L-2020-01-01-to-2020-01-03"))
    (quote,) = fetch(Need.QUOTE, "OCDO.L").snapshots
    assert (quote.payload["price"], quote.payload["time"]) == (305.3, "2025-02-20T11:32:23+00:00")


def test_a_profile_is_a_snapshot_and_a_listing(vendors, fetch):
    vendors.serve_profile()
    batch = fetch(Need.PROFILE, "AAPL")
    assert batch.listings[0][:5] == (
        "AAPL",
        "Apple Inc.",
        "NasdaqGS",
        "USD",
        "Consumer Electronics",
    )
    assert batch.snapshots[0].payload["sector"] == "Technology"
    assert batch.snapshots[0].payload["description"].startswith("Apple Inc. designs")


def test_search_leaves_out_options(vendors, fetch):
    vendors.answer("/v1/finance/search", yahoo_reply("search-AAPL"))
    assert [one.symbol for one in fetch(Need.LISTINGS, "apple").listings] == ["AAPL", "AAPU"]


def test_news_without_a_time_is_dropped(vendors, fetch):
    items = yahoo_reply("search-AAPL")["news"]
    del items[0]["providerPublishTime"]
    vendors.answer("/", yahoo_news(items))
    assert [
        (one.title, one.published_at.timestamp(), one.publisher)
        for one in fetch(Need.NEWS, "AAPL").articles
    ] == [(one["title"], one["providerPublishTime"], one["publisher"]) for one in items[1:]]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(NOT_FOUND, 404), "has no prices for NOPE"),
        (Answer(status=429), "limiting requests"),
        (Answer(status=500), r"failing \(HTTP 500\)"),
        (Answer(None), "broke off"),
        (b"<html>Will be right back</html>", "does not have the shape"),
        (b"0" * 5000, "over 4,000 bytes"),
    ],
    ids=range(6),
)
def test_failures_name_their_cause(vendors, fetch, answer, reason):
    vendors.serve_chart("NOPE", answer)
    with pytest.raises(MarketDataError, match=reason):
        fetch(Need.PRICES, "NOPE", max_bytes=4000)


@pytest.mark.parametrize("need", [Need.PROFILE, Need.NEWS, Need.LISTINGS, Need.QUOTE])
def test_an_empty_reply_is_a_failure(vendors, fetch, need):
    vendors.answer("/", {})
    vendors.answer("/v1/finance/search", {})
    vendors.serve_chart("NOPE", Answer(NOT_FOUND, 404))
    with pytest.raises(MarketDataError, match=r"Yahoo Finance has no .* for NOPE"):
        fetch(need, "NOPE")


def test_symbols_go_back_to_yahoo_as_it_spells_them():
    real = [row["ticker"] for row in recorded("sec/company_tickers.json").values()]
    for spelled in (*real, "600519.SS", "000001.SZ", "0700.HK", "BTC-USD", "^GSPC", "OCDO.L"):
        assert to_yahoo(canonical_symbol(spelled)) == spelled
    assert to_yahoo("920002.BJ") is None


def test_a_silent_cookie_host_is_waited_for_once(vendors, fetch, monkeypatch):
    monkeypatch.setattr("glassdesk.sources.yahoo_session._HANDSHAKE_TIMEOUT", 0.2)
    release = threading.Event()
    vendors.answer("/", lambda _: release.wait(10) and Answer(None))
    vendors.serve_chart("AAPL", yahoo_reply(APPLE_CHART))
    assert fetch(Need.PRICES, "AAPL").prices
    release.set()
    assert len(vendors.calls_to("/")) <= 1
