"""A number together with the filed rows that it came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from glassdesk.core.facts import Fact
from glassdesk.core.records import UNDATED_STATEMENTS
from glassdesk.market.known import DEMO_SOURCE, KnownFact


class Unavailable(Exception):
    """A figure cannot be had. The message is the reason that its reader sees."""


@dataclass(frozen=True)
class Figure:
    value: float
    end: date
    rows: tuple[KnownFact, ...]
    note: str = ""

    @classmethod
    def filed(cls, row: KnownFact, note: str = "") -> "Figure":
        return cls(row.value, row.end, (row,), note)

    @property
    def known_at(self) -> datetime:
        return max(row.known_at for row in self.rows)

    @property
    def source(self) -> str:
        filings = sorted({(row.filed, _origin(row)) for row in self.rows}, reverse=True)
        return ", ".join(origin for _, origin in filings)

    def fact(self, unit: str, **parts: Any) -> Fact:
        # Whole amounts stay whole in JSON: 400366000000, not 400366000000.0.
        large = abs(self.value) >= 1e5
        value = round(self.value) if large else round(self.value, 6)
        return Fact(value, unit, self.end, self.known_at, self.source, None, self.note, parts)


def _origin(row: KnownFact) -> str:
    if row.form == UNDATED_STATEMENTS:
        return f"{row.source} fetched {row.filed} (not replayable)"
    if row.tag.startswith("cas:"):
        return f"{row.form} of {row.filed} via {row.source}"
    return f"{'fictional ' if row.source == DEMO_SOURCE else ''}{row.form} filed {row.filed}"


def derived(value: float, note: str, *inputs: Figure) -> Figure:
    """It has the period of its first input."""
    return Figure(value, inputs[0].end, tuple(row for each in inputs for row in each.rows), note)


def total(figures: Iterable[Figure], note: str) -> Figure:
    terms = list(figures)
    return derived(sum(term.value for term in terms), note, *terms)


def positive(figure: Figure, name: str) -> Figure:
    """For a denominator: a ratio to a loss or a deficit has no meaning."""
    if figure.value <= 0:
        sign = "negative" if figure.value else "zero"
        raise Unavailable(f"Not meaningful: {name} is {sign}.")
    return figure


def optional(get: Callable[[], Figure]) -> Figure | None:
    try:
        return get()
    except Unavailable:
        return None
