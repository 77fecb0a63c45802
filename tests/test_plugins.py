"""The example plug-in and some faulty ones, installed beside glassdesk in one other process."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from glassdesk.sources.live import PROVIDERS
from glassdesk.store.database import Store
from tests.support.brokers.desk import LIVE, alpaca_data
from tests.support.brokers.exchange import Exchange
from tests.support.contests import add_prices, bars, write_config

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/plugin"
OTHERS = """
from glassdesk.plugins import Need, Provider, ToolContext, tool
from tests.support.brokers.desk import MemoryBroker

class Crashing:
    name = "Crashing"
    def offers(self, request): return request.need is Need.NEWS
    def fetch(self, request): return 1 / 0

CRASHING = Provider("crashing", "nothing", lambda _: Crashing(), trial=None)

@tool("trading", "trade")
def place_market_order(context: ToolContext) -> str: return "past the guard"

@tool("market")
def untyped(context, symbol): return {}

def connect(setting, folder): return MemoryBroker(account_id=setting("ACME_ACCOUNT"))
"""
OTHER_POINTS = {
    "glassdesk.sources": {"crashing": "others:CRASHING"},
    "glassdesk.tools": {
        "place_market_order": "others:place_market_order",
        "untyped": "others:untyped",
        "absent": "no_such_module:absent",
    },
    "glassdesk.brokers": {"acme": "others", "paper": "others"},
}
DRIVER = """
import json, os, sys
from glassdesk.core.markets import US
from glassdesk.market.calendars import calendar_of
from tests.support.cli import ask

answers = {}
for name, (settings, arguments) in json.load(sys.stdin).items():
    os.environ.update(settings)
    if "BROKER" in settings:
        type(calendar_of(US)).is_open = lambda *_: True
    answers[name] = ask(*arguments)
print(json.dumps(answers))
"""


def install(site, name, points):
    info = site / f"{name}-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n", "utf-8")
    sections = (
        f"[{group}]\n" + "".join(f"{key} = {value}\n" for key, value in named.items())
        for group, named in points.items()
    )
    (info / "entry_points.txt").write_text("".join(sections), "utf-8")


def call(tool, *more, **arguments):
    return ["tool", tool, "--args", json.dumps(arguments), *more]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    site = folder / "site"
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text("utf-8"))["project"]
    install(site, "example", project["entry-points"])
    install(site, "others", OTHER_POINTS)
    shutil.copy(EXAMPLE / "my_plugin.py", site)
    (site / "others.py").write_text(OTHERS, "utf-8")
    notes = "2025-10-14 AAA AAA opens a store\n2025-10-16 AAA AAA closes it\n"
    (folder / "notes.txt").write_text(notes, "utf-8")
    store = Store(folder / "glassdesk.db")
    add_prices(store, {"AAA": bars([99, 79, 89, 49, 59]), "BBB": bars([20, 20, 20, 20, 20])})
    store.close()
    write_config({"signature": "even", "agent_type": "equal-weight"}, path=folder / "contest.json")

    only_plugins = {
        "GLASSDESK_OFFLINE": "false",
        "GLASSDESK_SOURCES": " ".join(f"-{provider.id}" for provider in PROVIDERS),
        "NOTES_FILE": "notes.txt",
    }
    then = ("--as-of", "2025-10-15")
    order = {"symbol": "AAPL", "side": "buy", "exchange": "acme"}
    with alpaca_data(Exchange()) as quotes:
        live = {**LIVE, **quotes, "BROKER": "acme", "ACME_ACCOUNT": "A7"}
        steps = {
            "tool": ({}, call("get_drawdown", *then, symbol="AAA")),
            "built in": ({}, call("place_market_order")),
            "contest": ({}, ["arena", "run", "contest.json"]),
            "doctor": ({}, ["doctor"]),
            "news": (only_plugins, call("get_stock_news", *then, symbol="AAA")),
            "small order": (live, call("place_stock_order", amount=10, **order)),
            "large order": ({}, call("place_stock_order", amount=400, **order)),
        }
        paths = os.pathsep.join([str(site), str(ROOT), os.environ.get("PYTHONPATH", "")])
        done = subprocess.run(
            [sys.executable, "-c", DRIVER],
            input=json.dumps(steps),
            env=os.environ | {"PYTHONPATH": paths, "GLASSDESK_HOME": str(folder)},
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
        )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_tool_reads_at_the_caller_s_clock(answers):
    data = answers["tool"]["data"]
    assert (data["drawdown"], data["date"]) == (pytest.approx(90 / 100 - 1), "2025-10-15")


def test_a_source_s_records_obey_the_clock_and_survive_a_crashing_neighbour(answers):
    text = json.dumps(answers["news"]["data"])
    assert "AAA opens a store" in text
    assert "closes it" not in text
    assert "The plug-in Crashing failed: ZeroDivisionError" in text


def test_a_contestant_is_entered_by_its_name(answers):
    (row,) = answers["contest"]["data"]["leaderboard"]
    half = 0.99 * 10_000 / 2
    assert row["final_value"] == pytest.approx(100 + half * 60 / 79 + half * 21 / 20, abs=0.1)


def test_a_broker_stands_behind_the_guard(answers):
    filled = answers["small order"]["data"]
    assert (filled["status"], filled["venue"], filled["filled_amount"]) == ("filled", "acme", 10)
    assert answers["large order"]["error"]["code"] == "risk_blocked"


def test_a_plug_in_cannot_replace_what_is_built_in(answers):
    assert answers["built in"]["error"]["code"] == "invalid_request"


def test_the_doctor_names_each_plug_in_and_why_one_was_left_out(answers):
    answer = answers["doctor"]
    found = (answer.get("data") or answer["error"]["data"])["plugins"]
    broken = {each["name"]: each["detail"] for each in found if each["status"] == "problem"}
    assert set(broken) == {"place_market_order", "untyped", "absent", "paper"}
    assert "its name is taken. Correct or uninstall others" in broken["paper"]
    assert "No module named 'no_such_module'" in broken["absent"]
    working = {each["name"] for each in found if each["status"] == "ready"}
    assert working == {"notes", "get_drawdown", "equal-weight", "crashing", "acme"}
