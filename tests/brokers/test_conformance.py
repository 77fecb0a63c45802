"""What the desk relies on, asked of every adapter through its real client code."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from importlib import import_module

import pytest

from glassdesk.brokers import ibkr
from glassdesk.core.brokerage import BrokerError, LoginExpired, NotConfigured, NotSent, Throttled
from tests.support.brokers.exchange import Exchange
from tests.support.brokers.tickets import hurry, reader, ticket

BROKERS = ("alpaca", "tradier", "ibkr", "schwab", "etrade", "robinhood")
SWITCHES = {"alpaca": "ALPACA_PAPER", "tradier": "TRADIER_SANDBOX", "etrade": "ETRADE_SANDBOX"}


@pytest.fixture(params=BROKERS)
def name(request):
    return request.param


@pytest.fixture
def exchange():
    return Exchange()


@pytest.fixture
def restart(name, exchange, tmp_path, monkeypatch):
    """Makes the adapter anew, remembering nothing, as after a crash."""
    hurry(monkeypatch)
    monkeypatch.setattr(ibkr, "SETTLING_SECONDS", 0.05)
    adapter = import_module(f"glassdesk.brokers.{name}")
    with import_module(f"tests.support.brokers.{name}").stand_in(exchange, tmp_path) as settings:
        yield lambda **changed: adapter.connect(reader(settings | changed), tmp_path)


@pytest.fixture
def broker(restart, exchange):
    """Whatever a test does, no call to `place` may transmit more than one order."""
    broker = restart()
    place, transmitted = broker.place, []

    def counted(order):
        before = len(exchange.received)
        try:
            return place(order)
        finally:
            transmitted.append(len(exchange.received) - before)

    broker.place = counted
    yield broker
    assert max(transmitted, default=0) <= 1
    assert sum(transmitted) == len(exchange.received)


def trade(broker, order):
    """As the desk does it: place, look, cancel what is left, and look again."""
    report = broker.place(order)
    if report.state == "working":
        report = broker.look_up(order, report.broker_id)
    if report.state == "working":
        broker.cancel(order, report.broker_id)
        report = broker.look_up(order, report.broker_id)
    return report


def outcome(report):
    return report.state, report.filled_amount, report.fill_price


def failure(call, *arguments):
    with pytest.raises(BrokerError) as caught:
        call(*arguments)
    return caught.value


def only_order(exchange):
    (order,) = exchange.orders.values()
    return order


def rest_an_order(broker, exchange, state="working"):
    """Live at the broker, as even an IOC order is for a moment."""
    exchange.fates.append("odd")
    order = ticket()
    broker_id = broker.place(order).broker_id
    only_order(exchange).state = state
    return order, broker_id


def test_missing_settings_are_named(name, tmp_path):
    with pytest.raises(NotConfigured, match=f"(?i){name}"):
        import_module(f"glassdesk.brokers.{name}").connect(reader({}), tmp_path).account()


def test_it_says_what_it_is(name, broker):
    assert broker.name == name
    assert broker.capabilities == import_module(f"glassdesk.brokers.{name}").CAPABILITIES
    assert broker.sandbox == broker.capabilities.has_sandbox


@pytest.mark.parametrize("name", SWITCHES)
def test_only_a_plain_false_leaves_the_sandbox(name, restart):
    assert restart(**{SWITCHES[name]: "false"}).sandbox is False
    with pytest.raises(NotConfigured, match=SWITCHES[name]):
        restart(**{SWITCHES[name]: "flase"})


def test_the_account_with_no_one_and_several_positions(broker, exchange):
    assert broker.account().holdings == {}
    exchange.hold("AAPL", "10", "150.25")
    assert broker.account().holdings["AAPL"].average_cost == Decimal("150.25")
    exchange.hold("BRK.B", "2", "450")
    exchange.hold("MSFT", "-3", "410")
    account = broker.account()
    amounts = {symbol: held.amount for symbol, held in account.holdings.items()}
    assert amounts == {"AAPL": 10, "BRK.B": 2, "MSFT": -3}
    assert (account.cash, account.equity, account.blocked) == (100_000, 101_800, None)


@pytest.mark.parametrize("fault", ["5xx", "error_200", "garbled", "drop"])
def test_a_failed_reading_is_never_an_empty_account(broker, exchange, fault):
    exchange.hold("AAPL", "10", "150")
    exchange.fail("account", *[fault] * 20)
    failure(broker.account)


def test_the_clock(broker, exchange):
    has_clock = broker.capabilities.has_clock
    assert broker.market_open("AAPL") is (True if has_clock else None)
    exchange.is_open = False
    assert broker.market_open("AAPL") is (False if has_clock else None)


def test_transfers_are_netted_or_not_reported(name, broker, exchange):
    now = datetime.now(UTC)
    for amount, days_ago in (("7000", 9), ("500", 3), ("-120.50", 2)):
        exchange.transfer(amount, now - timedelta(days_ago))
    net = broker.net_transfers(now - timedelta(5))
    assert net == Decimal("379.50") or (net is None and name != "alpaca")


@pytest.mark.parametrize(("side", "limit"), [("buy", None), ("buy", "201"), ("sell", "199")])
def test_a_fill(broker, exchange, side, limit):
    exchange.hold("AAPL", "30", "150")
    assert outcome(trade(broker, ticket("10", limit, side))) == ("filled", 10, 200)
    sent, can = only_order(exchange), broker.capabilities
    assert (sent.side, sent.amount, sent.limit_price) == (side, 10, limit and Decimal(limit))
    assert sent.ioc == (can.ioc_limit if limit else can.ioc_market)
    assert broker.account().holdings["AAPL"].amount == (40 if side == "buy" else 20)


def test_a_class_share(broker, exchange):
    assert outcome(trade(broker, ticket("2", symbol="BRK.B"))) == ("filled", 2, 500)
    assert list(broker.account().holdings) == ["BRK.B"]


def test_a_partial_fill_is_reported_and_the_rest_ends(broker, exchange):
    exchange.fates.append("partial")
    assert outcome(trade(broker, ticket("10", "201"))) == ("cancelled", 5, 200)
    assert not only_order(exchange).live


def test_a_limit_that_is_not_met_fills_nothing(broker, exchange):
    assert outcome(trade(broker, ticket("10", "150"))) == ("cancelled", 0, None)
    assert not only_order(exchange).live


def test_nothing_is_left_queued_in_a_closed_market(broker, exchange):
    exchange.is_open = False
    assert outcome(trade(broker, ticket())) == ("cancelled", 0, None)
    assert not only_order(exchange).live


@pytest.mark.parametrize(
    ("side", "asked", "sent"),
    [("buy", "200.019", "200.01"), ("sell", "199.981", "199.99"), ("buy", "0.12349", "0.1234")],
)
def test_a_limit_is_never_rounded_against_the_user(broker, exchange, side, asked, sent):
    exchange.hold("AAPL", "30", "150")
    broker.place(ticket("10", asked, side))
    assert only_order(exchange).limit_price == Decimal(sent)


@pytest.mark.parametrize("limit", [None, "201"])
def test_a_fraction_goes_whole_or_not_at_all(broker, exchange, limit):
    can, order = broker.capabilities, ticket("2.5", limit)
    if can.fractional_limit if limit else can.fractional_market:
        assert outcome(trade(broker, order)) == ("filled", Decimal("2.5"), 200)
    else:
        assert isinstance(failure(broker.place, order), NotSent)
        assert exchange.received == []


def test_a_refusal_gives_the_brokers_reason(broker, exchange):
    exchange.fates.append("refuse")
    order = ticket()
    error = failure(broker.place, order)
    assert "insufficient buying power" in error.message
    assert isinstance(error, NotSent)
    assert broker.look_up(order, None) is None


def test_a_rejection_after_the_acknowledgement(broker, exchange):
    exchange.fates.append("reject")
    assert outcome(trade(broker, ticket())) == ("rejected", 0, None)


def test_an_expired_login(broker, exchange):
    exchange.signed_in = False
    assert isinstance(failure(broker.account), LoginExpired)
    assert isinstance(failure(broker.place, ticket()), LoginExpired)
    assert exchange.orders == {}


def test_a_throttled_order_is_not_sent_again(name, broker, exchange):
    exchange.fail("place", "throttled")
    error = failure(broker.place, ticket())
    # IBKR's notice does not say which message it dropped.
    assert type(error) is (BrokerError if name == "ibkr" else Throttled)
    assert exchange.orders == {}


@pytest.mark.parametrize("fault", ["error_200", "5xx", "drop", "garbled"])
def test_an_order_that_did_not_take_is_not_found(broker, exchange, fault):
    exchange.fail("place", fault)
    order = ticket()
    error = failure(broker.place, order)
    assert fault == "error_200" or not isinstance(error, NotSent)
    assert broker.look_up(order, None) is None
    assert (len(exchange.received), exchange.orders) == (1, {})


@pytest.mark.parametrize("fault", ["hang_after", "5xx_after", "drop_after", "garbled_after"])
def test_an_order_whose_answer_was_lost_is_found(broker, exchange, fault, monkeypatch):
    exchange.fail("place", fault)
    order = ticket()
    with monkeypatch.context() as patch:
        if fault == "hang_after":
            hurry(patch, read_timeout=1.0)
        try:
            answer = broker.place(order)
        except BrokerError as error:
            answer = error
    if isinstance(answer, BrokerError):
        assert not isinstance(answer, NotSent)
    else:  # the adapter asked by itself
        assert outcome(answer) == ("filled", 10, 200)
    assert outcome(broker.look_up(order, None)) == ("filled", 10, 200)
    assert len(exchange.received) == 1


def test_after_a_crash_between_send_and_record_the_ticket_finds_its_order(restart, exchange):
    earlier, order = ticket(), ticket()
    taken = restart().place(earlier).broker_id
    exchange.fates.append("partial")
    unrecorded = restart().place(order).broker_id
    found = restart().look_up(order, None, [taken])
    assert (found.broker_id, found.filled_amount) == (unrecorded, 5)
    assert len(exchange.received) == 2


def test_another_order_is_never_taken_for_a_lost_one(broker, exchange):
    taken = broker.place(ticket()).broker_id
    exchange.submit(None, "AAPL", "buy", 3)
    exchange.submit(None, "MSFT", "buy", 10)
    assert broker.look_up(ticket(), None, [taken]) is None


@pytest.mark.parametrize("fault", ["5xx", "throttled", "error_200", "garbled", "drop", "expired"])
def test_a_failed_look_up_never_says_there_is_no_order(broker, exchange, fault):
    order = ticket()
    broker.place(order)
    exchange.fail("look_up", *[fault] * 20)
    failure(broker.look_up, order, None)


def test_a_status_that_nobody_documents_is_still_live(broker, exchange):
    order, broker_id = rest_an_order(broker, exchange, "odd")
    assert outcome(broker.look_up(order, broker_id)) == ("working", 0, None)


def test_only_the_broker_confirms_a_cancel(broker, exchange):
    order, broker_id = rest_an_order(broker, exchange)
    exchange.honours_cancels = False
    broker.cancel(order, broker_id)
    assert broker.look_up(order, broker_id).state == "working"
    exchange.honours_cancels = True
    exchange.fill(only_order(exchange), Decimal(4))
    broker.cancel(order, broker_id)
    assert outcome(broker.look_up(order, broker_id)) == ("cancelled", 4, 200)


def test_a_fill_that_beats_the_cancel_is_a_fill(broker, exchange):
    order, broker_id = rest_an_order(broker, exchange)
    exchange.fill(only_order(exchange), Decimal(10))
    with suppress(BrokerError):
        broker.cancel(order, broker_id)
    assert outcome(broker.look_up(order, broker_id)) == ("filled", 10, 200)


def test_a_cancel_that_fails_says_so(broker, exchange):
    order, broker_id = rest_an_order(broker, exchange)
    exchange.fail("cancel", "drop")
    failure(broker.cancel, order, broker_id)
    assert broker.look_up(order, broker_id).state == "working"


def test_worker_threads_share_an_adapter(restart, exchange):
    broker, orders = restart(), [ticket(str(amount)) for amount in (1, 2, 3)]
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda order: trade(broker, order), orders))
    assert [report.filled_amount for report in reports] == [1, 2, 3]
    assert len(exchange.received) == 3
