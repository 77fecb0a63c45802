"""A SWOT derived from the metrics by one table of thresholds."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from glassdesk.core.facts import Basket
from glassdesk.core.formatting import format_value


@dataclass(frozen=True)
class SwotPoint:
    text: str
    metric: str  # "financials.net_margin"
    value: float
    rule: str


class Rule(NamedTuple):
    id: str
    metric: str
    comparison: str
    level: float
    text: str  # {} stands for the value


_COMPARISONS = {">": operator.gt, "<": operator.lt}

# fmt: off
RULES = {
    "strengths": (
        Rule("fast_growth", "financials.revenue_growth", ">", 0.10, "Revenue grew {} in a year."),
        Rule("high_gross_margin", "financials.gross_margin", ">", 0.40,
             "A gross margin of {} points to pricing power."),
        Rule("high_net_margin", "financials.net_margin", ">", 0.15,
             "Highly profitable, with a net margin of {}."),
        Rule("high_return", "financials.return_on_equity", ">", 0.15, "Return on equity is {}."),
        Rule("cash_generative", "financials.free_cash_flow_ttm", ">", 0,
             "The business funds itself, with free cash flow of {}."),
        Rule("low_debt", "financials.debt_to_equity", "<", 0.5, "Debt is low, at {} times equity."),
        Rule("fewer_shares", "financials.share_count_change", "<", -0.01,
             "The share count is shrinking: {} in a year."),
    ),
    "weaknesses": (
        Rule("shrinking_revenue", "financials.revenue_growth", "<", 0,
             "Revenue is shrinking: {} in a year."),
        Rule("falling_earnings", "financials.eps_growth", "<", -0.05,
             "Earnings per share are falling: {} in a year."),
        Rule("loss", "financials.net_margin", "<", 0, "Loss-making, with a net margin of {}."),
        Rule("thin_margin", "financials.net_margin", "<", 0.05,
             "A net margin of {} leaves little room for setbacks."),
        Rule("cash_burn", "financials.free_cash_flow_ttm", "<", 0,
             "The business uses up cash, with free cash flow of {}."),
        Rule("high_debt", "financials.debt_to_equity", ">", 2, "Debt is high, at {} times equity."),
        Rule("negative_equity", "financials.equity", "<", 0, "Equity is negative, at {}."),
        Rule("tight_liquidity", "financials.current_ratio", "<", 1,
             "Current assets cover only {} times current liabilities."),
        Rule("dilution", "financials.share_count_change", ">", 0.03,
             "Holders are being diluted: the share count rose {} in a year."),
    ),
    "opportunities": (
        Rule("low_pe", "valuation.pe", "<", 15, "The shares cost only {} times earnings."),
        Rule("cheap_growth", "valuation.peg", "<", 1,
             "The price is low against past earnings growth, at a PEG of {}."),
        Rule("high_cash_yield", "valuation.fcf_yield", ">", 0.05,
             "Free cash flow yields {} of market value."),
        Rule("high_dividend", "valuation.dividend_yield", ">", 0.03, "The dividend yields {}."),
        Rule("sales_momentum", "financials.revenue_growth_quarter", ">", 0.15,
             "Demand is strong: the last quarter's revenue rose {} on the year."),
        Rule("strong_economy", "macro.gdp_growth", ">", 0.025,
             "The US economy is growing at {} a year."),
        Rule("cheap_money", "macro.interest_rate", "<", 0.02, "US interest rates are low, at {}."),
        Rule("good_press", "sentiment.composite", ">", 0.25, "Sentiment is positive, at {}."),
    ),
    "threats": (
        Rule("high_pe", "valuation.pe", ">", 30, "At {} times earnings, the price expects much."),
        Rule("high_ps", "valuation.ps", ">", 10, "The shares cost {} times revenue."),
        Rule("high_beta", "volatility.beta", ">", 1.5,
             "A beta of {} magnifies the market's falls."),
        Rule("volatile", "volatility.historical_volatility", ">", 0.40,
             "The price swings widely, with volatility of {} a year."),
        Rule("fearful_market", "volatility.vix", ">", 25, "The US market is uneasy: VIX is {}."),
        Rule("shrinking_economy", "macro.gdp_growth", "<", 0,
             "The US economy shrank in the last quarter: {} annualized."),
        Rule("dear_money", "macro.interest_rate", ">", 0.04, "US interest rates are high, at {}."),
        Rule("high_inflation", "macro.inflation", ">", 0.035, "US inflation is high, at {}."),
        Rule("weak_jobs", "macro.unemployment", ">", 0.06, "US unemployment is high, at {}."),
        Rule("inverted_curve", "macro.yield_curve", "<", 0,
             "The US yield curve is inverted, at {}."),
        Rule("bad_press", "sentiment.composite", "<", -0.25, "Sentiment is negative, at {}."),
    ),
}
# fmt: on


def derive_swot(metrics: Mapping[str, Basket]) -> dict[str, list[SwotPoint]]:
    """A missing or stale metric makes no point."""
    return {quadrant: _points(rules, metrics) for quadrant, rules in RULES.items()}


def _points(rules: Sequence[Rule], metrics: Mapping[str, Basket]) -> list[SwotPoint]:
    """Of two rules on one metric, the first that applies speaks."""
    points: dict[str, SwotPoint] = {}
    for rule in rules:
        if point := _apply(rule, metrics):
            points.setdefault(rule.metric, point)
    return list(points.values())


def is_stale(note: str | None) -> bool:
    """Figures from prices alone keep their value when it is old, and warn in their note."""
    return "Stale:" in (note or "")


def _apply(rule: Rule, metrics: Mapping[str, Basket]) -> SwotPoint | None:
    basket, _, name = rule.metric.partition(".")
    fact = metrics.get(basket, {}).get(name)
    if fact is None or not fact.known or fact.parts.get("bank") or is_stale(fact.note):
        return None
    if fact.parts.get("background"):
        return None
    if not _COMPARISONS[rule.comparison](fact.value, rule.level):
        return None
    text = rule.text.format(format_value(fact.value, fact.unit))
    return SwotPoint(text, rule.metric, fact.value, rule.id)
