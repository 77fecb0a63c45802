from datetime import date, time

import pytest

from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import US
from glassdesk.core.records import Bar, Dividend, Split
from glassdesk.core.sourcing import Need
from glassdesk.sources.alphavantage import AlphaVantage
from glassdesk.sources.network import Network
from tests.support.keyed_vendors import (
    KEY,
    alphavantage,
    alphavantage_daily,
    apple_bars,
    asking,
    by_function,
)
from tests.support.vendors import QUICK

PREMIUM = {"Information": "The outputsize=full parameter value is a premium feature."}


@pytest.fixture
def source(vendors):
    return AlphaVantage(Network(), vendors.url, KEY, QUICK)


def test_a_recorded_intraday_series(source, vendors):
    vendors.answer("/query", by_function(TIME_SERIES_INTRADAY=alphavantage("time_series")))
    bars = source.fetch(asking(Need.PRICES, "MSFT", "2017-12-18", timeframe="1m")).prices[0].bars
    assert len(bars) == 100
    assert bars[-1] == Bar(
        US.at(date(2017, 12, 18), time(14, 56)), 86.49, 86.5, 86.475, 86.5, 10494
    )
    asked = {"month": "2017-12", "adjusted": "false", "interval": "1min", "apikey": KEY}
    assert asked.items() <= vendors.calls[0].query.items()
    with pytest.raises(MarketDataError, match="it is about MSFT"):
        source.fetch(asking(Need.PRICES, "AAPL", timeframe="1m"))


def test_a_free_key_gets_the_latest_days_and_is_told_when_they_are_too_new(source, vendors):
    bars = apple_bars()[-100:]
    daily = alphavantage_daily(bars, refreshed=f"{bars[-1].time} 11:00:00")
    paid = [{"ex_dividend_date": day, "amount": "0.25"} for day in ("2024-05-10", "None")]
    answer = by_function(
        TIME_SERIES_DAILY=lambda query: PREMIUM if query["outputsize"] == "full" else daily,
        SPLITS={"data": [{"effective_date": "2020-08-31", "split_factor": "4.0000"}]},
        DIVIDENDS={"data": paid},
    )
    vendors.answer("/query", answer)
    batch = source.fetch(asking(Need.PRICES))
    assert batch.prices[0].bars == [*bars[:-1], Bar(*bars[-1][:2], None, None, None, None)]
    assert batch.splits == [Split("AAPL", date(2020, 8, 31), 4)]
    assert batch.dividends == [Dividend("AAPL", date(2024, 5, 10), 0.25)]
    with pytest.raises(MarketDataError, match="only the latest 100 days"):
        source.fetch(asking(Need.PRICES, as_of="2023-01-03"))
    assert [call.query.get("outputsize") for call in vendors.calls].count("full") == 1


def test_recorded_news_is_asked_up_to_the_clock_and_read_in_the_later_zone(source, vendors):
    vendors.answer("/query", alphavantage("news_sentiment"))
    articles = source.fetch(asking(Need.NEWS, "BTC-USD", "2025-10-14")).articles
    assert len(articles) == 20
    assert articles[0].published_at == US.at(date(2025, 10, 14), time(21, 18, 2))
    assert (articles[0].symbol, articles[0].publisher) == ("BTC-USD", "Cointelegraph")
    asked = {"tickers": "CRYPTO:BTC", "time_from": "20250916T0000", "time_to": "20251014T2359"}
    assert asked.items() <= vendors.calls[0].query.items()


def test_a_quota_notice_is_not_taken_for_a_premium_feature_and_ends_the_asking(source, vendors):
    notice = alphavantage("rate_limit.reconstructed")["Information"].replace("YOUR_API_KEY", KEY)
    vendors.answer("/query", {"Information": notice})
    for need in (Need.PRICES, Need.NEWS):
        with pytest.raises(MarketDataError, match="quota of Alpha Vantage is used up"):
            source.fetch(asking(need))
    assert len(vendors.calls) == 1


@pytest.mark.parametrize(
    ("notice", "reason"),
    [
        ({"Error Message": "the parameter apikey is invalid or missing."}, "ALPHAVANTAGE_API_KEY"),
        ({"Error Message": "Invalid API call by abc."}, r"Invalid API call by \[redacted\]"),
        ({"Note": "Our standard API call frequency is 5 calls per minute."}, "quota"),
        (PREMIUM, "only to a premium key"),
    ],
)
def test_other_notices_sent_as_success(vendors, notice, reason):
    vendors.answer("/query", notice)
    with pytest.raises(MarketDataError, match=reason):
        AlphaVantage(Network(), vendors.url, "abc", QUICK).fetch(asking(Need.NEWS))
