"""The guard: runs every rule, and words the refusal."""

from collections.abc import Iterator
from decimal import ROUND_DOWN, Context, Decimal

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.symbols import currency_of
from glassdesk.trading.market_rules import MARKET_RULES, whole_lots
from glassdesk.trading.money import ZERO, floored, shown
from glassdesk.trading.risk_rules import RISK_RULES
from glassdesk.trading.simulator import affordable
from glassdesk.trading.situation import Breach, Situation

_AS_A_FLOAT = Context(prec=15, rounding=ROUND_DOWN)  # more digits could be rounded up in JSON


class Refusal(GlassdeskError):
    """`data` names the rule, its limit, the measured value and the largest order that passes."""

    code = "risk_blocked"


def refusal(breach: Breach, message: str | None = None, **more: object) -> Refusal:
    data = {"rule": breach.rule, "limit": breach.limit, "measured": breach.measured}
    data |= {"max_amount": breach.room, **(breach.extra or {}), **more}
    return Refusal(message or breach.message, data, code=breach.code)


def check(s: Situation) -> None:
    """Raises a Refusal for the first rule that the order breaks."""
    breaches = _breaches(s)
    if not breaches:
        return
    largest = _AS_A_FLOAT.plus(whole_lots(s, min(breach.room for breach in breaches)))
    advice = f" The largest order that would pass is {shown(largest)} shares." if largest else ""
    raise refusal(
        breaches[0],
        breaches[0].message + advice,
        max_amount=largest,
        max_value=floored(largest * s.price, Decimal("0.01")),
        price=s.price,
        currency=s.currency,
        rules_broken=[breach.rule for breach in breaches],
    )


def room_for(s: Situation) -> Decimal:
    """As much of the order as would pass, if shares did not come in lots."""
    rooms = (b.room for b in _breaches(s) if b.rule != "lot_size")
    return min(rooms, default=s.order.amount)


def _breaches(s: Situation) -> list[Breach]:
    waived = s.policy.waived_rules if s.policy.live else ()
    return [breach for breach in _all_rules(s) if breach and breach.rule not in waived]


def _all_rules(s: Situation) -> Iterator[Breach | None]:
    yield _order_amount(s)
    yield _stale_price(s)
    if s.policy.limits and s.valuation:
        yield from (rule(s, s.policy.limits, s.valuation) for rule in RISK_RULES)
    yield _enough_cash(s) if s.order.side == "buy" else _enough_shares(s)
    yield from (rule(s) for rule in MARKET_RULES)
    yield _marketable(s)


def _order_amount(s: Situation) -> Breach | None:
    most = s.policy.max_order_amount
    if most is None or s.order.amount <= most:
        return None
    message = f"MAX_ORDER_AMOUNT allows {shown(most)} shares an order."
    return Breach("max_order_amount", message, most, s.order.amount, most, "order_amount_too_large")


def _stale_price(s: Situation) -> Breach | None:
    # A person may always leave a position. In a contest, a sale at an old price would be a gift.
    may_exit = s.order.side == "sell" and s.policy.exits_at_stale_prices
    if s.stale is None or may_exit:
        return None
    message = (
        f"{s.stale} Fetch or import newer prices, or practise on history with GLASSDESK_CLOCK."
    )
    return Breach("stale_price", message, "the latest session", s.price_day)


def _enough_cash(s: Situation) -> Breach | None:
    reserved = sum(
        order.amount * price
        for order, price in s.pending_buys
        if currency_of(order.symbol) == s.currency
    )
    free, needed = max(s.book.cash(s.currency) - reserved, ZERO), -s.fill.cash
    if needed <= free:
        return None
    message = f"The order needs {needed:,.2f} {s.currency}, and {free:,.2f} is free."
    if not s.book.cash(s.currency):
        message += " There is no margin: deposit funds first."
    room = affordable(free, s.price, s.policy.costs, s.market, s.price_day)
    return Breach("cash", message, free, needed, room, "insufficient_funds")


def _enough_shares(s: Situation) -> Breach | None:
    held = s.book.held(s.order.symbol)
    if s.order.amount > held:
        message = f"The account holds {shown(held)} {s.order.symbol}, and there is no shorting."
        return Breach("shares", message, held, s.order.amount, held, "insufficient_funds")
    if s.book.cash(s.currency) + s.fill.cash < 0:
        message = "The fees of this sale exceed its proceeds and the cash."
        return Breach(
            "cash", message, s.book.cash(s.currency), -s.fill.cash, code="insufficient_funds"
        )
    return None


def _marketable(s: Situation) -> Breach | None:
    limit, price = s.order.limit_price, s.fill.price
    if limit is None or (price <= limit if s.order.side == "buy" else price >= limit):
        return None
    message = (
        f"The market is at {shown(price)}, so a {s.order.side} limit of {shown(limit)} does not "
        "fill. Orders never wait: send it again when the price gets there."
    )
    return Breach("limit_price", message, limit, price, code="limit_not_marketable")
