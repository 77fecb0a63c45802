import json
import threading
from contextlib import contextmanager

import pytest
from jsonschema import Draft202012Validator

from glassdesk.api.runs import run_routes
from glassdesk.app import App
from tests.support.cli import data_of, error_of, run
from tests.support.desk import play_role, role_of, script
from tests.support.serving import bearer, serving

TOKEN = "the-operators-own-token"
FEW = {"query": "Apple", "agents": ["market", "bull", "risk_manager"]}


@pytest.fixture
def app(apple, model, monkeypatch):
    monkeypatch.setenv("GLASSDESK_CLOCK", "2025-06-02")
    monkeypatch.setenv("GLASSDESK_START_WORKER", "false")
    monkeypatch.setenv("MAX_QUEUED_JOBS", "2")
    monkeypatch.setenv("MODEL_INPUT_PRICE", "10")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "10")
    return App()


class Api:
    """Holds every answer against the server's own OpenAPI document."""

    def __init__(self, http):
        self.http, self._spec = http, http.get("/openapi.json").json()
        http.headers.update(bearer(TOKEN))

    def __call__(self, method, path, run_id="", status=200, **options):
        path = f"/api/runs{path}"
        response = self.http.request(method, path.format(run_id=run_id), **options)
        assert response.status_code == status, response.text
        described = self._spec["paths"][path][method.lower()]["responses"][str(status)]
        schema = described["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": self._spec["components"]}).validate(
            envelope := response.json()
        )
        return envelope["data"] if envelope["ok"] else envelope["error"]

    @contextmanager
    def events(self, run_id):
        with self.http.stream("GET", f"/api/runs/{run_id}/events") as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            lines = (line for line in response.iter_lines() if line and line[0] != ":")
            yield ((name[7:], json.loads(next(lines)[6:])) for name in lines)

    def ending(self, run_id):
        with self.events(run_id) as events:
            name, result = list(events)[-1]
        assert name == "end"
        return result


@pytest.fixture
def api(app):
    with serving(run_routes(app), API_OPERATOR_TOKEN=TOKEN) as http:
        yield Api(http)


def test_a_run_from_its_start_to_its_order(app, api, model):
    data_of("tool", "deposit_paper_funds", "--args", '{"asset": "USD", "amount": 100000}')
    release = threading.Event()
    model.script = script(bull_researcher=lambda body: release.wait(120) and play_role(body))
    started = api("POST", "", json=FEW | {"samples": 2, "max_cost": 0.001})
    run_id = started["run_id"]
    assert (started["status"], started["place"]) == ("queued", 1)
    assert api("GET", "/{run_id}", run_id)["decision"]["action"] is None
    assert "no verdict" in api("POST", "/{run_id}/propose", run_id, 422)["message"]

    with app.jobs.working():
        assert api.ending(run_id)["status"] == "stopped"
        api("POST", "/{run_id}/resume", run_id, json={"max_cost": 0.002})
        assert "$0.002 limit" in api.ending(run_id)["error"]["message"]
        api("POST", "/{run_id}/resume", run_id)
        with api.events(run_id) as events:
            next(data for name, data in events if data.get("status") == "running")
            assert api("DELETE", "/{run_id}", run_id, 409)["code"] == "run_in_progress"
            assert api("POST", "/{run_id}/resume", run_id, 409)["code"] == "run_in_progress"
            release.set()
            later = list(events)
        assert "Said by bull_researcher, as its opening." in [data.get("text") for _, data in later]
        assert later[-1][1]["samples"]["text"] == "buy in 2 of 2"
    assert len(model.requests) == 5

    with api.events(run_id) as events:
        turns = [data["role"] for name, data in events if name == "turn"]
    assert turns == list(dict.fromkeys(map(role_of, model.requests)))
    assert api("GET", "/{run_id}", run_id) == data_of("runs", "show", run_id) | {"place": None}
    assert api("GET", "/{run_id}", run_id, params={"sample": 2})["samples"]["shown"] == 2

    file = api.http.get(f"/api/runs/{run_id}/export", params={"format": "md"})
    assert file.headers["content-disposition"] == f'attachment; filename="AAPL-{run_id}.md"'
    assert "Said by bull_researcher" in file.text
    assert api("GET", "/{run_id}/export", run_id, 422, params={"format": "xls"})

    proposal = api("POST", "/{run_id}/propose", run_id)
    assert api("POST", "/{run_id}/propose", run_id)["request_id"] == proposal["request_id"]
    assert proposal["confirm_token"] not in json.dumps(api("GET", "/{run_id}", run_id))
    approval = {name: proposal[name] for name in ("request_id", "confirm_token")}
    assert api.http.post("/api/approve-trade", json=approval | {"approve": False}).is_success


def test_the_queue_the_history_and_refusals(app, api):
    first, second = (api("POST", "", json=FEW) for _ in range(2))
    assert (first["place"], second["place"]) == (1, 2)
    assert api("POST", "", status=429, json=FEW)["code"] == "queue_full"
    assert api("POST", "/{run_id}/cancel", first["run_id"])["status"] == "cancelled"
    assert api.ending(first["run_id"])["status"] == "cancelled"
    assert api("GET", "/{run_id}", second["run_id"])["place"] == 1
    for body in (
        {},
        FEW | {"samples": "3"},
        FEW | {"mcp_config": "other.json"},
        FEW | {"as_of": "yesterday"},
        FEW | {"model": "host"},
        {"query": "No Such Company Anywhere"},
    ):
        api("POST", "", status=422, json=body)

    def found(**params):
        page = api("GET", "", params=params)
        return [listed["run_id"] for listed in page["runs"]], page["total"]

    assert found(search="apple", limit=1, offset=1) == ([first["run_id"]], 2)
    assert found(status="queued,running") == ([second["run_id"]], 1)
    assert found(kind="contest") == found(action="buy") == found(search="%") == ([], 0)
    assert "cancelled" in api("GET", "", status=422, params={"status": "canceled"})["message"]

    assert "whole id" in api("DELETE", "/{run_id}", "last", 422)["message"]
    with api.events(second["run_id"]) as events:
        assert next(events)[1]["status"] == "queued"
        api("DELETE", "/{run_id}", second["run_id"])
        name, error = list(events)[-1]
    assert (name, error["code"]) == ("error", "not_found")
    for path in ("", "/events", "/export"):
        api("GET", "/{run_id}" + path, second["run_id"], 404)

    del api.http.headers["Authorization"]
    for method, path in (("GET", ""), ("POST", ""), ("GET", "/{run_id}/events")):
        api(method, path, first["run_id"], 401)


def test_a_brief_is_a_run_like_any_other(app, api, tmp_path):
    run_id = app.briefs.enqueue("AAPL", app.clock())
    assert data_of("runs", "cancel", run_id)["status"] == "cancelled"
    assert f"Run {run_id} is cancelled" in run("runs", "show", run_id).stdout
    assert "financials" in data_of("runs", "resume", run_id)["sources_available"]
    assert "revenue_ttm" in run("runs", "show", run_id).stdout
    assert api("GET", "/{run_id}", run_id) == api.ending(run_id)
    assert "no replay" in error_of("runs", "replay", run_id)["message"]
    assert "json only" in error_of("runs", "export", run_id, "--out", "brief.pdf")["message"]
    data_of("runs", "export", run_id, "--out", "brief.json")
    assert json.loads((tmp_path / "brief.json").read_text("utf-8"))["kind"] == "brief"
    assert data_of("runs", "list", "--kind", "brief", "--search", "aapl")["total"] == 1
    assert "No run matches" in run("runs", "list", "--status", "failed").stdout
    assert data_of("runs", "delete", "last")["deleted"]
    assert data_of("runs", "list")["runs"] == []
