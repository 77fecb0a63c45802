import io
import zipfile
from datetime import date, time

import pytest
from openpyxl import Workbook

from glassdesk.core.errors import InvalidRequest
from glassdesk.market.files import workbook
from glassdesk.market.files.reading import DecimalMark
from tests.support.importing import closes, import_text

HEADER = ["Date", "Close", "Volume"]


def saved(**sheets):
    book, file = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def with_member(content, name, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w", 8) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return file.getvalue()


@pytest.mark.parametrize("decimal", [None, DecimalMark.COMMA])
def test_date_cells_under_a_title(store, decimal):
    rows = [["Acme, daily"], [], HEADER, [date(2024, 3, 4), 1.234, 5], [date(2024, 3, 5), 2]]
    content = saved(Notes=[["Saved in March"]], Prices=[*rows, [date(2024, 3, 6), "#N/A", 1]])
    report = import_text(store, "ACME.xlsx", content, decimal=decimal)
    assert closes(store, "ACME") == {"2024-03-04": 1.234, "2024-03-05": 2}
    assert report.skipped[0].examples == ["Prices, line 6: 2024-03-06"]
    assert "Sheets of no known kind are not read: Notes." in report.notes


def test_several_sheets_are_named_by_their_titles(store):
    day = date(2024, 3, 4)
    import_text(store, "TECH.xlsx", saved(AAA=[HEADER, [day, 1, 5]], BBB=[HEADER, [day, 2, 5]]))
    assert [closes(store, symbol) for symbol in ("AAA", "BBB")] == [{str(day): 1}, {str(day): 2}]


def test_time_cells(store):
    rows = [[date(2024, 3, 4), time(0, minute), 7] for minute in range(3)]
    report = import_text(store, "BTC-USD.xlsx", saved(Data=[["Date", "Time", "Close"], *rows]))
    assert (report.timeframes, report.added) == (["1m"], {"bars": 3})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda xml: xml + b" " * 2**20, "unpacks to more than 1 MB"),
        (lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml, "damaged"),
        (lambda xml: xml[:-40], "damaged"),
    ],
)
def test_a_bomb_or_a_broken_sheet_is_refused(store, monkeypatch, change, cause):
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 2**20)
    content = saved(Data=[HEADER, [date(2024, 3, 4), 1, 5]])
    with pytest.raises(InvalidRequest, match=cause):
        import_text(store, "ACME.xlsx", with_member(content, "xl/worksheets/sheet2.xml", change))


def test_a_sheet_that_is_too_wide_is_refused_and_not_cut(store):
    content = saved(ACME=[[*HEADER, *[None] * 497, "Open"], [date(2025, 6, 2), 10, 5]])
    with pytest.raises(InvalidRequest, match="over 500 columns"):
        import_text(store, "ACME.xlsx", content)


def test_a_row_far_below_the_rest_is_read_without_all_those_between(tmp_path):
    book = Workbook()
    book.active["A1"], book.active["A100000"] = "first", "last"
    book.save(tmp_path / "far.xlsx")
    (text,) = workbook.sheets_of(tmp_path / "far.xlsx", None).values()
    assert text.split() == ["first", "last"]
    assert text.count("\n") == 10_002
