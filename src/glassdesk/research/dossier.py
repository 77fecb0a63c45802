"""Everything that a run knows about its company, gathered by code before any model is called."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from glassdesk.core.errors import MarketDataError
from glassdesk.core.evidence import Evidence
from glassdesk.core.facts import COUNT, LIST, TEXT, Fact
from glassdesk.core.instruments import Instrument
from glassdesk.core.text import one_line
from glassdesk.market.baskets.collect import BASKETS, collect_facts
from glassdesk.market.view import MarketView

# Longer than any exchange holiday. An older price is history, and no trade can be planned on it.
MAX_PRICE_AGE_DAYS = 14
_BASKET_ORDER = (
    *("profile", "valuation", "financials", "technicals", "volatility"),
    *("sentiment", "macro", "news", "shareholders", "products"),
)
# A list becomes one item for each entry, so that a report can cite the entry it means.
_ENTRY_NAMES = {
    "news.articles": "news.headline",
    "profile.recent_filings": "profile.filing",
    "shareholders.top_holders": "shareholders.holder",
    "shareholders.insider_trades": "shareholders.insider_trade",
    "shareholders.fund_positions": "shareholders.fund_position",
    "products.products": "products.product",
    "products.segments": "products.segment",
    "products.regions": "products.region",
    "products.product_descriptions": "products.description",
    "products.risk_factors": "products.risk_factor",
}


@dataclass(frozen=True)
class Dossier:
    instrument: Instrument
    as_of: datetime
    evidence: tuple[Evidence, ...]
    price: float | None
    no_price_reason: str | None = None
    bank: bool = False
    warnings: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, payload: Mapping[str, Any]) -> "Dossier":
        return _READER.validate_python(payload)

    def with_evidence(self, items: Iterable[Evidence]) -> "Dossier":
        """The items are numbered on from its own."""
        return replace(self, evidence=(*self.evidence, *_numbered(items, len(self.evidence) + 1)))

    def select(self, names: Sequence[str]) -> list[Evidence]:
        """The items of the named baskets, or with the named names."""
        return [
            item
            for item in self.evidence
            if item.name in names or item.name.partition(".")[0] in names
        ]

    def metric(self, name: str) -> Evidence | None:
        """A known number, by its full name or the part after the basket."""
        return self._numbers.get(name.strip().lower())

    @property
    def has_company_data(self) -> bool:
        return any(
            item.value is not None
            for item in self.evidence
            if not item.name.startswith(
                ("identity.", "macro.", "volatility.vix", "profile.industry")
            )
        )

    @cached_property
    def _numbers(self) -> dict[str, Evidence]:
        numbers = [item for item in self.evidence if isinstance(item.value, int | float)]
        short = {item.name.partition(".")[2]: item for item in reversed(numbers)}
        return short | {item.name: item for item in numbers}


_READER = TypeAdapter(Dossier)


def gather(view: MarketView, instrument: Instrument) -> Dossier:
    names = [*_BASKET_ORDER, *(name for name in BASKETS if name not in _BASKET_ORDER)]
    facts = collect_facts(view, instrument, names)
    price, no_price_reason = _current_price(view, instrument.symbol)
    instrument = view.instrument(instrument.symbol)  # a fetch may have brought its name
    items = [
        *_identity(instrument),
        *(
            item
            for basket in names
            for name, fact in facts.metrics[basket].items()
            for item in _items(f"{basket}.{name}", fact)
        ),
        *(
            Evidence("", f"swot.{kind}", point.text, TEXT, source=f"a rule on {point.metric}")
            for kind, points in facts.swot.items()
            for point in points
        ),
    ]
    evidence = _numbered(items, 1)
    # Read last: on a live clock, what was just fetched must lie before it.
    as_of = view.now(instrument.symbol)
    bank = bool(facts.metrics["financials"]["debt_to_equity"].parts.get("bank"))
    return Dossier(instrument, as_of, evidence, price, no_price_reason, bank, tuple(facts.warnings))


def _numbered(items: Iterable[Evidence], first: int) -> tuple[Evidence, ...]:
    return tuple(replace(item, id=f"E{number}") for number, item in enumerate(items, first))


def _current_price(view: MarketView, symbol: str) -> tuple[float | None, str | None]:
    try:
        quote = view.quote(symbol)
    except MarketDataError as error:
        return None, error.message
    if (view.now(symbol).date() - quote.day).days > MAX_PRICE_AGE_DAYS:
        return None, (
            f"The latest price of {symbol} is from {quote.day}, too old to act on. Import or fetch "
            f"newer prices, or analyze that day with --as-of {quote.day}."
        )
    return quote.price, None


def _identity(instrument: Instrument) -> Iterator[Evidence]:
    source = "demo market (fictional)" if instrument.fictional else "company listing"
    for field in ("name", "symbol", "exchange", "currency"):
        if value := getattr(instrument, field):
            note = "Today's name: listings carry no date." if field == "name" else None
            yield Evidence("", f"identity.{field}", value, TEXT, source=source, note=note)


def _items(name: str, fact: Fact) -> Iterator[Evidence]:
    name = _ENTRY_NAMES.get(name, name)
    whole = Evidence(
        "",
        name,
        fact.value,
        fact.unit,
        fact.period_end,
        fact.known_at,
        fact.source,
        fact.reason,
        fact.note,
    )
    if fact.unit != LIST or not fact.known:
        yield whole
        yield from _sample_sizes(whole, fact)
        return
    for entry in fact.value:
        if name == "news.headline":
            yield _headline(entry)
        elif name == "profile.filing":
            text = f"{entry['form']} filed {entry['filed']}: {entry['description']}"
            yield replace(whole, value=text, unit=TEXT, period_end=None, note=None)
        else:
            yield replace(whole, value=entry)
            whole = replace(whole, note=None)  # once is enough


def _sample_sizes(whole: Evidence, fact: Fact) -> Iterator[Evidence]:
    """A missing figure has none: its reason says how little there was."""
    basket = whole.name.partition(".")[0]
    for name, part in fact.parts.items():
        if fact.known and isinstance(part, Mapping) and part.get("sample_size"):
            size = part["sample_size"]
            yield replace(
                whole, name=f"{basket}.{name}_sample_size", value=size, unit=COUNT, note=None
            )


def _headline(entry: Mapping[str, Any]) -> Evidence:
    published = datetime.fromisoformat(str(entry["published_at"]))
    summary = one_line(entry.get("summary") or "", 240)
    text = f"{entry['title']} — {summary}" if summary else entry["title"]
    source = (
        f"{entry['publisher']}, via {entry['source']}" if entry["publisher"] else entry["source"]
    )
    return Evidence("", "news.headline", text, TEXT, published.date(), published, source)
