from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from email.utils import format_datetime

import pytest

from glassdesk.app import App
from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Bar, Basis, Batch, PriceSeries
from glassdesk.core.sourcing import Need
from glassdesk.market.feed import LiveFeed
from glassdesk.market.ingest import ingest
from glassdesk.market.resolve import resolve
from glassdesk.market.view import FICTIONAL_PROPERTY, MarketView
from glassdesk.sources.network import Network
from glassdesk.sources.rss import YahooRss
from glassdesk.sources.sec import Sec
from glassdesk.sources.yahoo import Yahoo
from tests.support.properties import set_property
from tests.support.vendors import QUICK, Answer, Vendors, dead_url, go_online, rss, yahoo_reply

CHART = "/v8/finance/chart/AAPL"


@pytest.fixture
def vendors():
    with Vendors() as running:
        running.answer(CHART, yahoo_reply("chart-AAPL-2020-08-31-to-2020-11-07"))
        yield running


@pytest.fixture
def command(store, vendors, home):
    """Each call starts afresh, as another process would, and makes views for any clock."""

    def start(**options):
        network, url = Network(), vendors.url
        sources = [
            Sec(network, url, limits=QUICK),
            Yahoo(network, home, url, QUICK),
            YahooRss(network, url, QUICK),
        ]
        feed = LiveFeed(store, sources, **options)
        return lambda as_of=None: MarketView(store, Clock.parse(as_of), feed)

    return start


@pytest.fixture
def set_time(monkeypatch):
    def setting(text):
        for module in ("core.clock", "market.feed", "market.fetch_log"):
            monkeypatch.setattr(f"glassdesk.{module}.utc_now", lambda: datetime.fromisoformat(text))

    return setting


def downloads(vendors):
    return sum("period1" in call.query for call in vendors.calls_to(CHART))


def store_close(store, close):
    bar = Bar(date(2020, 9, 1), close, close, close, close, 1)
    ingest(store, [Batch("mine.csv", prices=[PriceSeries("AAPL", [bar], Basis.TRADED)])])


def test_threads_and_later_commands_share_one_fetch(command, vendors):
    view = command()("2020-09-01")
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: view.quote("AAPL").price, range(12))) == {134.18}
    assert command()("2020-09-02").quote("AAPL").price == 131.4
    assert downloads(vendors) == 1


def test_live_reads_refetch_after_a_lifetime_or_a_bell(command, vendors, set_time):
    view = command()()
    for time, expected in (("15:30", 1), ("15:44", 1), ("15:55", 2), ("16:01", 3), ("16:05", 3)):
        set_time(f"2025-06-02T{time}-04:00")
        assert view.refresh(Need.PRICES, "AAPL") is None
        assert downloads(vendors) == expected


def test_a_fetch_after_the_clock_serves_it_for_good_despite_failures(command, vendors, set_time):
    set_time("2021-01-04T12:00Z")
    assert command()().refresh(Need.PRICES, "AAPL") is None
    set_time("2025-06-02T12:00Z")
    vendors.answer(CHART, Answer(status=500))
    assert "HTTP 500" in command()().refresh(Need.PRICES, "AAPL")
    vendors.calls.clear()
    set_time("2026-06-02T12:00Z")
    assert command()("2020-12-01").refresh(Need.PRICES, "AAPL") is None
    assert vendors.calls == []


def test_a_failure_is_shared_and_then_forgotten(command, vendors, set_time):
    path = "/files/company_tickers.json"
    vendors.answer(path, Answer(status=503))
    set_time("2025-06-02T12:00Z")
    for _ in range(2):
        assert "HTTP 503" in command()().refresh(Need.LISTINGS, "")
    assert len(vendors.calls_to(path)) == 3
    vendors.serve_sec()
    set_time("2025-06-02T12:03Z")
    assert command()().refresh(Need.LISTINGS, "") is None


def test_the_next_source_stands_in(command, vendors):
    vendors.answer("/", Answer(status=500))
    item = {"title": "Apple rises", "pubDate": format_datetime(utc_now() - timedelta(hours=1))}
    vendors.answer("/rss/2.0/headline", rss([item]))
    (article,) = command()().articles("AAPL")
    assert (article.title, article.source) == ("Apple rises", "Yahoo RSS")


def test_filings_find_their_filer_first(command, vendors):
    vendors.serve_sec()
    view = command()("2025-06-02")
    assert view.filings("AAPL", ["10-K"])[0].filed == date(2024, 11, 1)
    with pytest.raises(MarketDataError, match="lists no filer"):
        view.filings("ZZZZ")
    with pytest.raises(MarketDataError, match="No live source"):
        view.filings("0700.HK")


def test_a_replay_asks_for_nothing_that_describes_today(command, vendors):
    view = command()("2020-09-01")
    for need in (Need.QUOTE, Need.PROFILE, Need.NEWS):
        assert view.refresh(need, "AAPL")
    assert view.refresh(Need.PRICES, "AAPL", "5m")
    assert vendors.calls == []


def test_offline_and_demo_stores_call_no_vendor(command, vendors, store):
    with pytest.raises(MarketDataError, match=r"GLASSDESK_OFFLINE .*data import.*glassdesk demo"):
        command(offline=True)().history("AAPL")
    started_before = command()
    set_property(store, FICTIONAL_PROPERTY, "yes")
    for view in (started_before(), command()()):
        with pytest.raises(MarketDataError, match="fictional"):
            view.history("AAPL")
    assert vendors.calls == []


def test_a_vendor_never_displaces_imported_prices(command, store):
    store_close(store, 500.0)
    view = command()("2020-09-01")
    assert "contradict" in view.refresh(Need.PRICES, "AAPL")
    assert view.quote("AAPL").price == 500


def test_the_app_resolves_and_reads_from_an_empty_store(vendors, monkeypatch):
    vendors.serve_sec()
    go_online(monkeypatch, f"{vendors.url}/")
    view = App().view("2020-09-01")
    assert view.quote(resolve(view, "Analyze Apple Inc. stock").symbol).price == 134.18


def test_a_name_that_the_sec_lacks_is_searched_for(command, vendors):
    vendors.serve_sec()
    found = {"symbol": "OCDO.L", "quoteType": "EQUITY", "longname": "Ocado Group plc"}
    vendors.answer("/v1/finance/search", {"quotes": [found]})
    assert resolve(command()(), "What is Ocado's outlook?").symbol == "OCDO.L"
    assert [call.query["q"] for call in vendors.calls_to("/v1/finance/search")] == ["Ocado"]


def test_without_a_network_stored_data_serves_and_the_next_command_tries_again(
    store, vendors, monkeypatch
):
    with dead_url(silent=False) as url:
        go_online(monkeypatch, url)
        view = App().view()
        with pytest.raises(
            MarketDataError, match=r"cannot be reached.*data import.*glassdesk demo"
        ):
            resolve(view, "Analyze Apple")
        store_close(store, 134.18)
        assert view.quote(resolve(view, "AAPL").symbol).day == date(2020, 9, 1)
    go_online(monkeypatch, vendors.url)
    assert App().view("2020-09-02").quote("AAPL").price == 131.4
