from datetime import date

import pytest

from glassdesk.core.records import Batch, Dividend, Listing, Split
from glassdesk.market.baskets.valuation import valuation
from glassdesk.market.files.importer import import_files
from glassdesk.market.ingest import ingest
from tests.support.filings import add_closes, add_filing, add_real_filings, at
from tests.support.shared import shared
from tests.support.signals import made_bars, series, view_of

YEAR = "2024-01-01/2024-12-31"
DILUTED = "WeightedAverageNumberOfDilutedSharesOutstanding"
COVER = "dei:EntityCommonStockSharesOutstanding"


def acme(store, unit="USD", income=200):
    flows = {"Revenues": 1000, "NetIncomeLoss": income, "OperatingIncomeLoss": 250}
    flows |= {"DepreciationAndAmortization": 50, "EarningsPerShareDiluted": income / 100}
    add_filing(store, "2025-02-03", YEAR, flows | {DILUTED: 100}, unit)
    balances = {"StockholdersEquity": 500, "LongTermDebt": 700, COVER: 100}
    balances["CashAndCashEquivalentsAtCarryingValue"] = 100
    add_filing(store, "2025-02-03", "2024-12-31", balances, unit)


def values(store, day, symbol="ACME"):
    return {name: fact.value for name, fact in valuation(at(store, day), symbol).items()}


def reason(store, day, name, symbol="ACME"):
    return valuation(at(store, day), symbol)[name].reason


def test_the_multiples(store):
    acme(store)
    add_filing(store, "2025-02-03", "2023-01-01/2023-12-31", {"NetIncomeLoss": 160})
    add_filing(store, "2025-02-03", "2023-01-01/2023-12-31", {"EarningsPerShareDiluted": 1.6})
    add_closes(store, "2025-03-03", 30)
    ingest(store, [Batch("file", dividends=[Dividend("ACME", date(2024, 9, 3), 0.6)])])
    assert values(store, "2025-03-03") == {
        "price": 30,
        "market_cap": 3000,
        "enterprise_value": 3600,
        "pe": 15,
        "peg": 0.6,
        "ps": 3,
        "pb": 6,
        "ev_ebitda": 12,
        "fcf_yield": None,
        "dividend_yield": 0.02,
    }


def test_nvidias_multiples_are_continuous_across_its_split(store):
    add_real_filings(store, "NVDA")
    import_files(store, [shared("data/prices/no-licence-stated/yfinance_history_NVDA.csv")])
    before, after = (values(store, day, "NVDA") for day in ("2024-06-07", "2024-06-10"))
    assert before["price"] == pytest.approx(1208.88, rel=0.002)
    assert before["pe"] == pytest.approx(1208.88 / (2.48 + 3.71 + 4.93 + 5.98), rel=0.005)
    for name in ("pe", "market_cap", "ps", "pb"):
        assert after[name] / before[name] == pytest.approx(121.79 / 120.888, rel=0.001)


@pytest.mark.parametrize(
    ("prices", "early"), [("us-2015-2024", "2020-06-01"), ("us-2024-2026", "2024-04-15")]
)
def test_prices_adjusted_for_a_split_that_is_not_on_record_give_no_multiple(store, prices, early):
    add_real_filings(store, "NVDA")
    import_files(store, [shared(f"data/prices/{prices}/NVDA.csv")])
    for day in (early, "2024-07-01"):
        assert "public float" in reason(store, day, "pe", "NVDA")
    assert values(store, "2024-09-16", "NVDA")["pe"] == pytest.approx(116.78 / 2.13, rel=0.01)


def test_without_a_float_a_price_twenty_times_too_low_is_still_caught(store):
    add_real_filings(store, "GOOGL")
    import_files(store, [shared("data/prices/us-2015-2024/GOOGL.csv")])
    assert "not on record" in reason(store, "2016-06-15", "pe", "GOOGL")


def test_a_jump_like_a_split_withholds_multiples_until_the_split_is_recorded(store):
    acme(store)
    add_closes(store, "2025-03-03", 30, 10)
    assert "no split is on record" in reason(store, "2025-03-04", "pe")
    ingest(store, [Batch("file", splits=[Split("ACME", date(2025, 3, 4), 3)])])
    assert values(store, "2025-03-04")["pe"] == pytest.approx(15, rel=1e-5)


def test_a_crash_in_a_vendors_prices_is_a_crash(store):
    acme(store)
    add_closes(store, "2025-03-03", 30, 10, source="yahoo")
    assert values(store, "2025-03-04")["pe"] == 5


def test_a_loss_has_no_pe(store):
    acme(store, income=-200)
    add_closes(store, "2025-03-03", 30)
    assert "negative" in reason(store, "2025-03-03", "pe")
    assert values(store, "2025-03-03")["ps"] == 3


def test_currencies_are_not_mixed(store):
    acme(store, unit="EUR")
    add_closes(store, "2025-03-03", 30)
    for name in ("pe", "ps", "pb", "enterprise_value"):
        assert "in EUR and the price is in USD" in reason(store, "2025-03-03", name)


def test_hong_kong_s_day_ends_before_that_day_s_exchange_rate_is_known(store):
    acme(store, unit="CNY")
    prices = series(**{"0700.HK": made_bars([30]), "CNYHKD=X": made_bars([1.0, 1.5])})
    view = view_of(store, prices=prices, listings=[Listing("0700.HK", filer="ACME")])
    pe = valuation(view, "0700.HK")["pe"]
    assert (pe.value, pe.known_at <= view.now("0700.HK")) == (15, True)


def test_neither_an_old_price_nor_old_statements_make_a_multiple(store):
    acme(store)
    add_closes(store, "2025-03-03", 30)
    add_closes(store, "2026-06-01", 31)
    assert "2025-03-03" in reason(store, "2025-04-01", "price")
    assert not any(values(store, "2025-04-01").values())
    assert {n: v for n, v in values(store, "2026-06-01").items() if v} == {"price": 31}


def test_a_price_without_filings(store):
    add_closes(store, "2025-03-03", 30)
    assert values(store, "2025-03-03")["price"] == 30
    assert "No financial statements" in reason(store, "2025-03-03", "pe")
