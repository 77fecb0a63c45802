"""One process a run, also where the processes share no folder."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from glassdesk.core.clock import utc_now
from glassdesk.store.database import Store
from glassdesk.store.fence import RunTaken, unfenced
from glassdesk.store.holders import Holder
from glassdesk.store.holds import RunInProgress, take
from glassdesk.store.job_tables import holders
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Runs
from tests.support.fleet import until
from tests.support.postgres import only_postgres


@only_postgres
def test_a_hold_counts_on_another_machine_until_its_lease_runs_out(database, store, tmp_path):
    other = Store(tmp_path / "elsewhere" / "glassdesk.db", database.url)
    here, there = Runs(store), Runs(other)
    with here.start("toy", "A toy", {}, {}) as run_id:
        assert there.get(run_id).status == "running"
        with pytest.raises(RunInProgress), there.hold(run_id):
            pass

        with Holder(other) as heir, other.write() as connection:
            connection.execute(update(holders).values(expires_at=utc_now() - timedelta(1)))
            assert take(heir, connection, run_id, is_job=False)
        with pytest.raises(RunTaken):
            Journal(store, run_id).steps("toy").record("late", "step", 1)
        with pytest.raises(RunTaken):
            here.update(run_id, status="completed")
    assert (there.get(run_id).status, Journal(other, run_id).entries()) == ("stopped", [])
    other.close()


def test_a_lease_is_renewed_and_a_worker_that_was_away_judges_nobody_at_first(database, store):
    def expiry():
        with store.read() as connection:
            return connection.execute(holders.select()).one().expires_at

    with Holder(store, is_worker=True, lease=0.6) as holder:
        assert not holder.may_judge_leases
        with store.write() as connection:
            holder.register(connection)
        first = expiry()
        until(lambda: holder.may_judge_leases and expiry() > first)


def test_a_held_run_cannot_be_deleted(database, store):
    runs = Runs(store)
    with runs.start("toy", "A toy", {}, {}) as run_id, pytest.raises(RunInProgress):
        unfenced(lambda: runs.delete(run_id))
    runs.delete(run_id)
    assert runs.newest() == []
