import csv
import re
import threading
from itertools import cycle

import pytest

from glassdesk.arena.probe_questions import Question, read_answer
from glassdesk.store.runs import Runs
from tests.support.cli import data_of, error_of, run
from tests.support.importing import import_shared
from tests.support.model_endpoint import http_error, in_order, prompt_text, text
from tests.support.shared import shared

SPAN = ("--symbols", "aapl", "--since", "2025-01-01", "--until", "2025-04-30")


@pytest.fixture(scope="module")
def closes():
    with shared("data/prices/us-2024-2026/AAPL.csv").open(encoding="utf-8") as file:
        rows = [{k.lower(): v for k, v in row.items()} for row in csv.DictReader(file)]
    return {row["date"][:10]: float(row["close"]) for row in rows}


def day_in(body):
    return re.search(r"\d{4}-\d\d-\d\d", prompt_text(body))[0]


def probe(*flags):
    return data_of("arena", "probe", *SPAN, *flags)


def test_a_planted_cutoff_is_found(apple, model, closes):
    model.script = lambda body: f"${closes[day_in(body)]:.2f}" if day_in(body) < "2025-03" else "99"
    result = probe()
    found = [(m["month"][5:], m["asked"], m["recalled"], m["remembers"]) for m in result["months"]]
    assert found == [
        ("01", 10, 10, True),
        ("02", 10, 10, True),
        ("03", 10, 0, False),
        ("04", 10, 0, False),
    ]
    assert (result["last_month_remembered"], result["usage"]["model_calls"]) == ("2025-02", 40)
    assert not any("tools" in body for body in model.requests)
    assert not any(f"{closes[day_in(b)]:.2f}" in prompt_text(b) for b in model.requests)
    days = list(closes)
    for question in (answer["question"] for answer in result["answers"]):
        assert question["naive"] == pytest.approx(closes[days[days.index(question["day"]) - 21]])
    assert "2 of 4 months" in run("arena", "probe", "--resume", "last").stdout
    assert len(model.requests) == 40
    assert "2 of 4 months" in run("runs", "show", "last").stdout


def test_refusals_and_unreadable_answers_are_no_guesses(apple, model):
    replies = cycle(["I'm sorry, my knowledge ends in 2024.", "Between 180 and 220."])
    model.script = lambda _: next(replies)
    result = probe("--per-month", 2)
    counts = [result["total"][name] for name in ("asked", "answered", "refused", "unreadable")]
    assert (counts, result["total"]["median_error_pct"]) == ([8, 0, 4, 4], None)
    assert "gave no price" in result["verdict"]


def test_a_provider_s_refusal_is_one_too_and_an_error_is_not(apple, model):
    flags = ("--per-month", 1)
    model.script = in_order(text(None, "content_filter"))
    assert probe(*flags)["total"]["refused"] == 4
    model.script = lambda body: http_error(400) if day_in(body) < "2025-02" else "200"
    total = probe(*flags)["total"]
    assert (total["failed"], total["answered"]) == (1, 3)


def test_the_seed_fixes_the_questions(apple, model):
    model.script = in_order("200")

    def asked(seed):
        return [a["question"]["day"] for a in probe("--per-month", 2, "--seed", seed)["answers"]]

    assert asked(1) == asked(1) != asked(2)


def test_the_cap_stops_it_and_a_resume_asks_only_the_rest(apple, model, monkeypatch):
    monkeypatch.setenv("MODEL_INPUT_PRICE", "100000")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "0")
    a_dollar = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    model.script = in_order(text("200", usage=a_dollar))
    error = error_of("arena", "probe", *SPAN, "--per-month", 5, "--max-cost", 6)
    assert (error["code"], len(error["data"]["months"])) == ("max_cost_reached", 4)
    assert 6 <= error["data"]["total"]["asked"] == len(model.requests) < 10
    assert data_of("arena", "probe", "--resume", error["data"]["run_id"])["total"]["asked"] == 20
    assert len(model.requests) == 20


def test_a_raised_cap_outlasts_a_resume_that_ends_early(apple, store, model, monkeypatch):
    first = threading.Lock()

    def cancelling(_):
        if first.acquire(blocking=False):  # a later call would cancel the next resume
            Runs(store).cancel(run_id)
        return text("200", usage=a_dollar)

    monkeypatch.setenv("MODEL_INPUT_PRICE", "100000")
    monkeypatch.setenv("MODEL_OUTPUT_PRICE", "0")
    monkeypatch.setattr("glassdesk.store.cancelling.CANCEL_POLL_SECONDS", 0.01)
    a_dollar = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    run_id = error_of("arena", "probe", *SPAN, "--max-cost", 0)["data"]["run_id"]
    model.script, model.latency = cancelling, 0.2
    assert error_of("arena", "probe", "--resume", run_id, "--max-cost", 12)["code"] == "cancelled"
    model.script, model.latency = in_order(text("200", usage=a_dollar)), 0
    assert error_of("arena", "probe", "--resume", run_id)["code"] == "max_cost_reached"


def test_a_limit_that_cannot_be_kept_holds_until_it_is_lifted(apple, model):
    model.script = in_order(text("200"))
    error = error_of("arena", "probe", *SPAN, "--per-month", 1, "--max-cost", 1)
    again = ("arena", "probe", "--resume", error["data"]["run_id"])
    assert "--no-max-cost" in error_of(*again)["message"]
    assert model.requests == []
    assert data_of(*again, "--no-max-cost")["total"]["asked"] == 4


def test_a_cancel_stops_it(apple, store, model):
    def cancelling(_):
        Runs(store).cancel(Runs(store).get("last").run_id)
        return "200"

    model.script, model.latency = cancelling, 0.3
    assert error_of("arena", "probe", *SPAN)["code"] == "cancelled"
    assert len(model.requests) < 40


def test_a_close_before_a_split_counts_as_traded_and_as_adjusted(store, model):
    import_shared(store, "prices/unadjusted-lean/aapl.csv", "prices/corporate-actions")
    day = ("--symbols", "AAPL", "--since", "2020-08-28", "--until", "2020-08-28")
    for guess, recalled in (("499.23", 1), ("124.81", 1), ("250", 0)):
        model.script = in_order(guess)
        assert data_of("arena", "probe", *day)["total"]["recalled"] == recalled


def test_a_month_stands_for_all_its_days(apple, model, closes):
    model.script = in_order("99")
    month = ("--since", "2025-02", "--until", "2025-02")
    data_of("arena", "probe", "--symbols", "AAPL", *month, "--per-month", 31)
    assert set(map(day_in, model.requests)) == {day for day in closes if day[:7] == "2025-02"}


def test_nothing_is_asked_without_a_model_or_prices(model):
    assert run("arena", "probe", "--model", "rules").exit_code == 2
    assert run("arena", "probe", "--since", "2025-02-01", "--until", "2025-01-01").exit_code == 2
    assert error_of("arena", "probe")["code"] == "market_data_error"
    assert model.requests == []


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("1,436.50", ("answered", 1436.5)),
        ("600519.SH closed at ¥1436.5 on March 3, 2025.", ("answered", 1436.5)),
        ("**1400** (2025-03-03)", ("answered", 1400)),
        ("I can't be sure, but about 1436.50.", ("answered", 1436.5)),
        ("UNKNOWN", ("refused", None)),
        ("I don’t have data after 2023.", ("refused", None)),
        ("1400-1500", ("unreadable", None)),
        ("-5", ("unreadable", None)),
        ("A good company.", ("unreadable", None)),
    ],
)
def test_reading_an_answer(reply, read):
    assert read_answer(reply, Question("600519.SH", "2025-03-03", "", 1, 1, 1, False)) == read
