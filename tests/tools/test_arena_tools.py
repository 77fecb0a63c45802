import pytest

from glassdesk.core.errors import InvalidRequest
from glassdesk.tools.catalogue import find_tool, select_tools
from glassdesk.tools.definition import ToolContext
from tests.support.contests import add_prices, bars
from tests.support.importing import view_at


def call(name, view=None, **arguments):
    return find_tool(name).call(ToolContext(view), arguments)


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", 0.3),
        (" (2 + 3) * -4 / 8\n", -2.5),
        ("2 * 3^2 + 7 // 2 + 7 % 4", 24),
        ("floor(10000 / 262.5) + max(1, 2) + round(1.256, 2)", 41.26),
    ],
)
def test_calculate(expression, result):
    assert call("calculate", expression=expression)["data"] == {"result": result}


@pytest.mark.parametrize(
    "expression",
    [
        *("__import__('os').getcwd()", "(1).real", "x", "'a' * 3", "[1] * 3", "True + 1", "1j"),
        *("9**9**9", "1e999", "1 / 0", "(-8) ** 0.5", "sqrt()", "1,000 + 1", "", "\0"),
        *("(" * 900 + "1" + ")" * 900, "-" * 1999 + "1", "9" * 1999, "1+" * 1001 + "1"),
    ],
    ids=lambda expression: ascii(expression[:20]),
)
def test_calculate_is_bounded_arithmetic(expression):
    assert call("calculate", expression=expression)["error"]["code"] == "invalid_request"


def test_add_and_multiply():
    assert call("add", a=1.5, b="2")["data"]["result"] == 3.5
    assert call("multiply", a=11, b=189.17)["data"]["result"] == 2080.87
    assert not call("multiply", a=1e300, b=1e300)["ok"]


def test_a_past_bar_is_whole_and_today_has_only_its_open(store):
    add_prices(store, {"AAA": bars([100, 102, 104])})

    def price(date):
        view = view_at(store, "2025-10-14T12:00:00")
        answer = call("get_price_local", view, symbol="AAA", date=date)
        return answer.get("data") or answer["error"]["code"]

    whole = {"open": 100, "high": 102, "low": 99, "close": 101, "volume": 1e6}
    assert price("2025-10-13") == {"symbol": "AAA", "date": "2025-10-13", **whole}
    assert (price("2025-10-14")["open"], "close" in price("2025-10-14")) == (102, False)
    assert [price(date) for date in ("2025-10-15", "2025-10-12", "soon")] == [
        "future_date",
        "market_data_error",
        "invalid_request",
    ]


def test_the_group_comes_only_with_a_seat():
    assert all(tool.group != "arena" for tool in select_tools())
    with pytest.raises(InvalidRequest, match="no tool group 'arena'"):
        select_tools(["arena"])
    assert "only in a contest" in call("buy", symbol="AAPL", amount=1)["error"]["message"]


@pytest.mark.parametrize(
    ("expression", "advice"),
    [("200 * 5% + 3", "0.05"), ("round(1,234.5)", "1500"), ("5 # shares\n* 20", "comments")],
)
def test_calculate_refuses_what_python_would_misread(expression, advice):
    assert advice in call("calculate", expression=expression)["error"]["message"]
