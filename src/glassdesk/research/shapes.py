"""The parts of an analysis, as the Python API types them and the REST API describes them."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

Action = Literal["buy", "hold", "sell"]


class Condition(TypedDict):
    metric: str
    comparison: Literal["<", "<=", ">", ">="]
    level: Annotated[float, Field(description="In the metric's own unit; 5% is 0.05")]


class Decision(TypedDict):
    status: Literal["decided", "abstained", "failed"]
    action: Action | None
    confidence: float | None
    summary: str | None
    horizon_days: int
    size: Annotated[float | None, Field(description="A fraction of the account")]
    entry: float | None
    stop: float | None
    target: float | None
    reasons: list[str]
    risks: list[str]
    conditions: list[Condition]


class Report(TypedDict):
    status: Literal["done", "skipped", "failed"]
    text: str


class Unverified(TypedDict):
    role: str
    text: str


class Figures(TypedDict):
    verified: int
    unverified: list[Unverified]


class Usage(TypedDict):
    model_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: Annotated[float | None, Field(description="Null when a price is unknown")]
