"""Arena, Lab, Watchlist and Record, in a browser."""

import json
import re
from pathlib import Path
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.desk import play_role
from tests.support.fleet import until
from tests.support.model_endpoint import prompt_text, tool_calls

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def _leave_the_runs_as_found(site):
    with site.app() as app:
        before = {run.run_id for run in app.runs.newest()}
        yield
        for run in app.runs.newest():
            if run.run_id not in before and run.status == "completed":
                app.runs.delete(run.run_id)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def group(page, name):
    return page.get_by_role("group", name=name, exact=True)


def trader(body):
    if body["messages"][-1]["role"] == "tool":
        return "That is enough for today. <FINISH_SIGNAL>"
    if "open of 2025-12-29" in prompt_text(body):
        orders = [("buy", {"symbol": "QUILLON", "amount": n}) for n in (7, 100_000)]
        return tool_calls(*orders, content=f"Robots look **cheap**. {MARKUP}")
    return "I wait for the new year. <FINISH_SIGNAL>"


def test_a_contest_is_started_cancelled_resumed_and_read_day_by_day(tab, site):
    go_on = Event()

    def held_on_the_second_day(body):
        if "open of 2025-12-30" in prompt_text(body):
            go_on.wait(120)
        return trader(body)

    site.model.script = held_on_the_second_day
    page = tab.open("/arena")
    page.get_by_label("First day").fill("2025-12-29")
    page.get_by_label("Symbols").fill("QUILLON, BRAMBLO")
    for unwanted in ("Rule-based desk", "Equal weight", "Momentum"):
        page.get_by_role("checkbox", name=unwanted).click()
    page.get_by_label("Last day").fill("2025-12-01")
    button(page, "Start the contest").click()
    expect(page.get_by_role("alert").filter(has_text="Days: The last day lies")).to_be_visible()
    page.get_by_label("Last day").fill("2025-12-30")
    page.get_by_label("Cap in USD").fill("")
    opened = []
    page.route("**/arena/*", lambda route: (opened.append(route), route.fulfill(status=204)))
    for clicks in (1, 2):  # the form stays, as it does while a slow page loads
        expect(page.get_by_role("progressbar")).to_have_count(0)
        button(page, "Start the contest").click()
        until(lambda clicks=clicks: page.title() and len(opened) == clicks)
    page.unroute("**/arena/*")
    (address,) = {route.request.url for route in opened}
    run_id = tab.open(address).url.rpartition("/")[2]

    expect(page.get_by_text("1 of 2 trading days played")).to_be_visible()
    button(page, "Cancel").click()
    with site.app() as app:  # a reply before the worker has stopped would finish the contest
        until(lambda: app.runs.get(run_id).result)
    go_on.set()
    button(page, "Resume").click()
    board = page.get_by_role("region", name="Leaderboard")
    expect(board).to_contain_text("2025-12-29 to 2025-12-30")
    expect(board.get_by_role("row", name="scripted")).to_contain_text("Too few periods")

    with site.app() as app:
        result = app.arena.read(run_id)
        opened = app.view().history("QUILLON", limit=3).open[0]
        assert Path(result["log_path"]).is_relative_to(app.home)
    steps, trades = group(page, "Reasoning and tool calls"), group(page, "Trades at the open")
    expect(steps.locator("strong")).to_have_text("cheap")
    expect(steps).to_contain_text(MARKUP)
    expect(steps.locator("summary", has_text="amount=100000").locator(".gd-bad")).to_be_visible()
    steps.get_by_text('buy(symbol="QUILLON", amount=7)').click()
    expect(steps.get_by_text('"filled_amount": 7')).to_be_visible()
    cells = ["BuyQUILLON", "7", f"${opened * 1.0005:,.2f}"]
    expect(trades.get_by_role("cell")).to_have_text(cells)

    button(page, "Next day").click()
    expect(trades).to_contain_text("No trades.")
    page.wait_for_url(re.compile("day=2025-12-30"))
    with page.expect_download() as download:
        button(page, "Replay file").click()
    assert json.loads(download.value.path().read_bytes())["run_id"] == run_id
    page.reload()
    expect(steps).to_contain_text("I wait for the new year.")


def test_the_lab_marks_a_faulty_line_then_backtests_and_stress_tests(tab, site):
    page = tab.open("/lab")
    code = page.locator(".cm-content")
    code.fill("def on_bar(bar, state):\n    return bar.close / 0")
    code.press("Control+Enter")
    expect(page.locator(".gd-lab-fault")).to_have_text("return bar.close / 0")
    expect(page.locator(".gd-error")).to_contain_text("At line 2")

    source = "def on_bar(bar, state):\n    return 1 if 10 <= bar.index < 40 else 0"
    code.fill(source)
    button(page, "Run the backtest").click()
    trades = page.get_by_role("region", name="Trades", exact=True)
    with site.app() as app:
        history = app.view().history("QUILLON", limit=500)
        days = [str(history.day(bar)) for bar in (41, 11)]
    expect(trades.locator("td:first-child")).to_have_text(days)
    expect(page.get_by_role("img", name="Trades on QUILLON").locator("svg")).to_be_visible()
    expect(page.locator(".gd-lab-fault")).to_have_count(0)

    page.get_by_role("tab", name="Stress test").click()
    page.get_by_label("Scenarios").fill("12")
    button(page, "Run the stress test").click()
    expect(page.get_by_text("12 scenarios of 500 bars")).to_be_visible()
    page.reload()
    expect(code).to_contain_text("10 <= bar.index < 40")
    button(page, "Examples").click()
    page.get_by_text("RSI dip").click()
    button(page, "Replace").click()
    expect(code).to_contain_text("def on_candle")


def test_a_check_keeps_facts_apart_from_opinion(tab, site):
    page = tab.open("/watchlist")
    button(page, "Import holdings").click()
    holdings = {"name": "p.csv", "mimeType": "text/csv", "buffer": b"Symbol,Qty\nOSTRAVEL,12\n"}
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a file").click()
    chooser.value.set_files(holdings)
    expect(page.get_by_text("Holdings read: 1. Added: 1.")).to_be_visible()
    button(page, "Close").click()
    expect(group(page, "OSTRAVEL")).to_contain_text("Shares held: 12")
    page.get_by_label("Company or symbol").fill("Quillonix Robotics")
    page.keyboard.press("Enter")
    expect(group(page, "QUILLON")).to_contain_text("until 2026")

    go_on = Event()
    site.model.script = lambda body: go_on.wait(120) and play_role(body)
    button(page, "Check now").click()
    expect(button(page, "Cancel")).to_be_visible()
    expect(button(page, "Check now").get_by_role("progressbar")).to_have_count(0)
    button(page, "Check now").click()
    expect(page.get_by_text("A check is under way already.")).to_be_visible()
    go_on.set()
    facts, opinion = (page.get_by_role("group", name=n).first for n in ("Facts", "Opinion"))
    expect(facts).to_contain_text("The price was $27.90 on 2025-12-31")
    expect(opinion).to_contain_text("confidence")
    expect(facts).not_to_contain_text("confidence")
    expect(group(page, "OSTRAVEL")).to_contain_text("on 2025-12-31")

    button(page, "Set").click()
    expect(page.get_by_text("US stocks · 17:00 America/New_York")).to_be_visible()
    button(page, "End the schedule for US stocks").click()
    expect(page.get_by_text("No check is scheduled.")).to_be_visible()
    for symbol in ("OSTRAVEL", "QUILLON"):
        button(page, f"Remove {symbol}").click()
        expect(group(page, symbol)).to_have_count(0)


def test_the_record_keeps_hindsight_apart_and_calls_a_small_sample_small(tab, site):
    with site.app() as app:
        (call,) = app.record("ZEPHYRIX")["calls"][-1:]
    page = tab.open("/record?company=ZEPHYRIX")
    expect(page.get_by_role("region", name="Calls made at the time")).to_contain_text("None yet.")
    hindsight = page.get_by_role("region", name="Calls made in hindsight")
    expect(hindsight).to_contain_text("The sample is too small")
    row = page.get_by_role("row").filter(has_text="2025-09-02")
    expect(row).to_contain_text(f"{abs(call['outcome']['excess_return']):.1%}")
    expect(row.get_by_role("link")).to_have_attribute("href", f"/result/{call['run_id']}")
