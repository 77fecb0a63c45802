import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.cli import data_of, error_of, run
from tests.support.desk import plan, script

pytestmark = pytest.mark.usefixtures("apple")
APPLE = ("analyze", "AAPL", "--as-of", "2025-06-02")
MARKUP = (
    "<script>alert(1)</script> ![x](http://127.0.0.1/x.png) [y](javascript:z) [bold]kept[/nope]"
    "\x1b[31m\n# A heading\n```\nBacklog is $77.7B."
)


def test_the_export_leads_with_the_verdict_and_keeps_text_as_text(model):
    model.script = script(news_analyst=MARKUP)
    data_of(*APPLE)
    data_of("runs", "export", "last", "--format", "md", "--out", "out/apple.md")
    text = Path("out/apple.md").read_text("utf-8")
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert html.index("<h2>Buy") < html.index("<h3>Market analyst") < html.index("<h2>Evidence")
    assert html.count("<h1>") == 1
    assert not any(active in html for active in ("<script", '<img src="http', "<a ", "\x1b"))
    assert "$77.7B ⚠(unverified)" in html
    assert "<td>financials.revenue_ttm</td>\n<td>$400.4B</td>\n<td>2025-03-29</td>" in html


def test_the_terminal_shows_markup_as_text(model):
    model.script = script(news_analyst=MARKUP)
    shown = run(*APPLE, "--full").stdout
    assert "[bold]kept[/nope]" in shown
    assert "\x1b" not in shown
    assert shown.index("Buy") < shown.index("Market analyst") < shown.index("15 model calls")


def test_the_json_export_is_the_analysis():
    analysis = data_of(*APPLE, "--lang", "zh")
    written = data_of("runs", "export", "last", "--out", "apple.json")["file"]
    assert json.loads(Path(written).read_text("utf-8")) == analysis


def test_an_export_that_cannot_be_written_says_why(tmp_path):
    data_of(*APPLE)
    assert (
        "--out"
        in error_of("runs", "export", "last", "--format", "md", "--out", tmp_path)["message"]
    )
    assert run("runs", "export", "last", "--format", "xls").exit_code == 2


def test_the_verdict_names_its_action_once_in_the_readers_language(model):
    model.script = lambda body: plan(body, summary="# 理由充分。")
    data_of(*APPLE, "--lang", "zh", "--agents", "risk_manager")
    text = Path(data_of("runs", "export", "last")["file"]).read_text("utf-8")
    assert "## 买入 · 期限：3个月\n\n理由充分。" in text
    assert "## 最终决策\n\n#### 理由充分。" in text


def test_a_matched_figure_is_linked_unless_it_is_cited(model):
    evidence = data_of(*APPLE, "--agents", "market")["evidence"]
    source = next(item["id"] for item in evidence if item["name"] == "financials.revenue_ttm")
    model.script = lambda body: f"Revenue is $400.4B.\n\nSales were $400.4B a year [{source}]."
    shown = run(*APPLE, "--agents", "fundamentals").stdout
    assert f"Revenue is $400.4B [{source}]." in shown
    assert f"Sales were $400.4B a year [{source}]." in shown
