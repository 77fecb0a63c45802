"""Sends a recorded order once, and follows it until the broker says how it ended.

`Courier.send` holds the only call of `Broker.place`. Whoever calls a Courier holds the Claim.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress

from glassdesk.core.brokerage import Broker, BrokerError, NotSent, Report
from glassdesk.core.errors import GlassdeskError, StoreError, StoreUnavailable
from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line
from glassdesk.store.claims import Claim
from glassdesk.store.database import Store
from glassdesk.trading import switches
from glassdesk.trading.live import flights, outcomes
from glassdesk.trading.live.flights import Flight
from glassdesk.trading.live.venues import Pace, label_of
from glassdesk.trading.orders import Status
from glassdesk.trading.policy import Policy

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
            return outcomes.fail(self._store, self._flight, error)
        try:
            report = self._broker.place(self._flight.ticket)
        except NotSent as error:
            return outcomes.fail(self._store, self._flight, error)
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
            return outcomes.fail(self._store, self._flight, never)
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
            return outcomes.fill(self._store, self._flight, report.filled_amount, report.fill_price)
        why = f" {one_line(report.reason, 300)}" if report.reason else ""
        broker = label_of(self._broker)
        if report.state == "rejected":
            return outcomes.fail(
                self._store, self._flight, BrokerError(f"{broker} rejected it.{why}")
            )
        error = BrokerError(f"Nothing filled at {broker}, and the order is cancelled.{why}")
        return outcomes.fail(self._store, self._flight, error, Status.CANCELLED)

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
                    outcomes.record(self._store, self._flight, "accepted")

    def _note(self, error: Exception) -> None:
        if not isinstance(error, GlassdeskError):
            log.warning("The %s adapter failed", self._broker.name, exc_info=True)
        self._doubt = one_line(redact(str(error)), 300)

    def _leave_unknown(self) -> Flight:
        price = self._report.fill_price if self._report else self._flight.order.fill_price
        seen = {"filled_amount": self._filled, "fill_price": price}
        return outcomes.leave_unknown(self._store, self._flight, self._doubt, **seen)
