import math
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import StoreError
from glassdesk.market.fetch_log import Fetch, FetchLog
from glassdesk.store.claims import claim_on
from glassdesk.store.database import Store, insert_new, plain_rows, upsert, write_columns
from glassdesk.store.fence import Hold, RunTaken, fenced
from glassdesk.store.job_tables import holds
from glassdesk.store.journal import Journal
from glassdesk.store.market_tables import bars, observations, price_series
from glassdesk.store.runs import Runs
from glassdesk.store.schema import FORMAT_VERSION, metadata, properties
from glassdesk.store.trading_tables import audit_log
from glassdesk.store.upgrade import migrate, stored_format
from tests.support.properties import set_property


@pytest.fixture
def empty_url(database, request):
    return database.url and request.getfixturevalue("postgres").fresh_url(empty=True)


def check_append_only(store):
    with store.write() as connection:
        connection.execute(insert(audit_log), {"seq": 1, "entry": "{}", "hash": "a"})
    for change in (update(audit_log).values(hash=""), delete(audit_log)):
        with pytest.raises(IntegrityError, match="append-only"), store.write() as connection:
            connection.execute(change)


def test_the_migrations_build_the_schema_that_a_new_store_gets(store, empty_url, tmp_path):
    old = Store(tmp_path / "old.db", empty_url, prepare=False)
    with closing(old), old.restructure() as connection:
        migrate(connection, "0005")
    with closing(Store(old.path, empty_url)) as migrated:
        with migrated.read() as connection:
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []
            assert stored_format(connection) == FORMAT_VERSION
        check_append_only(migrated)
    check_append_only(store)


@pytest.mark.parametrize(
    ("version", "words"), [("9999", "Upgrade glassdesk"), ("1a2b3c", "another program")]
)
def test_a_newer_or_foreign_format_is_refused(database, store, version, words):
    with store.write() as connection:
        connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{version}'")
    with pytest.raises(StoreError, match=words):
        database.open()


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    path = tmp_path / "glassdesk.db"
    path.write_text("notes " * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(path)
    assert path.read_text() == "notes " * 100


def test_many_can_open_a_new_store_at_once(empty_url, tmp_path):
    def opened():
        return closing(Store(tmp_path / "new" / "glassdesk.db", empty_url))

    def open_and_write(number):
        with opened() as store:
            set_property(store, f"p{number}", "set")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(open_and_write, range(6)))
    with opened() as store:
        assert [store.get_property(f"p{number}") for number in range(6)] == ["set"] * 6
        assert store.path.exists() != store.shared


def test_what_a_write_has_read_still_holds_at_its_commit(database, store):
    set_property(store, "count", "0")
    gate = threading.Barrier(4)

    def count_up(_):
        gate.wait(60)
        for _ in range(10):
            with store.write() as connection:
                seen = int(connection.scalar(select(properties.c.value)))
                upsert(connection, properties, [{"name": "count", "value": str(seen + 1)}])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    assert store.get_property("count") == "40"


def test_a_snapshot_stands_still_and_holds_up_no_writer(database, store):
    set_property(store, "a", "before")
    with store.snapshot() as connection:
        assert connection.scalar(select(properties.c.value)) == "before"
        set_property(store, "a", "after")
        assert connection.scalar(select(properties.c.value)) == "before"
    assert store.get_property("a") == "after"


def test_a_process_that_lost_its_run_cannot_write(database, store):
    with store.write() as connection:
        upsert(connection, holds, [{"run_id": "r", "holder_id": "h", "token": "first"}])
    with fenced(Hold(store.path, "r", "first", is_job=True)):
        with store.write() as connection:
            connection.execute(update(holds).values(token="second"))
        with pytest.raises(RunTaken):
            set_property(store, "late", "write")
    assert store.get_property("late") is None


def test_new_rows_are_counted_and_ordered_by_their_bytes(database, store):
    names = ["a b", "a!", "ab", "B", "a", "é", "100%", "a b"]
    rows = [{"name": name, "value": str(place)} for place, name in enumerate(names)]
    with store.write() as connection:
        counts = [insert_new(connection, properties, some) for some in (rows[:1], rows, rows[:1])]
        stored = connection.execute(select(properties).order_by(properties.c.name)).all()
    assert counts == [1, 6, 0]
    assert stored == sorted((row["name"], row["value"]) for row in rows[:-1])


def test_numbers_keep_every_bit_and_nan_is_missing(database, store):
    series = {"id": 1, "symbol": "A", "timeframe": "1d", "basis": "traded", "basis_assumed": False}
    closes = [1.0, math.nan, 0.1 + 0.2, 1e300]
    columns = {"starts": [1, 2, 1, 2**62], "ends": [0] * 4, "day": [-1] * 4, "close": closes}
    columns |= dict.fromkeys(("open", "high", "low", "volume"), [math.nan] * 4)
    day = date(2025, 1, 1)
    value = {"series_id": "X", "period": day, "edition": day, "is_vintage": False, "source": ""}
    with store.write() as connection:
        insert_new(connection, price_series, [series])
        for source in ("old", "100%?"):
            write_columns(connection, bars, {"series_id": 1, "source": source}, columns)
        insert_new(connection, observations, [value | {"value": math.nan, "known_at": utc_now()}])
        assert connection.execute(select(observations.c.value)).all() == [(None,)]
        query = "SELECT starts, close, open FROM bars WHERE source = ? ORDER BY starts"
        with plain_rows(connection, query, ("100%?",)) as rows:
            assert list(rows) == [(1, 0.1 + 0.2, None), (2, None, None), (2**62, 1e300, None)]


def test_a_nul_or_a_long_key_fails_no_write(database, store):
    set_property(store, "odd", "a\0b")
    assert store.get_property("odd") == ("a\ufffdb" if store.shared else "a\0b")
    fetch = Fetch("rss", "feed", "".join(map(chr, range(0x4E00, 0x4E00 + 2000))))
    log, now = FetchLog(store), utc_now()
    with store.write() as connection:
        log.write_success(connection, fetch, now)
    log.reload(fetch)
    assert log.last_success(fetch) == now


def test_a_claim_has_one_holder(database, store):
    mine, theirs, other = (claim_on(store, "sending", name) for name in "aab")
    assert (mine.take(), theirs.take(), other.take()) == (True, False, True)
    assert (mine.is_held(), theirs.is_held()) == (True, False)
    mine.release()
    assert (mine.is_held(), theirs.take()) == (False, True)
    theirs.discard()
    other.discard()


def test_the_first_record_of_a_step_stands(database, store):
    with Runs(store).start("test", "title", {}, {}) as run_id:
        steps = Journal(store, run_id).steps("role", "turn/")
        assert steps.record("step", "kind", {"n": 1}) == {"n": 1}
        assert steps.record("step", "kind", {"n": 2}) == {"n": 1}
    assert Journal(store, run_id).steps("role", "turn/").find("step") == {"n": 1}
