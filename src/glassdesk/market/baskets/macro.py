"""The US economy, from FRED series as they stood at the clock."""

from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import RATIO, Basket, Fact
from glassdesk.core.markets import OWN_ECONOMY, US, Market
from glassdesk.core.symbols import market_of
from glassdesk.market.known import KnownObservation
from glassdesk.market.view import MarketView


class Series(NamedTuple):
    id: str
    note: str
    months: int  # in a period; 0 for a day
    against: int = 0  # for a level: the months over which its growth is taken, at an annual rate
    unit: str = RATIO
    scale: float = 0.01  # FRED gives percentages


SERIES = {
    "gdp_growth": Series("A191RL1Q225SBEA", "US real GDP on the quarter before, annualized.", 3),
    "interest_rate": Series("FEDFUNDS", "US effective federal funds rate, monthly mean.", 1),
    "inflation": Series("CPIAUCSL", "US consumer prices on the same month a year before.", 1, 12),
    "unemployment": Series("UNRATE", "US unemployment rate.", 1),
    "treasury_10y": Series("DGS10", "US ten-year Treasury yield.", 0),
    "yield_curve": Series("T10Y2Y", "US ten-year less two-year Treasury yield.", 0),
}
_REAL_GROWTH = Series("GDPC1", "US real GDP on the quarter before, annualized, from levels.", 3, 3)
# Shown only where the series is at hand. With inflation in it, this is no stand-in for real growth.
_NOMINAL = {
    "gdp": Series("GDP", "US GDP in current dollars, at an annual rate.", 3, 0, "USD", 1e9),
    "nominal_gdp_growth": Series(
        "GDP", "US GDP on the quarter before, annualized, inflation included.", 3, 3
    ),
}
# By the months in a period: the days after its end for which a value counts as current.
STALE_AFTER_DAYS = {0: 21, 1: 120, 3: 220}


def macro(view: MarketView, symbol: str = "") -> Basket:
    market = market_of(symbol) if symbol else US
    view = view.fixed(market)
    basket = {name: _latest(view, series) for name, series in SERIES.items()}
    further = _NOMINAL if basket["gdp_growth"].known else {"gdp_growth": _REAL_GROWTH, **_NOMINAL}
    facts = ((name, _latest(view, series)) for name, series in further.items())
    found = basket | {name: fact for name, fact in facts if fact.known}
    return {name: as_seen_from(market, fact) for name, fact in found.items()}


def as_seen_from(market: Market, fact: Fact) -> Fact:
    """Marks a US figure as background, so that nothing judges another market by it."""
    if market not in OWN_ECONOMY or not fact.known:
        return fact
    note = f"{fact.note or ''} US background only: it does not describe this stock's market."
    return replace(fact, note=note.strip(), parts={**fact.parts, "background": True})


def _latest(view: MarketView, series: Series) -> Fact:
    today, life = view.now().date(), STALE_AFTER_DAYS[series.months]
    reach = life + 31 * (series.months + series.against)
    try:
        values = _recent(view, series.id, today - timedelta(reach))
    except MarketDataError as error:
        return Fact.missing(RATIO, error.message)
    inputs = [last := values[-1]]
    end = _period_end(last.period, series.months)
    if (today - end).days > life:
        reason = f"The newest value of {series.id} is for {end}, too long ago to be current."
        return Fact.missing(RATIO, reason)
    value = last.value * series.scale
    if series.against:
        month = _month(last.period) - series.against
        base = next((v for v in values if _month(v.period) == month), None)
        if base is None or base.value <= 0:
            span = "a year" if series.against == 12 else "a quarter"
            return Fact.missing(RATIO, f"{series.id} has no value for {span} before {end}.")
        inputs.append(base)
        value = (last.value / base.value) ** (12 // series.against) - 1
    revised = any(each.possibly_revised for each in inputs)
    return Fact(
        round(value, 6 if series.unit == RATIO else 0),
        series.unit,
        end,
        max(each.known_at for each in inputs),
        f"FRED {series.id}" if not view.fictional else last.source,
        note=series.note + (" Possibly revised since: it has no vintage." if revised else ""),
        parts={"possibly_revised": revised},
    )


def _recent(view: MarketView, series_id: str, since: date) -> list[KnownObservation]:
    """The whole series is read only to say how old it is."""
    try:
        return view.macro(series_id, since)
    except MarketDataError:
        return view.macro(series_id)


def _month(day: date) -> int:
    return day.year * 12 + day.month


def _period_end(first_day: date, months: int) -> date:
    if not months:
        return first_day
    years, month = divmod(first_day.month - 1 + months, 12)
    return date(first_day.year + years, month + 1, 1) - timedelta(days=1)
