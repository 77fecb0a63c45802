import json
import subprocess
import sys

import jsonschema
import pytest

from glassdesk.core.errors import InvalidRequest, NotFound
from glassdesk.tools.catalogue import CATALOGUE, find_tool, select_tools
from glassdesk.tools.definition import ToolContext
from tests.support.signals import demo_store, view_of

GROUPS = {
    "market": "get_stock_price get_multiple_prices fetch_ohlcv get_historical_data get_stock_info "
    "get_indicators get_market_regime",
    "company": "get_financials get_valuation get_volatility get_macro get_shareholders "
    "get_products",
    "news": "get_stock_news fetch_rss_news get_social_sentiment get_information",
}
READ_TOOLS = select_tools(GROUPS)
every_tool = pytest.mark.parametrize("tool", READ_TOOLS, ids=lambda tool: tool.name)


def call(tool, company, as_of="2025-12-31", **more):
    given = {"symbol": company, "symbols": [company], "query": company}
    arguments = {name: given[name] for name in given if name in tool.input_schema["properties"]}
    return tool.call(ToolContext(view_of(demo_store(), as_of)), arguments | more)


@pytest.mark.parametrize("group", GROUPS)
def test_the_published_names(group):
    assert {tool.name for tool in select_tools([group], "read")} == set(GROUPS[group].split())
    assert select_tools([group], "trade") == []


@every_tool
@pytest.mark.parametrize("company", ["Quillonix Robotics", "MIRELLO"])
def test_an_answer_fits_its_schema_and_a_small_model(tool, company):
    answer = call(tool, company)
    assert answer["ok"], answer
    jsonschema.validate(answer["data"], tool.data_schema | {"additionalProperties": False})
    text = json.dumps(answer, separators=(",", ":"), allow_nan=False)
    assert '"fictional":true' in text
    assert '"source":' in text
    assert len(text) < 11_000


@every_tool
def test_no_data_is_an_error(tool):
    answer = call(tool, "QUILLON", as_of="2019-01-01")
    if tool.name == "get_stock_info":  # the listing is undated
        assert [n for n, m in answer["data"]["metrics"].items() if m["value"]] == ["industry"]
    else:
        assert answer["error"]["code"] == "market_data_error"


@every_tool
def test_bad_arguments(tool):
    assert call(tool, "QUILLON", as_of_date="2030-01-01")["error"]["code"] == "invalid_request"
    if {"symbol", "symbols"} & set(tool.input_schema["properties"]):
        assert call(tool, "ZZZZ")["error"]["code"] == "unknown_symbol"
        assert call(tool, "Q" * 101)["error"]["code"] == "invalid_request"


def test_the_definitions_leave_a_small_model_room():
    sent = [[tool.name, tool.description, tool.input_schema] for tool in READ_TOOLS]
    assert len(json.dumps(sent, separators=(",", ":"))) < 6500


def test_wrong_names_get_help():
    assert find_tool("get_macro") is CATALOGUE["get_macro"]
    with pytest.raises(NotFound, match="Did you mean get_stock_price"):
        find_tool("get-stock-prize")
    with pytest.raises(InvalidRequest, match="market, company, news"):
        select_tools(["markets"])


def test_the_catalogue_is_light():
    code = "import sys, glassdesk.tools.catalogue; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sqlalchemy", "numpy", "pandas", "talib"} & set(loaded)
