from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import InvalidRequest
from glassdesk.jobs.schedules import next_time, queue_due
from glassdesk.store.job_tables import schedules
from glassdesk.store.runs import Runs

CLOSE = ("after the close", "toy", "Check", "30 16 * * 1-5", "America/New_York")


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2025-03-06T22:00", "2025-03-07T21:30"),
        ("2025-03-07T21:30", "2025-03-10T20:30"),  # over a weekend, into summer time
        ("2025-10-31T21:00", "2025-11-03T21:30"),
    ],
)
def test_times_are_read_on_the_zones_own_clock(after, expected):
    after, expected = (datetime.fromisoformat(t).replace(tzinfo=UTC) for t in (after, expected))
    assert next_time(*CLOSE[3:], after) == expected


@pytest.mark.parametrize(
    ("cron", "zone"),
    [
        ("61 * * * *", "UTC"),
        ("* * * * * *", "UTC"),
        ("0 0 31 2 *", "UTC"),
        ("daily", "UTC"),
        ("0 0 * * *", "Mars/Olympus"),
        ("0 0 * * *", "America"),
        ("0 0 * * *", "../zone"),
    ],
)
def test_bad_times_are_refused_with_an_example(cron, zone):
    with pytest.raises(InvalidRequest, match="like"):
        next_time(cron, zone, utc_now())


def test_missed_times_make_one_run_however_many_workers_look(jobs):
    def miss_a_week():
        with jobs.store.write() as connection:
            connection.execute(update(schedules).values(due_at=utc_now() - timedelta(7)))
        jobs.schedule(*CLOSE)  # as a server does each time that it starts
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: queue_due(jobs.store, ["toy"]), range(4)))
        assert jobs.schedules()[0].due_at > utc_now()
        return Runs(jobs.store).newest()

    jobs.schedule(*CLOSE)
    queue_due(jobs.store, ["toy"])
    assert Runs(jobs.store).newest() == []

    (run,) = miss_a_week()
    assert jobs.place(run.run_id) == 1
    assert miss_a_week() == [run]  # it has not finished
    Runs(jobs.store).cancel(run.run_id)
    assert len(miss_a_week()) == 2

    assert [jobs.unschedule(CLOSE[0]), jobs.unschedule(CLOSE[0])] == [True, False]
    with pytest.raises(InvalidRequest, match="kind"):
        jobs.schedule("other", "unknown", *CLOSE[2:])
