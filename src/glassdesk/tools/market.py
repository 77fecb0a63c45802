"""Quotes, indicators and the regime."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from glassdesk.core.errors import GlassdeskError, MarketDataError
from glassdesk.tools.answers import (
    About,
    Metric,
    Metrics,
    Symbol,
    about,
    few_digits,
    identify,
    metric_entries,
    require,
)
from glassdesk.tools.definition import ToolContext, tool

MOST_SYMBOLS = 25


class Price(About):
    price: float
    currency: str | None
    time: str
    kind: Literal["open", "close", "trade"]
    high: float | None
    low: float | None
    volume: float | None
    previous_close: float | None
    change_pct: float | None
    source: str


class Failure(TypedDict):
    code: str
    message: str


class Prices(TypedDict):
    prices: dict[str, Price]
    errors: dict[str, Failure]


class StockInfo(Metrics):
    exchange: str | None
    currency: str | None


class AtLastClose(About):
    date: str
    known_at: str
    source: str


class Indicators(AtLastClose):
    indicators: dict[str, Metric]


class MarketRegime(AtLastClose):
    regime: Literal["TRENDING", "RANGING", "VOLATILE_TRENDING", "VOLATILE_RANGING"]
    direction: Literal["up", "down", "flat"]
    adx: float
    atr_pct: float
    summary: str


@tool("market")
def get_stock_price(context: ToolContext, symbol: Symbol) -> Price:
    """The latest price with its time, the change, and the day's high, low and volume."""
    from glassdesk.market.indicators import LONGEST_HOLIDAY

    view = context.view
    instrument = identify(view, symbol)
    quote = view.quote(instrument.symbol)
    previous = None
    with suppress(MarketDataError):
        recent = view.history(quote.symbol, since=quote.day - timedelta(LONGEST_HOLIDAY)).rows()
        previous = next((row["close"] for row in recent[::-1] if row["date"] < quote.day), None)
    return {
        **about(view, instrument, quote.day),
        "price": quote.price,
        "currency": instrument.currency,
        "time": quote.time.isoformat(timespec="seconds"),
        "kind": quote.kind,
        "high": quote.high,
        "low": quote.low,
        "volume": few_digits(quote.volume),
        "previous_close": previous,
        "change_pct": round((quote.price / previous - 1) * 100, 2) if previous else None,
        "source": quote.source,
    }


@tool("market")
def get_multiple_prices(
    context: ToolContext,
    symbols: Annotated[list[Symbol], Field(min_length=1, max_length=MOST_SYMBOLS)],
) -> Prices:
    """The latest prices of several symbols. Those without one are listed under `errors`."""
    answer: Prices = {"prices": {}, "errors": {}}
    for symbol in dict.fromkeys(symbols):
        try:
            price = get_stock_price.function(context, symbol)
            answer["prices"][price["symbol"]] = price
        except GlassdeskError as error:
            answer["errors"][symbol] = {"code": error.code, "message": error.message}
    if not answer["prices"]:
        first = next(iter(answer["errors"].values()))
        raise GlassdeskError(first["message"], {"errors": answer["errors"]}, code=first["code"])
    return answer


@tool("market")
def get_stock_info(context: ToolContext, symbol: Symbol) -> StockInfo:
    """Name, exchange, business, sector, employees, price, market value and recent filings."""
    from glassdesk.market.baskets.company import profile
    from glassdesk.market.baskets.valuation import valuation

    view = context.view
    instrument = identify(view, symbol)
    valued = valuation(view, instrument.symbol)
    basket = {name: valued[name] for name in ("price", "market_cap")}
    basket |= profile(view, instrument.symbol)
    if not instrument.name:
        require(basket)
    return {
        **about(view, instrument),
        "exchange": instrument.exchange,
        "currency": instrument.currency,
        "metrics": metric_entries(basket, instrument.market),
    }


@tool("market")
def get_indicators(context: ToolContext, symbol: Symbol) -> Indicators:
    """Moving averages, RSI, MACD, Bollinger bands, ADX, ATR, returns, highs, lows and volume
    at the last daily close. Ratios are fractions."""
    from glassdesk.market.baskets.technicals import technicals

    dated = _at_last_close(context, symbol)
    warning = dated.get("warning", "")
    # The date, the source and any warning are the same for all, and are said once.
    undated = {
        name: replace(
            fact,
            period_end=None,
            known_at=None,
            source=None,
            note=(fact.note or "").removesuffix(warning).strip(),
        )
        for name, fact in technicals(context.view, dated["symbol"]).items()
    }
    return {**dated, "indicators": metric_entries(undated)}


@tool("market")
def get_market_regime(context: ToolContext, symbol: Symbol) -> MarketRegime:
    """TRENDING when daily ADX(14) is above 25, else RANGING. Prefixed VOLATILE_ when ATR(14) is
    above 2% of the price."""
    from glassdesk.market import indicators
    from glassdesk.market.baskets.daily_prices import DailyPrices
    from glassdesk.market.baskets.technicals import REGIME_NEEDS

    dated = _at_last_close(context, symbol)
    prices = DailyPrices.read(context.view, dated["symbol"])
    regime = indicators.regime(prices.history)
    if regime is None:
        raise MarketDataError(f"No regime. {prices.lacks(REGIME_NEEDS)}")
    trend = f"trending {regime.direction}" if regime.trending else "ranging"
    pace = "volatile" if regime.volatile else "calm"
    return {
        **dated,
        "regime": regime.name,
        "direction": regime.direction,
        "adx": round(regime.adx, 2),
        "atr_pct": round(regime.atr_ratio * 100, 2),
        "summary": f"{dated['symbol']} is {trend} (ADX {regime.adx:.2f}) and {pace} "
        f"(ATR {regime.atr_ratio:.2%} of the price).",
    }


def _at_last_close(context: ToolContext, symbol: str) -> AtLastClose:
    view = context.view
    instrument = identify(view, symbol)
    last = view.history(instrument.symbol, limit=1)
    return {
        **about(view, instrument, last.day()),
        "date": last.day().isoformat(),
        "known_at": last.known_at().isoformat(timespec="seconds"),
        "source": last.source,
    }
