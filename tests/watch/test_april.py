"""Apple's April 2025, a day at a time."""

import csv

from tests.support.cli import data_of
from tests.support.desk import prompts_by_role
from tests.support.shared import shared
from tests.support.watching import check, deciding, fired, lines, verdict

NO_LEVELS = {"stop": None, "target": None}


def closes():
    with shared("data/prices/us-2024-2026/AAPL.csv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return {row["Date"]: float(row["Close"]) for row in rows if row["Date"][:7] == "2025-04"}


def condition(metric, comparison, level):
    return [{"metric": metric, "comparison": comparison, "level": level}]


def test_a_condition_fires_on_its_day_and_quiet_days_call_no_model(apple, model, monkeypatch):
    april = closes()
    broken_on = min(day for day, close in april.items() if close < 175)
    deciding(model, conditions=condition("valuation.price", "<", 175), **NO_LEVELS)
    first = data_of("analyze", "AAPL", "--as-of", "2025-03-31")
    data_of("watch", "add", "Apple")
    deciding(model, action="hold", conditions=condition("valuation.price", "<", 150))

    calls, digests = {}, {}
    for day in april:
        monkeypatch.setenv("GLASSDESK_CLOCK", day)
        before = len(model.requests)
        digests[day] = data_of("watch", "check")
        calls[day] = len(model.requests) - before

    assert broken_on == "2025-04-08"  # the day before, only the low was under 175
    assert len(calls) == 21
    assert {day: count for day, count in calls.items() if count} == {broken_on: 15}
    assert [day for day, digest in digests.items() if not digest["quiet"]] == [broken_on]
    digest = digests[broken_on]
    event = digest["companies"][0]["events"][0]
    assert fired(digest) == [("condition", broken_on)]
    assert (event["value"], event["verdict"]) == (april[broken_on], first["run_id"])
    assert "at $171.83: price below $175.00" in lines(digest, "facts")[0]
    assert "Buy → Hold" in lines(digest, "opinions")[0]
    assert "Said by" not in "".join(lines(digest, "facts"))
    seeing = [name for name, text in prompts_by_role(model).items() if "On 2025-03-31: buy" in text]
    assert sorted(seeing) == ["research_manager", "risk_manager"]


def test_one_late_check_finds_a_measured_condition_and_the_new_filings(apple, model):
    vix = condition("volatility.vix", ">", 50)
    verdict(model, "AAPL", as_of="2025-04-03", conditions=vix, **NO_LEVELS)
    data_of("watch", "add", "AAPL")

    digest = check("2025-05-02", "--max-reruns", 0)

    # The VIX closed above 50 only on 8 April, which FRED published later.
    spike = digest["companies"][0]["events"][0]
    assert spike["value"] == 52.33
    assert "2025-04-08" <= spike["day"] <= "2025-04-10"
    assert fired(digest)[1:] == [("filing", "2025-05-01")]
    assert "8-K filed on 2025-05-01. Current report: results announced." in digest["text"]
    assert fired(check("2025-05-05", "--max-reruns", 0)) == [("filing", "2025-05-02")]
    assert len(model.requests) == 1
