"""A backtest and a stress test for a screen: their answers, with the series to draw."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from glassdesk.core.errors import InvalidRequest
from glassdesk.lab.bars import read_bars
from glassdesk.lab.series import backtest_series, fan
from glassdesk.lab.strategy import Strategy
from glassdesk.lab.stress import stress_test
from glassdesk.lab.stress_config import read_config
from glassdesk.market.view import MarketView
from glassdesk.tools.backtesting import backtest_symbol

MOST_TRADES = 1000


def drawn_backtest(
    view: MarketView,
    source: str,
    company: str,
    *,
    timeframe: str = "1d",
    start: str = "",
    end: str = "",
    capital: float,
    with_costs: bool = True,
) -> dict[str, Any]:
    """`trades_log` holds the newest `MOST_TRADES`."""
    span: dict[str, Any] = {"timeframe": timeframe, "start": _day(start), "end": _day(end)}
    strategy = Strategy(source)
    answer = backtest_symbol(
        view, strategy, company, capital=capital, with_costs=with_costs, **span
    )
    series = backtest_series(answer, read_bars(view, answer["symbol"], **span))
    return {**answer, **series, "trades_log": answer["trades_log"][-MOST_TRADES:]}


def drawn_stress_test(source: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`improved_source` is the strategy with the best recommendation applied, if there is one."""
    test = stress_test(source, read_config(overrides=settings))
    improved = test.improved
    return {**test.answer(), "fan": fan(test), "improved_source": improved and improved.source}


def _day(typed: str) -> date | None:
    try:
        return date.fromisoformat(typed) if typed else None
    except ValueError:
        raise InvalidRequest(f"{typed[:40]!r} is not a day. Write it like 2025-10-01.") from None
