import gzip
import json
from datetime import date
from pathlib import Path

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import DataConflict, InvalidRequest, MarketDataError
from glassdesk.market.files import loading, membership, table
from glassdesk.market.files.blocks import blocks_of
from glassdesk.market.files.importer import ImportOptions, import_files
from glassdesk.market.files.numbers import parse_number
from glassdesk.market.files.reading import BadRow, DecimalMark
from glassdesk.market.inventory import take_inventory
from tests.support.importing import import_shared, import_text, view_at

FACT = {"end": "2024-12-31", "val": 5, "accn": "1-25-1", "form": "10-K", "filed": "2025-02-03"}
FACTS = json.dumps(
    {
        "cik": 77,
        "entityName": "Acme Corp",
        "facts": {"us-gaap": {"Assets": {"units": {"USD": [FACT]}}}},
    }
)
TICKERS = json.dumps({"0": {"cik_str": 77, "ticker": "ACME", "title": "ACME CORP"}})


def actions_of(store, symbol):
    return [(a.kind, str(a.ex_date), a.value) for a in view_at(store).corporate_actions(symbol)]


def test_lean_factors_give_the_actions_that_polygon_records(store):
    import_shared(store, "prices/unadjusted-lean/aapl.factors.csv")
    derived = {(kind, day): value for kind, day, value in actions_of(store, "AAPL")}
    import_shared(store, "prices/corporate-actions", replace=True)
    recorded = {(kind, day): value for kind, day, value in actions_of(store, "AAPL")}
    assert derived == pytest.approx(
        {k: v for k, v in recorded.items() if k[1] < "2021-04"}, abs=0.011
    )
    assert derived["split", "2014-06-09"] == 7


def test_a_lean_dividend_on_the_day_of_a_split_is_for_each_new_share(store):
    import_text(store, "ACME.csv", "20240311,0.9,0.5,100\n20501231,1,1,0\n")
    assert sorted(actions_of(store, "ACME")) == [
        ("dividend", "2024-03-12", 5),
        ("split", "2024-03-12", 2),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Date,Stock Splits\n2024-06-10,10:1\n", ("split", "2024-06-10", 10)),
        ("ex_date,ratio\n2024-06-10,1-for-8\n", ("split", "2024-06-10", 0.125)),
        ("date,action,value\n2024-06-10,SPLIT,3/2\n", ("split", "2024-06-10", 1.5)),
        ("Date;Dividends\n2024-06-10;0,25\n", ("dividend", "2024-06-10", 0.25)),
        (
            "Ex/EFF Date,Type,Cash Amount\n06/20/2024,Cash,$0.25\n06/20/2024,Special,$3\n",
            ("dividend", "2024-06-20", 3.25),
        ),
    ],
)
def test_actions_from_csv(store, text, expected):
    import_text(store, "ACME.csv", text)
    assert actions_of(store, "ACME") == [expected]


@pytest.mark.parametrize("order", [("facts.json", "tickers.json"), ("tickers.json", "facts.json")])
def test_facts_find_their_symbol_in_either_order(store, order):
    for name in order:
        import_text(store, name, FACTS if name == "facts.json" else TICKERS)
    assert view_at(store).filing_facts("ACME", ["us-gaap:Assets"])[0].value == 5


def test_facts_alone_name_the_company(store):
    import_text(store, "ACME.json", FACTS)
    instrument = view_at(store).instrument("ACME")
    assert (instrument.name, instrument.filer) == ("Acme Corp", "77")


def test_facts_are_not_given_to_another_company(store):
    import_text(store, "tickers.json", TICKERS)
    with pytest.raises(DataConflict, match="CIK 78, but ACME is CIK 77"):
        import_text(store, "ACME.json", FACTS.replace("77", "78"))


def test_undated_headlines_are_counted_until_a_time_is_given(store):
    text = "Title,Date\n<b>Acme</b> &amp; Co rise,2024-03-12 10:00\nAcme falls,\nLate,2024-03-12\n"
    report = import_text(store, "ACME.csv", text)
    assert [(skipped.reason, skipped.rows) for skipped in report.skipped] == [("no date", 1)]
    at_noon = view_at(store, "2024-03-12T12:00").articles("ACME")
    assert [article.title for article in at_noon] == ["Acme & Co rise"]
    import_text(store, "ACME.csv", text, known_at=Clock.parse("2024-03-13"))
    assert len(view_at(store, "2024-03-12").articles("ACME")) == 2
    assert view_at(store, "2024-03-13").articles("ACME")[0].title == "Acme falls"


@pytest.mark.parametrize("stamp", ["2024-03-12 00:00:00 UTC", "2024-03-12T00:00Z", "1710201600"])
def test_a_headline_at_midnight_in_any_zone_counts_from_its_day_s_end(store, stamp):
    import_text(store, "ACME.csv", f"Title,Date\nAcme closes higher,{stamp}\n")
    with pytest.raises(MarketDataError):
        view_at(store, "2024-03-12T16:00").articles("ACME")
    assert view_at(store, "2024-03-12").articles("ACME")


def test_real_headlines(store):
    reports = import_shared(
        store, "responses/headlines/AAPL.jsonl", "responses/financialdatasets/news_MSFT.json"
    )
    assert [(r.symbols, r.read["headlines"]) for r in reports] == [(["AAPL"], 352), (["MSFT"], 100)]
    assert view_at(store, "2025-01-01T08:15:00Z").articles("AAPL")[0].title == "The Peak"


def test_headlines_without_a_symbol_are_market_news(store):
    import_text(store, "news.jsonl", '```json\n{"title": "Rates", "date": "2024-03-12"}\n```')
    assert view_at(store, "2024-03-12").articles()[0].title == "Rates"


@pytest.mark.parametrize(
    ("name", "header", "options"),
    [
        ("OTHER.csv", "observation_date,UNRATE,Remarks", {}),
        ("unrate.csv", "Date,Value", {}),
        ("OTHER.csv", "DATE,GDP", {"series": "unrate"}),
    ],
)
def test_the_series_id(store, name, header, options):
    report = import_text(store, name, f"{header}\n2024-01-01,3.7\n2024-02-01,.\n", **options)
    assert (report.symbols, report.added) == (["UNRATE"], {"observations": 1})


def test_alfred_columns_are_vintages(store):
    import_text(store, "a.csv", "observation_date,GDP_20240125,GDP_20240228\n2023-10-01,10,11\n")
    values = [view_at(store, day).macro("GDP")[0].value for day in ("2024-02-27", "2024-02-28")]
    assert values == [10, 11]


def test_the_download_day_is_not_taken_for_a_release(store):
    import_shared(store, "macro/api/GDP_observations.json")
    assert view_at(store, "2020-06-01").macro("GDP")[-1].period == date(2020, 1, 1)


def test_a_revised_download_is_named_and_replaces_on_request(store):
    import_text(store, "UNRATE.csv", "Date,Value\n2024-01-01,3.7\n")
    revised = "Date,Value\n2024-01-01,3.8\n"
    assert "--replace" in import_text(store, "UNRATE.csv", revised).notes[-1]
    assert view_at(store).macro("UNRATE")[0].value == 3.7
    import_text(store, "UNRATE.csv", revised, replace=True)
    assert view_at(store).macro("UNRATE")[0].value == 3.8


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04", "Excel"),
        (bytes(range(4)) * 100 + b"\xff", "not text|no kind"),
        (gzip.compress(b"Date,Close\n" * 50)[:-12], "cut short"),
        (b'{"cik": 1, "facts": {', "line 1, column 22"),
        (b'{"cik": 1, "facts": 5}', "company facts"),
        (b"[" * 100_000, "nested too deeply"),
        (b"Name,Age\nAda,36\n", "no kind of file"),
    ],
    ids=range(8),
)
def test_a_bad_file_stops_the_whole_command(store, content, cause):
    Path("ACME.csv").write_text("Date,Dividends\n2024-03-12,1\n")
    Path("bad.csv").write_bytes(content)
    with pytest.raises(InvalidRequest, match=f"bad.csv: .*({cause})"):
        import_files(store, ["ACME.csv", "bad.csv"])
    assert take_inventory(store).holdings == []


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_counts_unpacked_bytes(store, monkeypatch, pack):
    monkeypatch.setattr(loading, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InvalidRequest, match="more than 1 MB"):
        import_text(store, "ACME.csv", pack(b"\n" * (2**20 + 1)))


def test_a_folder_passes_over_what_is_not_market_data(store):
    Path("in/more").mkdir(parents=True)
    Path("in/more/ACME.csv").write_text("Date,Dividends\n2024-03-12,1\n")
    Path("in/ACME.splits.json").write_text("[]")
    Path("in/readme.txt").write_text("Saved on a Tuesday.")
    kinds = [report.kind for report in import_files(store, ["in"])]
    assert kinds == ["empty list", "splits and dividends", "not read"]
    with pytest.raises(MarketDataError):
        view_at(store).history("ACME")


def test_a_flag_renames_a_file_only_when_it_is_imported_alone(store):
    Path("a.csv").write_text("Date,Dividends\n2024-03-12,1\n")
    Path("b.csv").write_text("Ticker,Date,Split\nOTHER,2024-03-12,2\n")
    with pytest.raises(InvalidRequest, match="It is about OTHER"):
        import_files(store, ["a.csv", "b.csv"], ImportOptions(symbol="ACME"))
    assert import_files(store, ["b.csv"], ImportOptions(symbol="ACME"))[0].symbols == ["ACME"]


def year_of_changes(changes):
    return f"year: 2025\ntickers_on_Jan_1: [A]\nc: &c {{union: [B]}}\nchanges:\n{changes}"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (year_of_changes("".join(f" {2025 + n}-06-02: *c\n" for n in range(367))), "366 days"),
        (year_of_changes(f" 2025-06-02: {{union: [{'B,' * 21}]}}"), "over 20 tickers"),
        (year_of_changes(f" 2025-06-02: {{union: {list('BCDEFGHIJKLMNOPQRSTU')}}}"), "20 members"),
        (f"Date,Split\n2025-06-02,4{' ' * 100_000}1\n", "a number cannot be read"),
        ("Date,Close" + ",x" * 9_999 + "\n2025-06-02,1", "over 10,000 columns"),
    ],
    ids=["changes", "tickers", "members", "spaces", "columns"],
)
def test_a_small_file_that_would_take_minutes_is_refused(store, monkeypatch, content, reason):
    monkeypatch.setattr(membership, "MAX_MEMBERS", 20)
    with pytest.raises(InvalidRequest, match=reason):
        import_text(store, "ACME-ndx.txt", content)


def test_two_spellings_of_one_day_of_changes_both_apply(store):
    content = year_of_changes(" 2025-06-02: *c\n 20250602: {union: [C]}")
    import_text(store, "ndx.yaml", content)
    with store.read() as connection:
        assert "C" in str(connection.exec_driver_sql("SELECT * FROM index_lists").all()[-1])


def test_a_table_of_many_series_is_split_no_more_often_than_one_of_two(store, monkeypatch):
    splits, split = [], table._split
    monkeypatch.setattr(table, "_split", lambda *a, **k: splits.append(1) or split(*a, **k))

    def passes(count):
        splits.clear()
        header = ",".join(f"S{count}X{n}" for n in range(count))
        import_text(store, "series.csv", f"Date,{header}\n2025-01-01" + ",1" * count)
        return len(splits)

    assert passes(40) == passes(2)


@pytest.mark.parametrize("cell", ["12€50", "4 1", "12.5¹", "10²", "1'23"])
def test_two_numbers_in_a_cell_are_not_joined(cell):
    with pytest.raises(BadRow):
        parse_number(cell, DecimalMark.POINT)
    assert parse_number("$1 234'567.5", DecimalMark.POINT) == 1_234_567.5


def test_empty_lines_are_not_padded_to_the_header():
    found = table.table_from_text("Date,Close\n" + "\n" * 12_000 + "2025-06-02,1\n")
    assert [list(block.numbers) for block in blocks_of(found)] == [[12_002]]


def test_half_a_character_in_a_filing_is_refused(store):
    with pytest.raises(InvalidRequest, match="broken character"):
        import_text(store, "ACME.json", FACTS.replace("10-K", "\\ud800"))
