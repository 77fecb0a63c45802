import pytest

from glassdesk.research.roster import ROLE_NAMES
from tests.support.cli import data_of, error_of
from tests.support.desk import plan, role_of, script
from tests.support.importing import import_shared, view_at
from tests.support.model_endpoint import http_error, prompt_text, text
from tests.support.seats import DAYS, play_contest, recorded, statuses, trades, write_contest

pytestmark = pytest.mark.usefixtures("apple")
DESK = {"agent_type": "desk", "basemodel": "scripted"}
SMALL = DESK | {"roles": ["market", "trader"], "review_every": 1}


def deciding(*actions):
    remaining = iter(actions)
    return lambda body: plan(body, action=next(remaining))


def test_the_whole_desk_speaks_at_the_open_and_its_verdict_buys_a_tenth(apple, store, model):
    result = play_contest(DESK, days=1)
    without_evidence = {"shareholder_analyst", "product_analyst"}
    assert sorted(map(role_of, model.requests)) == sorted(set(ROLE_NAMES) - without_evidence)
    assert result["usage"]["model_calls"] == 13
    bar = view_at(store, DAYS[0]).history("AAPL").rows()[-1]
    assert trades(store, result) == [(DAYS[0], "buy", "AAPL", round(1000 / bar["open"], 6))]
    prompts = "".join(map(prompt_text, model.requests))
    assert f"{bar['open']:.2f}" in prompts
    assert f"{bar['close']:.2f}" not in prompts
    assert "account.cash" in prompt_text(model.requests[-1])


def test_each_verdict_has_its_order(apple, store, model):
    model.script = script(trader=deciding("sell", "buy", "buy", "hold", "sell"))
    result = play_contest(SMALL | {"position_size": "verdict"}, days=5)
    (bought_on, _, _, bought), sold = trades(store, result)
    assert (bought_on, sold) == (DAYS[1], (DAYS[4], "sell", "AAPL", bought))
    opened = view_at(store, DAYS[1]).history("AAPL").open[-1]
    assert bought * opened == pytest.approx(300, abs=0.01)


def test_a_failed_analysis_is_a_failed_period_and_an_abstention_is_not(apple, store, model):
    replies = iter([lambda _: http_error(500), deciding("abstain")])
    model.script = script(risk_manager=lambda body: next(replies)(body))
    result = play_contest(DESK | {"roles": "market"}, days=3)
    assert statuses(store, result) == ["failed", "played", "played"]
    assert (trades(store, result), len(model.requests)) == ([], 4)


def test_a_trader_that_fails_is_no_hold(apple, store, model):
    model.script = script(trader=http_error(500))
    assert statuses(store, play_contest(SMALL, days=1)) == ["failed"]


def test_the_cap_stops_a_debate_and_a_resume_pays_nothing_twice(apple, store, model, monkeypatch):
    monkeypatch.setenv("MODEL_INPUT_PRICE", "100000")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "0")
    a_dollar = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    speech = text("A speech.", usage=a_dollar)
    model.script = script(market_analyst=speech, bull_researcher=speech, bear_researcher=speech)
    desk = DESK | {"roles": ["market", "researchers", "trader"], "debate_rounds": 2}
    config = write_contest(desk, days=1, max_cost=3)
    assert error_of("arena", "run", config)["code"] == "max_cost_reached"
    assert len(model.requests) == 3
    result = data_of("arena", "run", config, "--max-cost", 100_000)
    assert len(model.requests) == result["usage"]["model_calls"] == 6
    assert len(trades(store, result)) == 1


def test_reviews_are_bounded_and_two_desks_see_the_same_symbols(apple, store):
    symbols = ["AMD", "AMZN", "COST", "CSCO", "INTC", "PEP"]
    import_shared(store, *(f"arena/us-daily/alphavantage/daily_prices_{s}.json" for s in symbols))
    desk = {"basemodel": "rules", "max_symbols": 2, "review_every": 2}
    span = {"init_date": "2025-10-01", "end_date": "2025-10-08"}
    other = desk | {"signature": "other", "roles": ["market"]}
    result = play_contest(desk, other, symbols=symbols, date_range=span)
    notes = [turn["note"] for turn in recorded(store, result, "turn")]
    assert [note.count(":") for note in notes] == [2, 0, 2, 0, 2]
    others = recorded(store, result, "turn", "other")[0]["note"]
    assert [s for s in symbols if s in notes[0]] == [s for s in symbols if s in others]


@pytest.mark.parametrize("roles", ["all", "analysts,risk_manager"])
def test_the_rules_reach_the_verdict_that_analyze_does(apple, store, roles):
    result = play_contest({"basemodel": "rules", "roles": roles, "horizon": "1y"}, days=1)
    flags = ("--as-of", f"{DAYS[0]}T09:30", "--agents", roles, "--horizon", "1y")
    decision = data_of("analyze", "AAPL", *flags)["decision"]
    assert decision["status"] == "decided"
    (verdict,) = recorded(store, result, "verdict")
    assert (verdict["action"], verdict["size"]) == (decision["action"], decision["size"])
    up_to_the_score = verdict["summary"].partition(" [E")[0]
    assert "score is" in up_to_the_score
    assert decision["summary"].startswith(up_to_the_score)


@pytest.mark.parametrize(
    ("key", "value"),
    [("roles", ["bul"]), ("roles", 3), ("max_symbol", 1), ("position_size", 2), ("horizon", "x")],
)
def test_a_wrong_option_is_named(key, value):
    error = error_of("arena", "run", write_contest({"basemodel": "rules", key: value}))
    assert error["data"]["field"] == f"models.0.{key}"
