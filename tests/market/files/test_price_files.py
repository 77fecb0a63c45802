import gzip
import json
from datetime import date

import pytest

from glassdesk.core.errors import InvalidRequest
from glassdesk.market.files.naming import symbol_in_name
from glassdesk.market.files.reading import DateOrder, DecimalMark
from tests.support.importing import closes, import_shared, import_text, view_at
from tests.support.shared import shared

CLEAN = """Date,Open,High,Low,Close,Volume
2024-03-12,1001.5,1020.25,990,1010.75,6010000
2024-03-13,1011,1030,1005.5,1025,833190
"""
NAMES = ("date", "open", "high", "low", "close", "volume")
BARS = [
    dict(zip(NAMES, (date(2024, 3, 12), 1001.5, 1020.25, 990, 1010.75, 6010000), strict=True)),
    dict(zip(NAMES, (date(2024, 3, 13), 1011, 1030, 1005.5, 1025, 833190), strict=True)),
]
HEADER, FIRST, SECOND = CLEAN.splitlines()


def dated(first, second):
    return CLEAN.replace("2024-03-12", first).replace("2024-03-13", second)


SPELLINGS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", "  "),
    "German": CLEAN.replace(",", ";").replace(".", ",").replace("1020,25", "1.020,25"),
    "GBK": CLEAN.replace(HEADER, "日期,开盘,最高,最低,收盘,成交量").encode("gbk"),
    "newest first": f"{HEADER.upper()}\n{SECOND}\n\n,,,,,\n{FIRST}\n",
    "title and footer": f"Prices of Acme, daily\nSymbol,ACME\n\n{CLEAN}Total,,,,,6843190\n",
    "joined files": f"{HEADER}\n{FIRST}\n{CLEAN}",
    "ornaments": CLEAN.replace("1010.75", '"$1,010.75"').replace("6010000", "6.01M"),
    "US dates": dated("3/12/2024", "3/13/2024"),
    "dotted dates": dated("12.03.2024", "13.03.2024"),
    "named months": dated('"Tue, Mar 12, 2024"', "13-Mar-24"),
    "Chinese dates": dated("2024年3月12日", "２０２４年３月１３日"),
    "serial dates": dated("45363", "45364"),
    "epoch dates": dated("1710250200", "1710302400000"),
    "zoned dates": dated("2024-03-12 00:00:00+08:00", "2024-03-14T01:00:00Z"),
    "JSON": json.dumps(BARS, default=str),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_bars(store, spelling):
    import_text(store, "ACME.csv", SPELLINGS[spelling])
    assert view_at(store).history("ACME").rows() == BARS


@pytest.mark.parametrize(
    ("path", "symbol", "day", "close"),
    [
        ("a-share/600519_daily.csv", "600519.SH", "2024-01-02", 1578.69),
        ("exports/barchart_JPYUSD.csv", "JPYUSD=X", "2020-03-09", 0.009763),
        ("exports/investing_SP500.csv", "^GSPC", "2025-05-02", 5686.67),
        ("exports/investing_cn_600519.csv", "600519.SH", "2020-03-20", 1035.28),
        ("exports/metatrader5_EURUSD.csv", "EURUSD=X", "2006-01-03", 1.2015),
        ("exports/tushare_sse50.csv", "600030.SH", "2025-10-09", 29.65),
        ("exports/yahoo_AAPL.csv", "AAPL", "2004-08-20", 2.2),
        ("no-licence-stated/akshare_600519.csv", "600519.SH", "2025-12-31", 1377.18),
        ("no-licence-stated/nasdaqcom_AAPL.csv", "AAPL", "2023-04-03", 166.17),
        ("no-licence-stated/stooq_aapl_us_d.csv", "AAPL", "1984-09-11", 0.10039),
        ("no-licence-stated/tradingview_BTCUSD.csv", "BTC-USD", "2020-03-19", 6185.74),
        ("no-licence-stated/yfinance_history_0700.HK.csv", "0700.HK", "2025-05-22", 515.5),
        ("no-licence-stated/yfinance_multiheader_0700.HK.csv", "0700.HK", "2025-10-30", 651),
        ("us-2015-2024/NVDA.csv", "NVDA", "2015-01-02", 0.50325),
        ("vix-daily.csv", "^VIX", "1990-01-03", 18.19),
    ],
)
def test_real_exports(store, path, symbol, day, close):
    file = shared(f"data/prices/{path}")
    lines = file.read_bytes().splitlines(keepends=True)
    import_text(store, file.name, b"".join(lines[:30] + lines[30:][-30:]))  # both ends, for speed
    quote = view_at(store, day).quote(symbol)
    assert (str(quote.day), quote.price) == (day, close)


def test_an_ambiguous_date_needs_the_flag(store):
    text = dated("03/04/2024", "04/04/2024")
    with pytest.raises(InvalidRequest, match=r"2024-04-03 or 2024-03-04.*--date-order dmy"):
        import_text(store, "ACME.csv", text)
    assert import_text(store, "ACME.csv", text, date_order=DateOrder.DMY).first == date(2024, 4, 3)


def test_an_ambiguous_decimal_mark_needs_the_flag(store):
    text = "Date;Close\n2024-03-12;1.234\n"
    with pytest.raises(InvalidRequest, match="--decimal comma"):
        import_text(store, "ACME.csv", text)
    import_text(store, "ACME.csv", text, decimal=DecimalMark.COMMA)
    assert closes(store, "ACME") == {"2024-03-12": 1234}


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2024-03-14,-1,2,1,2,5", "a negative price"),
        ("2024-03-14,2,1,3,2,5", "the high is below the low"),
        ("2024-03-14,null,null,null,null,null", "no close"),
        ("2024-03-14,1,3,1,#DIV/0!,5", "a number cannot be read"),
        ('2024-03-14,1,3,1,"2,5",5', "a number cannot be read"),
        ("2024-03-14,1,011,1,030,1,005,1,025,5", "more cells than headings"),
        ("2024-03-14,1011,1030,1005,10", "fewer cells than headings"),
        ("2024-02-30,1,3,1,2,5", "the date cannot be read"),
        ("2124-03-14,1,3,1,2,5", "dated in the future"),
    ],
)
def test_a_bad_row_is_named_and_left_out(store, row, reason):
    (skipped,) = import_text(store, "ACME.csv", CLEAN + row).skipped
    assert (skipped.reason, skipped.rows, skipped.examples[0][:6]) == (reason, 1, "line 4")
    assert view_at(store).history("ACME").rows() == BARS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dated("2024-03-12", "2024-03-12"), "two different bars"),
        (dated("2024-03-12 10:00", "2024-03-12 14:00"), "240 minutes apart"),
        (dated("13/03/2024", "03/14/2024"), "--date-order"),
        ("Date,Close\n" + "".join(f"2024-0{m}-01,5\n" for m in range(1, 8)), "not daily bars"),
        (CLEAN.replace("1001.5", '"1001.5'), "Line 2 opens a quote"),
        ("Date,Close,Close\n2024-03-12,1,2\n", "Several columns"),
        ("Date,Symbol,Close\n2024-03-12,Acme Corp,2\n", "not a symbol"),
        (HEADER, "no rows"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(store, text, cause):
    with pytest.raises(InvalidRequest, match=cause):
        import_text(store, "ACME.csv", text)


def test_a_mix_of_pence_and_pounds_is_named(store):
    (report,) = import_shared(store, "prices/yahoo-defects/AET-L-1d-100x-error.csv")
    assert report.symbols == ["AET.L"]
    assert "0.1455 to 14.55 on 2022-05-09" in report.warnings[0]


def test_dividends_in_an_adjusted_file_are_stored_as_paid(store):
    (report,) = import_shared(store, "prices/no-licence-stated/yfinance_history_NVDA.csv")
    actions = {str(a.ex_date): a.value for a in view_at(store).corporate_actions("NVDA")}
    assert report.basis == "adjusted"
    assert (actions["2021-07-20"], actions["2024-06-10"]) == (4, 10)
    # NVIDIA paid 16 cents before the first split, 4 between the two and 1 after.
    assert [actions[day] for day in ("2021-06-09", "2024-03-05", "2024-06-11")] == [
        0.16,
        0.04,
        0.01,
    ]


def test_a_close_that_jumps_against_its_adjusted_close_is_as_traded(store):
    text = "Date,Close,Adj Close\n2024-03-12,100,49\n2024-03-13,51,50\n"
    assert import_text(store, "ACME.csv", text).basis == "traded"


def test_symbols_side_by_side_are_kept_apart(store):
    text = "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n2024-03-12,1,20,2,21\n"
    import_text(store, "download.csv", text)
    rows = [view_at(store).history(symbol).rows()[0] for symbol in "AB"]
    assert [(row["open"], row["close"]) for row in rows] == [(2, 1), (21, 20)]


def test_the_flag_picks_one_of_several_symbols_and_lots_become_shares(store):
    (report,) = import_shared(store, "prices/exports/tushare_sse50.csv", symbol="600028")
    assert (report.symbols, report.added) == (["600028.SH"], {"bars": 30})
    assert view_at(store, "2025-10-09").quote("600028").volume == 146_386_033


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("aapl.csv.gz", "AAPL"),
        ("AAPL (1).csv", "AAPL"),
        ("AAPL_2024-01-02_2025.csv", "AAPL"),
        ("BRK-B.csv", "BRK.B"),
        ("D.csv", "D"),
        ("2020.HK.csv", "2020.HK"),
        ("1398-HK-1d-bad-div.csv", "1398.HK"),
        ("S&P 500 Historical Data.csv", "^GSPC"),
        ("prices.csv", None),
        ("AAPL_MSFT.csv", None),
        ("my portfolio.csv", None),
        ("CIK0000320193.json", None),
    ],
)
def test_symbol_in_a_name(name, symbol):
    assert symbol_in_name(name) == symbol
