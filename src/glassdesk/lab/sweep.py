"""Tries a grid of PARAMS, and measures the tuning itself by walking forward."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from glassdesk.core.errors import InvalidRequest
from glassdesk.lab.answers import Fold, Sweep, Trial, WalkForward
from glassdesk.lab.bars import Bars
from glassdesk.lab.fills import trade
from glassdesk.lab.report import metrics_of, percent, short
from glassdesk.lab.sandbox import Sandbox, Signals, Target
from glassdesk.lab.strategy import BacktestError, Params, Strategy, Value
from glassdesk.market.history import Floats
from glassdesk.trading.performance import measure
from glassdesk.trading.simulator import Costs

MOST_TRIALS, MOST_SWEPT_BARS = 500, 5_000_000
DEFAULT_FOLDS, MOST_FOLDS, SHORTEST_FOLD = 4, 20, 10
Grid = Mapping[str, Sequence[Value]]


class _Run(NamedTuple):
    params: Params
    signals: Signals
    equity: Floats


def variants(
    strategy: Strategy, grid: Grid, folds: int, bars: int
) -> list[tuple[Params, Strategy]]:
    values = [list(dict.fromkeys(each)) for each in grid.values()]
    count = math.prod(map(len, values))
    if not 1 <= count <= MOST_TRIALS or count * bars > MOST_SWEPT_BARS:
        raise InvalidRequest(
            f"A sweep takes 1 to {MOST_TRIALS} trials and {MOST_SWEPT_BARS:,} bars in all. This "
            f"one has {count:,} trials of {bars:,} bars."
        )
    if not 1 <= folds <= MOST_FOLDS:
        raise InvalidRequest(f"folds must be from 1 to {MOST_FOLDS}.")
    chosen = [dict(zip(grid, each, strict=True)) for each in itertools.product(*values)]
    return [(params, strategy.with_params(params)) for params in chosen]


def run_sweep(
    sandbox: Sandbox,
    trials: list[tuple[Params, Strategy]],
    untuned: Signals,
    bars: Bars,
    capital: float,
    costs: Costs,
    folds: int,
) -> Sweep:
    sandbox.allow(len(trials) * len(bars))
    runs = []
    for params, strategy in trials:
        try:
            signals = sandbox.run(sandbox.load(strategy), bars)
        except BacktestError as error:
            message = f"With {params}: {error.message}"
            raise BacktestError(message, **error.data, params=params) from None
        runs.append(_Run(params, signals, trade(bars, signals.targets, capital, costs).equity))
    first = max(run.signals.first for run in runs)  # so that all are judged on the same bars
    if len(bars) - 1 - first < SHORTEST_FOLD * (folds + 1):
        raise InvalidRequest(
            f"{folds} folds need {SHORTEST_FOLD * (folds + 1)} bars after the slowest indicator "
            "has a value. Ask for more bars or fewer folds."
        )
    ranked = sorted(runs, key=lambda run: -_score(run.equity[first:]))
    return {
        "trials": len(runs),
        "note": f"The in-sample figures are those of {len(runs)} trials ranked with hindsight, "
        "and flatter the best. Only walk_forward.out_of_sample traded bars that its PARAMS were "
        "not chosen on.",
        "walk_forward": _walk_forward(runs, untuned, bars, first, capital, costs, folds),
        "in_sample": [_trial(run, first, bars.periods_a_year) for run in ranked],
    }


def _walk_forward(
    runs: list[_Run],
    untuned: Signals,
    bars: Bars,
    first: int,
    capital: float,
    costs: Costs,
    folds: int,
) -> WalkForward:
    """One account follows, in each fold, the trial that had done best until the fold began."""
    edges = np.linspace(first, len(bars) - 1, folds + 2).round().astype(int).tolist()[1:]
    spans = list(itertools.pairwise(edges))
    chosen = [max(runs, key=lambda run: _score(run.equity[first : at + 1])) for at, _ in spans]
    begin = edges[0]
    plans = (
        [t for run, span in zip(chosen, spans, strict=True) for t in _within(run.signals, *span)],
        _within(untuned, begin, len(bars)),
        [Target(begin, 1.0)],
    )
    walked, plain, held = (trade(bars, _changes(plan), capital, costs).equity for plan in plans)
    results: list[Fold] = [
        {
            "start": bars.labels([at + 1])[0],
            "end": bars.labels([until])[0],
            "params": run.params,
            "return_pct": percent(walked[until] / walked[at] - 1),
        }
        for run, (at, until) in zip(chosen, spans, strict=True)
    ]
    return {
        "start": results[0]["start"],
        "end": results[-1]["end"],
        "folds": results,
        "out_of_sample": metrics_of(walked[begin:], held[begin:], bars.periods_a_year),
        "untuned": metrics_of(plain[begin:], held[begin:], bars.periods_a_year),
        "buy_and_hold": metrics_of(held[begin:], held[begin:], bars.periods_a_year),
    }


def _within(signals: Signals, at: int, until: int) -> list[Target]:
    """The weight that was wanted at `at`, then the changes before `until`."""
    standing = [0.0, *(target.weight for target in signals.targets if target.bar <= at)][-1]
    return [Target(at, standing), *(t for t in signals.targets if at < t.bar < until)]


def _changes(targets: list[Target]) -> list[Target]:
    return [next(same) for _, same in itertools.groupby(targets, lambda target: target.weight)]


def _score(equity: Floats) -> float:
    return measure(equity, 1).sharpe or 0.0


def _trial(run: _Run, first: int, periods_a_year: float) -> Trial:
    found = measure(run.equity[first:], periods_a_year)
    return {
        "params": run.params,
        "in_sample_return_pct": percent(found.total_return),
        "in_sample_sharpe": short(found.sharpe),
    }
