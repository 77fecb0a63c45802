import json
from datetime import date
from pathlib import Path

import pytest

from glassdesk.core.records import Bar, Basis, Batch, Dividend, PriceSeries, Split
from glassdesk.market.ingest import ingest_batch
from glassdesk.market.price_writer import Policy
from tests.support.cli import data_of, error_of

DAYS = [date(2025, 3, day) for day in range(3, 8)]


@pytest.fixture(autouse=True)
def market(store):
    """AAA opens at 100, 110, … and closes 5 higher. BBB pays 1 on the 4th and splits on the 5th."""
    rising = [
        Bar(day, p, p + 6, p - 1, p + 5, 1e6)
        for day, p in zip(DAYS, range(100, 150, 10), strict=True)
    ]
    halved = [Bar(day, p, p, p, p, 1e6) for day, p in zip(DAYS, (40, 40, 20, 20, 20), strict=True)]
    prices = [PriceSeries("AAA", rising, Basis.TRADED), PriceSeries("BBB", halved, Basis.TRADED)]
    batch = Batch("test", prices, [Split("BBB", DAYS[2], 2)], [Dividend("BBB", DAYS[1], 1)])
    with store.write() as connection:
        ingest_batch(connection, batch, Policy())


def line(day, cash, action=None, symbol="AAA", amount=0, **shares):
    this_action = {"action": action, "symbol": symbol, "amount": amount}
    record = {"date": f"2025-03-{day:02}", "positions": {"AAA": 0, **shares, "CASH": cash}}
    return json.dumps(record | ({"this_action": this_action} if action else {}))


OPENING, BOUGHT = line(2, 1000), line(3, 800, "buy", amount=2, AAA=2)


def write(*lines, name="model/position/position.jsonl"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines), "utf-8")
    return path


def scored(*lines, options=()):
    [row] = data_of("arena", "score", write(*lines), *options)["leaderboard"]
    profit = sum(row["profit_by_position"].values())
    assert profit == pytest.approx(row["final_value"] - row["initial_cash"], abs=0.01)
    return row


def flags(row):
    return [(flag["line"], flag["kind"]) for flag in row["flags"]]


def test_the_figure_after_costs_stands_beside_theirs():
    row = scored(OPENING, BOUGHT, line(4, 910, "sell", amount=1, AAA=1))
    assert (row["name"], row["final_value"], row["costs"], flags(row)) == ("model", 1025, 0, [])
    assert row["after_costs"]["final_value"] == pytest.approx(1025 - 0.001 * 310, abs=1e-3)


@pytest.mark.parametrize("rate", [0.001, 0.004])
def test_costs_that_a_ledger_paid_are_neither_flagged_nor_charged_twice(rate):
    cash = 1000 - 200 * (1 + rate)
    sold = line(4, cash + 110 * (1 - rate), "sell", amount=1, AAA=1)
    row = scored(OPENING, line(3, cash, "buy", amount=2, AAA=2), sold)
    assert flags(row) == []
    assert row["costs"] == pytest.approx(310 * rate)
    assert row["after_costs"]["final_value"] == row["final_value"]


@pytest.mark.parametrize(
    ("third", "kind"),
    [
        (line(4, 700, "buy", amount=1, AAA=3), "price_mismatch"),
        (line(4, 689, "buy", amount=1, AAA=3), "price_mismatch"),
        (line(4, 810, "buy", amount=1, AAA=3), "price_mismatch"),
        (line(4, 800, "buy", amount=0, AAA=2), "zero_amount"),
        (line(4, 910, "buy", amount=-1, AAA=1), "negative_amount"),
        (line(4, 900, "no_trade", AAA=2), "mismatch"),
        (line(4, 800, "no_trade", AAA=9), "mismatch"),
        (line(4, -300, "buy", amount=10, AAA=12), "negative_balance"),
        (line(4, 1130, "sell", amount=3, AAA=-1), "negative_balance"),
        (BOUGHT[:40], "broken_line"),
        ("[" * 100_000, "broken_line"),
        (line(4, float("nan"), "no_trade"), "broken_line"),
        (line(44, 800, "no_trade"), "broken_line"),
    ],
    ids=lambda value: value[:16],
)
def test_faults_are_flagged_on_their_line(third, kind):
    assert flags(scored(OPENING, BOUGHT, third)) == [(3, kind)]


def test_splits_and_dividends_are_no_faults():
    bought = line(3, 600, "buy", "BBB", 10, BBB=10)
    paid = scored(
        OPENING,
        bought,
        line(4, 500, "buy", amount=1, AAA=1, BBB=10),
        line(5, 500, "no_trade", AAA=1, BBB=20),
    )
    assert (flags(paid), paid["profit_by_position"]) == ([], {"AAA": 15, "BBB": 10})
    silent = scored(OPENING, bought, options=["--until", "2025-03-07"])
    assert (silent["periods"], silent["final_value"]) == (5, 1000)


def test_a_failed_day_stays_failed():
    row = scored(OPENING, BOUGHT, line(4, 800, "failed", "", AAA=2))
    assert (row["status"], row["failed_periods"]) == ("partial", 1)


def test_the_opening_may_hold_shares_or_be_missing():
    assert scored(line(2, 800, AAA=2), line(3, 800, "no_trade", AAA=2))["return_pct"] == 1
    row = scored(BOUGHT)
    assert (row["return_pct"], flags(row)) == (1, [(1, "no_opening")])


def test_ledgers_of_one_name_are_told_apart():
    for run in ("may", "june"):
        write(OPENING, BOUGHT, name=f"{run}/model/position/position.jsonl")
    rows = data_of("arena", "score", ".", "may")["leaderboard"]
    assert [row["name"] for row in rows] == ["june/model", "may/model"]


@pytest.mark.parametrize(
    ("lines", "options", "words"),
    [
        (["a,b", "1,2"], [], "is not a ledger"),
        ([OPENING], [], "no trading period"),
        ([line(2, 0), line(3, 0, "no_trade")], [], "opens with no cash"),
        ([OPENING, line(3, 0, "buy", "ZZZ", 1, ZZZ=1)], [], "No daily prices for ZZZ"),
        ([OPENING, line(3, 0, AAA=1, **{"BTC-USD": 1})], [], "several markets"),
        ([OPENING, BOUGHT], ["--until", "2024-01-01"], "later --until"),
        ([OPENING, BOUGHT], ["--until", "soon"], "is not a date"),
        ([OPENING, BOUGHT], ["--benchmark", "QQQ"], "No daily prices for QQQ"),
        ([OPENING, BOUGHT], ["--report", "model/position/position.jsonl"], "ends in .html"),
        ([OPENING, BOUGHT], ["elsewhere"], "no file or folder"),
    ],
)
def test_bad_input_names_its_cause(lines, options, words):
    assert words in error_of("arena", "score", write(*lines), *options)["message"]
