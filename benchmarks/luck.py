"""The luck test's speed, how often it calls a random trader skilled, and what it can detect."""

import time
from functools import partial

import numpy as np

from benchmarks.targets import Targets
from glassdesk.arena.scoring.leaderboard import score_plays
from tests.support.traders import STYLES, churner, holder, made_up_board, play, seer

MARKETS = 400


def seconds(style):
    rng = np.random.default_rng(0)
    board = made_up_board(rng, 250, 100)
    played = play("timed", board, style(board, rng))
    start = time.process_time()
    score_plays([played], board)
    return time.process_time() - start


def percent_skilled(style, days, markets):
    called = 0
    for seed in range(markets):
        rng = np.random.default_rng([seed, days, *repr(getattr(style, "__name__", "")).encode()])
        board = made_up_board(rng, days, 30)
        [row] = score_plays([play("trader", board, style(board, rng))], board, seed)
        called += row["luck"]["skilled"]
    return 100 * called / markets


def main():
    targets = Targets()
    print("CPU to score one contestant, 100 symbols over 250 days")
    targets.at_most("three symbols, held", seconds(holder), 2, " s")
    targets.at_most("25 new symbols each day", seconds(churner), 2, " s")
    for days in (21, 63):
        print(f"Called skilled, in {MARKETS} markets of 30 symbols over {days} days")
        for style in STYLES:
            targets.at_most(style.__name__, percent_skilled(style, days, MARKETS), 5, "%")
        targets.at_least("foresight every day", percent_skilled(seer, days, 50), 95, "%")
        sometimes = percent_skilled(partial(seer, accuracy=0.25), days, 100)
        targets.note("foresight on one day in four", sometimes, "%")
    targets.finish()


if __name__ == "__main__":
    main()
