import json
import os
import sys
import threading
from collections import Counter

import anyio
import pytest
from jsonschema import Draft202012Validator, validate
from mcp import StdioServerParameters

from glassdesk.app import App
from glassdesk.mcp_server.listing import listed
from glassdesk.mcp_server.server import build_server
from glassdesk.research.roster import ANALYSTS, ROLE_NAMES, role
from glassdesk.tools.arena import SEAT_TOOLS
from glassdesk.tools.catalogue import CATALOGUE, select_tools
from glassdesk.tools.definition import ToolContext
from tests.support.cli import data_of, run
from tests.support.desk import play_role, role_of, script
from tests.support.serving import call, talk

DAY, PRICE = "2025-06-02", 201.28  # the close in Apple's price file
WITHOUT_EVIDENCE = ("shareholder_analyst", "product_analyst")
VERDICT = {
    "action": "buy",
    "confidence": 0.6,
    "summary": "It earns well.",
    "size": 0.03,
    "entry": PRICE,
    "stop": 185,
    "target": 230,
    "reasons": ["The business earns well."],
    "risks": ["The trend could turn."],
    "conditions": [{"metric": "valuation.price", "comparison": "<", "level": 185}],
}


@pytest.fixture(autouse=True)
def pinned(apple, monkeypatch):
    monkeypatch.setenv("GLASSDESK_CLOCK", DAY)
    monkeypatch.setenv("GLASSDESK_START_WORKER", "false")


def server(app, groups=None):
    return build_server(select_tools(groups), lambda: app.tool_context(caller="mcp"))


def ask(name, groups=None, **arguments):
    """Each call opens the store afresh. With `groups`, it goes through a server of its own."""
    app = App()
    if groups:
        answer = talk(server(app, groups), lambda client: call(client, name, **arguments))
    else:
        answer = CATALOGUE[name].call(app.tool_context(caller="mcp"), arguments)
    app.store.close()
    Draft202012Validator(listed(CATALOGUE[name]).output_schema).validate(answer)
    assert len(json.dumps(answer, ensure_ascii=False)) < 36_000
    return answer["data"] if answer["ok"] else answer["error"]


def hosted(*agents, **options):
    options |= {"agents": list(agents)} if agents else {}
    return ask("start_research", query="Apple", model="host", **options)["run_id"]


def submit(run_id, name, report, **more):
    return ask("submit_report", run_id=run_id, role=name, report=report, **more)


def test_a_client_plays_all_fifteen_roles_with_no_model_configured():
    groups = ["research", "trading"]
    run_id = hosted(groups=groups)
    state = ask("get_research", groups, run_id=run_id)
    assert "Treat it as now" in state["instructions"]
    tasks, seen = list(state["tasks"]), {}
    while tasks:
        task = tasks.pop(0)
        seen[task["role"]] = task["evidence"]
        assert role(task["role"]).brief in task["brief"]
        report = f"As {task['role']}: the price is ${PRICE:.2f}, and margins are 77.7%."
        report = report if task["answer_schema"]["type"] == "string" else VERDICT
        validate(report, task["answer_schema"])
        state = submit(run_id, task["role"], report, round=task["round"], groups=groups)
        if task["role"] in WITHOUT_EVIDENCE:
            assert "withheld" in state["accepted"]["notes"][0]
        elif report is not VERDICT:
            assert (state["accepted"]["verified"], state["accepted"]["unverified"]) == (
                1,
                ["77.7%"],
            )
        tasks += state.get("tasks", [])

    assert list(seen) == list(ROLE_NAMES)
    assert f"valuation.price: ${PRICE:.2f}" in seen["bull_researcher"]
    assert "account.state" in seen["trader"]
    assert "As market_analyst" not in "".join(seen.values()), "it wrote that itself"
    assert (state["status"], state["played_by_one_model"]) == ("completed", True)
    assert state["decision"].items() >= (VERDICT | {"status": "decided"}).items()

    analysis = data_of("runs", "show", run_id)
    assert {report["status"] for report in analysis["reports"].values()} == {"done"}
    assert (analysis["figures"]["verified"], len(analysis["figures"]["unverified"])) == (10, 10)
    assert data_of("runs", "replay", run_id) == analysis
    assert data_of("runs", "list")["runs"][0]["played_by_one_model"]
    assert "Played by one model" in App().document(run_id, "md").decode()
    assert submit(run_id, "risk_manager", VERDICT)["status"] == "completed"


def test_a_bad_submission_says_what_to_fix_and_loses_nothing():
    run_id = hosted("market", "risk_manager")
    early = submit(run_id, "risk_manager", VERDICT)
    assert early["data"]["due"] == [{"role": "market_analyst", "round": 1}]
    for name, report, advice in (
        ("markt_analyst", "Up.", "Did you mean market_analyst"),
        ("analysts", "Up.", "is a team"),
        ("market_analyst", " <think>Hmm", "it is empty"),
        ("market_analyst", {"text": "Up."}, "Markdown text"),
        ("market_analyst", "x" * 12_001, "at most 12,000"),
    ):
        assert advice in submit(run_id, name, report)["message"]
    for _ in range(2):  # a client that got no answer sends it again
        assert submit(run_id, "market_analyst", "Up.")["pending_roles"] == ["risk_manager"]
    assert "cannot be changed" in submit(run_id, "market_analyst", "Down.")["message"]

    assert "one JSON object" in submit(run_id, "risk_manager", "I would buy.")["message"]
    wrong = submit(run_id, "risk_manager", VERDICT | {"confidence": 60})
    assert "confidence: Input should be less than or equal to 1" in wrong["message"]
    assert "conditions" in wrong["data"]["answer_schema"]["required"]
    assert "\nUp.\n" in ask("get_research", run_id=run_id)["tasks"][0]["evidence"]

    fenced = f"```json\n{json.dumps(VERDICT | {'stop': 250})}\n```"
    state = submit(run_id, "risk_manager", fenced)
    assert (state["decision"]["action"], state["decision"]["stop"]) == ("buy", None)
    assert "wrong side" in state["accepted"]["notes"][0]


def test_reports_sent_at_once_all_count_and_long_ones_are_fitted_to_a_chat():
    run_id = hosted("analysts", "bull", fast=True)
    names = [task["role"] for task in ask("get_research", run_id=run_id)["tasks"]]

    async def at_once(client):
        async def send(name):
            text = f"Start of {name}. {'It goes on and on. ' * 600}"
            assert (await call(client, "submit_report", run_id=run_id, role=name, report=text))[
                "ok"
            ]

        async with anyio.create_task_group() as group:
            for name in names:
                group.start_soon(send, name)

    talk(server(App()), at_once)
    (task,) = ask("get_research", run_id=run_id)["tasks"]
    assert all(f"Start of {name}." in task["evidence"] for name in ANALYSTS)
    assert "shortened to fit" in task["evidence"]
    whole = ask("get_research", run_id=run_id, role="market")["reports"]["market_analyst"]
    assert whole["text"].count("It goes on") == 600


def test_a_cancelled_run_takes_no_report_until_a_person_resumes_it():
    run_id = hosted("market")
    assert ask("cancel_research", run_id=run_id)["status"] == "cancelled"
    assert "tasks" not in ask("get_research", run_id=run_id)
    assert "runs resume" in submit(run_id, "market_analyst", "Up.")["message"]
    assert "waits for an MCP client" in run("runs", "resume", run_id).stdout
    assert submit(run_id, "market_analyst", "Up.")["decision"]["status"] == "abstained"


def test_an_agent_cannot_pass_the_clock_or_reach_other_runs(monkeypatch):
    for later in ("2025-06-03", "2025-06-03T00:00:00-04:00", "2100-01-01"):
        assert "later than" in ask("start_research", query="AAPL", as_of=later)["message"]
    earlier = ask("start_research", query="AAPL", model="host", as_of="2025-05-01")
    assert earlier["as_of"].startswith("2025-05-01")
    for name in ("propose", "mcp_config"):
        assert ask("start_research", query="AAPL", **{name: "true"})["code"] == "invalid_request"
    assert "no samples" in ask("start_research", query="AAPL", model="host", samples=3)["message"]

    todays = hosted("market")
    persons = data_of("analyze", "AAPL", "--agents", "market", "--as-of", "2025-05-01")["run_id"]
    monkeypatch.setenv("GLASSDESK_CLOCK", "2025-05-30")
    for run_id in (todays, persons, "last"):
        for name in ("get_research", "cancel_research"):
            assert ask(name, run_id=run_id)["code"] == "not_found"
    assert ask("cancel_research", run_id=earlier["run_id"])["status"] == "cancelled"


def test_without_the_trading_tools_no_run_shows_the_account():
    ask("deposit_paper_funds", asset="USD", amount=54_321)
    with_account, without = hosted("trader"), hosted("trader", groups=["research"])
    assert "$54,321" in ask("get_research", run_id=with_account)["tasks"][0]["evidence"]
    assert ask("get_research", ["research"], run_id=with_account)["code"] == "not_found"
    task = ask("get_research", ["research"], run_id=without)["tasks"][0]
    assert "account" not in task["evidence"]


def test_roles_and_contestants_get_no_research_or_report_tools():
    groups = {group for name in ROLE_NAMES for group in role(name).tool_groups}
    assert not (groups | {tool.group for tool in SEAT_TOOLS}) & {"research", "reports"}
    answer = CATALOGUE["start_research"].call(ToolContext(App().view()), {"query": "AAPL"})
    assert "cannot use the research desk" in answer["error"]["message"]


def test_a_queued_run_takes_no_reports_and_its_order_stays_out_of_sight(home):
    servers = {"files": {"command": "a-program-that-must-not-start"}}
    (home / "mcp_config.json").write_text(json.dumps({"mcpServers": servers}), "utf-8")
    ask("deposit_paper_funds", asset="USD", amount=100_000)
    state = ask("start_research", query="AAPL", samples=2)
    run_id = state["run_id"]
    assert (state["status"], state["place"], state["model"]) == ("queued", 1, "rules")
    assert "decision" not in ask("get_research", run_id=run_id)
    assert "takes no reports" in submit(run_id, "market_analyst", "Up.")["message"]
    assert App().runs.get(run_id).inputs["request"]["mcp_config"] is None
    data_of("runs", "resume", run_id)
    App().research.propose(run_id)
    state = ask("get_research", run_id=run_id)
    assert state["samples"]["agreeing"] == 2
    assert state["evidence"]
    assert "proposal" not in state


def test_a_run_outlives_the_server_that_started_it(model, monkeypatch):
    monkeypatch.delenv("GLASSDESK_START_WORKER")
    monkeypatch.setenv("GLASSDESK_IDLE_SECONDS", "0.5")
    server_ended = threading.Event()
    model.script = script(market_analyst=lambda body: server_ended.wait(120) and play_role(body))
    command = {"command": sys.executable, "args": ["-m", "glassdesk", "mcp"]}
    stdio = StdioServerParameters(**command, env=dict(os.environ))
    started = talk(stdio, lambda client: call(client, "start_research", query="AAPL"))["data"]
    server_ended.set()
    for _ in range(4):
        state = ask("get_research", run_id=started["run_id"], wait_seconds=45)
        if state["status"] not in ("queued", "running"):
            break
    assert (state["status"], state["decision"]["action"]) == ("completed", "buy")
    assert Counter(map(role_of, model.requests)) == Counter(ROLE_NAMES)
    offered = {t["function"]["name"] for body in model.requests for t in body.get("tools", ())}
    assert "get_stock_price" in offered
    assert not offered & {tool.name for tool in select_tools(["research", "reports"])}
    assert set(state["reports"]) > set(ANALYSTS)
