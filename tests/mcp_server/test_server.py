import random
import re
from datetime import date

import pytest
from jsonschema import Draft202012Validator
from mcp import MCPError

from glassdesk.app import App
from glassdesk.core.errors import SettingsError
from glassdesk.mcp_server.listing import listed
from glassdesk.mcp_server.prompts import PROMPTS
from glassdesk.mcp_server.server import build_server
from glassdesk.tools.catalogue import CATALOGUE, find_tool, select_tools
from glassdesk.tools.definition import tool
from tests.support.serving import call, talk
from tests.support.tool_arguments import calls_of


def server_of(groups=None):
    return build_server(select_tools(groups), App().tool_context)


def answer_to(name, arguments, server=None):
    return talk(server or server_of(), lambda client: call(client, name, **arguments))


def test_every_tool_is_listed_with_what_it_may_do():
    tools = {t.name: t for t in talk(server_of(), lambda client: client.list_tools()).tools}
    assert list(tools) == [name for name, tool in CATALOGUE.items() if tool.group != "arena"]
    assert all(t.description for t in tools.values())

    def hints(name):
        given = tools[name].annotations
        return given.read_only_hint, given.destructive_hint, given.idempotent_hint

    assert hints("get_stock_price") == hints("validate_trade_risk") == (True, False, True)
    assert hints("place_market_order") == (False, True, False)
    assert hints("deposit_paper_funds") == (False, False, False)
    assert hints("reset_paper_wallet") == (False, True, True)
    assert hints("get_research") == (True, False, True)
    assert hints("start_research") == hints("save_report") == (False, False, False)
    assert not [name for name in tools if "approv" in name]


def test_successes_and_failures_of_every_tool_fit_its_schema(apple, monkeypatch):
    monkeypatch.setenv("GLASSDESK_CLOCK", "2025-06-02")
    order = {"symbol": "AAPL", "side": "buy", "amount": 1}
    chosen = {
        "get_multiple_prices": {"symbols": ["AAPL", "NOSUCH"]},
        "place_limit_order": order | {"price": 500},
        "validate_trade_risk": {"symbol": "AAPL", "side": "buy", "amount_usd": 90_000},
        "deposit_paper_funds": {"asset": "USD", "amount": 1},
        "create_chart": {"symbol": "AAPL"},
        "create_comparison": {"symbols": ["AAPL", "SPY"]},
        "save_report": {"title": "Apple", "content": "It rose."},
        "start_research": {"query": "AAPL", "model": "host"},
        "get_research": {"run_id": "last"},
        "cancel_research": {"run_id": "last"},
    }

    async def try_each(client):
        await call(client, "deposit_paper_funds", asset="USD", amount=100_000)
        worked = set()
        for each in select_tools(["market", "company", "news", "trading", "reports", "research"]):
            made = calls_of(each, date(2025, 6, 2), random.Random(1))[0]
            usual = {name: order.get(name, value) for name, value in made.items()}
            schema = Draft202012Validator(listed(each).output_schema)
            good = await call(client, each.name, **chosen.get(each.name, usual))
            bad = await call(client, each.name, no_such_argument=1)
            assert bad["error"]["code"] == "invalid_request"
            schema.validate(good)
            schema.validate(bad)
            assert not schema.is_valid({"ok": True, "error": bad["error"]})
            if good["ok"]:
                worked.add(each.name)
        return worked

    assert talk(server_of(), try_each) >= {*chosen, "get_financials", "fetch_ohlcv", "get_orders"}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fetch_ohlcv", {"symbol": "AAPL", "limit": True}),
        ("fetch_ohlcv", {}),
        ("get_stock_price", {"symbol": "AAPL", "as_of": "2030-01-01"}),
        ("deposit_paper_funds", {"asset": "USD", "amount": True}),
        ("place_market_order", {"symbol": "AAPL", "side": "short", "amount": 1}),
        ("validate_trade_risk", {"symbol": "A", "side": "buy", "amount_usd": 1, "x": "x" * 10**6}),
        ("get_stock_prize", {}),
    ],
)
def test_bad_arguments_are_answered_in_the_envelope(name, arguments):
    assert answer_to(name, arguments)["error"]["code"] == "invalid_request"


def test_a_tool_outside_the_served_groups_cannot_be_called():
    refused = answer_to("deposit_paper_funds", {"asset": "USD", "amount": 5}, server_of(["news"]))
    assert "no tool" in refused["error"]["message"]
    assert App().desk().portfolio()["cash"] == 0


def test_a_context_that_cannot_be_made_is_an_answer():
    def broken():
        raise SettingsError("The clock is unreadable.")

    answer = answer_to("get_macro", {}, build_server([find_tool("get_macro")], broken))
    assert answer["error"]["code"] == "invalid_setting"


def test_any_tool_can_be_served_and_broken_text_is_mended():
    @tool("own")
    def whoami(context) -> str:
        """Names the caller."""
        return f"{context}\ud83d"

    assert answer_to("whoami", {}, build_server([whoami], lambda: "seat"))["data"] == "seat?"


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (None, ["research_stock", "play_the_desk", "find_entry", "review_portfolio"]),
        (["research"], ["play_the_desk"]),
        (["market"], ["research_stock", "find_entry"]),
        (["trading"], ["review_portfolio"]),
        (["news"], []),
    ],
)
def test_prompts_name_only_tools_that_are_served(groups, expected):
    async def texts(client):
        names = [prompt.name for prompt in (await client.list_prompts()).prompts]
        found = {name: await client.get_prompt(name, {"symbol": "{AAPL}"}) for name in names}
        return {name: got.messages[0].content.text for name, got in found.items()}

    found = talk(server_of(groups), texts)
    assert list(found) == expected
    for name, text in found.items():
        assert set(re.findall(r"Call (\w+)", text)) <= {t.name for t in select_tools(groups)}
        assert ("{AAPL}" in text) is (name != "review_portfolio")


def test_every_step_of_a_prompt_is_a_real_tool():
    assert {name for prompt in PROMPTS for name in prompt.steps} <= set(CATALOGUE)


def test_a_prompt_needs_its_argument():
    async def ask(client):
        with pytest.raises(MCPError, match="Give symbol"):
            await client.get_prompt("find_entry", {})

    talk(server_of(), ask)
