import re
import sys
from pathlib import Path

import pytest

from glassdesk.core import plugins
from tests.support.cli import data_of, error_of
from tests.support.importing import closes
from tests.support.model_endpoint import in_order, prompt_text, tool_call
from tests.support.seats import DAYS, play_contest, recorded, statuses, trades, write_contest

EXAMPLES = Path(__file__).parents[3] / "examples/contestants"
BUYER = """
class Buyer:
    def __init__(self, shares, repeat):
        self.shares = shares * repeat

    {}def play(self, seat):
        answer = {}seat.call("buy", symbol="AAPL", amount=self.shares)
        return answer["data"]["position"]
"""


@pytest.fixture(autouse=True)
def own_import_path(apple, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize(
    ("named", "words"), [("mine:Buyer", ("", "")), ("mine.py:Buyer", ("async ", "await "))]
)
def test_a_class_beside_the_config_plays_with_its_options(store, named, words):
    Path("mine.py").write_text(BUYER.format(*words), "utf-8")
    result = play_contest({"agent_type": named, "shares": 2}, repeats=2)
    assert sorted(amount for *_, amount in trades(store, result)) == [2, 2, 4, 4]
    assert {turn["note"] for turn in recorded(store, result, "turn")} == {"2.0", "4.0", "8.0"}


def test_an_installed_entry_point_names_a_class(store, monkeypatch, tmp_path):
    info = tmp_path / "site/buyers-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: buyers\nVersion: 1\n", "utf-8")
    points = "[glassdesk.contestants]\nbuyer = installed_buyers:Buyer\nLoud = x:Y\n"
    (info / "entry_points.txt").write_text(points, "utf-8")
    (info.parent / "installed_buyers.py").write_text(BUYER.format("", ""), "utf-8")
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setattr(plugins, "_installed", plugins._installed.__wrapped__)  # uncached
    monkeypatch.setattr(plugins, "problems", {})
    result = play_contest({"agent_type": "buyer", "shares": 1}, days=1)
    assert trades(store, result) == [(DAYS[0], "buy", "AAPL", 1)]
    refused = error_of("arena", "run", write_contest({"agent_type": "Loud"}))["message"]
    assert re.search("Left out: its name must be .* uninstall buyers", refused)


def test_an_exception_or_an_exit_fails_one_period(store):
    source = "class A:\n def play(self, seat):\n  day = seat.briefing.now.day\n  1 / (day - 2)\n"
    Path("mine.py").write_text(f"{source}  if day == 3: raise SystemExit(3)", "utf-8")
    result = play_contest({"agent_type": "mine:A"}, days=3)
    assert statuses(store, result) == ["failed", "failed", "played"]


def test_a_model_calls_the_class_s_tool_at_the_seat_s_clock(store, model):
    model.script = in_order(tool_call("trailing_return", {"symbol": "AAPL", "days": 1}), "Done.")
    named = f"{EXAMPLES / 'my_contestants.py'}:ModelWithMyTools"
    play_contest({"agent_type": named, "basemodel": "scripted"}, days=1)
    offered = {tool["function"]["name"] for tool in model.requests[0]["tools"]}
    assert {"buy", "trailing_return"} <= offered
    known = closes(store, "AAPL")
    answered = re.search(r'"return": ([-\d.e]+)', prompt_text(model.requests[1]))[1]
    assert float(answered) == pytest.approx(known["2025-05-30"] / known["2025-05-29"] - 1)


def test_the_example_contest_runs_as_its_first_line_says():
    result = data_of("--demo", "arena", "run", EXAMPLES / "contest.json")
    rows = {row["name"]: row for row in result["leaderboard"]}
    for name in ("dip", "desk-rules"):
        assert rows[name]["status"] == "completed"
        assert rows[name]["final_value"] != 10_000


@pytest.mark.parametrize(
    ("named", "source", "complaint"),
    [
        ("BaseAgnet", "", "did you mean BaseAgent?"),
        ("absent_module:A", "", "No module named"),
        ("absent.py:A", "", "no such file"),
        ("mine:A", "class A(", "SyntaxError"),
        ("mine:B", "class A: ...", "no class 'B'"),
        ("mine:A", "class A: ...", "needs a method play"),
        ("mine:A", "class A:\n def __init__(self, size): ...", "'size'"),
        ("mine:A", "def buy(context): ...\nclass A: tools = [buy]", "buy is taken"),
        ("mine:A", "def f(context, x): ...\nclass A: tools = [f]", "annotated"),
    ],
)
def test_a_class_that_cannot_play_stops_the_contest_before_it_starts(named, source, complaint):
    Path("mine.py").write_text(source, "utf-8")
    error = error_of("arena", "run", write_contest({"agent_type": named}))
    assert (error["data"]["field"], complaint in error["message"]) == ("models.0.agent_type", True)
    assert data_of("runs", "list")["runs"] == []
