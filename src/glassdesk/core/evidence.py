"""A fact as a run's roles see it: numbered, so that reports can cite it."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any


@dataclass(frozen=True)
class Evidence:
    """`value` is a number, text (a headline, a description, a tool's answer) or None."""

    id: str  # "E12"
    name: str  # "financials.revenue_ttm"
    value: Any
    unit: str
    period_end: date | None = None
    known_at: datetime | None = None
    source: str | None = None
    reason: str | None = None
    note: str | None = None
