"""The lab's results in a terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from glassdesk.cli.output import console, table
from glassdesk.core.text import one_line, printable

if TYPE_CHECKING:
    from rich.table import Table

Data = dict[str, Any]
_TRADES_SHOWN, _TRIALS_SHOWN = 12, 5
_SIGNED, _PERCENT, _NUMBER = "{:+,.2f}%", "{:,.2f}%", "{:,.2f}"
_METRICS = (
    ("Final equity", "final_equity", _NUMBER),
    ("Return", "return_pct", _SIGNED),
    ("Return a year", "annualised_return_pct", _SIGNED),
    ("Volatility", "volatility_pct", _PERCENT),
    ("Sharpe", "sharpe", _NUMBER),
    ("Sortino", "sortino", _NUMBER),
    ("Max drawdown", "max_drawdown_pct", _PERCENT),
    ("Alpha", "alpha_pct", _SIGNED),
    ("Beta", "beta", _NUMBER),
)


def show_backtest(data: Data) -> None:
    out = console()
    fictional = " (fictional)" if data.get("fictional") else ""
    span = f"{data['bars']:,} bars of {data['timeframe']}, {data['start']} to {data['end']}"
    out.print(f"{data['symbol']}{fictional}: {span}", style="bold")
    if data["params"]:
        out.print(f"PARAMS: {_params(data['params'])}")
    out.print(_compared({"Strategy": data["metrics"], "Buy and hold": data["buy_and_hold"]}))
    won = "" if data["win_rate"] is None else f", {data['win_rate']:.0%} won"
    out.print(
        f"Trades: {data['total_trades']:,}. Round trips: {data['round_trips']:,}{won}. Invested on "
        f"{data['exposure']:.0%} of bars. Fees {data['fees']:,.2f}, dividends "
        f"{data['dividends']:,.2f}."
    )
    if data["trades_log"]:
        out.print(_trades(data["trades_log"]))
    if "sweep" in data:
        _show_sweep(data["sweep"])
    if "printed" in data:
        out.print(f"The strategy printed:\n{printable(data['printed'])}")
    _show_end(data)


def show_stress(data: Data) -> None:
    out, summary = console(), data["summary"]
    size = f"{summary['scenarios']:,} × {summary['length']:,} synthetic bars"
    replayed = data["config"]["scenario_seed"]
    seed = f"master seed {data['seeds']['master_seed']}" if replayed is None else f"seed {replayed}"
    out.print(f"{size}, {seed}", style="bold")
    spreads = table("", ">Min", ">5%", ">25%", ">Median", ">75%", ">95%", ">Max")
    for name, key in (
        ("Return", "return"),
        ("Drawdown", "max_drawdown"),
        ("Market", "market_return"),
    ):
        _mean, *levels = summary[f"{key}_pct"].values()
        spreads.add_row(name, *(f"{level:,.1f}%" for level in levels))
    out.print(spreads)
    out.print(
        f"Lost money in {summary['loss_probability']:.0%} of scenarios. The worst 5% returned "
        f"{-summary['tail_loss_pct']:+.2f}% on average.\n"
        f"Replay the worst by adding --replay {summary['worst']['seed']}."
    )
    regimes = table("Regime", ">Bars", ">Invested", ">Return per 100 bars", ">Market")
    for name, each in summary["by_regime"].items():
        returns = (each["return_per_100_bars_pct"], each["market_per_100_bars_pct"])
        held = f"{each['exposure']:.0%}"
        regimes.add_row(name, f"{each['bars']:,}", held, *map(_SIGNED.format, returns))
    out.print(regimes)
    out.print(printable(data["tuning"]["statement"]))
    if data["tuning"]["tried"]:
        out.print(_effects(data["tuning"]["tried"]))
    _show_end(data)


def _show_sweep(sweep: Data) -> None:
    out, walk = console(), sweep["walk_forward"]
    title = f"In sample: the best of {sweep['trials']} trials, with hindsight"
    trials = table("PARAMS", ">In-sample return", ">In-sample Sharpe", title=title)
    for trial in sweep["in_sample"][:_TRIALS_SHOWN]:
        gain, sharpe = trial["in_sample_return_pct"], trial["in_sample_sharpe"]
        trials.add_row(_params(trial["params"]), _shown(gain, _SIGNED), _shown(sharpe, _NUMBER))
    folds = table("From", "To", "Chosen on earlier bars", ">Return", title="Walk forward")
    for fold in walk["folds"]:
        gain = _SIGNED.format(fold["return_pct"])
        folds.add_row(fold["start"], fold["end"], _params(fold["params"]), gain)
    columns = {
        "Out of sample": "out_of_sample",
        "Untuned": "untuned",
        "Buy and hold": "buy_and_hold",
    }
    out.print(trials, folds, _compared({name: walk[key] for name, key in columns.items()}))


def _compared(columns: Mapping[str, Data]) -> "Table":
    made = table("", *(f">{name}" for name in columns))
    for label, key, form in _METRICS:
        made.add_row(label, *(_shown(each[key], form) for each in columns.values()))
    return made


def _trades(trades: list[Data]) -> "Table":
    title = f"The last {_TRADES_SHOWN} trades" if len(trades) > _TRADES_SHOWN else None
    made = table("Date", "Side", ">Shares", ">Price", ">Profit", title=title)
    for each in trades[-_TRADES_SHOWN:]:
        profit = "" if each["profit"] is None else f"{each['profit']:+,.2f}"
        price = f"{each['price']:,.2f}" if each["price"] >= 1 else f"{each['price']:.4g}"
        made.add_row(each["date"], each["side"], f"{each['amount']:,.4f}", price, profit)
    return made


def _effects(tried: list[Data]) -> "Table":
    made = table("Change", ">Return", ">99% interval", ">Drawdown", ">Tail loss", "Helped")
    for each in tried:
        gain, low, high, fall, tail = (
            f"{each[f'{key}_pct']:+.2f}"
            for key in (
                "return_change",
                "return_change_low",
                "return_change_high",
                "drawdown_change",
                "tail_loss_change",
            )
        )
        helped = "yes" if each["helped"] else "no"
        made.add_row(_params(each["changes"]), gain, f"{low} to {high}", fall, tail, helped)
    return made


def _show_end(data: Data) -> None:
    out = console()
    for note in data["notes"]:
        out.print(note, style="dim")
    for path in data["artifacts"].values():
        out.print(printable(path), soft_wrap=True)


def _params(params: Data) -> str:
    return one_line(", ".join(f"{name}={value}" for name, value in params.items()))


def _shown(value: float | None, form: str) -> str:
    return "n/a" if value is None else form.format(value)
