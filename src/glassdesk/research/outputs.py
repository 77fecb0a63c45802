"""The typed answers: two plans and the decision. Their descriptions are part of the prompt."""

import operator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

# Metrics that change over time and that `facts` can measure again on any later day.
TESTABLE_METRICS = (
    "valuation.price",
    "valuation.pe",
    "valuation.ev_ebitda",
    "valuation.fcf_yield",
    "technicals.price_vs_sma_50",
    "technicals.price_vs_sma_200",
    "technicals.rsi_14",
    "technicals.relative_return_3m",
    "technicals.drawdown_52w",
    "financials.revenue_growth",
    "financials.eps_growth",
    "financials.gross_margin",
    "financials.operating_margin",
    "financials.net_margin",
    "financials.debt_to_equity",
    "volatility.historical_volatility",
    "volatility.vix",
    "macro.interest_rate",
    "macro.inflation",
    "macro.unemployment",
    "sentiment.composite",
)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_sign(value: Any) -> Any:
    return (
        {"below": "<", "above": ">"}.get(_folded(value), value) if isinstance(value, str) else value
    )


Action = Annotated[Literal["buy", "hold", "sell"], BeforeValidator(_folded)]
Confidence = Annotated[float, Field(ge=0, le=1, description="Probability of being right, 0 to 1")]
Size = Annotated[
    float | None, Field(ge=0, le=1, description="Fraction of the account to hold: 0.03 is 3%")
]
Price = Annotated[float | None, Field(description="A price per share, or null")]
Points = Annotated[list[str], Field(max_length=8, description="One sentence each")]


class _Output(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True)


class Condition(_Output):
    metric: str = Field(json_schema_extra={"enum": list(TESTABLE_METRICS)})
    comparison: Annotated[Literal["<", "<=", ">", ">="], BeforeValidator(_as_sign)]
    level: float = Field(description="In the metric's own unit; 5% is 0.05")

    def holds(self, value: float) -> bool:
        return bool(_COMPARISONS[self.comparison](value, self.level))


class InvestmentPlan(_Output):
    action: Action
    confidence: Confidence
    summary: str = Field(description="The ruling and what decided it, in two to four sentences")
    reasons: Points
    risks: Points


class TradePlan(_Output):
    action: Action
    size: Size = None
    entry: Price = None
    stop: Price = None
    target: Price = None
    summary: str = Field(description="Why these levels and this size, in two to four sentences")


class Verdict(_Output):
    action: Annotated[Literal["buy", "hold", "sell", "abstain"], BeforeValidator(_folded)]
    confidence: Confidence
    summary: str = Field(description="The decision and its main reason, in two or three sentences")
    size: Size = None
    entry: Price = None
    stop: Price = None
    target: Price = None
    reasons: Points
    risks: Points
    conditions: list[Condition] = Field(max_length=6, description="Any one overturns the call")


Typed = InvestmentPlan | TradePlan | Verdict
OUTPUT_TYPES: dict[str, type[Typed]] = {
    "investment_plan": InvestmentPlan,
    "trade_plan": TradePlan,
    "decision": Verdict,
}
