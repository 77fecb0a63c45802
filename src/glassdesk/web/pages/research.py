"""Research: who speaks, for how long, and what that will cost."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from nicegui import ui

from glassdesk.core.errors import GlassdeskError
from glassdesk.research import roster
from glassdesk.research.request import MAX_QUERY_LENGTH, MAX_ROUNDS, MAX_SAMPLES, Options
from glassdesk.store.runs import UNDER_WAY
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import run_parts as parts
from glassdesk.web.pages.run_parts import Data

t = kit.Phrases("research")
_ANY_COMPANY = "?"  # a preview does not look the company up
_TO_THE_REFUSAL = (
    "setTimeout(() => "
    "document.querySelector('.gd-notice.gd-bad')?.scrollIntoView({block: 'center'}), 50)"
)
_HORIZONS = {
    "": t.later("Automatic"),
    "2 weeks": t.later("2 weeks"),
    "1 month": t.later("1 month"),
    "3 months": t.later("3 months"),
    "6 months": t.later("6 months"),
    "1 year": t.later("1 year"),
    "2 years": t.later("2 years"),
    "5 years": t.later("5 years"),
}
_LANGUAGES = {
    "en": "English",
    "zh": "中文",
    "de": "Deutsch",
    "es": "Español",
    "fr": "Français",
    "it": "Italiano",
    "ja": "日本語",
    "ko": "한국어",
    "pt": "Português",
    "ru": "Русский",
}


@kit.page("/research")
async def research(q: str = "") -> None:
    defaults = await kit.fetch(partial(_read_defaults, kit.language()))
    kit.heading(t("Research"), t("Analysts report, two sides debate, and a risk manager decides."))
    _Form(q[:MAX_QUERY_LENGTH], defaults)


def _read_defaults(lang: str) -> Data:
    app = kit.current_app()
    request = app.analysis_request(_ANY_COMPANY, Options())
    titles = {name: roster.role(name).title_in(lang) for name in roster.ROLE_NAMES}
    return request.model_dump() | {"titles": titles, "fictional": app.view().fictional}


class _Form:
    def __init__(self, query: str, defaults: Data) -> None:
        self._roles: dict[str, ui.checkbox] = {}
        self._starter = kit.Starter()
        with kit.grid("main-side"):
            with kit.stack():
                self._subject(query, defaults)
                self._team(defaults["titles"])
                self._debates(defaults)
            with kit.stack("gd-research-side"):
                with kit.card(t("Before you start")):
                    self._preview = kit.Region(self._read_preview, _preview)
                    start = kit.button(t("Start the analysis"), self._start, kind="primary")
                    start.classes("gd-full")
                kit.Region(_read_under_way, _under_way, every=3)
        kit.on_enter(self._query, self._start)
        watched = (self._model, self._date, self._rounds, self._risk_rounds, self._samples)
        for field in (*watched, *self._roles.values()):
            field.on_value_change(self._changed)
        self._count_roles()

    def _subject(self, query: str, defaults: Data) -> None:
        example = "Quillonix Robotics" if defaults["fictional"] else "Apple, NVDA, 0700.HK"
        hint = t("Such as {example}", example=example)
        with kit.card():
            self._query = ui.input(t("Company or question"), placeholder=hint, value=query)
            self._query.classes("gd-research-query").props("stack-label", remove="dense")
            self._query.props.update({"maxlength": MAX_QUERY_LENGTH, "autofocus": True})
            self._problem = kit.stack("gd-region gd-tight")
            with kit.box("gd-research-fields"):
                self._model = parts.model_field(defaults["model"]).props("debounce=300")
                self._date = parts.date_field()
                horizons = {value: t(name) for value, name in _HORIZONS.items()}
                self._horizon = ui.select(horizons, label=t("Horizon"), value="")
                self._lang = ui.select(
                    {"": t("Automatic")} | _LANGUAGES,
                    label=t("Report language"),
                    value="zh" if kit.language() == "zh" else "",
                )
            early = kit.button(t("Start with these settings"), self._start, kind="primary")
            early.classes("gd-full gd-phone-only")

    def _team(self, titles: dict[str, str]) -> None:
        with kit.card(t("Roles")) as beside:
            with beside:
                self._enabled = kit.text("", "gd-muted").props("role=status")
                self._all_or_none(roster.ROLE_NAMES, t("All roles"), t("No roles"))
            with kit.box("gd-research-teams"):
                for team, names in roster.TEAMS.items():
                    title = parts.team_name(team)
                    with kit.box(f"gd-research-{team}", role="group", aria_label=title):
                        with kit.row():
                            kit.text(title, "gd-label gd-grow")
                            self._all_or_none(names, t("All"), t("None"))
                        for name in names:
                            self._roles[name] = ui.checkbox(titles[name], value=True)

    def _all_or_none(self, names: Sequence[str], everyone: str, nobody: str) -> None:
        def tick(value: bool) -> None:
            for name in names:
                self._roles[name].value = value

        for label, value in ((everyone, True), (nobody, False)):
            kit.text(label, "gd-run-action", "button").on("click", partial(tick, value), [])

    def _debates(self, defaults: Data) -> None:
        rounds = list(range(MAX_ROUNDS + 1))
        why = t("Samples repeat the debates and the decision, to show whether the verdict holds.")
        with kit.card(t("Debates"), why):
            with kit.box("gd-research-fields"):
                self._rounds = ui.select(
                    rounds, label=t("Bull and bear rounds"), value=defaults["debate_rounds"]
                )
                self._risk_rounds = ui.select(
                    rounds, label=t("Risk rounds"), value=defaults["risk_rounds"]
                )
                self._samples = ui.select([*range(1, MAX_SAMPLES + 1)], label=t("Samples"), value=1)
                self._cap = ui.number(t("Cost limit (USD)"), placeholder=t("No limit"), min=0)
                self._cap.props("stack-label step=any")
            self._fast = ui.checkbox(t("Faster: a round's speakers do not hear each other"))

    def _ticked(self) -> list[str]:
        return [name for name, box in self._roles.items() if box.value]

    def _options(self) -> Options:
        return Options(
            as_of=self._date.value or None,
            model=(self._model.value or "").strip() or None,
            agents=self._ticked(),
            debate_rounds=self._rounds.value,
            risk_rounds=self._risk_rounds.value,
            fast=bool(self._fast.value),
            horizon=self._horizon.value or None,
            lang=self._lang.value or None,
            max_cost=self._cap.value,
            samples=self._samples.value,
        )

    def _count_roles(self) -> None:
        self._enabled.text = t("{n}/{all} enabled", n=len(self._ticked()), all=len(self._roles))

    async def _changed(self) -> None:
        self._count_roles()
        self._problem.clear()
        await self._preview.refresh()

    def _read_preview(self) -> Data | None:
        from glassdesk.research.preview import preview

        app, options = kit.current_app(), self._options()
        if not options.agents:
            return None
        try:
            return preview(app.analysis_request(_ANY_COMPANY, options), app.research.choose_model)
        except GlassdeskError as error:  # trying again would not help: the form must change
            return {"problem": error.message}

    async def _start(self) -> None:
        query, options = (self._query.value or "").strip(), self._options()
        self._problem.clear()
        if not query:
            self._refuse(t("Name a company first."))
            self._query.run_method("focus")
        elif not options.agents:
            self._refuse(t("Tick at least one role."))
        else:
            start = partial(kit.current_app().start_analysis, query, options)
            try:
                run_id = await self._starter.run_for((query, options), start)
            except GlassdeskError as error:
                self._refuse(error.message, error.data.get("candidates", ()))
            else:
                ui.navigate.to(f"/research/{run_id}")

    def _refuse(self, why: str, candidates: Sequence[Any] = ()) -> None:
        def choose(symbol: str) -> None:
            self._query.value = symbol
            self._problem.clear()

        with self._problem:
            kit.notice(why, "bad")
            with kit.row():
                for candidate in candidates:
                    kit.button(candidate["symbol"], partial(choose, candidate["symbol"]))
            ui.run_javascript(_TO_THE_REFUSAL)


def _preview(found: Data | None) -> None:
    if found is None or "problem" in found:
        kit.notice(
            found["problem"] if found else t("Nobody speaks until a role is ticked."), "warn"
        )
        return
    lines = {
        t("Analysts' reports"): found["reports"],
        t("Bull and bear speeches"): found["debate_speeches"],
        t("Risk speeches"): found["risk_speeches"],
        t("Turns in all"): found["turns"],
        t("Model calls, at least"): found["model_calls"],
        t("Model"): ", ".join(found["models"]),
    }
    cost, basis = _cost(found)
    with kit.box("gd-run-lines"):
        for label, value in (lines | {t("Cost"): cost}).items():
            with kit.box(role="group", aria_label=label):
                kit.text(label, "gd-muted")
                kit.text(str(value), "gd-strong")
    kit.text(basis, "gd-small gd-muted", "p")
    if found["hindsight"] and found["model_calls"]:
        kit.text(parts.hindsight_caution(), "gd-small gd-muted", "p")
    if not found["decides"]:
        kit.notice(t("Without the risk manager there is no verdict."), "warn")
    for note in found["notes"]:
        kit.notice(note)


def _cost(found: Data) -> tuple[str, str]:
    if not found["model_calls"]:
        return t("Free"), t("Fixed rules play every role. Name a model for a real debate.")
    if found["cost_usd"] is None:
        return t("Unknown"), t("Set MODEL_INPUT_PRICE and MODEL_OUTPUT_PRICE for an estimate.")
    least, most = found["cost_usd"]
    if not most:
        return t("Free"), t("This model charges nothing.")
    span = f"{f.money(least)} – {f.money(most)}"
    return span, t("A rough estimate. Tool calls and a model's thinking can cost more.")


def _read_under_way() -> list[Data]:
    runs, _ = kit.current_app().runs.search(kinds=["analysis"], statuses=UNDER_WAY, limit=6)
    return [{"run_id": run.run_id, "title": run.title, "status": run.status} for run in runs]


def _under_way(runs: list[Data]) -> None:
    if not runs:
        return
    with kit.card(t("Under way"), flush=True), kit.box("gd-list"):
        for run in runs:
            with kit.row():
                kit.link(run["title"], f"/research/{run['run_id']}", "gd-link gd-grow gd-clip")
                kit.status_badge(run["status"])
