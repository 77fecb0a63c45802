"""Finds out what became of the orders that nobody is following. It never sends one."""

from collections.abc import Iterator
from contextlib import contextmanager

from glassdesk.core.brokerage import BrokerError
from glassdesk.core.errors import GlassdeskError, InvalidRequest, NotFound
from glassdesk.store.database import Store
from glassdesk.trading.live import flights, outcomes
from glassdesk.trading.live.courier import Courier
from glassdesk.trading.live.flights import Flight
from glassdesk.trading.live.venues import Pace, Venues, account_key
from glassdesk.trading.money import ZERO, read_number, read_positive, shown
from glassdesk.trading.orders import Order, Status


def reconcile(store: Store, venues: Venues, pace: Pace) -> list[Order]:
    """Each order that was open, as it stands now. One that a living process holds is left alone."""
    with store.read() as connection:
        open_flights = flights.unsettled(connection)
    results = []
    for seen in open_flights:
        with _claimed(store, seen.order.order_id) as flight:
            if flight and not flight.settled_at:
                flight = _recovered(store, venues, pace, flight)
            results.append((flight or seen).order)
    return results


def settle(store: Store, order_id: str, filled: object, price: object, by: str) -> Order:
    """Takes a person's word for how an unknown order ended."""
    amount = read_number(filled, "--filled")
    with store.read() as connection:
        if flights.find(connection, order_id) is None:
            raise NotFound("No live order has that id. `glassdesk broker status` lists open ones.")
    with _claimed(store, order_id) as flight:
        if flight is None:
            raise GlassdeskError(
                "A running process is following this order. Try again in a minute.",
                code="order_in_flight",
            )
        order = flight.order
        if flight.settled_at:
            raise GlassdeskError(f"That order is {order.status} already.", code="order_closed")
        if not order.filled_amount <= amount <= order.request.amount:
            raise InvalidRequest(
                f"--filled must be from {shown(order.filled_amount)} to "
                f"{shown(order.request.amount)}, the order's size."
            )
        if amount == ZERO:
            error = BrokerError("Settled by hand: nothing was traded.")
            return outcomes.fail(store, flight, error, Status.CANCELLED, by).order
        each = None if price is None else read_positive(price, "--price")
        return outcomes.fill(store, flight, amount, each, by).order


def _recovered(store: Store, venues: Venues, pace: Pace, flight: Flight) -> Flight:
    if flight.order.status is Status.SENDING:
        flight = outcomes.leave_unknown(store, flight, "The process that sent it stopped.")
    try:
        broker = venues.broker(flight.order.venue)
        # Another account, or the sandbox, would truthfully answer that it has no such order.
        if account_key(broker, broker.account().account_id) != flight.account_key:
            raise BrokerError("The settings now point at another account than this order's.")
    except GlassdeskError as error:
        order = flight.order
        details = {**order.details, "doubt": error.message}
        return flight.but(order=order.moved_to(Status.UNKNOWN, details=details))
    return Courier(store, broker, flight, pace).recover()


@contextmanager
def _claimed(store: Store, order_id: str) -> Iterator[Flight | None]:
    """Read again under the claim, since its last holder may have moved it on."""
    claim = flights.claim_on_order(store, order_id)
    if not claim.take():
        yield None
        return
    try:
        with store.read() as connection:
            flight = flights.find(connection, order_id)
        yield flight
        with store.read() as connection:
            flight = flights.find(connection, order_id)
        if flight and flight.settled_at:
            claim.discard()
    finally:
        claim.release()
