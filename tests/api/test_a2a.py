import json
import shutil
import threading
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise

import anyio
import jsonschema
import pytest
from a2a import types
from a2a.utils.errors import TaskNotCancelableError, UnsupportedOperationError
from google.protobuf.json_format import MessageToDict

from tests.support.a2a import PATIENCE, a2a_service, early_message, message, request, sdk_message
from tests.support.cli import data_of
from tests.support.desk import play_role
from tests.support.model_endpoint import ModelEndpoint, http_error, prompt_text
from tests.support.shared import shared

CLOCK, TOKEN = "2025-06-02", "an-agents-token-of-some-length"
BASKETS = ["financials", "valuation", "volatility", "macro", "news", "sentiment"]
V1 = {"A2A-Version": "1.0"}
State = types.TaskState


@pytest.fixture(scope="module")
def folder(apple_template, tmp_path_factory):
    return shutil.copytree(apple_template, tmp_path_factory.mktemp("a2a") / "home")


@pytest.fixture(scope="module")
def endpoint():
    with ModelEndpoint(play_role) as scripted:
        yield scripted


@pytest.fixture(scope="module")
def service(folder, endpoint):
    settings = {"OPENAI_BASE_URL": endpoint.url, "MODEL_NAME": "scripted"}
    with a2a_service(folder, GLASSDESK_CLOCK=CLOCK, API_AGENT_TOKEN=TOKEN, **settings) as running:
        yield running


@pytest.fixture
def operator(folder, monkeypatch):
    """The command line, on the server's store."""
    monkeypatch.setenv("GLASSDESK_HOME", str(folder))
    monkeypatch.setenv("GLASSDESK_CLOCK", CLOCK)
    return data_of


@pytest.fixture
def model_may_answer(endpoint, monkeypatch):
    """An analysis stays at work until this is set."""
    gate = threading.Event()
    monkeypatch.setattr(endpoint, "script", lambda body: gate.wait(PATIENCE) and play_role(body))
    yield gate
    gate.set()


@cache
def spec(name):
    schema = json.loads(shared("specs/a2a/a2a-v0.3.0.schema.json").read_text("utf-8"))
    return jsonschema.Draft7Validator(schema | {"$ref": f"#/definitions/{name}"})


def valid(name, answer):
    spec(name).validate(answer)
    return answer


def numbers_in(metrics):
    return {
        (basket, name): fact["value"]
        for basket, facts in metrics.items()
        for name, fact in facts.items()
        if fact["value"] is not None and not isinstance(fact["value"], list)
    }


def check_published(published, metrics):
    expected = numbers_in(metrics)
    assert {(m["source"], m["metric"]): m["value"] for m in published} == expected
    assert len(published) == len(expected) > 40


def test_the_early_dialects_literal_requests_give_what_facts_gives(service, operator):
    sent = {"message": {"parts": [{"type": "text", "text": "Research AAPL Apple"}]}}
    started = service.result("message/send", sent)
    assert started == {"task": {"id": started["task"]["id"], "status": "submitted"}}

    task, facts = service.wait(started["task"]["id"]), operator("facts", "AAPL")
    assert task["status"] == "completed"
    assert task["createdAt"] < task["updatedAt"]
    [artifact] = task["artifacts"]
    assert (artifact["type"], artifact["mimeType"]) == ("data", "application/json")
    data = artifact["data"]
    assert (data["ticker"], data["company_name"]) == ("AAPL", "Apple Inc.")
    assert (data["sources_available"], data["sources_failed"]) == (BASKETS, [])
    assert (data["metrics"], data["aggregated_swot"]) == (facts["metrics"], facts["swot"])
    assert data["generated_at"] == task["updatedAt"]
    check_published(task["partial_metrics"], facts["metrics"])
    [revenue] = [m for m in task["partial_metrics"] if m["metric"] == "revenue_ttm"]
    filed = {
        "value": 400_366_000_000,
        "end_date": "2025-03-29",
        "fiscal_year": 2025,
        "form": "10-Q",
    }
    assert revenue.items() >= filed.items()
    assert operator("runs", "show", task["id"])["metrics"] == facts["metrics"]


@pytest.mark.parametrize("version", ["1.0", "0.3"])
@pytest.mark.parametrize("streaming", [True, False])
def test_the_sdks_client_completes_a_brief(service, operator, version, streaming):
    async def research():
        async with service.sdk_client(version, streaming=streaming) as client:
            events = [event async for event in client.send_message(sdk_message("Research Apple"))]
            return events, await client.get_task(types.GetTaskRequest(id=events[0].task.id))

    (first, *later), task = anyio.run(research)
    metrics = operator("facts", "AAPL")["metrics"]
    assert task.status.state == State.TASK_STATE_COMPLETED
    data, text = task.artifacts[0].parts
    assert MessageToDict(data.data)["metrics"] == metrics
    assert "net margin of 24.3%" in text.text
    check_published(MessageToDict(task.metadata)["partial_metrics"], metrics)
    if not streaming:
        assert (first.task, later) == (task, [])
        return
    *updates, result, last = later
    assert first.task.status.state == State.TASK_STATE_SUBMITTED
    batches = [MessageToDict(each.status_update.status.message.parts[1].data) for each in updates]
    check_published([m for batch in batches for m in batch["partial_metrics"]], metrics)
    assert result.artifact_update.artifact == task.artifacts[0]
    assert last.status_update.status == task.status


def test_replies_in_0_3_follow_its_schema(service):
    task = valid("SendMessageSuccessResponse", service.post("message/send", message("AAPL")))
    assert task["result"]["status"]["state"] == "completed"
    this = {"id": task["result"]["id"]}
    assert valid("GetTaskSuccessResponse", service.post("tasks/get", this)) == task
    assert "history" not in service.result("GetTask", this | {"historyLength": 0}, V1)
    refused = valid("JSONRPCErrorResponse", service.post("tasks/cancel", this))
    assert refused["error"]["code"] == -32002

    for method, params in [("message/stream", message("AAPL")), ("tasks/resubscribe", this)]:
        name = "SendStreamingMessageSuccessResponse"
        first, *others, last = (valid(name, e)["result"] for e in service.stream(method, params))
        assert first["kind"] == "task"
        assert not any(event.get("final") for event in others)
        assert (last["final"], last["status"]["state"]) == (True, "completed")
    assert not spec("GetTaskSuccessResponse").is_valid(service.post("GetTask", this, V1))


def test_the_cards_and_health_need_no_token_and_tasks_do(service):
    nobody = {"Authorization": ""}
    for path in ("agent-card.json", "agent.json"):
        card = valid("AgentCard", service.http.get(f"/.well-known/{path}", headers=nobody).json())
        assert card["url"] == f"{service.url}/"
        assert card["security"] == [{"bearer": []}]
        assert [skill["id"] for skill in card["skills"]] == ["research", "analyze"]
    assert service.http.get("/health", headers=nobody).json()["status"] == "healthy"
    sent = request("message/send", early_message("Research Apple"))
    assert service.http.post("/", json=sent, headers=nobody).status_code == 401
    assert service.http.get("/api/portfolio").status_code == 401


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", -32700),
        (b'{"jsonrpc": "2.0", "method"', -32700),
        (b"\xff\xfe\xfd", -32700),
        (b"[" * 100_000, -32700),
        (b'{"a":' * 40 + b"1" + b"}" * 40, -32700),
        (b'{"jsonrpc": "2.0", "id": "\\ud800", "method": "tasks/get"}', -32700),
        (b'{"jsonrpc": "2.0", "id": 1e999, "method": "tasks/get"}', -32700),
        (b"[]", -32600),
        (b'{"id": 1, "method": "tasks/get"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1}', -32600),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "tasks/get"}', -32600),
        (json.dumps(request("message/send", early_message("x" * 1_000_000))).encode(), -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "tasks/get", "params": [1]}', -32602),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "place_market_order"}', -32601),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_malformed_request_gets_the_protocols_error(service, body, code):
    answer = service.http.post("/", content=body).json()
    assert valid("JSONRPCErrorResponse", answer)["error"]["code"] == code


def in_1_0(text):
    return {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": text}]}}


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("tasks/get", {"taskId": "0123456789ab"}, -32001),
        ("tasks/get", {"taskId": "last"}, -32001),
        ("tasks/cancel", {"taskId": "a\x00b"}, -32001),
        ("tasks/get", {"id": "nothing"}, -32001),
        ("CancelTask", {"id": "nothing"}, -32001),
        ("SubscribeToTask", {"id": "nothing"}, -32001),
        ("message/send", message("AAPL", taskId="nothing"), -32001),
        ("tasks/get", {"taskId": 5}, -32602),
        ("tasks/get", {}, -32602),
        ("GetTask", {}, -32602),
        ("ListTasks", {"pageToken": "nonsense"}, -32602),
        ("message/send", {}, -32602),
        ("message/send", {"message": {"parts": "AAPL"}}, -32602),
        ("message/send", early_message(" "), -32602),
        ("message/send", early_message("Apple " * 400), -32602),
        ("message/send", message("AAPL", contextId="c" * 201), -32602),
        ("message/send", message("AAPL", metadata={"skill": "trade"}), -32602),
        ("message/send", message("AAPL", metadata={"as_of": "soon"}), -32602),
        (
            "message/send",
            message("", parts=[{"data": {"ticker": "AAPL", "propose": True}}]),
            -32602,
        ),
        (
            "message/send",
            message("", parts=[{"kind": "file", "file": {"bytes": "QUFQTA=="}}]),
            -32005,
        ),
        ("tasks/pushNotificationConfig/list", {"id": "nothing"}, -32003),
        ("agent/getAuthenticatedExtendedCard", {}, -32007),
    ],
)
def test_a_wrong_call_gets_the_protocols_error(service, method, params, code):
    answer = valid(
        "JSONRPCErrorResponse", service.post(method, params, {} if "/" in method else V1)
    )
    assert (answer["id"], answer["error"]["code"]) == (7, code)


def test_an_unknown_company_is_refused_in_every_dialect(service):
    text = "Research Zzyzx Widgets"
    before = service.result("ListTasks", {"pageSize": 1}, V1)["totalSize"]
    errors = [
        service.post("message/send", early_message(text))["error"],
        service.post("message/send", message(text))["error"],
        next(service.stream("message/stream", message(text)))["error"],
        service.post("SendMessage", in_1_0(text), V1)["error"],
    ]
    for error in errors:
        assert error["code"] == -32602
        assert "Zzyzx" in error["message"]
        assert "unknown_symbol" in json.dumps(error["data"])
    assert service.result("ListTasks", {"pageSize": 1}, V1)["totalSize"] == before


def test_a_caller_can_look_back_but_not_past_the_servers_clock(service, operator):
    asked = message("", parts=[{"kind": "data", "data": {"ticker": "AAPL", "as_of": "2024-06-03"}}])
    data = service.result("message/send", asked)["artifacts"][0]["parts"][0]["data"]
    assert data["metrics"] == operator("facts", "AAPL", "--as-of", "2024-06-03")["metrics"]
    assert data["sources_failed"] == ["news", "sentiment"]
    assert data["completeness"]["missing"]["news"] == ["articles", "article_count"]
    for text in ("Research Apple", "Analyze Apple"):
        for later in ("2025-06-03", "2025-06-03T04:00:00Z", "2199-01-01"):
            error = service.post("message/send", message(text, metadata={"as_of": later}))["error"]
            assert "after this server's clock" in error["message"]


def test_the_operators_runs_are_out_of_reach(service, operator):
    run_id = operator("analyze", "AAPL", "--model", "rules", "--agents", "market")["run_id"]
    for method in ("tasks/get", "tasks/cancel"):
        assert service.post(method, {"taskId": run_id})["error"]["code"] == -32001
    assert run_id not in json.dumps(service.result("ListTasks", {"pageSize": 100}, V1))


def test_a_message_sent_twice_is_one_task_and_tasks_are_listed_by_page(service):
    def send(params):
        return service.result("message/send", params | {"configuration": {"blocking": False}})["id"]

    first = message("Research Apple", contextId="paged")
    same_id = message("AAPL", contextId="paged", messageId=first["message"]["messageId"])
    ids = [send(first), send(same_id), send(message("Research Apple", contextId="paged"))]
    assert send(first) == ids[0]
    ids.sort(key=lambda task_id: service.wait(task_id)["updatedAt"], reverse=True)

    wanted = {"contextId": "paged", "status": "TASK_STATE_COMPLETED", "pageSize": 2}
    one = service.result("ListTasks", wanted, V1)
    two = service.result("ListTasks", wanted | {"pageToken": one["nextPageToken"]}, V1)
    assert [task["id"] for task in one["tasks"] + two["tasks"]] == ids
    assert (one["totalSize"], two["nextPageToken"]) == (3, "")
    assert service.result("ListTasks", wanted | {"status": "TASK_STATE_FAILED"}, V1)["tasks"] == []


def test_the_desk_decides_without_the_account_and_can_be_joined_midway(
    service, operator, endpoint, model_may_answer
):
    operator("tool", "deposit_paper_funds", "--args", '{"asset": "USD", "amount": 777777}')

    async def analyze():
        async with service.sdk_client(streaming=False, polling=True) as client:
            [started] = [
                e async for e in client.send_message(sdk_message("Analyze Apple", propose=True))
            ]
        this, events = {"id": started.task.id}, []
        async with service.sdk_client() as client:
            async for event in client.subscribe(types.SubscribeToTaskRequest(**this)):
                events.append(event)
                model_may_answer.set()
            with pytest.raises(UnsupportedOperationError):
                await anext(client.subscribe(types.SubscribeToTaskRequest(**this)))
            with pytest.raises(TaskNotCancelableError):
                await client.cancel_task(types.CancelTaskRequest(**this))
        return events

    first, *_, progress, result, last = anyio.run(analyze)
    assert not first.task.artifacts
    roles = MessageToDict(progress.status_update.status.message.parts[1].data)["roles"]
    assert len(roles) == 15
    assert last.status_update.status.state == State.TASK_STATE_COMPLETED
    data = MessageToDict(result.artifact_update.artifact.parts[0].data)
    assert (data["decision"]["status"], data["decision"]["action"]) == ("decided", "buy")
    assert not [item for item in data["evidence"] if item["name"].startswith("account.")]
    assert not any("# The account" in prompt_text(body) for body in endpoint.requests)
    assert operator("runs", "show", first.task.id)["proposal"] is None
    valid("GetTaskSuccessResponse", service.post("tasks/get", {"id": first.task.id}))


def test_canceling_ends_the_run_and_its_stream(service, operator, model_may_answer):
    events = service.stream("message/stream", message("Apple", metadata={"skill": "analyze"}))
    task_id = next(events)["result"]["id"]
    service.wait(task_id, lambda task: "working" in [r["state"] for r in task.get("roles", ())])
    canceled = valid("CancelTaskSuccessResponse", service.post("tasks/cancel", {"id": task_id}))
    assert canceled["result"]["status"]["state"] == "canceled"
    last = list(events)[-1]["result"]
    assert (last["status"]["state"], last["final"]) == ("canceled", True)
    assert operator("runs", "show", task_id)["status"] == "cancelled"
    again = service.result("tasks/cancel", {"taskId": task_id})["task"]
    assert (again["status"], again["artifacts"]) == ("canceled", [])


def test_a_failed_analysis_is_a_failed_task_with_no_verdict(service, endpoint, monkeypatch):
    monkeypatch.setattr(endpoint, "script", lambda body: http_error(401, "bad key"))
    task = service.wait(service.start("Apple", skill="analyze"))
    assert (task["status"], task["artifacts"]) == ("failed", [])
    assert task["error"]["code"] == "model_error"


def test_paced_tasks_survive_a_killed_server(apple):
    with a2a_service(apple, GLASSDESK_CLOCK=CLOCK, METRIC_DELAY_MS="80") as first:
        assert "security" not in first.http.get("/.well-known/agent.json").json()
        ids = [first.start("Research Apple") for _ in range(2)]
        before = first.wait(ids[0], lambda task: task["partial_metrics"])
    assert (before["status"], before["artifacts"]) == ("working", [])

    with a2a_service(apple, GLASSDESK_CLOCK=CLOCK) as second:
        tasks = [second.wait(task_id) for task_id in ids]
    for task in tasks:
        published = task["partial_metrics"]
        check_published(published, task["artifacts"][0]["data"]["metrics"])
        times = [datetime.fromisoformat(metric["timestamp"]) for metric in published]
        assert min(b - a for a, b in pairwise(times)) == timedelta(milliseconds=80)
    seen = before["partial_metrics"]
    assert tasks[0]["partial_metrics"][: len(seen)] == seen
