"""Backtests and stress tests of code that the caller wrote."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from glassdesk.lab.answers import BacktestAnswer, StressAnswer
from glassdesk.tools.answers import Symbol
from glassdesk.tools.definition import ToolContext, tool

_EXAMPLE = (
    "def on_candle(close, rsi, state):\n"
    "    return 'buy' if rsi < 45 else 'sell' if rsi > 55 else 'hold'"
)
Code = Annotated[str, Field(description="Python source", examples=[_EXAMPLE])]
Grid = Annotated[
    dict[str, list[int | float | bool | str]] | None,
    Field(description='Values of PARAMS to try, walking forward: {"low": [20, 30]}'),
]


@tool("lab")
def run_backtest_simulation(
    context: ToolContext,
    strategy_code: Code,
    symbol: Symbol,
    timeframe: Literal["1m", "5m", "15m", "30m", "1h", "1d"] = "1d",
    start: date | None = None,
    end: date | None = None,
    initial_capital: Annotated[float, Field(ge=1, le=1e11)] = 10_000,
    sweep: Grid = None,
) -> BacktestAnswer:
    """How a strategy would have done, beside buy-and-hold, by default on the last 500 bars.
    Signals fill at the next open, with costs.

    Define `on_candle(close, rsi, state)` returning 'buy' (all in), 'sell' (all out) or 'hold'.
    `state` is a dict that lasts between bars. Or define `on_bar(bar, state)` returning a weight
    from 0 to 1, or None to hold: `bar` has open, high, low, close, volume, date and what
    `INDICATORS = {'fast': ('sma', 20)}` declares (sma, ema, rsi, roc, stddev, bb_upper, bb_lower,
    macd, macd_signal, atr, adx, prior_high, prior_low, volume_sma). Put tunable values in a
    `PARAMS` dict. `math` and `statistics` work; numpy, files, `yield` and `@property` do not."""
    from glassdesk.lab.strategy import Strategy
    from glassdesk.tools.backtesting import backtest_symbol

    return backtest_symbol(
        context.view,
        Strategy(strategy_code),
        symbol,
        timeframe=timeframe,
        start=start,
        end=end,
        capital=initial_capital,
        sweep=sweep,
        outputs=context.outputs,
        brief=True,
    )


@tool("lab")
def run_synthetic_stress_test(
    context: ToolContext,
    strategy_code: Code,
    config_json: Annotated[str, Field(examples=['{"scenarios": 20, "length": 200}'])] = "{}",
) -> StressAnswer:
    """Run a strategy, written as for run_backtest_simulation, through seeded synthetic markets
    with trends, ranges, crashes and blow-off tops. Changes to its PARAMS are recommended only if
    they help on fresh seeds.

    `config_json` keys: master_seed (0), scenarios (200), length (500), timeframe (1h),
    initial_capital (10000), start_price (100), base_vol (0.01), black_swan_prob (0.02),
    parabolic_prob (0.02), recommend (true), scenario_seed (replays that one alone) and
    write_strategy (false; writes the tuned strategy to a file)."""
    from glassdesk.lab.stress_config import read_config

    config = read_config(config_json)  # refused before anything heavy is loaded

    from glassdesk.lab.stress import stress_test

    return stress_test(strategy_code, config).answer(context.outputs, brief=True)
