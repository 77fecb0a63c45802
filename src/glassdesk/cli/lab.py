"""`glassdesk backtest` and `glassdesk stress`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.lab_display import show_backtest, show_stress
from glassdesk.cli.output import AsJson, AsOf, answer, open_app
from glassdesk.core.errors import UsageError

if TYPE_CHECKING:
    from glassdesk.lab.strategy import Strategy

File = Annotated[Path, typer.Argument(help="A Python file with on_candle or on_bar.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="NAME=VALUE", help="Change one of the PARAMS. Repeatable."),
]
Folder = Annotated[Path, typer.Option("--out", metavar="FOLDER", help="Where the files go.")]
TimeLimit = Annotated[float, typer.Option(metavar="SECONDS", help="For one run of the strategy.")]
OUTPUTS = Path("outputs")


def _day(text: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help=text)


def backtest(
    file: File,
    symbol: Annotated[str, typer.Argument(help="A symbol or a name, such as AAPL or Apple.")],
    start: Annotated[datetime | None, _day("The first day.")] = None,
    end: Annotated[datetime | None, _day("The last day.")] = None,
    bars: Annotated[int | None, typer.Option(help="How many. Without --start, 500.")] = None,
    timeframe: Annotated[str, typer.Option(help="1d, 1h, 30m, 15m, 5m or 1m.")] = "1d",
    capital: Annotated[float, typer.Option(help="In the symbol's currency.")] = 10_000,
    no_costs: Annotated[
        bool, typer.Option("--no-costs", help="No fees, slippage, volume cap or dividends.")
    ] = False,
    param: Settings = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B,C", help="Values to try, walking forward. Repeatable."),
    ] = None,
    folds: Annotated[int, typer.Option(help="Steps of the walk forward.")] = 4,
    time_limit: TimeLimit = 10,
    out: Folder = OUTPUTS,
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """Show how a strategy would have done on a symbol, beside buy-and-hold.

    \b
    Examples:
      glassdesk backtest trend.py AAPL --start 2024-01-02
      glassdesk backtest trend.py AAPL --sweep fast=10,20 --sweep slow=40,60
    """

    def work() -> object:
        grid = {n: [_value(v) for v in text.split(",")] for n, text in _pairs(sweep, "--sweep")}
        strategy = _strategy(file, param)

        from glassdesk.tools.backtesting import backtest_symbol

        return backtest_symbol(
            open_app().view(as_of),
            strategy,
            symbol,
            timeframe=timeframe,
            start=start.date() if start else None,
            end=end.date() if end else None,
            count=bars,
            capital=capital,
            with_costs=not no_costs,
            sweep=grid,
            folds=folds,
            time_limit=time_limit,
            outputs=out,
        )

    answer(as_json, work, show_backtest)


def stress(
    file: File,
    config: Annotated[
        str, typer.Option(metavar="JSON", help="""Any setting, as in '{"base_vol": 0.02}'.""")
    ] = "{}",
    seed: Annotated[int | None, typer.Option(help="The master seed.  [default: 0]")] = None,
    scenarios: Annotated[int | None, typer.Option(help="How many.  [default: 200]")] = None,
    length: Annotated[int | None, typer.Option(help="Bars in each.  [default: 500]")] = None,
    replay: Annotated[
        int | None, typer.Option(metavar="SEED", help="Run this one scenario alone.")
    ] = None,
    recommend: Annotated[bool | None, typer.Option(help="Look for better PARAMS.")] = None,
    write_strategy: Annotated[
        bool, typer.Option("--write-strategy", help="Write a copy with the best change applied.")
    ] = False,
    param: Settings = None,
    time_limit: TimeLimit = 10,
    out: Folder = OUTPUTS,
    as_json: AsJson = False,
) -> None:
    """Run a strategy through seeded synthetic markets, with crashes and blow-off tops.

    Example: glassdesk stress trend.py --scenarios 100 --seed 7
    """
    flags = {
        "master_seed": seed,
        "scenarios": scenarios,
        "length": length,
        "scenario_seed": replay,
        "recommend": recommend,
        "write_strategy": write_strategy or None,
    }

    def work() -> object:
        from glassdesk.lab.stress_config import read_config

        settings = read_config(config, {k: v for k, v in flags.items() if v is not None})
        strategy = _strategy(file, param)

        from glassdesk.lab.stress import stress_test

        return stress_test(strategy, settings, time_limit=time_limit).answer(out)

    answer(as_json, work, show_stress)


def _strategy(file: Path, settings: list[str] | None) -> "Strategy":
    from glassdesk.lab.strategy import Strategy

    changes = {name: _value(text) for name, text in _pairs(settings, "--param")}
    return Strategy.read(file).with_params(changes)


def _pairs(typed: list[str] | None, flag: str) -> list[tuple[str, str]]:
    parts = [each.partition("=") for each in typed or ()]
    if not all(name.strip() and text.strip() for name, _, text in parts):
        raise UsageError(f"Write {flag} as a name, = and a value, such as {flag} low=30.")
    return [(name.strip(), text) for name, _, text in parts]


def _value(text: str) -> Any:
    """A number, true or false, or else the text itself."""
    for read in (int, float, lambda word: {"true": True, "false": False}[word.strip().lower()]):
        try:
            return read(text)
        except (ValueError, KeyError):
            continue
    return text.strip()
