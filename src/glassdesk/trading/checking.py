"""Holds one order against the account and the market. Every path to a fill comes through here."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.symbols import currency_of
from glassdesk.market.history import Quote
from glassdesk.trading import guard, switches
from glassdesk.trading.account import Account
from glassdesk.trading.marking import Changes, value
from glassdesk.trading.money import ONE, ZERO
from glassdesk.trading.orders import Order, OrderRequest
from glassdesk.trading.prices import Price, Prices
from glassdesk.trading.records import Records
from glassdesk.trading.situation import Breach, Situation


@dataclass(frozen=True)
class Passed:
    situation: Situation
    changes: Changes  # from bringing the book up to date
    details: dict[str, Any]  # where the price came from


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
    price, quote = usable_price(prices, request.symbol)
    latest = prices.latest(request.symbol)
    book, changes = account.current_book(records, prices)
    buying = request.side == "buy"
    measured = buying and account.policy.limits is not None and bool(book.units)
    waiting = [
        order.request
        for order in (records.pending() if buying else ())
        if order.request.side == "buy" and order != approving and not has_expired(order)
    ]
    orders_today = records.counters.orders_on(account.now().date())
    situation = Situation(
        order=request,
        policy=account.policy,
        price=price,
        price_day=quote.day,
        stale=latest.problem,
        recent=prices.recent(request.symbol),
        book=book,
        valuation=value(book, prices) if buying else None,
        rate=prices.rate(currency_of(request.symbol), book.currency) if measured else ONE,
        pending_buys=[(other, prices.latest(other.symbol).value or ZERO) for other in waiting],
        orders_today=max(orders_today - 1, 0) if approving else orders_today,
    )
    guard.check(situation)
    return Passed(situation, changes, _price_details(latest, quote))


def has_expired(order: Order) -> bool:
    return order.expires_at is not None and order.expires_at <= utc_now()


def _price_details(price: Price, quote: Quote) -> dict[str, Any]:
    closed = f"The market was closed, so the price is the close of {quote.day}."
    note = price.problem or (None if price.market_open else closed)
    return {
        "currency": currency_of(quote.symbol),
        "price": price.value,
        "price_time": quote.time,
        "price_source": quote.source,
        "market_closed": not price.market_open,
        **({"note": note} if note else {}),
    }
