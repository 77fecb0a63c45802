"""Facts from a snapshot's payload."""

from collections.abc import Mapping
from datetime import date

from glassdesk.core.facts import Basket, Fact
from glassdesk.core.text import one_line
from glassdesk.market.known import KnownSnapshot


def facts_from(snapshot: KnownSnapshot, units: Mapping[str, str]) -> Basket:
    stated = snapshot.payload.get("period_end")
    period_end = date.fromisoformat(stated) if stated else snapshot.known_at.date()

    def fact(name: str, unit: str) -> Fact:
        value = snapshot.payload.get(name)
        if value in (None, "", []):
            return Fact.missing(unit, f"{snapshot.source} gives no {name.replace('_', ' ')}.")
        value = one_line(value, 1500) if isinstance(value, str) else value
        return Fact(value, unit, period_end, snapshot.known_at, snapshot.source)

    return {name: fact(name, unit) for name, unit in units.items()}


def known_facts_from(snapshot: KnownSnapshot, units: Mapping[str, str]) -> Basket:
    """For what only some sources give, and whose absence says nothing."""
    return {name: fact for name, fact in facts_from(snapshot, units).items() if fact.known}


def all_missing(units: Mapping[str, str], reason: str) -> Basket:
    return {name: Fact.missing(unit, reason) for name, unit in units.items()}
