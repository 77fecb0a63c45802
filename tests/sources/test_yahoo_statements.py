from datetime import timedelta

import pytest

from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.records import Bar, Basis, Batch, PriceSeries
from glassdesk.market.baskets.financials import financials
from glassdesk.market.baskets.valuation import valuation
from glassdesk.market.feed import LiveFeed
from glassdesk.market.ingest import ingest
from glassdesk.market.view import MarketView
from glassdesk.sources.network import Network
from glassdesk.sources.yahoo import Yahoo
from tests.support.vendors import QUICK, Answer

PATH = "/ws/fundamentals-timeseries/v1/finance/timeseries/0700.HK"
LINES = {
    "TotalRevenue": 600e9,
    "NetIncomeCommonStockholders": 200e9,
    "DilutedEPS": 20,
    "OperatingCashFlow": 250e9,
    "CapitalExpenditure": -90e9,
    "OrdinarySharesNumber": 10e9,
}


def reply(**lines):
    end = (utc_now() - timedelta(90)).date().replace(day=1) - timedelta(1)
    point = {"asOfDate": str(end), "periodType": "12M", "currencyCode": "CNY"}
    results = [
        {"meta": {}, f"annual{line}": [None, point | {"reportedValue": {"raw": value}}]}
        for line, value in (LINES | lines).items()
    ]
    return {"timeseries": {"result": results, "error": None}}


@pytest.fixture
def view(vendors, store, home):
    feed = LiveFeed(store, [Yahoo(Network(), home, vendors.url, QUICK)])
    return lambda pin=None: MarketView(store, Clock(pin), feed)


def priced(store, symbol, close):
    bar = Bar((utc_now() - timedelta(3)).date(), close, close, close, close, None)
    ingest(store, [Batch("a test", prices=[PriceSeries(symbol, [bar], Basis.TRADED)])])


def test_statements_are_known_only_from_their_fetch(view, vendors):
    vendors.answer(PATH, reply())
    before = utc_now()
    assert "only today's" in financials(view(before), "0700.HK")["revenue_ttm"].reason
    assert not vendors.calls_to(PATH)
    cash_flow = financials(view(), "0700.HK")["free_cash_flow_ttm"]
    assert (cash_flow.value, cash_flow.unit) == (160e9, "CNY")
    assert "not replayable" in cash_flow.source
    assert not financials(view(before), "0700.HK")["revenue_ttm"].known


def test_yuan_are_never_set_against_hong_kong_dollars(view, vendors, store):
    vendors.answer(PATH, reply())
    priced(store, "0700.HK", 550)
    found = valuation(view(), "0700.HK")
    assert (found["market_cap"].value, found["market_cap"].unit) == (5500e9, "HKD")
    assert "CNYHKD=X" in found["pe"].reason
    priced(store, "CNYHKD=X", 1.1)
    pe = valuation(view(), "0700.HK")["pe"]
    assert (pe.value, "CNYHKD=X at 1.1" in pe.source) == (25, True)


def test_interest_income_shows_a_bank(view, vendors):
    vendors.answer(PATH, reply(NetInterestIncome=400e9))
    assert "bank" in financials(view(), "0700.HK")["free_cash_flow_ttm"].reason


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"timeseries": {"result": [{"meta": {}}]}}, "has no statements"),
        ({"finance": {}}, "'timeseries' is missing"),
        (Answer(status=401), "HTTP 401"),
    ],
)
def test_failures_are_named(view, vendors, answer, reason):
    vendors.answer(PATH, answer)
    assert reason in financials(view(), "0700.HK")["revenue_ttm"].reason
