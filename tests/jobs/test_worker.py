"""One worker in this process, shared by the tests, on each database."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from glassdesk.core.clock import utc_now
from glassdesk.jobs import tickets
from glassdesk.jobs import worker as worker_module
from glassdesk.settings import Settings
from glassdesk.store import job_tables, run_tables
from glassdesk.store.runs import Runs
from tests.support.fleet import ended, until
from tests.support.toy_worker import queue, steps_of, toy_jobs


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def jobs(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").fresh_url() if request.param == "postgres" else ""
    home = tmp_path_factory.mktemp("home ?#% 家")
    opened = toy_jobs(
        Settings({"a test": {"GLASSDESK_HOME": str(home), "GLASSDESK_DATABASE_URL": url}})
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in ("_ROUND_SECONDS", "_MEND_SECONDS", "_CANCEL_GRACE_SECONDS"):
            patch.setattr(worker_module, name, 0.2)
        with opened.working():
            yield opened
    opened.store.close()


def running(jobs):
    return {run.run_id for run in Runs(jobs.store).search(statuses=["running"], limit=200)[0]}


def test_two_play_at_once_and_briefs_do_not_wait_behind_them(jobs, gate):
    toys = [queue(jobs, gate=str(gate)) for _ in range(3)]
    briefs = [queue(jobs, "brief", gate=str(gate)) for _ in range(10)]
    until(lambda: running(jobs) >= {*briefs, *toys[:2]})
    assert [jobs.place(each) for each in toys] == [None, None, 1]
    assert (jobs.overview()["running"], jobs.overview()["waiting"]) == (12, 1)

    gate.touch()
    assert {ended(jobs.store, each).status for each in toys + briefs} == {"completed"}


def test_a_player_that_does_not_finish_leaves_its_run_failed_with_the_reason(jobs):
    reasons = {
        "refuse": ("invalid_request", "No such toy."),
        "break": ("internal_error", "KeyError: 'wheel'"),
        "exit": ("internal_error", "SystemExit: 3"),
        "forget": ("internal_error", "without a result"),
        "never find the database": ("store_unavailable", "does not answer"),
    }
    ids = {then: queue(jobs, "brief", then=then) for then in reasons}
    for then, (code, words) in reasons.items():
        run = ended(jobs.store, ids[then])
        assert (run.status, run.result["error"]["code"]) == ("failed", code)
        assert words in run.result["error"]["message"]


def test_a_run_that_lost_the_database_is_played_again_and_never_shows_as_failed(jobs):
    assert ended(jobs.store, queue(jobs, then="lose the database")).status == "completed"


def test_cancelling_frees_the_place_of_a_player_that_ignores_it(jobs, gate):
    runs = Runs(jobs.store)
    one, two, never = (queue(jobs, gate=str(gate)) for _ in range(3))
    last = queue(jobs)
    until(lambda: running(jobs) == {one, two})
    runs.cancel(never)
    runs.cancel(one)
    assert ended(jobs.store, last).status == "completed"

    gate.touch()
    until(gate.with_suffix(".refused").exists)
    assert ended(jobs.store, two).status == "completed"
    assert [runs.get(each).status for each in (one, never)] == ["cancelled", "cancelled"]
    assert (list(steps_of(jobs.store, one)), steps_of(jobs.store, never)) == (["before"], {})

    jobs.resume(one)
    assert ended(jobs.store, one).status == "completed"


def test_jobs_from_a_copied_store_and_runs_whose_asker_died_are_played(jobs):
    runs = Runs(jobs.store)
    copied, orphan, fresh = (runs.create("toy", "A toy", {}, {}) for _ in range(3))
    with jobs.store.write() as connection:
        tickets.add(connection, copied, "toy")
        table = job_tables.jobs
        connection.execute(update(table).where(table.c.run_id == copied).values(dispatched=True))
        old = update(run_tables.runs).where(run_tables.runs.c.run_id == orphan)
        connection.execute(old.values(updated_at=utc_now() - timedelta(minutes=2)))
    assert [ended(jobs.store, each).status for each in (copied, orphan)] == ["completed"] * 2
    assert runs.get(fresh).status == "queued"  # its asker is about to add the job
    runs.cancel(fresh)


def test_a_due_schedule_is_played(jobs):
    jobs.schedule("nightly", "toy", "Each night", "0 3 * * *", "Asia/Shanghai")
    with jobs.store.write() as connection:
        connection.execute(update(job_tables.schedules).values(due_at=utc_now()))
    run = ended(jobs.store, until(lambda: jobs.schedules()[0].last_run_id))
    assert (run.status, run.title, run.inputs) == (
        "completed",
        "Each night",
        {"schedule": "nightly"},
    )


def test_a_process_is_one_worker_only(jobs):
    with jobs.working() as second:
        assert second is None
    assert ended(jobs.store, queue(jobs)).status == "completed"
