"""A ticket's terms, as a broker will take them."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from glassdesk.core.brokerage import Capabilities, NotSent, Ticket
from glassdesk.core.clock import utc_now
from glassdesk.core.markets import US
from glassdesk.core.symbols import market_of


def is_fractional(ticket: Ticket) -> bool:
    return ticket.amount != ticket.amount.to_integral_value()


def quantity(ticket: Ticket, broker: str, can: Capabilities) -> str:
    """In plain digits. An amount that the broker cannot take is refused, never rounded."""
    kind = "market" if ticket.limit_price is None else "limit"
    fractions = can.fractional_market if kind == "market" else can.fractional_limit
    if ticket.amount <= 0:
        raise NotSent("An order needs an amount above zero.")
    if is_fractional(ticket) and not fractions:
        raise NotSent(f"{broker} takes no fractional {kind} orders. Order whole shares.")
    return f"{ticket.amount.normalize():f}"


def limit_price(ticket: Ticket) -> str | None:
    """In cents, or hundredths of a cent below $1. A buy rounds down and a sale rounds up."""
    if ticket.limit_price is None:
        return None
    tick = Decimal("0.01") if ticket.limit_price >= 1 else Decimal("0.0001")
    limit = ticket.limit_price.quantize(
        tick, ROUND_FLOOR if ticket.side == "buy" else ROUND_CEILING
    )
    if limit <= 0:
        raise NotSent("The limit is below the smallest price, $0.0001. Raise it.")
    return f"{limit:.2f}" if limit >= 1 else f"{limit:f}"


def symbol_for(symbol: str, separator: str) -> str:
    """A US stock, with the broker's own mark before a share class."""
    if market_of(symbol) is not US or symbol.startswith("^"):
        raise NotSent(f"{symbol} is not a US stock or fund. Only those can be traded live.")
    return symbol.replace(".", separator).replace("-", separator)


def recorded_today(ticket: Ticket) -> bool:
    """For a broker that lists only the day's orders, an older one's absence proves nothing."""
    return US.day_of(ticket.recorded_at) == US.day_of(utc_now())
