import csv
import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from glassdesk.app import App
from glassdesk.lab.strategy import BacktestError, Strategy
from glassdesk.lab.stress import stress_test
from glassdesk.lab.stress_config import StressConfig
from glassdesk.lab.synthetic import scenario, seeds_of
from glassdesk.tools.catalogue import find_tool
from tests.support.cli import data_of, error_of, run
from tests.support.lab import BAR, CANDLE, EXAMPLES, MEAN_REVERSION

SMALL = StressConfig(scenarios=20, length=150, recommend=False)
TUNED = SMALL.model_copy(update={"recommend": True})


def test_equal_seeds_agree_and_each_replays_alone():
    # Whatever could outlive a scenario steers this one.
    source = f"import random\nseen = []\n{CANDLE}    seen.append(random.random())\n"
    source += "    return 'buy' if seen[len(seen) // 2] > 0.5 else 'sell'"
    result = stress_test(source, SMALL)
    assert stress_test(source, SMALL).answer() == result.answer()
    assert (
        stress_test(source, SMALL.model_copy(update={"master_seed": 1})).summary != result.summary
    )
    for row in result.scenarios[-3:]:
        alone = stress_test(source, SMALL.model_copy(update={"scenario_seed": row["seed"]}))
        assert alone.scenarios == [row]


def test_the_regimes_are_what_they_are_called():
    config = StressConfig(scenarios=60, black_swan_prob=0.1, parabolic_prob=0.1, recommend=False)
    regimes = stress_test(BAR + "    return 1", config).summary["by_regime"]
    moves = {name: each["return_per_100_bars_pct"] for name, each in regimes.items()}
    assert moves["black_swan"] < moves["trending_down"] < -8 < 8 < moves["trending_up"]
    assert abs(moves["ranging"]) < 3
    bubble = scenario(1, StressConfig(black_swan_prob=0, parabolic_prob=1, base_vol=1e-4)).bars
    assert bubble.close.max() > 140
    assert bubble.close[100:].min() < 105
    assert (bubble.low <= np.minimum(bubble.open, bubble.close)).all()


def test_a_real_gain_is_recommended_and_written_out():
    source = (
        f"PARAMS = {{'churn': True}}  # costly\n{BAR}    return bar.index % 2 * PARAMS['churn']"
    )
    Path("mine.py").write_text(source, "utf-8")
    answer = data_of("stress", "mine.py", "--scenarios", 20, "--length", 300, "--write-strategy")
    (best,) = answer["recommendations"]
    assert best["changes"] == {"churn": False}
    fresh = seeds_of(0, best["fresh_scenarios"], fresh=True)
    assert not set(fresh) & set(answer["seeds"]["scenario_seeds"])
    replays = [stress_test(source, StressConfig(length=300, scenario_seed=seed)) for seed in fresh]
    lost = np.mean([each.scenarios[0]["return_pct"] for each in replays])
    assert best["return_change_pct"] == pytest.approx(-lost, abs=0.001)
    assert Strategy.read(answer["artifacts"]["strategy"]).source == source.replace("True", "False")


@pytest.mark.parametrize("seed", range(4))
def test_noise_is_not_a_gain(seed):
    source = f"import random\nPARAMS = {{'a': 40, 'b': 80}}\n{CANDLE}"
    source += "    random.seed(close * PARAMS['a'] + PARAMS['b'])\n"
    source += "    return random.choice(['buy', 'sell'])"
    result = stress_test(source, TUNED.model_copy(update={"master_seed": seed, "length": 50}))
    assert result.tuning["tried"]
    assert result.recommendations == []
    assert result.tuning["statement"].startswith("None of")


def test_the_tool_answers_briefly_with_files():
    tool = find_tool("run_synthetic_stress_test")
    arguments = {"strategy_code": MEAN_REVERSION, "config_json": '{"scenarios": 40, "length": 200}'}
    answer = tool.call(App().tool_context(), arguments)["data"]
    jsonschema.validate(answer, tool.data_schema | {"additionalProperties": False})
    assert len(json.dumps(answer)) < 6000
    saved = {name: Path(path) for name, path in answer["artifacts"].items()}
    rows = csv.DictReader(saved["scenarios_csv"].read_text("utf-8").splitlines())
    returns = sorted(float(row["return_pct"]) for row in rows)
    assert answer["summary"]["tail_loss_pct"] == pytest.approx(-np.mean(returns[:2]), abs=0.001)
    last = saved["worst_equity_csv"].read_text("utf-8").split(",")[-1]
    assert float(last) == pytest.approx(100 * (100 + returns[0]), abs=0.01)
    assert saved["fan_chart"].read_bytes().startswith(b"\x89PNG")
    assert "Replay the worst" in run("stress", EXAMPLES / "breakout.py", "--replay", 5).output


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ('{"scenario": 3}', "no key 'scenario'"),
        ('{"scenarios": 1000000000}', "5000"),
        ('{"scenarios": 1e9}', "5000"),
        ('{"scenarios": 5000, "length": 5000}', "2,000,000"),
        ('{"base_vol": NaN}', "finite"),
        ("[]", "JSON object"),
        ("{", "not JSON"),
    ],
)
def test_a_bad_config_is_refused(config, says):
    error = error_of("stress", EXAMPLES / "trend.py", "--config", config)
    assert error["code"] == "stress_test_error"
    assert says in error["message"]


def test_a_fault_names_its_scenario():
    with pytest.raises(BacktestError, match="line 2, bar 14") as caught:
        stress_test(CANDLE + "    return state['x']", SMALL)
    assert caught.value.data["seed"] == seeds_of(0, 1)[0]
