from datetime import datetime, timedelta

import pytest

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.markets import US
from glassdesk.core.records import Split
from glassdesk.trading import audit
from glassdesk.trading.proposals import next_close, propose
from tests.support.trading import TUESDAY, Floor


@pytest.fixture
def asking(floor):
    return Floor(EXECUTION_APPROVAL_MODE="approve_each")


def approve(floor, waiting):
    return floor.desk.approve(waiting["request_id"], waiting["confirm_token"], "a person")


def failed(floor, waiting):
    with pytest.raises(GlassdeskError) as caught:
        approve(floor, waiting)
    return caught.value.data.get("rule", caught.value.code)


def test_a_client_id_trades_once_and_a_refusal_does_not_use_it_up(floor):
    floor.refusal("buy", 500, client_order_id="a")
    first = floor.trade("buy", 10, client_order_id="a")
    again = floor.at(TUESDAY).trade("BUY", "10.0", "acme", client_order_id="a")
    assert again == first | {"duplicate": True}
    assert floor.refusal("buy", 11, client_order_id="a")["field"] == "client_order_id"
    assert floor.held() == {"ACME": 10}


def test_an_approval_fills_once_at_the_fresh_price(asking):
    waiting = asking.trade("buy", 10, client_order_id="a")
    assert (waiting["status"], asking.held()) == ("pending_approval", {})
    assert 115 < asking.desk.pending()[0]["seconds_left"] <= 120
    assert failed(asking, waiting | {"confirm_token": "é"}) == "invalid_token"
    assert failed(asking, waiting | {"request_id": "\ud800"}) == "not_found"
    assert failed(Floor(PAPER_MODE="false"), waiting) == "mode_mismatch"
    assert approve(asking.at(TUESDAY), waiting)["fill_price"] == 110
    assert failed(asking, waiting) == "order_closed"
    assert asking.trade("buy", 10, client_order_id="a")["status"] == "filled"
    assert asking.held() == {"ACME": 10}


def test_the_guard_runs_again(asking):
    at_the_limit, other = asking.trade("buy", 50), asking.trade("buy", 1)
    assert failed(asking.at(TUESDAY), at_the_limit) == "order_size"
    assert failed(Floor(TRADING_HALTED="true"), other) == "halt"
    assert (asking.held(), asking.desk.pending()) == ({}, [])


def test_a_split_voids_a_waiting_order(asking):
    waiting = asking.trade("buy", 1)
    asking.store(splits=[Split("ACME", TUESDAY, 0.9)])
    assert failed(asking.at(TUESDAY), waiting) == "split"


def test_waiting_orders_count_until_they_expire(asking, monkeypatch):
    waiting = [asking.trade("buy", 50) for _ in range(4)]
    assert asking.refusal("buy", 1)["rule"] == "position_size"
    approve(asking, waiting[0])
    later = utc_now() + timedelta(seconds=121)
    monkeypatch.setattr("glassdesk.trading.checking.utc_now", lambda: later)
    assert failed(asking, waiting[1]) == "approval_expired"
    assert asking.data("get_orders", limit=2)["orders"][1]["status"] == "expired"
    assert asking.order("buy", 1)["ok"]


def test_a_rejection_or_a_reset_closes_the_order(asking):
    rejected, cancelled = asking.trade("buy", 1), asking.trade("buy", 1)
    asking.desk.reject(rejected["request_id"], None, "a person")
    asking.data("reset_paper_wallet")
    asking.deposit()
    assert failed(asking, rejected) == failed(asking, cancelled) == "order_closed"


def test_an_order_from_yesterday_counts_on_the_day_of_its_approval(floor):
    once = Floor(EXECUTION_APPROVAL_MODE="approve_each", RISK_MAX_ORDERS_PER_DAY="1")
    waiting = once.trade("buy", 1)
    approve(once.at(TUESDAY), waiting)
    assert once.refusal("buy", 1)["rule"] == "daily_orders"


def test_no_token_or_key_is_listed_logged_or_stored(floor, home):
    key = "PKTEST0123456789" * 4
    asking = Floor(EXECUTION_APPROVAL_MODE="approve_each", ALPACA_API_KEY=key)
    waiting = asking.trade("buy", 1, rationale="x" * 1980 + key)
    token = waiting["confirm_token"]
    failed(asking, waiting | {"request_id": token})
    answers = [
        asking.refusal("buy", 1, key),
        asking.refusal("buy", [key]),
        asking.refusal("buy", 1, client_order_id=key),
        asking.desk.pending(),
        asking.data("get_orders"),
        approve(asking, waiting),
        audit.newest(asking.app.store, 100),
    ]
    stored = b"".join(path.read_bytes() for path in home.glob("*.db*"))
    for secret in (token, key[:12]):
        assert secret not in str(answers)
        assert secret.encode() not in stored


def test_a_proposal_always_waits_and_fits_the_limits(floor):
    waiting = propose(floor.desk, "acme", "buy", 0.5, "Cheap.", "run-1")
    assert (waiting["status"], waiting["amount"]) == ("pending_approval", 48)  # 97% of 50
    assert waiting["expires_at"] == next_close("ACME")
    assert propose(floor.desk, "ACME", "buy", 0.5, "", "run-1")["duplicate"]
    assert propose(floor.desk, "ACME", "buy", 0.05, "", "run-2")["amount"] == 2
    assert propose(floor.desk, "ACME", "sell", None, "", "run-3")["status"] == "none"
    approve(floor, waiting)
    assert propose(floor.desk, "ACME", "buy", 0.01, "", "run-4")["status"] == "none"
    assert propose(floor.desk, "ACME", "sell", None, "", "run-5")["amount"] == 48
    assert propose(floor.desk, "ACME", "buy", float("nan"), "", "run-6")["status"] == "refused"


def test_a_proposal_takes_the_lots_that_fit():
    floor = Floor()
    floor.prices("600036.SH", 40, 34)
    assert "empty" in propose(floor.desk, "600036.SH", "buy", 0.1, "", "a")["reason"]
    floor.deposit(150_000, "CNY")
    assert propose(floor.desk, "600036.SH", "buy", 0.1, "", "b")["amount"] == 100  # room for 187
    refused = propose(floor.at(TUESDAY).desk, "600036.SH", "buy", 0.1, "", "c")
    assert refused["error"]["data"]["rule"] == "falling_knife"


def test_a_proposal_stays_open_over_a_holiday_until_the_next_close(monkeypatch):
    evening = datetime(2025, 11, 26, 20, tzinfo=US.zone)
    monkeypatch.setattr("glassdesk.trading.proposals.utc_now", lambda: evening)
    assert next_close("ACME") == datetime(2025, 11, 28, 13, tzinfo=US.zone)
