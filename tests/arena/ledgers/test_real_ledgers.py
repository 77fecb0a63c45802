import csv
import json
from collections import Counter

import pytest

from tests.support.cli import data_of, error_of, run
from tests.support.shared import shared

PUBLISHED_NAMES = {
    "DeepSeek": "deepseek-chat-v3.1",
    "Claude-3.7": "claude-3.7-sonnet",
    "GPT-5": "gpt-5",
}


def by_name(result):
    return {row["name"]: row for row in result["leaderboard"]}


def test_every_published_figure_is_reproduced_and_none_shows_skill(store):
    folder = shared("data/arena/us-daily")
    rows = by_name(data_of("arena", "score", folder))
    with (folder / "published_leaderboard.csv").open(encoding="utf-8") as file:
        published = [line for line in csv.DictReader(file) if line["name"] in PUBLISHED_NAMES]
    assert len(published) == 21
    for line in published:
        curve = rows[PUBLISHED_NAMES[line["name"]]]["equity_curve"]
        equity = next(point["equity"] for point in curve if point["label"] == line["as_of"])
        assert f"{equity / 100 - 100:+.2f}" == line["return_pct"], line
    assert {row["luck"]["verdict"] for row in rows.values()} == {"no detectable skill"}
    assert {name: [flag["kind"] for flag in row["flags"]] for name, row in rows.items()} == {
        "deepseek-chat-v3.1": [],
        "claude-3.7-sonnet": ["zero_amount", "zero_amount"],
        "gpt-5": [],
    }
    assert "data import" in error_of("arena", "score", folder / "ledgers")["message"]


def test_until_cuts_a_ledger_short_with_prices_from_the_store(tmp_path):
    folder = shared("data/arena/us-daily")
    ledger = folder / "ledgers/deepseek-chat-v3.1/position.jsonl"
    lines = [json.loads(line) for line in ledger.read_text("utf-8").splitlines()]
    held = {name for line in lines for name, amount in line["positions"].items() if amount}
    files = [folder / f"alphavantage/daily_prices_{name}.json" for name in held - {"CASH"}]
    data_of("data", "import", *files)
    shown = run("arena", "score", ledger, "--until", "2025-10-29", "--report", "out.html").stdout
    assert "+16.46%" in shown
    assert "+16.46%" in (tmp_path / "out.html").read_text("utf-8")


def test_crypto_ledgers_repeat_ids_and_lose_trades():
    rows = by_name(data_of("arena", "score", shared("data/arena/crypto")))
    assert Counter(flag["kind"] for flag in rows["gpt-5"]["flags"]) == {
        "repeated_id": 3,
        "mismatch": 2,
    }
    for row in rows.values():
        profit = sum(row["profit_by_position"].values())
        assert profit == pytest.approx(row["final_value"] - 50_000, abs=0.01)


def test_a_share_ledgers_stop_at_the_last_close():
    folder = shared("data/arena/a-share")
    result = data_of("arena", "score", folder / "ledgers", "--prices", folder / "merged.jsonl")
    assert (result["currency"], result["period"]["end"]) == ("CNY", "2025-11-18")
    assert [flag["kind"] for row in result["leaderboard"] for flag in row["flags"]] == [
        "zero_amount"
    ]
    assert any("no close is known" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    "stamps", [("09:30", "10:30", "13:00", "14:00"), ("10:30", "11:30", "14:00", "15:00")]
)
def test_hourly_bars_may_be_named_by_their_start_or_their_end(tmp_path, stamps):
    with shared("data/arena/a-share/merged_hourly.jsonl").open(encoding="utf-8") as file:
        series = file.readline()
    (tmp_path / "merged.jsonl").write_text(series, "utf-8")
    bars = json.loads(series)["Time Series (60min)"]
    paid = 100 * float(bars["2025-10-09 10:30:00"]["1. buy price"])
    positions = {"600028.SH": 100, "CASH": 1000 - paid}
    lines = [{"date": f"2025-10-09 {stamp}:00", "positions": positions} for stamp in stamps]
    lines[0]["this_action"] = {"action": "buy", "symbol": "600028.SH", "amount": 100}
    opening = {"date": "2025-10-08", "positions": {"CASH": 1000}}
    (tmp_path / "position.jsonl").write_text("\n".join(map(json.dumps, [opening, *lines])))
    [row] = data_of("arena", "score", tmp_path)["leaderboard"]
    close = float(bars["2025-10-09 15:00:00"]["4. sell price"])
    assert (row["flags"], row["periods"]) == ([], 4)
    assert row["final_value"] == pytest.approx(1000 - paid + 100 * close)
