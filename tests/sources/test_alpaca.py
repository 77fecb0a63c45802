from datetime import date, datetime, time, timedelta

import pytest

from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import US
from glassdesk.core.records import Bar, Basis, Dividend, Split
from glassdesk.core.sourcing import Need
from glassdesk.market.calendars import calendar_of
from glassdesk.sources import us_bars
from glassdesk.sources.alpaca import Alpaca
from glassdesk.sources.network import Network
from tests.support import keyed_vendors as replies
from tests.support.keyed_vendors import ALPACA_ACTIONS, ALPACA_BARS, KEY, alpaca_bars, asking
from tests.support.vendors import QUICK, Answer

DAY = date(2025, 6, 2)


@pytest.fixture
def alpaca(vendors):
    vendors.answer(ALPACA_ACTIONS, {"corporate_actions": {}, "next_page_token": None})
    return Alpaca(Network(), vendors.url, "key-id", KEY, QUICK)


def half_hours(first, count, day=DAY):
    starts = (US.at(day, first) + timedelta(minutes=30 * n) for n in range(count))
    return [Bar(start, 100 + n, 102 + n, 99 + n, 101 + n, 10) for n, start in enumerate(starts)]


def test_every_page_is_read_with_the_splits_and_dividends(alpaca, vendors):
    bars = replies.apple_bars()
    vendors.answer(ALPACA_BARS, alpaca_bars(bars, page_size=100))
    paid = [("2024-05-10", 0.25), ("2024-05-10", 1), ("2199-01-01", 9)]
    splits = {"forward_splits": [{"ex_date": "2020-08-31", "new_rate": 4, "old_rate": 1}]}
    dividends = {"cash_dividends": [{"ex_date": day, "rate": rate} for day, rate in paid]}
    pages = {"corporate_actions": splits, "next_page_token": "b"}, {"corporate_actions": dividends}
    vendors.answer(ALPACA_ACTIONS, *pages)
    batch = alpaca.fetch(asking(Need.PRICES))
    assert (batch.source, batch.prices[0].basis) == ("Alpaca", Basis.TRADED)
    assert batch.prices[0].bars == bars
    assert batch.splits == [Split("AAPL", date(2020, 8, 31), 4)]
    assert batch.dividends == [Dividend("AAPL", date(2024, 5, 10), 1.25)]
    calls = vendors.calls_to(ALPACA_BARS)
    assert [call.query.get("page_token") for call in calls] == [None, "100", "200"]
    assert calls[0].query["adjustment"] == "raw"
    assert calls[0].headers["APCA-API-SECRET-KEY"] == KEY


@pytest.mark.parametrize(
    ("second", "reason"),
    [(Answer(status=500), "HTTP 500"), ({"bars": {}, "next_page_token": "1"}, "do not end")],
)
def test_part_of_the_pages_is_no_answer(alpaca, vendors, second, reason):
    vendors.answer(ALPACA_BARS, alpaca_bars(replies.apple_bars(), page_size=1), second)
    with pytest.raises(MarketDataError, match=reason):
        alpaca.fetch(asking(Need.PRICES))


def test_hours_start_at_the_bell_and_leave_out_extended_trading(alpaca, vendors):
    vendors.answer(ALPACA_BARS, alpaca_bars(half_hours(time(9), 16)))
    bars = alpaca.fetch(asking(Need.PRICES, as_of=str(DAY), timeframe="1h")).prices[0].bars
    assert len(bars) == 7
    assert bars[0] == Bar(US.at(DAY, time(9, 30)), 101, 104, 100, 103, 20)
    assert bars[-1] == Bar(US.at(DAY, time(15, 30)), 113, 115, 112, 114, 10)
    query = vendors.calls_to(ALPACA_BARS)[0].query
    assert (query["timeframe"], query["end"]) == ("30Min", "2025-07-01T00:00:00-04:00")


def test_the_last_hour_of_a_half_day_holds_no_trade_from_after_the_bell(alpaca, vendors):
    day = date(2024, 11, 29)
    vendors.answer(ALPACA_BARS, alpaca_bars(half_hours(time(12, 30), 4, day)))
    bars = alpaca.fetch(asking(Need.PRICES, as_of=str(day), timeframe="1h")).prices[0].bars
    assert bars == half_hours(time(12, 30), 1, day)


def test_the_half_days_are_those_of_the_calendar():
    calendar = calendar_of(US)
    days = calendar.sessions(date(2004, 1, 1), date(2027, 12, 31))
    assert [us_bars.closing_bell(day) for day in days] == [
        calendar.hours(day).closes.time() for day in days
    ]


def test_a_bar_that_a_delayed_feed_may_have_cut_keeps_only_its_open(alpaca, vendors, monkeypatch):
    monkeypatch.setattr("glassdesk.sources.us_bars.utc_now", lambda: US.at(DAY, time(10, 40)))
    vendors.answer(ALPACA_BARS, alpaca_bars(half_hours(time(9, 30), 2)))
    bars = alpaca.fetch(asking(Need.PRICES, timeframe="30m")).prices[0].bars
    assert [(bar.open, bar.close) for bar in bars] == [(100, 101), (101, None)]


def test_without_splits_only_prices_that_show_none_are_kept(alpaca, vendors):
    vendors.answer(ALPACA_ACTIONS, Answer(status=403))
    calm = [Bar(DAY, 100, 100, 100, 100, 1), Bar(DAY + timedelta(1), 95, 95, 95, 95, 1)]
    split = [calm[0], Bar(DAY + timedelta(1), 25, 25, 25, 25, 1)]
    vendors.answer(ALPACA_BARS, alpaca_bars(calm), alpaca_bars(split))
    assert alpaca.fetch(asking(Need.PRICES)).prices[0].bars == calm
    with pytest.raises(MarketDataError, match=r"without its splits.*HTTP 403") as raised:
        alpaca.fetch(asking(Need.PRICES))
    assert "2025-06-03" not in raised.value.message  # it may lie after the clock


def test_the_quote_is_the_latest_trade(alpaca, vendors):
    trade = {"p": 201.7, "t": "2025-06-02T19:59:59.246196362Z"}
    vendors.answer(replies.ALPACA_TRADE, {"trades": {"BRK.B": trade}})
    (quote,) = alpaca.fetch(asking(Need.QUOTE, "BRK.B")).snapshots
    assert quote.payload["price"] == 201.7
    assert datetime.fromisoformat(quote.payload["time"]) == US.at(DAY, time(15, 59, 59, 246196))
    assert not any(alpaca.offers(asking(Need.QUOTE, s)) for s in ("0700.HK", "^VIX", "BTC-USD"))


def test_the_keys_go_to_no_other_computer_in_plain_text(alpaca, vendors, monkeypatch):
    vendors.answer(ALPACA_BARS, alpaca_bars(half_hours(time(9), 1)))
    monkeypatch.setattr("glassdesk.core.addresses.LOOPBACK", ())  # as if it were another computer
    with pytest.raises(MarketDataError, match="ALPACA_DATA_BASE_URL must be a URL like https"):
        alpaca.fetch(asking(Need.PRICES))
    assert vendors.calls_to(ALPACA_BARS) == []
