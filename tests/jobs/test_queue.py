"""The queue with no worker: places, limits, cancelling and resuming."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from glassdesk.core.errors import GlassdeskError, InvalidRequest, SettingsError
from glassdesk.jobs.queue import Jobs, QueueFull
from glassdesk.settings import Settings
from glassdesk.store.runs import Runs
from tests.support.toy_worker import queue, toy_jobs


def test_places_follow_the_order_of_asking_in_each_lane(jobs):
    first, brief, second, third = (queue(jobs, kind) for kind in ("toy", "brief", "toy", "toy"))
    assert [jobs.place(each) for each in (first, second, third, brief)] == [1, 2, 3, 1]

    Runs(jobs.store).cancel(first)
    assert [jobs.place(each) for each in (first, second, third)] == [None, 1, 2]

    jobs.resume(first)
    jobs.resume(second)
    assert [jobs.place(each) for each in (second, third, first)] == [1, 2, 3]


def test_a_full_queue_refuses_and_stores_nothing_even_in_a_race(jobs):
    jobs.limits, runs = replace(jobs.limits, unfinished=3), Runs(jobs.store)

    def ask(_):
        try:
            return queue(jobs)
        except QueueFull:
            return None

    with ThreadPoolExecutor(8) as pool:
        taken = set(pool.map(ask, range(8))) - {None}
    assert len(taken) == 3
    assert {run.run_id for run in runs.newest()} == taken

    with pytest.raises(QueueFull, match=r"3 jobs are waiting or running.*MAX_QUEUED_JOBS"):
        jobs.start(lambda: pytest.fail("a run was made"))
    runs.cancel(cancelled := taken.pop())
    queue(jobs)
    with pytest.raises(QueueFull):
        jobs.resume(cancelled)
    assert runs.get(cancelled).status == "cancelled"


def test_resume_refuses_what_no_worker_should_play(jobs):
    runs = Runs(jobs.store)
    for kind, status in (("toy", "completed"), ("toy", "waiting"), ("conversation", "stopped")):
        with pytest.raises(InvalidRequest):
            jobs.resume(runs.create(kind, "A toy", {}, {}, status=status))
    with runs.start("toy", "A toy", {}, {}) as run_id, pytest.raises(GlassdeskError) as refusal:
        jobs.resume(run_id)
    assert refusal.value.code == "run_in_progress"

    jobs.resume(run_id)
    assert runs.get(run_id).status == "queued"


def test_many_askers_start_one_worker(jobs):
    started = []
    asking = Jobs(jobs.store, jobs.players, jobs.limits, started.append)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: asking.place(queue(asking)), range(6)))
    assert [worker["worker_id"] for worker in jobs.overview()["workers"]] == started
    assert len(started) == 1


def test_a_job_is_kept_when_no_worker_can_be_started(jobs, caplog):
    def refuse(worker_id):
        raise PermissionError("not here")

    run_id = queue(Jobs(jobs.store, jobs.players, jobs.limits, refuse))
    assert jobs.place(run_id) == 1
    assert jobs.overview()["workers"] == []
    assert "Run `glassdesk worker`" in caplog.text


@pytest.mark.parametrize(
    "name", ["MAX_CONCURRENT_ANALYSIS", "MAX_QUEUED_JOBS", "GLASSDESK_IDLE_SECONDS"]
)
def test_the_asker_hears_of_a_bad_setting(name):
    with pytest.raises(SettingsError, match=name):
        toy_jobs(Settings.load({name: "-1"}))
