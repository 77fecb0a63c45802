"""Figures with their origin. A missing figure stays missing and says why."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

# Units other than money. Money is a currency code ("USD"), or "USD/share" for prices and EPS.
RATIO = "ratio"  # a fraction, shown as a percentage: 0.243 is 24.3%
MULTIPLE = "multiple"  # P/E, beta, debt to equity
POINTS = "points"  # index levels and oscillators: VIX, RSI
SCORE = "score"  # -1 to 1
SHARES = "shares"
COUNT = "count"
TEXT = "text"
LIST = "list"


def per_share(currency: str) -> str:
    return f"{currency}/share"


@dataclass(frozen=True)
class Fact:
    value: Any
    unit: str
    period_end: date | None = None
    known_at: datetime | None = None
    source: str | None = None
    reason: str | None = None  # why the value is missing
    note: str | None = None  # how it was derived, or why to be careful with it
    parts: Mapping[str, Any] = field(default_factory=dict)  # components and sample sizes

    @classmethod
    def missing(cls, unit: str, reason: str) -> "Fact":
        return cls(None, unit, reason=reason)

    @property
    def known(self) -> bool:
        return self.value is not None


Basket = dict[str, Fact]
