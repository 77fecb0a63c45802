"""Whether the cash that a trade moved matches a price, and what the trade would cost."""

from collections import defaultdict
from decimal import Decimal
from itertools import pairwise
from statistics import median

from glassdesk.arena.ledgers.prices import Bar, Prices
from glassdesk.arena.ledgers.reading import Ledger, Order
from glassdesk.arena.record import Period, Trade
from glassdesk.arena.scoring.board import day_of
from glassdesk.core.symbols import market_of
from glassdesk.trading.orders import Side
from glassdesk.trading.simulator import STANDARD_COSTS, simulate

CENT = 0.011
_ROUNDING = 1e-4  # of the price
_MOST_COSTS = 0.02


def cost_rates(ledger: Ledger, prices: Prices) -> dict[Side, float]:
    """A ledger whose fills keep missing the open by one rate, against itself, is paying costs."""
    rates: dict[Side, list[float]] = defaultdict(list)
    for before, entry in pairwise(ledger.entries):
        order = entry.order
        bar = order and prices.bar(order.symbol, prices.period_of(entry.label))
        if order and order.amount > 0 and bar and bar.open > 0:
            lost = before.cash - entry.cash - order.change * bar.open
            rates[order.side].append(lost / (order.amount * bar.open))
    steady = {}
    for side, own in rates.items():
        for found in (own, [rate for each in rates.values() for rate in each]):
            usual = median(found)
            alike = sum(abs(rate - usual) <= _ROUNDING for rate in found)
            if _ROUNDING < usual <= _MOST_COSTS and alike > max(1, len(found) / 2):
                steady[side] = usual
                break
    return steady


def matching_trade(
    order: Order, paid: float, bar: Bar, label: str, rate: float | None
) -> Trade | None:
    """A fill at the open or the close: bare, or with stated, standard or the ledger's costs."""
    fees = order.fees
    price = (paid - fees) / order.change
    for quoted in (p for p in (bar.open, bar.close) if p > 0):
        value = abs(order.amount) * quoted
        lost, slack = paid - order.change * quoted, CENT + value * _ROUNDING
        if abs(lost - fees) <= slack:
            return as_trade(order, price, price, fees)
        known = (_standard(order, quoted, label), value * (rate or 0))
        if any(abs(lost - cost) <= slack for cost in known):
            return as_trade(order, price, quoted, fees)
    return None


def mismatch(price: float, bar: Bar | None) -> str:
    if bar is None:
        return "matches no price: the symbol has no bar then"
    outside = price < bar.low or price > bar.high
    known = {"open": bar.open, "close": bar.close}
    words = " and ".join(f"the {name} was {p:,.4f}" for name, p in known.items() if p > 0)
    return f"matches no price: {words}" + (", and it lies outside the bar's range" * outside)


def standard_cost(trade: Trade, period: Period) -> float:
    """What the arena's default costs would add. A fill that already bore costs bears no more."""
    if trade.fees or trade.price != trade.quoted:
        return 0.0
    return _standard(Order(trade.side, trade.symbol, trade.amount), abs(trade.quoted), period.label)


def as_trade(order: Order, price: float, quoted: float, fees: float = 0.0) -> Trade:
    return Trade(order.symbol, _side(order), abs(order.amount), price, quoted, fees)


def _standard(order: Order, quoted: float, label: str) -> float:
    amount, price = Decimal(str(abs(order.amount))), Decimal(str(quoted))
    market = market_of(order.symbol)
    fill = simulate(_side(order), amount, price, STANDARD_COSTS, market, day_of(label))
    return -float(fill.cash) - order.change * quoted


def _side(order: Order) -> Side:
    """A purchase of a negative amount is a sale."""
    return "buy" if order.change > 0 else "sell"
