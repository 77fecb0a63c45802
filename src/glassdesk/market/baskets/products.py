"""What a company sells, where, and the risks that it names.

A "products" snapshot, like an annual report's, may have a `period_end` (ISO 8601) and:
- products, segments, regions: [{name, revenue or revenue_ttm, currency, revenue_share,
  revenue_growth}], largest first. Shares and growth are fractions.
- largest_product_share.
"""

import re
from dataclasses import replace

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import LIST, RATIO, TEXT, Basket
from glassdesk.core.markets import US
from glassdesk.core.records import ANNUAL_REPORT, PRODUCTS
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import market_of
from glassdesk.market.baskets.snapshots import all_missing, facts_from, known_facts_from
from glassdesk.market.known import KnownSnapshot
from glassdesk.market.view import MarketView

REPORT_LIFE_DAYS = 730  # a report serves until the one after the next is due
MOST_RISKS = 10
_UNITS = {"products": LIST, "largest_product_share": RATIO}
_FURTHER_UNITS = {
    **dict.fromkeys(("segments", "regions", "product_descriptions", "risk_factors"), LIST),
    **dict.fromkeys(("segment_note", "competition"), TEXT),
}
_BEARS_ON_PRODUCTS = re.compile(
    r"compet|depend|suppl[iy]|manufactur|customer|demand|export|tariff|restrictions on"
    r"|disputes|concentrat|limited number|significant (?:amount|part|portion)|outside of the u",
    re.IGNORECASE,
)
_ON_REPUTATION = re.compile(r"sustainability|social and governance|\bESG\b")


def products(view: MarketView, symbol: str) -> Basket:
    failure = view.refresh(Need.PRODUCTS, symbol)
    found = view.snapshot(symbol, PRODUCTS)
    if found is None and market_of(symbol) is US:
        found, failure = annual_report(view, symbol)
    if found is None:
        cause = failure or "No source has any from before then."
        day = view.now(symbol).date()
        return all_missing(_UNITS, f"No product data for {symbol} as of {day}. {cause}")
    basket = facts_from(found, _UNITS) | known_facts_from(found, _FURTHER_UNITS)
    if risks := basket.get("risk_factors"):
        ranked = sorted(risks.value, key=_weight, reverse=True)
        note = "The company's own headings; those on products, supply and customers come first."
        basket["risk_factors"] = replace(risks, value=ranked[:MOST_RISKS], note=note)
    return basket


def annual_report(view: MarketView, symbol: str) -> tuple[KnownSnapshot | None, str | None]:
    """The newest 10-K filed by the clock that can be had, or why there is none."""
    stored = _newest_stored(view, symbol)
    advice = "A 10-K can be added with `glassdesk data import`."
    try:
        (filing,) = view.filings(symbol, ["10-K"], 1)
    except MarketDataError as error:
        return stored, f"No 10-K is listed. {error.message.partition('. ')[2]}"
    if stored and stored.known_at >= filing.known_at:
        return stored, None
    if (view.now(symbol) - filing.known_at).days >= REPORT_LIFE_DAYS:
        return stored, f"The newest 10-K listed is of {filing.filed}, too old. {advice}"
    failure = view.fetch_document(symbol, filing)
    reason = f"The 10-K filed on {filing.filed} is not stored. {failure or advice}"
    return _newest_stored(view, symbol), reason


def _newest_stored(view: MarketView, symbol: str) -> KnownSnapshot | None:
    reports = view.documents(symbol, ANNUAL_REPORT, REPORT_LIFE_DAYS)
    return max(reports, key=lambda one: one.payload.get("period_end", ""), default=None)


def _weight(heading: str) -> int:
    if _ON_REPUTATION.search(heading):  # it names customers and suppliers only in passing
        return 0
    return len({word.lower() for word in _BEARS_ON_PRODUCTS.findall(heading)})
