import json
import signal
import sys
import threading
import time
from collections import Counter

import pytest

from glassdesk.app import App
from glassdesk.research.roster import ANALYSTS, ROLE_NAMES
from glassdesk.store.journal import Journal
from tests.support.cli import data_of, error_of, run, spawn
from tests.support.desk import play_role, prompts_by_role, role_of, script
from tests.support.model_endpoint import http_error
from tests.support.vendors import BASE_URL_SETTINGS, Answer, Vendors

pytestmark = pytest.mark.usefixtures("apple")
APPLE = ("analyze", "AAPL", "--as-of", "2025-06-02")


def calls(model):
    return Counter(role_of(body) for body in model.requests)


@pytest.fixture
def stuck(model):
    """A run in another process whose news analyst hangs while the other analysts have finished."""
    release = threading.Event()
    model.script = script(news_analyst=lambda body: release.wait(120) and play_role(body))
    process = spawn(*APPLE, "--json")
    app, deadline = App(), time.monotonic() + 120
    while time.monotonic() < deadline and process.poll() is None:
        runs = app.runs.newest()
        finished = runs and len(Journal(app.store, runs[0].run_id).entries("outcome"))
        if finished == 6 and "news_analyst" in calls(model):
            break
        time.sleep(0.05)
    model.script = play_role
    yield process, runs[0].run_id
    release.set()
    process.kill()
    process.communicate()


def assert_resume_repeats_only_the_call_in_flight(model, run_id):
    analysis = data_of("runs", "resume", run_id)
    assert (analysis["status"], analysis["decision"]["action"]) == ("completed", "buy")
    assert calls(model) == Counter(ROLE_NAMES) + Counter(["news_analyst"])


def test_a_killed_run_shows_its_work_and_resumes(model, stuck):
    process, run_id = stuck
    assert data_of("runs", "list")["runs"][0]["status"] == "running"
    assert error_of("runs", "resume", run_id)["code"] == "run_in_progress"
    process.kill()
    process.wait()
    partial = data_of("runs", "show", run_id)
    assert (partial["status"], partial["decision"]["action"]) == ("stopped", None)
    assert set(partial["reports"]) == set(ANALYSTS) - {"news_analyst"}
    assert "resume" in error_of("runs", "replay", run_id)["message"]
    assert_resume_repeats_only_the_call_in_flight(model, run_id)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_answers_and_the_run_resumes(model, stuck):
    process, run_id = stuck
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["error"]["code"]) == (1, "interrupted")
    assert "Traceback" not in err
    assert_resume_repeats_only_the_call_in_flight(model, run_id)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_does_not_wait_for_a_silent_vendor(monkeypatch):
    asked, release = threading.Event(), threading.Event()
    with Vendors() as vendors:
        vendors.respond = lambda call: (asked.set(), release.wait(120), Answer(None))[-1]
        for name in BASE_URL_SETTINGS:
            monkeypatch.setenv(name, vendors.url)
        monkeypatch.setenv("GLASSDESK_OFFLINE", "false")
        process = spawn("analyze", "AAPL", "--json")
        try:
            assert asked.wait(60)
            process.send_signal(signal.SIGINT)
            out, _ = process.communicate(timeout=20)
        finally:
            process.kill()
            release.set()
    assert (process.returncode, json.loads(out)["error"]["code"]) == (1, "interrupted")


def test_cancel_stops_a_run_in_another_process(stuck):
    process, run_id = stuck
    assert data_of("runs", "cancel", run_id)["status"] == "cancelled"
    out, _ = process.communicate(timeout=60)
    assert json.loads(out)["error"]["data"]["status"] == "cancelled"
    assert "Cancelled" in run("runs", "show", run_id).stdout


def test_max_cost_stops_and_resume_pays_nothing_twice(model, monkeypatch):
    monkeypatch.setenv("MODEL_INPUT_PRICE", "10")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "10")
    error = error_of(*APPLE, "--max-cost", "0.05")
    assert (error["code"], error["data"]["status"]) == ("max_cost_reached", "stopped")
    assert 0 < len(model.requests) < 15
    analysis = data_of("runs", "resume", error["data"]["run_id"])
    assert calls(model) == Counter(ROLE_NAMES)
    assert "The cost limit of $0.05 was lifted" in analysis["warnings"][0]
    usage = analysis["usage"]
    assert usage["cost_usd"] == pytest.approx(
        (usage["input_tokens"] + usage["output_tokens"]) / 1e5
    )


def test_resume_retries_the_decision_but_not_a_failure_that_others_built_on(model):
    refusal = http_error(400, "refused")
    model.script = script(news_analyst=refusal, risk_manager=refusal)
    error_of(*APPLE)
    model.script = play_role
    model.requests.clear()
    analysis = data_of("runs", "resume", "last")
    assert calls(model) == {"risk_manager": 1}
    assert analysis["reports"]["news_analyst"]["status"] == "failed"
    assert analysis["decision"]["status"] == "decided"


def test_resume_after_an_outage_asks_the_analysts_again(model):
    model.script = lambda body: http_error(400, "refused")
    error_of(*APPLE)
    model.script = play_role
    reports = data_of("runs", "resume", "last")["reports"]
    assert {report["status"] for report in reports.values()} == {"done"}


def test_a_resumed_run_keeps_its_evidence_when_the_store_changes(model, tmp_path):
    model.script = script(company_overview_analyst=http_error(401, "bad key"))
    error_of(*APPLE, "--agents", "overview,news")
    late = {"ticker": "AAPL", "published": "2025-06-02T12:00:00Z", "headline": "Apple late arrival"}
    (tmp_path / "news.jsonl").write_text(json.dumps(late))
    data_of("data", "import", "news.jsonl")
    model.script = play_role
    data_of("runs", "resume", "last")
    assert "late arrival" not in prompts_by_role(model)["news_analyst"]
    data_of(*APPLE, "--agents", "news")
    assert "late arrival" in prompts_by_role(model)["news_analyst"]


def test_replay_needs_no_model_and_gives_the_same_result(model, monkeypatch):
    model.script = script(news_analyst="Revenue is $400.4B, not $77.7B.")
    analysis = data_of(*APPLE)
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("MODEL_NAME")
    assert data_of("runs", "replay", analysis["run_id"]) == analysis
    assert data_of("runs", "resume", analysis["run_id"][:6]) == analysis
    assert len(model.requests) == 15


def test_runs_are_listed_newest_first():
    first, second = (data_of(*APPLE)["run_id"] for _ in range(2))
    listed = data_of("runs", "list")["runs"]
    assert [(r["run_id"], r["kind"], r["status"]) for r in listed] == [
        (second, "analysis", "completed"),
        (first, "analysis", "completed"),
    ]
    row = next(line for line in run("runs", "list").stdout.splitlines() if second in line)
    assert row.split()[3:6] == ["AAPL", "2025-06-02", "rules"]
    assert error_of("runs", "cancel", first)["code"] == "invalid_request"


@pytest.mark.parametrize("typed", ["0123456789ab", "../../etc", "%", ""])
def test_an_unknown_run_is_named(typed):
    assert error_of("runs", "show", typed)["code"] == "not_found"


def test_a_limit_that_cannot_be_kept_holds_until_it_is_lifted(model):
    assert "--no-max-cost" in error_of(*APPLE, "--agents", "market", "--max-cost", 1)["message"]
    assert error_of("runs", "resume", "last")["code"] == "model_error"
    assert model.requests == []
    assert data_of("runs", "resume", "last", "--no-max-cost")["status"] == "completed"


def test_a_completed_run_leaves_no_lock_file(home):
    data_of(*APPLE, "--agents", "market")
    data_of("runs", "resume", "last")
    assert list((home / "locks").iterdir()) == []
