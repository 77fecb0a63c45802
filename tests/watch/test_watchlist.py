import asyncio
from datetime import timedelta

import pytest
from openpyxl import Workbook
from sqlalchemy import update

from glassdesk.app import App
from glassdesk.core.clock import utc_now
from glassdesk.core.errors import InvalidRequest
from glassdesk.jobs.schedules import queue_due
from glassdesk.store.job_tables import jobs, schedules
from glassdesk.watch.holdings import read_holdings
from tests.support.brokers.alpaca import Alpaca
from tests.support.brokers.exchange import Exchange
from tests.support.cli import data_of, error_of
from tests.support.watching import company


def held():
    return {each["symbol"]: each["holdings"] for each in data_of("watch", "list")["companies"]}


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "positions.csv").write_bytes(text.encode(encoding))
        return tmp_path / "positions.csv"

    return write


def test_adding_and_removing_is_all_or_nothing():
    company("ACME")
    company("BOLT")

    assert error_of("watch", "add", "ACME", "no such firm")["code"] == "unknown_symbol"
    assert data_of("watch", "add", "acme", "Acme Works")["added"] == ["ACME"]
    assert error_of("watch", "remove", "ACME", "BOLT")["code"] == "not_found"
    assert data_of("watch", "add", "ACME", "BOLT")["already_watched"] == ["ACME"]
    data_of("watch", "remove", "Bolt Works")
    assert held() == {"ACME": {}}


def test_imports_keep_accounts_apart_and_prune_only_what_they_brought(file, monkeypatch):
    monkeypatch.setenv("GLASSDESK_CLOCK", "2025-07-15T11:00")
    company("ACME")
    data_of("watch", "add", "ACME")
    data_of("account", "deposit", 100_000)
    data_of("tool", "place_market_order", "--args", '{"symbol":"ACME","side":"buy","amount":3}')
    data_of("watch", "import", "--paper")
    data_of("watch", "import", file("Ticker,Qty\nACME,1\nBOLT,2\nKEEP,4\n"))
    monkeypatch.delenv("GLASSDESK_CLOCK")
    exchange = Exchange()
    exchange.hold("AAPL", 7, 150)
    with Alpaca(exchange) as broker:
        for name, value in broker.settings.items():
            monkeypatch.setenv(name, value)
        assert data_of("watch", "import", "--broker", "alpaca")["added"] == ["AAPL"]

    pruned = data_of("watch", "import", file("Ticker,Qty\nKEEP,5\n"), "--prune")

    assert (pruned["no_longer_held"], pruned["removed"]) == (["ACME", "BOLT"], ["BOLT"])
    assert held() == {"AAPL": {"alpaca": 7}, "ACME": {"paper": 3}, "KEEP": {"file": 5}}
    too_many = file("\n".join(f"S{number}" for number in range(499)))
    assert "holds 500" in error_of("watch", "import", too_many)["message"]
    assert len(held()) == 3


def test_a_brokers_export_is_read_and_its_other_rows_are_named(file):
    export = file(
        '"Positions for account Individual as of 07/15/2025"\n\n'
        "Account,Symbol,Description,Qty (Quantity),Price\n"
        'X1,AAPL,APPLE INC,"1,200",$210.10\nX2,AAPL,APPLE INC,0.5,$210.10\n'
        "X1,BRK/B,BERKSHIRE,n/a,$470.00\nX1,SOLD,GONE,0,$1.00\n"
        "X1,AAPL 01/16/2026 200.00 C,CALL,1,$20.00\nX1,Cash,,--,--\nX1,Total,,1201.5,\n"
    )

    found = read_holdings(export)

    assert found.shares == {"AAPL": 1200.5, "BRK.B": None}
    assert [row["line"] for row in found.skipped] == [7, 8, 9, 10]
    assert found.notes == ["Line 6: BRK.B has no readable number of shares."]


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        ('证券代码\t股票余额\n="000001"\t100\n2594\t200\n', "gbk", {"000001.SZ": 100}),
        ("Ticker;Shares\r\nSAP.DE;1.200,5\r\n", "utf-16", {"SAP.DE": 1200.5}),
        ("aapl\n0700.HK\n", "utf-8-sig", {"AAPL": None, "0700.HK": None}),
        ("AAPL, MSFT", "utf-8", {"AAPL": None, "MSFT": None}),
    ],
)
def test_other_ways_to_save_holdings(file, text, encoding, expected):
    assert read_holdings(file(text, encoding)).shares == expected


def test_a_workbook_is_read_from_the_sheet_that_has_symbols(tmp_path):
    book = Workbook()
    book.active.append(["Saved in July"])
    sheet = book.create_sheet("Positions")
    for row in (["My account"], ["Symbol", "Quantity"], ["AAPL", 1.234], [1, 1200], ["Cash", 5]):
        sheet.append(row)
    sheet["A4"].number_format = "000000"
    book.save(tmp_path / "held.xlsx")

    assert data_of("watch", "import", "held.xlsx")["skipped"][0]["line"] == 5
    assert held() == {"AAPL": {"file": 1.234}, "000001.SZ": {"file": 1200}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("AAPL,1000\nMSFT,2000\n", "no column headed Symbol"),
        ("Symbol,Side,Quantity\nAAPL,sell,5\n", "trades, not holdings"),
        ("Symbol;Quantity\nAAPL;1,200\n", "--decimal"),
        ('Symbol,Name,Quantity\nAAPL,"Apple,5\nMSFT,Microsoft,6\n', "quote that never closes"),
        ("Symbol,Quantity\n", "no position"),
        pytest.param("AAPL\n" * 2**18, "larger than 1 MB", id="large"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(file, text, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read_holdings(file(text))


def test_a_schedule_checks_on_market_days_and_rests_on_a_holiday(monkeypatch):
    def when_due_on(day):
        monkeypatch.setenv("GLASSDESK_CLOCK", f"{day}T17:00")
        app = App()
        with app.store.write() as connection:
            connection.execute(jobs.delete())
            connection.execute(update(schedules).values(due_at=utc_now() - timedelta(minutes=1)))
        queue_due(app.store, app.jobs.players)
        return asyncio.run(app.jobs.players["watch"](app.jobs.schedules()[0].last_run_id))

    (set_,) = data_of("watch", "schedule")["schedules"]

    assert (set_["at"], set_["zone"]) == ("17:00", "America/New_York")
    assert App().jobs.schedules()[0].cron == "0 17 * * 1-5"
    days = ("2025-04-17", "2025-04-18", "2025-04-21", "2025-05-26")  # Good Friday, Memorial Day
    # The last is a holiday too, but the Friday before it went unchecked.
    assert [when_due_on(day)["skipped"] for day in days] == [False, True, False, False]
    assert "time of day" in error_of("watch", "schedule", "--at", "25:00")["message"]
    assert data_of("watch", "schedule", "--off")["schedules"] == []


def test_lots_that_would_add_up_to_infinity_are_unknown(file):
    assert read_holdings(file("Symbol,Quantity\nAAPL,1e308\nAAPL,1e308\n")).shares == {"AAPL": None}
