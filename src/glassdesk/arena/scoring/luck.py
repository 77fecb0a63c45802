"""Whether chance explains a result.

A random trader is the contestant with its eyes shut. It opens, resizes and closes positions when
the contestant did, at the same share of equity and the same cost, but draws each new position's
symbol by lot. So exposure, turnover, concentration and costs all match, and only the picks differ.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glassdesk.arena.scoring.board import Board
from glassdesk.market.history import Floats
from glassdesk.trading.performance import period_returns

RANDOM_TRADERS = 1000
RESAMPLES = 2000
SIGNIFICANCE = 0.05
FEWEST_PERIODS = 5
_TIE = 1e-9
_RUIN = -1 + 1e-9  # keeps a total loss's logarithm finite


@dataclass(frozen=True)
class Trial:
    """Logarithmic returns for each period."""

    own: Floats
    random: Floats  # a column for each random trader
    invested: Floats  # the share of equity in the universe's symbols
    choices: int  # how many symbols could ever be bought

    def part(self, periods: slice) -> "Trial":
        return Trial(self.own[periods], self.random[periods], self.invested[periods], self.choices)


def run_trial(equity: Floats, held: Floats, board: Board, seed: list[int]) -> Trial:
    """`equity` starts with the opening cash. `held` is each position's value at each close."""
    gaps, sessions = board.moves()
    opening = np.where(equity[:-1] > 0, equity[:-1], np.inf)[:, None]
    overnight = np.vstack([np.zeros_like(held[:1]), held[:-1]]) / opening
    by_day = held / (1 + sessions) / opening
    own = period_returns(equity)
    # What the market's moves leave unexplained is costs, and every random trader bears it too.
    costs = own - (overnight * gaps + by_day * sessions).sum(axis=1)
    rng = np.random.default_rng([*seed, 1])
    random = _random_returns(overnight, by_day, board, rng) + costs[:, None]
    return Trial(
        np.log1p(np.maximum(own, _RUIN)),
        np.log1p(np.maximum(random, _RUIN)),
        np.abs(by_day).sum(axis=1),
        int(board.tradable().any(axis=0).sum()),
    )


def _random_returns(
    overnight: Floats, by_day: Floats, board: Board, rng: np.random.Generator
) -> Floats:
    gaps, sessions = board.moves()
    tradable = board.tradable()
    # stand_ins[s, r] is what random trader r holds in place of symbol s.
    stand_ins = np.repeat(np.arange(len(board.symbols))[:, None], RANDOM_TRADERS, axis=1)
    returns = np.zeros((len(by_day), RANDOM_TRADERS))
    for period, (before, after) in enumerate(zip(overnight, by_day, strict=True)):
        kept, held = np.flatnonzero(before), np.flatnonzero(after)
        returns[period] = before[kept] @ gaps[period][stand_ins[kept]]
        opened = np.flatnonzero((after != 0) & (before == 0))
        if len(opened):
            free = np.concatenate([opened, np.flatnonzero(after == 0)])
            drawn = rng.permuted(stand_ins[free], axis=0)
            if not tradable[period].all():
                order = np.argsort(~tradable[period][drawn], axis=0, kind="stable")
                drawn = np.take_along_axis(drawn, order, axis=0)
            stand_ins[free] = drawn
        returns[period] += after[held] @ sessions[period][stand_ins[held]]
    return returns


def judge(trial: Trial, contestants: int, seed: list[int]) -> dict[str, Any]:
    if reason := _obstacle(trial):
        return untested(*reason)
    own, random = trial.own.sum(), trial.random.sum(axis=0)
    beaten = int((random < own - _TIE).sum())
    p_value = (RANDOM_TRADERS - beaten + 1) / (RANDOM_TRADERS + 1)
    corrected = min(1.0, p_value * contestants)
    typical = float(np.exp(random.mean()))
    excess = trial.own - trial.random.mean(axis=1)
    rng = np.random.default_rng([*seed, 2])
    low, high = (typical * np.expm1(_interval(excess, SIGNIFICANCE / contestants, rng))).tolist()
    # Rank alone would reward a taste for wild symbols, whose luck is wider than the average's.
    skilled = corrected <= SIGNIFICANCE and low > 0
    return {
        "verdict": "evidence of skill" if skilled else "no detectable skill",
        "explanation": _explanation(beaten, p_value, contestants, skilled),
        "tested": True,
        "skilled": skilled,
        "random_traders": RANDOM_TRADERS,
        "percentile": 100 * beaten / RANDOM_TRADERS,
        "p_value": round(p_value, 4),
        "contestants": contestants,
        "corrected_p_value": round(corrected, 4),
        "excess_return_pct": round(100 * (float(np.exp(own)) - typical), 4),
        "excess_interval_pct": [round(100 * low, 4), round(100 * high, 4)],
        "random_return_pct": {
            f"p{rank}": round(100 * float(np.expm1(np.percentile(random, rank))), 4)
            for rank in (5, 25, 50, 75, 95)
        },
    }


def untested(verdict: str, explanation: str) -> dict[str, Any]:
    figures = (
        "random_traders percentile p_value contestants corrected_p_value excess_return_pct "
        "excess_interval_pct random_return_pct"
    ).split()
    words = {"verdict": verdict, "explanation": explanation, "tested": False, "skilled": False}
    return words | dict.fromkeys(figures)


def _obstacle(trial: Trial) -> tuple[str, str] | None:
    invested = int(np.count_nonzero(trial.invested))
    if not invested:
        return "no trades to test", "It held none of the universe's symbols at any close."
    if trial.choices < 2:
        return "one symbol, no test", "With one symbol to buy, a random trader would do the same."
    if invested < FEWEST_PERIODS:
        return (
            "too few periods",
            f"The luck test needs {FEWEST_PERIODS} periods with a position, and it has {invested}.",
        )
    return None


def _interval(excess: Floats, outside: float, rng: np.random.Generator) -> Floats:
    """A circular block bootstrap of the sum. Blocks keep streaks together."""
    count = len(excess)
    length = max(1, round(count ** (1 / 3)))
    blocks = -(-count // length)
    sums = np.convolve(np.concatenate([excess, excess[: length - 1]]), np.ones(length), "valid")
    resampled = np.zeros(RESAMPLES)
    for _ in range(blocks):
        resampled += sums[rng.integers(count, size=RESAMPLES)]
    # Resampling a short record understates its spread by this factor.
    widening = np.sqrt(count / (count - length) * count / (blocks * length))
    spread = np.quantile(resampled - sums.mean() * blocks, [outside / 2, 1 - outside / 2])
    return np.asarray(excess.sum() + widening * spread)


def _explanation(beaten: int, p_value: float, contestants: int, skilled: bool) -> str:
    corrected = min(1.0, p_value * contestants)
    chance = f"p = {p_value:.3f}"
    if contestants > 1:
        chance += f", or {corrected:.3f} among {contestants} contestants"
    rank = f"It beat {beaten:,} of {RANDOM_TRADERS:,} random traders ({chance})"
    if skilled:
        return f"{rank}, and the interval on its excess return lies above zero."
    if corrected <= SIGNIFICANCE:
        return f"{rank}, but the interval on its excess return includes zero."
    if beaten == RANDOM_TRADERS:
        return f"{rank}. They are too few to single out one of so many contestants."
    return f"{rank}, which luck can explain."
