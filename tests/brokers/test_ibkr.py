import asyncio
import sys
from dataclasses import replace
from datetime import timedelta

import pytest

from glassdesk.brokers import ibkr
from glassdesk.core.brokerage import BrokerError, LoginExpired, NotConfigured
from tests.support.brokers.exchange import Exchange
from tests.support.brokers.ibkr import Workstation, stand_in
from tests.support.brokers.tickets import hurry, reader, ticket


@pytest.fixture
def exchange():
    return Exchange()


@pytest.fixture
def connect(exchange, tmp_path, monkeypatch):
    hurry(monkeypatch)
    monkeypatch.setattr(ibkr, "SETTLING_SECONDS", 0.05)
    with stand_in(exchange, tmp_path) as settings:
        yield lambda **changed: ibkr.connect(reader(settings | changed), tmp_path)


@pytest.mark.parametrize(("fate", "state"), [("fill", "filled"), ("odd", "working")])
def test_a_notice_that_the_library_takes_for_a_cancel(connect, exchange, monkeypatch, fate, state):
    def notice(self, order_id, order):
        self.wrapper.trades[self.client_id, order_id].order.permId = order.id
        self.wrapper.error(order_id, 10349, "Order TIF was set to DAY.", "")
        assert self.wrapper.trades[self.client_id, order_id].orderStatus.status == "Cancelled"

    monkeypatch.setattr(Workstation, "acknowledge", notice)
    exchange.fates.append(fate)
    assert connect().place(ticket()).state == state


def test_a_workstation_cut_off_from_its_servers_is_not_believed(connect, exchange, monkeypatch):
    def accounts(self, listed=Workstation.getAccounts):
        self.wrapper.error(-1, 2110, "Connectivity between TWS and server is broken.", "")
        return listed(self)

    monkeypatch.setattr(Workstation, "getAccounts", accounts)
    with pytest.raises(LoginExpired):
        connect().look_up(ticket(), None)
    with pytest.raises(LoginExpired):
        connect().place(ticket())
    assert exchange.received == []


def test_the_account_decides_the_mode_and_must_be_the_one_logged_in(connect, exchange):
    live = connect(IBKR_ACCOUNT_ID="U0000001")
    assert (connect().sandbox, live.sandbox) == (True, False)
    with pytest.raises(NotConfigured, match="IBKR_ACCOUNT_ID"):
        live.place(ticket())
    assert exchange.received == []


def test_equity_in_another_currency_is_not_taken_for_dollars(connect, monkeypatch):
    monkeypatch.setattr(Workstation, "currency", "HKD")
    with pytest.raises(BrokerError, match="base currency"):
        connect().account()


def test_todays_lists_say_nothing_about_an_older_order(connect):
    order = ticket()
    with pytest.raises(BrokerError, match="no longer lists"):
        connect().look_up(replace(order, recorded_at=order.recorded_at - timedelta(2)), None)


def test_another_clients_order_number_is_not_cancelled(connect, exchange):
    exchange.fates.append("odd")
    order = ticket()
    broker_id = connect().place(order).broker_id
    with pytest.raises(BrokerError, match="IBKR_CLIENT_ID"):
        connect(IBKR_CLIENT_ID="18").cancel(order, broker_id)
    assert exchange.orders[int(broker_id)].live


def test_it_works_where_an_event_loop_is_running(connect):
    async def read():
        return connect().account().equity

    assert asyncio.run(read()) == 100_000


@pytest.mark.parametrize(("name", "value"), [("IBKR_PORT", "paper"), ("IBKR_CLIENT_ID", "0")])
def test_a_bad_number_is_named(connect, name, value):
    with pytest.raises(NotConfigured, match=name):
        connect(**{name: value})


def test_without_the_library_it_says_what_to_install(connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "ib_async", None)
    with pytest.raises(NotConfigured, match=r"glassdesk\[ibkr\]"):
        connect().account()
