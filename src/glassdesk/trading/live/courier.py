"""Sends a recorded order once, and follows it until the broker says how it ended.

`Courier.send` holds the only call of `Broker.place`. Whoever calls a Courier holds the Claim.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from glassdesk.core.brokerage import Broker, BrokerError, NotSent, Report
from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import failure
from glassdesk.core.errors import GlassdeskError, StoreError, StoreUnavailable
from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line
from glassdesk.store.claims import Claim
from glassdesk.store.database import Store
from glassdesk.trading import audit, switches
from glassdesk.trading.live import flights
from glassdesk.trading.live.flights import Flight
from glassdesk.trading.live.venues import Pace, label_of
from glassdesk.trading.money import ZERO, shown
from glassdesk.trading.orders import Status
from glassdesk.trading.policy import Policy
from glassdesk.trading.records import LIVE, Records

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, store: Store, broker: Broker, flight: Flight, pace: Pace) -> None:
        self._store, self._broker, self._pace = store, broker, pace
        self._flight = flight
        self._report: Report | None = None
        self._filled = flight.order.filled_amount
        self._doubt = "The broker has not said how it ended."

    def send(self, policy: Policy, claim: Claim) -> Flight:
        try:
            with self._store.read() as connection:
                switches.check_halt(connection, policy)
            if not claim.is_held():  # so another process may have given the order up
                raise StoreUnavailable(
                    "The connection to the database broke, so the order was not sent. "
                    "Place it again as a new order."
                )
        except GlassdeskError as error:
            return fail(self._store, self._flight, error)
        try:
            report = self._broker.place(self._flight.ticket)
        except NotSent as error:
            return fail(self._store, self._flight, error)
        except Exception as error:  # also a fault of ours: the order may be out all the same
            self._note(error)
            # Blocks the symbol now: a caller that tires of the look-up may send it again.
            with suppress(StoreError):
                if not (unknown := self._leave_unknown()).settled_at:
                    self._flight = unknown
        else:
            self._learn(report)
        for pause in self._while_patient(self._pace.for_fill):
            if self._ended():
                break
            self._pace.sleep(pause)
            self._look()
        return self._finish()

    def recover(self) -> Flight:
        """For an order whose sender gave up or died."""
        missed_before = self._flight.missing_since
        absent = self._look()
        if self._report:
            return self._finish()
        waited = missed_before and self._pace.now() - missed_before >= self._pace.proof_of_absence
        if absent and waited and not self._flight.broker_id:
            never = BrokerError(f"{label_of(self._broker)} has no such order. Nothing was traded.")
            return fail(self._store, self._flight, never)
        if self._flight.broker_id:  # it cannot be seen, and must not stay at the broker
            self._cancel(self._flight.broker_id)
        elif absent:
            self._doubt = (
                f"{label_of(self._broker)} does not list it. It counts as failed once that has "
                f"held for {self._pace.proof_of_absence.seconds} seconds."
            )
        return self._leave_unknown()

    def _finish(self) -> Flight:
        for pause in self._while_patient(self._pace.for_cancel):
            if self._ended() or not self._flight.broker_id:
                break
            self._cancel(self._flight.broker_id)
            self._pace.sleep(pause)
            self._look()
        if not (report := self._ended()):
            return self._leave_unknown()
        if report.filled_amount:
            return fill(self._store, self._flight, report.filled_amount, report.fill_price)
        why = f" {one_line(report.reason, 300)}" if report.reason else ""
        broker = label_of(self._broker)
        if report.state == "rejected":
            return fail(self._store, self._flight, BrokerError(f"{broker} rejected it.{why}"))
        error = BrokerError(f"Nothing filled at {broker}, and the order is cancelled.{why}")
        return fail(self._store, self._flight, error, Status.CANCELLED)

    def _while_patient(self, pauses: tuple[float, ...]) -> Iterator[float]:
        deadline = self._pace.now() + self._pace.patience
        for pause in pauses:
            yield pause
            if self._pace.now() > deadline:
                return

    def _ended(self) -> Report | None:
        """A final report counts only if its figures agree with what was seen before."""
        report = self._report
        if not report or report.state == "working" or report.filled_amount < self._filled:
            return None
        return None if report.state == "filled" and not report.filled_amount else report

    def _look(self) -> bool:
        """Whether the broker answered that it has no such order."""
        flight = self._flight
        with self._store.read() as connection:
            taken = set() if flight.broker_id else flights.taken_ids(connection, flight)
        try:
            report = self._broker.look_up(flight.ticket, flight.broker_id, taken)
        except Exception as error:
            self._note(error)
            return False
        if report:
            self._learn(report)
        elif not flight.missing_since:
            self._flight = flight.but(missing_since=self._pace.now())
        return report is None

    def _cancel(self, broker_id: str) -> None:
        try:
            self._broker.cancel(self._flight.ticket, broker_id)
        except Exception as error:  # it may have filled meanwhile; the next look tells
            self._note(error)

    def _learn(self, report: Report) -> None:
        self._report, self._filled = report, max(self._filled, report.filled_amount)
        if report.broker_id and not self._flight.broker_id:
            self._flight = self._flight.but(broker_id=report.broker_id)
            if not self._ended():
                with suppress(StoreError):  # which must not stand in the way of the cancel
                    record(self._store, self._flight, "accepted")

    def _note(self, error: Exception) -> None:
        if not isinstance(error, GlassdeskError):
            log.warning("The %s adapter failed", self._broker.name, exc_info=True)
        self._doubt = one_line(redact(str(error)), 300)

    def _leave_unknown(self) -> Flight:
        price = self._report.fill_price if self._report else self._flight.order.fill_price
        seen = {"filled_amount": self._filled, "fill_price": price}
        return leave_unknown(self._store, self._flight, self._doubt, **seen)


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
