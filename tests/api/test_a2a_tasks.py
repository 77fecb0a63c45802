"""Tasks with no server and no worker, so that each test decides when a run is played."""

import asyncio

import pytest

from glassdesk.api.a2a.asking import Ask, read_ask
from glassdesk.api.a2a.errors import RpcError, as_rpc_errors
from glassdesk.api.a2a.records import Filter, Records
from glassdesk.api.a2a.tasks import Tasks
from glassdesk.app import App
from glassdesk.core.clock import Clock, utc_now
from glassdesk.research.request import Options
from glassdesk.research.stored import request_of
from glassdesk.settings import Settings
from glassdesk.store.runs import Runs

APPLE = Ask(query="Research Apple")


@pytest.fixture
def open_app(apple):
    apps = []

    def opened(**settings):
        apps.append(App(Settings.load({"GLASSDESK_START_WORKER": "false", **settings})))
        return apps[-1]

    yield opened
    for app in apps:
        app.store.close()


def test_a_server_with_an_earlier_clock_hides_the_later_tasks(open_app):
    live = Tasks(open_app())
    later = live.start(APPLE).record.task_id
    earlier = live.start(Ask(query="AAPL", as_of="2025-03-03")).record.task_id
    pinned = Tasks(open_app(GLASSDESK_CLOCK="2025-03-03"))
    with pytest.raises(RpcError, match="There is no task"):
        pinned.get(later)
    assert [record.task_id for record in pinned.records.page(Filter(), 9, None)[0]] == [earlier]


def test_each_status_of_a_run_is_a_state_that_can_be_listed(database, store):
    states = {"queued": "submitted", "running": "working", "completed": "completed"}
    states |= {"cancelled": "canceled", "stopped": "failed", "failed": "failed"}
    records, row = Records(store, Clock()), {"context_id": "c", "asked": {}, "market": "us"}
    for status, state in states.items():
        run_id = Runs(store).create("brief", status, {}, {}, status=status)
        records.add(run_id, fingerprint=status, as_of=utc_now(), **row)
        assert records.find(run_id).state == state
    [first], total = records.page(Filter("c", "failed"), 1, None)
    rest, _ = records.page(Filter("c", "failed"), 9, (first.changed_at, first.task_id))
    assert (total, [record.title for record in (first, *rest)]) == (2, ["failed", "stopped"])


def test_a_day_to_come_means_now_on_a_live_clock(open_app):
    app = open_app()
    task = Tasks(app).start(Ask(query="AAPL", as_of="2199-01-01"))
    assert app.runs.get(task.record.task_id).inputs["as_of"] is None


def test_a_canceled_task_stays_canceled_when_its_run_ends_after_all(open_app):
    app = open_app(GLASSDESK_CLOCK="2025-06-02")
    tasks = Tasks(app)
    task_id = tasks.start(APPLE, "message").record.task_id
    canceled = tasks.cancel(task_id)
    assert asyncio.run(app.briefs.play(task_id))["status"] == "completed"
    now = tasks.get(task_id)
    assert (now.record.state, now.partial_metrics, now.outcome) == ("canceled", [], None)
    assert now.updated_at == canceled.updated_at
    assert tasks.start(APPLE, "message").record.task_id != task_id


def test_a_full_queue_refuses_and_leaves_no_task(open_app):
    tasks = Tasks(open_app(MAX_QUEUED_JOBS="1"))
    tasks.start(APPLE)
    with pytest.raises(RpcError) as refused, as_rpc_errors():
        tasks.start(APPLE)
    assert (refused.value.code, refused.value.data["code"]) == (-32603, "queue_full")
    assert tasks.records.page(Filter(), 9, None)[1] == 1


def test_an_analysis_gets_the_options_and_none_of_the_operators_outside_servers(open_app, home):
    (home / "mcp_config.json").write_text('{"mcpServers": {}}', "utf-8")
    app = open_app()
    assert app.analysis_request("AAPL", Options()).mcp_config
    ask = Ask(query="AAPL", skill="analyze", lang="zh", horizon="1y", fast=True)
    request = request_of(app.runs.get(Tasks(app).start(ask).record.task_id))
    assert (request.lang, request.horizon_days, request.fast) == ("zh", 365, True)
    assert (request.mcp_config, request.propose) == (None, False)


@pytest.mark.parametrize(
    ("text", "metadata", "skill"),
    [
        ("Tesla", {"trace": 1}, "research"),
        ("Research Analog Devices", None, "research"),
        ("Please analyse Tesla", None, "analyze"),
        ("分析苹果", None, "analyze"),
        ("Run the full desk on Tesla", None, "analyze"),
        ("Analyze Tesla", {"skillId": "research"}, "research"),
        ("Research Tesla", {"skill": "analyze"}, "analyze"),
    ],
)
def test_metadata_picks_the_skill_or_else_the_wording_does(text, metadata, skill):
    assert read_ask([{"text": text}], metadata).skill == skill
