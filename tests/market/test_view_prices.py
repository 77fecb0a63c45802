"""Apple split 4 for 1 at the open of Monday 2020-08-31."""

from datetime import date, datetime

import pytest

from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import CN, US
from glassdesk.market.calendars import calendar_of
from glassdesk.store.database import Store
from tests.support.importing import closes, import_shared, view_at
from tests.support.shared import shared

LEAN = "prices/unadjusted-lean"
AUGUST = {"since": date(2020, 8, 1)}


def store_with(folder, *paths):
    store = Store(folder / "glassdesk.db")
    import_shared(store, *paths, f"{LEAN}/aapl.factors.csv")
    yield store
    store.close()


@pytest.fixture(scope="module")
def traded(tmp_path_factory):
    yield from store_with(tmp_path_factory.mktemp("traded"), f"{LEAN}/aapl.csv")


@pytest.fixture(scope="module")
def adjusted(tmp_path_factory):
    path = "prices/no-licence-stated/nasdaqcom_AAPL.csv"
    yield from store_with(tmp_path_factory.mktemp("adjusted"), path)


@pytest.mark.parametrize("basis", ["traded", "adjusted"])
@pytest.mark.parametrize(
    ("moment", "friday", "last_day"),
    [
        ("2020-08-28", 499.23, "2020-08-28"),
        ("2020-08-31T09:29", 499.23, "2020-08-28"),
        ("2020-08-31T09:30", 499.23 / 4, "2020-08-28"),
        ("2020-08-31T16:00", 499.23 / 4, "2020-08-31"),
    ],
)
def test_a_split_shows_from_its_open_however_prices_are_stored(
    request, basis, moment, friday, last_day
):
    store = request.getfixturevalue(basis)
    seen = closes(store, "AAPL", moment, **AUGUST)
    assert (seen["2020-08-28"], max(seen)) == (pytest.approx(friday, abs=0.01), last_day)
    split_known = view_at(store, moment).corporate_actions("AAPL")[-1].kind == "split"
    assert split_known == (friday < 200)


def test_as_traded_prices_and_volume(traded):
    view = view_at(traded, "2020-08-31")
    raw, split = (view.history("AAPL", limit=2, adjust=way) for way in ("none", "splits"))
    assert raw.close.tolist() == [499.23, 129.04]
    assert (split.volume / raw.volume).tolist() == [4, 1]


def test_dividend_adjustment_matches_leans_own_factors(traded):
    seen = closes(traded, "AAPL", "2021-03-31", adjust="all")
    assert seen["2014-06-06"] == pytest.approx(645.57 * 0.9011818 * 0.0357143, rel=1e-4)


def test_a_dividend_after_the_clock_changes_nothing(traded):
    assert closes(traded, "AAPL", "2020-08-06", adjust="all", **AUGUST)["2020-08-06"] == 455.61


def test_only_the_open_is_known_during_a_session(traded):
    before, during = (
        view_at(traded, f"2020-08-31T{time}").quote("AAPL") for time in ("09:29", "15:59")
    )
    assert (before.kind, before.price) == ("close", 499.23)
    assert (during.kind, during.high, during.low, during.volume) == ("open", None, None, None)
    assert during.price == view_at(traded, "2020-08-31").history("AAPL").open[-1]


def test_a_half_day_closes_at_one(traded):
    kinds = [view_at(traded, f"2020-11-27T{t}").quote("AAPL").kind for t in ("12:59", "13:00")]
    assert kinds == ["open", "close"]


def test_later_prices_do_not_change_the_refusal(traded, store):
    messages = []
    for each in (traded, store):
        with pytest.raises(MarketDataError) as refusal:
            view_at(each, "1997-12-31").history("AAPL")
        messages.append(refusal.value.message)
    assert messages[0] == messages[1]


@pytest.mark.parametrize(
    ("market", "path"), [(US, f"{LEAN}/spy.csv"), (CN, "prices/a-share/600519_daily.csv")]
)
def test_the_calendar_has_exactly_the_days_that_traded(market, path):
    lines = shared(f"data/{path}").read_text(encoding="utf-8-sig").splitlines()[1:]
    days = [date.fromisoformat(line.split(",")[0].split()[0]) for line in lines]
    assert calendar_of(market).sessions(days[0], days[-1]) == days


def test_the_last_closed_session_skips_a_holiday_weekend():
    tuesday_morning = datetime(2020, 9, 8, 10, tzinfo=US.zone)
    assert calendar_of(US).is_open(tuesday_morning)
    assert calendar_of(US).last_closed_session(tuesday_morning) == date(2020, 9, 4)
