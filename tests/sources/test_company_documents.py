"""10-Ks, Form 4s and Yahoo's holders, from the request to the basket."""

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.sourcing import Need
from glassdesk.market.baskets.products import products
from glassdesk.market.baskets.shareholders import shareholders
from glassdesk.market.feed import LiveFeed
from glassdesk.market.prefetch import prefetch
from glassdesk.market.view import MarketView
from glassdesk.sources.network import Network
from glassdesk.sources.sec import Sec
from glassdesk.sources.yahoo import Yahoo
from tests.support.shared import shared
from tests.support.vendors import QUICK, Answer, recorded, yahoo_reply

ARCHIVE = "/Archives/edgar/data/320193"
REPORT = f"{ARCHIVE}/000032019324000123/aapl-20240928.htm"
SUMMARY = "/v10/finance/quoteSummary/AAPL"


@pytest.fixture
def view_at(vendors, store, home):
    vendors.serve_sec()
    sources = [Sec(Network(), vendors.url, None, QUICK), Yahoo(Network(), home, vendors.url, QUICK)]
    feed = LiveFeed(store, sources)
    return lambda day: MarketView(store, Clock.parse(day), feed)


def archive_calls(vendors):
    return [call.path for call in vendors.calls if call.path.startswith(ARCHIVE)]


def test_the_10k_of_the_clock_is_fetched_once(vendors, view_at):
    packed = shared("data/sec/10k/aapl-10-k-2024-11-01.html.gz").read_bytes()
    vendors.answer(REPORT, Answer(packed, headers=(("Content-Encoding", "gzip"),)))
    for day in ("2025-06-02", "2024-11-02"):
        lines = products(view_at(day), "AAPL")["products"]
        assert (lines.value[0]["revenue"], lines.source) == (201_183e6, "SEC EDGAR")
    assert archive_calls(vendors) == [REPORT]
    before = products(view_at("2024-11-01"), "AAPL")["products"]
    assert "has no Form 10-K filed on 2023-11-03" in before.reason


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(status=403), "SEC_USER_AGENT"),
        (Answer(status=503), "HTTP 503"),
        (b"<html><p>Down for maintenance</p></html>", "Neither sections nor revenue"),
        (b"", "is empty"),
    ],
)
def test_a_10k_that_does_not_come_gives_its_reason(vendors, view_at, answer, reason):
    vendors.answer(REPORT, answer)
    assert reason in products(view_at("2025-06-02"), "AAPL")["products"].reason


def test_a_bounded_number_of_forms_is_fetched_through_the_index(vendors, view_at, monkeypatch):
    monkeypatch.setattr("glassdesk.market.baskets.shareholders.MOST_FETCHED", 5)
    recent = recorded("sec/submissions/AAPL.json")["filings"]["recent"]
    columns = (
        recent[name] for name in ("form", "filingDate", "accessionNumber", "primaryDocument")
    )
    form = shared("data/sec/form4/AAPL.xml").read_bytes()
    days = {}
    for kind, filed, accession, document in zip(*columns, strict=True):
        if kind == "4":
            path = f"{ARCHIVE}/{accession.replace('-', '')}/{document.rpartition('/')[2]}"
            vendors.answer(path, form.replace(b"REDACTED", accession.encode()))
            days[path] = filed
    basket = shareholders(view_at("2026-02-26"), "AAPL")
    fetched = archive_calls(vendors)
    assert len(fetched) == 5
    assert max(days[path] for path in fetched) < "2026-02-26" == max(days.values())
    assert basket["insider_tax_sales"].value == pytest.approx(5 * 16_238 * 296.42)
    assert "5 read of" in basket["insider_trades"].note
    assert "5 read of" in basket["insider_purchases"].note  # its zero is not the whole window's
    shareholders(view_at("2026-02-26"), "AAPL")
    assert archive_calls(vendors) == fetched
    assert vendors.calls_to(SUMMARY) == []  # today's holders are not for a replay


def test_forms_that_fail_are_not_all_tried(vendors, view_at):
    trades = shareholders(view_at("2026-02-26"), "AAPL")["insider_trades"]
    assert "has no Form 4" in trades.reason
    assert len(archive_calls(vendors)) == 3


def test_yahoo_gives_todays_holders(vendors, view_at):
    vendors.answer(SUMMARY, yahoo_reply("quoteSummary-all-AAPL"))
    top = shareholders(view_at(None), "AAPL")["top_holders"]
    assert (top.value[0]["ownership"], top.source) == (0.0929, "Yahoo Finance")
    assert str(top.period_end) == "2024-12-31"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"quoteSummary": {"result": None}}, "has no holders for AAPL"),
        (Answer(status=404), "has no holders for AAPL"),
        ({"summary": []}, "does not have the shape"),
        (Answer(status=429), "limiting requests"),
    ],
)
def test_holders_that_do_not_come_give_their_reason(vendors, view_at, answer, reason):
    vendors.answer(SUMMARY, answer)
    assert reason in shareholders(view_at(None), "AAPL")["top_holders"].reason


def test_what_is_prefetched_serves_without_vendors(vendors, view_at, store):
    packed = shared("data/sec/10k/aapl-10-k-2024-11-01.html.gz").read_bytes()
    vendors.answer(REPORT, Answer(packed, headers=(("Content-Encoding", "gzip"),)))
    vendors.answer(SUMMARY, yahoo_reply("quoteSummary-all-AAPL"))
    assert prefetch(view_at("2025-06-02"), Need.PRODUCTS, "AAPL") is None
    prefetch(view_at(None), Need.HOLDERS, "AAPL")
    assert products(MarketView(store, Clock.parse("2025-06-02")), "AAPL")["products"].known
    assert shareholders(MarketView(store, Clock()), "AAPL")["top_holders"].known
