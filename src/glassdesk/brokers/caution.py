"""Where an adapter could guess (which account, which order, whether it was sent) and must not."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from glassdesk.brokers.fields import Setting, in_sandbox
from glassdesk.brokers.terms import limit_price
from glassdesk.core.brokerage import BrokerError, NotConfigured, NotSent, Ticket

# An order reaches the broker within this span of being recorded, if the two clocks agree.
_EARLIEST, _LATEST = timedelta(seconds=-10), timedelta(minutes=5)
# They may not, so a twin this near can be neither claimed nor ruled out.
_DOUBT = timedelta(minutes=20)


@dataclass(frozen=True)
class Listed:
    """The terms of an order in a broker's listing."""

    broker_id: str
    symbol: str
    side: str
    amount: Decimal
    limit_price: Decimal | None
    entered_at: datetime


def search_span(ticket: Ticket) -> tuple[datetime, datetime]:
    """What a listing must cover for `recognise`."""
    return ticket.recorded_at - _DOUBT, ticket.recorded_at + _DOUBT


def recognise(
    broker: str, ticket: Ticket, listing: Iterable[Listed], taken: Collection[str]
) -> str | None:
    """The id of the one order with the ticket's terms and time. `listing` must be complete."""
    limit = limit_price(ticket)
    terms = (ticket.symbol, ticket.side, ticket.amount, Decimal(limit) if limit else None)
    twins = {
        order.broker_id: order.entered_at - ticket.recorded_at
        for order in listing
        if (order.symbol, order.side, order.amount, order.limit_price) == terms
        and order.broker_id not in taken
        and abs(order.entered_at - ticket.recorded_at) <= _DOUBT
    }
    if not twins:
        return None
    if len(twins) == 1 and all(_EARLIEST <= delay <= _LATEST for delay in twins.values()):
        return next(iter(twins))
    raise undecided(broker, twins)


def undecided(broker: str, ids: Iterable[str]) -> BrokerError:
    return BrokerError(
        f"{broker} lists orders that may or may not be this one ({', '.join(ids)[:200]}). "
        "Check them at the broker, then settle the order by hand."
    )


def incomplete(broker: str, what: str) -> BrokerError:
    return BrokerError(f"{broker}'s list of {what} may be incomplete. Check it at the broker.")


def unlisted(broker: str) -> BrokerError:
    """An order that has an id exists, even while a listing lags."""
    return BrokerError(f"{broker} gave this order an id but does not list it. Check it there.")


def one_account(broker: str, name: str, chosen: str | None, numbers: Collection[str]) -> str:
    """The number of the account to use, which the setting `name` chooses among several."""
    if not numbers:
        raise NotConfigured(f"This sign-in has no {broker} account to trade in. Open or link one.")
    wanted = (chosen or "").strip()
    if wanted in numbers or (not wanted and len(numbers) == 1):
        return wanted or next(iter(numbers))
    endings = ", ".join(f"...{number[-4:]}" for number in numbers)
    raise NotConfigured(f"Set {name} to the whole number of one {broker} account: {endings}.")


def refuse_sandbox(setting: Setting, broker: str, name: str) -> None:
    """Someone who sets this switch believes that their money is safe."""
    if setting(name) and in_sandbox(setting, name):
        raise NotConfigured(f"{broker} has no sandbox: every order is real. Remove {name}.")


@contextmanager
def before_sending() -> Iterator[None]:
    """Whatever fails in here, the order has not left."""
    try:
        yield
    except NotSent:
        raise
    except BrokerError as error:
        raise NotSent(f"{error.message} The order was not sent.") from error
