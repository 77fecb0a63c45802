"""Audits and scores ledgers that were made elsewhere."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import Any

from glassdesk.arena.ledgers.audit import check_lines, replay
from glassdesk.arena.ledgers.fills import standard_cost
from glassdesk.arena.ledgers.prices import Prices, no_prices, price_files_in, view_of_files
from glassdesk.arena.ledgers.reading import Ledger, read_ledgers
from glassdesk.arena.logs import owner_of
from glassdesk.arena.record import Play
from glassdesk.arena.scoring.board import Board, day_of
from glassdesk.arena.scoring.leaderboard import Row, score_plays
from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.symbols import canonical_symbol, currency_of, market_of
from glassdesk.market.view import MarketView
from glassdesk.trading.performance import drawdowns
from glassdesk.trading.simulator import STANDARD_COSTS

_REPEAT = re.compile(r"(.+)-run(\d{1,3})(\.earlier-\d+)?")
_COSTS = (
    "only what each ledger paid itself, with shares valued at the close. The figure after costs "
    f"charges each free fill {STANDARD_COSTS.commission:.2%} commission, "
    f"{STANDARD_COSTS.slippage:.2%} slippage and statutory duties."
)


def score_ledgers(
    paths: Sequence[Path],
    view: MarketView,
    *,
    until: date | None = None,
    price_files: Sequence[Path] = (),
    benchmark: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Prices come from `price_files`, or else from files among the ledgers, or else the view."""
    ledgers = read_ledgers(paths)
    _require_one_market(ledgers)
    if until:
        ledgers = [_cut(ledger, until) for ledger in ledgers]
    benchmark = benchmark and canonical_symbol(benchmark)
    if files := price_files or price_files_in(paths):
        with view_of_files(files, view.clock) as own:
            try:
                prices = Prices(own, ledgers)
            except MarketDataError:
                if price_files:
                    raise
            else:
                return _score(ledgers, prices, own, until, benchmark, seed) | {"prices": "files"}
    return _score(ledgers, Prices(view, ledgers), view, until, benchmark, seed) | {
        "prices": "store"
    }


def _score(
    ledgers: list[Ledger],
    prices: Prices,
    view: MarketView,
    until: date | None,
    benchmark: str | None,
    seed: int,
) -> dict[str, Any]:
    plays, runs = {}, defaultdict(list)
    owners = {ledger.name: owner_of(ledger.path.parent.parent) for ledger in ledgers}
    for ledger in ledgers:
        check_lines(ledger)
        name, repeat = _contestant(ledger.name, owners)
        play = replay(ledger, prices, _periods(ledger, prices, until))
        plays[ledger.name] = replace(play, name=name, repeat=repeat)
        runs[name].append((ledger, plays[ledger.name]))
    labels = sorted({period.label for play in plays.values() for period in play.periods})
    benchmark = _benchmark(view, prices, labels, benchmark)
    board = Board.read(view, prices.symbols, labels, prices.timeframe, benchmark)
    rows = [_with_audit(row, runs[row["name"]]) for row in score_plays(plays.values(), board, seed)]
    return {
        "title": "Scored ledgers",
        "period": {"start": labels[0], "end": labels[-1]},
        "timeframe": prices.timeframe,
        "currency": currency_of(prices.symbols[0]),
        "costs": _COSTS,
        "fictional": view.fictional,
        "warnings": _warnings(ledgers, plays, prices),
        "benchmark_curve": _benchmark_curve(board),
        "leaderboard": rows,
    }


def _contestant(name: str, owners: dict[str, str | None]) -> tuple[str, int]:
    """`NAME-run2` is a repeat of `NAME` if one contest wrote both."""
    if owners[name] and (match := _REPEAT.fullmatch(name)):
        first = match[1] + (match[3] or "")
        if owners.get(first) == owners[name]:
            return first, int(match[2])
    return name, 1


def _require_one_market(ledgers: list[Ledger]) -> None:
    used = {symbol for ledger in ledgers for symbol in ledger.held() or ledger.symbols}
    if not used:
        raise InvalidRequest("The ledgers name no symbol, so there is nothing to score.")
    if len(markets := sorted({market_of(symbol).code for symbol in used})) > 1:
        raise InvalidRequest(
            f"The ledgers trade in several markets ({', '.join(markets)}). Score one at a time."
        )


def _cut(ledger: Ledger, until: date) -> Ledger:
    kept = [entry for entry in ledger.entries if day_of(entry.label) <= until]
    if not kept:
        first = min(entry.label for entry in ledger.entries)
        raise InvalidRequest(f"{ledger.name} starts on {first}. Choose a later --until.")
    end = kept[-1].line if len(kept) < len(ledger.entries) else float("inf")
    flags = [flag for flag in ledger.flags if flag.line <= end]
    return Ledger(ledger.name, ledger.path, kept, ledger.symbols, flags)


def _periods(ledger: Ledger, prices: Prices, until: date | None) -> list[str]:
    """From the first period after the opening line to the last line, or to `until`."""
    stamps = sorted(prices.period_of(entry.label) for entry in ledger.entries)
    opening, last = stamps[0], f"{until} 24" if until else stamps[-1]
    acted = {prices.period_of(e.label) for e in ledger.entries if e.order or e.failed}
    if " " not in opening and not any(stamp.startswith(opening) for stamp in acted):
        opening += " 24"  # a bare date stands for the end of that day
    labels = [
        label
        for label in prices.labels
        if (label > opening or (label == opening and label in acted)) and label <= last
    ]
    if labels:
        return labels
    if acted:
        raise no_prices(sorted(ledger.held()), prices.timeframe, stamps)
    raise InvalidRequest(
        f"{ledger.name} has no trading period after its opening on {stamps[0]}. "
        + ("Choose a later --until." if until else "Leave it out.")
    )


def _benchmark(
    view: MarketView, prices: Prices, labels: list[str], chosen: str | None
) -> str | None:
    for symbol in [chosen] if chosen else view.benchmarks(prices.symbols[0]):
        index = Board.read(view, [], labels, prices.timeframe, symbol).benchmark
        if index and index.curve() is not None:
            return symbol
    if chosen:
        raise no_prices([chosen], prices.timeframe, labels)
    return None


def _benchmark_curve(board: Board) -> Row | None:
    curve = board.benchmark.curve() if board.benchmark else None
    if board.benchmark is None or curve is None:
        return None
    points = zip(board.labels, curve[1:].tolist(), drawdowns(curve)[1:].tolist(), strict=True)
    return {
        "name": board.benchmark.symbol,
        "initial_cash": 1.0,
        "return_pct": round(100 * (float(curve[-1]) - 1), 6),
        "equity_curve": [
            {"label": label, "equity": round(value, 8), "drawdown_pct": round(100 * fall, 4)}
            for label, value, fall in points
        ],
    }


def _with_audit(row: Row, runs: list[tuple[Ledger, Play]]) -> Row:
    runs = sorted(runs, key=lambda run: run[1].repeat)
    added = fmean(
        sum(standard_cost(trade, period) for period in play.periods for trade in period.trades)
        for _, play in runs
    )
    value = row["final_value"] - added
    return row | {
        "after_costs": {
            "final_value": round(value, 6),
            "return_pct": round(100 * (value / row["initial_cash"] - 1), 6),
            "costs": round(row["costs"] + added, 6),
        },
        "file": str(runs[0][0].path),
        "flags": [
            flag._asdict() | ({"repeat": play.repeat} if len(runs) > 1 else {})
            for ledger, play in runs
            for flag in sorted(ledger.flags, key=lambda flag: flag.line)
        ],
    }


def _warnings(ledgers: list[Ledger], plays: dict[str, Play], prices: Prices) -> list[str]:
    found = []
    for ledger in ledgers:
        periods = plays[ledger.name].periods
        stamps = [prices.period_of(entry.label) for entry in ledger.entries]
        if late := sum(stamp > periods[-1].label for stamp in stamps):
            found.append(
                f"{ledger.name} is scored to {periods[-1].label}: no close is known for the lines "
                f"after that ({late}). Import later prices to include them."
            )
        if silent := sorted({period.label for period in periods} - set(stamps)):
            found.append(
                f"{ledger.name} has no line for {len(silent)} of {len(periods)} periods, the first "
                f"being {silent[0]}. It is taken to have held its positions."
            )
    if prices.unpriced:
        found.append(
            f"{len(prices.unpriced)} listed symbols have no prices, so random traders cannot draw "
            f"them: {', '.join(prices.unpriced[:10])}{'…' * (len(prices.unpriced) > 10)}"
        )
    return found
