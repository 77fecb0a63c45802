"""The luck test's speed, how often it calls a random trader skilled, and what it can detect."""

import json
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.targets import Targets
from glassdesk.arena.scoring.board import Board, labels_of
from glassdesk.arena.scoring.leaderboard import score_plays
from glassdesk.core.clock import Clock
from glassdesk.market.files.importer import import_files
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store
from tests.support.shared import shared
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


def real_board():
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "prices.db"))
        import_files(store, [shared("data/arena/us-daily/merged.jsonl.gz")])
        view = MarketView(store, Clock())
        with (shared("data/arena/us-daily") / "ledgers/gpt-5/position.jsonl").open("rb") as file:
            symbols = [name for name in json.loads(file.readline())["positions"] if name != "CASH"]
        labels = labels_of(view.history("AAPL"))
        # Calmest first, as the styles expect, judged on days that are not played.
        early = Board.read(view, symbols, labels[:20])
        order = np.argsort(np.diff(np.log(early.closes), axis=0).std(axis=0))
        board = Board.read(view, [symbols[column] for column in order], labels[20:])
        store.close()
    return board


def percent_skilled_on(whole, style, traders):
    """Each trader plays 21 days from a start of its own."""
    called = 0
    for seed in range(traders):
        rng = np.random.default_rng([seed, *style.__name__.encode()])
        start = rng.integers(len(whole.labels) - 20)
        board = whole.over(whole.labels[start : start + 21])
        [row] = score_plays([play("trader", board, style(board, rng))], board, seed)
        called += row["luck"]["skilled"]
    return 100 * called / traders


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
    board = real_board()
    print(f"Called skilled, of 200 traders over 21 real days of {len(board.symbols)} NASDAQ stocks")
    for style in STYLES:
        targets.note(style.__name__, percent_skilled_on(board, style, 200), "%")
    targets.finish()


if __name__ == "__main__":
    main()
