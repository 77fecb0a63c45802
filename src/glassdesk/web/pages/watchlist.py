"""Watchlist: who is watched and for what, and the checks."""

import re
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from urllib.parse import urlencode

from nicegui import background_tasks, ui

from glassdesk.store.runs import UNFINISHED
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data
from glassdesk.web.pages.watchlist_digest import by_company, digest
from glassdesk.web.pages.watchlist_setup import Schedule, import_holdings

t = kit.Phrases("watchlist")
_CHECKS_SHOWN = 6


@kit.page("/watchlist")
async def watchlist(run: str = "") -> None:
    if run:
        run = (await kit.fetch(lambda: kit.current_app().watch.read(run)))["run_id"]
    _Watchlist(run)


class _Watchlist:
    def __init__(self, run_id: str) -> None:
        self._run_id, self._lang = run_id, kit.language()
        self._seen: object = None
        self._is_checking = False
        about = t("Verdicts are tested in code. The desk looks again where something changed.")
        with kit.heading(t("Watchlist"), about):
            kit.button(t("Import holdings"), self._import, icon="upload")
            kit.button(t("Check now"), self._check_now, kind="primary", icon="fact_check")
        self._check = kit.Region(self._read_check, self._draw_check, every=2)
        with kit.grid("main-side"):
            with kit.card(
                t("Companies"), t("Each verdict, and what would overturn it"), flush=True
            ) as beside:
                with beside.classes("gd-watchlist-add"):
                    self._typed = ui.input(t("Company or symbol")).classes("gd-grow")
                    kit.on_enter(self._typed.props("maxlength=5000"), self._add)
                    kit.button(t("Add"), self._add, icon="add")
                self._companies = kit.Region(self._read_companies, self._draw_companies)
            with kit.stack():
                with kit.card(t("Schedule"), t("On trading days, while the server runs")):
                    Schedule()
                self._checks = kit.Region(_read_checks, _checks)

    def _read_companies(self) -> object:
        return kit.current_app().watch.list(lang=self._lang)["companies"]

    def _draw_companies(self, companies: list[Data]) -> None:
        if not companies:
            hint = t("Add a company above, or import what you hold.")
            kit.empty(t("Nothing is watched"), hint, "visibility")
            return
        with kit.box("gd-list"):
            for company in companies:
                with kit.box("gd-watchlist-company", role="group", aria_label=company["symbol"]):
                    _company(company)
                    _verdict(company)
                    remove = partial(self._remove, company["symbol"])
                    label = t("Remove {symbol}", symbol=company["symbol"])
                    kit.button(label, remove, kind="quiet", icon="close", icon_only=True)

    async def _add(self) -> None:
        typed = [each for each in re.split(r"\s*[,;，、；]\s*", self._typed.value.strip()) if each]
        if not typed:
            self._typed.run_method("focus")
        elif found := await kit.attempt(lambda: kit.current_app().watch.add(typed)):
            self._typed.value = ""
            if known := found["already_watched"]:
                kit.toast(t("Already watched: {symbols}", symbols=", ".join(known)), "info")
            await self._companies.refresh()

    async def _remove(self, symbol: str) -> None:
        done = t("{symbol} is no longer watched. Its analyses stay.", symbol=symbol)
        await kit.attempt(lambda: kit.current_app().watch.remove([symbol]), done)
        await self._companies.refresh()

    async def _import(self) -> None:
        await import_holdings(self._companies.refresh)

    async def _check_now(self) -> None:
        app = kit.current_app()
        if self._is_checking:
            kit.toast(t("A check is under way already."), "info")
        elif await kit.attempt(lambda: app.jobs.start(app.watch.enqueue)):
            self._run_id = ""
            ui.navigate.history.replace("/watchlist")
            await self._check.refresh()

    def _read_check(self) -> Data | None:
        """A check that has no digest is shown above the last one that has."""
        app, run_id = kit.current_app(), self._run_id
        newest, _ = app.runs.search(kinds=["watch"], limit=1)
        if not newest:
            return None
        check = app.watch.read(run_id or newest[0].run_id, self._lang)
        earlier = None if run_id or "text" in check else app.watch.latest_digest(self._lang)
        place = app.jobs.place(check["run_id"]) if check["status"] == "queued" else None
        shown = check if "text" in check else earlier
        return check | {"place": place, "digest": shown and by_company(shown)}

    def _draw_check(self, check: Data | None) -> None:
        state = (check["run_id"], check["status"]) if check else ()
        if self._seen not in (None, state):
            for region in (self._companies, self._checks):
                background_tasks.create(region.refresh(), name="follow a check")
        self._seen = state
        self._is_checking = check is not None and check["status"] in UNFINISHED
        if check:
            self._progress(check)
            if check["digest"]:
                digest(check["digest"], self._check.refresh)

    def _progress(self, check: Data) -> None:
        app, status = kit.current_app(), check["status"]

        async def act(work: Callable[[str], None]) -> None:
            await kit.attempt(partial(work, check["run_id"]))
            await self._check.refresh()

        if self._is_checking:
            testing = t("Checking: testing verdicts and looking for filings.")
            with kit.notice(parts.in_queue(check["place"]) if status == "queued" else testing):
                kit.button(t("Cancel"), partial(act, app.runs.cancel))
        elif status != "completed":
            why = (check["error"] or {}).get("message", "")
            words = t("This check did not finish. Its work is kept. {why}", why=why)
            with kit.notice(words, "bad" if status == "failed" else "warn"):
                kit.button(t("Resume"), partial(act, app.jobs.resume))
        elif check["skipped"]:
            kit.notice(t("The scheduled check was skipped, as the market was closed."))


def _company(company: Data) -> None:
    with kit.box():
        kit.text(company["symbol"], "gd-strong")
        kit.text(company["name"] or "", "gd-small gd-muted gd-clip")
        if company["holdings"]:
            shares = company["shares"]
            held = t("Held") if shares is None else t("Shares held: {n}", n=f.shares(shares))
            kit.text(held, "gd-small gd-muted").props["title"] = ", ".join(company["holdings"])
    with kit.box("gd-watchlist-price"):
        if not (price := company["price"]):
            kit.text(t("No stored price"), "gd-small gd-muted")
            return
        kit.text(f.figure(price["value"], price["unit"])).props["title"] = price["source"]
        kit.text(price["day"], "gd-small gd-muted")
        if (change := price["change_since_call"]) is not None:
            since = t("{change} since the call", change=f.percent(change, 1, signed=True))
            kit.text(since, f"gd-small {f.direction(round(change, 3))}")


def _verdict(company: Data) -> None:
    with kit.stack("gd-tight gd-watchlist-verdict"):
        verdict = company["verdict"]
        with kit.row():
            if verdict:
                kit.action_badge(verdict["action"])
                sure, day = f.percent(verdict["confidence"], 0), f.day(verdict["called_at"])
                called = t("{confidence} on {day}", confidence=sure, day=day)
                kit.link(called, f"/result/{verdict['run_id']}")
                ending = t("until {day}") if verdict["open"] else t("ended {day}")
                kit.text(ending.format(day=verdict["due"]), "gd-small gd-muted")
                if verdict["by_agent"]:
                    kit.badge(t("Asked for by an agent"))
            else:
                kit.text(t("No verdict to test."), "gd-muted")
            if not (verdict and verdict["open"]):
                kit.link(t("Analyse"), f"/research?{urlencode({'q': company['symbol']})}")
        if verdict:
            with kit.row("gd-tight"):
                for trigger in verdict["triggers"]:
                    _trigger(trigger, verdict["open"])


def _trigger(trigger: Data, is_open: bool) -> None:
    words, classes = trigger["text"], "" if is_open else "gd-muted"
    if trigger["fired_on"]:
        words, classes = f"{words} · {t('Met {day}', day=trigger['fired_on'])}", "gd-warn"
    elif untested := len(trigger["untested_days"]):
        words = f"{words} · {t('Untested days: {n}', n=untested)}"
    kit.text(words, f"gd-watchlist-trigger {classes}")


def _read_checks() -> list[Data]:
    runs, _ = kit.current_app().runs.search(kinds=["watch"], limit=_CHECKS_SHOWN)
    return [asdict(run) for run in runs]


def _checks(runs: list[Data]) -> None:
    if not runs:
        return
    with kit.card(t("Recent checks"), flush=True), kit.box("gd-list"):
        for run in runs:
            with kit.row("gd-between"):
                kit.link(f.local_time(run["created_at"]), kit.run_path(run))
                if run["status"] != "completed" or "quiet" not in run["summary"]:
                    kit.status_badge(run["status"].replace("completed", "skipped"))
                elif run["summary"]["quiet"]:
                    kit.badge(t("Quiet"))
                else:
                    kit.badge(t("Worth a look"), "info")
