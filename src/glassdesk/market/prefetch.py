"""Fetches ahead what an analysis would, so that it can run offline later."""

from typing import Any

from glassdesk.core.markets import US
from glassdesk.core.records import DAILY
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import market_of
from glassdesk.market.baskets.products import annual_report
from glassdesk.market.baskets.shareholders import fetch_forms
from glassdesk.market.inventory import take_inventory
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store

# What is fetched for a company, and the kinds of holding that each request fills.
FETCHED = {
    Need.PRICES: ("prices", "splits", "dividends"),
    Need.QUOTE: ("quotes",),
    Need.PROFILE: ("profiles",),
    Need.FINANCIALS: ("financial facts",),
    Need.FILINGS: ("filings",),
    Need.HOLDERS: ("holders", "insider filings"),
    Need.PRODUCTS: ("products", "annual reports"),
    Need.NEWS: ("headlines",),
}


def prefetch(view: MarketView, need: Need, symbol: str, timeframe: str = DAILY) -> str | None:
    """Returns why all or part of it failed."""
    is_american = market_of(symbol) is US
    if need is Need.PRODUCTS and is_american:
        report, absence = annual_report(view, symbol)
        return None if report else absence
    failure = view.refresh(need, symbol, timeframe if need is Need.PRICES else DAILY)
    if need is Need.HOLDERS and is_american:
        _, without_forms = fetch_forms(view, symbol)
        return failure or without_forms
    if need is Need.NEWS:
        return failure or " ".join(view.source_failures(symbol, need)) or None
    return failure


def prefetch_and_count(
    store: Store, view: MarketView, need: Need, symbol: str, timeframe: str
) -> dict[str, Any]:
    """For the operator only, since it counts rows of any date."""

    def stored() -> int:
        holdings = take_inventory(store, symbol).holdings
        return sum(holding.rows for holding in holdings if holding.kind in FETCHED[need])

    before = stored()
    failure = prefetch(view, need, symbol, timeframe)
    after = stored()
    if not after:
        failure = failure or "No source has this."
    return {
        "symbol": symbol,
        "need": need,
        "added": after - before,
        "stored": after,
        "failure": failure,
    }
