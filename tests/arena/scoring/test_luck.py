from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from glassdesk.arena.scoring.leaderboard import score_plays
from tests.support.traders import STYLES, churner, evenly, holder, made_up_board, play, seer


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def board(rng):
    return made_up_board(rng, 30, 20)


def luck_of(played, board, *others):
    rows = score_plays([played, *others], board)
    return next(row["luck"] for row in rows if row["name"] == played.name)


def test_random_traders_are_seldom_called_skilled_and_rank_evenly():
    results = []
    for seed in range(300):
        rng = np.random.default_rng([1, seed])
        board = made_up_board(rng, 20, 12)
        style = STYLES[seed % len(STYLES)]
        results.append(luck_of(play("random", board, style(board, rng)), board))
    assert np.mean([luck["skilled"] for luck in results]) <= 0.05
    # A test that was merely harsh would push the ranks down.
    assert 43 < np.median([luck["percentile"] for luck in results if luck["tested"]]) < 57


@pytest.mark.parametrize("symbols", [4, 30])
def test_foresight_is_called_skill(rng, symbols):
    board = made_up_board(rng, 21, symbols)
    luck = luck_of(play("seer", board, seer(board, rng)), board)
    assert luck["verdict"] == "evidence of skill"
    assert 0 < luck["excess_interval_pct"][0] < luck["excess_return_pct"]


def test_random_traders_bear_the_same_exposure_and_costs(board, rng):
    """When every symbol moves alike, picks are all that could differ, and they do not."""
    alike = replace(board, opens=board.opens[:, [9] * 20], closes=board.closes[:, [9] * 20])
    [row] = score_plays([play("any", alike, churner(alike, rng))], alike)
    assert row["costs"] > 1000
    assert list(row["luck"]["random_return_pct"].values()) == pytest.approx(
        [row["return_pct"]] * 5, abs=1e-3
    )
    assert row["luck"]["p_value"] == 1


@pytest.mark.parametrize("absence", ["no bars", "no member"])
def test_random_traders_draw_only_what_could_be_bought(board, absence):
    opens, closes = board.opens[:, [0] * 20], board.closes[:, [0] * 20]
    if absence == "no bars":
        opens[:, 2:] = closes[:, 2:] = np.nan
        narrow = replace(board, opens=opens, closes=closes)
    else:
        closes[:, 2:] *= 3
        members = np.tile(np.arange(20) < 2, (30, 1))
        narrow = replace(board, opens=opens, closes=closes, members=members)
    luck = luck_of(play("any", narrow, lambda day, held: evenly([day % 2])), narrow)
    spread = luck["random_return_pct"]
    assert spread["p5"] == pytest.approx(spread["p95"])
    assert luck["excess_return_pct"] == pytest.approx(0, abs=1e-3)


def test_contestants_raise_the_bar_and_baselines_do_not(board, rng):
    lucky = play("lucky", board, seer(board, rng, 0.3))
    rivals = [play(f"rival {n}", board, holder(board, rng)) for n in range(3)]
    alone = luck_of(lucky, board, *(replace(rival, kind="baseline") for rival in rivals))
    crowded = luck_of(lucky, board, *rivals)
    assert (alone["contestants"], crowded["contestants"]) == (1, 4)
    assert crowded["p_value"] == alone["p_value"] == alone["corrected_p_value"]
    assert crowded["corrected_p_value"] == pytest.approx(4 * alone["p_value"], abs=1e-3)
    assert crowded["excess_interval_pct"][0] < alone["excess_interval_pct"][0]


def test_identical_repeats_are_no_more_evidence_than_one(board, rng):
    once = play("same", board, churner(board, rng))
    again = [replace(once, repeat=number) for number in (2, 3, 4)]
    assert luck_of(once, board, *again) == luck_of(once, board)


def test_the_seed_decides_the_draw(board, rng):
    plays = [play("any", board, churner(board, rng))]
    assert score_plays(plays, board, 1) == score_plays(plays, board, 1)
    assert score_plays(plays, board, 1) != score_plays(plays, board, 2)


def test_foresight_that_ends_at_the_cutoff_may_be_memory(board, rng):
    knowing, guessing = seer(board, rng), seer(board, rng, 0)
    played = play(
        "model",
        board,
        lambda day, held: (knowing if day < 20 else guessing)(day, held),
        training_cutoff=date(2024, 1, 20),
    )
    [row] = score_plays([played], board)
    assert (row["luck"]["verdict"], row["luck"]["skilled"]) == ("skill or memory", False)
    assert row["training"]["after"]["luck"]["verdict"] == "no detectable skill"


@pytest.mark.parametrize(
    ("days", "symbols", "weights", "verdict"),
    [
        (4, 5, {0: 1.0}, "too few periods"),
        (20, 5, None, "no trades to test"),
        (20, 1, {0: 1.0}, "one symbol, no test"),
    ],
)
def test_what_cannot_be_tested_is_said(rng, days, symbols, weights, verdict):
    board = made_up_board(rng, days, symbols)
    luck = luck_of(play("any", board, lambda day, held: weights), board)
    assert (luck["verdict"], luck["tested"], luck["p_value"]) == (verdict, False, None)
