"""Trend, momentum, range and volume, from daily bars adjusted for splits."""

from dataclasses import replace

import numpy as np

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import MULTIPLE, POINTS, RATIO, SHARES, TEXT, Basket, Fact, per_share
from glassdesk.core.symbols import is_index
from glassdesk.market import indicators
from glassdesk.market.baskets.daily_prices import DailyPrices, benchmark_histories, no_benchmark
from glassdesk.market.history import Floats
from glassdesk.market.view import MarketView

RETURN_DAYS = {"1d": 1, "1w": 7, "1m": 30, "3m": 91, "6m": 182, "1y": indicators.YEAR}
_PRICE = "price"  # stands for the instrument's own unit
_UNITS = {
    **dict.fromkeys(("close", "sma_20", "sma_50", "sma_200"), _PRICE),
    **dict.fromkeys(("price_vs_sma_50", "price_vs_sma_200"), RATIO),
    "rsi_14": POINTS,
    **dict.fromkeys(("macd", "macd_signal", "macd_histogram"), POINTS),
    **dict.fromkeys(("bollinger_upper", "bollinger_lower"), _PRICE),
    "adx_14": POINTS,
    "atr_14": _PRICE,
    "atr_ratio": RATIO,
    **{f"return_{span}": RATIO for span in RETURN_DAYS},
    "relative_return_3m": RATIO,
    **dict.fromkeys(("high_52w", "low_52w"), _PRICE),
    "drawdown_52w": RATIO,
    **dict.fromkeys(("high_20d", "low_20d"), _PRICE),
    **dict.fromkeys(("volume", "average_volume_20d"), SHARES),
    "volume_ratio": MULTIPLE,
    "regime": TEXT,
}
REGIME_NEEDS = "28 bars with a high and a low"


def technicals(view: MarketView, symbol: str) -> Basket:
    instrument = view.instrument(symbol)
    price_unit = POINTS if is_index(instrument.symbol) else per_share(instrument.currency or "")
    units = {name: price_unit if unit == _PRICE else unit for name, unit in _UNITS.items()}
    try:
        prices = DailyPrices.read(view, symbol)
    except MarketDataError as error:
        return {name: Fact.missing(unit, error.message) for name, unit in units.items()}
    found = {
        **_averages(prices),
        **_oscillators(prices),
        **_trend(prices),
        **_returns(prices),
        "relative_return_3m": _relative_return(view, prices),
        **_extremes(prices),
        **_volume(prices),
    }
    return {name: replace(found[name], unit=unit) for name, unit in units.items()}


def _averages(prices: DailyPrices) -> Basket:
    close = float(prices.history.close[-1])
    found = {"close": prices.fact(close, _PRICE)}
    for period in (20, 50, 200):
        mean, needs = indicators.sma(prices.history.close, period), f"{period} bars"
        found[f"sma_{period}"] = prices.fact(mean, _PRICE, needs)
        found[f"price_vs_sma_{period}"] = prices.fact(_change(close, mean), RATIO, needs)
    return found


def _oscillators(prices: DailyPrices) -> Basket:
    close = prices.history.close
    macd = zip(("macd", "macd_signal", "macd_histogram"), indicators.macd(close), strict=True)
    bands = zip(("bollinger_upper", "bollinger_lower"), indicators.bollinger(close), strict=True)
    return {
        "rsi_14": prices.fact(indicators.rsi(close), POINTS, "15 bars and a price that moves"),
        **{name: prices.fact(value, POINTS, "34 bars") for name, value in macd},
        **{name: prices.fact(value, _PRICE, "20 bars") for name, value in bands},
    }


def _trend(prices: DailyPrices) -> Basket:
    bars = prices.history
    atr, regime = indicators.atr(bars), indicators.regime(bars)
    needs = "15 bars with a high and a low"
    direction = f"Direction: {regime.direction}." if regime else None
    return {
        "adx_14": prices.fact(regime and regime.adx, POINTS, REGIME_NEEDS),
        "atr_14": prices.fact(atr, _PRICE, needs),
        "atr_ratio": prices.fact(atr and atr / float(bars.close[-1]), RATIO, needs),
        "regime": prices.fact(regime and regime.name, TEXT, REGIME_NEEDS, direction),
    }


def _returns(prices: DailyPrices) -> Basket:
    return {
        f"return_{span}": prices.fact(
            indicators.period_return(prices.history, days), RATIO, _close_from(days)
        )
        for span, days in RETURN_DAYS.items()
    }


def _relative_return(view: MarketView, prices: DailyPrices) -> Fact:
    bars, days = prices.history, RETURN_DAYS["3m"]
    first = indicators.index_before(bars, days)
    if first is None:
        return prices.fact(None, RATIO, _close_from(days))
    for benchmark in benchmark_histories(view, bars.symbol):
        ends = benchmark.close[np.isin(benchmark.day_numbers, bars.day_numbers[[first, -1]])]
        if len(ends) == 2:
            lead = float(bars.close[-1] / bars.close[first] - ends[1] / ends[0])
            return prices.fact(lead, RATIO, note=f"The return less that of {benchmark.symbol}.")
    span = f"{bars.day(first)} and {bars.day()}"
    return Fact.missing(RATIO, no_benchmark(view, bars.symbol, span))


def _extremes(prices: DailyPrices) -> Basket:
    bars = prices.history
    year = indicators.past_year(bars)
    spans = (
        ("52w", len(year) - 1 if year else None, "a year of bars"),
        ("20d", 20 if len(bars) >= 20 else None, "20 bars"),
    )
    found = {}
    for span, count, needs in spans:
        high = low = note = None
        if count:
            highs, lows, closes = bars.high[-count:], bars.low[-count:], bars.close[-count:]
            high, low = float(np.fmax(highs, closes).max()), float(np.fmin(lows, closes).min())
            if np.isnan(highs + lows).any():
                note = "Of closes, where bars have no high or low."
        found[f"high_{span}"] = prices.fact(high, _PRICE, needs, note)
        found[f"low_{span}"] = prices.fact(low, _PRICE, needs, note)
        below = _change(float(bars.close[-1]), high)
        found[f"drawdown_{span}"] = prices.fact(below, RATIO, needs, note)
    return found


def _volume(prices: DailyPrices) -> Basket:
    volumes: Floats = prices.history.volume
    # An index or a currency comes with a column of zeros, which is no volume at all.
    reported = bool(np.nansum(volumes[-20:]))
    latest = float(volumes[-1]) if reported and np.isfinite(volumes[-1]) else None
    mean = indicators.sma(volumes, 20) if reported else None
    ratio = latest / mean if latest is not None and mean else None
    return {
        "volume": prices.fact(latest, SHARES, "a bar with a volume"),
        "average_volume_20d": prices.fact(mean, SHARES, "20 bars with a volume"),
        "volume_ratio": prices.fact(ratio, MULTIPLE, "20 bars with a volume"),
    }


def _change(value: float, base: float | None) -> float | None:
    return value / base - 1 if base else None


def _close_from(days: int) -> str:
    return "an earlier close" if days == 1 else f"a close from {days} days before the latest"
