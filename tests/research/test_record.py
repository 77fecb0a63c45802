import csv
import re
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from glassdesk.app import App
from glassdesk.core.records import Split
from glassdesk.research.record import calls
from glassdesk.research.record.calls import Call
from glassdesk.research.record.outcomes import Outcome
from glassdesk.research.record.statistics import summary, wilson
from glassdesk.research.roster import role
from tests.support.cli import ask, data_of, run
from tests.support.desk import prompts_by_role
from tests.support.model_endpoint import http_error
from tests.support.shared import shared
from tests.support.watching import (  # noqa: F401
    WEEKDAYS,
    bars,
    blank_store,
    company,
    july,
    one_store_a_home,
    put,
    verdict,
)

NEW_YORK = ZoneInfo("America/New_York")
A_WEEK = ("--horizon", "1w")


def made_at_the_time(analysis, moment):
    """Tests cannot run in the past, so the stored run is given that date."""
    runs = App().runs
    stored = runs.get(analysis["run_id"]).summary
    terms = stored[calls.TERMS] | {"hindsight": False, "made_at": f"{moment}:00-04:00"}
    runs.update(analysis["run_id"], summary=stored | {calls.TERMS: terms})


def real_return(symbol, first, last):
    with shared(f"data/prices/us-2024-2026/{symbol}.csv").open(encoding="utf-8") as file:
        rows = {row["Date"]: row for row in csv.DictReader(file)}
    return float(rows[last]["Close"]) / float(rows[first]["Open"]) - 1


def test_both_returns_run_from_the_first_open_after_the_call(apple, model):
    verdict(model, "AAPL", "--horizon", "2w", as_of="2025-04-04")  # a Friday; due on Good Friday

    early, late = (data_of("record", "--as-of", day) for day in ("2025-04-21T15:59", "2025-04-21"))

    assert early["calls"][0]["outcome"]["status"] == "open"
    outcome = late["calls"][0]["outcome"]
    own, index = (real_return(symbol, "2025-04-07", "2025-04-21") for symbol in ("AAPL", "SPY"))
    assert outcome["stock_return"] == pytest.approx(own, abs=1e-7)
    assert outcome["benchmark_return"] == pytest.approx(index, abs=1e-7)
    assert (outcome["benchmark"], outcome["hit"]) == ("SPY", own > index)
    assert data_of("record", "--as-of", "2025-04-03")["total"] == 0


def test_the_record_keeps_apart_what_must_not_be_mixed(model):
    after = {day: 55 for day in WEEKDAYS if day >= july(17)}
    company("ACME", after, [Split("ACME", july(17), 2)])
    company("HOLE", {july(15): None})
    put(prices=[bars("SPY", {july(21): 104, july(22): 120})])
    made_at_the_time(verdict(model, "ACME", *A_WEEK), "2025-07-15T09:31")
    for action in ("buy", "sell", "hold", "abstain"):
        last = verdict(model, "ACME", *A_WEEK, action=action)
    verdict(model, "HOLE", *A_WEEK, "--model", "other")
    model.script = lambda body: http_error(401)
    assert not ask("analyze", "ACME", "--as-of", july(14), "--agents", "risk_manager")["ok"]

    record = data_of("record")

    live, hindsight = record["at_the_time"], record["hindsight"]
    slow = record["calls"][0]["outcome"]  # its verdict came a minute after Tuesday's open
    assert (slow["entry_day"], slow["exit_day"]) == ("2025-07-16", "2025-07-22")
    assert (slow["stock_return"], slow["excess_return"]) == (0.1, -0.1)
    assert (live["calls"], live["hit_rate"], live["caution"]) == (1, 0, None)
    assert hindsight["actions"] == {"buy": 2, "hold": 1, "sell": 1}
    counts = [hindsight[name] for name in ("abstained", "failed", "scored", "unscored", "judged")]
    assert counts == [1, 1, 3, 1, 2]
    assert (hindsight["hit_rate"], hindsight["independent"]["calls"]) == (0.5, 1)
    assert [(g["model"], g["calls"]) for g in hindsight["by_model"]] == [
        ("other", 1),
        ("scripted", 5),
    ]
    shown = " ".join(run("record").stdout.split())
    assert "too small to tell skill from luck" in shown
    assert "HOLE has no open on 2025-07-15" in shown
    App().runs.delete(last["run_id"])
    assert data_of("record", "ACME", "--limit", 1)["total"] == 5


def test_a_run_from_before_the_record_is_entered(model):
    company("ACME")
    run_id, runs = verdict(model, "ACME")["run_id"], App().runs
    (expected,) = data_of("record")["calls"]
    stored = runs.get(run_id).summary
    runs.update(run_id, summary={name: stored[name] for name in stored if name != calls.TERMS})

    (found,) = data_of("record")["calls"]

    assert found | {"made_at": None} == expected | {"made_at": None}
    assert calls.TERMS in runs.get(run_id).summary


def scored(symbol, confidence, excess):
    moment = datetime(2025, 1, 2, tzinfo=NEW_YORK)
    call = Call("", symbol, "decided", "buy", confidence, 7, moment, moment, False, (), None, None)
    days = date(2025, 1, 2), date(2025, 1, 9)
    return call, Outcome("scored", *days, excess_return=excess, hit=excess > 0)


def test_intervals_match_published_values():
    # Newcombe, Statistics in Medicine 17 (1998), examples for the score method.
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_repeating_a_call_buys_no_certainty():
    repeated = summary([scored("ACME", 0.9, 0.1)] * 50)
    spread = summary(
        [scored(f"S{n}", 0.55 if n < 20 else 1, 0.1 if n % 2 else -0.1) for n in range(30)]
    )

    assert (repeated["hits"], repeated["independent"]["calls"]) == (50, 1)
    assert repeated["too_small"]
    assert repeated["independent"]["edge_interval"] is None
    assert spread["notice"] is None
    bands = [(b["calls"], b["mean_confidence"], b["hit_rate"]) for b in spread["calibration"]]
    assert bands == [(20, 0.55, 0.5), (10, 1, 0.5)]
    reach = 2.045 * 0.1 / 29**0.5  # Student's t for 29 degrees of freedom
    assert spread["independent"]["edge_interval"] == pytest.approx((-reach, reach), abs=1e-4)
    assert spread["independent"]["brier"] == pytest.approx((10 * 0.2025 + 10 * 0.3025 + 5) / 30)


def recalled(analysis):
    return [item for item in analysis["evidence"] if item["name"].startswith("record.")]


def test_changing_the_future_changes_nothing_that_the_managers_see(model, monkeypatch, tmp_path):
    def world(name, future):
        monkeypatch.setenv("GLASSDESK_HOME", str(tmp_path / name))
        later = dict.fromkeys(day for day in WEEKDAYS if day > july(22))
        past = {july(21): 110}
        splits = [Split("ACME", july(23), 7)] if future else []
        company("ACME", past | dict.fromkeys(later, future), splits)
        put(prices=[bars("SPY", dict.fromkeys(later, future and 90))])
        verdict(model, "ACME", *A_WEEK)
        verdict(model, "ACME", *A_WEEK, as_of=july(16), action="hold")  # due a day too late
        if future:
            verdict(model, "ACME", as_of=july(23), action="sell")
            verdict(model, "ACME", "--model", "newer", as_of=july(17), action="sell")
            verdict(model, "ACME will crash in August", as_of=july(18), action="sell")
            told = f"{role('risk_manager').brief} ACME crashes in August."
            with monkeypatch.context() as patch:
                patch.setenv("GLASSDESK_ROLES", str(tmp_path))
                (tmp_path / "risk_manager.md").write_text(told, "utf-8")
                verdict(model, "ACME", as_of=july(15), action="sell")
            slow = verdict(model, "ACME", as_of=july(21), action="sell")
            made_at_the_time(slow, "2025-07-23T00:00")
        analysis = verdict(model, "ACME", as_of=july(22))
        return analysis, prompts_by_role(model)["risk_manager"]

    (bare, bare_prompt), (full, full_prompt) = world("bare", None), world("full", 31)

    assert bare_prompt == full_prompt
    assert bare["evidence"] == full["evidence"]
    assert [item["value"] for item in recalled(full)] == [
        "On 2025-07-14: buy, confidence 62%, horizon 7 days. Made in hindsight. It proved right.",
        0.1,
        0.1,
        "On 2025-07-16: hold, confidence 62%, horizon 7 days. Made in hindsight. "
        "Its horizon has not passed, so it has no outcome.",
    ]
    assert re.search(r"\[E\d+\] record.excess_return: 10.0%", full_prompt)


def test_any_models_call_is_recalled_once_it_was_made_and_stays_with_the_run(model):
    company("ACME")
    earlier = verdict(model, "ACME", "--model", "other")
    made_at_the_time(earlier, "2025-07-14T18:00")

    analysis = verdict(model, "ACME", as_of=july(15))
    App().runs.delete(earlier["run_id"])

    assert "On 2025-07-14: buy" in recalled(analysis)[0]["value"]
    assert recalled(data_of("runs", "replay", analysis["run_id"])) == recalled(analysis)
