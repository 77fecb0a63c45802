"""A tool's answer as evidence, and the values inside it."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from glassdesk.agents.figures.periods import days_in
from glassdesk.agents.figures.vocabulary import name_as_words
from glassdesk.core.evidence import Evidence

JSON = "json"  # the unit of evidence whose value is a tool's whole answer
MAX_DEPTH = 16
SHORT_LIST = 4

_NUMERIC = re.compile(r"-?(?:0|[1-9][0-9]{0,20})(?:\.[0-9]{1,20})?")
_NO_QUANTITY = re.compile(
    r"(?:^| )(?:id|cik|sic|code|symbol|ticker|url|link|year|date|time|timestamp|at|accession|zip"
    r"|phone|source|unit|currency|period end|page|limit|offset|version)\Z"
)
_WRAPPERS = frozenset("value data result results raw metrics parts text content".split())


def evidence_from_answer(
    id: str, name: str, data: Any, *, source: str | None = None, known_at: datetime | None = None
) -> Evidence:
    """`data` is kept as it is, so the evidence can be journalled and checked again on replay.

    Pass a successful answer only: an error that repeats the model's arguments is no source.
    """
    return Evidence(id, name, data, JSON, known_at=known_at, source=source)


class Place(NamedTuple):
    """Where a value sits in an answer."""

    key: str  # its name, as words
    parent: str = ""
    unit: str | None = None
    currency: str | None = None
    row: str = ""  # the short texts beside it in a list's row, such as a holder's name
    day: tuple[int, int] | None = None
    in_series: bool = False  # one of many alike, so that some value is near any guess


def leaves(value: Any, place: Place, depth: int = 0) -> Iterator[tuple[Place, float | str]]:
    if depth > MAX_DEPTH or isinstance(value, bool):
        return
    if isinstance(value, int | float):
        yield place, value
    elif isinstance(value, str):
        parsed = _parsed(value)
        yield from [(place, value)] if parsed is None else leaves(parsed, place, depth + 1)
    elif isinstance(value, Mapping):
        yield from _fields(value, place, depth + 1)
    elif isinstance(value, list | tuple):
        long = len(value) > SHORT_LIST
        newest = _newest(value)
        for index, item in enumerate(value):
            inner = place._replace(in_series=place.in_series or (long and index != newest))
            yield from leaves(item, in_row(item, inner), depth + 1)


def _fields(
    fields: Mapping[Any, Any], place: Place, depth: int
) -> Iterator[tuple[Place, float | str]]:
    unit, currency = fields.get("unit"), fields.get("currency")
    if isinstance(currency, str):
        place = place._replace(currency=currency.upper())
    for name, value in fields.items():
        key = name_as_words(str(name)[:80])
        if _NO_QUANTITY.search(key) and not isinstance(value, Mapping | list):
            continue
        if key in _WRAPPERS:
            inner = place._replace(unit=unit if key == "value" and isinstance(unit, str) else None)
        elif key[:1].isdigit() and (days := days_in(key)):  # a series keyed by date
            inner = place._replace(day=days.pop(), in_series=len(fields) > SHORT_LIST)
        else:
            inner = Place(
                key, place.key, None, place.currency, place.row, place.day, place.in_series
            )
        yield from leaves(value, inner, depth)


def _texts(item: Any) -> list[str]:
    values = item.values() if isinstance(item, Mapping) else item if isinstance(item, list) else ()
    return [text.lower() for text in values if isinstance(text, str) and len(text) <= 80]


def in_row(item: Any, place: Place) -> Place:
    row = " ".join(_texts(item)[:8])
    return place._replace(row=row, day=min(days_in(row), default=place.day)) if row else place


def _newest(items: "list[Any] | tuple[Any, ...]") -> int | None:
    """The row that a report quotes without a date. Rows of names, not dates, have none."""
    if not items:
        return None
    first, last = ([text for text in _texts(items[i]) if days_in(text)] for i in (0, -1))
    if first == last and _texts(items[0]):
        return None
    return 0 if first > last else len(items) - 1


def _parsed(text: str) -> Any:
    """Outside servers often send numbers, and whole documents, as strings."""
    if _NUMERIC.fullmatch(text):
        return float(text)
    if text.lstrip().startswith(("{", "[")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    return None
