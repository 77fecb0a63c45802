"""AI-Trader's own configs on its own data, and configs that are wrong."""

import json
from pathlib import Path

import pytest

from glassdesk.arena.config import InvalidConfig, load_config, parse_config
from glassdesk.store.database import Store
from tests.support.cli import data_of, error_of
from tests.support.contests import (
    Trader,
    add_prices,
    bars,
    buy,
    label_of,
    ledger,
    write_config,
)
from tests.support.importing import import_shared
from tests.support.shared import shared

FILES = (
    "us-daily/alphavantage/daily_prices_AAPL.json",
    "us-daily/alphavantage/daily_prices_QQQ.json",
    "us-hourly/daily_prices_AAPL.json",
    "a-share/merged.jsonl",
    "a-share/merged_hourly.jsonl",
    "a-share/index_daily_sse_50.json",
    "crypto/crypto_merged.jsonl",
)
US, CN = ("2025-10-02", "2025-10-21", 14, "AAPL", 1), ("600028.SH", 100)
EXPECTED = {
    "default_config": (*US, 256.575),
    "default_day_config": (*US, 256.575),
    "default_hour_config": ("2025-10-23 15:00:00", "2025-10-27 15:00:00", 13, "AAPL", 1, None),
    "astock_config": ("2025-10-09", "2025-10-29", 15, *CN, 5.29),
    "default_astock_config": ("2025-10-09", "2025-11-03", 18, *CN, 5.29),
    "astock_hour_config": ("2025-10-09 09:30:00", "2025-10-10 14:00:00", 8, *CN, 5.29),
    "default_crypto_config": ("2025-11-02", "2025-11-15", 14, "BTC-USDT", 0.01, None),
}


@pytest.fixture(scope="module")
def real_home(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("arena") / "glassdesk.db")
    import_shared(store, *(f"arena/{name}" for name in FILES))
    store.close()
    return store.path.parent


@pytest.mark.parametrize("name", EXPECTED)
def test_a_published_config_runs_unchanged(real_home, monkeypatch, model, name):
    first, last, periods, symbol, amount, first_open = EXPECTED[name]
    monkeypatch.setenv("GLASSDESK_HOME", str(real_home))
    model.script = trader = Trader({first: [buy(symbol, amount)]})
    path = shared(f"data/arena/configs/{name}.json")
    config = json.loads(path.read_text("utf-8"))
    (entry,) = (each for each in config["models"] if each["enabled"])

    result = data_of("arena", "run", path)

    assert result["period"] == {"start": first, "end": last, "periods": periods}
    assert {row["status"] for row in result["leaderboard"]} == {"completed"}
    assert {body["model"] for body in model.requests} == {entry["basemodel"]}
    rows = ledger(entry["signature"], config["log_config"]["log_path"])
    assert [row["date"] for row in rows[1:]] == [*dict.fromkeys(map(label_of, model.requests))]
    assert rows[0]["positions"]["CASH"] == config["agent_config"]["initial_cash"]
    assert rows[-1]["positions"][symbol] == amount
    if first_open:
        fill = trader.answers[first][0]["data"]["fill_price"]
        assert fill == pytest.approx(first_open * 1.0005)


def dates(first, last):
    return {"date_range": {"init_date": first, "end_date": last}}


def one(**keys):
    return {"models": [{"signature": "one", "basemodel": "one"} | keys]}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        (dates("2025-10-17", "2025-10-13"), "date_range"),
        (dates("2025-10-13", "2025-10-13"), "date_range"),
        (dates("2025-02-30", "2025-10-13"), "date_range.init_date"),
        (dates("2019-01-01", "2019-02-01"), "date_range"),
        (dates("2150-01-01", "2150-02-01"), "date_range"),
        ({"date_range": None}, "date_range"),
        ({"models": [{"name": "a", "basemodel": "a"}, {"name": "A"}]}, "models.1.signature"),
        ({"models": []}, "models"),
        (one(enabled=False), "models"),
        *((one(signature=s), "models.0.signature") for s in ("../out", "..", "/a", "a\\b", "")),
        *((one(signature=s), "models.0.signature") for s in ("C:a", "a\0", "NUL", "a" * 300)),
        (one(basemodel=""), "models.0.basemodel"),
        (one(basemodel="anthropic:no-key"), "models.0"),
        (one(training_cutoff="soon"), "models.0.training_cutoff"),
        ({"agent_config": {"initial_cash": -1}}, "agent_config.initial_cash"),
        ({"agent_config": {"initial_cash": True}}, "agent_config.initial_cash"),
        ({"agent_config": {"max_step": 5}}, "agent_config.max_step"),
        ({"agent_type": "BaseAgnt"}, "agent_type"),
        ({"agent_type": "BaseAgentAStock", "market": "us"}, "market"),
        ({"market": "mars"}, "market"),
        ({"symbols": ["AAA", "600000.SH"]}, "symbols"),
        ({"symbols": ["AAA", "not a symbol"]}, "symbols.1"),
        ({"costs": "cheap"}, "costs"),
        ({"costs": {"comission": 0.1}}, "costs.comission"),
        ({"max_costs": 5}, "max_costs"),
        ({"agent_config": {"max_cost": 5}}, "agent_config.max_cost"),
        ({"initial_cash": 5}, "initial_cash"),
        (one(max_cost=5), "models.0.max_cost"),
        (one(enable=False), "models.0.enable"),
        ({"repeats": 0}, "repeats"),
        ({"timeframe": "1w"}, "timeframe"),
        ({"log_config": {"log_path": "contest.json/logs"}}, "log_config.log_path"),
    ],
)
def test_a_wrong_config_names_the_field_before_any_model_is_paid(store, model, change, field):
    add_prices(store, {"AAA": bars([100] * 5)})

    error = error_of("arena", "run", write_config(**change))

    assert error["data"]["field"] == field
    assert field in error["message"]
    assert not model.requests
    assert data_of("runs", "list")["runs"] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_may_be_written_as_people_write(encoding):
    Path("contest.json").write_text(
        """{ // my contest
          "date_range": {"init_date": "2025/10/1", "end_date": "2025-10-9 8:30:00",},
          "models": [{"name": "模型", "basemodel": "a", "training_cutoff": "2024-02",
                      "openai_base_url": "http://127.0.0.1/v1"}, {"enabled": false},],
        }""",
        encoding,
    )

    (entry,) = load_config(Path("contest.json")).entries

    assert (entry.signature, str(entry.training_cutoff)) == ("模型", "2024-02-29")
    assert entry.openai_base_url == "http://127.0.0.1/v1"


def test_a_config_too_deep_to_store_is_refused():
    entry = {"name": "a", "option": json.loads("[" * 400 + "]" * 400)}
    days = {"init_date": "2025-10-01", "end_date": "2025-10-03"}
    with pytest.raises(InvalidConfig, match="nested over 32 deep"):
        parse_config({"date_range": days, "models": [entry]})
