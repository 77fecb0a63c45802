"""`glassdesk worker`, started by hand and detached."""

import json
import logging
import shutil
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest

from glassdesk.app import App
from glassdesk.arena.config import load_config
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.secrets import register_secret
from glassdesk.research.request import Options
from glassdesk.wiring.telemetry import JsonLines
from tests.support import contests
from tests.support.chaos import stock_market
from tests.support.cli import data_of, error_of, run, spawn
from tests.support.fleet import ended, until

KEY = "sk-must-never-be-logged"
ASKER = """
from glassdesk.app import App
from glassdesk.research.request import Options
print(App().demo().start_analysis("QUILLON", Options(agents=["market"])))
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_outlives_its_asker_and_gets_the_askers_settings(home, monkeypatch):
    # The demo overrules this file's database, and so must its worker.
    Path(".env").write_text("GLASSDESK_DATABASE_URL=not a URL\nGLASSDESK_IDLE_SECONDS=600\n")
    monkeypatch.delenv("GLASSDESK_IDLE_SECONDS", raising=False)
    # This returns only when nobody has the asker's pipes open any more.
    asked = subprocess.run(
        [sys.executable, "-c", ASKER], capture_output=True, text=True, input="", timeout=120
    )
    assert (asked.returncode, asked.stderr) == (0, "")
    app = App().demo()
    try:
        analysis = ended(app.store, asked.stdout.strip()).result
        assert (analysis["status"], analysis["instrument"]["fictional"]) == ("completed", True)
        (worker,) = data_of("--demo", "worker", "--status")["workers"]
        process = psutil.Process(worker["pid"])
        assert "is completed" in until(lambda: _log_once_done(app.home))
    finally:
        app.store.close()
        shutil.rmtree(home, ignore_errors=True)
    if sys.platform != "win32":  # which removes no open file
        until(lambda: has_ended(process))


def _log_once_done(home):
    text = (home / "logs" / "worker.log").read_text("utf-8")
    return "completed" in text and text


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers["X-Team"], body))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def test_a_worker_empties_the_queue_with_json_logs_and_traces(model, monkeypatch):
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    monkeypatch.setenv("GLASSDESK_START_WORKER", "false")
    app = App()
    stock_market(app.store)
    run_id = app.start_analysis("AAA", Options(as_of="2025-10-21"))
    assert "0 running, 1 waiting" in run("worker", "--status").stdout
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        collector.posts = []
        threading.Thread(target=collector.serve_forever, args=(0.01,), daemon=True).start()
        Path(".env").write_text(
            "GLASSDESK_LOG_FORMAT=json\nGLASSDESK_TRACES=true\n"
            f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{collector.server_port}\n"
            f"OTEL_EXPORTER_OTLP_HEADERS=x-team=red%20desk\nOPENAI_API_KEY={KEY}\n"
        )
        worker = spawn("worker", "--until-idle", "--json")
        out, log = worker.communicate(timeout=120)
        collector.shutdown()
    assert (worker.returncode, json.loads(out)["data"]["at_once"]) == (0, 2)
    assert app.runs.get(run_id).status == "completed"
    assert app.jobs.overview()["workers"] == []

    (last,) = [line for line in map(json.loads, log.splitlines()) if "status" in line]
    assert (last["run_id"], last["kind"], last["status"]) == (run_id, "analysis", "completed")

    assert {post[:2] for post in collector.posts} == {("/v1/traces", "red desk")}
    assert all(KEY.encode() not in post[2] for post in collector.posts)
    spans = [
        span
        for *_, body in collector.posts
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]
    (job,) = [span for span in spans if span.name == "job"]
    assert run_id in [attribute.value.string_value for attribute in job.attributes]
    assert [s.parent_span_id for s in spans if s.name == "model call"] == [job.span_id] * 15


def test_a_json_line_holds_no_key_wherever_the_record_had_it():
    register_secret(KEY)
    try:
        raise ValueError(f"refused {KEY}")
    except ValueError:
        fields = {"msg": "two\nlines %s", "args": (KEY,), "exc_info": sys.exc_info()}
    line = JsonLines().format(logging.makeLogRecord(fields | {"sent": {"key": KEY}, "tries": 2}))
    assert KEY not in line
    assert "\n" not in line
    read = json.loads(line)
    assert (read["message"], read["tries"]) == ("two\nlines [redacted]", 2)
    assert read["exception"].endswith("ValueError: refused [redacted]")


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("GLASSDESK_LOG_FORMAT", "xml", "text or json"),
        ("GLASSDESK_TRACES", "true", "OTLP_ENDPOINT"),
    ],
)
def test_bad_telemetry_settings_are_explained(monkeypatch, name, value, advice):
    monkeypatch.setenv(name, value)
    for variable in ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"):
        monkeypatch.delenv(variable, raising=False)
    assert advice in error_of("worker", "--status")["message"]


def test_a_contest_is_checked_before_it_is_queued_and_can_be_read_meanwhile(model, monkeypatch):
    monkeypatch.setenv("GLASSDESK_START_WORKER", "false")
    app, path = App(), Path(contests.write_config())
    with pytest.raises(GlassdeskError, match="None of the 2 symbols"):
        app.start_contest(load_config(path), path)
    assert app.runs.newest() == []

    stock_market(app.store)
    run_id = app.start_contest(load_config(path), path)
    assert (app.arena.read(run_id)["status"], model.requests) == ("queued", [])
    with pytest.raises(GlassdeskError, match=f"Run {run_id} is to write to"):
        app.start_contest(load_config(path), path)
    app.runs.cancel(run_id)
    app.runs.update(run_id, status="failed", result={"error": {"code": "job_keeps_crashing"}})
    contest = app.arena.read(run_id)
    assert (contest["run_id"], contest["error"]["code"]) == (run_id, "job_keeps_crashing")


def test_a_worker_that_returns_gives_the_signals_back():
    """Its handler ends the whole process soon after a later Ctrl+C."""
    before = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    assert data_of("worker", "--until-idle")["worker_id"]
    assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == before
