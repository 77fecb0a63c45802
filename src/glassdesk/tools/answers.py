"""What the read tools share: the symbol argument, and the shape of figures in an answer."""

from collections.abc import Collection
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict  # Pydantic refuses typing's before Python 3.12

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import Basket, Fact
from glassdesk.core.instruments import Instrument
from glassdesk.core.markets import US, Market

if TYPE_CHECKING:
    from glassdesk.market.view import MarketView

Symbol = Annotated[str, Field(min_length=1, max_length=100, description="Symbol or company name")]


class Answer(TypedDict):
    as_of: Annotated[str, Field(description="The clock. Nothing in the answer was known later.")]
    fictional: NotRequired[Annotated[bool, Field(description="Set in the demo market")]]


class About(Answer):
    symbol: str
    name: str | None
    warning: NotRequired[Annotated[str, Field(description="Set when the latest price is stale")]]


class Metric(TypedDict):
    value: Annotated[float | str | list[Any] | None, Field(description="Null when missing")]
    unit: Annotated[str, Field(description="A `ratio` is a fraction: 0.25 is 25%")]
    period_end: NotRequired[str]
    known_at: NotRequired[str]
    source: NotRequired[str]
    reason: NotRequired[Annotated[str, Field(description="Why the value is missing")]]
    note: NotRequired[str]
    parts: NotRequired[dict[str, Any]]


class Metrics(About):
    metrics: dict[str, Metric]


def identify(view: "MarketView", text: str) -> Instrument:
    from glassdesk.market.resolve import resolve

    return resolve(view, text)


def stamp(view: "MarketView", symbol: str = "") -> Answer:
    answer: Answer = {"as_of": view.now(symbol).isoformat(timespec="seconds")}
    if view.fictional:
        answer["fictional"] = True
    return answer


def about(view: "MarketView", instrument: Instrument, priced_on: date | None = None) -> About:
    from glassdesk.market.baskets.daily_prices import staleness

    symbol = instrument.symbol
    answer = cast(About, {"symbol": symbol, "name": instrument.name, **stamp(view, symbol)})
    if priced_on and (warning := staleness(priced_on, view.now(symbol).date())):
        answer["warning"] = warning
    return answer


def metrics(
    view: "MarketView", instrument: Instrument, basket: Basket, needed: Collection[str] = ()
) -> Metrics:
    require(basket, needed)
    return {**about(view, instrument), "metrics": metric_entries(basket, instrument.market)}


def require(basket: Basket, needed: Collection[str] = ()) -> None:
    """No data is a failure: one of the `needed` facts, or of all, must be known."""
    facts = [basket[name] for name in needed or basket]
    if not any(fact.known for fact in facts):
        raise MarketDataError(facts[0].reason or "There is no data.")


def metric_entries(basket: Basket, market: Market = US) -> dict[str, Metric]:
    return {name: _metric(fact, market) for name, fact in basket.items()}


def _metric(fact: Fact, market: Market) -> Metric:
    known_at = fact.known_at and fact.known_at.astimezone(market.zone)
    details = {
        "period_end": fact.period_end and fact.period_end.isoformat(),
        "known_at": known_at and known_at.isoformat(timespec="seconds"),
        "source": fact.source,
        "reason": fact.reason,
        "note": fact.note,
        "parts": dict(fact.parts),
    }
    given = {name: detail for name, detail in details.items() if detail}
    return cast(Metric, {"value": few_digits(fact.value), "unit": fact.unit, **given})


def few_digits(value: Any) -> Any:
    """A number without the digits that only cost tokens: four decimals, or five figures if tiny."""
    if not isinstance(value, float):
        return value
    if abs(value) < 1:
        return float(f"{value:.5g}")
    return round(value) if 1e6 <= abs(value) < 1e18 else round(value, 4)
