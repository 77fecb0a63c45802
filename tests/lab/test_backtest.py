import csv
import json
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from glassdesk.app import App
from glassdesk.lab.backtest import backtest
from glassdesk.lab.bars import read_bars
from glassdesk.tools.catalogue import find_tool
from glassdesk.trading.simulator import STANDARD_COSTS, Costs
from tests.support.cli import data_of, error_of, run
from tests.support.contests import add_prices, bars, ledger, write_config
from tests.support.lab import BAR, CANDLE, EXAMPLES, MEAN_REVERSION, bars_of, walk
from tests.support.shared import shared
from tests.support.trading import all_in

LEAN = "data/prices/unadjusted-lean/aapl"
HOLD = BAR + "    return 1"


@pytest.fixture
def lean():
    """Apple as traded, from 2019 on, with its split and dividends."""
    rows = shared(f"{LEAN}.csv").read_text("utf-8").splitlines()[-560:]
    Path("aapl.csv").write_text("\n".join(rows), "utf-8")
    data_of("data", "import", "aapl.csv", shared(f"{LEAN}.factors.csv"))
    return [(row[0][:8], int(row[1]) / 1e4, int(row[4]) / 1e4) for row in csv.reader(rows)][-500:]


def test_apple_agrees_with_a_plain_loop_and_with_the_paper_desk(lean):
    view = App().view()
    result = backtest(MEAN_REVERSION, read_bars(view, "AAPL"), capital=10_000)
    paid = {f"{a.ex_date:%Y%m%d}": a.value for a in view.corporate_actions("AAPL")}
    cash, shares, gain, loss, order, days, before = 10_000, 0, 0, 0, None, [], lean[0][2]
    for index, (day, open_, close) in enumerate(lean[1:], 1):
        if day == "20200831":
            shares, before, gain, loss = shares * 4, before / 4, gain / 4, loss / 4
        else:
            cash += shares * paid.get(day, 0)
        if order == "buy" and not shares:
            cash, shares, days = 0, cash / (open_ * 1.0005**2), [*days, day]
        elif order == "sell" and shares:
            cash, shares, days = cash + shares * open_ * 0.9995**2, 0, [*days, day]
        kept = 1 if index <= 14 else 13 / 14
        gain = gain * kept + max(close - before, 0) / 14
        loss = loss * kept + max(before - close, 0) / 14
        rsi, before = 100 * gain / (gain + loss) if index >= 14 else 50, close
        order = "buy" if rsi < 30 else "sell" if rsi > 70 else None
    assert [trade["date"].replace("-", "") for trade in result.trades] == days
    assert len(days) >= 4
    assert result.metrics["final_equity"] == pytest.approx(cash + shares * before, abs=0.001)

    trend = backtest((EXAMPLES / "trend.py").read_text("utf-8"), read_bars(view, "AAPL"))
    floor = all_in(RISK_MAX_DRAWDOWN_PCT="100").at("2019-04-08")
    floor.app.policy = replace(floor.app.policy, costs=STANDARD_COSTS)
    floor.deposit(10_000)
    for trade in trend.trades:  # one holding spans the split
        floor.at(f"{trade['date']}T09:30:00")
        fill = floor.trade(trade["side"], trade["amount"], "AAPL")
        assert fill["fill_price"] == pytest.approx(trade["price"])
    equity = floor.at("2021-03-31").portfolio()["equity"]
    assert equity == pytest.approx(trend.metrics["final_equity"], abs=0.01)


def test_a_holding_across_the_split_shows_no_false_loss(lean):
    window = read_bars(App().view(), "AAPL", start=date(2020, 8, 26), end=date(2020, 9, 1))
    result = backtest(BAR + "    print(round(bar.close)); return 1", window)
    closes = [close for day, _, close in lean if "20200826" <= day <= "20200901"]
    assert result.account.equity[3] / result.account.equity[2] == pytest.approx(
        4 * closes[3] / closes[2]
    )
    seen = [round(close * (4 if index > 2 else 1)) for index, close in enumerate(closes)]
    assert list(map(int, result.signals.printed.split())) == seen


def amounts(source, prices, **options):
    return [(t["bar"], t["side"], t["amount"]) for t in backtest(source, prices, **options).trades]


def test_weights_and_the_rules_of_the_market():
    free, capped = {"costs": Costs()}, {"costs": Costs(volume_cap=Decimal("0.1"))}
    weights = BAR + "    return [0.5, 0.5, 0.25, None][bar.index]"
    assert amounts(weights, bars_of([10, 10, 20, 20]), **free) == [
        (1, "buy", 500),
        (3, "sell", 312.5),
    ]
    assert amounts(HOLD, bars_of([10] * 3, [10, np.nan, 8]), **free) == [(2, "buy", 1250)]
    thin = bars_of([10] * 4, volume=6000)
    assert amounts(HOLD, thin, **capped) == [(1, "buy", 600), (2, "buy", 400)]
    limit_up = bars_of([10, 11, 11.5], symbol="600036.SH")
    assert amounts(HOLD, limit_up, **free) == [(2, "buy", 800)]


def test_a_flat_price_is_not_oversold():
    assert backtest(MEAN_REVERSION, bars_of([10] * 40)).trades == []


def test_a_walk_forward_chooses_on_earlier_bars_only():
    source = f"PARAMS = {{'half': 0}}\n{BAR}    return int((bar.index > 98) == PARAMS['half'])"
    drift = np.r_[np.full(100, 0.005), np.full(101, 0.03)]
    prices = bars_of(walk(201) ** 0.1 * np.exp(drift.cumsum()))
    sweep = backtest(source, prices, sweep={"half": [0, 1]}, folds=1).sweep
    assert sweep["trials"] == 2
    assert sweep["in_sample"][0]["params"] == {"half": 1}
    assert sweep["walk_forward"]["folds"][0]["params"] == {"half": 0}
    assert sweep["walk_forward"]["out_of_sample"]["return_pct"] == 0


def test_the_tool_is_brief_and_the_command_is_whole(lean, home):
    source = "PARAMS = {'n': 2}\n" + BAR + "    return int(bar.index % PARAMS['n'] == 0)"
    tool = find_tool("run_backtest_simulation")
    arguments = {"strategy_code": source, "symbol": "AAPL", "sweep": {"n": [2, 3]}}
    brief = tool.call(App().tool_context(caller="mcp"), arguments)["data"]
    jsonschema.validate(brief, tool.data_schema | {"additionalProperties": False})
    assert len(json.dumps(brief)) < 12_000
    assert Path(brief["artifacts"]["chart"]).parent == home / "outputs"
    assert Path(brief["artifacts"]["chart"]).read_bytes().startswith(b"\x89PNG")

    Path("mine.py").write_text(source, "utf-8")
    whole = data_of("backtest", "mine.py", "AAPL")
    assert (len(whole["trades_log"]), len(whole["equity_curve"])) == (499, 500)
    assert whole["trades_log"] == json.loads(Path(brief["artifacts"]["trades_json"]).read_bytes())

    edited = Path(whole["artifacts"]["equity_csv"])
    edited.write_text("my notes", "utf-8")
    assert "Out of sample" in run("backtest", "mine.py", "AAPL", "--sweep", "n=2,3").output
    assert edited.read_text("utf-8") == "my notes"
    assert "It has n" in error_of("backtest", "mine.py", "AAPL", "--param", "m=1")["message"]
    assert "Cannot read" in error_of("backtest", "other.py", "AAPL")["message"]


def test_a_strategy_file_plays_in_the_arena_as_it_backtests(store):
    add_prices(store, {"AAA": bars([10, 20, 25, 40, 50]), "BBB": bars([5] * 5)})
    source = BAR + "    return 'sell' if bar.close > 25 else 'buy' if bar.close > 20 else 'hold'"
    Path("mine.py").write_text(source, "utf-8")
    entry = {"signature": "one", "agent_type": "strategy", "file": "mine.py", "symbols": ["AAA"]}
    played = data_of("arena", "run", write_config(entry))["leaderboard"][0]
    tested = backtest(source, read_bars(App().view(), "AAA"), costs=Costs())
    assert played["final_value"] == tested.metrics["final_equity"] == 10_000 / 25 * 40
    assert max(row["positions"].get("AAA", 0) for row in ledger()) == 400

    Path("mine.py").write_text(CANDLE, "utf-8")
    refusal = error_of("arena", "run", write_config(entry | {"signature": "two"}))
    assert "SyntaxError" in refusal["message"]
