"""What a company is, who owns it and what it sells."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import COUNT, LIST, RATIO, TEXT, Basket, Fact
from glassdesk.core.records import HOLDERS, PRODUCTS
from glassdesk.core.symbols import market_of
from glassdesk.core.text import one_line
from glassdesk.market.known import KnownFiling, KnownSnapshot
from glassdesk.market.view import MarketView

# Snapshot kinds. A payload has the names below, and may have a `period_end` (ISO 8601).
# top_holders: [{name, shares, ownership, share_change}]; the last two are fractions.
_HOLDER_UNITS = {"top_holders": LIST, "institutional_ownership": RATIO, "insider_ownership": RATIO}
# products: [{name, revenue_ttm, revenue_share, revenue_growth}]
_PRODUCT_UNITS = {"products": LIST, "largest_product_share": RATIO}
_PROFILE_UNITS = {
    **dict.fromkeys(("description", "sector", "industry", "country"), TEXT),
    "employees": COUNT,
}

MOST_FILINGS = 8
_FORMS = {
    "10-K": "Annual report",
    "10-K/A": "Amended annual report",
    "10-Q": "Quarterly report",
    "10-Q/A": "Amended quarterly report",
    "8-K": "Current report",
    "8-K/A": "Amended current report",
    "20-F": "Annual report of a foreign issuer",
    "40-F": "Annual report of a Canadian issuer",
}
_EXHIBITS = "9.01"
_ITEMS = {
    "1.01": "material agreement signed",
    "1.02": "material agreement ended",
    "1.03": "bankruptcy or receivership",
    "1.04": "mine safety",
    "1.05": "cybersecurity incident",
    "2.01": "acquisition or disposal completed",
    "2.02": "results announced",
    "2.03": "new debt or obligation",
    "2.04": "debt accelerated",
    "2.05": "restructuring costs",
    "2.06": "impairment",
    "3.01": "delisting notice or transfer of listing",
    "3.02": "unregistered sale of shares",
    "3.03": "holders' rights changed",
    "4.01": "auditor changed",
    "4.02": "earlier statements no longer reliable",
    "5.01": "change of control",
    "5.02": "change of directors or officers, or of their pay",
    "5.03": "bylaws or fiscal year changed",
    "5.04": "trading in employee plans suspended",
    "5.05": "code of ethics changed or waived",
    "5.06": "shell status changed",
    "5.07": "shareholder vote",
    "5.08": "shareholders' nominations of directors",
    "7.01": "Regulation FD disclosure",
    "8.01": "other events",
}


def profile(view: MarketView, symbol: str) -> Basket:
    try:
        found = _from_snapshot(view.profile(symbol), _PROFILE_UNITS, symbol)
    except MarketDataError as error:
        found = {name: Fact.missing(unit, error.message) for name, unit in _PROFILE_UNITS.items()}
    if not found["industry"].known and (industry := view.instrument(symbol).industry):
        note = "Today's classification: listings carry no date."
        found["industry"] = Fact(industry, TEXT, source="company listing", note=note)
    return found | {"recent_filings": _recent_filings(view, symbol)}


def shareholders(view: MarketView, symbol: str) -> Basket:
    return _stored(view, symbol, HOLDERS, _HOLDER_UNITS)


def products(view: MarketView, symbol: str) -> Basket:
    return _stored(view, symbol, PRODUCTS, _PRODUCT_UNITS)


def _stored(view: MarketView, symbol: str, kind: str, units: Mapping[str, str]) -> Basket:
    if snapshot := view.snapshot(symbol, kind):
        return _from_snapshot(snapshot, units, symbol)
    reason = f"No source of {kind} is connected yet."
    return {name: Fact.missing(unit, reason) for name, unit in units.items()}


def _from_snapshot(snapshot: KnownSnapshot, units: Mapping[str, str], symbol: str) -> Basket:
    known_at = snapshot.known_at.astimezone(market_of(symbol).zone)
    stated = snapshot.payload.get("period_end")
    period_end = date.fromisoformat(stated) if stated else known_at.date()

    def fact(name: str, unit: str) -> Fact:
        value = snapshot.payload.get(name)
        if value in (None, "", []):
            return Fact.missing(unit, f"{snapshot.source} gives no {name.replace('_', ' ')}.")
        value = one_line(value, 1500) if isinstance(value, str) else value
        return Fact(value, unit, period_end, known_at, snapshot.source)

    return {name: fact(name, unit) for name, unit in units.items()}


def _recent_filings(view: MarketView, symbol: str) -> Fact:
    try:
        filings = view.filings(symbol, _FORMS, MOST_FILINGS)
    except MarketDataError as error:
        return Fact.missing(LIST, error.message)
    newest = filings[0]
    entries = [_filing_entry(filing) for filing in filings]
    return Fact(entries, LIST, newest.filed, newest.known_at, newest.source)


def _filing_entry(filing: KnownFiling) -> dict[str, Any]:
    numbers = [number.strip() for number in filing.items.split(",")]
    items = [_ITEMS.get(n, f"item {n}") for n in numbers if n and n != _EXHIBITS]
    description = _FORMS[filing.form] + (f": {'; '.join(items)}" if items else "")
    return {
        "form": filing.form,
        "filed": filing.filed.isoformat(),
        "period_end": filing.period_end and filing.period_end.isoformat(),
        "description": description,
        "accession": filing.accession,
    }
