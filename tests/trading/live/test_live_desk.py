from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest

from glassdesk.core.brokerage import BrokerError
from glassdesk.core.clock import Clock
from glassdesk.core.errors import StoreError
from glassdesk.core.secrets import register_secret
from glassdesk.trading import audit, switches
from glassdesk.trading.live.equity import read_account
from glassdesk.trading.live.readings import LivePrices
from glassdesk.trading.policy import Limits
from glassdesk.trading.proposals import propose
from tests.support.brokers.desk import Crash, MemoryBroker, Rig, outcome

ROOMY = Limits(order_size=Decimal("0.2"))  # 100 AAPL fill both limits


@pytest.fixture
def rig(store):
    return Rig(store)


def once(rig, step, act):
    """Runs `act` when the broker next reaches that step, and collects its result."""
    results = []

    def hook(name):
        if name == step:
            rig.at.step = lambda name: None
            results.append(act())

    rig.at.step = hook
    return results


def crash():
    raise Crash


def lose_an_order(rig, fault="hang_after"):
    rig.exchange.fail("place", fault)
    rig.exchange.fail("look_up", *["5xx"] * 50)
    return rig.order(client_order_id="lost")


def test_a_fill_says_where_it_traded_and_is_audited(rig):
    answer = rig.order()
    assert (answer["status"], answer["filled_amount"], answer["fill_price"]) == ("filled", 10, 200)
    assert (answer["mode"], answer["venue"], answer["sandbox"]) == ("live", "alpaca", True)
    assert (answer["inactive_rules"], answer["market_closed"]) == ([], False)
    events = [entry["event"] for entry in audit.newest(rig.store, 9)]
    assert events == ["fill", "sending", "request"]
    assert [len(rig.desk.orders(venue=name)) for name in ("alpaca", "tradier")] == [1, 0]


@pytest.mark.parametrize(
    ("policy", "order", "code"),
    [
        ({"live_enabled": False}, {}, "live_trading_disabled"),
        ({"live": False}, {}, "live_trading_disabled"),
        ({"halted_by_setting": True}, {}, "trading_halted"),
        ({"max_order_amount": Decimal(9)}, {}, "order_amount_too_large"),
        ({"allowed_symbols": {"MSFT"}}, {}, "ticker_not_allowed"),
        ({"allowed_brokerages": {"tradier"}}, {}, "brokerage_not_allowed"),
        ({}, {"amount": 26}, "risk_blocked"),
        ({}, {"side": "sell"}, "insufficient_funds"),
        ({}, {"symbol": "BTC-USD"}, "invalid_request"),
        ({}, {"order_type": "limit", "price": 199}, "limit_not_marketable"),
        ({}, {"order_type": "limit", "price": 201, "amount": 1.5}, "market_rule"),
    ],
)
def test_a_refused_order_reaches_no_broker(store, policy, order, code):
    rig = Rig(store, **policy)
    answer = rig.order(**order)
    assert (answer["code"], answer["venue"], rig.exchange.received) == (code, "alpaca", [])


def test_doubt_sends_nothing(rig):
    rig.exchange.is_open = False
    assert rig.order()["code"] == "market_closed"
    rig.exchange.is_open = True
    for call in ("clock", "account"):
        rig.exchange.fail(call, "5xx")
        assert rig.order()["code"] == "execution_error"
    rig.quote_age = timedelta(minutes=21)
    assert rig.order()["rule"] == "stale_price"
    rig.quote_age, rig.past_close = timedelta(), Decimal(250)
    assert rig.order()["rule"] == "falling_knife"
    rig.clock = Clock(date(2025, 6, 2))
    assert rig.order()["code"] == outcome(rig.desk.portfolio)["code"] == "live_trading_disabled"
    assert rig.exchange.received == []


def test_a_halt_after_the_record_still_stops_the_send(rig, monkeypatch):
    def broker(name):
        if rig.desk.unsettled():
            switches.halt(rig.store, "now", "a person")
        return rig.at

    monkeypatch.setattr(rig, "broker", broker)
    answer = rig.order()
    assert (answer["code"], answer["status"]) == ("trading_halted", "failed")
    assert rig.exchange.received == []


def test_a_rule_without_data_refuses_buys_unless_waived(rig):
    rig.exchange.hold("AAPL", 10, 100)
    rig.past_close = None
    assert rig.order()["rule"] == "falling_knife"
    assert rig.order("sell")["status"] == "filled"
    rig.policy = replace(rig.policy, waived_rules=frozenset({"falling_knife"}))
    assert rig.order()["inactive_rules"] == ["falling_knife"]
    rig.exchange.fail("transfers", "5xx")
    assert rig.order()["rule"] == "drawdown"


@pytest.mark.parametrize("reported", [True, False])
def test_losses_are_net_of_transfers(rig, monkeypatch, reported):
    x, rig.at.reports_transfers = rig.exchange, reported
    x.hold("MSFT", 250, 400)  # half of 200,000
    assert rig.order(amount=40)["status"] == "filled"
    x.transfer(-40_000)
    assert rig.desk.portfolio()["drawdown"] == 0
    x.prices["MSFT"] = Decimal(360)  # 10,000 of 160,000
    x.transfer(50_000)
    refused = rig.order()
    assert (refused["rule"], refused["measured"]) == ("daily_loss", Decimal("0.0625"))
    monkeypatch.setattr(LivePrices, "trading_day", lambda *_: date.max)
    assert rig.order()["status"] == "filled"
    x.prices["MSFT"] = Decimal(322)  # 4.75% today, and 10.7% in all
    assert rig.order()["rule"] == "drawdown"
    assert rig.desk.accept_drawdown("a person")["drawdown"] == 0
    assert rig.order()["status"] == "filled"


def test_the_rest_of_a_day_order_is_cancelled(store):
    rig = Rig(store, MemoryBroker(ioc_market=False))
    rig.exchange.fates.extend(["partial", "rest", "rest"])
    answer = rig.order()
    assert (answer["status"], answer["filled_amount"]) == ("partially_filled", 5)
    answer = rig.order()
    assert (answer["code"], answer["status"]) == ("execution_error", "cancelled")
    rig.exchange.honours_cancels = False
    assert rig.order()["status"] == "unknown"


def test_an_unknown_order_blocks_its_symbol_and_keeps_its_cash(store):
    rig = Rig(store, limits=None)
    lost = lose_an_order(rig, "hang")
    assert (lost["status"], "Do NOT send it again" in lost["note"]) == ("unknown", True)
    assert rig.order(client_order_id="lost")["duplicate"]
    assert rig.order()["code"] == "order_unknown"
    assert rig.order(symbol="MSFT", amount=250)["max_amount"] == 245
    rig.exchange.heal()
    assert [o["status"] for o in rig.desk.reconcile() + rig.desk.reconcile()] == ["unknown"] * 2
    rig.wait(60)
    assert rig.order()["status"] == "filled"
    assert rig.desk.orders()[-1]["status"] == "failed"


def test_another_account_cannot_clear_an_unknown_order_but_a_person_can(rig):
    order_id = lose_an_order(rig)["order_id"]
    rig.at = MemoryBroker(account_id="another")
    for _ in range(2):
        assert "another account" in rig.desk.reconcile()[0]["doubt"]
        rig.wait(600)
    assert outcome(lambda: rig.desk.settle(order_id, 11, 200, "me"))["code"] == "invalid_request"
    assert rig.desk.settle(order_id, 10, 200, "me")["status"] == "filled"
    assert outcome(lambda: rig.desk.settle(order_id, 0, None, "me"))["code"] == "order_closed"


def test_a_living_sender_is_left_alone_and_its_order_counts(store):
    rig = Rig(store, limits=ROOMY)

    def meanwhile():
        for _ in range(2):
            (seen,) = rig.desk.reconcile()
            rig.wait(600)
        settling = outcome(lambda: rig.desk.settle(seen["order_id"], 0, None, "me"))
        return seen["status"], settling["code"], rig.order(amount=60)["max_amount"]

    results = once(rig, "before place", meanwhile)
    assert rig.order(amount=60)["status"] == "filled"
    assert results == [("sending", "order_in_flight", 40)]


@pytest.mark.parametrize(("side", "held", "room"), [("buy", 0, 40), ("sell", 100, 40)])
def test_a_fill_since_the_account_was_read_counts(store, side, held, room):
    rig = Rig(store, limits=ROOMY)
    if held:
        rig.exchange.hold("AAPL", held, 200)
    results = once(rig, "after account", lambda: rig.order(side, 60)["status"])
    assert (rig.order(side, 60)["max_amount"], results) == (room, ["filled"])
    assert rig.order(side, room)["status"] == "filled"


def test_a_fill_that_the_brokers_positions_lack_counts(store):
    rig = Rig(store, limits=ROOMY)
    before = rig.at.account()
    rig.order(amount=60)
    rig.at.account = lambda: before
    assert rig.order(amount=60)["max_amount"] == 40


def test_a_crash_before_the_send_is_never_made_up_for(rig):
    once(rig, "before place", crash)
    with pytest.raises(Crash):
        rig.order(client_order_id="one")
    assert rig.order(client_order_id="one")["status"] == "unknown"
    assert rig.exchange.received == []


def test_a_proposal_waits_for_the_open_and_for_the_same_kind_of_money(store):
    rig = Rig(store, MemoryBroker(fractional_market=False))
    rig.exchange.is_open = False
    waiting = propose(rig.desk, "AAPL", "buy", 0.0111, "why", "run-1")
    assert (waiting["status"], waiting["amount"]) == ("pending_approval", 5)

    def approve():
        return outcome(lambda: rig.desk.approve(waiting["request_id"], None, "a person"))

    assert approve()["code"] == "market_closed"
    rig.exchange.is_open, rig.at.sandbox = True, False
    assert approve()["code"] == "mode_mismatch"
    rig.at.sandbox = True
    assert (approve()["status"], approve()["code"]) == ("filled", "order_closed")
    assert len(rig.exchange.received) == 1


def test_a_repeat_while_a_lost_order_is_looked_up_is_refused(rig):
    rig.exchange.fail("place", "hang_after")
    results = once(rig, "look_up", lambda: rig.order().get("code"))
    assert (rig.order()["status"], results) == ("filled", ["order_unknown"])
    assert len(rig.exchange.received) == 1


def test_slow_look_ups_do_not_keep_a_day_order_waiting(store):
    rig, calls = Rig(store, MemoryBroker(ioc_market=False)), []

    def slowly(call):
        if call in ("look_up", "cancel"):
            calls.append(call)
            rig.wait(45)

    rig.at.step = slowly
    rig.exchange.fates.append("rest")
    rig.exchange.fail("look_up", *["hang"] * 9)
    assert rig.order()["status"] == "unknown"
    assert calls == ["look_up", "cancel", "look_up"]


def test_an_unknown_order_shows_the_latest_doubt_without_keys(rig):
    def failing(error):
        def look_up(*_):
            raise error

        rig.at.look_up = look_up
        return rig.desk.reconcile()[0]["doubt"]

    lose_an_order(rig, "hang")
    rig.exchange.heal()
    assert "60 seconds" in rig.desk.reconcile()[0]["doubt"]
    assert failing(BrokerError("Settle it by hand.")) == "Settle it by hand."
    register_secret("a-key-in-a-fault")
    assert "a-key-in-a-fault" not in failing(ValueError("Bad header a-key-in-a-fault"))


def test_a_fill_between_the_readings_of_cash_and_shares_is_no_transfer(rig):
    rig.at.reports_transfers, read = False, rig.at.account

    def torn():
        del rig.at.account
        rig.exchange.heal()
        assert rig.desk.reconcile()[0]["status"] == "filled"
        return replace(read(), cash=Decimal(100_000))

    lose_an_order(rig)
    rig.at.account = torn
    reading = read_account(rig.store, rig.at, date.min)
    assert (reading.history.transferred, rig.desk.portfolio()["drawdown"]) == (0, 0)


def test_paper_funds_are_a_mode_mismatch_when_live(rig):
    assert outcome(lambda: rig.desk.account.deposit("USD", 1, "me"))["code"] == "mode_mismatch"


@pytest.mark.parametrize("fault", [None, "drop_after"])
def test_a_full_disk_does_not_leave_a_day_order_waiting(store, monkeypatch, fault):
    def full(*_, **__):
        raise StoreError("The disk is full.")

    rig = Rig(store, MemoryBroker(ioc_market=False))
    rig.exchange.fates.append("rest")
    rig.exchange.fail("place", fault)
    monkeypatch.setattr("glassdesk.trading.live.outcomes.record", full)
    assert rig.order()["status"] == "unknown"
    assert [order.state for order in rig.exchange.orders.values()] == ["cancelled"]
