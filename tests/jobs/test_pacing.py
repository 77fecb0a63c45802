import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from glassdesk.agents.runner import Runner
from glassdesk.agents.turns import Section, Turn
from glassdesk.store.journal import Journal
from glassdesk.store.pacing import book_call
from glassdesk.store.runs import Runs
from tests.support.model_endpoint import ModelEndpoint


def test_the_rate_limit_holds_across_runners_that_share_only_the_store(database):
    async def three_calls(model):
        store = database.open()
        journal = Journal(store, Runs(store).create("toy", "A toy", {}, {}))
        async with Runner() as runner:
            turn = Turn("Answer.", [Section("Hello")])
            await asyncio.gather(*(runner.play(turn, model, journal.steps(r)) for r in "abc"))
        store.close()

    with ModelEndpoint() as endpoint, ThreadPoolExecutor(2) as pool:
        model = endpoint.model(MODEL_RATE_LIMIT_PER_MIN="600")
        began = time.monotonic()
        list(pool.map(lambda _: asyncio.run(three_calls(model)), range(2)))
    starts = sorted(start - began for start, _ in endpoint.timings)
    assert len(starts) == 6
    assert all(start >= 0.1 * number for number, start in enumerate(starts))


def test_turns_are_spaced_by_model_and_not_booked_far_ahead(database, store):
    assert book_call(store, "slow", 1) == book_call(store, "other", 1) == (True, 0)
    for _ in range(2):  # asking again uses up nothing
        is_booked, seconds = book_call(store, "slow", 1)
        assert not is_booked
        assert 30 < seconds < 60
