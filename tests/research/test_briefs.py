import asyncio
import threading
from datetime import date
from unittest.mock import Mock

import pytest

from glassdesk.app import App
from glassdesk.core.errors import InvalidRequest, MarketDataError, SettingsError, StoreError
from glassdesk.market.baskets.collect import BASKETS, STANDARD_BASKETS
from glassdesk.research.brief_metrics import fiscal_year
from glassdesk.settings import Settings


@pytest.fixture
def app(apple):
    opened = App()
    yield opened
    opened.store.close()


def queued(app, as_of="2025-06-02"):
    return app.briefs.enqueue("Research Apple", app.clock(as_of))


def play(app, run_id):
    return asyncio.run(app.briefs.play(run_id))


async def when(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def test_a_slow_basket_holds_back_no_other(app, monkeypatch):
    gate, financials = threading.Event(), BASKETS["financials"]
    monkeypatch.setitem(BASKETS, "financials", lambda *given: gate.wait(60) and financials(*given))
    run_id = queued(app)

    async def watch():
        playing = asyncio.create_task(app.briefs.play(run_id))
        await when(lambda: app.briefs.read(run_id)["sources_pending"] == ["financials"])
        midway = app.briefs.read(run_id)
        gate.set()
        return midway, await playing

    midway, brief = asyncio.run(watch())
    assert midway["status"] == "running"
    assert {m["source"] for m in midway["partial_metrics"]} == set(STANDARD_BASKETS[1:])
    assert brief["sources_available"] == list(STANDARD_BASKETS)


def test_a_resumed_brief_gathers_only_what_it_lacks(app, monkeypatch):
    run_id = queued(app)

    def full_disk(*_):
        asyncio.run(when(lambda: app.briefs.read(run_id)["sources_pending"] == ["macro"]))
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setitem(BASKETS, "macro", full_disk)
        failed = play(app, run_id)
    assert (failed["status"], failed["error"]["code"]) == ("failed", "store_error")

    monkeypatch.setitem(BASKETS, "financials", None)
    brief = play(app, run_id)
    assert (brief["status"], brief["sources_failed"], brief["error"]) == ("completed", [], None)


def test_a_fault_in_one_basket_fails_that_basket(app, monkeypatch):
    monkeypatch.setitem(BASKETS, "volatility", lambda *_: 1 / 0)
    monkeypatch.setitem(BASKETS, "macro", Mock(side_effect=MarketDataError("No series.")))
    brief = play(app, queued(app))
    assert (brief["status"], brief["sources_failed"]) == ("completed", ["volatility", "macro"])
    assert "ZeroDivisionError" in brief["warnings"][0]
    assert brief["warnings"][1] == "The macro basket failed: No series."


def test_a_brief_without_one_value_fails_and_says_why(app):
    brief = play(app, queued(app, "1920-01-05"))
    assert (brief["status"], brief["error"]["code"]) == ("failed", "market_data_error")
    assert brief["sources_failed"] == list(STANDARD_BASKETS)
    assert brief["metrics"]["financials"]["revenue_ttm"]["reason"] in brief["error"]["message"]


def test_a_paced_brief_holds_figures_back_and_can_be_cancelled(app):
    run_id = queued(App(Settings.load({"METRIC_DELAY_MS": "10000"})))

    async def cancel():
        playing = asyncio.create_task(app.briefs.play(run_id))
        await when(lambda: not app.briefs.read(run_id)["sources_pending"])
        app.runs.cancel(run_id)
        return await playing

    brief = asyncio.run(cancel())
    assert brief["status"] == app.runs.status(run_id) == "cancelled"
    assert 1 <= len(brief["partial_metrics"]) <= 7  # the wait above ends within a minute


def test_a_bad_pace_and_another_kind_of_run_are_refused(app):
    with pytest.raises(SettingsError, match="METRIC_DELAY_MS"):
        queued(App(Settings.load({"METRIC_DELAY_MS": "-1"})))
    with pytest.raises(InvalidRequest, match="not a brief"):
        app.briefs.read(app.runs.create("contest", "A contest", {}, {}))


def test_apples_december_quarter_belongs_to_the_next_fiscal_year(app):
    published = play(app, queued(app, "2026-02-02"))["partial_metrics"]
    [revenue] = [m for m in published if m["metric"] == "revenue_ttm"]
    assert (revenue["end_date"], revenue["fiscal_year"]) == ("2025-12-27", 2026)


@pytest.mark.parametrize(
    ("day", "year_end", "expected"),
    [
        ("2024-09-28", "2024-09-28", 2024),
        ("2025-09-27", "2024-09-28", 2025),
        ("2023-09-30", "2022-09-24", 2023),  # a year of 53 weeks
        ("2025-03-31", "2024-12-31", 2025),
        ("2025-04-27", "2025-01-26", 2026),
        ("2021-01-03", "2021-01-03", 2020),
    ],
)
def test_fiscal_years(day, year_end, expected):
    assert fiscal_year(date.fromisoformat(day), date.fromisoformat(year_end)) == expected
