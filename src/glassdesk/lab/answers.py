"""The shapes of the lab's results. They are plain data, the same in Python, JSON and MCP."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

Params = dict[str, Any]


class Metrics(TypedDict):
    final_equity: float
    return_pct: float | None
    annualised_return_pct: float | None
    volatility_pct: float | None
    sharpe: float | None
    sortino: float | None
    max_drawdown_pct: float | None
    alpha_pct: Annotated[float | None, Field(description="A year, against buy-and-hold")]
    beta: float | None


class Trade(TypedDict):
    date: str
    bar: int
    side: Literal["buy", "sell"]
    amount: float
    price: Annotated[float, Field(description="The open as traded, with slippage")]
    fees: float
    cash: float
    position: float
    profit: Annotated[float | None, Field(description="Of the round trip that this sale ends")]


class Point(TypedDict):
    date: str
    equity: float
    buy_and_hold: float


class Trial(TypedDict):
    params: Params
    in_sample_return_pct: float | None
    in_sample_sharpe: float | None


class Fold(TypedDict):
    start: str
    end: str
    params: Annotated[Params, Field(description="Chosen on the bars before `start`")]
    return_pct: float


class WalkForward(TypedDict):
    start: str
    end: str
    folds: list[Fold]
    out_of_sample: Metrics
    untuned: Annotated[Metrics, Field(description="The strategy as written, on the same bars")]
    buy_and_hold: Metrics


class Sweep(TypedDict):
    trials: int
    note: str
    walk_forward: WalkForward
    in_sample: Annotated[list[Trial], Field(description="Best first. Tuned with hindsight.")]


class BacktestAnswer(TypedDict):
    symbol: str
    timeframe: str
    currency: str | None
    source: str
    start: str
    end: str
    bars: int
    params: Params
    initial_capital: float
    final_equity: float
    pnl: float
    pnl_percent: float
    total_trades: Annotated[int, Field(description="Buys and sales")]
    round_trips: int
    win_rate: float | None
    exposure: Annotated[float, Field(description="The share of bars with a position")]
    fees: float
    dividends: float
    metrics: Metrics
    buy_and_hold: Metrics
    trades_log: list[Trade]
    equity_curve: list[Point]
    notes: list[str]
    printed: NotRequired[Annotated[str, Field(description="The end of what the strategy printed")]]
    sweep: NotRequired[Sweep]
    artifacts: Annotated[dict[str, str], Field(description="Paths of files")]
    as_of: NotRequired[str]
    fictional: NotRequired[bool]


class Spread(TypedDict):
    mean: float
    min: float
    p5: float
    p25: float
    p50: float
    p75: float
    p95: float
    max: float


class Regime(TypedDict):
    bars: int
    exposure: float
    return_per_100_bars_pct: float
    market_per_100_bars_pct: float


class Scenario(TypedDict):
    seed: int
    return_pct: float
    max_drawdown_pct: float
    sharpe: float | None
    final_equity: float
    trades: int
    market_return_pct: float
    crashes: int
    blow_offs: int


class Summary(TypedDict):
    scenarios: int
    length: int
    return_pct: Spread
    max_drawdown_pct: Spread
    market_return_pct: Spread
    tail_loss_pct: Annotated[float, Field(description="The mean loss of the worst 5%")]
    loss_probability: float
    mean_trades: float
    by_regime: dict[str, Regime]
    worst: Scenario


class Seeds(TypedDict):
    master_seed: int
    scenario_seeds: Annotated[list[int], Field(description="Replay one as `scenario_seed`")]


class Effect(TypedDict):
    changes: Annotated[Params, Field(description="New values for PARAMS")]
    fresh_scenarios: int
    return_change_pct: Annotated[float, Field(description="In the mean, in percentage points")]
    return_change_low_pct: Annotated[float, Field(description="The 99% interval's lower end")]
    return_change_high_pct: float
    drawdown_change_pct: float
    tail_loss_change_pct: float
    helped: bool


class Tuning(TypedDict):
    statement: str
    trials: Annotated[int, Field(description="Variants that were run")]
    tried: Annotated[list[Effect], Field(description="Those that went on to fresh seeds")]


class StressAnswer(TypedDict):
    summary: Summary
    seeds: Seeds
    artifacts: Annotated[dict[str, str], Field(description="Paths of files")]
    recommendations: Annotated[list[Effect], Field(description="Alternatives, best first")]
    tuning: Tuning
    params: Params
    config: dict[str, Any]
    notes: list[str]
