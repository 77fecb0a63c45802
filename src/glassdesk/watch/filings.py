"""Filings that have become known since a verdict, or since a company was first watched."""

from datetime import datetime

from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import CRYPTO, US
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import is_index, market_of
from glassdesk.market.baskets.company import FORMS, filing_entry
from glassdesk.market.baskets.financials import financials
from glassdesk.market.view import MarketView
from glassdesk.watch.findings import Findings

MOST_FILINGS = 50
_IN_EVERY_REPORT = ("equity", "net_income_ttm", "revenue_ttm")


def look_for_filings(
    view: MarketView, symbol: str, since: datetime, found: Findings, *, offline: bool
) -> None:
    """Where there is no list of filings, newer statements show that a report has come."""
    market = market_of(symbol)
    if market is CRYPTO or is_index(symbol) or symbol in market.benchmarks:
        return
    try:
        filings = view.filings(symbol, FORMS, MOST_FILINGS)
    except MarketDataError as error:
        if reason := _look_for_statements(view, symbol, since, found):
            found.gap("no_filings", reason=error.message if market is US else reason)
            return
        found.note("statements_only")
        need = Need.FINANCIALS
    else:
        need = Need.FILINGS
        found.events += [
            filing_entry(filing)
            | {"key": f"filing/{filing.accession}", "kind": "filing", "day": filing.filed}
            | {"known_at": filing.known_at, "source": filing.source}
            for filing in reversed(filings)
            if filing.known_at > since
        ]
    if view.fictional:
        return
    if offline and view.clock.pinned:
        found.note("stored_filings")
    elif failure := view.refresh(need, symbol):
        found.gap("stale_filings", reason=failure)


def _look_for_statements(
    view: MarketView, symbol: str, since: datetime, found: Findings
) -> str | None:
    """Returns why there are none at all."""
    basket = financials(view, symbol)
    fact = next((basket[name] for name in _IN_EVERY_REPORT if basket[name].known), None)
    if fact is None or fact.known_at is None:
        return basket[_IN_EVERY_REPORT[0]].reason or f"No financial statements for {symbol}."
    if fact.known_at > since:
        found.events.append(
            {"key": f"statements/{fact.period_end}", "kind": "statements"}
            | {"period_end": fact.period_end, "day": fact.known_at.date()}
            | {"known_at": fact.known_at, "source": fact.source}
        )
    return None
