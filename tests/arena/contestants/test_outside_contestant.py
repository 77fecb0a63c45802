import json
import os
import time
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

import pytest
from mcp import StdioServerParameters

from glassdesk.app import App
from glassdesk.arena.contestant import Briefing
from glassdesk.arena.contestants import outside_tools
from glassdesk.arena.contestants.outside_mailbox import Mailbox, TurnOver
from glassdesk.arena.contestants.outside_tools import INSTRUCTIONS, RemoteSeat
from glassdesk.core.clock import utc_now
from glassdesk.mcp_server.server import build_server
from glassdesk.store.runs import Runs
from glassdesk.tools.arena import SEAT_TOOLS
from tests.support.cli import COMMAND, data_of, run, spawn
from tests.support.seats import DAYS, play_contest, recorded, statuses, trades, write_contest
from tests.support.serving import call, talk

OUTSIDE = {"agent_type": "outside"}


def once(tool, seat="own", **arguments):
    """A new server and a new session for this one call."""
    app = App()
    server = build_server(RemoteSeat(seat, lambda: app.store).tools(), app.tool_context)
    try:
        return talk(server, lambda client: call(client, tool, **arguments))
    finally:
        app.store.close()


def turn():
    give_up_at = time.monotonic() + 60
    while (standing := once("get_briefing")["data"])["status"] != "your_turn":
        assert time.monotonic() < give_up_at, standing
    return standing


@contextmanager
def running(config):
    with spawn("arena", "run", config, "--json") as contest:
        try:
            yield contest
        finally:
            contest.kill()


def test_a_client_plays_from_other_processes_and_outlives_a_kill(apple, store):
    config = write_contest(OUTSIDE)
    assert "No contest has the seat" in once("get_briefing", wait=0)["data"]["message"]
    with running(config):
        briefing = turn()["briefing"]
        assert (briefing["label"], briefing["cash"]) == (DAYS[0], 10_000)
        today = once("get_price_local", symbol="AAPL", date=DAYS[0])["data"]
        assert (today["open"], "close" in today) == (briefing["opens"]["AAPL"], False)
        assert not once("get_price_local", symbol="AAPL", date=DAYS[1])["ok"]
        assert not once("buy", symbol="AAPL", amount=-1)["ok"]
        assert once("buy", symbol="AAPL", amount=3)["data"]["position"] == 3
    assert "stopped" in once("get_briefing", wait=0)["data"]["message"]

    async def second_day(client):
        listed = [tool.name for tool in (await client.list_tools()).tools]
        assert listed == ["get_briefing", *(tool.name for tool in SEAT_TOOLS)]
        assert client.instructions == INSTRUCTIONS
        briefing = (await call(client, "get_briefing"))["data"]["briefing"]
        assert (briefing["positions"], briefing["notes"]) == ({"AAPL": 6}, [[DAYS[0], "Hold on."]])
        await call(client, "sell", symbol="AAPL", amount=1)
        await call(client, "finish_day")
        return (await call(client, "get_briefing"))["data"]["status"]

    with running(config) as contest:
        assert [fill["filled_amount"] for fill in turn()["fills"]] == [3]
        assert once("buy", symbol="AAPL", amount=3)["data"]["position"] == 6
        assert once("finish_day", note="Hold on.")["ok"]
        program, *start = COMMAND
        stdio = StdioServerParameters(
            command=program, args=[*start, "mcp", "--seat", "own"], env=dict(os.environ)
        )
        assert talk(stdio, second_day) == "over"
        result = json.loads(contest.communicate(timeout=60)[0])["data"]
    bought = (DAYS[0], "buy", "AAPL", 3)
    assert trades(store, result) == [bought, bought, (DAYS[1], "sell", "AAPL", 1)]
    assert once("buy", symbol="AAPL", amount=1)["error"]["code"] == "not_your_turn"
    assert data_of("arena", "replay", result["run_id"])["leaderboard"] == result["leaderboard"]


def test_a_silent_seat_fails_its_days_and_the_others_go_on(apple, store):
    result = play_contest(OUTSIDE | {"timeout": 0.05}, {"signature": "desk", "basemodel": "rules"})
    assert statuses(store, result) == ["failed", "failed"]
    assert "mcp --seat own" in recorded(store, result, "period")[0]["error"]
    assert statuses(store, result, "desk") == ["played", "played"]


@pytest.fixture
def unattended(store):
    """A running contest whose seat is open, and in which nobody answers."""

    def open_turn(run_id, label):
        mailbox = Mailbox(store, run_id, "own")
        briefing = Briefing(label, utc_now(), "USD", 1, 1, {}, {}, {}, {}, (), "")
        mailbox.open(briefing, utc_now() + timedelta(minutes=1))
        return mailbox

    with Runs(store).start("arena", "A contest", {}, {}) as run_id:
        yield SimpleNamespace(mailbox=open_turn(run_id, DAYS[0]), open_turn=open_turn)


def test_an_order_meant_for_a_missed_turn_never_runs_in_the_next(unattended):
    mailbox, order = unattended.mailbox, {"symbol": "AAPL", "amount": 1}
    waiting = mailbox.post(DAYS[0], "buy", order)
    mailbox.close(DAYS[0], "missed")
    assert mailbox.answer_to(waiting)["error"]["code"] == "not_your_turn"
    unattended.open_turn(mailbox.run_id, DAYS[1])
    with pytest.raises(TurnOver):
        mailbox.post(DAYS[0], "buy", order)
    assert "get_briefing first" in once("buy", **order)["error"]["message"]
    assert mailbox.take(DAYS[1]) is None
    turn()
    assert mailbox.post(DAYS[1], "buy", order) == mailbox.take(DAYS[1]).id


def test_a_call_that_the_client_was_told_had_not_run_never_does(unattended, monkeypatch):
    monkeypatch.setattr(outside_tools, "WAIT_SECONDS", 0.05)
    assert "was not run" in once("buy", symbol="AAPL", amount=1)["error"]["message"]
    assert unattended.mailbox.take(DAYS[0]) is None


def test_two_contests_with_one_signature_need_a_run_id(unattended, store):
    with Runs(store).start("arena", "Another", {}, {}) as other:
        unattended.open_turn(other, DAYS[3])
        assert "Several running contests" in once("get_briefing")["error"]["message"]
        assert once("get_briefing", f"{other}/own")["data"]["briefing"]["label"] == DAYS[3]


def test_a_seat_takes_no_other_tools_and_has_a_client_config():
    assert run("mcp", "--seat", "own", "--groups", "market").exit_code == 2
    assert run("mcp", "--seat", "").exit_code == 2
    config = data_of("mcp-config", "cursor", "--seat", "own")["config"]
    assert config["mcpServers"]["glassdesk"]["args"][-2:] == ["--seat", "own"]
