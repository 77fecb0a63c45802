"""Shows the guard a broker's account, with the orders that the broker's figures may lack."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from glassdesk.core.brokerage import Broker, BrokerAccount
from glassdesk.core.markets import US
from glassdesk.core.symbols import market_of
from glassdesk.trading.account import Account
from glassdesk.trading.book import Book, Position
from glassdesk.trading.checking import has_expired, orders_today, usable_price
from glassdesk.trading.guard import refusal
from glassdesk.trading.live import flights
from glassdesk.trading.live.equity import Reading
from glassdesk.trading.live.readings import LivePrices
from glassdesk.trading.live.venues import label_of
from glassdesk.trading.marking import Valuation
from glassdesk.trading.money import ONE, ZERO, exact
from glassdesk.trading.orders import Order, OrderRequest, Status
from glassdesk.trading.records import Records
from glassdesk.trading.situation import Breach, Situation

# How long a broker's positions are allowed to trail a fill that it has reported.
POSITION_LAG = timedelta(seconds=60)


def check_symbol_is_free(records: Records, broker: Broker, symbol: str) -> None:
    if market_of(symbol) is not US:
        message = f"Live orders take US stocks and funds only, and {symbol} is none."
        raise refusal(Breach("market", message, measured=symbol, code="invalid_request"))
    for flight in flights.unsettled(records.connection):
        order = flight.order
        if order.request.symbol != symbol or order.details["sandbox"] != broker.sandbox:
            continue
        extra = {"blocking_order_id": order.order_id}
        if order.status is Status.UNKNOWN:
            message = (
                f"Order {order.order_id} in {symbol} at {order.venue} may have traded. Until "
                "`glassdesk broker reconcile` or `settle` resolves it, no other is sent."
            )
            raise refusal(Breach("unknown_order", message, code="order_unknown", extra=extra))
        if not broker.capabilities.finds_by_client_id:  # the two could be taken for each other
            message = f"Order {order.order_id} in {symbol} is being sent. Wait for its answer."
            raise refusal(Breach("order_in_flight", message, code="order_in_flight", extra=extra))


def live_situation(
    account: Account,
    records: Records,
    prices: LivePrices,
    venue: str,
    request: OrderRequest,
    approving: Order | None = None,
) -> Situation:
    broker, buying = prices.broker(venue), request.side == "buy"
    reading = prices.reading(venue)
    recent = prices.recent(request.symbol)
    price, quote = usable_price(prices, request.symbol)
    if reading.account.blocked:
        message = f"{label_of(broker)} takes no orders for this account: {reading.account.blocked}"
        raise refusal(Breach("account_blocked", message, code="execution_error"))
    book, unseen = book_of(reading.account), list(_unseen(records, reading))
    waiting = [
        (order.request, exact(order.details["price"]))
        for order in records.pending()
        if order != approving
        and not has_expired(order)
        and (order.venue, order.details["sandbox"]) == (venue, broker.sandbox)
    ]
    if not buying and (position := book.positions.get(request.symbol)):
        sold = sum(o.amount for o, _ in unseen if (o.side, o.symbol) == ("sell", request.symbol))
        position.amount = max(position.amount - sold, ZERO)
    waived = account.policy.waived_rules
    if buying:
        _check_data(reading, request.symbol, recent.closes, waived)
    can = broker.capabilities
    fractions = can.fractional_market if request.limit_price is None else can.fractional_limit
    return Situation(
        order=request,
        policy=account.policy,
        price=price,
        price_day=quote.day,
        stale=prices.latest(request.symbol).problem,
        recent=recent,
        book=book,
        valuation=_valuation(reading) if buying else None,
        rate=ONE,
        pending_buys=[each for each in (*waiting, *unseen) if buying and each[0].side == "buy"],
        orders_today=orders_today(account, records, approving),
        whole_shares=not fractions,
    )


def book_of(account: BrokerAccount) -> Book:
    """Margin debt counts as no cash, and a short position as no shares."""
    positions = {
        symbol: Position("USD", held.amount, ZERO, held.price or ZERO, date.min, ZERO, date.min)
        for symbol, held in account.holdings.items()
        if held.amount > 0
    }
    return Book(balances={"USD": max(account.cash, ZERO)}, positions=positions)


def _unseen(records: Records, reading: Reading) -> Iterator[tuple[OrderRequest, Decimal]]:
    """Our orders that the reading may not hold. In doubt one counts twice, never not at all."""
    shown: set[str] = set()  # symbols whose older fills the broker's positions must hold
    since = reading.started - POSITION_LAG
    for flight in reversed(flights.open_since(records.connection, reading.key, since)):
        order, symbol = flight.order, flight.order.request.symbol
        price = order.fill_price or exact(order.details["price"])
        if flight.settled_at is None:
            yield order.request, price
        elif order.filled_amount:
            held = reading.account.holdings.get(symbol)
            unmoved = (held.amount if held else ZERO) == flight.held_before
            if flight.settled_at >= reading.started or (unmoved and symbol not in shown):
                yield replace(order.request, amount=order.filled_amount), price
            else:
                shown.add(symbol)


def _check_data(
    reading: Reading, symbol: str, closes: list[Decimal], waived: frozenset[str]
) -> None:
    if reading.account.equity <= 0:
        raise refusal(Breach("cash", "The account has no equity.", code="insufficient_funds"))
    lacking = {}
    if not closes:
        lacking["falling_knife"] = f"The last three closes of {symbol} are not known."
    if reading.problem:
        lacking |= dict.fromkeys(("drawdown", "daily_loss"), reading.problem)
    for rule, why in lacking.items():
        if rule not in waived:
            message = (
                f"The {rule} rule lacks its data, so there is no new exposure. {why} The operator "
                "can waive the rule with RISK_WAIVE_RULES."
            )
            raise refusal(Breach(rule, message, extra={"lacks_data": True}))


def _valuation(reading: Reading) -> Valuation:
    account, history = reading.account, reading.history
    losses = (history.daily_return, history.drawdown) if history else (ZERO, ZERO)
    return Valuation(account.equity, account.cash, *losses, unpriced={})
