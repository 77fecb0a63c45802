import csv
from datetime import date

import pytest

from glassdesk.core.records import Batch, Observation
from glassdesk.market.baskets.macro import macro
from glassdesk.market.files.importer import import_files
from glassdesk.market.ingest import ingest
from tests.support.filings import at
from tests.support.shared import shared


def test_rates_are_fractions_for_the_last_published_period(store):
    import_files(store, [shared("data/macro/FEDFUNDS.csv")])
    basket = macro(at(store, "2025-06-02"))
    rate = basket["interest_rate"]
    assert (rate.value, rate.unit, rate.period_end) == (0.0433, "ratio", date(2025, 4, 30))
    assert rate.note.startswith("US ")
    assert "Possibly revised" in rate.note
    assert "UNRATE" in basket["unemployment"].reason


def test_inflation_spans_twelve_months_although_october_2025_was_never_published(store):
    path = shared("data/macro/CPIAUCSL.csv")
    import_files(store, [path])
    index = dict(csv.reader(path.read_text(encoding="utf-8").splitlines()))
    expected = float(index["2025-12-01"]) / float(index["2024-12-01"]) - 1
    assert macro(at(store, "2026-02-20"))["inflation"].value == pytest.approx(expected, abs=1e-6)


def test_a_vintage_stands_until_it_is_revised_and_then_grows_old(store):
    may = date(2025, 5, 1)
    vintages = [
        Observation("UNRATE", may, 4.2, date(2025, 6, 6)),
        Observation("UNRATE", may, 4.3, date(2025, 7, 3)),
    ]
    ingest(store, [Batch("fred", observations=vintages)])
    first, second, old = (
        macro(at(store, day))["unemployment"] for day in ("2025-07-02", "2025-07-03", "2026-07-01")
    )
    assert (first.value, second.value, old.value) == (0.042, 0.043, None)
    assert "revised" not in first.note
    assert "2025-05-31" in old.reason
    # Shanghai's day ends before Washington's.
    assert macro(at(store, "2025-07-03"), "600519.SS")["unemployment"].value == 0.042
