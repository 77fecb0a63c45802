import csv
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core.clock import Clock
from glassdesk.core.errors import AmbiguousSymbol, InvalidRequest, UnknownSymbol
from glassdesk.core.records import Bar, Basis, Batch, Listing, PriceSeries
from glassdesk.market.ingest import ingest
from glassdesk.market.resolve import find_companies, resolve
from glassdesk.market.view import MarketView
from glassdesk.sources.sec_payloads import parse_tickers
from glassdesk.store.database import Store
from tests.support.shared import shared
from tests.support.vendors import recorded

ABROAD = [
    Listing("0700.HK", "Tencent Holdings Limited"),
    Listing("2020.HK", "ANTA Sports Products Limited"),
    Listing("9988.HK", "Alibaba Group Holding Limited"),
    Listing("600000.SH", "浦发银行"),
    Listing("APC.DE", "Apple Inc."),
]
MEANT = {
    "AAPL": """Analyze Apple Inc. stock|apple|分析苹果 AAPL|苹果公司值得买吗|ＡＡＰＬ|NASDAQ:AAPL
        |Is NOW a good time to buy Apple?|SHOULD I BUY APPLE NOW|Apple vs the S&P 500
        |How do Trump tariffs affect Apple?|Would Warren Buffett buy Apple?|Analyze Apple in 2020
        |Analyze Apple under Tim Cook|invest 600000 in Apple|buy 1000 shares of Apple
        |Analyze AAPL with DCF and RSI|What do you think about Apple on Nasdaq
        |I want ALL the data ON Apple|Analyze Apple. Focus on Services, China and Gross Margin.""",
    "NVDA": """Analyze the investment value of NVDA|nvda|Is NVDA a good AI stock?|Nvidia and AI
        |What is the Target price for NVDA?|Analyze Nvidia on 2025-06-02 at 10 AM ET""",
    "TSLA": "What's Tesla's stock price?|Research TSLA Tesla|Tesla Cybertruck demand|TSLA’s moat",
    "BRK.B": "Should I buy BRK-B now?|brk b|Analyze Berkshire",
    "GOOGL": "Alphabet|google|GOOG vs GOOGL",
    "GOOG": "GOOG|Analyze Alphabet (GOOG)",
    "APLE": "Is Apple Hospitality a buy?",
    "F": "ford|Analyze Ford|Should I buy F?",
    "FORD": "FORD",
    "TGT": "Analyze Target|Is Target undervalued?|analyze target stock|Target news|Chart Target",
    "WMT": "Price Target for Walmart|Wal-Mart",
    "NOW": "now|Analyze NOW|Is $NOW cheap?|ServiceNow (NOW)",
    "ON": "Analyze ON Semiconductor",
    "MA": "Should I buy MA?|Is MA a good buy?",
    "COST": "What is the P/E of Costco?",
    "JPM": "JP Morgan|JPMorgan Chase & Co.",
    "JNJ": "Johnson & Johnson|johnson and johnson",
    "T": "Analyze AT&T",
    "MCD": "Analyze McDonald's stock",
    "BBY": "Analyze Best Buy|best buy",
    "RKLB": """Is Rocket Lab a good buy?|is rocket lab a good buy|How has Rocket Lab done this year?
        |Chart Rocket Lab over six months|Rocket Lab price""",
    "CROX": "is crocs a buy",
    "SAP": "Analyze SAP SE",
    "BAC": "Bank of America|Analyze BANK OF AMERICA CORP /DE/ stock",
    "RIO": "Rio Tinto plc",
    "BABA": "Alibaba",
    "600519.SH": "600519|分析600519|分析贵州茅台的投资价值|600519.SS",
    "601318.SH": "帮我看看中国平安怎么样",
    "0700.HK": "00700|Analyze Tencent|Analyze 700.HK",
    "9988.HK": "Analyze 9988",
    "2020.HK": "2020",
}


@pytest.fixture(scope="module")
def listed():
    return parse_tickers(recorded("sec/company_tickers.json"), "sec").listings


@pytest.fixture(scope="module")
def view(tmp_path_factory, listed):
    with shared("data/universe/sse_50_weight.csv").open(encoding="utf-8-sig") as file:
        chinese = [Listing(row["con_code"], row["stock_name"]) for row in csv.DictReader(file)]
    store = Store(tmp_path_factory.mktemp("listed") / "store.db")
    ingest(store, [Batch("listings", listings=listed + chinese + ABROAD)])
    yield MarketView(store, Clock())
    store.close()


def candidates(error_type, view, query):
    with pytest.raises(error_type) as raised:
        resolve(view, query)
    return [one["symbol"] for one in raised.value.data["candidates"]]


@pytest.mark.parametrize("symbol", MEANT)
def test_the_company_that_is_meant(view, symbol):
    queries = MEANT[symbol].split("|")
    assert {query: resolve(view, query).symbol for query in queries} == dict.fromkeys(
        queries, symbol
    )


def test_a_real_name_never_leads_to_another_company(view, listed):
    sample, found = listed[::80], 0
    for listing in sample:
        try:
            assert resolve(view, f"Analyze {listing.name} stock").filer == listing.filer, listing
            found += 1
        except AmbiguousSymbol:
            pass
    assert found > 0.97 * len(sample)


@pytest.mark.parametrize(
    "query",
    """Should I buy a stock now?|Should I buy NOW?|Is IT a good time to buy?|Analyze AI stocks
    |Should I sell ALL my stock?|value|investment|what is the best buy now|Outlook for 2020
    |analyze the coffee market|Give me the Target price|Analyze Apple Widgets Inc.
    |Is clean energy a good buy?|Is Real Estate a good buy?|BTC-USD price
    |Analyze Zorblax Energy Corp|Compare Apple with $ZZZZ""".split("|"),
)
def test_ordinary_words_and_unknown_names_are_no_company(view, query):
    with pytest.raises(UnknownSymbol, match="give its symbol"):
        resolve(view, query)


@pytest.mark.parametrize(
    ("query", "meant"),
    [("Is Nvidea a buy NOW?", "NVDA"), ("Analyze Microsft stock", "MSFT"), ("APPL", "AAPL")],
)
def test_a_typo_stops_with_the_likeliest_first(view, query, meant):
    assert candidates(UnknownSymbol, view, query)[0] == meant


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Analyze Apple (MSFT)", ["AAPL", "MSFT"]),
        ("compare aapl and msft", ["AAPL", "MSFT"]),
        ("Compare Target and Walmart", ["TGT", "WMT"]),
        ("Is Crocs cheaper than Nike?", ["CROX", "NKE"]),
        ("Compare MA and V", ["MA", "V"]),
        ("比较贵州茅台和中国平安", ["600519.SH", "601318.SH"]),
        ("Prudential", ["PRU", "PUK"]),
        ("General", ["GE", "GD"]),
    ],
)
def test_several_companies_stop_with_candidates(view, query, first):
    assert candidates(AmbiguousSymbol, view, query)[:2] == first


def test_text_that_names_several(view):
    found = find_companies(view, "I own Tesla (TSLA), Apple, Target and F, and IT is going well.")
    assert [one.symbol for one in found] == ["TSLA", "AAPL", "TGT", "F"]
    assert find_companies(view, "What is a good stock?") == []


def test_an_unlisted_mainland_code_suggests_no_us_company(view):
    assert candidates(UnknownSymbol, view, "002999.SZ") == []


def test_bars_stand_in_for_a_listing_once_they_are_known(store):
    series = PriceSeries("NEWCO", [Bar(date(2024, 3, 4), 1, 1, 1, 1, 1)], Basis.TRADED)
    ingest(store, [Batch("file", prices=[series])])
    found = resolve(MarketView(store, Clock.parse("2024-03-04")), "Analyze NEWCO")
    assert (found.symbol, found.name) == ("NEWCO", None)
    assert candidates(UnknownSymbol, MarketView(store, Clock.parse("2024-03-01")), "NEWCO") == []


def test_apple_is_not_apple_hospitality_even_where_that_is_all_there_is(store):
    ingest(store, [Batch("file", listings=[Listing("APLE", "Apple Hospitality REIT, Inc.")])])
    assert candidates(UnknownSymbol, MarketView(store, Clock()), "Analyze Apple") == ["APLE"]


def test_a_current_name_outranks_a_former_one(store):
    renamed = Listing("OLD", "Newname Inc", filer="1", other_names=("Zenvo Inc", "Quorva Inc"))
    ingest(store, [Batch("file", listings=[renamed, Listing("ZNV", "Zenvo Corp", filer="2")])])
    view = MarketView(store, Clock())
    assert [resolve(view, name).symbol for name in ("Zenvo", "Quorva")] == ["ZNV", "OLD"]


@pytest.mark.parametrize("query", ["", " \n", "Apple " * 1000])
def test_an_empty_or_huge_query_is_refused(view, query):
    with pytest.raises(InvalidRequest):
        resolve(view, query)


@given(st.text(max_size=40))
def test_any_text_beside_a_symbol_never_replaces_it(view, text):
    assert "NVDA" in [one.symbol for one in find_companies(view, f"$NVDA {text}")]


@pytest.mark.parametrize(
    "query",
    """China Merchants Bank|Analyze China Construction Bank|Industrial Bank|China Telecom
    |Zijin Mining|China Resources Beer|China Mobile|China Southern Power
    |Industrial and Commercial Bank of China""".split("|"),
)
def test_a_word_of_an_unlisted_name_is_not_another_company(view, query):
    with pytest.raises(UnknownSymbol):
        resolve(view, query)
