"""Turns a verdict into a sized order that waits for a person."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import failure
from glassdesk.core.errors import GlassdeskError, InvalidRequest, StoreUnavailable
from glassdesk.core.symbols import currency_of, market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.trading.checking import pending_buys, usable_price
from glassdesk.trading.desk import Answer, OrderDesk
from glassdesk.trading.guard import Refusal, room_for
from glassdesk.trading.market_rules import lot_of
from glassdesk.trading.money import ONE, ZERO, exact, floored
from glassdesk.trading.orders import OrderRequest, Side, read_symbol
from glassdesk.trading.policy import Limits
from glassdesk.trading.prices import Prices
from glassdesk.trading.records import Records

# An order at the very limit would be refused after any rise before it is approved.
HEADROOM = Decimal("0.97")
WHOLE_SHARES_FROM = 20


def propose(
    desk: OrderDesk, symbol: str, side: Side, weight: float | None, rationale: str, key: str
) -> Answer:
    """`weight` is the share of equity that a buy aims for; a sale closes the position.

    The same `key` proposes once. A refusal is an answer too, but an outage of the store is raised.
    """
    try:
        account, symbol = desk.account, read_symbol(symbol)
        if weight is not None and not 0 <= weight <= 1:
            raise InvalidRequest(f"The size must be a fraction of equity, not {weight}.")
        amount = account.inspect(
            lambda r, prices: _size(desk, r, prices, symbol, side, weight, key)
        )
        if not amount:
            why = (
                "holds none"
                if side == "sell"
                else "has that much of it already, or too little for a lot"
            )
            return {"status": "none", "reason": f"Nothing to {side}: the account {why}."}
        order: dict[str, Any] = {"symbol": symbol, "side": side, "amount": amount}
        order |= {"rationale": rationale, "client_order_id": key}
        return desk.place(order, "research desk", hold_until=next_close(symbol))
    except StoreUnavailable:
        raise
    except GlassdeskError as error:
        return {"status": "refused", "reason": error.message, "error": failure(error)["error"]}


def next_close(symbol: str) -> datetime:
    """By real time, as every expiry is."""
    market = market_of(symbol)
    calendar = calendar_of(market)
    return calendar.hours(calendar.next_session(market.day_of(utc_now()))).closes


def _size(
    desk: OrderDesk,
    records: Records,
    prices: Prices,
    symbol: str,
    side: Side,
    weight: float | None,
    key: str,
) -> Decimal:
    if earlier := records.order_with_client_id(key):
        return earlier.request.amount
    book, worth = desk.holdings(records, prices)
    if side == "sell":
        return book.held(symbol)
    equity = worth()
    if not equity:
        raise Refusal(
            "The account is empty. Fund it with `glassdesk account deposit 100000`.",
            code="insufficient_funds",
        )
    each = usable_price(prices, symbol)[0] * prices.rate(currency_of(symbol), book.currency)
    aim = (desk.account.policy.limits or Limits()).order_size if weight is None else exact(weight)
    waiting = sum(o.request.amount for o in pending_buys(records) if o.request.symbol == symbol)
    wanted = max(aim * equity / each - book.held(symbol) - waiting, ZERO)
    probe = OrderRequest(symbol, side, wanted / HEADROOM)
    # With no room at all the order goes on as it is, so that its refusal is on record.
    situation = desk.situation(records, prices, probe)
    if (room := room_for(situation)) < probe.amount:
        wanted = room * HEADROOM or wanted
    step = ONE if wanted >= WHOLE_SHARES_FROM or situation.whole_shares else Decimal("0.0001")
    return lot_of(symbol, prices.recent(symbol).board_lot).round_down(floored(wanted, step))
