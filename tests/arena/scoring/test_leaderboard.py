import json
import statistics
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from glassdesk.arena.record import Holding, Period, Play, Trade
from glassdesk.arena.scoring.board import Board
from glassdesk.arena.scoring.leaderboard import score_plays
from glassdesk.core.clock import Clock
from glassdesk.market.files.importer import import_files
from glassdesk.market.view import MarketView
from tests.support.traders import CASH, churner, holder, made_up_board, play

RNG = np.random.default_rng(3)
BOARD = made_up_board(RNG, 12, 8)
PLAYS = [play(name, BOARD, churner(BOARD, RNG)) for name in "abc"]


def gain(played):
    return 100 * (played.periods[-1].equity / CASH - 1)


def test_a_worked_example():
    first, second = (date.fromisoformat(label) for label in BOARD.labels[:2])
    bought, sold = Trade("S0", "buy", 10, 50.5, 50, 1), Trade("S0", "sell", 4, 59, 60, 2)
    periods = [
        Period(str(first), first, "played", 494, {"S0": Holding(10, 550)}, [bought]),
        Period(
            str(second), second, "played", 733, {"S0": Holding(6, 372, True)}, [sold], {"S0": 5}
        ),
    ]
    [row] = score_plays([Play("a", 1000, periods, model_cost_usd=None)], BOARD)
    assert (row["final_value"], row["return_pct"], row["costs"]) == (1105, 10.5, 12)
    assert row["turnover"] == pytest.approx((505 + 236) / statistics.mean([1000, 1044, 1105]))
    assert [p["profit_by_position"] for p in row["equity_curve"]] == [{"S0": 44}, {"S0": 61}]
    assert (row["model_cost_usd"], row["beta"], row["stale_holdings"]) == (None, None, ["S0"])
    assert row["status"] == "stopped"


def test_rows_are_plain_and_best_first():
    rows = score_plays(PLAYS, BOARD)
    assert json.loads(json.dumps(rows, allow_nan=False)) == rows
    assert [row["name"] for row in rows] == [p.name for p in sorted(PLAYS, key=gain, reverse=True)]
    for row in rows:
        profit = sum(row["profit_by_position"].values())
        assert profit == pytest.approx(row["final_value"] - CASH, abs=0.01)


def test_repeats_share_a_row_with_their_spread():
    runs = [replace(p, name="m", repeat=n, model_cost_usd=0.5) for n, p in enumerate(PLAYS, 1)]
    [row] = score_plays(runs, BOARD)
    gains = list(map(gain, runs))
    assert row["return_pct"] == pytest.approx(statistics.mean(gains), abs=1e-5)
    assert row["repeats"]["stdev_return_pct"] == pytest.approx(statistics.stdev(gains), abs=1e-5)
    assert [run["return_pct"] for run in row["repeats"]["runs"]] == pytest.approx(gains, abs=1e-5)
    assert row["model_cost_usd"] == 1.5


def test_failures_are_counted_and_a_contestant_that_never_played_comes_last():
    held = play("flaky", BOARD, holder(BOARD, RNG))
    flaky = replace(held, periods=[*held.periods[:-1], replace(held.periods[-1], status="failed")])
    dead = Play("dead", CASH, [Period(p.label, p.day, "failed", 2 * CASH) for p in held.periods])
    rows = score_plays([dead, Play("absent", CASH, []), flaky], BOARD)
    assert [(row["name"], row["status"], row["failed_periods"]) for row in rows] == [
        ("flaky", "partial", 1),
        ("dead", "failed", 12),
        ("absent", "failed", 0),
    ]
    assert rows[-1]["return_pct"] is None


def test_periods_before_the_cutoff_are_labelled_and_scored_apart():
    [row] = score_plays([replace(PLAYS[0], training_cutoff=date(2024, 1, 5))], BOARD)
    middle, end = (PLAYS[0].periods[place].equity for place in (4, -1))
    before, after = row["training"]["before"], row["training"]["after"]
    assert [p["before_cutoff"] for p in row["equity_curve"]] == [True] * 5 + [False] * 7
    assert before["return_pct"] == pytest.approx(100 * (middle / CASH - 1), abs=1e-5)
    assert after["return_pct"] == pytest.approx(100 * (end / middle - 1), abs=1e-5)


def test_an_unknown_cutoff_is_said_to_be_unknown():
    [row] = score_plays(PLAYS[:1], BOARD)
    assert "unknown" in row["training"]["note"]
    assert row["equity_curve"][0]["before_cutoff"] is None


def test_a_board_has_gaps_where_nothing_traded_and_catches_up_after_them(store, tmp_path):
    (tmp_path / "AAA.csv").write_text(
        "date,open,high,low,close,volume\n2025-03-03,10,11,10,11,5\n2025-03-05,12,13,12,13,5\n"
    )
    import_files(store, [tmp_path / "AAA.csv"])
    labels = ["2025-03-03", "2025-03-04", "2025-03-05"]
    board = Board.read(MarketView(store, Clock()), ["AAA", "NONE"], labels, "1d", "AAA")
    assert board.tradable().tolist() == [[True, False], [False, False], [True, False]]
    gaps, sessions = board.moves()
    assert gaps[:, 0] == pytest.approx([0, 0, 1 / 11])
    assert sessions[:, 0] == pytest.approx([0.1, 0, 1 / 12])
    assert board.benchmark.curve() == pytest.approx([1, 1.1, 1.1, 1.3])
