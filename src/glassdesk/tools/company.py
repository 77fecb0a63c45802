"""A company's accounts, value, risk, owners and products, and the economy around it."""

from glassdesk.tools.answers import (
    Answer,
    Metric,
    Metrics,
    Symbol,
    identify,
    metric_entries,
    metrics,
    require,
    stamp,
)
from glassdesk.tools.definition import ToolContext, tool


class Macro(Answer):
    metrics: dict[str, Metric]


@tool("company")
def get_financials(context: ToolContext, symbol: Symbol) -> Metrics:
    """Trailing revenue, earnings and cash flow, growth, margins and debt, from filed reports."""
    from glassdesk.market.baskets.financials import financials

    instrument = identify(context.view, symbol)
    return metrics(context.view, instrument, financials(context.view, instrument.symbol))


@tool("company")
def get_valuation(context: ToolContext, symbol: Symbol) -> Metrics:
    """Price, market value, P/E, P/B, P/S, EV/EBITDA and PEG, on trailing figures."""
    from glassdesk.market.baskets.valuation import valuation

    instrument = identify(context.view, symbol)
    return metrics(context.view, instrument, valuation(context.view, instrument.symbol))


@tool("company")
def get_volatility(context: ToolContext, symbol: Symbol) -> Metrics:
    """Beta, annualised 30-day volatility, the past year's deepest fall, and the VIX."""
    from glassdesk.market.baskets.volatility import volatility

    instrument = identify(context.view, symbol)
    basket = volatility(context.view, instrument.symbol)
    return metrics(context.view, instrument, basket, ("historical_volatility", "beta"))


@tool("company")
def get_macro(context: ToolContext) -> Macro:
    """US GDP and its growth, interest rates, inflation and unemployment, as last published."""
    from glassdesk.market.baskets.macro import macro

    basket = macro(context.view, "")
    require(basket)
    return {**stamp(context.view), "metrics": metric_entries(basket)}


@tool("company")
def get_shareholders(context: ToolContext, symbol: Symbol) -> Metrics:
    """The largest holders, institutional and insider ownership, and insiders' recent trades."""
    from glassdesk.market.baskets.shareholders import shareholders

    instrument = identify(context.view, symbol)
    return metrics(context.view, instrument, shareholders(context.view, instrument.symbol))


@tool("company")
def get_products(context: ToolContext, symbol: Symbol) -> Metrics:
    """Revenue and growth by product, segment and region, and the risks that the company names."""
    from glassdesk.market.baskets.products import products

    instrument = identify(context.view, symbol)
    return metrics(context.view, instrument, products(context.view, instrument.symbol))
