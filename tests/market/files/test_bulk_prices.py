import gzip

import pytest

from glassdesk.core.errors import DataConflict, InvalidRequest
from glassdesk.market.files import blocks, contents, loading, price_rows
from tests.support.importing import closes, import_text, view_at

DAYS = [f"2024-03-{day}" for day in (11, 12, 13, 14, 15, 18, 19, 20)]
LINES = [
    f"{day},{name},{base + at}"
    for at, day in enumerate(DAYS)
    for name, base in (("A", 50), ("B", 90))
]
TABLE = "\r\n".join(["Date,Symbol,Close", *LINES, ""])


@pytest.fixture
def streamed(monkeypatch):
    """Makes a short file take the way of a long one."""
    monkeypatch.setattr(contents, "HELD_WHOLE_BYTES", 100)
    monkeypatch.setattr(loading, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 3)
    monkeypatch.setattr(price_rows, "_BLOCKS_SORTED_AT_ONCE", 2)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.encode("utf-16"),
        gzip.compress(TABLE.encode("utf-8-sig")),
        TABLE.replace(",B,94", ',"B","94"'),
        TABLE.replace("2024-03-14,A", ",,\r\n\r\nDate,Symbol,Close\r\n 2024-03-14 , A "),
    ],
    ids=range(5),
)
def test_a_streamed_file_gives_every_bar_once(store, streamed, content):
    report = import_text(store, "all.csv", content)
    assert (report.added, report.skipped) == ({"bars": 16}, [])
    assert closes(store, "B") == {day: 90 + at for at, day in enumerate(DAYS)}
    assert import_text(store, "all.csv", content).added == {}


def test_a_late_fault_keeps_its_line_and_a_late_conflict_stores_nothing(store, streamed):
    import_text(store, "B.csv", "Date,Close\n2024-03-20,150\n")
    with pytest.raises(DataConflict, match=r"B closes at 97\.00"):
        import_text(store, "all.csv", TABLE)
    report = import_text(store, "all.csv", TABLE.replace(",B,97", ",B,-97"))
    assert report.added == {"bars": 15}
    assert report.skipped[0].examples == ["line 17: -97 on 2024-03-20"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_price_table_has_its_own_limit(store, streamed, monkeypatch, pack):
    monkeypatch.setattr(loading, "MAX_PRICE_TABLE_BYTES", len(TABLE) - 1)
    with pytest.raises(InvalidRequest, match="Split it up"):
        import_text(store, "all.csv", pack(TABLE.encode()))


@pytest.mark.parametrize(
    ("heading", "stamp"),
    [
        ("Datetime", "2024-03-13 09:{}:00"),
        ("Datetime", "2024-03-13T13:{}:00Z"),
        ("Datetime", "3/13/2024 9:{} AM"),
        ("Datetime", "Mar 13 2024 09:{} ET"),
        ("Date,Time", "2024.03.13,09:{}"),
        ("<DATE>,<TIME>", "20240313,09{}00"),
    ],
)
def test_intraday_bars_are_known_from_their_end(store, heading, stamp):
    rows = "".join(f"{stamp.format(minute)},{minute}\n" for minute in (25, 30, 35, 40))
    report = import_text(store, "ACME.csv", f"{heading},Close\n{rows}")
    assert report.timeframes == ["5m"]
    assert [skipped.reason for skipped in report.skipped] == ["outside the regular session"]
    seen = closes(store, "ACME", "2024-03-13T09:44", timeframe="5m")
    assert seen == {"2024-03-13 09:30:00-04:00": 30, "2024-03-13 09:35:00-04:00": 35}


def test_volume_does_not_give_away_a_later_split(store):
    rows = "2024-03-12,10,48524001,0\n2024-03-13,10,5,0\n2024-03-14,10,5,7\n"
    import_text(store, "ACME.csv", f"Date,Close,Volume,Splits\n{rows}", basis="split-adjusted")
    view = view_at(store, "2024-03-12")
    (row,) = view.history("ACME").rows()
    assert (row["close"], row["volume"]) == (70, 6932000)
    assert (view.history("ACME").volume[0], view.quote("ACME").volume) == (6932000, 6932000)


def test_a_symbol_with_one_bar_among_intraday_ones_is_not_daily(store):
    rows = "2024-03-13 10:00,A,1\n2024-03-13 10:00,B,2\n2024-03-13 10:05,B,2\n"
    assert import_text(store, "all.csv", f"Time,Symbol,Close\n{rows}").timeframes == ["5m"]
