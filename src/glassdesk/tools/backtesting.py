"""A backtest on a named company, as every door runs it."""

from datetime import date
from pathlib import Path
from typing import cast

from glassdesk.lab.answers import BacktestAnswer
from glassdesk.lab.backtest import CAPITAL, backtest
from glassdesk.lab.bars import read_bars
from glassdesk.lab.sandbox import TIME_LIMIT
from glassdesk.lab.strategy import Strategy
from glassdesk.lab.sweep import DEFAULT_FOLDS, Grid
from glassdesk.market.view import MarketView
from glassdesk.tools.answers import identify, stamp
from glassdesk.trading.simulator import STANDARD_COSTS, Costs


def backtest_symbol(
    view: MarketView,
    strategy: Strategy,
    company: str,
    *,
    timeframe: str = "1d",
    start: date | None = None,
    end: date | None = None,
    count: int | None = None,
    capital: float = CAPITAL,
    with_costs: bool = True,
    sweep: Grid | None = None,
    folds: int = DEFAULT_FOLDS,
    time_limit: float = TIME_LIMIT,
    outputs: Path | None = None,
    brief: bool = False,
) -> BacktestAnswer:
    symbol = identify(view, company).symbol
    result = backtest(
        strategy,
        read_bars(view, symbol, timeframe, start=start, end=end, count=count),
        capital=capital,
        costs=STANDARD_COSTS if with_costs else Costs(dividends=False),
        sweep=sweep,
        folds=folds,
        time_limit=time_limit,
    )
    return cast(BacktestAnswer, {**result.answer(outputs, brief=brief), **stamp(view, symbol)})
