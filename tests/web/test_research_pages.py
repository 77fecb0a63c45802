import itertools
import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime

import pypdfium2
import pytest
from playwright.sync_api import expect

from glassdesk.core.records import Article, Batch
from glassdesk.market.ingest import ingest
from glassdesk.wiring.following import prices_seen
from tests.support.desk import plan, play_role, script
from tests.support.fleet import until
from tests.support.model_endpoint import http_error, prompt_text

MARKUP = '<img src="/x.png" onerror="alert(1)"><script>alert(2)</script> ![a](/y.png)'
RESULT, RUN = re.compile(r"/result/\w+"), re.compile(r"/research/\w+")


@pytest.fixture(autouse=True)
def _leaves_no_runs(site):
    def ids():
        return {run["run_id"] for run in site.http.get("/api/runs").json()["data"]["runs"]}

    before = ids()
    yield
    for run_id in ids() - before:
        site.http.delete(f"/api/runs/{run_id}")


def start(site, query, **options):
    return site.http.post("/api/runs", json={"query": query, **options}).json()["data"]["run_id"]


def finished(site, query, **options):
    run_id = start(site, query, **options)
    site.http.get(f"/api/runs/{run_id}/events")  # it ends with the run
    return site.http.get(f"/api/runs/{run_id}").json()["data"]


@contextmanager
def held(site, role):
    """The role does not answer until the block ends."""
    released = threading.Event()
    site.model.script = script(**{role: lambda body: released.wait(120) and play_role(body)})
    try:
        yield
    finally:
        released.set()


def group(page, name):
    return page.get_by_role("group", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_eight_of_fifteen_roles_from_a_click_through_a_reload_to_the_pdf(tab, site):
    page = tab.open("/research?q=TESSARQ")
    expect(page.get_by_text("15/15 enabled")).to_be_visible()
    button(group(page, "Analysts"), "None").click()
    expect(page.get_by_text("8/15 enabled")).to_be_visible()
    for name in ("Market analyst", "Trader"):
        page.get_by_role("checkbox", name=name).click()
    page.get_by_label("Bull and bear rounds").click()
    page.get_by_role("option", name="2", exact=True).click()
    expect(group(page, "Bull and bear speeches")).to_contain_text("4")
    expect(group(page, "Model calls, at least")).to_contain_text("10")
    expect(page.get_by_text("8/15 enabled")).to_be_visible()
    asked_before = len(site.model.requests)

    with held(site, "research_manager"):
        button(page, "Start the analysis").click()
        page.wait_for_url(RUN)
        expect(group(page, "Research manager")).to_contain_text("Working")
        page.reload()
        expect(group(tab.settled(), "Research manager")).to_contain_text("Working")
        expect(group(page, "Market analyst")).to_contain_text("Done")
        expect(page.get_by_text("Said by bear_researcher, as its rebuttal.")).to_be_visible()
        expect(page.get_by_text("5 of 10 turns")).to_be_visible()

    page.wait_for_url(RESULT)
    expect(tab.settled().get_by_role("heading", name="Buy", exact=True)).to_be_visible()
    assert len(site.model.requests) - asked_before == 10
    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="PDF").click()
    assert download.value.suggested_filename.startswith("TESSARQ-")
    sheets = pypdfium2.PdfDocument(download.value.path().read_bytes())
    text = " ".join(sheet.get_textpage().get_text_range() for sheet in sheets)
    assert "Said by market_analyst" in text
    assert "Said by trader" not in text


def test_a_figure_shows_its_source_and_markup_stays_text(tab, site):
    def news(body):
        (line,) = (line for line in prompt_text(body).splitlines() if "Korveth soars" in line)
        return f"Trailing revenue was $987.6B. {MARKUP}\n\n{line}"

    def fundamentals(body):
        revenue = re.search(r"financials\.revenue_ttm: (\S+\w)", prompt_text(body))[1]
        return f"Trailing revenue was {revenue}."

    title, published = f"Korveth soars {MARKUP}", datetime(2025, 5, 30, 15, tzinfo=UTC)
    with site.app() as app:
        ingest(app.store, [Batch("a wire", articles=[Article("KORVETH", title, published)])])
    site.model.script = script(news_analyst=news, fundamentals_analyst=fundamentals)
    run = finished(site, "KORVETH", as_of="2025-06-02", agents=["news", "fundamentals"])
    revenue = next(item for item in run["evidence"] if item["name"] == "financials.revenue_ttm")
    headline = next(item for item in run["evidence"] if "Korveth soars" in str(item["value"]))

    page = tab.open(f"/result/{run['run_id']}")
    verdict, dialog = page.get_by_role("region", name="Verdict"), page.get_by_role("dialog")
    expect(verdict.get_by_role("heading")).to_have_text("No verdict")
    expect(verdict).to_contain_text("Hindsight")
    expect(button(page, "Propose the order")).to_have_count(0)
    expect(page.get_by_role("img", name="Daily prices to 2025-06-02")).to_be_visible()

    page.get_by_role("article", name="Fundamentals analyst").get_by_role("button").press("Enter")
    for shown in (revenue["period_end"], revenue["known_at"][:10], revenue["source"][:24]):
        expect(dialog).to_contain_text(shown)
    button(dialog, "Close").click()
    report = page.get_by_role("article", name="News analyst")
    report.get_by_role("button", name=re.compile(r"987\.6B.*unverified")).click()
    expect(page.get_by_text("No evidence of this run holds this number")).to_be_visible()
    page.keyboard.press("Escape")

    expect(report).to_contain_text(MARKUP)
    assert page.locator("main img, main script").count() == 0
    page.get_by_role("tab", name="Evidence").click()
    button(page, headline["id"]).and_(page.locator("td *")).click()
    expect(dialog.last).to_contain_text(title)
    assert page.locator("main img, main script, [role=dialog] img").count() == 0


def test_samples_are_counted_and_the_verdict_is_proposed_once(tab, site):
    numbers = itertools.count()
    site.model.script = script(
        risk_manager=lambda body: plan(body, action="buy" if next(numbers) else "hold")
    )
    run = finished(site, "KORVETH", agents=["risk_manager"], samples=5)
    page = tab.open(f"/result/{run['run_id']}")
    expect(page.get_by_role("region", name="Verdict")).to_contain_text("buy in 4 of 5")
    page.get_by_role("row", name="Hold").get_by_role("button").click()
    expect(page.get_by_role("article", name="Risk manager")).to_contain_text("Hold")

    button(page, "Propose the order").click()
    expect(page.get_by_text(re.compile(r"Buy [\d.]+ KORVETH waits for your"))).to_be_visible()
    site.http.post(f"/api/runs/{run['run_id']}/propose")
    with site.app() as app:
        (order,) = (order for order in app.desk().pending() if order["symbol"] == "KORVETH")
        app.desk().reject(order["request_id"], None, "the test")
    button(page, "Propose the order").click()
    expect(page.get_by_text("This verdict's order did not trade.")).to_be_visible()


def test_a_failed_run_is_resumed_and_cancelled_and_never_a_hold(tab, site):
    site.model.script = lambda body: http_error(401, "The key was revoked.")
    run_id = finished(site, "TESSARQ", agents=["risk_manager"], max_cost=1)["run_id"]
    page = tab.open(f"/research/{run_id}")
    expect(page.get_by_role("alert")).to_contain_text("or resume without the limit")
    button(page, "Resume without the limit").click()
    expect(page.get_by_role("alert").filter(has_text="401")).to_be_visible()
    with held(site, "risk_manager"):
        button(page, "Resume").click()
        expect(group(page, "Risk manager")).to_contain_text("Working")
        button(page, "Cancel").click()
        page.get_by_role("link", name="See the result so far").click()
        verdict = page.get_by_role("region", name="Verdict")
        expect(verdict.get_by_role("heading")).to_have_text("Cancelled")


def test_history_pages_searches_and_deletes(tab, site):
    summary = {"action": None, "model": "host", "played_by_one_model": True}
    with site.app() as app:
        for number in range(26):
            app.runs.create("analysis", f"Filler n{number:02}", {}, summary, status="completed")
    page = tab.open("/history?q=filler")
    expect(page.get_by_text("1–25 of 26")).to_be_visible()
    button(page, "Older").click()
    row = page.get_by_role("row", name="Filler n00")
    expect(row).to_contain_text("No verdict")
    expect(row).to_contain_text("Played by one model")
    button(row, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("1–25 of 25")).to_be_visible()

    page.get_by_label("Search").fill("bramblowe")
    expect(page.get_by_role("row", name="Bramblowe").first).to_contain_text("Rule-based")
    expect(page).to_have_url(re.compile(r"q=bramblowe$"))
    page.get_by_label("Search").fill("n00")
    expect(page.get_by_text("No run matches")).to_be_visible()


def test_home_tells_a_failure_to_decide_from_a_verdict(site):
    with site.app() as app:
        summary = {"action": None, "call": {"status": "failed"}}
        app.runs.create("analysis", "Undecided", {}, summary, status="completed")
    until(lambda: "Failed to decide" in site.http.get("/").text)


def test_the_demos_featured_verdict_has_shares_to_buy(site):
    with site.app() as app:
        (run,), _ = app.runs.search("quillon", ["analysis"], limit=1)
        size = app.research.read(run.run_id)["decision"]["size"]
        weights = {held["symbol"]: held["weight"] for held in app.desk().portfolio()["positions"]}
    assert weights["QUILLON"] < size / 2


def test_a_question_gets_its_chart_and_route_and_outlasts_a_reload(tab):
    page = tab.open("/ask?q=Draw+a+chart+of+QUILLON")
    button(page, "Options").click()
    page.get_by_label("Model").fill("rules")
    page.get_by_label("Your question").press("Enter")
    answer = page.get_by_role("article", name="Answer")
    expect(answer.locator("summary")).to_contain_text("Chart specialist")
    expect(page).to_have_url(re.compile(r"/ask/\w+"))

    page.reload()
    chart = tab.settled().get_by_role("img", name=re.compile("Chart: .*QUILLON"))
    expect(chart).not_to_have_js_property("naturalWidth", 0)
    page.get_by_label("Your question").fill("What is its price?")
    button(page, "Send").click()
    expect(answer.nth(1)).to_contain_text("$142.60")
    expect(page.get_by_label("Your question")).to_be_focused()

    expect(button(page, "Send")).to_be_visible()
    assert tab.site.http.delete(f"/api/runs/{page.url.rpartition('/')[2]}").is_success
    page.keyboard.type("And its volume?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("There is no run")
    expect(page.get_by_label("Your question")).to_have_value("And its volume?")


def test_the_charts_lines_end_on_the_figures_that_the_run_had(site):
    with site.app() as app:
        (run,), _ = app.runs.search("ostravel", ["analysis"], limit=1)
        analysis = app.research.read(run.run_id)
        prices = prices_seen(app.view, analysis)
    evidence = {item["name"]: item["value"] for item in analysis["evidence"]}
    assert prices["bars"][-1]["date"] == "2025-06-02"
    assert len(prices["lines"]) == 4
    for name, line in prices["lines"].items():
        assert line[-1] == pytest.approx(evidence[f"technicals.{name}"])
