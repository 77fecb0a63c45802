from datetime import UTC, date, datetime, time

import pytest

from glassdesk.core.errors import DataConflict
from glassdesk.core.markets import US
from glassdesk.core.records import QUOTE, Bar, Basis, Batch, Dividend, PriceSeries, Snapshot, Split
from glassdesk.core.symbols import market_of
from glassdesk.market import price_writer
from glassdesk.market.ingest import ingest
from glassdesk.market.inventory import take_inventory
from glassdesk.market.price_writer import Policy
from tests.support.importing import closes, view_at

SPLIT = Batch("actions", splits=[Split("ACME", date(2024, 3, 13), 4)])


def prices(by_day, basis=None, source="file"):
    bars = [
        Bar(date(2024, 3, day), close, close, close, close, 100) for day, close in by_day.items()
    ]
    series = PriceSeries("ACME", bars, basis or Basis.SPLIT_ADJUSTED, basis_assumed=not basis)
    return Batch(source, prices=[series])


def shown(store, **options):
    return list(closes(store, "ACME", **options).values())


def series_in(store):
    return [held.detail for held in take_inventory(store).holdings if held.kind == "prices"]


@pytest.mark.parametrize("split_first", [True, False])
def test_a_jump_at_a_split_corrects_an_assumed_basis(store, split_first):
    batches = [prices({12: 400, 13: 101}), SPLIT]
    ingest(store, batches[::-1] if split_first else batches)
    assert shown(store) == [100, 101]
    assert not any(result.added for result in ingest(store, batches))


@pytest.mark.parametrize("older_first", [True, False])
@pytest.mark.parametrize("newer", [{12: 100, 13: 101}, {13: 101}], ids=["overlap", "seam"])
def test_downloads_from_either_side_of_a_split_join(store, newer, older_first):
    downloads = [prices({11: 396, 12: 400}), prices(newer)]
    ingest(store, [SPLIT, *(downloads if older_first else downloads[::-1])])
    assert shown(store) == [99, 100, 101]
    assert shown(store, moment="2024-03-12") == [396, 400]


def test_a_file_saved_after_a_later_split_is_not_adjusted_twice(store):
    ingest(store, [SPLIT, prices({11: 99, 12: 100})], Policy(saved_on=date(2024, 6, 1)))
    assert shown(store) == [99, 100]
    assert shown(store, moment="2024-03-12") == [396, 400]


@pytest.mark.parametrize("other", [{12: 40, 13: 41}, {13: 41}], ids=["overlap", "seam"])
def test_a_conflict_stores_none_of_the_batches(store, other):
    ingest(store, [prices({11: 396, 12: 400})])
    dividend = Batch("file", dividends=[Dividend("ACME", date(2024, 3, 1), 1)])
    with pytest.raises(DataConflict, match=r"--basis.*--replace"):
        ingest(store, [dividend, prices(other)])
    assert (shown(store), view_at(store).corporate_actions("ACME")) == ([396, 400], [])


def test_replacing_one_bad_bar_keeps_the_rest(store):
    ingest(store, [prices({11: 10, 12: 11, 13: 12, 14: 90})])
    ingest(store, [prices({12: 11, 13: 12, 14: 13})], Policy(replace=True))
    assert shown(store) == [10, 11, 12, 13]


def test_replacing_with_a_stated_basis_removes_the_series_that_clashes(store):
    ingest(store, [prices({11: 40, 12: 41})])
    ingest(store, [prices({11: 400}, Basis.TRADED)], Policy(basis_stated=True, replace=True))
    assert shown(store) == [400]


def test_stating_the_basis_corrects_the_guess(store):
    ingest(store, [prices({11: 40, 12: 41})])
    ingest(store, [prices({11: 40, 12: 41}, Basis.ADJUSTED)], Policy(basis_stated=True))
    assert series_in(store) == ["1d bars, adjusted"]


def test_a_small_difference_is_reported_and_the_stored_bar_stays(store):
    _, second = ingest(store, [prices({11: 100}), prices({11: 100.2})])
    assert "--replace" in second.notes[0]
    assert shown(store) == [100]


def test_a_vendor_corrects_only_its_own_bars(store):
    vendor = Policy(from_vendor=True)
    ingest(store, [prices({11: 100})])
    ingest(store, [prices({11: 100.2, 12: 90}, Basis.SPLIT_ADJUSTED, "vendor")], vendor)
    ingest(store, [prices({11: 100.2, 12: 101}, Basis.SPLIT_ADJUSTED, "vendor")], vendor)
    assert shown(store) == [100, 101]


def test_a_bar_saved_during_the_session_keeps_only_its_open(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(price_writer, "utc_now", lambda: datetime(2024, 3, 12, 17, tzinfo=UTC))
        ingest(store, [prices({11: 100, 12: 105})])
    assert shown(store) == [100]
    ingest(store, [prices({11: 100, 12: 103})])
    assert shown(store) == [100, 103]


def test_one_split_under_two_dates_is_never_applied_twice(store):
    ingest(store, [SPLIT, prices({11: 400}, Basis.TRADED)])
    again = Batch("other", splits=[Split("ACME", date(2024, 3, 12), 4)])
    with pytest.raises(DataConflict, match="--replace"):
        ingest(store, [again])
    for policy in (Policy(from_vendor=True), Policy(replace=True)):
        ingest(store, [again], policy)
        assert shown(store) == [100]


@pytest.mark.parametrize("symbol", ["0700.HK", "600519.SH"])
def test_a_vendor_s_hour_that_starts_at_lunch_opens_after_it(store, symbol):
    market, day = market_of(symbol), date(2024, 3, 12)
    bars = [Bar(market.at(day, time(hour, 30)), hour, hour, hour, hour, 1) for hour in (10, 12)]
    ingest(store, [Batch("vendor", prices=[PriceSeries(symbol, bars, Basis.TRADED, "1h")])])
    quotes = [view_at(store, f"{day}T{at}").quote(symbol) for at in ("12:59", "13:00", "13:30")]
    assert [(quote.price, f"{quote.time:%H:%M}") for quote in quotes] == [
        (10, "11:30"),
        (12, "13:00"),
        (12, "13:30"),
    ]


def test_a_dividend_on_the_day_of_a_split_is_for_each_new_share(store):
    dividend = Batch("actions", dividends=[Dividend("ACME", date(2024, 3, 13), 10)])
    ingest(store, [dividend, SPLIT, prices({12: 400, 13: 90}, Basis.TRADED)])
    assert shown(store, adjust="all") == [90, 90]
    assert [one.kind for one in view_at(store).corporate_actions("ACME")] == ["split", "dividend"]


def test_a_streamed_quote_from_before_a_split_is_for_the_new_shares(store):
    seen = US.at(date(2024, 3, 12), time(15))
    payload = {"price": 400, "time": seen.isoformat(), "high": 404, "volume": 10}
    ingest(store, [SPLIT, Batch("vendor", snapshots=[Snapshot("ACME", QUOTE, seen, payload)])])
    quotes = [view_at(store, f"2024-03-13T{at}").quote("ACME") for at in ("09:29", "09:30")]
    assert [(quote.price, quote.high, quote.low, quote.volume) for quote in quotes] == [
        (400, 404, None, 10),
        (100, 101, None, 40),
    ]
