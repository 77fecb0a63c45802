from datetime import date
from pathlib import Path

import pytest

from glassdesk.app import App
from glassdesk.core.records import Bar, Basis, Batch, PriceSeries
from glassdesk.core.sourcing import Need
from glassdesk.market.ingest import ingest
from tests.support.cli import data_of, error_of, run
from tests.support.shared import shared
from tests.support.vendors import Vendors, go_online, yahoo_reply

ADJUSTED = "data/prices/us-2024-2026/NFLX.csv"
TRADED = "data/arena/us-daily/alphavantage/daily_prices_NFLX.json"


def last_close(*arguments):
    return data_of("data", "show", "nflx", *arguments)["bars"][-1]["close"]


def test_importing_twice_changes_nothing():
    files = [
        shared(f"data/{path}")
        for path in (
            "prices/us-2024-2026/AAPL.csv",
            "prices/corporate-actions",
            "sec/submissions/AAPL.json",
            "macro/FEDFUNDS.csv",
            "responses/headlines/AAPL.jsonl",
        )
    ]
    first = data_of("data", "import", *files)["files"][0]
    assert (first["kind"], first["symbols"]) == ("daily prices", ["AAPL"])
    assert (first["basis"], first["basis_assumed"]) == ("split-adjusted", True)
    stored = data_of("data", "list")
    apple = {held["kind"]: held["rows"] for held in stored["holdings"] if held["name"] == "AAPL"}
    assert apple == {"prices": 499, "splits": 3, "dividends": 53, "filings": 1005, "headlines": 352}
    assert "Nothing new" in run("data", "import", *files).stdout
    assert data_of("data", "list") == stored
    assert "1d bars, split-adjusted" in run("data", "list").stdout


def test_show_gives_every_bar_up_to_the_clock_and_displays_a_tail():
    data_of("data", "import", shared(ADJUSTED))
    bars = data_of("data", "show", "NFLX", "--as-of", "2025-06-02")["bars"]
    assert (len(bars), bars[0]["date"], bars[-1]["date"]) == (298, "2024-03-25", "2025-06-02")
    display = run("data", "show", "NFLX", "--as-of", "2025-06-02", "--tail", "2").stdout
    assert ("2025-05-30" in display, "2025-05-29" in display) == (True, False)


@pytest.mark.parametrize(
    ("flags", "latest"), [(("--basis", "traded"), 91.82), (("--replace",), 1089)]
)
def test_a_conflict_is_refused_until_a_flag_settles_it(flags, latest):
    data_of("data", "import", shared(ADJUSTED))
    error = error_of("data", "import", shared(TRADED))
    assert error["code"] == "data_conflict"
    assert flags[0] in error["message"]
    assert last_close("--as-of", "2025-10-30") == 108.9
    data_of("data", "import", shared(TRADED), *flags)
    assert (last_close("--as-of", "2025-10-30"), last_close()) == (1089, latest)


def test_the_split_explains_the_conflict(tmp_path):
    (tmp_path / "NFLX.csv").write_text("Date,Split\n2025-11-17,10\n")
    data_of("data", "import", shared(ADJUSTED), shared(TRADED), "NFLX.csv")
    assert last_close("--as-of", "2025-11-14") > 1000 > last_close("--as-of", "2025-11-17")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("import", "missing.csv"), 1),
        (("import", "x.csv", "--symbol", "not a symbol"), 2),
        (("import", "x.csv", "--known-at", "soon"), 2),
        (("show", "AAPL"), 1),
        (("fetch", "AAPL"), 1),
    ],
)
def test_failures(arguments, status):
    result = run("data", *arguments)
    assert (result.exit_code, result.stderr[:6]) == (status, "Error:")


def test_fetch_says_what_arrived_and_what_did_not(store, monkeypatch):
    class PricesOnly:
        def refresh(self, request):
            if request.need is not Need.PRICES:
                return "The vendor is down."
            bars = [Bar(date(2024, 3, 12), 1, 1, 1, 1, 1)]
            ingest(store, [Batch("vendor", prices=[PriceSeries(request.key, bars, Basis.TRADED)])])
            return None

    monkeypatch.setattr(App, "feed", PricesOnly())
    results = {row["need"]: row for row in data_of("data", "fetch", "acme")["results"]}
    assert (results["prices"]["added"], results["prices"]["failure"]) == (1, None)
    assert (results["news"]["stored"], results["news"]["failure"]) == (0, "The vendor is down.")
    assert all("The vendor is down." in results[n]["failure"] for n in ("holders", "products"))


def test_fetch_takes_a_universe_as_it_stood_with_its_benchmark(monkeypatch):
    Path("n100.yaml").write_text(
        "year: 2020\ntickers_on_Jan_1: [AAPL, GONE]\nchanges: {2020-12-21: {union: [LATE]}}",
        "utf-8",
    )
    data_of("data", "import", "n100.yaml")
    flags = ("data", "fetch", "--universe", "nasdaq100", "--as-of", "2020-11-02")
    with Vendors() as vendors:
        go_online(monkeypatch, vendors.url)
        for symbol in ("AAPL", "QQQ"):
            vendors.serve_chart(symbol, yahoo_reply("chart-AAPL-2020-08-31-to-2020-11-07"))
        results = data_of(*flags)["results"]
        monkeypatch.setenv("TTY_COMPATIBLE", "1")
        monkeypatch.setenv("TERM", "xterm")
        shown = run(*flags)
    fetched = [(row["symbol"], row["added"] > 0, bool(row["failure"])) for row in results]
    assert fetched == [("QQQ", True, False), ("AAPL", True, False), ("GONE", False, True)]
    assert "/3" in shown.stderr
    assert ("GONE" in shown.stdout, "AAPL" in shown.stdout) == (True, False)
    assert run("data", "fetch").exit_code == 2
