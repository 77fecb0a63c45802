"""The form that starts a contest."""

from typing import TYPE_CHECKING

from nicegui import ui

from glassdesk.core.errors import GlassdeskError
from glassdesk.web import kit
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data

if TYPE_CHECKING:
    from glassdesk.arena.form import ContestForm

t = kit.Phrases("arena")
_MOST_MODELS, _LONGEST_SYMBOLS = 12, 20_000
_BASELINES = {
    "index": t.later("Index"),
    "equal_weight": t.later("Equal weight"),
    "momentum": t.later("Momentum"),
    "cash": t.later("Cash"),
}
_GUARDS = {
    "off": t.later("Market rules only"),
    "conservative": t.later("Conservative"),
    "default": t.later("Default"),
    "aggressive": t.later("Aggressive"),
}


def read_defaults() -> Data:
    from glassdesk.agents.choice import RULES
    from glassdesk.arena.form import usual_days

    app = kit.current_app()
    view, model = app.view(), app.settings.text("MODEL_NAME") or ""
    first, last = usual_days(view)
    named = "" if model.lower() == RULES else model
    return {"first": first, "last": last, "model": named, "fictional": view.fictional}


class ContestFields:
    def __init__(self, defaults: Data) -> None:
        self._players: list[tuple[ui.input, ui.select, ui.input]] = []
        self._starter = kit.Starter()
        with kit.box("gd-score-fields"):
            self._first = parts.day_field(t("First day"), defaults["first"])
            self._last = parts.day_field(t("Last day"), defaults["last"])
            self._market, self._timeframe = parts.market_field(), parts.timeframe_field()
        with kit.stack("gd-tight"):
            self._symbols = ui.input(t("Symbols")).props(f"maxlength={_LONGEST_SYMBOLS}")
            usual = (
                t("Leave it empty for all the fictional companies.")
                if defaults["fictional"]
                else t("Leave it empty for the NASDAQ-100, or another market's stored symbols.")
            )
            kit.text(usual, "gd-small gd-muted")
        self._contestants(defaults["model"])
        with kit.stack("gd-tight").props("role=group") as group:
            group.props["aria-label"] = kit.text(t("Baselines"), "gd-label").text
            with kit.box("gd-score-fields"):
                self._baselines = {k: ui.checkbox(t(v), value=True) for k, v in _BASELINES.items()}
        self._terms()
        self._problem = kit.stack("gd-region")
        kit.button(t("Start the contest"), self._start, kind="primary").classes("gd-full")

    def _contestants(self, model: str) -> None:
        kit.text(t("Contestants"), "gd-label gd-arena-legend")
        self._list = kit.stack("gd-region")
        with kit.row("gd-between"):
            self._rules = ui.checkbox(t("Rule-based desk"), value=True)
            self._more = kit.button(t("Add a model"), self._add, kind="quiet", icon="add")
        self._add(model, focus=False)

    def _add(self, model: str = "", *, focus: bool = True) -> None:
        def remove() -> None:
            self._players.remove(fields)
            whole.delete()
            self._more.enable()

        ways = {"trader": t("One trader"), "desk": t("Research desk")}
        with self._list, kit.box("gd-score-fields gd-arena-player") as whole:
            with kit.row("gd-score-wide"):
                name = ui.input(t("Model"), value=model, placeholder="openai:gpt-5")
                name.classes("gd-grow").props("stack-label maxlength=200")
                name.props["autofocus"] = focus
                kit.button(t("Remove"), remove, kind="quiet", icon="close", icon_only=True)
            way = ui.select(ways, label=t("Plays as"), value="trader")
            cutoff = ui.input(t("Training cutoff"), placeholder="YYYY-MM")
            cutoff.props("stack-label maxlength=10")
        self._players.append(fields := (name, way, cutoff))
        self._more.set_enabled(len(self._players) < _MOST_MODELS)

    def _terms(self) -> None:
        costs = {"standard": t("Standard"), "none": t("No costs")}
        guards = {code: t(name) for code, name in _GUARDS.items()}
        with kit.box("gd-score-fields"):
            self._cash = ui.number(t("Opening cash"), value=10_000, min=1)
            self._repeats = ui.number(t("Repeats"), value=1, min=1, max=100, precision=0)
            self._costs = ui.select(costs, label=t("Trading costs"), value="standard")
            self._cap = ui.number(t("Cap in USD"), value=5, min=0)
            self._guard = ui.select(guards, label=t("Risk limits"), value="off")
            self._guard.classes("gd-score-wide")
        cap = t("The cap is on all model calls. Clear it for a model whose price is unknown.")
        kit.text(cap, "gd-small gd-muted")

    def _filled_in(self) -> "ContestForm":
        from glassdesk.arena.form import ContestForm, Player

        return ContestForm(
            self._first.value or "",
            self._last.value or "",
            [Player(m.value, way.value == "desk", c.value) for m, way, c in self._players],
            with_rules=bool(self._rules.value),
            market=self._market.value,
            timeframe=self._timeframe.value,
            symbols=self._symbols.value,
            baselines=[name for name, box in self._baselines.items() if box.value],
            repeats=self._repeats.value,
            initial_cash=self._cash.value,
            costs=self._costs.value,
            guard=self._guard.value,
            max_cost=self._cap.value,
        )

    async def _start(self) -> None:
        app, form = kit.current_app(), self._filled_in()
        self._problem.clear()
        try:
            run_id = await self._starter.run_for(
                form, lambda: app.start_contest(*form.config(app.home))
            )
        except GlassdeskError as error:
            self._refuse(error)
        else:
            ui.navigate.to(f"/arena/{run_id}")

    def _refuse(self, error: GlassdeskError) -> None:
        from glassdesk.arena.form import fault_of

        key, problem = fault_of(error)
        labels = {
            "date_range": t("Days"),
            "symbols": t("Symbols"),
            "models": t("Contestants"),
            "repeats": t("Repeats"),
            "initial_cash": t("Opening cash"),
            "max_cost": t("Cap in USD"),
        }
        if key in labels:
            problem = t("{field}: {problem}", field=labels[key], problem=problem)
        with self._problem:
            kit.error_state(GlassdeskError(problem, code=error.code))
