"""The package is stubbed. Names, arguments and columns are those of AKShare 1.19."""

import sys
import threading
from datetime import date
from types import SimpleNamespace

import pandas as pd
import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Dividend, Split
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources import akshare_calls
from glassdesk.sources.akshare import Akshare
from tests.support.shared import shared


@pytest.fixture
def package(monkeypatch):
    stub = SimpleNamespace()
    monkeypatch.setitem(sys.modules, "akshare", stub)
    return stub


def fetch(need, key, **more):
    request = Request(need, key, Clock(), **more)
    assert Akshare().offers(request)
    return Akshare().fetch(request)


def giving(rows, **expected):
    def function(**arguments):
        assert arguments == expected
        return pd.DataFrame(rows)

    return function


def test_real_bars_are_in_lots_and_payouts_for_ten_shares(package):
    real = pd.read_csv(shared("data/prices/no-licence-stated/akshare_600519.csv")).tail(5)
    package.stock_zh_a_hist = giving(real, symbol="600519", period="daily", adjust="")
    payouts = {
        "除权除息日": [date(2015, 7, 17), pd.NaT],
        "送转股份-送转总比例": [1.0, None],
        "现金分红-现金分红比例": [44.0, 200.0],
    }
    package.stock_fhps_detail_em = giving(payouts, symbol="600519")
    batch = fetch(Need.PRICES, "600519.SH")
    last = batch.prices[0].bars[-1]
    assert last.time == date(2025, 12, 31)
    assert last.low <= real["成交额"].iloc[-1] / last.volume <= last.high
    assert batch.splits == [Split("600519.SH", date(2015, 7, 17), 1.1)]
    assert batch.dividends == [Dividend("600519.SH", date(2015, 7, 17), 4.0)]


def test_hong_kong_has_five_digits_single_shares_and_board_lots(package):
    bar = {"时间": "2025-05-16 09:35:00", "开盘": 5, "收盘": 6, "最高": 7, "最低": 4, "成交量": 300}
    package.stock_hk_hist_min_em = giving([bar], symbol="00700", period="5", adjust="")
    plans = {
        "分红方案": ["每股派港币4.5元", "每10股分派1股美团"],
        "除净日": [date(2025, 5, 16)] * 2,
    }
    package.stock_hk_dividend_payout_em = giving(plans, symbol="00700")
    package.stock_hk_security_profile_em = giving([{"每手股数": 100}], symbol="00700")
    batch = fetch(Need.PRICES, "0700.HK", timeframe="5m")
    ((starts, *figures),) = batch.prices[0].bars
    assert (starts.isoformat(), figures) == ("2025-05-16T09:30:00+08:00", [5, 7, 4, 6, 300])
    assert batch.dividends == [Dividend("0700.HK", date(2025, 5, 16), 4.5)]
    assert fetch(Need.BOARD_LOT, "0700.HK").snapshots[0].payload == {"shares": 100}


def test_indices_and_listings(package):
    bar = {"date": "2025-11-19", "open": 1, "close": 2, "high": 3, "low": 1, "volume": 5}
    package.stock_zh_index_daily_em = giving([bar], symbol="sh000300")
    package.stock_hk_index_daily_sina = giving([bar], symbol="HSI")
    package.stock_info_a_code_name = giving([{"code": "000001", "name": "平安银行"}])
    package.stock_hk_spot = giving(
        [{"代码": "03690", "中文名称": "美团－Ｗ", "英文名称": "MEITUAN-W"}]
    )
    assert [fetch(Need.PRICES, i).prices[0].bars[0].close for i in ("000300.SH", "^HSI")] == [2, 2]
    assert fetch(Need.MARKET_LISTINGS, "cn").listings[0].symbol == "000001.SZ"
    (meituan,) = fetch(Need.MARKET_LISTINGS, "hk").listings
    assert (meituan.symbol, "美团" in meituan.other_names) == ("3690.HK", True)


@pytest.mark.parametrize(("capital", "counts"), [(1e9, True), (1e8, False)])
def test_statements_are_dated_by_their_last_edition(package, capital, counts):
    report = {
        "REPORT_DATE": "2024-12-31 00:00:00",
        "NOTICE_DATE": "2025-04-03 00:00:00",
        "UPDATE_DATE": "2025-08-13 00:00:00",
        "OPERATE_INCOME": 10e9,
        "PARENT_NETPROFIT": 2e9,
        "BASIC_EPS": 2.0,
        "SHARE_CAPITAL": capital,
        "LONG_LOAN": float("nan"),
    }
    for sheet in ("profit", "balance", "cash_flow"):
        setattr(package, f"stock_{sheet}_sheet_by_report_em", giving([report], symbol="SH601899"))
    facts = {fact.tag: fact for fact in fetch(Need.FINANCIALS, "601899.SH").filing_facts}
    assert {fact.filed for fact in facts.values()} == {date(2025, 8, 13)}
    assert ("cas:Shares" in facts, "cas:LongLoansAndBonds" in facts) == (counts, False)
    lines = {
        "分类类型": ["按产品分类", "按地区分类"],
        "主营构成": ["金", "境内"],
        "主营收入": [4e9, 9e9],
    }
    package.stock_zygc_em = giving(lines | {"报告日期": date(2024, 12, 31)}, symbol="SH601899")
    assert fetch(Need.PRODUCTS, "601899.SH").snapshots[0].payload["largest_product_share"] == 0.4


def test_holders(package):
    end, announced = date(2025, 9, 30), date(2025, 10, 30)
    holder = {
        "股东名称": "某集团",
        "持股数量": 5,
        "持股比例": 54.4,
        "截至日期": end,
        "公告日期": announced,
    }
    count = {"股东户数统计截止日": end, "股东户数公告日期": announced, "股东户数-本次": 238_000}
    package.stock_main_stock_holder = giving([holder], stock="600519")
    package.stock_zh_a_gdhs_detail_em = giving([count], symbol="600519")
    ((_, _, known_at, payload),) = fetch(Need.HOLDERS, "600519.SH").snapshots
    assert known_at.isoformat() == "2025-10-31T00:00:00+08:00"
    assert (payload["holder_count"], payload["top_holders"][0]["ownership"]) == (238_000, 0.544)


def test_failures_are_named(package, monkeypatch):
    def fails(reason):
        with pytest.raises(MarketDataError, match=reason):
            fetch(Need.PRICES, "600519.SH")

    fails("has no stock_zh_a_hist")
    package.stock_zh_a_hist = lambda **_: pd.DataFrame()
    fails("has no prices")
    package.stock_zh_a_hist = lambda **_: len(None)
    fails(r"failed \(TypeError\)")
    package.stock_zh_a_hist = lambda **_: pd.DataFrame([{"date": "2025-11-19"}])
    package.stock_fhps_detail_em = lambda **_: pd.DataFrame()
    fails("'日期' is missing")
    released = threading.Event()
    package.stock_zh_a_hist = lambda **_: released.wait()
    monkeypatch.setattr(akshare_calls, "TIME_LIMIT", 0.01)
    fails("no usable answer")
    released.set()
    monkeypatch.setitem(sys.modules, "akshare", None)
    fails("not installed")
