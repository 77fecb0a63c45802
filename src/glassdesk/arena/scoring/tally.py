"""A play's accounts, laid out over a board's periods."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from glassdesk.arena.record import Play
from glassdesk.arena.scoring.board import Board
from glassdesk.market.history import Floats


@dataclass(frozen=True)
class Tally:
    equity: Floats  # the opening cash, then each close
    held: Floats  # the value of each of the board's symbols at each close
    profits: list[dict[str, float]]  # by symbol, for each period


def tally(play: Play, board: Board) -> Tally:
    """A period that the play did not reach leaves its equity as it was."""
    columns = {symbol: column for column, symbol in enumerate(board.symbols)}
    periods = {period.label: period for period in play.periods}
    equity = [play.initial_cash]
    held = np.zeros((len(board.labels), len(columns)))
    profits: list[dict[str, float]] = []
    previous = None
    for row, label in enumerate(board.labels):
        period = periods.get(label)
        equity.append(period.equity if period else equity[-1])
        profits.append(period.profits_since(previous) if period else {})
        if period:
            previous = period
            for symbol, holding in period.holdings.items():
                if symbol in columns:
                    held[row, columns[symbol]] = holding.value
    return Tally(np.array(equity, dtype=np.float64), held, profits)


def average(tallies: Sequence[Tally]) -> Tally:
    """One account split evenly among the runs."""
    if len(tallies) == 1:
        return tallies[0]
    by_period = zip(*(one.profits for one in tallies), strict=True)
    return Tally(
        np.mean([one.equity for one in tallies], axis=0),
        np.mean([one.held for one in tallies], axis=0),
        [summed(profits, 1 / len(tallies)) for profits in by_period],
    )


def summed(profits: Iterable[dict[str, float]], scale: float = 1.0) -> dict[str, float]:
    total: dict[str, float] = defaultdict(float)
    for by_symbol in profits:
        for symbol, profit in by_symbol.items():
            total[symbol] += profit * scale
    return total
