import gzip
import json
from datetime import date
from pathlib import Path

import pytest

from glassdesk.core.errors import DataConflict, InvalidRequest, MarketDataError
from glassdesk.core.markets import CN, CRYPTO, US
from glassdesk.market.universe import SHIPPED, SHIPPED_AS_OF, nasdaq100
from tests.support.cli import data_of, error_of, run
from tests.support.importing import closes, import_shared, import_text, view_at
from tests.support.shared import shared

US_DAILY, US_HOURLY = "arena/us-daily/merged.jsonl.gz", "arena/us-hourly/merged.jsonl.gz"
CN_DAILY, CN_HOURLY = "arena/a-share/merged.jsonl", "arena/a-share/merged_hourly.jsonl"
COINS = "arena/crypto/crypto_merged.jsonl"
APPLE = "arena/us-daily/alphavantage/daily_prices_AAPL.json"


def first_lines(relative, count=2):
    raw = shared(f"data/{relative}").read_bytes()
    return (gzip.decompress(raw) if relative.endswith(".gz") else raw).splitlines(True)[:count]


def import_start(store, relative):
    return import_text(store, "start.jsonl", b"".join(first_lines(relative)))


def figures(line):
    document = json.loads(line)
    meta = document.pop("Meta Data")
    ((key, bars),) = document.items()
    numbers = {stamp: {k: float(v) for k, v in bar.items()} for stamp, bar in bars.items()}
    return meta["2. Symbol"], meta.get("2.1. Name"), key, numbers


def hourly(symbol, zone, *stamps):
    """The nth bar opens at 10n and closes at 10n + 1."""
    bars = {
        stamp: {"1. open": 10 * n, "2. high": 10 * n + 2, "3. low": 10 * n, "4. close": 10 * n + 1}
        for n, stamp in enumerate(stamps, 1)
    }
    meta = {"2. Symbol": symbol, "6. Time Zone": zone}
    return json.dumps({"Meta Data": meta, "Time Series (60min)": bars})


def price_at(store, symbol, moment):
    try:
        return view_at(store, moment).quote(symbol).price
    except MarketDataError:
        return None


@pytest.mark.parametrize("merged_first", [True, False])
def test_a_later_file_completes_the_newest_day_in_either_order(store, merged_first):
    if merged_first:
        assert not import_start(store, US_DAILY).skipped
        assert max(closes(store, "AAPL")) == "2025-10-29"
        assert view_at(store).quote("AAPL").kind == "open"
    assert import_shared(store, APPLE)[0].added == {"bars": 1 if merged_first else 100}
    import_start(store, US_DAILY)
    assert closes(store, "AAPL")["2025-10-30"] == 271.4
    assert price_at(store, "AAPL", "2025-10-30T09:30") == 271.99


def test_us_hours_are_stamped_at_their_start(store):
    import_shared(store, "arena/us-hourly/daily_prices_AAPL.json")
    assert price_at(store, "AAPL", "2025-10-02T10:00") == 256.025
    assert price_at(store, "AAPL", "2025-10-02T15:59:59") == 257.93
    # The bar stamped 15:00 ends at the close: the daily file has 257.13.
    assert price_at(store, "AAPL", "2025-10-02T16:00") == 257.14
    shown = data_of("data", "show", "AAPL", "--timeframe", "1h", "--as-of", "2025-10-02T10:59")
    assert shown["bars"][-1]["date"] == "2025-10-01T15:00:00-04:00"
    assert "2025-11-10 15:00" in run("data", "show", "AAPL", "--timeframe", "1h").stdout
    assert run("data", "show", "AAPL", "--timeframe", "2h").exit_code == 2


def test_a_share_hours_are_stamped_at_their_end_and_add_up_to_the_day(store):
    import_start(store, CN_HOURLY)
    seen = [
        price_at(store, "600028.SH", f"2025-10-09T{time}")
        for time in ("09:29", "09:30", "10:29", "11:30", "12:59", "13:00", "15:00")
    ]
    assert seen == [None, 5.29, 5.29, 5.33, 5.33, 5.34, 5.36]
    import_start(store, CN_DAILY)
    view = view_at(store, "2025-10-09")
    hours, day = view.history("600028.SH", "1h"), view.history("600028.SH")
    assert [f"{row['date']:%H:%M}" for row in hours.rows()] == ["09:30", "10:30", "13:00", "14:00"]
    assert hours.volume.sum() == pytest.approx(day.volume[0], rel=1e-4)
    assert view.instrument("600028.SH").name == "中国石化"


def test_a_share_hours_stamped_at_their_start_are_not_known_early(store):
    stamps = (f"2025-10-09 {time}:00" for time in ("09:30", "10:30", "13:00", "14:00"))
    import_text(store, "a.json", hourly("600028.SH", "Asia/Shanghai", *stamps))
    assert price_at(store, "600028.SH", "2025-10-09T11:29") == 20


def test_a_hong_kong_hour_that_starts_at_lunch_opens_after_it(store):
    stamps = (f"2025-10-09 {time}:00" for time in ("11:30", "12:30", "13:30"))
    content = hourly("0700.HK", "Asia/Hong_Kong", *stamps)
    import_text(store, "a.json", content)
    assert [price_at(store, "0700.HK", f"2025-10-09T{t}") for t in ("12:59", "13:00")] == [11, 20]
    data_of("data", "export", "0700.HK", "--timeframe", "1h")
    assert list(figures(Path("merged.jsonl").read_bytes())[3]) == list(figures(content)[3])


def test_the_bar_stamped_nine_begins_at_the_bell_and_ends_at_ten(store):
    content = hourly("ACME", "US/Eastern", "2025-10-02 09:00:00", "2025-10-02 10:00:00")
    import_text(store, "a.json", content)
    seen = [price_at(store, "ACME", f"2025-10-02T{t}") for t in ("09:29", "09:30", "09:59")]
    assert seen == [None, 10, 10]
    assert list(closes(store, "ACME", "2025-10-02T10:00", timeframe="1h").values()) == [11]
    data_of("data", "export", "--timeframe", "1h")
    assert list(figures(Path("merged.jsonl").read_bytes())[3]) == list(figures(content)[3])


def test_extended_hours_are_left_out_also_after_an_early_close(store):
    stamps = (f"2025-11-28 {hour:02}:00:00" for hour in (8, 9, 12, 13, 19))
    report = import_text(store, "a.json", hourly("ACME", "US/Eastern", *stamps))
    assert [(s.reason, s.rows) for s in report.skipped] == [("outside the regular session", 3)]
    assert price_at(store, "ACME", "2025-11-28T09:45") is None  # its open came before the bell
    assert price_at(store, "ACME", "2025-11-28") == 31


def test_a_bare_coin_is_no_stock_and_its_unfinished_day_has_no_close(store):
    import_start(store, COINS)
    import_shared(store, "arena/crypto/daily_prices_BTC.json")
    assert view_at(store).symbols(CRYPTO) == ["ADA-USDT", "AVAX-USDT", "BTC-USD"]
    assert view_at(store).symbols(US) == view_at(store).symbols(CRYPTO, "1h") == []
    assert view_at(store, "2024-11-25").symbols(CRYPTO) == []
    assert max(closes(store, "BTC-USD")) == "2025-11-15"


@pytest.mark.parametrize(
    ("relative", "market", "timeframe"),
    [
        (US_DAILY, "us", "1d"),
        (US_HOURLY, "us", "1h"),
        (CN_DAILY, "cn", "1d"),
        (CN_HOURLY, "cn", "1h"),
        (COINS, "crypto", "1d"),
    ],
)
def test_export_gives_back_what_was_imported(store, relative, market, timeframe):
    import_start(store, relative)
    data_of("data", "export", "--market", market, "--timeframe", timeframe, "--out", "a.jsonl.gz")
    written = gzip.decompress(Path("a.jsonl.gz").read_bytes()).splitlines()
    assert list(map(figures, written)) == list(map(figures, first_lines(relative)))
    assert "Nothing new" in run("data", "import", "a.jsonl.gz").stdout


def test_export_obeys_the_clock_and_overwrites_nothing_unasked(store):
    assert error_of("data", "export")["code"] == "market_data_error"
    import_shared(store, APPLE)
    data_of("data", "export", "aapl", "--as-of", "2025-10-02T09:30")
    bars = figures(Path("merged.jsonl").read_bytes())[3]
    assert (max(bars), bars["2025-10-02"]) == ("2025-10-02", {"1. buy price": 256.575})
    assert "--replace" in error_of("data", "export")["message"]
    assert data_of("data", "export", "--replace")["bars"] == 100


def test_a_quota_notice_among_the_lines_is_skipped(store):
    content = first_lines(US_DAILY, 1)[0] + b'{"Information": "Come back tomorrow."}\n'
    report = import_text(store, "merged.jsonl", content)
    assert (report.symbols, report.skipped[0].examples) == (["AAPL"], ["line 2"])


def test_a_folder_s_ledgers_are_passed_over(store):
    kinds = [report.kind for report in import_shared(store, "arena/crypto")]
    assert kinds == ["daily prices"] * 2 + ["not read"] * 2


def test_the_nasdaq_100_is_as_it_stood_at_the_clock(store):
    reports = import_shared(store, "universe/nasdaq100")
    assert not [warning for report in reports for warning in report.warnings]

    def members(moment):
        found = nasdaq100(view_at(store, moment))
        assert found.warning is None
        return set(found.symbols)

    assert members("2023-06-20T09:30") - members("2023-06-19") == {"ON"}
    assert members("2026-06-22") == set(SHIPPED)
    for year in range(2016, 2027):  # each year's changes lead to the next file's first list
        assert members(f"{year - 1}-12-31") == members(f"{year}-01-01")
    assert "Survivorship" in nasdaq100(view_at(store, "2014-12-31")).warning
    assert not any(report.added for report in import_shared(store, "universe/nasdaq100"))


def test_a_list_from_another_time_comes_with_a_warning(store):
    symbols, warning = nasdaq100(view_at(store, "2025-10-01"))
    assert (symbols, "Survivorship" in warning) == (SHIPPED, True)
    import_shared(store, "universe/nasdaq100/n100-ticker-changes-2015.yaml")
    assert "2015-12-21" in nasdaq100(view_at(store, "2019-01-02")).warning
    assert nasdaq100(view_at(store, str(SHIPPED_AS_OF))).symbols == SHIPPED


def test_weights_count_from_the_end_of_their_day(store):
    import_shared(store, "universe/sse_50_weight.csv", "arena/a-share/index_daily_sse_50.json")
    assert view_at(store, "2025-09-30T14:00").index_list("000016.SH") is None
    known = view_at(store, "2025-09-30").index_list("000016.SH")
    assert (known.since, len(known.members)) == (date(2025, 9, 30), 50)
    assert view_at(store).symbols(CN) == ["000016.SH"]


def test_another_list_for_a_stored_day_needs_replace(store):
    import_text(store, "n100.yaml", "year: 2020\ntickers_on_Jan_1: [ON, NO]")
    other = "year: 2020\ntickers_on_Jan_1: [ON]"
    with pytest.raises(DataConflict, match="whether NO was"):
        import_text(store, "n100.yaml", other)
    import_text(store, "n100.yaml", other, replace=True)
    assert nasdaq100(view_at(store, "2020-06-01")) == (("ON",), None)


@pytest.mark.parametrize(
    ("name", "rest", "complaint"),
    [
        ("members.yaml", "[A]", "--symbol"),
        ("n100.yaml", "[A", "YAML breaks"),
        ("n100.yaml", "[A, [B]]", "not a list of tickers"),
        ("n100.yaml", "[A, two words]", "not a ticker"),
        ("n100.yaml", "[A]\nchanges: {soon: {union: [B]}}", "not a date"),
        ("n100.yaml", "[A]\nchanges: {2019-01-02: {union: [B]}}", "before its year"),
    ],
)
def test_a_wrong_list_is_refused(store, name, rest, complaint):
    with pytest.raises(InvalidRequest, match=complaint):
        import_text(store, name, f"year: 2020\ntickers_on_Jan_1: {rest}")
