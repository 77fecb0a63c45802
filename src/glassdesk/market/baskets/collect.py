"""Gathers a company's baskets and derives its SWOT."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime

from glassdesk.core.errors import InvalidRequest
from glassdesk.core.facts import Basket
from glassdesk.core.instruments import Instrument
from glassdesk.core.sourcing import Need
from glassdesk.market.baskets.company import profile
from glassdesk.market.baskets.financials import financials, financials_from
from glassdesk.market.baskets.macro import SERIES, macro
from glassdesk.market.baskets.news import news
from glassdesk.market.baskets.products import products
from glassdesk.market.baskets.sentiment import sentiment
from glassdesk.market.baskets.shareholders import shareholders
from glassdesk.market.baskets.swot import SwotPoint, derive_swot
from glassdesk.market.baskets.technicals import technicals
from glassdesk.market.baskets.valuation import valuation, valuation_from
from glassdesk.market.baskets.volatility import volatility
from glassdesk.market.resolve import resolution
from glassdesk.market.statements.reader import Statements
from glassdesk.market.view import MarketView

BASKETS: dict[str, Callable[[MarketView, str], Basket]] = {
    "financials": financials,
    "valuation": valuation,
    "volatility": volatility,
    "macro": macro,
    "news": news,
    "sentiment": sentiment,
    "technicals": technicals,
    "profile": profile,
    "shareholders": shareholders,
    "products": products,
}
STANDARD_BASKETS = ("financials", "valuation", "volatility", "macro", "news", "sentiment")

_NEEDS = {
    "financials": (Need.FINANCIALS, Need.PRICES),  # prices bring the splits
    "valuation": (Need.FINANCIALS, Need.PRICES),
    "volatility": (Need.PRICES,),
    "technicals": (Need.PRICES,),
    "news": (Need.NEWS,),
    "sentiment": (Need.NEWS, Need.SOCIAL),
    "profile": (Need.PROFILE,),
    "shareholders": (Need.HOLDERS,),
}
_INCOMPLETE = {
    Need.NEWS: "Some headlines may be missing.",
    Need.SOCIAL: "Some social posts may be missing.",
}
_FETCHES_AT_ONCE = 6


@dataclass(frozen=True)
class CompanyFacts:
    instrument: Instrument
    as_of: datetime
    metrics: dict[str, Basket]
    swot: dict[str, list[SwotPoint]]
    sources_available: list[str]
    sources_failed: list[str]  # baskets without a single value; their facts say why
    warnings: list[str]  # such as a source of headlines that failed, where another served


def facts_about(view: MarketView, company: str) -> CompanyFacts:
    """`company` is a symbol, a name or a sentence."""
    instrument, doubts = resolution(view, company)
    found = collect_facts(view, instrument)
    return replace(found, warnings=[*doubts, *found.warnings])


def collect_facts(
    view: MarketView, instrument: Instrument, baskets: Sequence[str] = STANDARD_BASKETS
) -> CompanyFacts:
    if unknown := [name for name in baskets if name not in BASKETS]:
        raise InvalidRequest(
            f"There is no basket {unknown[0][:40]!r}. Choose from {', '.join(BASKETS)}."
        )
    symbol = instrument.symbol
    view = view.fixed(instrument.market)
    _fetch_ahead(view, symbol, baskets)
    shared = _from_statements(view, symbol, baskets)
    metrics = {name: shared.get(name) or BASKETS[name](view, symbol) for name in baskets}
    available = [name for name, basket in metrics.items() if any(f.known for f in basket.values())]
    failed = [name for name in metrics if name not in available]
    swot = derive_swot(metrics)
    warnings = _gaps(view, symbol, available)
    return CompanyFacts(instrument, view.now(symbol), metrics, swot, available, failed, warnings)


def _gaps(view: MarketView, symbol: str, available: Sequence[str]) -> list[str]:
    """A basket without values gives the reasons itself."""
    needs = dict.fromkeys(need for name in available for need in _NEEDS.get(name, ()))
    return [
        f"{warning} {' '.join(reasons)}"
        for need, warning in _INCOMPLETE.items()
        if need in needs and (reasons := view.source_failures(symbol, need))
    ]


def _from_statements(view: MarketView, symbol: str, baskets: Sequence[str]) -> dict[str, Basket]:
    """Two baskets from one reading of the filings."""
    if "valuation" not in baskets:
        return {}
    statements = Statements(view, symbol)
    filed = financials_from(statements)
    return {"financials": filed, "valuation": valuation_from(view, symbol, statements, filed)}


def _fetch_ahead(view: MarketView, symbol: str, baskets: Sequence[str]) -> None:
    """Wait for the vendors side by side. A failure is reported by the read that meets it."""
    wanted = [(need, symbol) for name in baskets for need in _NEEDS.get(name, ())]
    if "macro" in baskets:
        wanted += [(Need.MACRO, series.id) for series in SERIES.values()]
    with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
        list(pool.map(lambda request: view.refresh(*request), dict.fromkeys(wanted)))
