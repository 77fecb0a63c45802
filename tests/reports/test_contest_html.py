from dataclasses import replace
from datetime import date
from html.parser import HTMLParser

import numpy as np
import pytest

from glassdesk.arena.record import Play
from glassdesk.arena.scoring.leaderboard import score_plays
from glassdesk.cli.arena_display import show_leaderboard
from glassdesk.reports.contest_html import contest_html
from tests.support.traders import churner, holder, made_up_board, play, seer

HOSTILE = '<script src="//x">[bold]$body\x1b[2J'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(5)
    board = made_up_board(rng, 30, 10)
    long_name = "a-provider/a-model-with-a-very-long-name-2025-10-01"
    repeated = play(long_name, board, churner(board, rng), training_cutoff=date(2024, 1, 9))
    plays = [
        play(HOSTILE, board, seer(board, rng)),
        repeated,
        replace(play(long_name, board, holder(board, rng)), repeat=2),
        play("cash", board, lambda day, held: None, kind="baseline"),
        Play("absent", 1000, []),
    ]
    words = dict.fromkeys(("title", "costs", "period"), HOSTILE)
    return {
        "leaderboard": score_plays(plays, board),
        "warnings": [HOSTILE],
        "fictional": True,
    } | words


def test_the_page_is_self_contained_and_names_stay_text(result):
    html = contest_html(result)
    page = Page(html)
    assert not {"script", "link", "img", "iframe"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert "url(" not in html
    assert HOSTILE.replace("\x1b", "") in page.text
    assert page.tags.count("svg") == 3
    for words in ("Drawdown", "evidence of skill", "fictional", "Repeats", "before cutoff"):
        assert words in page.text


def test_an_empty_leaderboard_still_makes_a_page():
    assert "No contestant has a result." in contest_html({"leaderboard": []})


def test_the_terminal_keeps_figures_whole_in_80_columns(result, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    show_leaderboard(result)
    shown = capsys.readouterr().out
    assert max(map(len, shown.splitlines())) <= 80
    assert "[bold]" in shown
    assert "\x1b[2J" not in shown
    for row in result["leaderboard"]:
        assert f"{row['final_value']:,.2f}" in shown
        assert row["luck"]["verdict"] in shown
