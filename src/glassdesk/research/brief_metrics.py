"""A brief's figures one by one, each with the time at which it is published."""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.market.statements.concepts import NET_INCOME
from glassdesk.market.statements.periods import YEAR, length
from glassdesk.market.view import MarketView
from glassdesk.store.journal import Entry

FILED_BASKET = "financials"
_FORM = re.compile(r"(\S+) (?:filed|of) \d{4}-")  # a source names its newest filing first
_DRIFT = timedelta(days=10)  # a year of 52 or 53 weeks ends near its date, not on it


def schedule(baskets: Iterable[Entry], delay: timedelta) -> list[dict[str, Any]]:
    """It follows from the journal alone, so every process publishes the same list."""
    published: list[dict[str, Any]] = []
    for entry in baskets:
        for metric in _figures(entry.step, entry.payload):
            earliest: datetime = (
                published[-1]["timestamp"] + delay if published else entry.recorded_at
            )
            published.append(metric | {"timestamp": max(entry.recorded_at, earliest)})
    return published


def last_year_end(view: MarketView, symbol: str) -> date | None:
    try:
        rows = view.filing_facts(symbol, NET_INCOME.tags, timedelta(days=3 * 366))
    except MarketDataError:
        return None
    # Some companies give a trailing year in their quarterly reports too.
    years = (row for row in rows if length(row) in YEAR and not row.form.startswith("10-Q"))
    return max((row.end for row in years if row.end <= row.filed), default=None)


def fiscal_year(day: date, year_end: date) -> int:
    """Named after the calendar year in which it ends, or nearly ends."""
    years_on = math.ceil((day - _DRIFT - year_end).days / 365.25)
    return (year_end - _DRIFT).year + years_on


def _figures(basket: str, gathered: dict[str, Any]) -> Iterator[dict[str, Any]]:
    year_end = gathered.get("year_end")
    for name, fact in gathered["metrics"].items():
        if fact["value"] is None or isinstance(fact["value"], list):
            continue
        end = fact["period_end"]
        form = _FORM.search(fact["source"] or "") if basket == FILED_BASKET else None
        year = None
        if end and year_end:
            year = fiscal_year(date.fromisoformat(end), date.fromisoformat(year_end))
        yield {
            "source": basket,
            "metric": name,
            "value": fact["value"],
            "unit": fact["unit"],
            "end_date": end,
            "fiscal_year": year,
            "form": form[1] if form else None,
            "known_at": fact["known_at"],
            "origin": fact["source"],
        }
