"""What the OrderDesk needs from a broker. Symbols are canonical and amounts are US dollars."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal, Protocol

from glassdesk.core.errors import GlassdeskError


class BrokerError(GlassdeskError):
    """A call failed. From `place`, it says nothing about whether the order exists."""

    code = "execution_error"


class NotSent(BrokerError):
    """Certain: the broker holds no such order. It refused it, or it was never transmitted."""


class NotConfigured(NotSent):
    code = "brokerage_not_configured"


class LoginExpired(NotSent):
    code = "broker_login_required"


class Throttled(NotSent):
    code = "rate_limited"


@dataclass(frozen=True)
class Capabilities:
    fractional_market: bool
    fractional_limit: bool
    ioc_market: bool
    ioc_limit: bool
    has_clock: bool
    has_sandbox: bool
    finds_by_client_id: bool  # otherwise a lost order is recognised by its terms and time


@dataclass(frozen=True)
class Holding:
    amount: Decimal  # negative for a short position that was opened elsewhere
    average_cost: Decimal | None = None
    price: Decimal | None = None  # the broker's own mark


@dataclass(frozen=True)
class BrokerAccount:
    account_id: str
    equity: Decimal
    cash: Decimal  # without margin
    holdings: Mapping[str, Holding]  # stocks and funds; anything else counts in equity only
    blocked: str | None = None  # why the broker will take no orders


@dataclass(frozen=True)
class Ticket:
    """An order as it was recorded before it was sent."""

    client_id: str  # 20 letters and digits, which every broker's own id can be made from
    symbol: str
    side: Literal["buy", "sell"]
    amount: Decimal
    limit_price: Decimal | None
    recorded_at: datetime


@dataclass(frozen=True)
class Report:
    """An order as the broker has it. An acknowledgement, or an unknown status, is `working`."""

    broker_id: str
    state: Literal["working", "filled", "cancelled", "rejected"]  # a cancelled one may hold fills
    filled_amount: Decimal = Decimal(0)
    fill_price: Decimal | None = None
    reason: str | None = None


class Broker(Protocol):
    """Every method blocks, times out, and raises BrokerError when it fails."""

    @property
    def name(self) -> str: ...

    @property
    def sandbox(self) -> bool: ...

    @property
    def capabilities(self) -> Capabilities: ...

    def account(self) -> BrokerAccount: ...

    def market_open(self, symbol: str) -> bool | None:
        """None if this broker has no clock."""

    def net_transfers(self, since: datetime) -> Decimal | None:
        """Deposits less withdrawals since then. None if this broker does not report them."""

    def place(self, ticket: Ticket) -> Report:
        """Transmits at most once and never retries. IOC where it can, or else a day order."""

    def look_up(
        self, ticket: Ticket, broker_id: str | None, taken: Collection[str] = ()
    ) -> Report | None:
        """None only if the broker answered in full and has no such order.

        `taken` are the broker's ids of our other orders, which a match by terms must skip.
        """

    def cancel(self, ticket: Ticket, broker_id: str) -> None:
        """Asks for it. Only `look_up` shows whether it happened."""
