import json
from datetime import UTC, datetime, timedelta

import pytest

from glassdesk.core.errors import StoreUnavailable
from glassdesk.research.roster import ROLE_NAMES, SEE_THE_ACCOUNT
from glassdesk.trading.desk import OrderDesk
from tests.support.cli import data_of, run
from tests.support.desk import plan, prompts_by_role, script

PRICE = 201.276  # Apple's close on 2025-06-02 in the shared file
DECIDE = ("analyze", "AAPL", "--agents", "risk_manager", "--propose")


@pytest.fixture(autouse=True)
def pinned(apple, monkeypatch):
    monkeypatch.setenv("GLASSDESK_CLOCK", "2025-06-02")


def fund(shares=0):
    data_of("account", "deposit", 100_000)
    if shares:
        order = {"symbol": "AAPL", "side": "buy", "amount": shares}
        data_of("tool", "place_market_order", "--args", json.dumps(order))


def decide(model, **changes):
    model.script = script(risk_manager=lambda body: plan(body, **changes))
    return data_of(*DECIDE)["proposal"]


def test_only_the_trader_and_the_risk_roles_see_the_account(model):
    fund(shares=17)
    data_of("analyze", "AAPL")
    prompts = prompts_by_role(model)
    assert {name for name in ROLE_NAMES if "account.shares_held: 17" in prompts[name]} == set(
        SEE_THE_ACCOUNT
    )
    assert "account.limit_position_size: 20.0%" in prompts["trader"]


def test_a_buy_waits_for_a_person_even_in_auto_mode_and_then_fills(model):
    fund()
    proposal = decide(model, size=0.03)
    assert proposal["status"] == "pending_approval"
    assert proposal["amount"] == pytest.approx(3000 / PRICE, abs=1e-3)
    left = datetime.fromisoformat(proposal["expires_at"]) - datetime.now(UTC)
    assert timedelta(hours=12) < left < timedelta(days=6)
    assert data_of("account")["positions"] == []
    for command in (("runs", "show", "last"), ("approvals", "list"), ("audit", "show")):
        assert proposal["confirm_token"] not in run(*command, "--json").stdout
    assert data_of("approvals", "approve", proposal["request_id"])["status"] == "filled"
    assert data_of("account")["positions"][0]["amount"] == proposal["amount"]


def test_a_size_beyond_the_limit_is_cut_to_what_passes(model):
    fund()
    assert decide(model, size=0.5)["amount"] == int(0.97 * 5000 / PRICE)


def test_an_outage_costs_neither_the_accounts_evidence_nor_the_proposal(model, monkeypatch):
    def fail_once(name):
        working = getattr(OrderDesk, name)

        def cut_off(*_, **__):
            monkeypatch.setattr(OrderDesk, name, working)
            raise StoreUnavailable("The database does not answer.")

        monkeypatch.setattr(OrderDesk, name, cut_off)

    fund()
    fail_once("portfolio")
    fail_once("place")
    assert decide(model)["status"] == "pending_approval"
    assert "account.cash" in prompts_by_role(model)["risk_manager"]


def test_a_sell_closes_the_position(model):
    fund(shares=7.5)
    proposal = decide(model, action="sell", stop=None, target=None)
    assert (proposal["side"], proposal["amount"]) == ("sell", 7.5)


@pytest.mark.parametrize("action", ["hold", "abstain", "sell"])
def test_nothing_is_proposed_without_something_to_do(model, action):
    fund()
    assert decide(model, action=action)["status"] == "none"
    assert data_of("approvals", "list")["pending"] == []


def test_a_refused_proposal_keeps_the_analysis(model):
    assert "deposit" in decide(model)["reason"]
    fund()
    data_of("halt")
    assert decide(model)["error"]["code"] == "trading_halted"
