"""The OrderDesk: validate, guard, approval, guard again on fresh prices, fill, ledger.

The check, the order record, the fill and the audit entries are one transaction. So limits hold
across processes, and a crash leaves either the whole order or none of it. `live.desk` puts a
broker in place of the simulated fill.
"""

import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import failure
from glassdesk.core.errors import GlassdeskError, InvalidRequest, NotFound
from glassdesk.core.symbols import currency_of
from glassdesk.trading import audit, switches
from glassdesk.trading.account import Account, ClockBehind
from glassdesk.trading.book import Book
from glassdesk.trading.checking import (
    Passed,
    check_order,
    check_switches,
    counted_today,
    has_expired,
    situation_of,
    usable_price,
)
from glassdesk.trading.confirm_tokens import check_token, confirm_token
from glassdesk.trading.guard import Refusal
from glassdesk.trading.marking import value
from glassdesk.trading.money import STEP, floored, read_positive
from glassdesk.trading.orders import (
    Order,
    OrderRequest,
    Status,
    read_brokerage,
    read_sentiment,
    read_side,
    read_symbol,
)
from glassdesk.trading.prices import Prices
from glassdesk.trading.records import PAPER, Records
from glassdesk.trading.situation import Situation

Answer = dict[str, Any]
_REPEATABLE = (Status.FILLED, Status.PARTIALLY_FILLED, Status.PENDING_APPROVAL, Status.UNKNOWN)


class OrderDesk:
    def __init__(self, account: Account) -> None:
        self.account = account
        self._policy = account.policy

    def place(
        self, given: Mapping[str, Any], caller: str, *, hold_until: datetime | None = None
    ) -> Answer:
        """`given` is the caller's own input. With `hold_until` the order waits for a person."""

        def work(records: Records, prices: Prices) -> Answer:
            records.log("request", by=caller, order=audit.as_given(given))
            switches.count_call(records.counters, self._policy, utc_now())
            request = OrderRequest.read(given)
            venue = self._venue(given.get("exchange"))
            if earlier := self._placed_before(records, request, venue):
                return self._repeat(records, earlier)
            order = Order(
                order_id=secrets.token_hex(8),
                request=request,
                caller=caller,
                mode=self._policy.mode,
                venue=venue,
                created_at=utc_now(),
                market_time=self.account.now(),
            )
            passed = self._guard(
                records, prices, order, keep=records.add_order, for_later=bool(hold_until)
            )
            records.counters.count_order(self.account.now().date())
            if hold_until or self._policy.approve_each:
                order = self._hold_for_approval(records, order, passed, hold_until)
            else:
                order = self._execute(records, prices, order, passed)
            records.add_order(order)
            return self._answer(records, order)

        return self.account.recorded(work)

    def approve(self, request_id: str, token: str | None, by: str) -> Answer:
        """Only the operator's own terminal may leave the token out."""

        def work(records: Records, prices: Prices) -> Answer:
            records.log("approval", by=by, order_id=_order_id(request_id))
            order = self._waiting_order(records, request_id, token)
            if order.mode != (mode := self._mode_of(order)):
                raise GlassdeskError(
                    f"The desk is now in {mode} mode, and this order was proposed in another. "
                    "Nothing was traded.",
                    {"mode": order.mode, "venue": order.venue},
                    code="mode_mismatch",
                )
            passed = self._guard(records, prices, order, keep=records.save_order)
            if not counted_today(self.account, order):
                records.counters.count_order(self.account.now().date())
            order = self._execute(records, prices, order, passed)
            records.save_order(order)
            return order.described()

        return self.account.recorded(work)

    def log_refused_approval(self, request_id: str, by: str, error: GlassdeskError) -> None:
        def work(records: Records, prices: Prices) -> None:
            records.log("approval", by=by, order_id=_order_id(request_id))
            records.log("refusal", **failure(error)["error"])

        self.account.transact(work)

    def reject(self, request_id: str, token: str | None, by: str) -> Answer:
        def work(records: Records, prices: Prices) -> Answer:
            records.log("rejection", by=by, order_id=_order_id(request_id))
            order = self._waiting_order(records, request_id, token).moved_to(Status.REJECTED)
            records.save_order(order)
            return order.described()

        return self.account.recorded(work)

    def validate(
        self, side: object, symbol: object, worth: object, sentiment: object = None
    ) -> Answer:
        """What `place` would say to an order of this value in US dollars. It changes nothing."""
        terms = read_symbol(symbol), read_side(side)
        dollars, score = read_positive(worth, "amount_usd"), read_sentiment(sentiment)

        def work(records: Records, prices: Prices) -> Answer:
            answer: Answer = {"symbol": terms[0], "side": terms[1], "mode": self._policy.mode}
            answer |= self._venue_fields(venue := self._venue())
            try:
                self._admit(records, prices, terms[0], venue)
                self._check_open(prices, terms[0], venue)
                price, _ = usable_price(prices, terms[0])
                each = price * prices.rate(currency_of(terms[0]), "USD")
                answer["amount"] = self._shares_for(prices, venue, dollars / each)
                request = OrderRequest(*terms, answer["amount"], sentiment_score=score)
                passed = self._check(records, prices, request, venue)
            except Refusal as refused:
                why = {"code": refused.code, "reason": refused.message}
                return answer | {"allowed": False, **why, **refused.data}
            verdict = {"allowed": True, "reason": "The order passes every rule."}
            return answer | verdict | {"needs_approval": self._policy.approve_each} | passed.details

        return self.account.inspect(work)

    def pending(self) -> list[Answer]:
        waiting = self.account.inspect(lambda records, _: records.pending())
        return [
            order.described()
            | {"seconds_left": int((order.expires_at - utc_now()).total_seconds())}
            for order in waiting
            if order.expires_at
            and not (has_expired(order) or self.account.is_ahead(order.market_time))
        ]

    def orders(
        self, limit: int = 20, symbol: str | None = None, venue: str | None = None
    ) -> list[Answer]:
        """Newest first, refusals included, and none from after the clock."""
        until, wanted = self.account.now(), symbol and read_symbol(symbol)
        found = self.account.inspect(
            lambda records, _: records.newest_orders(until, limit, wanted, venue)
        )
        return [_as_it_stands(order).described() for order in found]

    def portfolio(self) -> Answer:
        limits = {"limits": asdict(self._policy.limits)} if self._policy.limits else {}
        return self.paper_account().portfolio() | {"halted": self.status()["halted"], **limits}

    def accept_drawdown(self, by: str) -> Answer:
        return self.paper_account().accept_drawdown(by)

    def holdings(self, records: Records, prices: Prices) -> tuple[Book, Callable[[], Decimal]]:
        """With a way to the equity, which a sale must not depend on."""
        book, _ = self.account.current_book(records, prices)
        return book, lambda: value(book, prices).equity

    def situation(self, records: Records, prices: Prices, request: OrderRequest) -> Situation:
        return situation_of(self.account, records, prices, request)[0]

    def status(self) -> Answer:
        with self.account.store.read() as connection:
            reason = switches.halt_reason(connection, self._policy)
        return {"mode": self._policy.mode, "halted": reason is not None, "halt_reason": reason}

    def paper_account(self) -> Account:
        self.account.require_paper()
        return self.account

    def _guard(
        self,
        records: Records,
        prices: Prices,
        order: Order,
        *,
        keep: Callable[[Order], None],
        for_later: bool = False,
    ) -> Passed:
        """A refusal is raised once `keep` has stored the refused order."""
        approving = order if order.status is Status.PENDING_APPROVAL else None
        try:
            self._admit(records, prices, order.request.symbol, order.venue)
            if not for_later:
                self._check_open(prices, order.request.symbol, order.venue)
            return self._check(records, prices, order.request, order.venue, approving)
        except GlassdeskError as error:
            error.data |= {
                "order_id": order.order_id,
                "mode": order.mode,
                **self._venue_fields(order.venue),
            }
            if approving and error.code == "market_closed":  # it can be approved after the open
                raise
            details = {"error": failure(error)["error"]}
            keep(order.moved_to(Status.REFUSED, details=details, market_time=self.account.now()))
            raise

    def _hold_for_approval(
        self, records: Records, order: Order, passed: Passed, until: datetime | None
    ) -> Order:
        for lapsed in filter(has_expired, records.pending()):
            self._expire(records, lapsed)
        expires_at = until or utc_now() + timedelta(seconds=self._policy.approval_seconds)
        records.log("proposal", order_id=order.order_id, expires_at=expires_at)
        return order.moved_to(
            Status.PENDING_APPROVAL, expires_at=expires_at, details=passed.details
        )

    def _waiting_order(self, records: Records, request_id: str, token: str | None) -> Order:
        order = records.order(request_id) if _order_id(request_id) else None
        if order is None or order.expires_at is None:
            raise NotFound("No order waits under that id. See `glassdesk approvals list`.")
        if token is not None:
            check_token(records, order, token)
        if order.status is Status.PENDING_APPROVAL and has_expired(order):
            order = self._expire(records, order)
        if order.status is not Status.PENDING_APPROVAL:
            raise _closed_error(order)
        return order

    def _expire(self, records: Records, order: Order) -> Order:
        order = order.moved_to(Status.EXPIRED)
        records.save_order(order)
        records.log("expiry", order_id=order.order_id)
        return order

    def _placed_before(self, records: Records, request: OrderRequest, venue: str) -> Order | None:
        earlier = request.client_order_id and records.order_with_client_id(request.client_order_id)
        if not earlier:
            return None
        if not request.asks_the_same_as(earlier.request) or (earlier.mode, earlier.venue) != (
            self._mode_of(earlier),
            venue,
        ):
            raise InvalidRequest(
                "That client_order_id belongs to a different order. Use a new one for a new order.",
                {"field": "client_order_id", "order_id": earlier.order_id},
            )
        return earlier

    def _repeat(self, records: Records, earlier: Order) -> Answer:
        if self.account.is_ahead(earlier.market_time):
            raise ClockBehind
        order = _as_it_stands(earlier)
        if order.status is Status.SENDING:
            order = order.moved_to(Status.UNKNOWN)
        if order.status not in _REPEATABLE:
            raise _closed_error(order)
        records.log("repeat", order_id=order.order_id)
        return self._answer(records, order) | {"duplicate": True}

    def _answer(self, records: Records, order: Order) -> Answer:
        if order.status is Status.PENDING_APPROVAL:
            return order.described() | {"confirm_token": confirm_token(records, order)}
        return order.described()

    # The steps that depend on the venue. These are the paper account's, and LiveDesk has its own.

    def _venue(self, named: object = None) -> str:
        if named is not None:
            read_brokerage(named)
        return PAPER

    def _venue_fields(self, venue: str) -> Answer:
        return {"venue": venue}

    def _mode_of(self, order: Order) -> str:
        """The mode that the order would trade in now."""
        return self._policy.mode

    def _admit(self, records: Records, prices: Prices, symbol: str, venue: str) -> None:
        check_switches(self.account, records, symbol, venue)
        self.account.require_paper()  # live mode never falls back to a simulated fill

    def _check_open(self, prices: Prices, symbol: str, venue: str) -> None:
        """The paper account also fills at the last close."""

    def _check(
        self,
        records: Records,
        prices: Prices,
        request: OrderRequest,
        venue: str,
        approving: Order | None = None,
    ) -> Passed:
        return check_order(self.account, records, prices, request, approving)

    def _shares_for(self, prices: Prices, venue: str, shares: Decimal) -> Decimal:
        return max(floored(shares), STEP)

    def _execute(self, records: Records, prices: Prices, order: Order, passed: Passed) -> Order:
        """Books the simulated fill that the guard has just measured."""
        situation, request = passed.situation, order.request
        book, fill, day = situation.book, situation.fill, situation.price_day
        entry = book.trade(
            request.symbol, situation.currency, request.side, request.amount, fill, day
        )
        if position := book.positions.get(request.symbol):
            position.settled |= {split for split in passed.splits if split[0] > day}
        passed.changes.entries.append(entry._replace(order_id=order.order_id))
        self.account.save(records, book, passed.changes)
        traded = {"filled_amount": request.amount, "fill_price": fill.price, "fees": fill.fees}
        records.log(
            "fill", order_id=order.order_id, symbol=request.symbol, side=request.side, **traded
        )
        now = self.account.now()
        return order.moved_to(Status.FILLED, details=passed.details, market_time=now, **traded)


def _as_it_stands(order: Order) -> Order:
    lapsed = order.status is Status.PENDING_APPROVAL and has_expired(order)
    return order.moved_to(Status.EXPIRED) if lapsed else order


def _closed_error(order: Order) -> GlassdeskError:
    is_out = order.status in (Status.SENDING, Status.UNKNOWN)
    advice = "It may have traded: do not send it again." if is_out else "Place a new order."
    return GlassdeskError(
        f"Order {order.order_id} is {order.status} and cannot trade again. {advice}",
        {
            "order_id": order.order_id,
            "status": order.status,
            "mode": order.mode,
            "venue": order.venue,
        },
        code="approval_expired" if order.status is Status.EXPIRED else "order_closed",
    )


def _order_id(given: str) -> str | None:
    """Anything else is not logged: it may be a token in the wrong field."""
    return given if re.fullmatch("[0-9a-f]{16}", given) else None
