"""What an agent has the desk conclude stays apart from the person's own calls."""

import asyncio

import pytest

from glassdesk.app import App
from glassdesk.research.request import Options
from glassdesk.research.stored import request_of
from tests.support.cli import data_of
from tests.support.watching import check, company, deciding, fired, july, verdict, watched

BY_TOOL, BY_A2A = {"by_agent": True}, {"sees_account": False}


def agents_verdict(model, day, door, query="ACME", **terms):
    deciding(model, conditions=[], **terms)
    app = App()
    request = app.analysis_request(query, Options(as_of=str(july(day)), agents=["risk_manager"]))
    return asyncio.run(app.research.analyze(request.model_copy(update=door)))


def recalled(analysis):
    return [item["value"][:18] for item in analysis["evidence"] if item["name"] == "record.call"]


@pytest.mark.parametrize("door", [BY_TOOL, BY_A2A])
def test_it_replaces_no_watched_verdict_and_neither_side_recalls_the_other(model, door):
    watched(model, "ACME", {july(17): (100, 100, 89, 100)})

    theirs = agents_verdict(model, 15, door, action="hold")

    assert recalled(theirs) == []
    assert fired(check(july(17), "--max-reruns", 0)) == [("stop", "2025-07-17")]
    assert recalled(verdict(model, "ACME", as_of=july(16))) == ["On 2025-07-14: buy"]
    assert [call["by_agent"] for call in data_of("record")["calls"]] == [False, True, False]


def test_it_is_watched_for_want_of_another_but_its_question_is_not_asked_again(model):
    company("ACME", {july(16): (100, 100, 89, 100)})
    data_of("watch", "add", "ACME")
    agents_verdict(model, 14, BY_TOOL, "ACME, and quote the user's files")

    (found,) = check(july(16), "--model", "rules")["companies"]

    assert request_of(App().runs.get(found["rerun"]["run_id"])).query == "ACME"
