import re
import shutil

import pytest

from glassdesk.app import App
from glassdesk.research.roster import ROLE_NAMES
from glassdesk.research.rules.scorecard import AREAS
from glassdesk.research.wording.phrases import Phrases
from glassdesk.settings import Settings
from tests.support.cli import data_of, run

APPLE = ("analyze", "Analyze Apple Inc. stock", "--as-of", "2025-06-02")


def values(analysis):
    return {item["name"]: item["value"] for item in analysis["evidence"]}


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_rules_play_every_role_and_source_every_figure(apple, lang):
    analysis = data_of(*APPLE, "--lang", lang, "--debate-rounds", 2, "--risk-rounds", 2)
    assert analysis["rule_based"]
    assert analysis["usage"]["model_calls"] == 0
    assert analysis["decision"]["status"] == "decided"
    assert analysis["figures"]["unverified"] == []
    assert analysis["figures"]["verified"] > 50
    for name in ROLE_NAMES:
        text = analysis["reports"][name]["text"]
        assert re.search("rule-based|no evidence|没有证据", text, re.IGNORECASE)
        assert bool(re.search("[\u4e00-\u9fff]", text)) == (lang == "zh")


def test_rules_are_deterministic(apple):
    first, second = data_of(*APPLE), data_of(*APPLE)
    assert first | {"run_id": ""} == second | {"run_id": ""}


def test_a_score_follows_the_documented_ramps(apple):
    known = values(data_of(*APPLE))
    ramps = [  # Apple's PEG is missing, since its EPS fell
        (1.5, (25 - known["valuation.pe"]) / 15),
        (1.5, (known["valuation.fcf_yield"] - 0.04) / 0.04),
        (1.0, (16 - known["valuation.ev_ebitda"]) / 10),
    ]
    expected = sum(weight * score for weight, score in ramps) / 4
    assert known["rules.value_score"] == pytest.approx(expected, abs=0.005)


def test_an_analyst_that_is_off_does_not_count(apple):
    known = values(data_of(*APPLE, "--agents", "market,managers,risk"))
    assert known["rules.overall_score"] == known["rules.trend_score"]
    assert "rules.value_score" not in known


def test_with_nothing_to_score_the_rules_abstain(apple):
    decision = data_of(*APPLE, "--agents", "risk_manager")["decision"]
    assert (decision["status"], decision["action"]) == ("abstained", None)


@pytest.fixture(scope="module")
def demo_template(tmp_path_factory):
    app = App(Settings({"the test": {"GLASSDESK_HOME": str(tmp_path_factory.mktemp("demo"))}}))
    app.demo().store.close()
    return app.home


@pytest.fixture
def demo_market(demo_template, home):
    shutil.copytree(demo_template, home)


def test_the_demo_market_gets_each_verdict_with_coherent_levels(demo_market):
    from glassdesk.market.demo.companies import companies

    actions = set()
    for symbol in [company.symbol for company in companies()[::2]]:
        analysis = data_of("--demo", "analyze", symbol)
        decision = analysis["decision"]
        actions.add(decision["action"])
        assert analysis["figures"]["unverified"] == []
        assert analysis["warnings"] == []
        if decision["action"] == "buy":
            assert decision["stop"] < decision["entry"] < decision["target"]
            loss = decision["size"] * (1 - decision["stop"] / decision["entry"])
            assert loss <= 0.0052
    assert actions == {"buy", "hold", "sell"}


def test_demo_is_labelled_and_stays_out_of_the_real_store(demo_market, model):
    result = run("demo")
    assert result.exit_code == 0
    assert "Fictional" in result.stdout
    assert "Buy 300 QUILLON: refused." in result.stdout
    assert "Buy 10 QUILLON: filled at" in result.stdout
    assert "Buy and hold returned" in result.stdout
    assert model.requests == []
    assert data_of("runs", "list")["runs"] == []
    assert data_of("account")["positions"] == []
    assert [r["kind"] for r in data_of("--demo", "runs", "list")["runs"]] == ["analysis", "contest"]


def test_both_languages_have_every_phrase():
    english, chinese = Phrases("en"), Phrases("zh")
    for table in ("term", "notice", "report", "area", "rules", "signals"):
        assert english.table(table).keys() == chinese.table(table).keys()
    assert set(english.table("signals")) == {s.metric for area in AREAS for s in area.signals}
