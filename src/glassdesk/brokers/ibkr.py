"""Interactive Brokers, through ib_async and a logged-in Trader Workstation or IB Gateway."""

import asyncio
import time
from collections.abc import Collection
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from glassdesk.brokers import http, terms
from glassdesk.brokers.fields import Setting, number, price, required, symbol_from
from glassdesk.brokers.ibkr_session import Gateway, Session
from glassdesk.core.brokerage import (
    Broker,
    BrokerAccount,
    BrokerError,
    Capabilities,
    Holding,
    NotConfigured,
    NotSent,
    Report,
    Ticket,
)

if TYPE_CHECKING:
    from ib_async import ContractDetails, Trade

CAPABILITIES = Capabilities(
    fractional_market=False,
    fractional_limit=False,
    ioc_market=True,
    ioc_limit=True,
    has_clock=True,
    has_sandbox=True,
    finds_by_client_id=True,
)
SETTLING_SECONDS = 3.0  # how long a new order is watched before the broker is asked about it

_NAME = "Interactive Brokers"
# A bad price step, an unknown or forbidden security, a rejection, a fraction.
_REFUSALS = (110, 200, 201, 203, 10243)


def connect(setting: Setting, folder: Path) -> Broker:
    port, account = required(setting, _NAME, "IBKR_PORT", "IBKR_ACCOUNT_ID")
    return InteractiveBrokers(
        Gateway(
            host=setting("IBKR_HOST") or "127.0.0.1",
            port=_whole("IBKR_PORT", port, 65535),
            # Client 0 would take over the orders that a person enters in TWS.
            client_id=_whole("IBKR_CLIENT_ID", setting("IBKR_CLIENT_ID") or "17", 2**31 - 1),
            account_id=account.upper(),
            folder=folder,
        )
    )


class InteractiveBrokers:
    name = "ibkr"
    capabilities = CAPABILITIES

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._account_id = gateway.account_id
        # A port proves nothing. Paper accounts' ids start with D, and each call checks the id.
        self.sandbox = gateway.account_id.startswith("D")

    def account(self) -> BrokerAccount:
        return self._gateway.call(self._account)

    def market_open(self, symbol: str) -> bool:
        return self._gateway.call(lambda session: _is_open(session, symbol))

    def net_transfers(self, since: datetime) -> None:
        return None

    def place(self, ticket: Ticket) -> Report:
        return self._gateway.call(lambda session: self._place(session, ticket))

    def look_up(
        self, ticket: Ticket, broker_id: str | None, taken: Collection[str] = ()
    ) -> Report | None:
        report = self._gateway.call(lambda session: _find(session, ticket))
        if report is None and (broker_id or not terms.recorded_today(ticket)):
            raise BrokerError(f"{_NAME} no longer lists this order. Check the account's statement.")
        return report

    def cancel(self, ticket: Ticket, broker_id: str) -> None:
        self._gateway.call(lambda session: self._cancel(session, ticket))

    async def _account(self, session: Session) -> BrokerAccount:
        summary = await session.ask(session.ib.accountSummaryAsync(self._account_id))
        positions = await session.ask(session.ib.reqPositionsAsync())
        dollars = {row.tag: row.value for row in summary if row.currency == "USD"}
        if not {"NetLiquidation", "TotalCashValue"} <= dollars.keys():
            raise BrokerError(f"{_NAME} gave no equity in dollars. The base currency must be USD.")
        return BrokerAccount(
            account_id=self._account_id,
            equity=number(dollars["NetLiquidation"]),
            cash=number(dollars["TotalCashValue"]),
            holdings={
                symbol_from(row.contract.symbol): Holding(number(row.position), price(row.avgCost))
                for row in positions
                if row.account == self._account_id
                and row.position
                and (row.contract.secType, row.contract.currency) == ("STK", "USD")
            },
        )

    async def _place(self, session: Session, ticket: Ticket) -> Report:
        from ib_async import Order

        order = Order(
            account=self._account_id,
            orderRef=ticket.client_id,
            action=ticket.side.upper(),
            totalQuantity=float(terms.quantity(ticket, _NAME, CAPABILITIES)),
            orderType="MKT",
            tif="IOC",  # left unset, it draws a notice that ib_async takes for a cancellation
        )
        if limit := terms.limit_price(ticket):
            order.orderType, order.lmtPrice = "LMT", float(limit)
        contract = (await _details(session, ticket.symbol)).contract
        if contract is None:
            raise NotSent(f"{_NAME} has no contract for {ticket.symbol}.")
        session.transmitted = True
        trade = session.ib.placeOrder(contract, order)
        deadline = time.monotonic() + SETTLING_SECONDS
        while not trade.isDone() and session.ib.isConnected() and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        # ib_async marks an order Cancelled after almost any notice, so ask the broker.
        return await _find(session, ticket, _notices(trade)) or _unlisted(trade)

    async def _cancel(self, session: Session, ticket: Ticket) -> None:
        trade = _ours(await session.ask(session.ib.reqAllOpenOrdersAsync()), ticket)
        if trade is None:  # too late
            return
        if trade.order.clientId != self._gateway.client_id:  # its number is another order's here
            raise BrokerError("The order was sent under another IBKR_CLIENT_ID. Cancel it in TWS.")
        session.ib.cancelOrder(trade.order)
        await session.ask(session.ib.reqCurrentTimeAsync())  # TWS has read the request by then


async def _details(session: Session, symbol: str) -> "ContractDetails":
    from ib_async import Stock

    stock = Stock(terms.symbol_for(symbol, " "), "SMART", "USD")
    found = await session.ask(session.ib.reqContractDetailsAsync(stock))
    if len(found) != 1:
        raise NotSent(f"{_NAME} has {len(found)} stocks called {symbol}, not one.")
    return found[0]


async def _is_open(session: Session, symbol: str) -> bool:
    hours = (await _details(session, symbol)).liquidSessions()
    now = await session.ask(session.ib.reqCurrentTimeAsync())
    return any(span.start <= now < span.end for span in hours)


async def _find(session: Session, ticket: Ticket, reason: str | None = None) -> Report | None:
    """Asks in the order that an order moves, so that one which ends meanwhile is still seen."""
    ib = session.ib
    live = _ours(await session.ask(ib.reqAllOpenOrdersAsync()), ticket)
    ended = _ours(await session.ask(ib.reqCompletedOrdersAsync(False)), ticket)
    executions = [fill.execution for fill in await session.ask(ib.reqExecutionsAsync())]
    ours = [each for each in executions if each.orderRef == ticket.client_id]
    last = max(reversed(ours), key=lambda each: each.cumQty, default=None)
    filled, paid = (number(last.cumQty), price(last.avgPrice)) if last else (Decimal(0), None)
    trade = ended or live
    if trade is None:
        if last is None:
            return None
        whole = filled >= ticket.amount
        return Report(str(last.permId), "filled" if whole else "working", filled, paid)
    order_id, status = str(trade.order.permId), trade.orderStatus.status
    stated = ticket.amount if status == "Filled" else _stated_fill(trade, ticket)
    if stated > filled:  # executions are missing, and with them the price
        filled, paid = stated, None
    if filled >= ticket.amount:
        return Report(order_id, "filled", filled, paid)
    if status == "Inactive" and not filled:
        return Report(order_id, "rejected", reason=reason or f"{_NAME} rejected the order.")
    if status == "Inactive" or (ended and status in ("Cancelled", "ApiCancelled")):
        return Report(order_id, "cancelled", filled, paid, reason)
    return Report(order_id, "working", filled, paid)


def _ours(trades: list["Trade"], ticket: Ticket) -> "Trade | None":
    return next((trade for trade in trades if trade.order.orderRef == ticket.client_id), None)


def _stated_fill(trade: "Trade", ticket: Ticket) -> Decimal:
    amount = Decimal(str(trade.order.filledQuantity))
    return amount if amount <= ticket.amount else Decimal(0)  # unset is the largest float


def _notices(trade: "Trade") -> str | None:
    return http.quoted("; ".join(entry.message for entry in trade.log if entry.errorCode)) or None


def _unlisted(trade: "Trade") -> Report:
    """What became of an order that was sent, but that none of the broker's lists shows."""
    said = _notices(trade)
    untouched = not (trade.fills or trade.orderStatus.filled)
    if untouched and any(entry.errorCode in _REFUSALS for entry in trade.log):
        raise NotSent(f"{_NAME} refused the order: {said}")
    if trade.order.permId:
        return Report(str(trade.order.permId), "working")
    raise BrokerError(f"{_NAME} did not acknowledge the order" + (f": {said}" if said else "."))


def _whole(name: str, text: str, highest: int) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 10 and 1 <= int(text) <= highest):
        raise NotConfigured(f"{name} must be a whole number from 1 to {highest}. Correct it.")
    return int(text)
