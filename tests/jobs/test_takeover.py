"""Workers in processes of their own, which are killed, paused and crashed."""

import os
import signal

import pytest
from sqlalchemy import select, update

from glassdesk.jobs import tickets
from glassdesk.store import job_tables
from glassdesk.store.holders import Holder
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Runs
from tests.support.fleet import ended, until
from tests.support.toy_worker import queue, steps_of


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs a way to pause a process")
def test_a_paused_worker_loses_its_job_and_cannot_write_afterwards(jobs, fleet, gate):
    runs = Runs(jobs.store)
    paused = fleet.start(GLASSDESK_LEASE_SECONDS="1")
    run_id = queue(jobs, gate=str(gate))
    until(lambda: steps_of(jobs.store, run_id))
    _pause_between_writes(paused, jobs.store)
    until(lambda: runs.get(run_id).status == "queued")

    gate.touch()
    heir = fleet.start(GLASSDESK_LEASE_SECONDS="1")
    assert ended(jobs.store, run_id).result == {"pid": heir.pid}
    fleet.kill(heir)
    paused.send_signal(signal.SIGCONT)
    until(gate.with_suffix(".refused").exists)
    assert steps_of(jobs.store, run_id) == {"before": paused.pid, f"after-{heir.pid}": heir.pid}
    assert runs.get(run_id).result == {"pid": heir.pid}

    assert ended(jobs.store, queue(jobs)).result == {"pid": paused.pid}  # it is a worker again


def _pause_between_writes(process, store):
    """SQLite cannot take its write lock back from a paused process."""
    with store.write():
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)


def test_a_killed_workers_job_is_taken_without_waiting_for_its_lease(jobs, fleet, gate):
    killed = fleet.start(GLASSDESK_LEASE_SECONDS="600")
    run_id = queue(jobs, gate=str(gate))
    until(lambda: steps_of(jobs.store, run_id))
    fleet.kill(killed)
    assert (Runs(jobs.store).get(run_id).status, jobs.place(run_id)) == ("queued", 1)

    with jobs.working() as heir:
        until(lambda: _holders_of_runs(jobs.store) == [heir.worker_id])
        assert Runs(jobs.store).get(run_id).status == "running"
    assert (Runs(jobs.store).status(run_id), jobs.place(run_id)) == ("queued", 1)  # handed back
    assert jobs.overview()["workers"] == []

    gate.touch()
    with jobs.working():
        assert ended(jobs.store, run_id).status == "completed"
    assert steps_of(jobs.store, run_id)["before"] == killed.pid


def _holders_of_runs(store):
    with store.read() as connection:
        return connection.scalars(select(job_tables.holds.c.holder_id)).all()


def _start_and_die(jobs, run_id):
    with jobs.store.read() as connection:
        ticket = connection.scalar(select(job_tables.jobs.c.ticket))
    with Holder(jobs.store) as holder, jobs.store.write() as connection:
        return tickets.claim(holder, connection, run_id, ticket)


def test_a_job_fails_after_five_starts_in_a_row_that_finish_no_step(jobs):
    run_id = queue(jobs)
    assert all(_start_and_die(jobs, run_id) for _ in range(4))
    Journal(jobs.store, run_id).steps("toy").record("one", "step", 1)
    assert all(_start_and_die(jobs, run_id) for _ in range(5))
    assert _start_and_die(jobs, run_id) is None

    run = Runs(jobs.store).get(run_id)
    assert (run.status, run.result["error"]["code"]) == ("failed", "job_keeps_crashing")
    jobs.resume(run_id)
    assert _start_and_die(jobs, run_id)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_job_that_kills_its_workers_fails_and_its_neighbour_does_not(jobs, fleet, gate):
    culprit = queue(jobs, then="die")
    neighbour = queue(jobs, gate=str(gate))
    for run_id in (culprit, neighbour):
        Journal(jobs.store, run_id).steps("toy").record("before", "step", 0)
    with jobs.store.write() as connection:  # four workers have died with both
        connection.execute(update(job_tables.jobs).values(starts=4, steps=1))
    gate.touch()

    assert fleet.start().wait(120) == 1
    with jobs.working():
        assert ended(jobs.store, culprit).result["error"]["code"] == "job_keeps_crashing"
        assert ended(jobs.store, neighbour).status == "completed"
