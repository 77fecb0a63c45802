import asyncio
from contextlib import ExitStack

import pytest
from sqlalchemy import insert

from glassdesk.agents.runner import Runner
from glassdesk.core.clock import utc_now
from glassdesk.store.journal import Journal
from glassdesk.store.run_tables import runs
from tests.support.model_endpoint import ModelEndpoint, in_order


@pytest.fixture
def journal(store):
    """Opens one run's journal afresh from the database, as a new process would."""
    times = {"created_at": utc_now(), "updated_at": utc_now()}
    row = {"run_id": "run", "kind": "test", "status": "running", "title": "", **times}
    with store.write() as connection:
        connection.execute(insert(runs).values(**row, summary={}, inputs={}))
    return lambda replaying=False: Journal(store, "run", replaying=replaying)


@pytest.fixture
def serve():
    """Starts an endpoint with a script, or with replies to give in order."""
    with ExitStack() as stack:
        yield lambda *replies, **options: stack.enter_context(
            ModelEndpoint(replies[0] if callable(replies[0]) else in_order(*replies), **options)
        )


@pytest.fixture
def play(journal):
    """Plays a turn with a new runner. Playing a role again resumes it."""

    def played(turn, model, role="analyst", replaying=False, **options):
        async def main():
            async with Runner(**{"base_delay": 0.001, **options}) as runner:
                return await runner.play(turn, model, journal(replaying).steps(role))

        return asyncio.run(main())

    return played
