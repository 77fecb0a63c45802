"""A short seeded version of `benchmarks/chaos.py`."""

from functools import partial

from tests.support.chaos import TRADING_DAYS, run_chaos


def test_killed_workers_and_a_crashed_database_lose_and_double_nothing(postgres, tmp_path):
    outcome = run_chaos(
        tmp_path,
        jobs=10,
        kills=1,
        seed=1,
        url=postgres.fresh_url(),
        restart=partial(postgres.restart, crash=True),
        settings={"GLASSDESK_LEASE_SECONDS": "3"},
    )
    assert (outcome.unfinished, outcome.finished_calls_repeated) == (0, 0)
    assert (outcome.orders, outcome.wrong_accounts) == (5 * TRADING_DAYS, 0)
    assert outcome.calls == 5 * 15 + 5 * 2 * TRADING_DAYS
    assert outcome.jobs_taken_over
