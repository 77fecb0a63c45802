"""Records as the view returns them: each with its source and the time it became known."""

from datetime import date, datetime
from typing import Any, NamedTuple

DEMO_SOURCE = "fictional demo market"


class KnownFact(NamedTuple):
    tag: str
    unit: str
    start: date | None  # None for a balance
    end: date
    value: float
    accession: str
    form: str
    filed: date
    known_at: datetime
    source: str


class KnownFiling(NamedTuple):
    accession: str
    form: str
    filed: date
    period_end: date | None
    items: str
    document: str
    known_at: datetime
    source: str


class KnownObservation(NamedTuple):
    period: date
    value: float
    known_at: datetime
    source: str
    possibly_revised: bool  # no vintage: the date is a safe guess and the value may be a later one


class KnownArticle(NamedTuple):
    title: str
    summary: str
    publisher: str
    url: str
    known_at: datetime
    source: str


class KnownIndexList(NamedTuple):
    since: date
    members: tuple[str, ...]
    source: str


class KnownSnapshot(NamedTuple):
    payload: dict[str, Any]
    known_at: datetime
    source: str
