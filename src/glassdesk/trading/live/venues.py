"""What the live desk is given: brokers, fresh quotes, and how long it waits."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Protocol

from glassdesk.core.brokerage import Broker
from glassdesk.core.clock import utc_now
from glassdesk.market.history import Quote


class Venues(Protocol):
    def default(self, usual: str | None = None) -> str:
        """Where an order goes that names no broker. `usual` breaks a tie."""

    def broker(self, name: str) -> Broker:
        """Opens no connection. Raises a GlassdeskError if its settings are missing or wrong."""

    def quote(self, symbol: str) -> Quote | None:
        """A broker's latest trade, asked for now. None leaves it to the market's feed."""

    def closes(self, symbol: str) -> dict[date, Decimal]:
        """A broker's daily closes on today's share basis, oldest first. There may be none."""


@dataclass(frozen=True)
class Pace:
    """Each pause, in seconds, is followed by one look at the order."""

    for_fill: tuple[float, ...] = (0.1, 0.4, 1, 1.5)
    for_cancel: tuple[float, ...] = (0.2, 0.8, 2)
    # Slow answers end either series early, so that neither the cancel nor the caller waits long.
    patience: timedelta = timedelta(seconds=10)
    # A request that timed out may still be on its way, so "not found" must hold for this long.
    proof_of_absence: timedelta = timedelta(seconds=60)
    sleep: Callable[[float], None] = time.sleep
    now: Callable[[], datetime] = utc_now


def label_of(broker: Broker) -> str:
    return f"{broker.name} sandbox" if broker.sandbox else broker.name


def account_key(broker: Broker, account_id: str) -> str:
    """A sandbox, and each account at a broker, has its own orders and history."""
    return f"{label_of(broker)}:{account_id}"
