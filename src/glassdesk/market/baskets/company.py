"""What a company is, and what it has filed lately."""

from dataclasses import replace
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import COUNT, LIST, TEXT, Basket, Fact
from glassdesk.core.markets import US
from glassdesk.core.symbols import market_of
from glassdesk.market.baskets.products import annual_report
from glassdesk.market.baskets.snapshots import all_missing, facts_from, known_facts_from
from glassdesk.market.known import KnownFiling
from glassdesk.market.view import MarketView

_PROFILE_UNITS = {
    **dict.fromkeys(("description", "sector", "industry", "country"), TEXT),
    "employees": COUNT,
}

MOST_FILINGS = 8
FORMS = {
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
        found = facts_from(view.profile(symbol), _PROFILE_UNITS)
    except MarketDataError as error:
        found = all_missing(_PROFILE_UNITS, error.message)
    if not found["description"].known and market_of(symbol) is US:
        found |= _filed_description(view, symbol)
    if not found["industry"].known and (industry := view.instrument(symbol).industry):
        note = "Today's classification: listings carry no date."
        found["industry"] = Fact(industry, TEXT, source="company listing", note=note)
    return found | {"recent_filings": _recent_filings(view, symbol)}


def _filed_description(view: MarketView, symbol: str) -> Basket:
    report, _ = annual_report(view, symbol)
    found = known_facts_from(report, {"description": TEXT}) if report else {}
    return {name: replace(fact, note="From the company's 10-K.") for name, fact in found.items()}


def _recent_filings(view: MarketView, symbol: str) -> Fact:
    try:
        filings = view.filings(symbol, FORMS, MOST_FILINGS)
    except MarketDataError as error:
        return Fact.missing(LIST, error.message)
    newest = filings[0]
    entries = [filing_entry(filing) for filing in filings]
    return Fact(entries, LIST, newest.filed, newest.known_at, newest.source)


def filing_entry(filing: KnownFiling) -> dict[str, Any]:
    numbers = [number.strip() for number in filing.items.split(",")]
    items = [_ITEMS.get(n, f"item {n}") for n in numbers if n and n != _EXHIBITS]
    description = FORMS[filing.form] + (f": {'; '.join(items)}" if items else "")
    return {
        "form": filing.form,
        "filed": filing.filed.isoformat(),
        "period_end": filing.period_end and filing.period_end.isoformat(),
        "description": description,
        "accession": filing.accession,
    }
