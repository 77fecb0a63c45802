"""Plays, scored and ranked."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from statistics import fmean, stdev
from typing import Any

from glassdesk.arena.record import Play
from glassdesk.arena.scoring.board import Board, day_of
from glassdesk.arena.scoring.luck import Trial, judge, run_trial, untested
from glassdesk.arena.scoring.tally import Tally, average, summed, tally
from glassdesk.market.history import Floats
from glassdesk.trading.performance import drawdowns, measure

Row = dict[str, Any]


def score_plays(plays: Iterable[Play], board: Board, seed: int = 0) -> list[Row]:
    """One row a name, best first. Plays of one name are repeats, and their figures are averaged."""
    by_name: dict[str, list[Play]] = defaultdict(list)
    for play in sorted(plays, key=lambda play: play.repeat):
        by_name[play.name].append(play)
    contestants = sum(runs[0].kind != "baseline" for runs in by_name.values())
    rows = [_Scorer(runs, board, contestants, seed).row() for runs in by_name.values()]
    rows.sort(key=lambda row: (row["status"] == "failed", -(row["return_pct"] or 0), row["name"]))
    return [{"rank": rank, **row} for rank, row in enumerate(rows, 1)]


class _Scorer:
    def __init__(self, runs: list[Play], board: Board, contestants: int, seed: int) -> None:
        self._runs, self._first, self._contestants = runs, runs[0], contestants
        self._whole = board
        self._board = board.over(sorted({p.label for run in runs for p in run.periods}))
        self._tallies = [tally(run, self._board) for run in runs]
        self._mean = average(self._tallies)
        self._benchmark = self._board.benchmark.curve() if self._board.benchmark else None
        # Seeded by name, so that who else is scored does not change the draw.
        self._seed = [seed, zlib.crc32(self._first.name.encode("utf-8", "replace"))]
        cutoff = self._first.training_cutoff
        self._seen = sum(day_of(label) <= (cutoff or date.min) for label in self._board.labels)

    def row(self) -> Row:
        runs, labels = self._runs, self._board.labels
        figures = [self._figures(run, one) for run, one in zip(runs, self._tallies, strict=True)]
        spends = [run.model_cost_usd for run in runs if run.model_cost_usd is not None]
        trial = None
        if self._first.kind != "baseline":
            trial = run_trial(self._mean.equity, self._mean.held, self._board, self._seed)
        return {
            "name": self._first.name,
            "kind": self._first.kind,
            "status": _status(runs, self._whole),
            "initial_cash": self._first.initial_cash,
            **_means(figures),
            "periods": len(labels),
            "failed_periods": sum(p.status == "failed" for run in runs for p in run.periods),
            "stale_holdings": _stale(runs),
            "model_calls": sum(run.model_calls for run in runs),
            "model_cost_usd": round(sum(spends), 6) if len(spends) == len(runs) else None,
            "benchmark": self._board.benchmark and self._board.benchmark.symbol,
            "luck": self._luck(trial),
            "repeats": _repeats(runs, figures, self._whole),
            "training": self._training(trial),
            "profit_by_position": _ranked(summed(self._mean.profits)),
            "equity_curve": self._curve(),
        }

    def _figures(self, run: Play, accounts: Tally) -> Row:
        equity = accounts.equity[: len(run.periods) + 1]
        trades = [trade for period in run.periods for trade in period.trades]
        traded = sum(abs(trade.amount) * trade.price for trade in trades)
        costs = sum(t.fees + abs(t.amount * (t.price - t.quoted)) for t in trades)
        invested = [1 - p.cash / p.equity for p in run.periods if p.equity > 0]
        return {
            "final_value": float(accounts.equity[-1]),
            **self._measures(accounts.equity, 0, len(run.periods)),
            "exposure_pct": 100 * fmean(invested) if invested else None,
            "turnover": traded / float(equity.mean()) if equity.mean() > 0 else None,
            "trades": len(trades),
            "costs": costs,
        }

    def _measures(self, equity: Floats, start: int, stop: int) -> Row:
        points = slice(start, stop + 1)
        index = None if self._benchmark is None else self._benchmark[points]
        found = measure(equity[points], self._board.periods_a_year, index)
        return {
            "return_pct": _percent(found.total_return),
            "annualised_return_pct": _percent(found.annualised_return),
            "volatility_pct": _percent(found.volatility),
            "sharpe": found.sharpe,
            "sortino": found.sortino,
            "max_drawdown_pct": _percent(found.max_drawdown),
            "alpha_pct": _percent(found.alpha),
            "beta": found.beta,
            "benchmark_return_pct": None if index is None else _percent(index[-1] / index[0] - 1),
        }

    def _luck(self, trial: Trial | None) -> Row:
        if trial is None:
            return untested("baseline", "A baseline is a yardstick, and is not tested.")
        luck = judge(trial, self._contestants, self._seed)
        if luck["skilled"] and self._seen and not self._after_cutoff(trial)["skilled"]:
            luck["skilled"], luck["verdict"] = False, "skill or memory"
            luck["explanation"] += (
                " But it may remember the periods up to its training cutoff, and those after it"
                " do not show skill on their own."
            )
        return luck

    def _after_cutoff(self, trial: Trial) -> Row:
        return judge(trial.part(slice(self._seen, None)), self._contestants, self._seed)

    def _training(self, trial: Trial | None) -> Row:
        cutoff, seen, count = self._first.training_cutoff, self._seen, len(self._board.labels)
        before = self._part(0, seen) if cutoff else None
        after = self._part(seen, count) if cutoff else None
        if after and trial:
            after["luck"] = self._after_cutoff(trial)
        return {
            "cutoff": cutoff and cutoff.isoformat(),
            "note": _training_note(self._first, seen, count),
            "before": before,
            "after": after,
        }

    def _part(self, start: int, stop: int) -> Row | None:
        if start == stop:
            return None
        measures = [self._measures(one.equity, start, stop) for one in self._tallies]
        return {"periods": stop - start, **_means(measures)}

    def _curve(self) -> list[Row]:
        failed = {p.label for run in self._runs for p in run.periods if p.status == "failed"}
        equity, falls = self._mean.equity[1:].tolist(), drawdowns(self._mean.equity)[1:].tolist()
        return [
            {
                "label": label,
                "status": "failed" if label in failed else "played",
                "equity": round(equity[row], 4),
                "drawdown_pct": round(100 * falls[row], 4),
                "before_cutoff": row < self._seen if self._first.training_cutoff else None,
                "profit_by_position": _ranked(self._mean.profits[row]),
            }
            for row, label in enumerate(self._board.labels)
        ]


def _status(runs: Sequence[Play], board: Board) -> str:
    outcomes = {period.status for run in runs for period in run.periods}
    if "played" not in outcomes:
        return "failed"
    if any(not run.periods or run.periods[-1].label != board.labels[-1] for run in runs):
        return "stopped"
    return "partial" if "failed" in outcomes else "completed"


def _stale(runs: Sequence[Play]) -> list[str]:
    last = [run.periods[-1] for run in runs if run.periods]
    return sorted({s for period in last for s, holding in period.holdings.items() if holding.stale})


def _repeats(runs: Sequence[Play], figures: list[Row], board: Board) -> Row:
    returns = [one["return_pct"] for one in figures if one["return_pct"] is not None]
    several = len(returns) > 1
    return {
        "count": len(runs),
        "min_return_pct": round(min(returns), 6) if several else None,
        "max_return_pct": round(max(returns), 6) if several else None,
        "stdev_return_pct": round(stdev(returns), 6) if several else None,
        "runs": [
            {"repeat": run.repeat, "status": _status([run], board), **_means([one])}
            for run, one in zip(runs, figures, strict=True)
        ],
    }


def _training_note(play: Play, seen: int, count: int) -> str | None:
    cutoff = play.training_cutoff
    if cutoff is None:
        by_rules = play.kind == "desk" and not play.model_calls
        if play.kind == "baseline" or by_rules:
            return None
        return "Training cutoff unknown: a model may remember these prices."
    if not seen:
        return f"Every period lies after the training cutoff, {cutoff}."
    return (
        f"{seen} of {count} periods lie on or before the training cutoff, {cutoff}: "
        "the model may remember them."
    )


def _means(figures: list[Row]) -> Row:
    """A figure that one run lacks has no mean."""
    return {name: _mean([one[name] for one in figures]) for name in figures[0]}


def _mean(values: list[Any]) -> float | None:
    if any(value is None or not math.isfinite(value) for value in values):
        return None
    mean: float = values[0] if len(values) == 1 else fmean(values)
    return round(mean, 6)


def _percent(fraction: float | None) -> float | None:
    return None if fraction is None else 100 * float(fraction)


def _ranked(profits: dict[str, float]) -> dict[str, float]:
    ranked = sorted(profits.items(), key=lambda item: -item[1])
    return {symbol: round(profit, 4) for symbol, profit in ranked}
