"""What a Desk returns: the plain data of `--json`. These name its main keys, and more may come."""

from typing import Any

from typing_extensions import TypedDict

from glassdesk.lab.answers import BacktestAnswer
from glassdesk.research.shapes import Decision, Figures, Report, Usage
from glassdesk.store.runs import Status

Backtest = BacktestAnswer


class Instrument(TypedDict):
    symbol: str
    name: str | None
    exchange: str | None
    currency: str | None
    fictional: bool


class Bar(TypedDict):
    date: str
    open: float | None
    high: float | None
    low: float | None
    close: float | None
    volume: float | None


class Fact(TypedDict):
    """A missing one has no value, and a reason."""

    value: Any
    unit: str
    period_end: str | None
    known_at: str | None
    source: str | None
    reason: str | None
    note: str | None


class SwotPoint(TypedDict):
    text: str
    metric: str
    value: float


class Facts(TypedDict):
    instrument: Instrument
    as_of: str
    metrics: dict[str, dict[str, Fact]]
    swot: dict[str, list[SwotPoint]]
    sources_available: list[str]
    sources_failed: list[str]
    warnings: list[str]


class Evidence(Fact):
    id: str
    name: str


class Analysis(TypedDict):
    run_id: str
    status: Status
    instrument: Instrument
    as_of: str
    model: str
    decision: Decision
    reports: dict[str, Report]
    evidence: list[Evidence]
    figures: Figures
    usage: Usage
    warnings: list[str]


class Standing(TypedDict):
    name: str
    kind: str
    status: str
    final_value: float | None
    return_pct: float | None
    sharpe: float | None
    max_drawdown_pct: float | None
    luck: dict[str, Any] | None
    equity_curve: list[Any]


class Contest(TypedDict):
    run_id: str
    status: Status
    leaderboard: list[Standing]
    log_path: str
    usage: Usage
    warnings: list[str]
