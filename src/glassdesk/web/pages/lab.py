"""Lab: edit a strategy, and run it on real prices or on invented ones."""

import asyncio
from collections.abc import Callable
from functools import partial

from nicegui import app as nicegui_app
from nicegui import ui

from glassdesk.core.errors import GlassdeskError
from glassdesk.lab.starters import STARTERS
from glassdesk.web import kit
from glassdesk.web.pages import lab_results as results
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data

t = kit.Phrases("lab")
_EXAMPLES = {
    "average": t.later("Moving average"),
    "dip": t.later("RSI dip"),
    "channel": t.later("Channel breakout"),
    "volatility": t.later("Volatility sizing"),
}
_DRAFT = "lab_draft"
_ONE_AT_A_TIME = asyncio.Lock()  # runs share the interpreter with the server


@kit.page("/lab")
async def lab() -> None:
    kit.heading(t("Lab"), t("Try a strategy in a sandbox, on real prices or on invented ones."))
    _Lab(await kit.fetch(lambda: kit.current_app().view().fictional))


class _Editor:
    """Its text outlasts a reload of the tab."""

    def __init__(self, run: Callable[[], object]) -> None:
        with kit.box("gd-lab-editor", role="group", aria_label=t("Strategy code")):
            first = next(iter(STARTERS.values()))
            self._code = ui.codemirror(
                first, language="Python", theme="githubLight", keymap={"Mod-Enter": run}
            )
        self._fault = kit.stack("gd-region")
        self._code.on_value_change(self._edited)
        ui.context.client.on_connect(self._restore)

    @property
    def source(self) -> str:
        return str(self._code.value)

    def write(self, source: str) -> None:
        self._code.value = source

    async def load_example(self, name: str) -> None:
        lost = t("The example takes the place of what you wrote.")
        untouched = self.source in STARTERS.values()
        if untouched or await kit.confirm(t("Replace your code?"), lost, t("Replace")):
            self.write(STARTERS[name])

    def show_fault(self, error: GlassdeskError) -> None:
        with self._fault.clear():
            kit.error_state(error)
        if (line := error.data.get("line")) and line <= self.source.count("\n") + 1:
            self._code.decorations = [{"kind": "line", "line": line, "class": "gd-lab-fault"}]
            self._code.reveal_line(line)

    def clear_fault(self) -> None:
        self._fault.clear()
        self._code.decorations = []

    def _edited(self) -> None:
        if self._code.client.has_socket_connection:
            nicegui_app.storage.tab[_DRAFT] = self.source

    def _restore(self) -> None:
        self.write(nicegui_app.storage.tab.get(_DRAFT, self.source))


class _Lab:
    def __init__(self, fictional: bool) -> None:
        with kit.grid("main-side").classes("gd-level"):
            with kit.card(t("Strategy"), t("Python, called after each close")) as beside:
                self._editor = _Editor(self._run)
                with beside:
                    self._editor_buttons()
                _reference()
            with kit.card():
                with ui.tabs().props("align=justify") as self._tabs:
                    ui.tab("backtest", t("Backtest"))
                    ui.tab("stress", t("Stress test"))
                self._tabs.value = "backtest"
                with kit.stack().bind_visibility_from(self._tabs, "value", value="backtest"):
                    self._backtest_fields("QUILLON" if fictional else "AAPL")
                with kit.stack().bind_visibility_from(self._tabs, "value", value="stress"):
                    self._stress_fields()
        self._outputs = {name: kit.stack("gd-lab-output") for name in ("backtest", "stress")}
        for name, output in self._outputs.items():
            output.bind_visibility_from(self._tabs, "value", value=name)
            self._invite(name)
        self._busy = False

    def _editor_buttons(self) -> None:
        def save() -> None:
            ui.download.content(self._editor.source, "strategy.py", "text/x-python")

        with kit.button(t("Examples"), icon="menu_book"), ui.menu():
            for name, title in _EXAMPLES.items():
                ui.menu_item(t(title), partial(self._editor.load_example, name))
        kit.button(t("Save as a file"), save, icon="download", icon_only=True)

    def _backtest_fields(self, example: str) -> None:
        with kit.box("gd-score-fields"):
            self._company = ui.input(t("Company or symbol"), value=example).props("maxlength=200")
            kit.on_enter(self._company.classes("gd-score-wide"), self._run)
            self._start, self._end = parts.day_field(t("From")), parts.day_field(t("To"))
            self._timeframe = parts.timeframe_field()
            self._capital = ui.number(t("Capital"), value=10_000, min=1)
        self._costs = ui.checkbox(t("With costs and dividends"), value=True)
        kit.text(t("Without dates it takes the last 500 bars."), "gd-small gd-muted")
        kit.button(t("Run the backtest"), self._run, kind="primary", icon="play_arrow")

    def _stress_fields(self) -> None:
        whole = partial(ui.number, precision=0)
        share = partial(ui.number, min=0, max=100, suffix="%")
        with kit.box("gd-score-fields"):
            self._counts = {
                "scenarios": whole(t("Scenarios"), value=200, min=1, max=5000),
                "length": whole(t("Bars in each"), value=500, min=20, max=10_000),
                "master_seed": whole(t("Seed"), value=0, min=0),
            }
            self._shares = {
                "base_vol": share(t("Volatility per bar"), value=1, max=10),
                "black_swan_prob": share(t("Chance of a crash"), value=2),
                "parabolic_prob": share(t("Chance of a bubble"), value=2),
            }
        self._recommend = ui.checkbox(t("Look for better PARAMS"), value=True)
        kit.text(t("The chances are for each spell of 20 to 80 bars."), "gd-small gd-muted")
        kit.button(t("Run the stress test"), self._run, kind="primary", icon="play_arrow")

    def _invite(self, name: str) -> None:
        with self._outputs[name].clear(), kit.card():
            if name == "backtest":
                hint = t("Run one to see the trades on the chart, beside buy-and-hold.")
                kit.empty(t("No backtest yet"), hint, "candlestick_chart")
            else:
                hint = t("Run one to see how the strategy fares in trends, crashes and bubbles.")
                kit.empty(t("No stress test yet"), hint, "ssid_chart")

    def _backtest(self, source: str) -> Data:
        from glassdesk.tools.lab_runs import drawn_backtest

        return drawn_backtest(
            kit.current_app().view(),
            source,
            self._company.value,
            timeframe=self._timeframe.value,
            start=self._start.value,
            end=self._end.value,
            capital=self._capital.value or 0,
            with_costs=bool(self._costs.value),
        )

    def _stress(self, source: str) -> Data:
        from glassdesk.tools.lab_runs import drawn_stress_test

        counts = {name: int(field.value or 0) for name, field in self._counts.items()}
        shares = {name: (field.value or 0) / 100 for name, field in self._shares.items()}
        return drawn_stress_test(source, counts | shares | {"recommend": self._recommend.value})

    async def _run(self) -> None:
        if self._busy:
            return
        name, source = str(self._tabs.value), self._editor.source
        output, work = self._outputs[name], self._backtest if name == "backtest" else self._stress
        self._busy = True
        self._editor.clear_fault()
        with output.clear():
            kit.box("gd-skeleton", role="progressbar", aria_label=t("Running"))
        try:
            async with _ONE_AT_A_TIME:
                answer = await kit.fetch(partial(work, source))
        except GlassdeskError as error:
            self._refuse(name, error)
            return
        finally:
            self._busy = False
        with output.clear():
            if name == "backtest":
                results.backtest(answer)
            else:
                results.stress_test(answer, partial(self._apply, source, answer["improved_source"]))

    def _refuse(self, name: str, error: GlassdeskError) -> None:
        if "line" in error.data:
            self._invite(name)
            self._editor.show_fault(error)
        else:
            with self._outputs[name].clear():
                kit.error_state(error)

    def _apply(self, tested: str, improved: str) -> None:
        if self._editor.source in (tested, improved):
            self._editor.write(improved)
            kit.toast(t("PARAMS now has the recommended values."))
        else:
            kit.toast(t("The code has changed since this test. Run it again first."), "warn")


def _reference() -> None:
    lines = [
        t("Define on_bar(bar, state) or on_candle(close, rsi, state)."),
        t("Return 'buy', 'sell' or 'hold'. on_bar may also return a weight from 0 to 1, or None."),
        t("A bar has open, high, low, close, volume, date, index and each name in INDICATORS."),
        t(
            "Indicators: sma, ema, stddev, volume_sma, rsi, atr, adx, roc, bb_upper, bb_lower, "
            "macd, macd_signal, prior_high, prior_low."
        ),
        t("There are no files, no network and no NumPy. print works."),
        t("Ctrl+Enter runs it. Esc and then Tab leaves the editor."),
    ]
    with parts.folded(t("How to write one")):
        parts.notes(lines)
