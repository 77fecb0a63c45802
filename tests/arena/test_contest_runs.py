"""A contest's life: kills, caps, cancels, new days, exports and replays."""

import asyncio
import gzip
import json
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from glassdesk.app import App
from glassdesk.arena.config import load_config
from glassdesk.arena.service import Watcher
from glassdesk.core.records import Bar, Dividend, Split
from glassdesk.store.journal import Journal
from tests.support.cli import data_of, error_of, run, spawn
from tests.support.contests import (
    DAYS,
    Trader,
    add_prices,
    answers_in,
    bars,
    buy,
    label_of,
    ledger,
    row_of,
    sell,
    write_config,
)
from tests.support.model_endpoint import ModelEndpoint, http_error

KEY = "sk-a-key-of-its-own"


@pytest.fixture(autouse=True)
def market(store, model):
    add_prices(
        store,
        {"AAA": bars([100, 102, 52, 53, 54]), "BBB": bars([50] * 5), "SPY": bars([400] * 5)},
        splits=[Split("AAA", DAYS[2], 2)],
        dividends=[Dividend("AAA", DAYS[3], 0.5)],
    )
    model.script = Trader({"*": [buy("AAA", 3.3), sell("AAA", 1)]})


def files():
    return {str(path): path.read_bytes() for path in Path("logs").glob("one/**/*.jsonl")}


def test_a_killed_contest_goes_on_with_no_repeated_call_or_order(model):
    config, trader = write_config(), model.script
    reached, killed = threading.Event(), threading.Event()

    def stalling(body):
        if label_of(body) == "2025-10-15" and answers_in(body):
            reached.set()
            killed.wait(60)
        return trader(body)

    model.script = stalling
    with spawn("arena", "run", config) as process:
        assert reached.wait(60)
        assert error_of("arena", "run", config)["code"] == "run_in_progress"
        process.kill()
    killed.set()
    partial = data_of("runs", "show", "last")
    assert (partial["status"], partial["period"]["end"]) == ("stopped", "2025-10-14")

    result = data_of("arena", "run", config)

    assert result["run_id"] == partial["run_id"]
    assert len(model.requests) == 8 + 1, "only the call that was in flight is made again"
    assert model.requests[3] == model.requests[4]
    assert [row["id"] for row in ledger()] == list(range(9))
    assert ledger()[-1]["positions"]["AAA"] == pytest.approx(2.3 * 2 + 2.3 * 3)


class Crash(BaseException):
    pass


@pytest.mark.parametrize(
    "step", ["account", "model/1/tool/1", "turn", "period", "2/opening", "3/closing"]
)
def test_a_crash_before_any_record_changes_no_result(model, monkeypatch, step):
    config = write_config(costs="standard", baselines=["index"])
    whole = data_of("arena", "run", config)
    append = Journal.append

    def crashing(self, role, sample, name, kind, payload):
        if name in (step, f"2025-10-16/{step}"):
            raise Crash
        return append(self, role, sample, name, kind, payload)

    expected = ledger()
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", crashing)
        with pytest.raises(Crash):
            run("arena", "run", config, "--fresh")

    resumed = data_of("runs", "resume", "last")

    assert resumed["leaderboard"] == whole["leaderboard"]
    assert ledger() == expected
    assert len(model.requests) == 16


def test_a_finished_contest_is_not_paid_twice_and_can_be_extended(model):
    first = data_of("arena", "run", write_config(end="2025-10-15"))
    written = files()

    assert data_of("arena", "run", "contest.json") == first
    assert (files(), len(model.requests)) == (written, 4)

    longer = data_of("arena", "run", write_config())
    assert (longer["run_id"], len(model.requests)) == (first["run_id"], 8)
    assert longer["period"] == {"start": "2025-10-14", "end": "2025-10-17", "periods": 4}


def test_the_files_of_another_run_are_moved_aside():
    Path("logs/one").mkdir(parents=True)
    Path("logs/one/mine.txt").write_text("precious")
    data_of("arena", "run", write_config(end="2025-10-14"))
    first = ledger()

    result = data_of("arena", "run", "contest.json", "--fresh")

    assert Path("logs/one.earlier-1/mine.txt").read_text() == "precious"
    assert ledger("one.earlier-2") == first == ledger()
    assert any("one.earlier-2" in warning for warning in result["warnings"])


def test_max_cost_stops_the_contest_and_a_higher_one_goes_on(model, monkeypatch):
    assert error_of("arena", "run", write_config(max_cost=1))["data"]["field"] == "max_cost"
    monkeypatch.setenv("MODEL_INPUT_PRICE", "1000")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "1000")

    error = error_of("arena", "run", "contest.json")

    paid = len(model.requests)
    assert (error["code"], error["data"]["status"]) == ("max_cost_reached", "stopped")
    assert 0 < paid < 8
    assert error_of("arena", "run", "contest.json")["code"] == "max_cost_reached"
    assert len(model.requests) == paid
    assert data_of("runs", "resume", "last", "--max-cost", 100)["usage"]["model_calls"] == 8


def test_a_contest_with_no_usable_model_waits_for_a_better_key(model):
    trader, model.script = model.script, lambda body: http_error(401, "Incorrect API key")
    assert error_of("arena", "run", write_config())["data"]["status"] == "failed"

    model.script = trader

    assert row_of(data_of("arena", "run", "contest.json"))["failed_periods"] == 0


def test_cancel(model, store):
    trader, runs, over = model.script, App().runs, threading.Event()

    def cancelling(body):
        if label_of(body) == "2025-10-15":
            runs.cancel(runs.get("last").run_id)
            over.wait(30)
        return trader(body)

    model.script = cancelling
    assert error_of("arena", "run", write_config())["code"] == "cancelled"
    over.set()

    (listed,) = data_of("runs", "list")["runs"]
    assert (listed["kind"], listed["status"]) == ("contest", "cancelled")
    assert data_of("runs", "cancel", "last")["period"]["periods"] == 1


def test_a_models_own_address_and_key_are_used_and_never_stored(model, home):
    with ModelEndpoint(lambda body: http_error(401)) as own:
        entry = {"name": "one", "basemodel": "a/b", "openai_base_url": own.url}
        error_of("arena", "run", write_config(entry | {"openai_api_key": KEY}))
        own.script = model.script
        data_of("runs", "resume", "last")

    exported = Path(data_of("runs", "export", "last")["file"]).read_bytes()
    assert not model.requests
    assert {body["model"] for body in own.requests} == {"a/b"}
    assert all(KEY in str(headers) for headers in own.headers)
    stored = [path.read_bytes() for path in home.glob("glassdesk.db*")]
    assert not any(KEY.encode() in content for content in (exported, *stored, *files().values()))


def test_an_export_replays_exactly_in_an_empty_home(model, monkeypatch, tmp_path):
    trader = model.script
    model.script = lambda b: http_error(500) if label_of(b) == "2025-10-16" else trader(b)
    config = write_config(costs="standard", baselines=["index", "equal_weight"], repeats=2)
    played = data_of("arena", "run", config, "--html", "report.html")
    data_of("runs", "export", "last", "--out", "export.json")
    assert data_of("runs", "replay", "last")["replay"]["matches"]
    assert "index SPY" in Path("report.html").read_text("utf-8")
    monkeypatch.setenv("GLASSDESK_HOME", str(tmp_path / "empty"))
    model.requests.clear()

    replayed = data_of("runs", "replay", "export.json")

    assert replayed["replay"] == {"matches": True, "differences": []}
    assert replayed["leaderboard"] == played["leaderboard"]
    assert not model.requests
    text = Path("export.json").read_text("utf-8")
    assert "Done with 2025-10-14" in text
    Path("export.gz").write_bytes(gzip.compress(text.encode()))
    assert "matches exactly" in run("arena", "replay", "export.gz").stdout

    Path("changed.json").write_text(text.replace('"AAA","3.3', '"AAA","3.4', 1), "utf-8")
    mismatch = error_of("arena", "replay", "changed.json")
    assert (mismatch["code"], "one on 2025-10-14" in mismatch["message"]) == (
        "replay_mismatch",
        True,
    )

    no_number = text.replace('"volumes":{', '"volumes":{"AAA":"many"},"was":{', 1)
    for damaged in (no_number, text[:500], json.dumps(json.loads(text) | {"journal": [1]}), "[]"):
        Path("damaged.json").write_text(damaged, "utf-8")
        assert error_of("runs", "replay", "damaged.json")["code"] == "invalid_request"


def test_forward_mode_plays_each_open_as_it_arrives(store, model):
    arrivals = [
        Bar(DAYS[5], 60, None, None, None, None),
        Bar(DAYS[5], 60, 62, 59, 61, 1e6),
        Bar(DAYS[6], 70, 72, 69, 71, 1e6),
    ]
    seen = []

    class Vendor(Watcher):
        def waiting(self, what):
            seen.append((what, label_of(model.requests[-1])))
            add_prices(store, {"AAA": [arrivals.pop(0)]})

    model.script = Trader({"2025-10-20": [buy("AAA", 10)]})
    path = Path(write_config(end="2025-10-21", symbols=["AAA"]))
    arena = replace(App().arena, poll_seconds=0)

    result = asyncio.run(arena.run(load_config(path), path, forward=True, watcher=Vendor()))

    assert seen == [
        ("the next bar", "2025-10-17"),
        ("the close of 2025-10-20", "2025-10-20"),
        ("the next bar", "2025-10-20"),
    ]
    assert (result["status"], row_of(result)["final_value"]) == ("completed", 10_000 + 10 * 11)


@pytest.mark.parametrize("report", ["taken/report.html", "."])
def test_a_report_that_cannot_be_written_is_refused_before_the_contest(model, report):
    Path("taken").write_text("a file", "utf-8")
    refused = error_of("arena", "run", write_config(), "--html", report)
    assert "Choose another file with --html" in refused["message"]
    assert not model.requests


def test_a_contest_that_stops_leaves_no_empty_report_and_spoils_no_earlier_one(model, monkeypatch):
    Path("earlier.html").write_text("kept", "utf-8")
    monkeypatch.setenv("GLASSDESK_HOME", str(Path("without-prices").absolute()))
    for report in ("earlier.html", "new.html"):
        error_of("arena", "run", write_config(), "--html", report)
    assert (Path("earlier.html").read_text("utf-8"), Path("new.html").exists()) == ("kept", False)


def test_a_gzip_bomb_is_not_unpacked(tmp_path):
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b"[" + b"[]," * 100_000 + b"[]]"))
    assert "over 100 times its size" in error_of("arena", "replay", "bomb.gz")["message"]
