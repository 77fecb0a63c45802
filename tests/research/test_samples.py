import threading
from collections import Counter

import pytest

from glassdesk.app import App
from glassdesk.research.roster import ANALYSTS, ROLE_NAMES
from glassdesk.research.verdicts import votes_needed
from tests.support.cli import data_of, error_of, run
from tests.support.desk import plan, play_role, role_of, script
from tests.support.model_endpoint import http_error, prompt_text

pytestmark = pytest.mark.usefixtures("apple")
APPLE = ("analyze", "AAPL", "--as-of", "2025-06-02")
FEW = (*APPLE, "--agents", "market,bull,risk_manager")
FAILS = "fails"


def voting(model, *ballots):
    """Flags for one sample a model, whose risk manager answers with its ballot."""

    def decide(body):
        number = int(body["model"][1:])
        if ballots[number] == FAILS:
            return "No JSON today."
        return plan(body, action=ballots[number], confidence=0.5 + number / 100)

    model.script = script(risk_manager=decide, bull_researcher=lambda body: f"By {body['model']}.")
    return "--sample-models", ",".join(f"m{n}" for n in range(len(ballots)))


def calls(model):
    return Counter(role_of(body) for body in model.requests)


def test_a_verdict_needs_more_than_two_thirds():
    assert [votes_needed(n) for n in (1, 2, 3, 4, 5, 6, 10)] == [1, 2, 3, 3, 4, 5, 7]


def test_the_analysts_report_once_and_every_sample_starts_from_the_same_bytes(model):
    analysis = data_of(*APPLE, "--samples", "3")
    assert calls(model) == {name: 1 if name in ANALYSTS else 3 for name in ROLE_NAMES}
    assert len({prompt_text(b) for b in model.requests if role_of(b) == "bull_researcher"}) == 1
    assert (analysis["samples"]["text"], analysis["decision"]["action"]) == ("buy in 3 of 3", "buy")
    assert analysis["usage"]["model_calls"] == 7 + 3 * 8
    assert len(analysis["transcript"]) == 15


def test_four_of_five_decide_and_the_typical_sample_is_shown(model):
    data_of("tool", "deposit_paper_funds", "--args", '{"asset": "USD", "amount": 100000}')
    analysis = data_of(*FEW, *voting(model, "sell", "buy", "buy", "buy", "buy"), "--propose")
    samples, run_id = analysis["samples"], analysis["run_id"]
    assert (samples["text"], samples["actions"]) == ("buy in 4 of 5", {"buy": 4, "sell": 1})
    assert [one["model"] for one in samples["each"]] == ["m0", "m1", "m2", "m3", "m4"]
    assert (samples["shown"], analysis["decision"]["confidence"]) == (3, 0.52)
    assert analysis["reports"]["bull_researcher"]["text"] == "By m2."
    assert (analysis["proposal"]["status"], analysis["proposal"]["side"]) == (
        "pending_approval",
        "buy",
    )
    for body in (b for b in model.requests if role_of(b) == "risk_manager"):
        assert (
            prompt_text(body).count("By m") == prompt_text(body).count(f"By {body['model']}") == 1
        )

    dissent = data_of("runs", "show", run_id, "--sample", "1")
    assert dissent["reports"]["bull_researcher"]["text"] == "By m0."
    assert dissent["decision"] == analysis["decision"]
    assert "no sample 6" in error_of("runs", "show", run_id, "--sample", "6")["message"]
    assert "buy in 4 of 5" in run("runs", "show", run_id).stdout
    assert data_of("runs", "list")["runs"][0]["samples"] == "buy in 4 of 5"
    assert data_of("runs", "replay", run_id) == data_of("runs", "show", run_id)


def test_the_verdict_keeps_its_warning_beside_another_samples_debate(model):
    summaries = {"m0": "Sales rose 987%.", "m1": "It is a sound firm."}
    model.script = script(
        risk_manager=lambda body: plan(body, action="buy", summary=summaries[body["model"]])
    )
    analysis = data_of(*FEW, "--sample-models", "m0,m1")
    assert analysis["decision"]["summary"] == summaries["m0"]
    shown = run("runs", "show", analysis["run_id"], "--sample", "2").stdout
    assert "Unverified: 987%" in shown.partition("Sales rose")[2][:400]


@pytest.mark.parametrize(
    ("ballots", "lang", "text"),
    [
        (("buy", "sell", "buy"), "en", "split: buy in 2, sell in 1 of 3"),
        (("buy", "hold", FAILS), "zh", "分歧：3 次采样中 1 次买入、1 次持有（1 次失败）"),
    ],
)
def test_a_split_abstains_and_proposes_nothing(model, ballots, lang, text):
    analysis = data_of(*FEW, *voting(model, *ballots), "--propose", "--lang", lang)
    decision = analysis["decision"]
    assert (decision["status"], decision["action"], decision["stop"]) == ("abstained", None, None)
    assert analysis["samples"]["text"] == text
    assert analysis["proposal"]["status"] == "none"
    assert App().research.propose(analysis["run_id"])["status"] == "none"


def test_a_failure_that_cannot_change_the_outcome_is_reported_and_is_no_vote(model):
    samples = data_of(*FEW, *voting(model, FAILS, "hold", "hold", "hold"))["samples"]
    assert (samples["text"], samples["actions"]) == ("hold in 3 of 4 (1 failed)", {"hold": 3})
    assert (samples["each"][0]["status"], samples["each"][0]["action"]) == ("failed", None)


def test_a_failure_that_could_decide_fails_the_run_and_only_it_is_asked_again(model):
    error = error_of(*FEW, *voting(model, "buy", FAILS, "buy"))
    assert (error["code"], error["data"]["decision"]["status"]) == ("model_error", "failed")
    assert "1 of 3 samples failed" in error["message"]
    voting(model, "buy", "buy", "buy")
    model.requests.clear()
    assert data_of("runs", "resume", "last")["samples"]["text"] == "buy in 3 of 3"
    assert [(role_of(body), body["model"]) for body in model.requests] == [("risk_manager", "m1")]


def test_a_failed_analyst_stays_failed_once_any_sample_has_read_that(model):
    key_mended = threading.Event()

    def reply(body):
        if body["model"] == "first" and not key_mended.is_set():
            return http_error(401, "bad key")
        return "" if role_of(body) == "news_analyst" else play_role(body)

    model.script = reply
    roles = ("--agents", "market,news,bull,risk_manager")
    assert error_of(*APPLE, *roles, "--sample-models", "first,second")["code"] == "model_error"
    key_mended.set()
    model.requests.clear()
    assert data_of("runs", "resume", "last")["reports"]["news_analyst"]["status"] == "failed"
    assert calls(model) == {"bull_researcher": 1, "risk_manager": 1}


def test_one_cap_covers_all_samples_and_a_resume_pays_nothing_twice(model, monkeypatch):
    monkeypatch.setenv("MODEL_INPUT_PRICE", "10")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "10")
    error = error_of(*FEW, "--samples", "4", "--max-cost", "0.04")
    assert (error["code"], error["data"]["decision"]["action"]) == ("max_cost_reached", None)
    assert 1 < len(model.requests) < 9
    assert error["data"]["samples"]["split"] is False
    usage = data_of("runs", "resume", "last")["usage"]
    assert calls(model) == {"market_analyst": 1, "bull_researcher": 4, "risk_manager": 4}
    tokens = usage["input_tokens"] + usage["output_tokens"]
    assert (usage["model_calls"], usage["cost_usd"]) == (9, pytest.approx(tokens * 10 / 1e6))


def test_samples_of_the_rules_say_that_they_prove_nothing():
    analysis = data_of(*FEW, "--samples", "2")
    assert analysis["samples"]["agreeing"] == 2
    assert any("show no stability" in warning for warning in analysis["warnings"])


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--samples 0", "1 to 20"),
        ("--samples 21", "1 to 20"),
        ("--samples 2 --sample-models a,b,c", "one for each"),
        ("--sample-models a,,b", "is empty"),
        ("--samples 3 --agents analysts", "risk_manager"),
        ("--sample-models a,b --role-model trader=c", "only an analyst"),
        ("--model host", "start_research"),
    ],
)
def test_wrong_flags_are_explained(flags, advice):
    result = run(*APPLE, *flags.split())
    assert result.exit_code == 2
    assert advice in result.stderr
