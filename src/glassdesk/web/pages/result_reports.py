"""The lower half of a result: the samples, and each team's reports, the evidence and the notes."""

from functools import partial

from nicegui import ui

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import figure_parts as figures
from glassdesk.web.pages import run_parts as parts
from glassdesk.web.pages.run_parts import Data
from glassdesk.wiring import following

t = kit.Phrases("result")
_EVIDENCE, _NOTES = "evidence", "notes"


class Reports:
    """Only the open tab is drawn."""

    def __init__(self, run: Data) -> None:
        self._run, self._notes = run, run["notes"]
        self._samples = kit.stack("gd-region")
        self._whole = kit.stack()
        self._show(run, run["samples"] and run["samples"]["shown"])

    def _show(self, said: Data, sample: int | None, tab: str | None = None) -> None:
        def fill() -> None:
            with panel.clear():
                panel.props["aria-label"] = names[tabs.value]
                self._tab(tabs.value, said)

        if sample:
            with self._samples.clear():
                self._sample_table(sample)
        names = self._tab_names(said["turns"])
        with self._whole.clear():
            with ui.tabs() as tabs:
                tabs.classes("gd-result-tabs").props("outside-arrows mobile-arrows")
                for name, label in names.items():
                    ui.tab(name, label)
            panel = figures.sourced(said["evidence"]).props("role=tabpanel")
        tabs.set_value(tab if tab in names else next(iter(names)))
        tabs.on_value_change(fill)
        fill()

    def _tab_names(self, turns: list[Data]) -> dict[str, str]:
        names = {}
        for team in parts.TEAM_NAMES:
            if own := [turn for turn in turns if turn["team"] == team]:
                unverified = sum(turn["unverified"] for turn in own)
                names[team] = parts.team_name(team) + (f" ⚠ {unverified}" if unverified else "")
        return names | {_EVIDENCE: t("Evidence")} | ({_NOTES: t("Notes")} if self._notes else {})

    def _tab(self, name: str, said: Data) -> None:
        if name == _EVIDENCE:
            _evidence(list(said["evidence"].values()))
        elif name == _NOTES:
            with kit.card(flush=True), kit.box("gd-list gd-result-notes"):
                for note in self._notes:
                    kit.text(kit.for_a_page(note))
        else:
            with kit.stack(f"gd-result-{name}"):
                figures.conversation([turn for turn in said["turns"] if turn["team"] == name])

    def _sample_table(self, shown: int) -> None:
        def debate(each: Data) -> ui.element:
            if each["sample"] == shown:
                return kit.text(t("Shown below"), "gd-muted")
            read = partial(self._read_sample, each["sample"])
            return kit.text(t("Read it"), "gd-run-action", "button").on("click", read, [])

        samples = self._run["samples"]
        rule = t("A verdict needs {n} of {all}.", n=samples["needed"], all=samples["count"])
        columns = [
            kit.Column(t("Sample"), lambda each: each["sample"]),
            kit.Column(t("Model"), lambda each: each["model"], phone=False),
            kit.Column(
                t("Verdict"), lambda each: parts.verdict_badge(each["action"], each["status"])
            ),
            kit.Column(t("Confidence"), lambda e: f.percent(e["confidence"], 0), numeric=True),
            kit.Column(t("Debate"), debate, numeric=True),
        ]
        with kit.card(t("Samples"), f"{samples['text']} · {rule}", flush=True):
            kit.table(columns, samples["each"])

    async def _read_sample(self, number: int) -> None:
        app, lang = kit.current_app(), kit.language()
        with self._whole:
            read = partial(following.discussion, app, self._run["run_id"], lang, number)
            if said := await kit.attempt(read):
                self._show(said, number, "researchers")


def _evidence(items: list[Data]) -> None:
    def value(item: Data) -> ui.element:
        if item["value"] is None:
            reason = kit.for_a_page(item["note"] or "")
            return kit.text(t("Missing: {reason}", reason=reason), "gd-muted")
        return kit.text(item["value"], "gd-two-lines")

    columns = [
        kit.Column(t("Id"), lambda item: figures.figure(item["id"], item["id"])),
        kit.Column(t("Item"), lambda item: item["label"], wrap=True),
        kit.Column(t("Value"), value, wrap=True),
        kit.Column(t("Period"), lambda item: f.day(item["period_end"]), phone=False),
        kit.Column(t("Known"), lambda item: f.day(item["known_at"]), phone=False),
        kit.Column(t("Source"), lambda i: next(iter(i["sources"]), None), phone=False, wrap=True),
    ]
    with kit.card(flush=True):
        if items:
            kit.table(columns, items)
        else:
            kit.empty(t("No evidence was gathered"))
