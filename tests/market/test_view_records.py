import json
from datetime import date

import pytest

from glassdesk.core.errors import MarketDataError
from glassdesk.market import releases
from tests.support.importing import import_shared, view_at
from tests.support.shared import shared


def observations_in(name):
    return json.loads(shared(f"data/macro/api/{name}.json").read_bytes())["observations"]


def test_a_filing_is_known_from_the_day_after(store):
    import_shared(store, "sec/submissions/AAPL.json")
    newest = [
        view_at(store, moment).filings("AAPL", ["10-Q"])[0].filed
        for moment in ("2025-05-02", "2025-05-03T00:00")
    ]
    assert newest == [date(2025, 1, 31), date(2025, 5, 2)]


def test_facts_are_known_from_the_day_after_their_filing(store):
    import_shared(store, "sec/companyfacts/LPA.json")
    with pytest.raises(MarketDataError):
        view_at(store, "2024-04-26").filing_facts("LPA", ["ifrs-full:Assets"])
    facts = view_at(store, "2024-04-27").filing_facts("LPA", ["ifrs-full:Assets"])
    assert {fact.filed for fact in facts} == {date(2024, 4, 26)}


def test_gdp_is_the_value_then_published(store):
    import_shared(store, "macro/api/GDP_all_vintages.json", "macro/api/GDP_observations.json")
    published = observations_in("GDP_all_vintages")
    for day in ("1996-02-22", "2008-12-01", "2019-02-27", "2020-07-29", "2020-07-30"):
        expected = {
            row["date"]: float(row["value"])
            for row in published
            if row["realtime_start"] <= day <= row["realtime_end"] and row["value"] != "."
        }
        assert {str(one.period): one.value for one in view_at(store, day).macro("GDP")} == expected


def test_the_assumed_lag_follows_every_real_gdp_release_closely():
    lag = releases.usual_lag("GDP", [])
    late_by = [
        releases.first_known_day(date.fromisoformat(row["date"]), lag)
        - date.fromisoformat(row["realtime_start"])
        for row in observations_in("GDP_first_release")
    ]
    assert min(late_by).days >= 1
    assert max(late_by).days <= 14


def test_a_download_waits_for_the_release_and_the_closest_one_is_used(store):
    import_shared(store, "macro/UNRATE.csv", "macro/UNRATE_2022_download.csv")
    # May 2025's rate came out on 6 June.
    newest = [
        view_at(store, day).macro("UNRATE")[-1].period for day in ("2025-06-05", "2025-06-12")
    ]
    assert newest == [date(2025, 4, 1), date(2025, 5, 1)]
    then, now = (
        view_at(store, day).macro("UNRATE", date(2022, 10, 1))[0] for day in ("2022-12-01", None)
    )
    assert (then.value, now.value) == (3.7, 3.6)
