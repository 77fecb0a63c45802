"""The OrderDesk with a broker behind it. Requests, approval and the guard are the desk's own.

The check, the reservation and the order's record are one transaction, which is committed before
the order is sent. So a crash leaves an order to look up, and never one to send again.
"""

import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from decimal import Decimal
from typing import Any, cast

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import GlassdeskError
from glassdesk.store.claims import Claim
from glassdesk.trading.book import Book
from glassdesk.trading.checking import Passed, check_situation, check_switches
from glassdesk.trading.desk import Answer, OrderDesk
from glassdesk.trading.guard import refusal
from glassdesk.trading.live import equity, flights, reconciling
from glassdesk.trading.live.courier import Courier
from glassdesk.trading.live.flights import Flight
from glassdesk.trading.live.readings import LiveAccount, LivePrices
from glassdesk.trading.live.situation import book_of, check_symbol_is_free, live_situation
from glassdesk.trading.live.statement import live_statement
from glassdesk.trading.live.venues import Pace, label_of
from glassdesk.trading.marking import Changes
from glassdesk.trading.money import ONE, STEP, ZERO, floored
from glassdesk.trading.orders import Order, OrderRequest, Status, Usual, read_brokerage
from glassdesk.trading.prices import Prices
from glassdesk.trading.records import Records
from glassdesk.trading.situation import Breach, Situation


class LiveDesk(OrderDesk):
    def __init__(self, account: LiveAccount, pace: Pace | None = None) -> None:
        super().__init__(account)
        self._store, self._venues, self._pace = account.store, account.venues, pace or Pace()

    def place(
        self, given: Mapping[str, Any], caller: str, *, hold_until: datetime | None = None
    ) -> Answer:
        return self._decide_then_send(
            lambda call: OrderDesk.place(call, given, caller, hold_until=hold_until)
        )

    def approve(self, request_id: str, token: str | None, by: str) -> Answer:
        return self._decide_then_send(lambda call: OrderDesk.approve(call, request_id, token, by))

    def orders(
        self, limit: int = 20, symbol: str | None = None, venue: str | None = None
    ) -> list[Answer]:
        self.reconcile()
        return super().orders(limit, symbol, venue)

    def portfolio(self, broker: str | None = None) -> Answer:
        """Needs no trading switch."""
        return self.keyed_portfolio(broker)[1]

    def keyed_portfolio(self, broker: str | None = None) -> tuple[str, Answer]:
        """With the key of its history, which holds the account's number and is for no agent."""
        venue = self._venue(broker)
        unsettled = [o for o in self.reconcile() if o["status"] in (Status.UNKNOWN, Status.SENDING)]
        reading = self._reading(venue)
        statement = self.account.inspect(lambda _, prices: live_statement(reading, prices))
        answer = {"mode": "live", **self._venue_fields(venue), **statement}
        answer["warnings"] += [
            f"Order {o['order_id']} in {o['symbol']} at {o['venue']} may have traded."
            for o in unsettled
        ]
        limits = {"limits": asdict(self._policy.limits)} if self._policy.limits else {}
        enabled = self._policy.live and self._policy.live_enabled
        switched = {"halted": self.status()["halted"], "read_only": not enabled}
        return reading.key, answer | switched | limits

    def accept_drawdown(self, by: str, broker: str | None = None) -> Answer:
        equity.accept_drawdown(self._store, self._reading(self._venue(broker)).key, by)
        return self.portfolio(broker)

    def reconcile(self) -> list[Answer]:
        found = reconciling.reconcile(self._store, self._venues, self._pace)
        return [order.described() for order in found]

    def unsettled(self) -> list[Answer]:
        with self._store.read() as connection:
            return [flight.order.described() for flight in flights.unsettled(connection)]

    def settle(self, order_id: str, filled: object, price: object, by: str) -> Answer:
        return reconciling.settle(self._store, order_id, filled, price, by).described()

    def holdings(self, records: Records, prices: Prices) -> tuple[Book, Callable[[], Decimal]]:
        self._require_real_time()
        account = _live(prices).reading(self._venues.default()).account
        return book_of(account), lambda: account.equity

    def situation(self, records: Records, prices: Prices, request: OrderRequest) -> Situation:
        return live_situation(self.account, records, _live(prices), self._venues.default(), request)

    def _decide_then_send(self, decide: Callable[["LiveDesk"], Answer]) -> Answer:
        self.reconcile()
        call = _Call(cast(LiveAccount, self.account), self._pace)
        try:
            answer = decide(call)
            if call.flight is None or call.claim is None:
                return answer
            broker = self._venues.broker(call.flight.order.venue)
            try:
                courier = Courier(self._store, broker, call.flight, self._pace)
                flight = courier.send(self._policy, call.claim)
            except Exception as error:  # such as a full disk. An error would invite a resend.
                return call.flight.order.described() | {"status": "unknown", "doubt": str(error)}
            if flight.settled_at:
                call.claim.discard()
        finally:
            if call.claim:
                call.claim.release()
        order = flight.order
        if failed := order.details.get("error"):
            about = {"order_id": order.order_id, "status": order.status, "filled_amount": ZERO}
            data = failed["data"] | about | {"mode": order.mode, **self._venue_fields(order.venue)}
            raise GlassdeskError(failed["message"], data, code=failed["code"])
        return order.described()

    def _venue(self, named: object = None) -> str:
        if named is None or isinstance(named, Usual):
            return self._venues.default(named and str(named))
        return read_brokerage(named)

    def _venue_fields(self, venue: str) -> Answer:
        where: Answer = {"venue": venue, "inactive_rules": sorted(self._policy.waived_rules)}
        with suppress(GlassdeskError):
            where["sandbox"] = self._venues.broker(venue).sandbox
        return where

    def _admit(self, records: Records, prices: Prices, symbol: str, venue: str) -> None:
        if not self._policy.live:
            message = "PAPER_MODE is true. Nothing was sent."
            raise refusal(Breach("live_trading", message, code="live_trading_disabled"))
        check_switches(self.account, records, symbol, venue)
        check_symbol_is_free(records, _live(prices).broker(venue), symbol)

    def _check_open(self, prices: Prices, symbol: str, venue: str) -> None:
        if not _live(prices).market_open(venue, symbol):
            where = label_of(_live(prices).broker(venue))
            message = f"The market is closed at {where}, and no order waits there for the open."
            raise refusal(Breach("market_closed", message, code="market_closed"))

    def _check(
        self,
        records: Records,
        prices: Prices,
        request: OrderRequest,
        venue: str,
        approving: Order | None = None,
    ) -> Passed:
        live = _live(prices)
        situation = live_situation(self.account, records, live, venue, request, approving)
        passed = check_situation(situation, Changes(), prices, approving)
        details = passed.details | self._venue_fields(venue)
        if live.trading_now:  # the broker's clock outranks our calendar
            details |= {"market_closed": False}
            if not situation.stale:
                details.pop("note", None)
        return replace(passed, details=details)

    def _shares_for(self, prices: Prices, venue: str, shares: Decimal) -> Decimal:
        step = STEP if _live(prices).broker(venue).capabilities.fractional_market else ONE
        return max(floored(shares, step), step)

    def _mode_of(self, order: Order) -> str:
        if order.mode == "live":
            now = self._venue_fields(order.venue).get("sandbox")
            if now is not None and now != order.details.get("sandbox", now):
                return "live (sandbox)" if now else "live (real money)"
        return "live"

    def _reading(self, venue: str) -> equity.Reading:
        try:
            self._require_real_time()
            return self.account.inspect(lambda _, prices: _live(prices).reading(venue))
        except GlassdeskError as error:
            error.data |= {"mode": "live", **self._venue_fields(venue)}
            raise

    def _require_real_time(self) -> None:
        if self.account.view.clock.pinned:
            raise GlassdeskError(
                "A broker shows its account as it is now, and the clock is pinned in the past.",
                code="live_trading_disabled",
            )


class _Call(LiveDesk):
    """One call's transaction. Where the paper desk fills, this records an order to be sent."""

    flight: Flight | None = None
    claim: Claim | None = None

    def _execute(self, records: Records, prices: Prices, order: Order, passed: Passed) -> Order:
        reading = _live(prices).reading(order.venue)
        # Taken before the record exists, so that nobody can think its sender dead.
        self.claim = flights.claim_on_order(self._store, order.order_id)
        if not self.claim.take():
            raise GlassdeskError("Another process holds this order.", code="order_in_flight")
        order = order.moved_to(Status.SENDING, details=passed.details, market_time=utc_now())
        held = reading.account.holdings.get(order.request.symbol)
        ticket_id = f"gd{secrets.token_hex(9)}"
        self.flight = Flight(
            order, reading.key, ticket_id, utc_now(), held.amount if held else ZERO
        )
        flights.add(records.connection, self.flight)
        terms = asdict(self.flight.ticket)
        records.log("sending", order_id=order.order_id, **terms, **self._venue_fields(order.venue))
        return order


def _live(prices: Prices) -> LivePrices:
    return cast(LivePrices, prices)
