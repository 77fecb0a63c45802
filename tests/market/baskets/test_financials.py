from datetime import date, timedelta

import pytest

from glassdesk.market.baskets.financials import financials
from glassdesk.store.database import Store
from tests.support.filings import add_filing, add_real_filings, at, raw_facts

M = 1_000_000


@pytest.fixture(scope="module")
def filed(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("filings") / "glassdesk.db")
    add_real_filings(store, "AAPL", "NVDA", "GOOGL", "META", "TSLA", "JPM", "LPA")
    yield lambda symbol, day: financials(at(store, day), symbol)
    store.close()


@pytest.mark.parametrize(
    ("day", "millions"),
    [("2025-04-30", 395_760), ("2025-05-02", 395_760), ("2025-06-02", 400_366)],
)
def test_apples_trailing_revenue(filed, day, millions):
    assert filed("AAPL", day)["revenue_ttm"].value == millions * M


def test_apples_figures_match_its_statements(filed):
    basket = filed("AAPL", "2025-06-02")
    values = {name: fact.value for name, fact in basket.items()}
    assert values["net_income_ttm"] == (93_736 + 61_110 - 57_552) * M
    assert values["free_cash_flow_ttm"] == (118_254 + 53_887 - 62_585 - 9_447 - 6_011 + 4_388) * M
    assert values["total_debt"] == (78_566 + 13_638 + 5_982) * M
    assert values["cash"] == (28_162 + 20_336) * M
    assert values["eps_ttm"] == pytest.approx(1.40 + 0.97 + 2.40 + 1.65, abs=0.02)
    assert values["revenue_growth_quarter"] == pytest.approx(95_359 / 90_753 - 1, abs=1e-6)
    assert values["return_on_equity"] == pytest.approx(97_294 * 2 / (66_796 + 74_194), abs=1e-6)
    revenue = basket["revenue_ttm"]
    assert (revenue.period_end, revenue.known_at.date()) == (date(2025, 3, 29), date(2025, 5, 3))
    assert revenue.source == "10-Q filed 2025-05-02, 10-K filed 2024-11-01"
    assert all(fact.known and fact.note and fact.source for fact in basket.values())


def by_the_textbook(symbol, tags, day):
    """This year to date, plus last year, less last year to date, straight from the SEC's file."""
    facts = raw_facts(symbol)["facts"]["us-gaap"]
    rows = [row for tag in tags if tag in facts for row in facts[tag]["units"]["USD"]]
    rows = [r for r in rows if r["filed"] < str(day) and r["form"][:3] in ("10-", "8-K")]
    periods = {
        (date.fromisoformat(r["start"]), date.fromisoformat(r["end"])): r["val"]
        for r in sorted(rows, key=lambda r: r["filed"])
    }

    def near(start, end):
        close = (v for (s, e), v in periods.items() if max(abs(s - start), abs(e - end)).days <= 9)
        return next(close)

    end = max(e for _, e in periods)
    start, year = min(s for s, e in periods if e == end), timedelta(365)
    if (end - start).days > 350:
        return periods[start, end]
    return periods[start, end] + near(start - year, start) - near(start - year, end - year)


@pytest.mark.parametrize(
    ("symbol", "first", "last"),
    [
        ("AAPL", 2011, 2025),
        ("NVDA", 2011, 2025),
        ("GOOGL", 2017, 2025),
        ("META", 2019, 2020),
        ("TSLA", 2016, 2022),
    ],
)
def test_trailing_sums_match_an_independent_calculation(filed, symbol, first, last):
    lines = {
        "revenue_ttm": (
            "SalesRevenueNet",
            "RevenueFromContractWithCustomerExcludingAssessedTax",
            "Revenues",
        ),
        "net_income_ttm": ("NetIncomeLoss",),
        "operating_cash_flow_ttm": (
            "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
            "NetCashProvidedByUsedInOperatingActivities",
        ),
    }
    for year in range(first, last + 1, 3):
        day = date(year, 3 * (year % 4) + 3, 15)
        basket = filed(symbol, day)
        for name, tags in lines.items():
            # Routes through other filed periods differ by rounding.
            expected = pytest.approx(by_the_textbook(symbol, tags, day), rel=1e-3)
            assert basket[name].value == expected, (day, name)
        assert all(fact.known_at.date() <= day for fact in basket.values() if fact.known)


def test_a_restatement_counts_from_its_own_filing(filed):
    assert filed("AAPL", "2009-12-01")["revenue_ttm"].value == 36_537 * M
    # The trailing year builds on 2009 as restated, and so must EPS.
    basket = filed("AAPL", "2010-05-01")
    assert basket["eps_ttm"].value == pytest.approx(9.08 + 7.00 - 4.29, abs=0.1)


def test_quarters_filed_before_an_unrecorded_split_are_put_on_the_new_basis(filed):
    basket = filed("NVDA", "2024-09-16")
    assert basket["eps_ttm"].value == pytest.approx(0.371 + 0.493 + 0.598 + 0.67, abs=0.01)
    assert abs(basket["share_count_change"].value) < 0.01


def test_share_counts_filed_in_thousands_are_rescaled(filed):
    basket = filed("NVDA", "2010-12-15")
    assert basket["eps_ttm"].value == pytest.approx(0.37, abs=0.02)
    assert basket["shares_outstanding"].value == pytest.approx(580 * M, rel=0.01)


def test_alphabets_classes_are_counted_together(filed):
    basket = filed("GOOGL", "2025-06-02")
    assert basket["shares_outstanding"].value == 12_155 * M
    assert basket["eps_ttm"].value == pytest.approx(1.89 + 2.12 + 2.15 + 2.81, abs=0.03)


def test_a_bank_has_no_gross_margin(filed):
    basket = filed("JPM", "2026-03-02")
    assert basket["eps_ttm"].value == 20.02
    for name in ("gross_margin", "free_cash_flow_ttm", "ebitda_ttm", "current_ratio"):
        assert basket[name].value is None
        assert "bank" in basket[name].reason


def test_an_ifrs_filer_stays_current_between_yearly_reports(filed):
    basket = filed("LPA", "2026-03-02")
    assert basket["revenue_ttm"].value == pytest.approx(43.86 * M, rel=1e-3)
    assert basket["eps_ttm"].value == -0.94
    assert basket["total_debt"].value == pytest.approx(267.2 * M, rel=1e-3)
    assert "negative" in basket["eps_growth"].reason


def test_shares_exchanged_in_a_merger_are_not_counted_the_old_way(filed):
    assert "far fewer shares" in filed("LPA", "2024-06-03")["shares_outstanding"].reason


def test_old_statements_are_not_current(filed):
    reasons = {fact.reason for fact in filed("TSLA", "2025-06-02").values()}
    assert len(reasons) == 1
    assert "2022-09-30" in reasons.pop()


def test_untagged_debt_is_not_zero(filed):
    basket = filed("META", "2021-05-03")
    assert basket["total_debt"].value is basket["debt_to_equity"].value is None


def test_every_name_is_present_without_filings(filed):
    basket = filed("MSFT", "2025-06-02")
    assert basket.keys() == filed("AAPL", "2025-06-02").keys()
    assert all("No financial statements" in fact.reason for fact in basket.values())


def test_a_line_that_is_no_longer_reported_is_missing(store):
    add_filing(store, "2024-02-01", "2023-01-01/2023-12-31", {"Revenues": 80, "GrossProfit": 40})
    add_filing(store, "2025-02-01", "2024-01-01/2024-12-31", {"SalesRevenueNet": 100})
    add_filing(store, "2025-03-01", "2024-01-01/2024-12-31", {"Revenues": 1}, form="DEF 14A")
    basket = financials(at(store, "2025-03-03"), "ACME")
    assert (basket["revenue_ttm"].value, basket["revenue_growth"].value) == (100, 0.25)
    assert basket["gross_margin"].value is None


def test_short_term_debt_alone_does_not_pass_for_the_total(store):
    add_filing(store, "2025-02-01", "2024-12-31", {"LongTermDebtNoncurrent": 900})
    add_filing(store, "2025-05-01", "2025-01-01/2025-03-31", {"Revenues": 100})
    add_filing(store, "2025-05-01", "2025-03-31", {"CommercialPaper": 5})
    assert financials(at(store, "2025-06-02"), "ACME")["total_debt"].value is None


def test_a_landlords_office_equipment_is_not_its_capital_spending(filed):
    basket = filed("LPA", "2025-06-02")  # $71,066 is tagged, beside $27 million of new property
    for name in ("capex_ttm", "free_cash_flow_ttm"):
        assert basket[name].value is None
        assert "investment property" in basket[name].reason
    assert basket["operating_cash_flow_ttm"].value == 19_391_563
