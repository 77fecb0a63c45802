from datetime import date

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import MarketDataError
from glassdesk.market.feed import LiveFeed
from glassdesk.market.view import MarketView
from glassdesk.sources.fred import Fred
from glassdesk.sources.fred_payloads import parse_observations
from glassdesk.sources.network import Network
from tests.support.vendors import FRED_PATH, QUICK, Answer, fred_vintages, recorded

KEY = "key-of-the-fred-test"


def gdp(store, vendors, as_of=None, key=KEY):
    feed = LiveFeed(store, [Fred(Network(), vendors.url, key, QUICK)])
    return MarketView(store, Clock.parse(as_of), feed).macro("GDP")


def test_a_replay_sees_each_value_as_it_then_stood(store, vendors):
    vendors.answer(FRED_PATH, fred_vintages(page_size=50))
    rows = recorded("macro/api/GDP_all_vintages.json")["observations"]
    for day in ("2020-07-29", "2020-07-30", "2009-01-01", "2020-08-27", "2021-01-01"):
        stood = {
            date.fromisoformat(row["date"]): float(row["value"])
            for row in rows
            if row["realtime_start"] <= day <= row["realtime_end"] and row["value"] != "."
        }
        seen = [(one.period, one.value) for one in gdp(store, vendors, day)]
        assert seen[-20:] == sorted(stood.items())[-20:]
    assert [call.query["offset"] for call in vendors.calls].count("0") == 3  # one for each year


def test_without_a_key_the_reason_names_the_setting_and_a_key_works_at_once(store, vendors):
    vendors.answer(FRED_PATH, fred_vintages())
    with pytest.raises(MarketDataError, match="Set FRED_API_KEY"):
        gdp(store, vendors, "2024-06-03", key=None)
    assert vendors.calls == []
    assert gdp(store, vendors, "2024-06-03")[-1].period == date(2024, 1, 1)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("The series does not exist in ALFRED but may exist in FRED.", "no vintage of GDP"),
        ("The value for variable api_key is not registered.", "refused FRED_API_KEY"),
        (f"Nothing for {KEY}.", r"refused GDP: Nothing for \[redacted\]"),
    ],
)
def test_a_refusal_never_falls_back_to_revised_values(store, vendors, message, reason):
    vendors.answer(FRED_PATH, Answer({"error_code": 400, "error_message": message}, 400))
    with pytest.raises(MarketDataError, match=reason):
        gdp(store, vendors, "1980-01-02")
    assert len(vendors.calls) == 1


def test_a_reply_without_history_counts_from_its_own_day():
    batch = parse_observations(recorded("macro/api/GDP_observations.json"), "GDP", "file")
    assert {one.vintage for one in batch.observations} == {date(2024, 10, 30)}
    assert batch.observations[0].value is None
    assert "2024-10-30" in batch.notes[0]


def test_a_value_that_is_no_number_is_an_error():
    row = {"date": "2020-01-01", "realtime_start": "2020-02-01", "value": "nan"}
    with pytest.raises(MarketDataError, match="shape of FRED observations"):
        parse_observations({"observations": [row]}, "GDP", "file")
