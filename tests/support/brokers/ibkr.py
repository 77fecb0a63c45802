"""A fake `IB` with no socket. Only its client is replaced, so ib_async's own bookkeeping runs."""

import asyncio
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from unittest.mock import patch
from zoneinfo import ZoneInfo

import ib_async
from ib_async import IB, Contract, ContractDetails, Execution, Order, OrderState

from tests.support.brokers.exchange import Refused

ACCOUNT, OTHER_ACCOUNT = "DU0000001", "DU0000002"
CLIENT_ID = 17
STATUSES = {
    "working": "Submitted",
    "filled": "Filled",
    "cancelled": "Cancelled",
    "rejected": "Inactive",
    "odd": "UnderInspection",
}


@contextmanager
def stand_in(exchange, folder, client=None):
    def fake_ib():
        ib = IB()
        ib.client = (client or Workstation)(ib.wrapper, exchange, connected)
        return ib

    connected = set()
    with patch.object(ib_async, "IB", fake_ib):
        yield {"IBKR_HOST": "stand-in.invalid", "IBKR_PORT": "1", "IBKR_ACCOUNT_ID": ACCOUNT}


def stock(symbol):
    return Contract("STK", sum(map(ord, symbol)), symbol.replace(".", " "), currency="USD")


class Workstation:
    """What ib_async calls its client. Answers arrive later, as callbacks on the wrapper."""

    currency = "USD"

    def __init__(self, wrapper, exchange, connected):
        self.wrapper, self.exchange, self.connected = wrapper, exchange, connected
        self.host = self.port = self.client_id = None
        self.request_id = 5000
        self.synced = False

    async def connectAsync(self, host, port, client_id, timeout):
        if not self.exchange.signed_in or client_id in self.connected:
            raise ConnectionRefusedError
        self.connected.add(client_id)
        self.client_id = client_id

    def disconnect(self):
        self.connected.discard(self.client_id)
        self.client_id = None

    def isConnected(self):
        return self.client_id is not None

    isReady = isConnected

    def connectionStats(self):
        return ib_async.ConnectionStats(0, 1, 1, 1, 1, 1)

    def serverVersion(self):
        return 178

    def getAccounts(self):
        self.wrapper.managedAccounts(f"{ACCOUNT},{OTHER_ACCOUNT}")
        return [ACCOUNT, OTHER_ACCOUNT]

    def getReqId(self):
        self.request_id += 1
        return self.request_id

    def updateReqId(self, lowest):
        self.request_id = max(self.request_id, lowest)

    def answer(self, call, respond, request_id=-1, effect=lambda: None):
        if not self.isConnected():
            raise ConnectionError("Not connected")
        fault = self.exchange.next_fault(call)
        if fault is None or fault.endswith("_after"):
            effect()
        later = asyncio.get_running_loop().call_soon
        if fault is None:
            later(respond)
        elif fault.startswith(("drop", "garbled")) or fault == "expired":
            if fault == "expired":
                later(self.wrapper.error, -1, 1100, "Connectivity has been lost.", "")
            later(self.drop)
        elif fault == "throttled":
            later(self.wrapper.error, -1, 100, "Max rate of messages exceeded.", "")
            later(self.drop)
        elif not fault.startswith("hang"):
            later(self.wrapper.error, request_id, 322, "Error processing request.", "")
            if request_id == -1:  # or the caller would sit out its timeout
                later(self.drop)

    def drop(self):
        self.disconnect()
        self.wrapper.connectionClosed()

    def reqAccountSummary(self, request_id, group, tags):
        def respond():
            values = {"NetLiquidation": self.exchange.equity, "TotalCashValue": self.exchange.cash}
            for tag, value in values.items():
                self.wrapper.accountSummary(request_id, ACCOUNT, tag, str(value), self.currency)
                self.wrapper.accountSummary(request_id, OTHER_ACCOUNT, tag, "1", "USD")
            self.wrapper.accountSummaryEnd(request_id)

        self.answer("account", respond, request_id)

    def reqPositions(self):
        def respond():
            position = self.wrapper.position
            for symbol, held in self.exchange.positions.items():
                position(ACCOUNT, stock(symbol), float(held.amount), float(held.average_cost))
            position(ACCOUNT, stock("SOLD"), 0.0, 0.0)
            position(ACCOUNT, Contract("OPT", 1, "AAPL", currency="USD"), 3.0, 120.0)
            position(OTHER_ACCOUNT, stock("MSFT"), 7.0, 300.0)
            self.wrapper.positionEnd()

        self.answer("account" if self.synced else None, respond)
        self.synced = True

    def reqContractDetails(self, request_id, contract):
        def respond():
            symbol = contract.symbol.replace(" ", ".")
            if "." in contract.symbol or symbol not in self.exchange.prices:
                self.wrapper.error(request_id, 200, "No security definition has been found", "")
                return
            now, hour = datetime.now(ZoneInfo("US/Eastern")), timedelta(hours=2)
            start = now - hour if self.exchange.is_open else now + hour
            hours = f"20200101:CLOSED;{start:%Y%m%d:%H%M}-{start + 2 * hour:%Y%m%d:%H%M}"
            details = ContractDetails(stock(symbol), liquidHours=hours, timeZoneId="US/Eastern")
            self.wrapper.contractDetails(request_id, details)
            self.wrapper.contractDetailsEnd(request_id)

        self.answer(None, respond)

    def reqCurrentTime(self):
        self.answer("clock", lambda: self.wrapper.currentTime(int(datetime.now(UTC).timestamp())))

    def placeOrder(self, order_id, contract, sent):
        assert (sent.account, bool(contract.conId)) == (ACCOUNT, True)
        assert sent.tif, "without one, notice 10349 follows"
        self.exchange.received.append(replace(sent))
        outcome = []

        def submit():
            limit = Decimal(str(sent.lmtPrice)) if sent.orderType == "LMT" else None
            terms = contract.symbol.replace(" ", "."), sent.action.lower(), sent.totalQuantity
            try:
                outcome.append(
                    self.exchange.submit(sent.orderRef, *terms, limit, sent.tif == "IOC")
                )
            except Refused as refusal:
                outcome.append(refusal)

        self.answer("place", lambda: self.acknowledge(order_id, *outcome), order_id, submit)

    def acknowledge(self, order_id, order):
        if isinstance(order, Refused):
            self.wrapper.error(order_id, 201, f"Order rejected - reason: {order}", "")
            return
        self.wrapper.trades[self.client_id, order_id].order.permId = order.id
        filled, status = float(order.filled), STATUSES[order.state]
        rest, paid = float(order.amount) - filled, float(order.fill_price or 0)
        self.wrapper.orderStatus(
            order_id, status, filled, rest, paid, order.id, 0, paid, self.client_id, ""
        )

    def cancelOrder(self, order_id, when):
        order = self.exchange.orders[order_id]
        self.answer("cancel", lambda: None, effect=lambda: self.exchange.cancel(order))

    def listed(self, order):
        # On the connection that placed it, an order keeps the number that it was given there.
        mine = [t.order.orderId for t in self.wrapper.trades.values() if t.order.permId == order.id]
        written = Order(
            orderId=mine[0] if mine else order.id,
            clientId=CLIENT_ID,
            permId=order.id,
            orderRef=order.client_id or "",
            totalQuantity=float(order.amount),
        )
        return stock(order.symbol), written, OrderState(STATUSES[order.state])

    def reqAllOpenOrders(self):
        def respond():
            for order in filter(lambda order: order.live, self.exchange.orders.values()):
                contract, written, state = self.listed(order)
                self.wrapper.openOrder(written.orderId, contract, written, state)
            self.wrapper.openOrderEnd()

        self.answer("look_up", respond)

    def reqCompletedOrders(self, api_only):
        def respond():
            for order in filter(lambda order: not order.live, self.exchange.orders.values()):
                contract, written, state = self.listed(order)
                done = replace(written, orderId=0, totalQuantity=0.0)
                done.filledQuantity = float(order.filled)
                self.wrapper.completedOrder(contract, done, state)
            self.wrapper.completedOrdersEnd()

        self.answer(None, respond)

    def reqExecutions(self, request_id, _):
        def respond():
            for order in filter(lambda order: order.filled, self.exchange.orders.values()):
                half, paid = float(order.filled) / 2, float(order.fill_price)
                for part in (1, 2):
                    execution = Execution(
                        execId=f"{order.id}.{part}.01",
                        permId=order.id,
                        orderRef=order.client_id or "",
                        shares=half,
                        price=paid,
                        cumQty=half * part,
                        avgPrice=paid,
                    )
                    self.wrapper.execDetails(request_id, stock(order.symbol), execution)
            self.wrapper.execDetailsEnd(request_id)

        self.answer(None, respond)
