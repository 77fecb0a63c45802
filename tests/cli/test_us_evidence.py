"""Real US files, from `data import` to what a user reads."""

from pathlib import Path

import pytest

from glassdesk.research.roster import ANALYSTS
from tests.support.cli import data_of
from tests.support.shared import shared
from tests.support.vendors import recorded


def add(*files, known_at=None):
    flags = ("--known-at", known_at) if known_at else ()
    data_of("data", "import", *(shared(f"data/{name}") for name in files), *flags)


def reports(day, lang):
    run = data_of("analyze", "AAPL", "--as-of", day, "--lang", lang)
    assert run["figures"]["unverified"] == []
    return {turn["role"]: turn for turn in run["transcript"] if turn["role"] in ANALYSTS}


@pytest.mark.parametrize(
    ("lang", "iphone", "filing", "tax"),
    [("en", "$201.2B", "Quarterly report", "$4.81M"), ("zh", "$2,011.8亿", "季报", "$481.3万")],
)
def test_all_seven_analysts_report_on_apple_from_real_evidence(apple, lang, iphone, filing, tax):
    add("sec/10k/aapl-10-k-2024-11-01.html.gz", "sec/form4/AAPL.xml")
    add("responses/yahoo/quoteSummary-all-AAPL.json", known_at="2025-03-01")
    add("sec/13f/BRK_2026q1_trimmed.xml", known_at="2026-05-15")
    said = reports("2025-06-02", lang)
    assert len(said) == 7
    assert all(turn["status"] == "done" and len(turn["figures"]) >= 3 for turn in said.values())
    assert "smartphones" in said["company_overview_analyst"]["text"]
    assert filing in said["company_overview_analyst"]["text"]
    assert iphone in said["product_analyst"]["text"]
    assert "Vanguard" in said["shareholder_analyst"]["text"]
    assert "2026" not in said["shareholder_analyst"]["text"]
    later = reports("2026-06-18", lang)["shareholder_analyst"]["text"]
    assert tax in later
    assert "Vanguard" not in later  # that list is over a year old by then


def facts(basket, day):
    return data_of("facts", "NVDA", "--as-of", day)["metrics"][basket]


def test_nvidia_pe_moves_only_with_the_price_across_its_split():
    add("sec/companyfacts/NVDA.json.gz", "prices/no-licence-stated/yfinance_history_NVDA.csv")
    before, after = (facts("valuation", day) for day in ("2024-06-07", "2024-06-10"))
    assert before["pe"]["value"] == pytest.approx(1208.88 / 17.10, rel=0.01)
    assert after["pe"]["value"] == pytest.approx(121.79 / 1.710, rel=0.01)


@pytest.mark.parametrize("folder", ["us-2015-2024", "us-2024-2026"])
def test_nvidia_pe_is_missing_while_no_split_is_on_record(folder):
    """The filings first tell of the split on 2024-08-28, and never of its day."""
    add("sec/companyfacts/NVDA.json.gz", f"prices/{folder}/NVDA.csv")
    for day in ("2024-06-07", "2024-06-10"):
        pe = facts("valuation", day)["pe"]
        assert pe["value"] is None
        assert "Import the splits" in pe["reason"]
    assert facts("valuation", "2024-08-29")["pe"]["value"] == pytest.approx(117.59 / 2.13, rel=0.01)


def test_gdp_is_the_value_then_published():
    add("macro/api/GDP_all_vintages.json", "prices/us-2024-2026/NVDA.csv")
    rows = recorded("macro/api/GDP_all_vintages.json")["observations"]
    seen = set()
    for day in ("2024-04-24", "2024-04-25", "2024-05-30", "2024-06-27"):
        then = [row for row in rows if row["realtime_start"] <= day <= row["realtime_end"]]
        before, last = (float(row["value"]) for row in sorted(then, key=lambda r: r["date"])[-2:])
        macro = facts("macro", day)
        assert macro["gdp"]["value"] == pytest.approx(last * 1e9, abs=1)
        growth = macro["nominal_gdp_growth"]["value"]
        assert growth == pytest.approx((last / before) ** 4 - 1, abs=1e-6)
        assert macro["gdp_growth"]["value"] is None  # real growth does not follow from this series
        seen.add(last)
    assert len(seen) == 4  # the quarter before, then three estimates of one quarter


def test_real_growth_comes_from_levels_when_that_is_all_there_is():
    add("prices/us-2024-2026/NVDA.csv")
    Path("GDPC1.csv").write_text("DATE,GDPC1\n2023-10-01,20000\n2024-01-01,20200\n")
    data_of("data", "import", "GDPC1.csv")
    growth = facts("macro", "2024-06-03")["gdp_growth"]
    assert (growth["value"], growth["source"]) == (0.040604, "FRED GDPC1")
