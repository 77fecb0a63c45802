import json
from datetime import date

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import AmbiguousSymbol, MarketDataError
from glassdesk.core.markets import CN
from glassdesk.core.records import Bar, Dividend, Split
from glassdesk.core.sourcing import Need, Request
from glassdesk.market.baskets.collect import collect_facts
from glassdesk.market.board_lots import board_lot
from glassdesk.market.feed import LiveFeed
from glassdesk.market.resolve import resolve
from glassdesk.market.view import MarketView
from glassdesk.sources.network import Network
from glassdesk.sources.tushare import Tushare
from tests.support.china import BANK, MAKER, TOKEN, TushareTables, real_daily_rows
from tests.support.vendors import QUICK


@pytest.fixture
def service(vendors):
    return TushareTables(vendors)


@pytest.fixture
def fetch(vendors, service):
    def fetching(need, key, token=TOKEN, **more):
        source = Tushare(Network(), vendors.url, token, QUICK)
        return source.fetch(Request(need, key, Clock(), **more))

    return fetching


@pytest.fixture
def view(vendors, service, store):
    feed = LiveFeed(store, [Tushare(Network(), vendors.url, TOKEN, QUICK)])
    return lambda as_of=None: MarketView(store, Clock.parse(as_of), feed)


def metrics(view, symbol, *baskets):
    found = collect_facts(view, view.instrument(symbol), baskets).metrics
    return {name: fact for basket in found.values() for name, fact in basket.items()}


def test_real_daily_bars_come_whole_and_in_shares(fetch, service):
    rows = [row for row in real_daily_rows() if row["ts_code"] == MAKER]
    bars = fetch(Need.PRICES, MAKER).prices[0].bars
    assert len(bars) == len(rows) > 20
    newest = max(rows, key=lambda row: row["trade_date"])
    assert (bars[-1].time, bars[-1].close) == (date(2025, 11, 19), newest["close"])
    assert bars[-1].low <= newest["amount"] * 1000 / bars[-1].volume <= bars[-1].high


def test_a_payout_counts_once_and_for_each_new_share(fetch, service):
    plan = {"end_date": "20241231", "ex_date": "20250626", "stk_div": 0.25, "cash_div_tax": 1.0}
    service.tables["dividend"] = [plan | {"div_proc": step} for step in ("预案", "实施", "实施")]
    batch = fetch(Need.PRICES, MAKER)
    assert batch.splits == [Split(MAKER, date(2025, 6, 26), 1.25)]
    assert batch.dividends == [Dividend(MAKER, date(2025, 6, 26), 0.8)]


def test_minute_bars_are_stamped_at_their_end(fetch, service):
    bar = {"open": 1, "high": 2, "low": 1, "close": 2, "vol": 300}
    times = ("09:30:00", "10:30:00")
    service.tables["stk_mins"] = [bar | {"trade_time": f"2025-11-19 {time}"} for time in times]
    starts = CN.at(date(2025, 11, 19), CN.opens)
    assert fetch(Need.PRICES, MAKER, timeframe="1h").prices[0].bars == [
        Bar(starts, 1, 2, 1, 2, 300)
    ]


def test_minute_bars_are_asked_for_again_for_an_earlier_year(view, service, vendors):
    service.tables["stk_mins"] = [{"trade_time": "2025-11-19 10:30:00", "close": 2}]
    for day in ("2025-11-19", "2025-11-18", "2022-06-01"):
        view(day).refresh(Need.PRICES, MAKER, "1h")
    asked = [json.loads(call.body) for call in vendors.calls if b"stk_mins" in call.body]
    assert [one["params"]["start_date"][:4] for one in asked] == ["2024", "2021"]


@pytest.mark.parametrize(("index", "api"), [("000300.SH", "index_daily"), ("^HSI", "index_global")])
def test_benchmarks(fetch, service, index, api):
    service.tables[api] = [{"trade_date": "20251119", "close": 4588.29}]
    assert fetch(Need.PRICES, index).prices[0].bars[0].close == 4588.29


def test_year_to_date_reports_make_a_trailing_year_from_the_day_after_them(view):
    assert metrics(view("2025-10-30"), MAKER, "financials")["revenue_ttm"].value == 112e9
    found = metrics(view("2025-10-31T09:30"), MAKER, "financials")
    assert found["revenue_ttm"].value == 121e9  # 100 + 93 - 72
    assert "third-quarter report of 2025-10-30 via Tushare" in found["revenue_ttm"].source
    assert found["revenue_growth"].value == pytest.approx(121 / 92 - 1, abs=1e-6)
    assert found["revenue_growth_quarter"].value == pytest.approx(33 / 24 - 1)
    assert (found["gross_margin"].value, found["total_debt"].value) == (0.9, 6e9)
    valued = metrics(view("2025-11-19"), MAKER, "valuation")
    assert valued["pe"].value == pytest.approx(valued["price"].value / 60.5)
    assert valued["pb"].value == pytest.approx(valued["price"].value / 200)


def test_a_restatement_counts_from_its_own_announcement(view, service):
    original = service.tables["income"][8]
    service.tables["income"] += [
        original | {"revenue": 1e9, "update_flag": "1"},
        original | {"revenue": 90e9, "f_ann_date": "20251110", "update_flag": "1"},
    ]
    days = ("2025-11-10", "2025-11-11")
    revenues = [metrics(view(day), MAKER, "financials")["revenue_ttm"].value for day in days]
    assert revenues == [121e9, 118e9]


def test_bonus_shares_between_the_balance_sheet_and_its_filing(view, service):
    bonus = {"end_date": "20250630", "div_proc": "实施", "ex_date": "20251015", "stk_div": 0.2}
    service.tables["dividend"] = [bonus]
    assert metrics(view("2025-11-19"), MAKER, "financials")["shares_outstanding"].value == 1.2e9


def test_a_bank_has_no_cash_flow_multiples(view):
    found = metrics(view("2025-11-19"), BANK, "financials", "valuation")
    assert found["pe"].known
    assert "bank" in found["free_cash_flow_ttm"].reason
    assert "bank" in found["ev_ebitda"].reason


def test_holders_are_known_from_their_announcement(view, service):
    lists = (("20250630", "20250813", 100), ("20250930", "20251030", 110))
    service.tables["top10_holders"] = [
        {
            "end_date": end,
            "ann_date": day,
            "holder_name": "某集团",
            "hold_amount": n,
            "hold_ratio": 54,
        }
        for end, day, n in lists
    ]
    service.tables["stk_holdernumber"] = [
        {"end_date": end, "ann_date": day, "holder_num": n * 2000} for end, day, n in lists
    ]
    assert metrics(view("2025-10-30"), MAKER, "shareholders")["holder_count"].value == 200_000
    found = metrics(view("2025-10-31"), MAKER, "shareholders")
    assert found["holder_count_change"].value == 0.1
    assert found["top_holders"].value == [
        {"name": "某集团", "shares": 110, "ownership": 0.54, "share_change": 0.1}
    ]


def test_segments_take_the_annual_reports_date(view, service):
    sales = [("20231231", "白酒", 60e9), ("20241231", "白酒", 90e9), ("20241231", "合计", 100e9)]
    fields = ("end_date", "bz_item", "bz_sales")
    service.tables["fina_mainbz"] = [dict(zip(fields, row, strict=True)) for row in sales]
    assert metrics(view("2025-04-03"), MAKER, "products")["largest_product_share"].value == 0.75
    (line,) = metrics(view("2025-04-04"), MAKER, "products")["products"].value
    assert (line["name"], line["revenue_share"], line["revenue_growth"]) == ("白酒", 0.9, 0.5)


def test_names_and_lots_come_from_the_lists(view, service):
    merchants = {"name": "招商银行", "enname": "China Merchants Bank Co., Ltd."}
    service.tables["stock_basic"] = [
        {"ts_code": BANK, **merchants},
        {"ts_code": MAKER, "name": "贵州茅台", "enname": "Kweichow Moutai Co.,Ltd."},
        {"ts_code": "000002.SZ", "name": "万 科Ａ"},
    ]
    service.tables["hk_basic"] = [{"ts_code": "03968.HK", "trade_unit": 500.0, **merchants}]
    meant = {
        "Give me an analysis of 600036 China Merchants Bank": BANK,
        "分析招商银行": BANK,
        "Kweichow Moutai": MAKER,
        "万科怎么样": "000002.SZ",
        "3968.HK 招商银行": "3968.HK",
        "China Merchants Bank": BANK,
    }
    assert {query: resolve(view(), query).symbol for query in meant} == meant
    with pytest.raises(AmbiguousSymbol):
        resolve(view(), "600519 China Merchants Bank")
    assert board_lot(view(), "3968.HK") == 500
    assert board_lot(view("2025-11-19"), "3968.HK") is None


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("抱歉，您每分钟最多访问该接口200次，权限的具体详情访问…", "quota for dividend"),
        ("抱歉，您没有访问该接口的权限", "too few points for dividend"),
        ("系统内部错误", "refused dividend"),
    ],
)
def test_prices_without_their_payouts_fail(fetch, service, said, reason):
    service.refusals["dividend"] = said
    with pytest.raises(MarketDataError, match=reason):
        fetch(Need.PRICES, MAKER)


def test_other_failures_are_named(fetch, vendors):
    with pytest.raises(MarketDataError, match="needs TUSHARE_TOKEN"):
        fetch(Need.PRICES, MAKER, token=None)
    assert not vendors.calls
    with pytest.raises(MarketDataError, match=r"refused TUSHARE_TOKEN.*\[redacted\]"):
        fetch(Need.PRICES, MAKER, token="a-wrong-token-123")
    with pytest.raises(MarketDataError, match="has no prices for 600000"):
        fetch(Need.PRICES, "600000.SH")
    vendors.answer("/", {"code": 0, "data": {"fields": ["trade_date"], "items": []}})
    with pytest.raises(MarketDataError, match="'open' is missing"):
        fetch(Need.PRICES, MAKER)
    fields = "trade_date open high low close vol".split()
    page = {"fields": fields, "items": [["20251119", 1, 1, 1, 1, 1]], "has_more": True}
    vendors.answer("/", {"code": 0, "data": page})
    with pytest.raises(MarketDataError, match="runs past 12 pages"):
        fetch(Need.PRICES, MAKER)
