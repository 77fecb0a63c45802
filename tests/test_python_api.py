"""The Python API gives what the commands give, in the shapes that it declares."""

import _thread
import asyncio
import csv
import json
import threading
from datetime import date
from pathlib import Path

import pytest
from pydantic import TypeAdapter

import glassdesk
from glassdesk import Desk, GlassdeskError
from tests.support.cli import data_of
from tests.support.contests import add_prices, bars
from tests.support.desk import play_role

THEN = "2025-06-02"
TREND = Path(__file__).parents[1] / "examples/strategies/trend.py"


def fits(shape, data):
    TypeAdapter(shape).validate_python(data, strict=True)
    return data


def test_facts_and_bars_equal_the_commands(apple):
    desk = Desk()
    facts = fits(glassdesk.Facts, desk.facts("Apple", as_of=date(2025, 6, 2)))
    assert facts == data_of("facts", "Apple", "--as-of", THEN)
    rows = fits(list[glassdesk.Bar], desk.bars("AAPL", as_of=THEN))
    assert rows == data_of("data", "show", "AAPL", "--as-of", THEN)["bars"]
    assert rows[-1]["date"] == THEN


def test_a_backtest_takes_a_file_or_its_text(apple):
    desk = Desk()
    result = fits(glassdesk.Backtest, desk.backtest(TREND, "Apple", start="2024-01-02", as_of=THEN))
    assert result["total_trades"] > 0
    text = TREND.read_text("utf-8")
    assert desk.backtest(text, "AAPL", start=date(2024, 1, 2), as_of=THEN) == result
    assert not Path("outputs").exists()


def test_an_analysis_runs_inside_a_notebook_s_loop_and_exports(apple):
    async def cell():
        return Desk().analyze("Apple", as_of=THEN, model="rules")

    analysis = fits(glassdesk.Analysis, asyncio.run(cell()))
    assert analysis["decision"] == data_of("runs", "show", analysis["run_id"])["decision"]
    assert Desk().read()["run_id"] == analysis["run_id"]
    assert "Apple" in Desk().export(analysis["run_id"], "apple.md").read_text("utf-8")


def test_an_interrupt_keeps_the_finished_calls(apple, model):
    interrupted, released = threading.Event(), threading.Event()

    def script(body):
        if "You are the trader" in str(body) and not interrupted.is_set():
            interrupted.set()
            _thread.interrupt_main()
            released.wait(30)
        return play_role(body)

    model.script, desk = script, Desk()
    with pytest.raises(KeyboardInterrupt):
        desk.analyze("AAPL", as_of=THEN, agents=["market", "bull", "trader"])
    released.set()
    assert desk.read()["status"] == "stopped"
    assert desk.resume()["reports"]["trader"]["status"] == "done"
    assert len(model.requests) == 4  # only the trader was asked twice


def test_a_run_that_stops_is_raised_with_what_it_has(apple, model):
    model.script = lambda _: 401
    with pytest.raises(GlassdeskError) as raised:
        Desk().analyze("AAPL", as_of=THEN)
    assert raised.value.code == "model_error"
    assert raised.value.data["decision"]["action"] is None


def test_resume_says_why_it_cannot_finish_a_run(store):
    add_prices(store, {"AAA": bars([10, 10, 12, 14, 19])})
    data_of("ask", "AAA price", "--as-of", "2025-10-17")
    with pytest.raises(GlassdeskError, match="its kind is conversation"):
        Desk().resume()
    hosted = {"query": "AAA", "model": "host", "as_of": "2025-10-17"}
    data_of("tool", "start_research", "--args", json.dumps(hosted))
    with pytest.raises(GlassdeskError, match="waits for an MCP client"):
        Desk().resume()


def test_a_contest_from_a_dictionary(store):
    add_prices(store, {"AAA": bars([10, 10, 12, 14, 19])})
    config = {
        "date_range": {"init_date": "2025-10-13", "end_date": "2025-10-17"},
        "models": [{"signature": "trend", "agent_type": "strategy", "file": "all.py"}],
        "symbols": ["AAA"],
        "baselines": [],
        "costs": "none",
    }
    Path("all.py").write_text("def on_bar(bar, state):\n    return 1\n", "utf-8")
    (row,) = fits(glassdesk.Contest, Desk().contest(config))["leaderboard"]
    assert row["return_pct"] == pytest.approx(100, abs=2)  # bought at 10, and closed at 20


def test_a_desk_has_its_own_home_and_settings(tmp_path):
    with Path("prices.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [["date", "close"], ["2025-06-02", 10], ["2025-06-03", 11]]
        csv.writer(file).writerows(rows)
    desk = Desk(tmp_path / "other", {"GLASSDESK_CLOCK": THEN})
    desk.import_data("prices.csv", symbol="AAA", basis="traded")
    assert [bar["close"] for bar in desk.bars("AAA")] == [10]
    with pytest.raises(GlassdeskError):
        Desk().bars("AAA")


@pytest.mark.parametrize("when", ["", "soon"])
def test_an_unreadable_date_never_means_today(when):
    with pytest.raises(GlassdeskError, match="2025-06-02"):
        Desk().facts("AAPL", as_of=when)
