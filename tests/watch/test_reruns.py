import asyncio
import json

import pytest

from glassdesk.app import App
from glassdesk.core.errors import StoreUnavailable
from glassdesk.research.service import Research
from glassdesk.research.stored import request_of
from glassdesk.watch.ledger import Ledger
from glassdesk.watch.outbox import Outbox
from glassdesk.watch.request import CheckOptions
from glassdesk.watch.reruns import Reruns
from tests.support.cli import data_of, error_of, run
from tests.support.desk import play_role
from tests.support.model_endpoint import http_error, text
from tests.support.watching import (
    check,
    company,
    fired,
    july,
    lines,
    verdict,
    watched,
    webhook_server,
)

DIP = {july(16): (100, 100, 89, 100)}


class Crash(Exception):
    """No handler of the product catches it, so the run is left as by a kill."""


def reruns(digest):
    return {
        each["symbol"]: each["rerun"] and each["rerun"]["status"] for each in digest["companies"]
    }


def test_the_cap_covers_the_whole_check_and_the_next_one_goes_on(model, monkeypatch, tmp_path):
    monkeypatch.setenv("MODEL_INPUT_PRICE", "1")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "1")
    for symbol, moves in (("ACME", DIP), ("BOLT", DIP), ("CALM", None), ("HELD", DIP)):
        watched(model, symbol, moves, "--agents", "trader,risk_manager")
    (tmp_path / "held.csv").write_text("Symbol,Shares\nHELD,5\n", encoding="utf-8")
    data_of("watch", "import", "held.csv")
    a_dime = {"prompt_tokens": 100_000, "completion_tokens": 0}
    model.script = lambda body: text(json.dumps(play_role(body)), usage=a_dime)
    model.requests.clear()

    capped = check(july(16), "--max-cost", 0.3)

    assert reruns(capped) == {
        "HELD": "completed",
        "ACME": "stopped_at_cap",
        "BOLT": "over_budget",
        "CALM": None,
    }
    assert capped["usage"] == {"reruns": 2, "model_calls": 3, "cost_usd": 0.3}
    assert len(lines(capped, "reruns")) == 2
    following = check(july(17), "--max-reruns", 1)
    assert reruns(following) == {
        "HELD": None,
        "ACME": "completed",
        "BOLT": "over_count",
        "CALM": None,
    }
    assert (fired(following), following["usage"]["cost_usd"], len(model.requests)) == ([], 0.1, 4)


def test_a_failed_analysis_is_no_opinion_and_is_tried_again(model):
    first = watched(model, "ACME", DIP)
    working, model.script = model.script, lambda body: http_error(401, "Bad key")

    failed = check(july(16))

    assert fired(failed) == [("stop", "2025-07-16")]
    assert (reruns(failed), lines(failed, "opinions")) == ({"ACME": "failed"}, [])
    assert failed["companies"][0]["verdict"]["run_id"] == first["run_id"]
    model.script = working
    assert "Buy again" in lines(check(july(17)), "opinions")[0]


def test_a_cap_that_was_set_is_kept_even_if_the_price_is_unknown(model):
    watched(model, "ACME", DIP)

    assert "price of scripted is unknown" in lines(check(july(16), "--max-cost", 5), "reruns")[0]
    assert len(model.requests) == 1
    assert "Their cost is unknown" in check(july(16))["text"]


def test_a_condition_that_held_at_the_call_starts_no_analysis(model):
    held = [{"metric": "valuation.price", "comparison": "<", "level": 105}]
    watched(model, "ACME", conditions=held)

    assert "It was met when the call was made" in check(july(15))["text"]
    assert len(model.requests) == 1


def test_an_abstention_settles_the_change_and_leaves_the_verdict_watched(model):
    watched(model, "ACME", DIP | {july(18): 125})
    company("BOLT")
    verdict(model, "BOLT", action="abstain")

    assert "no verdict this time" in lines(check(july(16)), "opinions")[0]
    assert check(july(17))["quiet"]
    assert fired(check(july(18))) == [("target", "2025-07-18")]


@pytest.mark.parametrize(
    ("owner", "step", "resumed"),
    [
        (Ledger, "record", False),
        (Reruns, "_note_verdict", True),
        (Reruns, "_note_verdict", False),
        (Ledger, "publish", True),
        (Outbox, "flush", True),
    ],
)
def test_a_crash_repeats_no_analysis_and_no_digest(model, monkeypatch, owner, step, resumed):
    watched(model, "ACME", DIP)
    original = getattr(owner, step)

    def and_die(*arguments):
        original(*arguments)
        raise Crash

    with webhook_server() as hook:
        monkeypatch.setenv("WATCH_WEBHOOK_URL", f"http://127.0.0.1:{hook.port}/")
        watch = App().watch
        run_id = watch.enqueue(CheckOptions("2025-07-16"))
        with monkeypatch.context() as patch:
            patch.setattr(owner, step, and_die)
            with pytest.raises(Crash):
                asyncio.run(watch.play(run_id))
        assert watch.read(run_id)["status"] == "stopped"
        if not resumed:
            check(july(16))
        assert data_of("runs", "resume", run_id)["status"] == "completed"

    (sent,) = (message["digest"] for message in hook.received)
    assert [event["kind"] for event in sent["companies"][0]["events"]] == ["stop", "rerun"]
    assert len(model.requests) == 2


def test_an_analysis_left_queued_keeps_the_cap_and_its_check_can_be_shown(model, monkeypatch):
    monkeypatch.setenv("MODEL_INPUT_PRICE", "1")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "1")
    watched(model, "ACME", DIP)
    app = App()
    run_id = app.watch.enqueue(CheckOptions("2025-07-16", max_cost=0.25))

    def die(*_):
        raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(Research, "resume", die)
        with pytest.raises(Crash):
            asyncio.run(app.watch.play(run_id))

    assert request_of(app.runs.get("last")).max_cost == 0.25
    assert "(stopped) has no digest yet" in run("runs", "show", run_id).stdout
    resumed = run("runs", "resume", run_id)
    assert (resumed.exit_code, resumed.stdout) == (0, run("runs", "show", run_id).stdout)
    assert "Watchlist, 2025-07-16" in resumed.stdout
    assert data_of("runs", "show", run_id) == data_of("watch", "digest")


def test_an_outage_in_an_analysis_holds_up_the_check_and_is_not_its_news(model, monkeypatch):
    watched(model, "ACME", DIP)

    def cut_off(*_):
        raise StoreUnavailable("The database does not answer.")

    with monkeypatch.context() as patch:
        patch.setattr("glassdesk.research.service.hold_meeting", cut_off)
        error = error_of("watch", "check", "--as-of", july(16))

    assert error["code"] == "store_unavailable"
    assert reruns(data_of("runs", "resume", error["data"]["run_id"])) == {"ACME": "completed"}


def test_two_checks_at_once_make_one_analysis_and_tell_it_once(database, model):
    watched(model, "ACME", DIP)

    async def both():
        options = CheckOptions("2025-07-16")
        return await asyncio.gather(App().watch.check(options), App().watch.check(options))

    told = [event for digest in asyncio.run(both()) for event in digest["companies"][0]["events"]]

    assert sorted(event["kind"] for event in told) == ["rerun", "stop"]
    assert len(model.requests) == 2
