"""Fetches ahead what an analysis would, so that it can run offline later."""

from glassdesk.core.markets import US
from glassdesk.core.records import DAILY
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import market_of
from glassdesk.market.baskets.products import annual_report
from glassdesk.market.baskets.shareholders import fetch_forms
from glassdesk.market.view import MarketView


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
