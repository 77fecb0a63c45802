"""An order: what was asked for, and the states that it can pass through."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

from glassdesk.core.brokerages import BROKERAGES
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.secrets import redact
from glassdesk.core.symbols import canonical_symbol, market_of
from glassdesk.core.text import one_line
from glassdesk.trading.money import ZERO, read_number, read_positive

Side = Literal["buy", "sell"]
MAX_RATIONALE = 2000
_CLIENT_ID = re.compile(r"[!-~][ -~]{0,199}")


class Usual(StrEnum):
    """A tool's default broker, which the caller did not choose and BROKER overrides."""

    BROKER = "alpaca"


class Status(StrEnum):
    NEW = "new"
    PENDING_APPROVAL = "pending_approval"
    FILLED = "filled"
    REFUSED = "refused"  # by the guard or the market's rules
    REJECTED = "rejected"  # by a person
    EXPIRED = "expired"
    CANCELLED = "cancelled"  # by a reset of the account, or at a broker with nothing filled
    SENDING = "sending"
    UNKNOWN = "unknown"
    PARTIALLY_FILLED = "partially_filled"  # and the rest cancelled
    FAILED = "failed"  # the broker refused it, or never got it


_FROM_A_BROKER = {
    Status.FILLED,
    Status.PARTIALLY_FILLED,
    Status.CANCELLED,
    Status.FAILED,
    Status.UNKNOWN,
}
_DO_NOT_RESEND = (
    "This order may have traded. Do NOT send it again: it is being looked up, and get_orders "
    "will show how it ended."
)
_NEXT = {
    Status.SENDING: _FROM_A_BROKER,
    Status.UNKNOWN: _FROM_A_BROKER,
    Status.NEW: {Status.PENDING_APPROVAL, Status.FILLED, Status.REFUSED, Status.SENDING},
    Status.PENDING_APPROVAL: {
        Status.SENDING,
        Status.FILLED,
        Status.REFUSED,
        Status.REJECTED,
        Status.EXPIRED,
        Status.CANCELLED,
    },
}


@dataclass(frozen=True)
class OrderRequest:
    symbol: str
    side: Side
    amount: Decimal
    limit_price: Decimal | None = None
    client_order_id: str | None = None
    sentiment_score: float | None = None
    rationale: str = ""

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> "OrderRequest":
        """From a caller's own values, which may be anything."""
        order_type = _one_of(given.get("order_type", "market"), "order_type", ("market", "limit"))
        price = given.get("price")
        if order_type == "market" and price is not None and read_number(price, "price") < 0:
            raise InvalidRequest("price cannot be negative.", {"field": "price"})
        return cls(
            symbol=read_symbol(given.get("symbol")),
            side=read_side(given.get("side")),
            amount=read_positive(given.get("amount"), "amount"),
            limit_price=read_positive(price, "price") if order_type == "limit" else None,
            client_order_id=_client_id(given.get("client_order_id")),
            sentiment_score=read_sentiment(given.get("sentiment_score")),
            rationale=_rationale(given.get("rationale")),
        )

    def asks_the_same_as(self, other: "OrderRequest") -> bool:
        terms = ("symbol", "side", "amount", "limit_price")
        return all(getattr(self, term) == getattr(other, term) for term in terms)


@dataclass(frozen=True)
class Order:
    order_id: str
    request: OrderRequest
    caller: str
    mode: str
    venue: str
    created_at: datetime
    market_time: datetime
    status: Status = Status.NEW
    expires_at: datetime | None = None
    filled_amount: Decimal = ZERO
    fill_price: Decimal | None = None
    fees: Decimal = ZERO
    details: Mapping[str, Any] = field(default_factory=dict)

    def moved_to(self, status: Status, **changes: Any) -> "Order":
        if status not in _NEXT.get(self.status, ()):
            raise RuntimeError(f"Order {self.order_id} cannot go from {self.status} to {status}")
        return replace(self, status=status, **changes)

    def described(self) -> dict[str, Any]:
        """As callers and listings see it. It holds no token."""
        request = self.request
        zone = market_of(request.symbol).zone
        described = {
            "order_id": self.order_id,
            "status": self.status,
            "symbol": request.symbol,
            "side": request.side,
            "amount": request.amount,
            "order_type": "market" if request.limit_price is None else "limit",
            "limit_price": request.limit_price,
            "filled_amount": self.filled_amount,
            "fill_price": self.fill_price,
            "fees": self.fees,
            "mode": self.mode,
            "venue": self.venue,
            "client_order_id": request.client_order_id,
            "rationale": request.rationale,
            "time": self.market_time.astimezone(zone).isoformat(timespec="seconds"),
            **self.details,
        }
        if self.mode == "live":
            described["fees"] = None  # brokers charge them later
        if self.status in (Status.SENDING, Status.UNKNOWN):
            described["note"] = _DO_NOT_RESEND
        if self.expires_at:
            described |= {"request_id": self.order_id, "expires_at": self.expires_at}
        return described


def read_symbol(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidRequest("symbol must be text, such as AAPL.", {"field": "symbol"})
    return canonical_symbol(redact(value))


def read_side(value: object) -> Side:
    return "buy" if _one_of(value, "side", ("buy", "sell")) == "buy" else "sell"


def read_brokerage(value: object) -> str:
    return _one_of(value, "exchange", BROKERAGES)


def read_sentiment(value: object) -> float | None:
    if value is None:
        return None
    score = read_number(value, "sentiment_score")
    if not -1 <= score <= 1:
        raise InvalidRequest("sentiment_score must be from -1 to 1.", {"field": "sentiment_score"})
    return float(score)


def _one_of(value: object, name: str, choices: tuple[str, ...]) -> str:
    chosen = value.strip().lower() if isinstance(value, str) else None
    if chosen not in choices:
        raise InvalidRequest(f"{name} must be one of: {', '.join(choices)}.", {"field": name})
    return chosen


def _rationale(value: object) -> str:
    if not isinstance(value, str | None):
        raise InvalidRequest("rationale must be text.", {"field": "rationale"})
    return one_line(redact(value or ""), MAX_RATIONALE)  # masked first, or half a key could stay


def _client_id(value: object) -> str | None:
    if value is None or value == "":
        return None
    if not (isinstance(value, str) and _CLIENT_ID.fullmatch(value)):
        raise InvalidRequest(
            "client_order_id must be text of up to 200 ASCII characters.",
            {"field": "client_order_id"},
        )
    if redact(value) != value:
        raise InvalidRequest("client_order_id must not hold a key.", {"field": "client_order_id"})
    return value
