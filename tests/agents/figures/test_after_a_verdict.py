import pytest

from glassdesk.agents.figures.check import FigureChecker


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("**Buy**: The stock price is 104.79 cents.", ["104.79 cents"]),
        ("**Sell**: The stock is at $104.79.", ["$104.79"]),
        ("**Buy**: The entry price is $104.79.", []),
        ("Buy if the price is below $104.79.", []),
    ],
)
def test_a_verdict_does_not_turn_a_stated_price_into_a_plan(text, claims):
    assert [figure.text for figure in FigureChecker([]).check(text)] == claims
