"""Stores what became of a live order, together with its audit entry."""

from decimal import Decimal
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import failure
from glassdesk.core.errors import GlassdeskError
from glassdesk.store.database import Store
from glassdesk.trading import audit
from glassdesk.trading.live import flights
from glassdesk.trading.live.flights import Flight
from glassdesk.trading.money import ZERO, shown
from glassdesk.trading.orders import Status
from glassdesk.trading.records import LIVE, Records


def leave_unknown(store: Store, flight: Flight, doubt: str, **seen: Any) -> Flight:
    order = flight.order
    is_news = order.status is not Status.UNKNOWN
    details = {**order.details, "doubt": doubt}
    flight = flight.but(order=order.moved_to(Status.UNKNOWN, details=details, **seen))
    return record(store, flight, "unknown" if is_news else None, doubt=doubt)


def fill(
    store: Store, flight: Flight, amount: Decimal, price: Decimal | None, by: str | None = None
) -> Flight:
    asked = flight.order.request.amount
    if amount >= asked:
        return _settle(store, flight, Status.FILLED, "fill", {}, amount, price, by)
    note = {"note": f"{shown(amount)} of {shown(asked)} shares filled. The rest is cancelled."}
    return _settle(store, flight, Status.PARTIALLY_FILLED, "fill", note, amount, price, by)


def fail(
    store: Store,
    flight: Flight,
    error: GlassdeskError,
    status: Status = Status.FAILED,
    by: str | None = None,
) -> Flight:
    details = {"error": failure(error)["error"]}
    return _settle(store, flight, status, "no_fill", details, ZERO, None, by)


def record(store: Store, flight: Flight, event: str | None, **more: Any) -> Flight:
    """Returns the flight as it then stands.

    A restart of the database frees every claim, so two processes may follow one order. The first
    ending stands, unless the other knows more.
    """
    order = flight.order
    with store.write() as connection:
        if stored := flights.find(connection, order.order_id):
            if stored.settled_at and not _knows_more(flight, stored):
                return stored
            flight = flight.but(broker_id=flight.broker_id or stored.broker_id)
        Records(connection, LIVE).save_order(order)
        flights.save(connection, flight)
        if event:
            entry = {"event": event, "account": LIVE, "order_id": order.order_id}
            entry |= {"venue": order.venue, "sandbox": order.details["sandbox"]}
            audit.append(connection, [{**entry, "broker_id": flight.broker_id, **more}])
    return flight


def _knows_more(flight: Flight, stored: Flight) -> bool:
    """It has seen more shares traded, or has found an order that was given up as never arrived."""
    found = stored.order.status is Status.FAILED and flight.broker_id and not stored.broker_id
    return flight.order.filled_amount > stored.order.filled_amount or bool(found)


def _settle(
    store: Store,
    flight: Flight,
    status: Status,
    event: str,
    news: dict[str, Any],
    amount: Decimal,
    price: Decimal | None,
    by: str | None,
) -> Flight:
    order = flight.order
    traded = {"filled_amount": amount, "fill_price": price}
    news = news | ({"settled_by": by} if by else {})
    details = {name: value for name, value in order.details.items() if name != "doubt"}
    details |= news | {"broker_order_id": flight.broker_id}
    order = order.moved_to(status, details=details, market_time=utc_now(), **traded)
    terms = {"symbol": order.request.symbol, "side": order.request.side}
    settled = flight.but(order=order, settled_at=utc_now())
    return record(store, settled, event, **terms, **traded, **news)
