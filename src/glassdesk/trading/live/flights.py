"""The record of each order that may have reached a broker, and who is following it."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, bindparam, insert, or_, select, update

from glassdesk.core.brokerage import Ticket
from glassdesk.store.claims import Claim, claim_on
from glassdesk.store.database import Store
from glassdesk.store.trading_tables import live_orders, orders
from glassdesk.trading.orders import Order
from glassdesk.trading.records import order_of

_OWN = live_orders.c
_FIELDS = [column for column in _OWN if column.name != "order_id"]
_ALL = select(orders, *_FIELDS).join_from(live_orders, orders, _OWN.order_id == orders.c.order_id)
_OPEN = _ALL.where(_OWN.settled_at.is_(None)).order_by(orders.c.seq)
_BY_ID = _ALL.where(_OWN.order_id == bindparam("id"))
_SINCE = _ALL.where(
    _OWN.account_key == bindparam("key"),
    or_(_OWN.settled_at.is_(None), _OWN.settled_at >= bindparam("since")),
).order_by(orders.c.seq)
_TAKEN = select(_OWN.broker_id).where(
    _OWN.account_key == bindparam("key"),
    _OWN.recorded_at >= bindparam("since"),
    _OWN.broker_id.is_not(None),
)
_ADD, _SAVE = insert(live_orders), update(live_orders).where(_OWN.order_id == bindparam("id"))


@dataclass(frozen=True)
class Flight:
    order: Order
    account_key: str
    ticket_id: str
    recorded_at: datetime
    held_before: Decimal
    broker_id: str | None = None
    missing_since: datetime | None = None
    settled_at: datetime | None = None

    @property
    def ticket(self) -> Ticket:
        r = self.order.request
        return Ticket(self.ticket_id, r.symbol, r.side, r.amount, r.limit_price, self.recorded_at)

    def but(self, **changes: Any) -> "Flight":
        return replace(self, **changes)


def add(connection: Connection, flight: Flight) -> None:
    connection.execute(_ADD, _row(flight) | {"order_id": flight.order.order_id})


def save(connection: Connection, flight: Flight) -> None:
    connection.execute(_SAVE, _row(flight) | {"id": flight.order.order_id})


def find(connection: Connection, order_id: str) -> Flight | None:
    return next(iter(_read(connection, _BY_ID, id=order_id)), None)


def unsettled(connection: Connection) -> list[Flight]:
    return _read(connection, _OPEN)


def open_since(connection: Connection, key: str, since: datetime) -> list[Flight]:
    """One account's orders that were not settled before then, oldest first."""
    return _read(connection, _SINCE, key=key, since=since)


def taken_ids(connection: Connection, flight: Flight) -> set[str]:
    since = flight.recorded_at - timedelta(days=1)
    return set(connection.scalars(_TAKEN, {"key": flight.account_key, "since": since}))


def claim_on_order(store: Store, order_id: str) -> Claim:
    """The right to send or follow one order. Discard it only once the order is settled."""
    return claim_on(store, "sending", order_id)


def _row(flight: Flight) -> dict[str, Any]:
    return {column.name: getattr(flight, column.name) for column in _FIELDS}


def _read(connection: Connection, query: Any, **values: object) -> list[Flight]:
    return [
        Flight(order_of(row), **{column.name: getattr(row, column.name) for column in _FIELDS})
        for row in connection.execute(query, values)
    ]
