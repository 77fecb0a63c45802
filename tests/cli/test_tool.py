import json

import pytest

from glassdesk.tools.catalogue import CATALOGUE
from tests.support.cli import data_of, run
from tests.support.signals import made_bars, series, view_of


def test_a_tool_answers_as_of_a_day(store):
    view_of(store, prices=series(ABC=made_bars([10, 11])))
    command = ("tool", "get_stock_price", "--args", '{"symbol": "ABC"}', "--as-of", "2025-05-30")
    assert json.loads(run(*command).stdout)["data"] == data_of(*command)
    assert data_of(*command)["price"] == 10


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["get_macro"], 1, "market_data_error"),
        (["get_stock_price"], 1, "invalid_request"),
        (["get_prize"], 1, "not_found"),
        (["get_macro", "--args", "{symbol: ABC}"], 2, "invalid_request"),
        (["get_macro", "--args", "[]"], 2, "invalid_request"),
        (["get_macro", "--args", "[" * 50_000], 2, "invalid_request"),
        (["get_macro", "--as-of", "soon"], 2, "invalid_request"),
    ],
)
def test_a_failure_is_one_json_document(arguments, status, code):
    result = run("tool", *arguments)
    assert (result.exit_code, json.loads(result.stdout)["error"]["code"]) == (status, code)


def test_without_a_name_it_lists_the_tools():
    assert [tool["name"] for tool in data_of("tool")["tools"]] == list(CATALOGUE)
    shown = run("tool").stdout
    assert all(name in shown for name in CATALOGUE)
