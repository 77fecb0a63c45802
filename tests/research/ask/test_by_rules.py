import json
from pathlib import Path

import pytest

from tests.support.asking import COMPARE, DAY, PRICE, REPORT, close_of
from tests.support.cli import data_of, error_of, run

pytestmark = pytest.mark.usefixtures("market", "shared_charts")


def asked(question, *flags):
    return data_of("ask", question, "--as-of", DAY, *flags)


def test_a_conversation_is_one_run_that_outlives_an_error_and_the_process():
    typed = f"{PRICE}\nWho founded Apple?\nand AMD?\nquit\n"
    shown = run("ask", "--as-of", DAY, stdin=typed)
    assert f"${close_of('TSLA'):.2f}" in shown.stdout
    assert f"${close_of('AMD'):.2f}" in shown.stdout
    assert "[not_understood]" in shown.stderr
    later = data_of("ask", "那英伟达呢", "--resume", "last")
    assert f"股价为 **${close_of('NVDA'):.2f}**" in later["answer"]
    assert (later["turn"], later["as_of"]) == (4, DAY)
    assert f"--resume {later['run_id']}" in shown.stderr


def test_a_comparison():
    turn = asked(COMPARE)
    for symbol in ("NVDA", "AMD"):
        assert f"{close_of(symbol) / close_of(symbol, '2024-12-02') - 1:+.2%}" in turn["answer"]
    assert Path(turn["files"][0]).read_bytes().startswith(b"\x89PNG")
    assert turn["usage"]["model_calls"] == 0


def test_compared_routings_show_whole_figures_at_80_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = run("ask", COMPARE, "--as-of", DAY, "--compare").stdout
    assert f"{close_of('NVDA') / close_of('NVDA', '2024-12-02') - 1:+.2%}" in shown
    assert "…" not in shown


@pytest.mark.parametrize(
    ("question", "revenue"), [(REPORT, "$400.4B"), ("分析苹果股票并生成报告", "$4,003.7亿")]
)
def test_every_figure_of_a_report_is_verified(question, revenue):
    turn = asked(question)
    *charts, report = map(Path, turn["files"])
    text = report.read_text("utf-8")
    assert revenue in text
    assert "rule-based" in text.lower()
    assert len(charts) == (question == REPORT) == text.count("](../charts/")
    assert turn["figures"]["unverified"] == []
    assert turn["figures"]["verified"] > 40


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("What is the meaning of life?", "not_understood"),
        ("Buy 10 shares of Apple", "not_understood"),
        ("What's Zorblax's price?", "unknown_symbol"),
        ("How has Zorblax done this year?", "unknown_symbol"),
        ("Write a report on Boeing", "market_data_error"),
    ],
)
def test_no_answer_is_an_error(question, code):
    error = error_of("ask", question, "--as-of", DAY)
    assert (error["code"], error["data"]["answer"], error["data"]["files"]) == (code, None, [])


def test_a_report_says_what_is_missing_and_only_the_terminal_what_to_do():
    turn = asked("Write a report on AMD's price and news")
    report = Path(turn["files"][0]).read_text("utf-8")
    assert (report.count("No headlines for AMD"), turn["answer"].count("OFFLINE")) == (1, 1)
    assert "glassdesk" not in report.lower()


def test_the_numbers_in_a_tools_refusal_are_no_figures(tmp_path):
    file = tmp_path / "news.jsonl"
    file.write_text('{"ticker": "AMD", "published": "2025-06-01", "headline": "AMD"}', "utf-8")
    data_of("data", "import", file)
    turn = asked("AMD news")
    assert ("needs 5 headlines" in turn["answer"], turn["figures"]["unverified"]) == (True, [])


def test_what_is_left_out_is_said():
    answer = asked("Zorblax, Boeing and Tesla prices")["answer"]
    assert f"${close_of('TSLA'):.2f}" in answer
    assert "Missing: No prices for BA" in answer
    assert "left out: Zorblax" in answer


@pytest.mark.parametrize(
    "arguments",
    [(), (" ",), ("x" * 4001,), ("AAPL", "--compare", "--resume", "last"), ("A", "--max-cost=-1")],
)
def test_wrong_usage(arguments):
    result = run("ask", *arguments, "--json")
    assert (result.exit_code, json.loads(result.stdout)["ok"]) == (2, False)
