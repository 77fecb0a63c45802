import asyncio

import pytest

from glassdesk.agents.runner import Runner
from glassdesk.agents.turns import BudgetSpent, ModelUnusable, Usage
from glassdesk.agents.usage import usage_of
from tests.agents.parts import counting_tool, turn
from tests.support.model_endpoint import text, tool_call

USED = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 400},
}
# A dollar a call.
PRICES = {"MODEL_INPUT_PRICE": "500", "MODEL_OUTPUT_PRICE": "5000"}


@pytest.mark.parametrize(
    ("spec", "settings", "billed", "cost"),
    [
        ("gpt-4o-mini", {}, {}, (600 * 0.15 + 400 * 0.075 + 100 * 0.6) / 1e6),
        ("gpt-4o-mini", PRICES, {}, 1.0),
        ("scripted", {**PRICES, "MODEL_CACHED_INPUT_PRICE": "0"}, {}, 0.8),
        ("openrouter:new/model", {}, {"cost": 0.0123}, 0.0123),
        ("ollama:granite4:3b", {}, {}, 0.0),
        ("scripted", {}, {}, None),
    ],
)
def test_what_a_call_costs(serve, play, journal, spec, settings, billed, cost):
    play(turn(), serve(text("A report.", usage=USED | billed)).model(spec, **settings))
    assert usage_of(journal()) == Usage(1, 1000, 100, 400, pytest.approx(cost))


def test_a_spent_budget_stops_new_calls_and_a_higher_one_resumes(serve, play):
    call = tool_call("get_price")
    call.usage = USED
    endpoint = serve(call, call, text("Done.", usage=USED))
    played, model = turn(tools=[counting_tool()[0]]), endpoint.model(**PRICES)
    for _ in range(2):
        with pytest.raises(BudgetSpent, match=r"spent \$2.0000 of its \$1.5"):
            play(played, model, max_cost=1.5)
        assert len(endpoint.requests) == 2
    assert play(played, model, max_cost=5).text == "Done."
    assert play(played, model, max_cost=0).text == "Done."


def test_calls_in_flight_are_recorded_before_the_budget_stops_a_run(serve, journal):
    report, book = text("A report.", usage=USED), journal()
    quick, slow = serve(report).model(**PRICES), serve(report, latency=0.4).model(**PRICES)

    async def main():
        async with Runner(max_cost=1) as runner, asyncio.TaskGroup() as group:
            group.create_task(runner.play(turn(), slow, book.steps("slow")))
            for role in ("first", "second"):
                await runner.play(turn(), quick, book.steps(role))

    with pytest.RaisesGroup(BudgetSpent):
        asyncio.run(main())
    assert usage_of(journal()).cost_usd == 2


def test_a_limit_that_cannot_be_kept_is_refused(serve, play):
    endpoint = serve(text("A report.", usage={}))
    with pytest.raises(ModelUnusable, match="MODEL_INPUT_PRICE"):
        play(turn(), endpoint.model(), max_cost=1)
    assert endpoint.requests == []
    play(turn(), endpoint.model(**PRICES), max_cost=1)
    with pytest.raises(ModelUnusable, match="unknown cost"):
        play(turn(), endpoint.model(**PRICES), role="next", max_cost=1)
