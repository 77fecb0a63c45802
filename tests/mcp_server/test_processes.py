"""The commands themselves, in processes of their own."""

import csv
import json
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from mcp import StdioServerParameters

from tests.support.cli import COMMAND, data_of, spawn
from tests.support.serving import OLD_HELLO, READY, bearer, call, over_http, talk, tool_call
from tests.support.shared import shared

DAY = "2025-06-02"


@pytest.fixture
def pinned(apple, monkeypatch):
    monkeypatch.setenv("GLASSDESK_CLOCK", DAY)
    (apple / ".env").write_text(f"GLASSDESK_CLOCK={DAY}\nGLASSDESK_OFFLINE=true\n", "utf-8")


def close_in_file():
    with shared("data/prices/us-2024-2026/AAPL.csv").open(encoding="utf-8") as file:
        rows = [{name.lower(): cell for name, cell in row.items()} for row in csv.DictReader(file)]
    return next(float(row["close"]) for row in rows if row["date"].startswith(DAY))


async def fund_and_buy(client):
    assert (await call(client, "deposit_paper_funds", asset="USD", amount=100_000))["ok"]
    price = (await call(client, "get_stock_price", symbol="AAPL"))["data"]["price"]
    assert price == pytest.approx(close_in_file(), abs=0.01)
    order = {"symbol": "AAPL", "side": "buy"}
    half = (await call(client, "place_market_order", **order, amount=50_000 // price))["error"]
    assert (half["code"], half["data"]["rule"]) == ("risk_blocked", "order_size")
    bought = (await call(client, "place_market_order", **order, amount=10))["data"]
    assert (bought["status"], bought["fill_price"]) == ("filled", pytest.approx(price))


async def find_position(client):
    account = (await call(client, "get_portfolio"))["data"]
    assert [(p["symbol"], p["amount"]) for p in account["positions"]] == [("AAPL", 10)]
    assert account["cash"] == pytest.approx(100_000 - 10 * close_in_file(), abs=0.1)


@contextmanager
def started(*arguments, lines):
    with spawn(*arguments, "--port", 0, stderr=None) as process:
        try:
            yield "".join(process.stdout.readline() for _ in range(lines))
        finally:
            process.kill()


def exchange(command, *messages, **options):
    lines = "".join(f"{json.dumps(message)}\n" for message in (OLD_HELLO, READY, *messages))
    ended = subprocess.run(
        command, input=lines, capture_output=True, encoding="utf-8", timeout=120, **options
    )
    assert ended.returncode == 0, ended.stderr
    answers = map(json.loads, ended.stdout.splitlines())
    return {answer["id"]: answer["result"] for answer in answers}, ended.stderr


def test_a_position_outlives_the_stdio_server_of_a_printed_config(pinned, tmp_path):
    entry = data_of("mcp-config", "claude-desktop")["config"]["mcpServers"]["glassdesk"]
    (tmp_path / "elsewhere").mkdir()
    server = StdioServerParameters(**entry, cwd=tmp_path / "elsewhere")
    talk(server, fund_and_buy)
    talk(server, find_position, mode="legacy")


def test_a_position_outlives_the_http_server(pinned):
    with started("mcp", "--http", lines=2) as banner:
        url = re.search(r"http://\S+", banner)[0]
        talk(over_http(f"{url}/mcp"), fund_and_buy)
        foreign = {"Origin": "https://other.example"}
        assert httpx.post(f"{url}/mcp", headers=foreign, trust_env=False).status_code == 403
    with started("serve", lines=3) as banner:
        url, token = re.search(r"http://\S+", banner)[0], re.search(r"token: (\S+)", banner)[1]
        talk(over_http(f"{url}/mcp"), find_position, mode="legacy")
        with httpx.Client(base_url=url, trust_env=False) as http:
            assert http.get("/api/portfolio").status_code == 401
            assert http.get("/api/portfolio", headers=bearer(token)).json()["data"]["positions"]


def test_an_old_client_that_closes_its_input_gets_every_answer(pinned, home):
    system = {"SYSTEMROOT": "C:\\Windows"} if sys.platform == "win32" else {}
    answers, _ = exchange(
        [*COMMAND, "mcp", "--groups", "trading"],
        {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        tool_call(2, "deposit_paper_funds", asset="USD", amount=float("nan")),
        tool_call(3, "deposit_paper_funds", asset="美元", amount=5),
        tool_call(4, "deposit_paper_funds", asset="USD", amount=5),
        env={"GLASSDESK_HOME": str(home), **system},
    )
    assert answers[0]["protocolVersion"] == "2024-11-05"
    names = {tool["name"] for tool in answers[1]["tools"]}
    assert "get_portfolio" in names
    assert "get_stock_price" not in names
    nan, unknown, paid = (json.loads(answers[n]["content"][0]["text"]) for n in (2, 3, 4))
    assert answers[2]["isError"]
    assert nan["error"]["code"] == unknown["error"]["code"] == "invalid_request"
    assert paid["data"]["cash"] == 5


NOISY = '''
import atexit, os, sys
from glassdesk.mcp_server.server import build_server
from glassdesk.mcp_server.stdio import serve_stdio
from glassdesk.tools.definition import tool

@tool("own")
def noisy(context) -> list[str]:
    """Prints in every way, and names the heavy modules that are loaded."""
    print("printed")
    sys.__stdout__.write("buffered")
    os.write(1, b"raw")
    atexit.register(print, "parting")
    return [name for name in ("sqlalchemy", "numpy", "fastapi") if name in sys.modules]

import glassdesk.cli.main, glassdesk.tools.catalogue
serve_stdio(build_server([noisy], lambda: None))
'''


def test_stdout_holds_only_protocol_and_the_start_loads_nothing_heavy():
    answers, stderr = exchange([sys.executable, "-c", NOISY], tool_call(1, "noisy"))
    assert json.loads(answers[1]["content"][0]["text"]) == {"ok": True, "data": []}
    assert all(word in stderr for word in ("printed", "buffered", "raw", "parting"))
