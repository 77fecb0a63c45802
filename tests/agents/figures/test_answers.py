import json
from datetime import date, timedelta

import pytest

from glassdesk.agents.figures.answers import evidence_from_answer
from glassdesk.agents.figures.check import FigureChecker

BARS = [
    {"date": str(date(2025, 3, 1) + timedelta(day)), "close": round(180 + day * 0.37, 2)}
    for day in range(100)
]
FACTS = {"metrics": {"net_margin": {"value": 0.243, "unit": "ratio", "period_end": "2025-03-29"}}}
HOLDERS = [
    {"name": name, "held_pct": 9 - n} for n, name in enumerate("Ab Vanguard Cd Ef Gh".split())
]


@pytest.mark.parametrize(
    ("data", "true", "false"),
    [
        (FACTS, "Net margin is 24.3%.", "Gross margin is 24.3%."),
        ({"atr_pct": 2.41}, "ATR is 2.4%.", "ATR is 241%."),
        ({"changePercent": -1.52}, "The stock fell 1.5%.", "The stock rose 1.5%."),
        ({"price": 201.7, "currency": "HKD"}, "The price is HK$201.70.", "The price is €201.70."),
        ({"volume": 35_423_294}, "Volume was 35.4M shares.", "It paid $35.4M."),
        ({"grossMargins": 0.4663}, "Gross margin is 46.6%.", "Churn is 46.6%."),
        ({"Global Quote": {"05. price": "201.7000"}}, "It closed at $201.70.", "EPS is $201.70."),
        (json.dumps({"marketCap": 3.01e12}), "a $3T market cap", "a $3T opportunity"),
        ("Backlog rose 12% to $4.2 billion.", "Backlog is $4.2B.", "Backlog fell 12%."),
        ({"id": 48213, "count": 37}, "The count is 37 [E1].", "It has 48,213 staff [E1]."),
        ({"bars": BARS}, "It closed at $184 on March 12.", "It closed at $184 on April 12."),
        ({"bars": BARS}, "It closed at $217.", "It closed at $200 [E1]."),
        ({"bars": BARS[::-1]}, "It closed at $217.", "It closed at $180."),
        ({"holders": HOLDERS}, "Vanguard owns 8%.", "Vanguard owns 7%."),
    ],
)
def test_an_answer_backs_what_it_says_and_no_more(data, true, false):
    evidence = evidence_from_answer("E1", "tool.lookup", data)
    checker = FigureChecker([evidence])
    assert evidence.value == data
    assert [figure.evidence_id for figure in checker.check(true)] == ["E1"]
    assert [figure.evidence_id for figure in checker.check(false)] == [None]


def test_an_odd_answer_hides_none_of_its_good_values():
    loop = []
    loop.append(loop)
    data = {"loop": loop, "nan": float("nan"), "huge": 10**400, 3: None, "deep": "[" * 100_000}
    checker = FigureChecker([evidence_from_answer("E1", "tool", data | {"price": 201.7})])
    assert checker.check("The price is $201.70.")[0].verified
