"""A-shares and Hong Kong, from the import to the report and the order."""

import re
from datetime import date, time

import pytest

from glassdesk.core.errors import SettingsError
from glassdesk.core.markets import CN, HK, US
from glassdesk.core.symbols import try_symbol
from glassdesk.market.calendars import Calendar, calendar_of
from glassdesk.market.holidays import Holidays
from tests.support.cli import data_of, error_of
from tests.support.shared import shared
from tests.support.trading import MONDAY, all_in

MOUTAI = "data/prices/a-share/600519_daily.csv"
TENCENT = "data/prices/no-licence-stated/yfinance_history_0700.HK.csv"
SSE_50 = "data/universe/sse_50_weight.csv"


@pytest.fixture(autouse=True)
def _offline(home, monkeypatch):
    monkeypatch.setenv("GLASSDESK_OFFLINE", "true")


@pytest.fixture
def listed(tmp_path):
    def importing(text, *flags, encoding="utf-8"):
        path = tmp_path / "companies.csv"
        path.write_bytes(text.encode(encoding))
        return data_of("data", "import", path, *flags)

    return importing


def meant(query):
    return data_of("facts", query)["instrument"]["symbol"]


def analyzed(query, as_of, *files):
    data_of("data", "import", *map(shared, (*files, "data/macro/CPIAUCSL.csv")))
    analysis = data_of("analyze", query, "--as-of", as_of, "--model", "rules")
    assert (analysis["status"], analysis["figures"]["unverified"]) == ("completed", [])
    values = {item["name"]: item["value"] for item in analysis["evidence"]}
    assert values["macro.inflation"] is not None
    assert "rules.economy_score" not in values
    return {role: report["text"] for role, report in analysis["reports"].items()}


def test_moutai_in_chinese_says_what_is_missing_in_chinese():
    texts = analyzed("分析600519", "2026-04-16", MOUTAI, SSE_50)
    assert "¥1,465.50" in texts["market_analyst"]
    assert "没有 600519.SH 的财务报表" in texts["fundamentals_analyst"]
    prose = re.sub(r"`[^`]*`", "", "\n".join(texts.values()))
    assert not re.findall(r"[A-Za-z]+ [a-z]+ [a-z]+", prose)


def test_tencent_says_what_is_missing():
    texts = analyzed("0700.HK", "2025-05-22", TENCENT)
    assert "HK$" in texts["market_analyst"]
    assert "No financial statements for 0700.HK" in texts["fundamentals_analyst"]
    assert "background only" in texts["news_analyst"]


@pytest.mark.parametrize(
    ("symbol", "spellings"),
    [
        ("600036.SH", "６０００３６|sh600036|sh.600036|600036.SS|SHSE.600036|600036.XSHG|600036sh"),
        ("0700.HK", "00700|０７００．ＨＫ|hk00700|HK.00700|SEHK:700|700 HK|00700.XHKG"),
        ("000700.SZ", "000700"),
        (None, "700|SH600036.SZ"),
    ],
)
def test_every_vendors_spelling(symbol, spellings):
    assert {try_symbol(spelled) for spelled in spellings.split("|")} == {symbol}


def test_tencent_is_not_tencent_music(listed):
    listed("Symbol,Name\nTME,Tencent Music Entertainment Group\n")
    offered = error_of("facts", "Tencent")["data"]["candidates"]
    assert [one["symbol"] for one in offered] == ["0700.HK", "TME"]
    listed("股份代號,股份名稱,英文名称\n00700,騰訊控股,TENCENT HOLDINGS LTD\n")
    assert meant("Tencent") == meant("騰訊控股") == "0700.HK"


def test_a_code_and_a_name_must_agree(listed):
    data_of("data", "import", shared(SSE_50))
    assert meant("Give me an analysis of 600036 China Merchants Bank") == "600036.SH"
    assert error_of("facts", "600519 招商银行")["code"] == "ambiguous_symbol"
    assert error_of("facts", "分析600999贵州茅台")["code"] == "unknown_symbol"
    listed("代码,名称,英文名称\n600519,贵州茅台,Kweichow Moutai Co Ltd\n", encoding="gbk")
    assert "disagree" in error_of("facts", "600519 China Merchants Bank")["message"]
    assert meant("600519 Moutai") == meant("600519 Technical Analysis") == "600519.SH"


def test_a_name_that_cannot_be_checked_is_said_to_be(listed):
    data_of("data", "import", shared(SSE_50), shared(MOUTAI))
    for command in ("facts", "analyze"):
        answer = data_of(command, "600519 China Merchants Bank", "--as-of", "2026-04-16")
        assert "could not be checked, so the code decided: 贵州茅台" in answer["warnings"][0]
    listed("代码,名称,英文名称\n600519,贵州茅台,Kweichow Moutai Co Ltd\n")
    assert data_of("facts", "600519 Kweichow Moutai")["warnings"] == []


def test_a_code_that_lost_its_zeros_is_not_taken_for_hong_kong(listed):
    report = listed("code,name\n600036,招商银行\n2594,比亚迪\n")
    assert "leading zeros" in str(report)
    assert error_of("facts", "2594")["code"] == "unknown_symbol"


def test_a_board_lot_holds_once_it_is_known(listed):
    floor = all_in()
    floor.prices("0700.HK", 500)
    floor.deposit(1_000_000, "HKD")
    filled = floor.trade("buy", 30, "0700.HK")
    assert "board lot of 0700.HK is unknown" in filled["warnings"][0]
    listed(
        "Stock Code,Name of Securities,Board Lot\n00700,TENCENT,100\n", "--known-at", "2025-01-01"
    )
    assert floor.refusal("buy", 250, "0700.HK")["max_amount"] == 200
    assert "warnings" not in floor.trade("buy", 200, "0700.HK")
    assert floor.trade("sell", 30, "0700.HK")["currency"] == "HKD"


def test_lunch_counts_as_closed():
    def open_at(market, *wall):
        return calendar_of(market).is_open(market.at(MONDAY, time(*wall)))

    times = ((11, 29), (11, 30), (12, 0), (13, 0))
    assert [open_at(CN, *wall) for wall in times] == [True, False, False, True]
    assert [open_at(HK, *wall) for wall in times] == [True, True, False, True]
    assert open_at(US, 12, 30)


def test_shanghai_past_its_calendar():
    year = 2040
    plain = Calendar(CN, Holidays())
    assert plain.next_session(date(year, 9, 30)) == date(year, 10, 4)
    assert "GLASSDESK_CN_HOLIDAYS" in plain.warning(date(year, 1, 4))
    assert plain.warning(date(2026, 12, 31)) is None
    told = Calendar(CN, Holidays(f"{year}-02-11..{year}-02-19, {year}-10-01..{year}-10-07"))
    assert told.next_session(date(year, 2, 10)) == date(year, 2, 20)
    assert told.warning(date(year, 1, 4)) is None
    with pytest.raises(SettingsError, match="neither a day"):
        Holidays("Spring Festival")


def test_the_calendars_warning_reaches_orders_and_reports(monkeypatch):
    monkeypatch.setattr(calendar_of(CN), "_last_published", date(2024, 12, 31))
    floor = all_in()
    floor.prices("600036.SH", 40)
    floor.deposit(100_000, "CNY")
    assert "Shanghai calendar ends" in floor.trade("buy", 100, "600036")["warnings"][0]
    analysis = data_of("analyze", "600036", "--as-of", MONDAY, "--model", "rules")
    assert "Shanghai calendar ends" in analysis["warnings"][0]
