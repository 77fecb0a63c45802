"""Arena: the contests, and one contest from its queueing to its result."""

from dataclasses import asdict
from functools import partial

from nicegui import background_tasks, ui

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.kit.loading import poll
from glassdesk.web.pages import arena_board as board
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.arena_day import DayReader
from glassdesk.web.pages.arena_form import ContestFields, read_defaults
from glassdesk.web.pages.run_parts import download
from glassdesk.web.pages.score_parts import Data

t = kit.Phrases("arena")
_CONTESTS_SHOWN = 10
_SECONDS_BETWEEN_SCORES = 5  # scoring reads the whole journal


@kit.page("/arena")
async def arena() -> None:
    about = t("Models trade one market with the same cash and tools, and no human help.")
    with kit.heading(t("Arena"), about):
        kit.button(t("New contest"), path="#new-contest", icon="add").classes("gd-arena-jump")
    defaults = await kit.fetch(read_defaults)
    with kit.grid("main-side"):
        with kit.stack():
            with kit.card(t("Contests"), flush=True) as beside:
                with beside:
                    kit.link(t("History"), "/history")
                kit.Region(_read_contests, _contests, every=3)
            kit.Region(_read_latest, _latest)
        with kit.box(id="new-contest"), kit.card(t("New contest")):
            ContestFields(defaults)


def _read_contests() -> list[Data]:
    runs, _ = kit.current_app().runs.search(kinds=["contest"], limit=_CONTESTS_SHOWN)
    return [asdict(run) for run in runs]


def _contests(runs: list[Data]) -> None:
    if not runs:
        hint = t("Start one with the form. The rule-based desk needs no key and costs nothing.")
        kit.empty(t("No contests yet"), hint, "leaderboard")
        return

    def title(run: Data) -> None:
        kit.link(run["summary"].get("model") or run["title"], kit.run_path(run))
        if last := run["summary"].get("as_of"):
            kit.text(t("Played to {day}", day=f.day(last)), "gd-small gd-muted")

    kit.table(
        [
            kit.Column(t("Contestants"), title, wrap=True),
            kit.Column(t("Leader"), lambda run: run["summary"].get("leader"), phone=False),
            kit.Column(t("Status"), lambda run: kit.status_badge(run["status"])),
            parts.number_column(t("Started"), lambda r: f.local_time(r["created_at"]), phone=False),
        ],
        runs,
    )


def _read_latest() -> Data | None:
    app = kit.current_app()
    runs, _ = app.runs.search(kinds=["contest"], statuses=["completed"], limit=1)
    return app.arena.read(runs[0].run_id) if runs else None


def _latest(result: Data | None) -> None:
    if result and result["leaderboard"]:
        with kit.card(t("Latest result"), board.about(result)) as beside:
            with beside:
                kit.link(t("Open the contest"), f"/arena/{result['run_id']}")
            board.curves(result, 260)
            board.short_ranking(result)


@kit.page("/arena/{run_id}")
async def contest(run_id: str, who: str = "", day: str = "") -> None:
    run = await kit.off_loop(lambda: kit.current_app().arena.contest(run_id))
    _Contest(run.run_id, run.inputs, who, day)


class _Contest:
    def __init__(self, run_id: str, inputs: Data, who: str, day: str) -> None:
        self._run_id = run_id
        self._standing: Data = {}
        self._scored: Data = {}
        names = ", ".join(dict.fromkeys(each["name"] for each in inputs["entrants"]))
        with kit.heading(t("Contest"), names):
            back = kit.button(t("All contests"), path="/arena", kind="quiet", icon="arrow_back")
            back.classes("gd-wide-only")
            kit.button(t("Report"), partial(download, run_id, "html"), icon="download")
            kit.button(t("Replay file"), partial(download, run_id, "json"), icon="download")
            # Here they outlast each day's redraw, and so does the focus.
            self._cancelling = kit.button(t("Cancel"), self._cancel, icon="stop_circle")
            self._resuming = kit.button(t("Resume"), self._resume, kind="primary", icon="replay")
            self._cancelling.visible = self._resuming.visible = False
        self._state = kit.Region(self._read_state, self._draw_state, every=1.5)
        self._result = kit.Region(lambda: kit.current_app().arena.read(run_id), self._draw_result)
        self._days = DayReader(run_id, inputs["currency"], who, day)
        self._details = kit.stack("gd-region")
        poll(_SECONDS_BETWEEN_SCORES, self._score_again)

    def _read_state(self) -> Data:
        from glassdesk.arena.days import progress

        app = kit.current_app()
        state = progress(app.arena, self._run_id)
        queued = state["status"] == "queued"
        return state | {"place": app.jobs.place(self._run_id) if queued else None}

    def _draw_state(self, state: Data) -> None:
        status, played, days = state["status"], state["days_played"], state["days"]
        self._standing, self._scored = state, self._scored or state
        if status != self._scored["status"]:
            background_tasks.create(self._score_again(), name="score a contest")
        self._cancelling.visible = status in ("queued", "running")
        self._resuming.visible = status in ("stopped", "cancelled", "failed")
        if status == "completed":
            self._state.stop()
            return
        words = t("{played} of {days} trading days played", played=played, days=days)
        with kit.card():
            with kit.row():
                kit.status_badge(status)
                kit.text(parts.in_queue(state["place"]) if status == "queued" else words)
            kit.meter(words, played / (days or 1), "info" if status == "running" else "neutral")
            if _is_capped(state):
                cap = f.money(state["max_cost"])
                kit.notice(t("It reached its cap of {cap}. Resume to raise it.", cap=cap), "warn")
            elif status != "cancelled" and state["error"]:
                kit.notice(state["error"]["message"], "bad" if status == "failed" else "warn")

    async def _score_again(self) -> None:
        if self._scored != self._standing:
            self._scored = self._standing
            await self._result.refresh()
            await self._days.refresh()

    def _draw_result(self, result: Data) -> None:
        for warning in result["warnings"]:
            kit.notice(warning, "warn")
        if not result["leaderboard"]:
            hint = t("The leaderboard appears once the first period has closed.")
            with kit.card():
                kit.empty(t("Nothing is scored yet"), hint, "leaderboard")
            return
        board.summary(result)
        with kit.card(t("Leaderboard"), board.about(result), flush=True):
            board.ranking(result)
        with kit.card(t("Equity curves"), t("Return on the opening cash. Baselines are dashed.")):
            board.curves(result, 320)
        with self._details.clear():
            board.details(result)

    async def _cancel(self) -> None:
        done = t("Cancelled. What was played is kept, and you can resume.")
        await kit.attempt(lambda: kit.current_app().runs.cancel(self._run_id), done)
        await self._state.refresh()

    async def _resume(self) -> None:
        app, state, cap = kit.current_app(), self._standing, None
        capped = _is_capped(state)
        if capped and (cap := await _ask_for_cap(state["max_cost"])) is None:
            return

        def resume() -> None:
            if capped:
                app.arena.set_cap(self._run_id, cap)
            app.jobs.resume(self._run_id)

        await kit.attempt(resume)
        await self._state.refresh()


def _is_capped(state: Data) -> bool:
    from glassdesk.agents.turns import BudgetSpent

    return bool(state["error"] and state["error"]["code"] == BudgetSpent.code)


async def _ask_for_cap(reached: float) -> float | None:
    with kit.dialog(t("Raise the cap")) as dialog:
        kit.text(t("The new cap includes what has been spent."), "gd-muted", "p")
        cap = ui.number(t("Cap in USD"), value=2 * reached or 1, min=reached).props("autofocus")
        kit.on_enter(cap, lambda: dialog.submit(cap.value))
        with kit.row("gd-end"):
            kit.button(t("Cancel"), dialog.close)
            kit.button(t("Resume"), lambda: dialog.submit(cap.value), kind="primary")
    chosen: float | None = await dialog
    return chosen
