"""Holds one order against the account and the market. Every path to a fill comes through here."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.symbols import currency_of, market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import Quote
from glassdesk.trading import guard, switches
from glassdesk.trading.account import Account, ClockBehind
from glassdesk.trading.market_rules import unchecked
from glassdesk.trading.marking import Changes, value
from glassdesk.trading.money import ONE, ZERO, exact
from glassdesk.trading.orders import Order, OrderRequest
from glassdesk.trading.prices import Price, Prices
from glassdesk.trading.records import Records
from glassdesk.trading.risk_rules import knife_breach
from glassdesk.trading.situation import Breach, Situation


@dataclass(frozen=True)
class Passed:
    situation: Situation
    changes: Changes  # from bringing the book up to date
    details: dict[str, Any]  # where the price came from
    splits: set[tuple[date, str]]  # that the price holds already


def check_switches(account: Account, records: Records, symbol: str, brokerage: str) -> None:
    switches.check_halt(records.connection, account.policy)
    switches.check_symbol(symbol, account.policy)
    switches.check_live(account.policy, brokerage, clock_pinned=account.view.clock.pinned)


def usable_price(prices: Prices, symbol: str) -> tuple[Decimal, Quote]:
    price = prices.latest(symbol)
    if price.value is None or price.quote is None:
        raise guard.refusal(Breach("missing_price", price.problem or "", code="market_data_error"))
    return price.value, price.quote


def check_order(
    account: Account,
    records: Records,
    prices: Prices,
    request: OrderRequest,
    approving: Order | None = None,
) -> Passed:
    """Raises a Refusal. `approving` is the pending order itself, which is counted already."""
    situation, changes = situation_of(account, records, prices, request, approving)
    return check_situation(situation, changes, prices, approving)


def check_situation(
    situation: Situation, changes: Changes, prices: Prices, approving: Order | None
) -> Passed:
    request = situation.order
    splits = {(a.ex_date, "split") for a in prices.actions(request.symbol) if a.kind == "split"}
    if approving:
        _check_same_shares(approving, [day for day, _ in splits])
    guard.check(situation)
    quote = usable_price(prices, request.symbol)[1]
    details = _price_details(prices.latest(quote.symbol), quote, prices.now(quote.symbol))
    if warnings := unchecked(situation):
        details["warnings"] = warnings
    return Passed(situation, changes, details, splits)


def situation_of(
    account: Account,
    records: Records,
    prices: Prices,
    request: OrderRequest,
    approving: Order | None = None,
) -> tuple[Situation, Changes]:
    recent = prices.recent(request.symbol)
    price, quote = usable_price(prices, request.symbol)
    buying, limits = request.side == "buy", account.policy.limits
    try:
        book, changes = account.current_book(records, prices)
    except ClockBehind:
        # This refusal rests on the market alone, so no other account would fare better.
        knife = buying and limits and knife_breach(request.symbol, [*recent.closes, price], limits)
        if knife:
            raise guard.refusal(knife) from None
        raise
    measured = buying and limits is not None and bool(book.units)
    waiting = pending_buys(records, approving) if buying else []
    situation = Situation(
        order=request,
        policy=account.policy,
        price=price,
        price_day=quote.day,
        stale=prices.latest(request.symbol).problem,
        recent=recent,
        book=book,
        valuation=value(book, prices) if buying else None,
        rate=prices.rate(currency_of(request.symbol), book.currency) if measured else ONE,
        pending_buys=[(other.request, _reserved_at(account, prices, other)) for other in waiting],
        orders_today=orders_today(account, records, approving),
    )
    return situation, changes


def orders_today(account: Account, records: Records, approving: Order | None) -> int:
    count = records.counters.orders_on(account.now().date())
    return max(count - 1, 0) if approving and counted_today(account, approving) else count


def pending_buys(records: Records, but: Order | None = None) -> list[Order]:
    waiting = (order for order in records.pending() if order != but and not has_expired(order))
    return [order for order in waiting if order.request.side == "buy"]


def _reserved_at(account: Account, prices: Prices, order: Order) -> Decimal:
    """A waiting buy whose prices have vanished still holds its cash, as it was proposed."""
    if latest := prices.latest(order.request.symbol).value:
        return latest
    proposed_after_the_clock = account.is_ahead(order.market_time)
    return ZERO if proposed_after_the_clock else exact(order.details["price"])


def counted_today(account: Account, order: Order) -> bool:
    now = account.now()
    return order.market_time.astimezone(now.tzinfo).date() == now.date()


def has_expired(order: Order) -> bool:
    return order.expires_at is not None and order.expires_at <= utc_now()


def _check_same_shares(order: Order, split_days: list[date]) -> None:
    proposed_on = date.fromisoformat(order.details["price_time"][:10])
    if later := [day for day in split_days if day > proposed_on]:
        message = (
            f"{order.request.symbol} split on {max(later)}, after this order was proposed, so its "
            "number of shares means something else now. Place a new order."
        )
        raise guard.refusal(Breach("split", message))


def _price_details(price: Price, quote: Quote, now: datetime) -> dict[str, Any]:
    closed = f"The market was closed, so the price is the close of {quote.day}."
    if calendar_of(market_of(quote.symbol)).lunch_began(now):
        closed = "The market was closed for lunch, so the price is the morning's last."
    note = price.problem or (None if price.market_open else closed)
    return {
        "currency": currency_of(quote.symbol),
        "price": price.value,
        "price_time": quote.time,
        "price_source": quote.source,
        "market_closed": not price.market_open,
        **({"note": note} if note else {}),
    }
