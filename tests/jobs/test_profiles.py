"""A detached worker plays only the jobs of askers whose settings it has."""

from pathlib import Path

import pytest
from sqlalchemy import select, update

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import StoreUnavailable
from glassdesk.jobs import tickets, upkeep
from glassdesk.jobs.queue import MOST_DETACHED
from glassdesk.settings import Settings
from glassdesk.store import job_tables
from glassdesk.store.holders import forget
from glassdesk.store.runs import Runs
from glassdesk.wiring.jobs import open_jobs
from tests.support.fleet import ended, until
from tests.support.toy_worker import queue, steps_of

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@pytest.fixture
def started(monkeypatch):
    """The environment of each worker that would have been started, by its id."""
    workers = {}
    monkeypatch.setattr(
        "glassdesk.wiring.jobs.start_detached", lambda _, env, name: workers.update({name: env})
    )
    return workers


def asker(jobs, **settings):
    loaded = Settings.load({"GLASSDESK_START_WORKER": "true", **settings})
    return open_jobs(loaded, jobs.store, jobs.players)


def test_other_settings_get_a_worker_of_their_own_up_to_a_limit(jobs, started):
    for shell in "12":
        queue(asker(jobs, SHLVL=shell))
    queue(asker(jobs, GLASSDESK_CLOCK="2025-04-03"))
    Path(".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:1\n", "utf-8")
    queue(asker(jobs))
    assert [("GLASSDESK_CLOCK" in env, "OPENAI_BASE_URL" in env) for env in started.values()] == [
        (False, False),
        (True, False),
        (False, True),
    ]

    for number in range(MOST_DETACHED):
        waiting = queue(last := asker(jobs, MODEL_NAME=str(number)))
    assert len(started) == MOST_DETACHED
    with jobs.store.write() as connection:
        forget(connection, next(iter(started)))
    last.place(waiting)
    assert list(started.values())[-1]["MODEL_NAME"] == str(MOST_DETACHED - 1)


def test_it_leaves_the_jobs_of_others_and_the_schedules_alone(jobs, started):
    mine, other, runs = asker(jobs), asker(jobs, PAPER_MODE="false"), Runs(jobs.store)
    theirs, own = queue(other), queue(mine)
    their_worker, my_worker = started
    jobs.schedule("nightly", "toy", "Each night", "0 3 * * *", "UTC")
    with jobs.store.write() as connection:
        connection.execute(update(job_tables.schedules).values(due_at=utc_now()))

    def dispatched():
        with jobs.store.read() as connection:
            return any(connection.scalars(select(job_tables.jobs.c.dispatched)))

    with jobs.working(my_worker) as worker:
        assert upkeep.dispatch(jobs.store, worker._lanes, their_worker)
        assert ended(jobs.store, own).status == "completed"
        until(lambda: not dispatched())
        assert (mine.place(theirs), runs.get(theirs).status) == (1, "queued")
        assert jobs.schedules()[0].last_run_id is None

        with jobs.store.write() as connection:
            forget(connection, their_worker)
        mine.place(theirs)  # whoever follows a job that has lost its worker takes it on
        assert ended(jobs.store, theirs).status == "completed"

        queue(other)
        worker.wait_until_idle(0)


def test_a_job_that_could_not_be_handed_back_writes_no_more(jobs, gate, monkeypatch):
    def out_of_reach(*_):
        raise StoreUnavailable("The database does not answer.")

    monkeypatch.setattr(tickets, "hand_back", out_of_reach)
    run_id = queue(jobs, gate=str(gate))
    with jobs.working() as worker:
        until(lambda: steps_of(jobs.store, run_id))
        monkeypatch.setattr(worker._holder, "_withdraw", out_of_reach)
    gate.touch()
    until(lambda: gate.with_suffix(".refused").exists() or len(steps_of(jobs.store, run_id)) > 1)
    assert list(steps_of(jobs.store, run_id)) == ["before"]
