"""The US economy, from FRED series as they stood at the clock."""

from datetime import date, timedelta
from typing import NamedTuple

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import RATIO, Basket, Fact
from glassdesk.core.markets import US
from glassdesk.core.symbols import market_of
from glassdesk.market.known import KnownObservation
from glassdesk.market.view import MarketView


class Series(NamedTuple):
    id: str
    note: str
    months: int  # in a period; 0 for a day
    year_on_year: bool = False  # an index, where the others are percentages


SERIES = {
    "gdp_growth": Series("A191RL1Q225SBEA", "US real GDP on the quarter before, annualized.", 3),
    "interest_rate": Series("FEDFUNDS", "US effective federal funds rate, monthly mean.", 1),
    "inflation": Series("CPIAUCSL", "US consumer prices on the same month a year before.", 1, True),
    "unemployment": Series("UNRATE", "US unemployment rate.", 1),
    "treasury_10y": Series("DGS10", "US ten-year Treasury yield.", 0),
    "yield_curve": Series("T10Y2Y", "US ten-year less two-year Treasury yield.", 0),
}
# By the months in a period: the days after its end for which a value counts as current.
STALE_AFTER_DAYS = {0: 21, 1: 120, 3: 220}


def macro(view: MarketView, symbol: str = "") -> Basket:
    market = market_of(symbol) if symbol else US
    if view.clock.pinned:
        view = view.fixed(market)
    return {name: _latest(view, series) for name, series in SERIES.items()}


def _latest(view: MarketView, series: Series) -> Fact:
    today, life = view.now().date(), STALE_AFTER_DAYS[series.months]
    reach = life + 31 * series.months + 366 * series.year_on_year
    try:
        values = _recent(view, series.id, today - timedelta(reach))
    except MarketDataError as error:
        return Fact.missing(RATIO, error.message)
    inputs = [last := values[-1]]
    end = _period_end(last.period, series.months)
    if (today - end).days > life:
        reason = f"The newest value of {series.id} is for {end}, too long ago to be current."
        return Fact.missing(RATIO, reason)
    value = last.value / 100
    if series.year_on_year:
        month = (last.period.year - 1, last.period.month)
        base = next((v for v in values if (v.period.year, v.period.month) == month), None)
        if base is None or base.value <= 0:
            return Fact.missing(RATIO, f"{series.id} has no value for a year before {end}.")
        inputs.append(base)
        value = last.value / base.value - 1
    revised = any(each.possibly_revised for each in inputs)
    return Fact(
        round(value, 6),
        RATIO,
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


def _period_end(first_day: date, months: int) -> date:
    if not months:
        return first_day
    years, month = divmod(first_day.month - 1 + months, 12)
    return date(first_day.year + years, month + 1, 1) - timedelta(days=1)
