"""Contests on a market small enough to work out by hand."""

from datetime import date, time
from pathlib import Path

import pytest

from glassdesk.core.errors import StoreUnavailable
from glassdesk.core.markets import US
from glassdesk.core.records import Basis, Dividend, IndexList, Split
from glassdesk.market.universe import NASDAQ_100
from glassdesk.trading.desk import OrderDesk
from tests.support.cli import data_of, error_of, run
from tests.support.contests import (
    DAYS,
    Trader,
    add_prices,
    bars,
    briefing_of,
    buy,
    label_of,
    ledger,
    lines_of,
    row_of,
    sell,
    write_config,
)
from tests.support.model_endpoint import http_error, tool_call, tool_calls


@pytest.fixture
def market(store):
    add_prices(store, {"AAA": bars([100, 102, 104, 106, 108]), "BBB": bars([50] * 5)})


def play(*models, **config):
    return data_of("arena", "run", write_config(*models, **config))


def test_orders_fill_at_the_open_and_the_files_have_the_published_layout(market, model):
    model.script = trader = Trader({"2025-10-14": [buy("aaa", 10)], "2025-10-16": [sell("AAA", 4)]})

    result = play()

    assert row_of(result)["final_value"] == 10_000 - 10 * 102 + 4 * 106 + 6 * 109
    assert result["usage"]["model_calls"] == row_of(result)["model_calls"] == 6
    assert ledger()[:3] == [
        {"date": "2025-10-13", "id": 0, "positions": {"AAA": 0, "BBB": 0, "CASH": 10_000}},
        {
            "date": "2025-10-14",
            "id": 1,
            "this_action": {"action": "buy", "symbol": "AAA", "amount": 10},
            "positions": {"AAA": 10, "BBB": 0, "CASH": 8980},
        },
        {
            "date": "2025-10-15",
            "id": 2,
            "this_action": {"action": "no_trade", "symbol": "", "amount": 0},
            "positions": {"AAA": 10, "BBB": 0, "CASH": 8980},
        },
    ]
    log = lines_of("logs/one/log/2025-10-14/log.jsonl")
    assert log[0]["new_messages"] == [{"role": "user", "content": trader.briefings["2025-10-14"]}]
    assert [line["new_messages"]["role"] for line in log[1:]] == ["assistant", "user", "assistant"]
    for fact in (
        "AAA 105 106",
        "shares: AAA 10",
        "AAA +20.00",
        "Done with 2025-10-15.",
        "10040.00",
    ):
        assert fact in trader.briefings["2025-10-16"]
    scored = data_of("arena", "score", "logs/one/position/position.jsonl")
    assert row_of(scored)["final_value"] == row_of(result)["final_value"]


@pytest.mark.parametrize("went_through", [False, True])
def test_an_order_that_meets_an_outage_is_placed_once_on_resuming(
    market, model, monkeypatch, went_through
):
    model.script, place = Trader({"2025-10-14": [buy("AAA", 10)]}), OrderDesk.place

    def cut_off(desk, given, caller):
        if caller != "arena:one":
            return place(desk, given, caller)
        if went_through:
            place(desk, given, caller)
        raise StoreUnavailable("The database does not answer.")

    with monkeypatch.context() as patch:
        patch.setattr(OrderDesk, "place", cut_off)
        error = error_of("arena", "run", write_config(end="2025-10-14"))

    assert error["code"] == "store_unavailable"  # for which a worker queues the job again
    assert data_of("runs", "resume", "last")["status"] == "completed"
    assert (model.script.outcomes("2025-10-14"), ledger()[-1]["positions"]["AAA"]) == (["ok"], 10)


def test_costs_are_on_by_default_and_printed(market, model):
    model.script = trader = Trader({"2025-10-14": [buy("AAA", 10), buy("BBB", 100_001)]})
    config = write_config(costs=None, agent_config={"initial_cash": 1e7})

    assert "commission 0.05%, slippage 0.05%" in run("arena", "run", config).stdout

    assert ledger()[1]["positions"]["CASH"] == pytest.approx(1e7 - 1020 * 1.0005**2, abs=1e-6)
    assert trader.outcomes("2025-10-14") == ["ok", "volume_cap"]


def test_bad_orders_change_nothing(market, model):
    calls = [buy("AAA", -5), sell("AAA", -5), buy("AAA", 0), buy("AAA", "NaN"), buy("AAA", 99)]
    model.script = trader = Trader({"*": [*calls, sell("AAA", 1), buy("MSFT", 1)]})

    assert row_of(play(end="2025-10-14"))["final_value"] == 10_000
    assert trader.outcomes("2025-10-14") == [*["invalid_request"] * 4, "cash", "shares", "no_open"]


def test_a_config_turns_on_the_full_guard_but_not_for_baselines(market, model):
    model.script = trader = Trader({"*": [buy("AAA", 10), buy("AAA", 4)]})

    result = play(end="2025-10-14", guard=True, baselines=["equal_weight"])

    assert trader.outcomes("2025-10-14") == ["order_size", "ok"]
    assert row_of(result, "equal weight (baseline)")["exposure_pct"] == pytest.approx(100)


def test_a_split_and_a_dividend_reach_the_holder(store, model):
    add_prices(
        store,
        {"AAA": bars([100, 100, 25, 25, 25])},
        splits=[Split("AAA", DAYS[2], 4)],
        dividends=[Dividend("AAA", DAYS[3], 0.5)],
    )
    model.script = trader = Trader({"2025-10-14": [buy("AAA", 10)]})

    result = play(costs={"commission": 0, "slippage": 0})

    assert "AAA 25.25 25\n" in trader.briefings["2025-10-15"]
    assert row_of(result)["final_value"] == 9000 + 40 * 26 + 40 * 0.5
    assert row_of(result)["profit_by_position"] == {"AAA": 60}
    assert result["left_out"] == ["BBB"]
    assert not any("jump" in warning for warning in result["warnings"])
    assert row_of(play())["final_value"] == 9000 + 40 * 26


def test_a_dividend_that_the_prices_hold_is_not_paid_again(store, model):
    dividends = [Dividend("AAA", DAYS[2], 5)]
    add_prices(store, {"AAA": bars([100] * 5)}, basis=Basis.ADJUSTED, dividends=dividends)
    model.script = Trader({"2025-10-14": [buy("AAA", 10)]})

    result = play(costs={"commission": 0, "slippage": 0})

    assert row_of(result)["final_value"] == 10_000 + 10 * (101 - 100)
    assert any("AAA are adjusted for dividends" in warning for warning in result["warnings"])


def test_the_ledgers_of_repeats_are_scored_as_one_contestant(market, model):
    amounts = iter([10, 30])
    model.script = lambda body: (
        tool_calls(buy("AAA", next(amounts)), ("finish_day", {}))
        if label_of(body) == "2025-10-14"
        else "Holding."
    )
    play(repeats=2)
    with Path("logs/one-run2/position/position.jsonl").open("a", encoding="utf-8") as file:
        file.write("cut short")

    (row,) = data_of("arena", "score", "logs")["leaderboard"]

    assert (row["name"], row["repeats"]["count"]) == ("one", 2)
    assert row["final_value"] == 10_000 + 20 * (109 - 102)
    assert row["after_costs"]["costs"] == pytest.approx(20 * 102 * 0.001, rel=1e-3)
    assert "Line 6 of run 2: Skipped" in run("arena", "score", "logs").stdout
    Path("logs/one-run2/.glassdesk-run").unlink()  # as in folders made elsewhere
    assert len(data_of("arena", "score", "logs")["leaderboard"]) == 2


def test_a_split_that_is_not_on_record_is_pointed_out(store, model):
    add_prices(store, {"AAA": bars([100, 100, 25, 25, 25])})
    model.script = Trader({})

    assert any("AAA on 2025-10-15" in warning for warning in play()["warnings"])


def test_a_halted_holding_cannot_be_traded_and_keeps_its_last_price(store, model):
    add_prices(store, {"AAA": bars([100, 100]), "BBB": bars([50] * 5)})
    model.script = trader = Trader({"2025-10-14": [buy("AAA", 10)], "*": [sell("AAA", 10)]})

    row = row_of(play())

    assert trader.outcomes("2025-10-15") == ["no_open"]
    assert "AAA 10 (halted)" in trader.briefings["2025-10-15"]
    assert (row["final_value"], row["stale_holdings"]) == (10_010, ["AAA"])


def test_minute_bars_and_a_minute_without_one(store, model):
    minutes = [US.at(DAYS[1], time(9, minute)) for minute in (30, 31, 32)]
    series = {"AAA": bars([100, None, 110], minutes), "BBB": bars([50] * 3, minutes)}
    add_prices(store, series, timeframe="1m")
    model.script = trader = Trader({"*": [buy("AAA", 1)]})

    result = play(timeframe="1m", end="2025-10-14 9:32")

    outcomes = [trader.outcomes(f"2025-10-14 09:{minute}:00") for minute in (30, 31, 32)]
    assert outcomes == [["ok"], ["no_open"], ["ok"]]
    assert row_of(result)["final_value"] == 10_000 - 100 - 110 + 2 * 111


def test_the_index_is_followed_as_it_stood_and_a_leaver_can_be_sold(store, model):
    lists = [
        IndexList(NASDAQ_100, date(2025, 1, 1), ("AAA",)),
        IndexList(NASDAQ_100, DAYS[2], ("BBB",)),
    ]
    add_prices(store, {"AAA": bars([100] * 5), "BBB": bars([50] * 5)}, index_lists=lists)
    both = [buy("AAA", 2), buy("BBB", 1), sell("AAA", 1)]
    model.script = trader = Trader({"*": both})

    play(symbols=None, end="2025-10-15")

    assert "BBB" not in trader.briefings["2025-10-14"]
    assert trader.outcomes("2025-10-14") == ["ok", "no_open", "ok"]
    assert trader.outcomes("2025-10-15") == ["universe", "ok", "ok"]


def test_a_share_rules(store, model):
    add_prices(store, {"600000.SH": bars([10, 10, 12.1, 12])})  # 12.1 is the limit after 11
    stock = "600000.SH"
    model.script = trader = Trader(
        {
            "2025-10-14": [buy(stock, 150), buy(stock, 200), sell(stock, 100)],
            "2025-10-15": [buy(stock, 100), sell(stock, 100)],
        }
    )

    result = play(symbols=None, market="cn", costs={"commission": 0, "slippage": 0})

    assert trader.outcomes("2025-10-14") == ["lot_size", "ok", "t_plus_one"]
    assert trader.outcomes("2025-10-15") == ["price_limit", "ok"]
    assert ledger()[2]["positions"]["CASH"] == pytest.approx(8000 + 1210 * (1 - 0.0005))
    assert result["currency"] == "CNY"
    assert any("prices end on 2025-10-16" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("reply", "calls", "shares"),
    [
        (lambda: "I hold.", 1, 0),
        (lambda: tool_calls(buy("AAA", 1), ("finish_day", {}), buy("AAA", 1)), 1, 1),
        (lambda: tool_calls(buy("AAA", 1), content="<FINISH_SIGNAL>"), 1, 1),
        (lambda: tool_calls(buy("AAA", 1)), 4, 4),
    ],
)
def test_how_a_turn_ends(market, model, reply, calls, shares):
    model.script = lambda body: reply()

    result = play(end="2025-10-14", agent_config={"max_steps": 4})

    assert (len(model.requests), ledger()[-1]["positions"]["AAA"]) == (calls, shares)
    assert row_of(result)["status"] == "completed"


def test_notes_are_a_contestants_own_and_bounded(store, model):
    add_prices(store, {"AAA": bars([100] * 7)})
    model.script = lambda body: tool_call("finish_day", {"note": f"{body['model']}! " * 3000})

    play("one", "two", end="2025-10-21")

    last = {body["model"]: briefing_of(body) for body in model.requests}
    assert last["one"].count("Your note of") == 5
    assert "two!" not in last["one"]
    assert len(last["one"]) < 7000
    assert last["one"].partition("Your cash")[0] == last["two"].partition("Your cash")[0]


def test_failures_are_recorded_as_failures_and_the_others_go_on(market, model):
    trader = Trader({"*": [buy("AAA", 1)]})

    def script(body):
        if body["model"] == "locked":
            return http_error(401, "Incorrect API key")
        in_trouble = body["model"] == "flaky" and label_of(body) == "2025-10-15"
        return http_error(500) if in_trouble and len(body["messages"]) > 2 else trader(body)

    model.script = script

    result = play("one", "flaky", "locked")

    statuses = {row["name"]: row["status"] for row in result["leaderboard"]}
    assert statuses == {"one": "completed", "flaky": "partial", "locked": "failed"}
    that_day = [row["this_action"] for row in ledger("flaky") if row["date"] == "2025-10-15"]
    assert [action["action"] for action in that_day] == ["buy", "failed"]
    assert ledger("flaky")[-1]["positions"]["AAA"] == 4, "the retry must not buy again"
    asked = [body["model"] for body in model.requests]
    assert (asked.count("flaky"), asked.count("locked")) == (8 + 1, 1)
    assert any("locked failed in 4 of 4" in warning for warning in result["warnings"])


def test_contestants_and_repeats_play_at_once_and_apart(market, model):
    model.script, model.latency = Trader({"*": [buy("AAA", 90)]}), 0.05

    result = play("one", "模型", end="2025-10-14", repeats=2)

    starts, ends = zip(*sorted(model.timings)[:4], strict=True)
    assert sorted(starts)[1] < min(ends)
    for folder in ("one", "one-run2", "模型", "模型-run2"):
        assert ledger(folder)[-1]["positions"]["AAA"] == 90
    assert row_of(result)["repeats"]["count"] == 2


def test_baselines(store, model):
    days = [date(2025, 10, day) for day in (3, 6, 7, 8, 9, 10)] + DAYS
    rising, falling = range(100, 126, 2), range(100, 87, -1)
    series = {"AAA": rising, "BBB": falling, "SPY": [400] * 7 + [500, 510, 520, 549]}
    add_prices(store, {symbol: bars(opens, days) for symbol, opens in series.items()})
    model.script = Trader({})

    result = play(baselines=["index", "equal_weight", "momentum", "cash"])

    values = {r["name"]: r["final_value"] for r in result["leaderboard"] if r["kind"] == "baseline"}
    assert values == pytest.approx(
        {
            "index SPY (baseline)": 10_000 * 550 / 500,
            "equal weight (baseline)": 5000 * 121 / 114 + 5000 * 91 / 93,
            "momentum (baseline)": 10_000 * 121 / 114,
            "cash (baseline)": 10_000,
        }
    )
    assert row_of(result)["benchmark_return_pct"] == pytest.approx(10)
    assert [path.name for path in Path("logs").iterdir()] == ["one"]


def test_the_demo_has_a_contest():
    contest = data_of("demo")["contest"]

    assert contest["fictional"]
    assert {row["status"] for row in contest["leaderboard"]} == {"completed"}
    assert row_of(contest, "rules-desk")["trades"] > 0
    assert "index DEMOINDEX (baseline)" in run("--demo", "runs", "show", contest["run_id"]).stdout
