"""From the settings to the wire: the desk, its commands and its routes on the real adapters."""

import json
import re
import time
from contextlib import contextmanager
from dataclasses import astuple
from importlib import import_module
from pathlib import Path

import pytest

from glassdesk.app import App
from glassdesk.core.brokerages import BROKERAGES
from glassdesk.core.markets import US
from glassdesk.market.calendars import calendar_of
from glassdesk.trading.live import desk as live_desk
from glassdesk.trading.live.readings import LivePrices
from glassdesk.trading.live.venues import Pace
from glassdesk.wiring.brokers import adapter
from tests.support.brokers.alpaca import BareAlpaca
from tests.support.brokers.desk import LIVE, Crash, alpaca_data
from tests.support.brokers.exchange import Exchange
from tests.support.cli import data_of, error_of, run, spawn
from tests.support.serving import bearer, serving
from tests.support.trading import Floor


@pytest.fixture
def at(home, monkeypatch):
    monkeypatch.setattr(type(calendar_of(US)), "is_open", lambda *_: True)
    monkeypatch.setattr(live_desk, "Pace", lambda: Pace(sleep=lambda _: None))

    @contextmanager
    def connected(name, **more):
        exchange = Exchange()
        stand_in = import_module(f"tests.support.brokers.{name}").stand_in
        with alpaca_data(exchange) as data, stand_in(exchange, home / "brokers") as own:
            for setting, value in {**data, **own, **LIVE, "BROKER": name, **more}.items():
                monkeypatch.setenv(setting, value)
            yield exchange

    return connected


def buy(tool="place_market_order", **more):
    return Floor(None).data(tool, symbol="AAPL", side="buy", amount=10, **more)


@pytest.mark.parametrize("name", BROKERAGES)
def test_an_answer_lost_after_acceptance_is_looked_up(at, name):
    with at(name) as exchange:
        exchange.fail("place", "drop_after")
        answer = buy("place_stock_order")
        assert (answer["status"], answer["fill_price"], answer["venue"]) == ("filled", 200, name)
        assert len(exchange.received) == 1


@pytest.mark.parametrize("name", BROKERAGES)
def test_a_crash_between_send_and_record_is_reconciled(at, name, monkeypatch):
    with at(name) as exchange:
        exchange.fates.append("partial")
        app = App()
        broker = app.brokers.broker(name)
        place = broker.place

        def place_and_die(ticket):
            place(ticket)
            raise Crash

        monkeypatch.setattr(broker, "place", place_and_die)
        given = {"symbol": "AAPL", "side": "buy", "amount": 10, "client_order_id": "once"}
        with pytest.raises(Crash):
            app.desk().place(given, "an agent")
        again = buy(client_order_id="once")
        assert (again["status"], again["filled_amount"]) == ("partially_filled", 5)
        assert len(exchange.received) == 1
        assert not any(order.live for order in exchange.orders.values())


def test_a_killed_senders_order_is_left_alone_until_then_and_found_by_the_next_server(at):
    def until(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    order = json.dumps({"symbol": "AAPL", "side": "buy", "amount": 10})
    with at("alpaca") as exchange:
        exchange.fail("place", "hang_after")
        desk = App().live_desk()
        with spawn("tool", "place_market_order", "--args", order) as sender:
            try:
                until(lambda: exchange.orders)
                assert [each["status"] for each in desk.reconcile()] == ["sending"]
            finally:
                sender.kill()
        with spawn("serve", "--port", 0) as server:
            try:
                until(lambda: not desk.unsettled())
            finally:
                server.kill()
        assert (desk.orders()[0]["filled_amount"], len(exchange.received)) == (10, 1)


def test_the_commands(at, monkeypatch):
    with at("tradier") as exchange:
        exchange.hold("MSFT", 5, 300)
        exchange.fail("place", "5xx_after", "5xx")
        exchange.fail("look_up", *["5xx"] * 99)
        assert buy()["status"] == "unknown"
        assert "do not send it again" in " ".join(run("broker", "status", "tradier").stdout.split())
        exchange.heal()
        assert data_of("broker", "reconcile")["orders"][0]["status"] == "filled"
        exchange.fail("place", "5xx")
        lost = Floor(None).trade("sell", 5, "MSFT")["order_id"]
        assert "Cancelled: sell 5 MSFT" in run("broker", "settle", lost, "--filled", 0).stdout
        monkeypatch.setenv("PAPER_MODE", "true")
        assert data_of("account")["positions"] == []
        shown = run("account", "--broker", "tradier").stdout
        assert all(text in shown for text in ("tradier sandbox", "Read-only", "AAPL", "+500.00"))
        monkeypatch.setenv("TRADIER_SANDBOX", "flase")
        assert "TRADIER_SANDBOX" in error_of("account", "--broker", "tradier")["message"]


def test_alpacas_essential_endpoints_and_an_empty_store_are_enough(home, monkeypatch, caplog):
    monkeypatch.setattr(live_desk, "Pace", lambda: Pace(sleep=lambda _: None))
    exchange = Exchange()
    with BareAlpaca(exchange) as server:
        for name, value in {**server.settings, **LIVE, "GLASSDESK_OFFLINE": "true"}.items():
            monkeypatch.setenv(name, value)
        answer = buy("place_stock_order")
        assert (answer["status"], answer["inactive_rules"], caplog.text) == ("filled", [], "")
        (bars,) = (r.query for r in server.requests if r.path == "/v2/stocks/bars")
        assert bars["adjustment"] == "split"
        exchange.transfer(-30_000)
        account = data_of("account")
        assert (account["transfers_known_from"], account["drawdown"]) == ("cash", 0)
        exchange.fail("place", "5xx_after")
        exchange.fail("look_up", *["garbled"] * 99)
        assert buy()["status"] == "unknown"
        assert Floor(None).refusal("sell", 1, "AAPL")["code"] == "order_unknown"
        exchange.heal()
        assert data_of("broker", "status", "alpaca")["unknown_orders"] == []
        assert (data_of("account")["positions"][0]["amount"], len(exchange.received)) == (20, 2)


def test_alpacas_keys_do_not_go_to_a_data_host_in_plain_text(at, monkeypatch):
    monkeypatch.setattr("glassdesk.core.addresses.LOOPBACK", ())  # as if it were another computer
    with at("alpaca"):
        price = LivePrices(App().live_desk().account).latest("AAPL")
        assert (price.value, "ALPACA_DATA_BASE_URL" in price.problem) == (None, True)


def test_without_a_price_the_refusal_names_the_sources_of_one(at, monkeypatch):
    with at("tradier", GLASSDESK_OFFLINE="true") as exchange:
        monkeypatch.delenv("ALPACA_API_KEY")
        refused = Floor(None).refusal("buy", 1, "AAPL")
        assert (refused["code"], exchange.received) == ("market_data_error", [])
        assert "ALPACA_API_KEY" in refused["message"]


def test_with_two_brokers_and_no_choice_nothing_is_sent(at, monkeypatch):
    with at("tradier") as exchange:
        monkeypatch.delenv("BROKER")
        assert Floor(None).refusal("buy", 1, "AAPL")["code"] == "brokerage_not_configured"
        assert exchange.received == []
        assert buy("place_stock_order", exchange="tradier")["status"] == "filled"


def test_a_live_approval_over_http_needs_the_operators_own_token(at, monkeypatch):
    monkeypatch.setattr("glassdesk.wiring.server.secrets.token_urlsafe", lambda _: "printed" * 4)
    with at("alpaca", EXECUTION_APPROVAL_MODE="approve_each") as exchange:
        order = buy()
        body = {name: order[name] for name in ("request_id", "confirm_token")} | {"approve": True}
        with serving() as http:
            refused = http.post("/api/approve-trade", json=body, headers=bearer("printed" * 4))
            assert refused.status_code == 403
            assert refused.json()["error"]["code"] == "operator_token_required"
        assert exchange.received == []
        with serving(API_OPERATOR_TOKEN="the-operators-token") as http:
            http.headers.update(bearer("the-operators-token"))
            assert http.post("/api/approve-trade", json=body).json()["data"]["status"] == "filled"
            assert http.get("/api/portfolio").json()["data"]["positions"][0]["amount"] == 10


@pytest.mark.parametrize("name", BROKERAGES)
def test_the_capability_table_is_true(name):
    page = (Path(__file__).parents[3] / "docs" / "brokers.md").read_text("utf-8")
    cells = re.search(rf"^\| `{name}` \|((?: (?:yes|no) \|)+)$", page, re.MULTILINE)[1]
    documented = tuple(cell == "yes" for cell in re.findall(r"\w+", cells))
    assert documented == astuple(adapter(name).CAPABILITIES)
