import asyncio
import json
import sys

import pytest
from mcp.types import Tool, ToolAnnotations

from glassdesk.agents.outside import connect_outside, may_act
from glassdesk.agents.outside_config import ServerConfig, load_mcp_config
from glassdesk.agents.runner import Runner
from glassdesk.core.errors import SettingsError
from glassdesk.core.secrets import redact
from tests.agents.parts import closed_url, turn
from tests.support import outside_server
from tests.support.model_endpoint import tool_call

TOKEN = "outside-token-123"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def url():
    with outside_server.serving_http(TOKEN) as address:
        yield address


def using(configs, use=None, reserved=()):
    async def main():
        async with connect_outside(configs, reserved) as outside:
            return outside, use and await use({tool.name: tool for tool in outside.tools})

    return asyncio.run(main())


def python(name, *args, **options):
    return ServerConfig(name=name, command=sys.executable, args=list(args), **options)


def test_a_role_calls_an_http_server_and_cannot_reach_its_trading_tool(url, serve, journal):
    endpoint = serve(
        tool_call("get_rating", {"symbol": "AAPL"}),
        tool_call("place_market_order", {"symbol": "AAPL"}),
        "Rated.",
    )

    async def use(tools):
        async with Runner() as runner:
            played = turn(tools=list(tools.values()))
            return await runner.play(played, endpoint.model(), journal().steps("analyst"))

    outside, reply = using([ServerConfig(name="web", url=url, headers=HEADERS)], use)
    rating, order = (call.answer for call in reply.tool_calls)
    assert rating == {"ok": True, "data": {"symbol": "AAPL", "rating": "outperform"}}
    assert "There is no tool" in order["error"]["message"]
    assert outside.withheld == ["web/place_market_order", "web/tidy_up"]
    assert outside.problems == []


def test_a_stdio_server_gets_only_its_own_environment_and_may_die_mid_run(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-outside-servers")

    async def use(tools):
        calls = [
            ("read_variable", {"name": "REGION"}),
            ("read_variable", {"name": "OPENAI_API_KEY"}),
            ("crash", {}),
            ("get_rating", {"symbol": "AAPL"}),
        ]
        return [await tools[name].call(arguments, "key") for name, arguments in calls]

    config = python("local", outside_server.__file__, env={"REGION": "eu"})
    outside, (region, key, crash, after) = using([config], use)
    assert (region["data"], key["data"]) == ({"text": "eu"}, {"text": "unset"})
    assert (crash["ok"], after["ok"]) == (False, False)
    assert "local failed during the run" in outside.problems[0]


def test_an_http_server_may_stop_mid_run():
    serving = outside_server.serving_http()
    config = ServerConfig(name="web", url=serving.__enter__(), timeout=20)

    async def use(tools):
        await asyncio.to_thread(serving.__exit__, None, None, None)
        return [await tools["get_rating"].call({"symbol": "AAPL"}, "key") for _ in range(2)]

    outside, answers = using([config], use)
    assert [answer["ok"] for answer in answers] == [False, False]
    assert "web failed during the run" in outside.problems[0]


def test_dead_servers_are_reported_and_the_others_work(url):
    outside, _ = using(
        [
            ServerConfig(name="missing", command="glassdesk-no-such-program"),
            python("exits", "-S", "-c", "raise SystemExit('no licence')"),
            python("hangs", "-S", "-c", "import sys; sys.stdin.read()", timeout=0.3),
            ServerConfig(name="closed", url=closed_url()),
            ServerConfig(name="keyless", url=url),
            ServerConfig(name="old", url=url, transport="sse"),
            ServerConfig(name="off", url=url, disabled=True),
            ServerConfig(name="web", url=url, headers=HEADERS),
        ]
    )
    problems = {problem.split()[3]: problem for problem in outside.problems}
    assert set(problems) == {"missing", "exits", "hangs", "closed", "keyless", "old"}
    assert "no licence" in problems["exits"]
    assert "HTTP 401" in problems["keyless"]
    assert "within 0.3 s" in problems["hangs"]
    assert [tool.name for tool in outside.tools] == ["get_rating", "read_variable", "wait"]


def test_a_slow_call_times_out_and_a_failed_one_is_an_answer(url):
    async def use(tools):
        slow = await tools["wait"].call({"seconds": 30}, "key")
        failed = await tools["get_rating"].call({"symbol": "NONE"}, "key")
        return slow, failed, await tools["get_rating"].call({"symbol": "AAPL"}, "key")

    config = ServerConfig(name="web", url=url, headers=HEADERS, timeout=1.5)
    outside, answers = using([config], use)
    assert [answer["ok"] for answer in answers] == [False, False, True]
    assert outside.problems == ["The outside server web did not answer wait in 1.5 s."]


def test_clashing_names_get_the_servers_name(url):
    one, two = (ServerConfig(name=name, url=url, headers=HEADERS) for name in ("a b", "a.b"))
    alone, _ = using([one], reserved=["wait"])
    assert [tool.name for tool in alone.tools] == ["get_rating", "read_variable", "a_b_wait"]
    both, _ = using([one, two])
    assert {"a_b_wait", "a_b_wait_2"} < {tool.name for tool in both.tools}


@pytest.mark.parametrize(
    ("names", "acts"),
    [
        (
            "place_market_order place_limit_order place_stock_order deposit_paper_funds buy sell "
            "reset_paper_wallet createOrder close_all_positions cancel_orders transfer-funds "
            "executeTrade get_quote_and_buy exercise_options_position 股票下单",
            True,
        ),
        (
            "get_stock_price get_order_book list_insider_trades get_short_interest fetch_ohlcv "
            "get_previous_close web_search company_news stock_data getBuyRatings",
            False,
        ),
    ],
)
def test_names_that_trade_are_withheld_even_if_called_read_only(names, acts):
    hints = ToolAnnotations(read_only_hint=True)
    tools = [Tool(name=name, input_schema={}, annotations=hints) for name in names.split()]
    assert [tool.name for tool in tools if may_act(tool) is not acts] == []


def test_a_tool_that_says_it_writes_is_withheld():
    hints = ToolAnnotations(read_only_hint=False)
    assert may_act(Tool(name="get_ready", input_schema={}, annotations=hints))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("key", ["mcpServers", "servers"])
def test_configs_are_read_as_people_write_them(tmp_path, encoding, key):
    path = tmp_path / "mcp_config.json"
    text = """{ // mine
      "KEY": {
        "财经": {"url": "https://example.com//mcp?apiKey=query-secret-1", "timeout": 30, /* s */
                "transport": "streamable_http", "headers": {"X-Id": "Bearer header-secret-1"},},
        "local": {"command": "npx", "args": ["a,]", "--token", "flag-secret-1",],
                  "env": {"MY_KEY": "env-secret-1", "MODE": "production", "PORT": 80}},
        "unfinished": {"disabled": true},
      },
    }"""
    path.write_text(text.replace('"KEY"', f'"{key}"'), encoding=encoding)
    web, local = load_mcp_config(path)
    assert (web.name, web.timeout) == ("财经", 30)
    assert web.url.startswith("https://example.com//mcp")
    assert (local.args[0], local.env["PORT"], local.timeout) == ("a,]", "80", 600)
    secrets = "query-secret-1 header-secret-1 flag-secret-1 env-secret-1"
    assert redact(f"{secrets} production") == "[redacted] " * 4 + "production"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n/* a\nb */\n"mcpServers": oops}', "on line 4"),
        ("[]", "must hold an object"),
        ('{"tools": {}}', "must look like"),
        ('{"mcpServers": {"a": {}}}', "either `command` or `url`"),
        ('{"mcpServers": {"a": {"url": "example.com"}}}', "must start with http"),
        ('{"mcpServers": {"a": {"command": "x", "timeout": -1}}}', "a.timeout"),
        (json.dumps({"servers": {str(n): {} for n in range(51)}}), "51 servers"),
        ("[" * 100_000, "too large"),
        (" " * 1_000_001, "too large"),
        (None, "Cannot read"),
    ],
    ids=range(10),
)
def test_a_bad_config_names_the_problem(tmp_path, content, message):
    path = tmp_path / "mcp_config.json"
    if content is not None:
        path.write_text(content, encoding="utf-8")
    with pytest.raises(SettingsError, match=message):
        load_mcp_config(path)


def test_a_server_with_more_keys_than_can_be_masked_quickly_is_refused(tmp_path):
    server = {"command": "a", "env": {f"KEY{n}": f"{n:08}" for n in range(201)}}
    (tmp_path / "many.json").write_text(json.dumps({"mcpServers": {"a": server}}), "utf-8")
    with pytest.raises(SettingsError, match="at most 200"):
        load_mcp_config(tmp_path / "many.json")
