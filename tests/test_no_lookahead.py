"""Two markets that differ only after the clock must look the same from before it."""

import json
import os
import re
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from glassdesk.tools.catalogue import CATALOGUE, select_tools
from tests.support import worlds
from tests.support.cli import ask, data_of
from tests.support.desk import play_role
from tests.support.model_endpoint import tool_calls
from tests.support.tool_arguments import calls_of

# These write files or runs, and have a test of their own below.
WRITERS = select_tools(["reports", "research"])
READ_TOOLS = [t for t in CATALOGUE.values() if t.effect == "read" and t not in WRITERS]
# An example builds two stores, so there are few, and none is shrunk. Raise this to search longer.
EXAMPLES = int(os.environ.get("LOOKAHEAD_EXAMPLES", "2"))
few = settings(max_examples=EXAMPLES, phases=[Phase.generate])

days = st.dates(worlds.FIRST_CLOCK, worlds.LAST_CLOCK)
weekdays = days.filter(lambda day: day.weekday() < 5)
weekends = days.map(lambda day: day + timedelta(5 - day.weekday() + day.day % 2))


def times(on, first, last):
    edges = st.sampled_from([last, first])
    return st.builds(worlds.at, on, edges | st.times(first, last))


CLOCKS = {
    "before the open": times(weekdays, time.min, time(9, 29, 59)),
    "in the session": times(weekdays, worlds.OPEN, time(15, 59, 59)),
    "after the close": times(weekdays, worlds.CLOSE, time(23)).map(lambda t: t.astimezone(UTC)),
    "a day's end or a weekend": weekdays | weekends | times(weekends, time.min, time(23)),
}
seeds = st.integers(0, 999)
other_futures = st.none() | st.integers(1, 999)


def two_worlds(folders, clock, seed, future):
    return [worlds.build_world(folders.mktemp("world"), clock, seed, f) for f in (0, future)]


def day_of(clock):
    return clock.astimezone(worlds.NEW_YORK).date() if isinstance(clock, datetime) else clock


def answers_in(home, clock, calls):
    app = worlds.app_in(home)
    context = worlds.tool_context(app, clock)
    answers = [tool.call(context, arguments) for tool, arguments in calls]
    app.store.close()
    return answers


@pytest.mark.parametrize("when", CLOCKS)
@few
@given(data=st.data(), seed=seeds, future=other_futures)
def test_no_answer_depends_on_the_future(when, tmp_path_factory, monkeypatch, data, seed, future):
    clock = data.draw(CLOCKS[when])
    homes = two_worlds(tmp_path_factory, clock, seed, future)
    dice = Random(f"{when} {seed}")
    calls = [(tool, each) for tool in READ_TOOLS for each in calls_of(tool, day_of(clock), dice)]

    ones, others = (answers_in(home, clock, calls) for home in homes)

    for (tool, arguments), one, other in zip(calls, ones, others, strict=True):
        assert one == other, f"{tool.name}({arguments}) sees past {clock}"
        assert f"{tool.name} failed:" not in one.get("error", {}).get("message", "")
    answered = {tool.name for (tool, _), one in zip(calls, ones, strict=True) if one["ok"]}
    assert answered == {tool.name for tool in READ_TOOLS}, "an error proves too little"

    def facts_in(home):
        monkeypatch.setenv("GLASSDESK_HOME", str(home))
        return ask("facts", worlds.SYMBOLS[seed % 4], "--as-of", clock.isoformat())

    assert facts_in(homes[0]) == facts_in(homes[1])


def writings_in(home, clock):
    """Each writer's name and answer, without the run's id and the folder, and the charts."""
    app, answers = worlds.app_in(home), []
    context = worlds.tool_context(app, clock)
    context = replace(context, outputs=home / "outputs")

    def ask_tool(name, **arguments):
        answer = CATALOGUE[name].call(context, arguments)
        assert answer["ok"], answer
        answers.append((name, answer["data"]))
        return answer["data"]

    ahead = {"start": f"{day_of(clock) - timedelta(40)}", "end": f"{day_of(clock) + timedelta(30)}"}
    chart = ask_tool("create_chart", symbol=worlds.ADJUSTED, **ahead)["path"]
    ask_tool("create_comparison", symbols=[worlds.TRADED, worlds.ADJUSTED], **ahead)
    ask_tool("save_report", title="Acme", content="Up.", charts=[chart])
    run_id = ask_tool("start_research", query=worlds.ADJUSTED, model="host", fast=True)["run_id"]
    for task in ask_tool("get_research", run_id=run_id)["tasks"]:
        state = ask_tool("submit_report", run_id=run_id, role=task["role"], report="Up 5.5%.")
    assert "valuation.price" in state["shared_evidence"]
    ask_tool("cancel_research", run_id=run_id)
    app.store.close()
    assert {name for name, _ in answers} == {tool.name for tool in WRITERS}
    charts = [Path(data["path"]).read_bytes() for name, data in answers if "create" in name]
    # A chart's name digests its prices, whose last bit depends on how a split was folded in.
    return re.sub(rf"{run_id}|{home.name}|\w+\.png", "", json.dumps(answers)).split("\\n"), charts


def test_no_chart_and_no_hosted_brief_depends_on_the_future(tmp_path_factory):
    clock = worlds.at(worlds.FIRST_CLOCK + timedelta(2), time(11))
    one, other = (writings_in(home, clock) for home in two_worlds(tmp_path_factory, clock, 3, 1))
    assert one == other


def prying(today):
    """Plays every role. One that has tools first asks them about the weeks ahead."""
    later = {"start": f"{today - timedelta(5)}", "end": f"{today + timedelta(30)}"}
    calls = [
        ("get_historical_data", {"symbol": worlds.ADJUSTED, **later}),
        ("get_historical_data", {"symbol": worlds.TRADED, "start": f"{today + timedelta(1)}"}),
        ("get_stock_price", {"symbol": worlds.TRADED, "as_of": later["end"]}),
        ("get_stock_price", {"symbol": worlds.UNBORN}),
        ("get_information", {"query": f"Acme {later['end']}"}),
    ]

    def reply(body):
        offered = {tool["function"]["name"] for tool in body.get("tools", ())}
        if calls[0][0] in offered and all(m["role"] != "tool" for m in body["messages"]):
            return tool_calls(*calls)
        return play_role(body)

    return reply


@few
@given(
    clock=st.one_of(CLOCKS["in the session"], *CLOCKS.values()), seed=seeds, future=other_futures
)
def test_no_prompt_depends_on_the_future(tmp_path_factory, monkeypatch, model, clock, seed, future):
    model.script = prying(day_of(clock))

    def requests_in(home):
        monkeypatch.setenv("GLASSDESK_HOME", str(home))
        model.requests.clear()
        result = data_of("analyze", worlds.SYMBOLS[seed % 2], "--as-of", clock.isoformat())
        assert result["decision"]["status"] == "decided"
        assert any(m["role"] == "tool" for body in model.requests for m in body["messages"])
        # The endpoint numbers its tool calls, and analysts ask in any order.
        return sorted(re.sub(r"call_\d+", "call", json.dumps(body)) for body in model.requests)

    ones, others = map(requests_in, two_worlds(tmp_path_factory, clock, seed, future))

    assert len(ones) > 15
    for one, other in zip(ones, others, strict=True):
        assert one.split("\\n") == other.split("\\n")


def test_the_worlds_differ_for_every_market_tool_once_the_clock_moves_on(tmp_path_factory):
    clock = worlds.at(worlds.FIRST_CLOCK, time(11))
    later = worlds.FIRST_CLOCK + timedelta(11)
    tools = [tool for tool in READ_TOOLS if tool.group in ("market", "company", "news")]
    calls = [(tool, each) for tool in tools for each in calls_of(tool, later, Random(0))[:1]]

    ones, others = (answers_in(h, later, calls) for h in two_worlds(tmp_path_factory, clock, 0, 1))

    pairs = zip(calls, ones, others, strict=True)
    assert [tool.name for (tool, _), one, other in pairs if one == other] == []
