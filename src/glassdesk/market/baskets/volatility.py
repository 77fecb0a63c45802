"""How much a price moves, alone and with its market."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import MULTIPLE, POINTS, RATIO, Basket, Fact
from glassdesk.core.markets import CRYPTO
from glassdesk.core.symbols import canonical_symbol, market_of
from glassdesk.market import indicators
from glassdesk.market.baskets.daily_prices import (
    STALE_DAYS,
    DailyPrices,
    benchmark_histories,
    no_benchmark,
)
from glassdesk.market.baskets.macro import as_seen_from
from glassdesk.market.view import MarketView

FEWEST_BETA_RETURNS = 60
VOLATILITY_RETURNS = 30
_UNITS = {"beta": MULTIPLE, "historical_volatility": RATIO, "max_drawdown_1y": RATIO}


def volatility(view: MarketView, symbol: str) -> Basket:
    symbol = canonical_symbol(symbol)
    # The end of a day in Asia comes before that day's US close.
    vix = _vix(view.fixed(market_of(symbol)))
    vix = as_seen_from(market_of(symbol), vix)
    try:
        prices = DailyPrices.read(view, symbol)
    except MarketDataError as error:
        missing = {name: Fact.missing(unit, error.message) for name, unit in _UNITS.items()}
        return missing | {"vix": vix}
    year = indicators.past_year(prices.history)
    drawdown = indicators.max_drawdown(year.close) if year else None
    return {
        "beta": _beta(view, prices),
        "historical_volatility": _historical(prices),
        "max_drawdown_1y": prices.fact(drawdown, RATIO, "a year of bars"),
        "vix": vix,
    }


def _beta(view: MarketView, prices: DailyPrices) -> Fact:
    bars = indicators.past_year(prices.history) or prices.history
    if len(bars) <= FEWEST_BETA_RETURNS:
        return prices.fact(None, MULTIPLE, f"{FEWEST_BETA_RETURNS + 1} bars")
    for benchmark in benchmark_histories(view, bars.symbol):
        days, own, market = indicators.joined(bars, benchmark)
        count = len(days) - 1
        if count < FEWEST_BETA_RETURNS or bars.day_numbers[-1] - days[-1] > STALE_DAYS:
            continue
        if (beta := indicators.beta(own, market)) is not None:
            note = f"{count} daily returns against {benchmark.symbol}."
            parts = {"benchmark": benchmark.symbol, "sample_size": count}
            return replace(prices.fact(beta, MULTIPLE, note=note), parts=parts)
    span = f"{FEWEST_BETA_RETURNS + 1} of the same days, up to {bars.day()}"
    return Fact.missing(MULTIPLE, no_benchmark(view, bars.symbol, span))


def _historical(prices: DailyPrices) -> Fact:
    close = prices.history.close[-VOLATILITY_RETURNS - 1 :]
    if len(close) <= VOLATILITY_RETURNS:
        return prices.fact(None, RATIO, f"{VOLATILITY_RETURNS + 1} bars")
    bars_a_year = 365 if market_of(prices.history.symbol) is CRYPTO else 252
    note = f"Annualised, from {VOLATILITY_RETURNS} daily returns."
    return prices.fact(indicators.annual_volatility(close, bars_a_year), RATIO, note=note)


def _vix(view: MarketView) -> Fact:
    today = view.clock.today()
    oldest = today - timedelta(STALE_DAYS)
    found = []
    with suppress(MarketDataError):
        bars = view.history("^VIX", limit=1, since=oldest)
        found.append(Fact(float(bars.close[-1]), POINTS, bars.day(), bars.known_at(), bars.source))
    with suppress(MarketDataError):
        latest = view.macro("VIXCLS", oldest)[-1]
        found.append(Fact(latest.value, POINTS, latest.period, latest.known_at, latest.source))
    if not found:
        reason = f"No close of ^VIX or FRED's VIXCLS in the {STALE_DAYS} days up to {today}."
        return Fact.missing(POINTS, reason)
    return max(found, key=lambda fact: fact.period_end or oldest)
