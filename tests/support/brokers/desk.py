"""The live desk on an in-memory broker, or on a real adapter with a stand-in for Alpaca's data."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from glassdesk.core.brokerage import (
    BrokerAccount,
    BrokerError,
    Capabilities,
    Holding,
    NotSent,
    Report,
    Throttled,
)
from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.markets import US
from glassdesk.market.history import Quote
from glassdesk.market.view import MarketView
from glassdesk.trading.live.desk import LiveDesk
from glassdesk.trading.live.readings import LiveAccount
from glassdesk.trading.live.venues import Pace
from glassdesk.trading.policy import Policy
from tests.support.brokers.exchange import REFUSALS, Exchange, Refused, Response, Server

LIVE = {"PAPER_MODE": "false", "LIVE_TRADING_ENABLED": "true"}


class Crash(BaseException):
    """The process dies here: no handler of the product catches it."""


class MemoryBroker:
    """`step` is called before and after each call takes effect."""

    name, sandbox = "alpaca", True

    def __init__(self, exchange=None, account_id="A1", **capabilities):
        self.exchange, self.account_id = exchange or Exchange(), account_id
        self.capabilities = replace(Capabilities(True, False, *[True] * 5), **capabilities)
        self.reports_transfers = True
        self.step = lambda call: None

    def account(self):
        x = self.exchange

        def read():
            held = {
                s: Holding(p.amount, p.average_cost, x.prices[s]) for s, p in x.positions.items()
            }
            return BrokerAccount(self.account_id, x.equity, x.cash, held)

        return self._call("account", read)

    def market_open(self, symbol):
        return self._call("clock", lambda: self.exchange.is_open)

    def net_transfers(self, since):
        moves = (amount for moment, amount in self.exchange.transfers if moment >= since)
        total = self._call("transfers", lambda: sum(moves, Decimal(0)))
        return total if self.reports_transfers else None

    def place(self, ticket):
        self.step("before place")
        self.exchange.received.append(ticket)
        try:
            return self._call("place", lambda: _report(self.submit(ticket)))
        except Refused as refusal:
            raise NotSent(str(refusal)) from None

    def submit(self, ticket):
        terms = ticket.symbol, ticket.side, ticket.amount, ticket.limit_price
        return self.exchange.submit(ticket.client_id, *terms, ioc=self.capabilities.ioc_market)

    def look_up(self, ticket, broker_id, taken=()):
        def matches(order):
            if broker_id:
                return str(order.id) == broker_id
            if self.capabilities.finds_by_client_id:
                return order.client_id == ticket.client_id
            same = (order.symbol, order.amount) == (ticket.symbol, ticket.amount)
            return same and str(order.id) not in taken

        orders = self.exchange.orders.values()
        return self._call("look_up", lambda: next(map(_report, filter(matches, orders)), None))

    def cancel(self, ticket, broker_id):
        self._call("cancel", lambda: self.exchange.cancel(self.exchange.orders[int(broker_id)]))

    def _call(self, call, effect):
        self.step(call)
        fault = self.exchange.next_fault(call)
        if fault in REFUSALS:
            raise Throttled("Too many requests.")
        result = effect() if fault is None or fault.endswith("_after") else None
        self.step(f"after {call}")
        if fault:
            raise BrokerError(f"No answer ({fault}).")
        return result


def _report(order):
    state = "working" if order.live else order.state
    return Report(str(order.id), state, order.filled, order.fill_price, order.reason)


class Rig:
    """It is the desk's Venues, and its waits pass on a clock of its own."""

    def __init__(self, store, broker=None, **policy):
        self.store, self.at = store, broker or MemoryBroker()
        self.exchange = self.at.exchange
        self.policy = Policy(**{"live": True, "live_enabled": True} | policy)
        self.time, self.quote_age, self.past_close = utc_now(), timedelta(), Decimal(1)
        self.clock = Clock()

    def default(self, usual=None):
        return "alpaca"

    def broker(self, name):
        return self.at

    def quote(self, symbol):
        time = utc_now() - self.quote_age
        price = float(self.exchange.prices[symbol])
        return Quote(symbol, price, time, US.day_of(time), "trade", "a test")

    def closes(self, symbol):
        days = (US.day_of(utc_now()) - timedelta(n) for n in range(5, 0, -1))
        return dict.fromkeys(days, self.past_close) if self.past_close else {}

    def wait(self, seconds):
        self.time += timedelta(seconds=seconds)

    @property
    def desk(self):
        """A new one each time, as after a restart."""
        account = LiveAccount(self.store, MarketView(self.store, self.clock), self.policy, self)
        return LiveDesk(account, Pace(sleep=self.wait, now=lambda: self.time))

    def order(self, side="buy", amount=10, symbol="AAPL", **more):
        """The answer, or the error's code and message beside its data."""
        given = {"symbol": symbol, "side": side, "amount": amount, **more}
        return outcome(lambda: self.desk.place(given, "an agent"))


def outcome(work):
    try:
        return work()
    except GlassdeskError as error:
        return {"code": error.code, "message": error.message, **error.data}


class AlpacaData(Server):
    def route(self, request):
        return None, self._read

    def _read(self, request):
        symbol = request.query.get("symbols")
        price, now = self.exchange.prices.get(symbol), utc_now()
        if request.path == "/v2/stocks/trades/latest":
            return Response(200, {"trades": {symbol: {"p": price, "t": now.isoformat()}}})
        days = (US.at(US.day_of(now) - timedelta(n)) for n in range(9, 0, -1))
        bars = [{"t": day.isoformat(), "v": 1e6, **dict.fromkeys("ohlc", price)} for day in days]
        return Response(200, {"bars": {symbol: bars}, "corporate_actions": {}})


@contextmanager
def alpaca_data(exchange):
    with AlpacaData(exchange) as server:
        keys = {"ALPACA_API_KEY": "key-for-the-data", "ALPACA_API_SECRET": "secret-for-the-data"}
        yield {"ALPACA_DATA_BASE_URL": server.url, "ALPACA_BASE_URL": server.url, **keys}
