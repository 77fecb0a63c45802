import pytest

from glassdesk.agents.choice import ModelChoice, Prices
from glassdesk.research.preview import preview
from glassdesk.research.request import AnalysisRequest


def choose(label):
    provider = "rules" if label == "rules" else "openai"
    prices = Prices(2, 10, 2) if label == "priced" else None
    return ModelChoice(label, provider, label, "http://127.0.0.1/v1", prices=prices)


def preview_of(**fields):
    return preview(AnalysisRequest(query="AAPL", **fields), choose)


def test_samples_repeat_all_but_the_analysts():
    found = preview_of(debate_rounds=2, samples=5)
    assert (found["reports"], found["debate_speeches"], found["risk_speeches"]) == (7, 20, 15)
    assert (found["turns"], found["model_calls"], found["cost_usd"]) == (57, 0, [0, 0])


def test_only_the_roles_of_a_model_cost_money():
    found = preview_of(roles=("market_analyst", "trader"), role_models={"trader": "priced"})
    one_call = (3000 * 2 + 500 * 10) / 1e6
    assert found["cost_usd"] == pytest.approx([one_call, 4 * one_call])
    assert (found["model_calls"], found["decides"]) == (1, False)


def test_an_unknown_price_is_not_free():
    assert preview_of(model="priced", role_models={"trader": "nobodys-own"})["cost_usd"] is None
