import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from jsonschema import Draft4Validator

from glassdesk.brokers import alpaca
from glassdesk.core.brokerage import BrokerError, LoginExpired, NotConfigured, NotSent
from tests.support.brokers.alpaca import Alpaca, error
from tests.support.brokers.exchange import Exchange, Response
from tests.support.brokers.tickets import hurry, reader, ticket
from tests.support.shared import shared


@pytest.fixture
def server(monkeypatch):
    hurry(monkeypatch)
    with Alpaca(Exchange()) as server:
        yield server


@pytest.fixture
def broker(server, tmp_path):
    return alpaca.connect(reader(server.settings), tmp_path)


def check_against(spec, request):
    def validate(value, schema):
        Draft4Validator({**schema, "components": spec["components"]}).validate(value)

    path = re.sub("[0-9a-f-]{36}", "{order_id}", request.path)
    operation = spec["paths"][path][request.method.lower()]
    allowed = {p["name"]: p for p in operation.get("parameters", []) if p["in"] == "query"}
    assert {name for name, p in allowed.items() if p.get("required")} <= set(request.query)
    for name, text in request.query.items():
        schema = allowed[name]["schema"]
        read = {"integer": int, "array": lambda text: text.split(",")}.get(schema["type"], str)
        validate(read(text), schema)
    if request.body:
        schema = operation["requestBody"]["content"][request.headers["Content-Type"]]["schema"]
        validate(request.json(), {**schema, "additionalProperties": False})


def test_every_kind_of_request_follows_alpacas_specification(server, broker):
    spec = json.loads(shared("specs/alpaca/trading-api.json").read_bytes())
    for _ in range(101):
        server.exchange.transfer("1")
    assert broker.net_transfers(datetime.now(UTC) - timedelta(1)) == 101
    broker.account()
    broker.market_open("AAPL")
    for order in (ticket(), ticket("0.5"), ticket("3", "199.5", "sell")):
        broker_id = broker.place(order).broker_id
    broker.look_up(order, None)
    broker.look_up(order, broker_id)
    broker.cancel(order, broker_id)
    assert len(server.requests) == 11
    for request in server.requests:
        check_against(spec, request)


def test_a_fractional_market_order_goes_as_day_in_plain_digits(server, broker):
    broker.place(ticket("1E-7"))
    broker.place(ticket("1E+2"))
    sent = [json.loads(body) for body in server.exchange.received]
    assert [(o["qty"], o["time_in_force"]) for o in sent] == [("0.0000001", "day"), ("100", "ioc")]


def test_a_duplicate_id_leads_to_the_original_and_is_never_a_refusal(server, broker):
    order = ticket()
    first = broker.place(order)
    assert broker.place(order).broker_id == first.broker_id
    server.exchange.fail("look_up", "expired")
    with pytest.raises(BrokerError) as caught:
        broker.place(order)
    assert not isinstance(caught.value, NotSent)
    assert len(server.exchange.orders) == 1


def test_a_404_about_something_else_does_not_mean_no_order(server, broker):
    server.look_up = lambda _: error(404, 40410000, "endpoint not found")
    with pytest.raises(BrokerError):
        broker.look_up(ticket(), None)


def test_a_blocked_account_says_why(server, broker):
    account = server.account(None).body | {"trade_suspended_by_user": True}
    server.account = lambda _: Response(body=account)
    assert "suspended" in broker.account().blocked


def test_wrong_keys_are_not_a_shortage_of_funds(server, tmp_path):
    wrong = alpaca.connect(reader(server.settings | {"ALPACA_API_KEY": "other"}), tmp_path)
    with pytest.raises(LoginExpired, match="ALPACA_API_KEY"):
        wrong.account()


def test_the_live_host_needs_the_switch(server, tmp_path):
    settings = server.settings | {"ALPACA_BASE_URL": "https://API.alpaca.markets/v2"}
    with pytest.raises(NotConfigured, match="contradicts ALPACA_PAPER"):
        alpaca.connect(reader(settings), tmp_path)


@pytest.mark.parametrize("symbol", ["BTC-USD", "0700.HK", "^GSPC"])
def test_only_us_stocks_are_sent(server, broker, symbol):
    with pytest.raises(NotSent, match="not a US stock"):
        broker.place(ticket(symbol=symbol))
    assert server.requests == []
