import pytest

from tests.support.cli import data_of, error_of, run
from tests.support.trading import MONDAY, Floor


@pytest.fixture
def agent(monkeypatch):
    monkeypatch.setenv("GLASSDESK_CLOCK", str(MONDAY))
    monkeypatch.setenv("COLUMNS", "140")
    floor = Floor(EXECUTION_APPROVAL_MODE="approve_each")
    floor.prices("ACME", 100)
    assert data_of("account", "deposit", "100000")["cash"] == 100_000
    return floor


def test_an_empty_account_says_how_to_start():
    assert "glassdesk account deposit" in run("account").stdout


def test_a_person_approves_and_rejects(agent):
    first = agent.trade("buy", 10, rationale="[red]cheap\x1b[2J")
    second = agent.trade("buy", 5)
    listing = run("approvals", "list").stdout
    assert first["request_id"] in listing
    assert "[red]cheap[2J" in listing
    assert first["confirm_token"] not in listing + str(data_of("approvals", "list"))
    wrong = error_of("approvals", "approve", first["request_id"], "--token", "0")
    assert wrong["code"] == "invalid_token"
    assert (
        "Filled: buy 10 ACME at 100.00" in run("approvals", "approve", first["request_id"]).stdout
    )
    assert "Rejected" in run("approvals", "reject", second["request_id"]).stdout
    assert error_of("approvals", "approve", second["request_id"])["code"] == "order_closed"
    assert "cash: 99,000.00 USD" in run("account").stdout
    assert "rejected" in run("account", "orders").stdout
    assert "fill" in run("audit", "show").stdout
    checked = data_of("audit", "verify")
    assert "intact" in run("audit", "verify", "--head", checked["head"]).stdout
    assert error_of("audit", "verify", "--head", "f" * 64)["code"] == "audit_broken"


def test_halt_works_despite_a_broken_setting_and_reaches_a_running_desk(agent, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setenv("RISK_PROFILE", "reckless")
        assert data_of("halt", "--reason", "Lunch.")["halted"]
    assert "Lunch." in agent.refusal("buy", 1)["message"]
    assert not data_of("unhalt")["halted"]
    assert agent.order("buy", 1)["ok"]
    monkeypatch.setenv("TRADING_HALTED", "true")
    assert data_of("unhalt")["halted"]


def test_a_reset_needs_confirming(agent):
    assert run("account", "reset").exit_code == 2
    assert data_of("account", "accept-drawdown")["cash"] == 100_000
    assert data_of("account", "reset", "--yes")["cash"] == 0
