from dataclasses import replace
from datetime import timedelta

import pytest

from glassdesk.brokers import tradier
from glassdesk.core.brokerage import BrokerError, LoginExpired, NotSent, Throttled
from tests.support.brokers.exchange import Exchange, Response
from tests.support.brokers.tickets import reader, ticket
from tests.support.brokers.tradier import Tradier, collection, errors


@pytest.fixture
def server():
    with Tradier(Exchange()) as server:
        yield server


@pytest.fixture
def broker(server, tmp_path):
    return tradier.connect(reader(server.settings), tmp_path)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (errors("Backoffice rejected override of the order."), NotSent),
        (errors("An error occurred while communicating with the backend."), BrokerError),
        (Response(400, "An unexpected error occurred."), BrokerError),
        (Response(400, "Quota Violation"), Throttled),
        (Response(body={"fault": {"faultstring": "Invalid Access Token"}}), LoginExpired),
        (Response(body={"order": {"id": 7}, "errors": {"error": "margin call"}}), BrokerError),
        (Response(body='{"order": {"id": 7, "margin_change": 1'), BrokerError),
        (Response(502, "upstream rejected the connection"), BrokerError),
    ],
)
def test_only_a_plain_no_is_a_refusal(server, broker, answer, kind):
    server.place = lambda _: answer
    with pytest.raises(BrokerError) as caught:
        broker.place(ticket())
    assert type(caught.value) is kind


def test_a_lost_order_is_found_on_a_later_page(server, broker):
    for _ in range(30):
        server.exchange.submit(None, "MSFT", "buy", 1)
    order = ticket()
    broker_id = broker.place(order).broker_id
    assert broker.look_up(order, None).broker_id == broker_id


def test_an_untagged_twin_leaves_the_order_in_doubt(server, broker):
    twin = server.exchange.submit(None, "AAPL", "buy", 10)
    with pytest.raises(BrokerError, match="without a tag"):
        broker.look_up(ticket(), None)
    twin.placed_at -= timedelta(minutes=10)
    assert broker.look_up(ticket(), None) is None


def test_todays_list_says_nothing_about_an_older_order(broker):
    order = ticket()
    with pytest.raises(BrokerError, match="only today's"):
        broker.look_up(replace(order, recorded_at=order.recorded_at - timedelta(2)), None)


def test_an_option_is_not_a_holding(server, broker):
    option = {"symbol": "AAPL270115C00200000", "quantity": 1, "cost_basis": 310}
    server.positions = lambda _: collection("positions", "position", [option])
    assert broker.account().holdings == {}
