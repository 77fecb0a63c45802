"""A run that has no page of its own: a brief's figures, or any other kind's document."""

import json
from functools import partial

from fastapi.responses import RedirectResponse

from glassdesk.store.runs import UNDER_WAY
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import run_parts as parts
from glassdesk.web.pages.run_parts import Data

t = kit.Phrases("history")
_LONGEST_DOCUMENT = 100_000
_QUADRANTS = {
    "strengths": t.later("Strengths"),
    "weaknesses": t.later("Weaknesses"),
    "opportunities": t.later("Opportunities"),
    "threats": t.later("Threats"),
}


@kit.page("/history/{run_id}")
async def other_run(run_id: str) -> RedirectResponse | None:
    def draw(document: Data) -> None:
        if document["status"] not in UNDER_WAY:
            region.stop()
        with kit.heading(run["title"], f"{kit.kind_name(run['kind'])} · {run_id}"):
            kit.status_badge(document["status"])
            parts.export_menu(run)
        if error := document.get("error"):
            kit.notice(error["message"], "bad")
        if run["kind"] == "brief":
            _brief(document)
        else:
            whole = json.dumps(document, indent=2, ensure_ascii=False)
            kit.text(whole[:_LONGEST_DOCUMENT], "gd-code", "pre")

    run = await kit.fetch(lambda: parts.located(run_id))
    if (path := kit.run_path(run)) != f"/history/{run_id}":
        return RedirectResponse(path)
    region = kit.Region(partial(kit.current_app().read_run, run_id), draw, every=2)
    return None


def _brief(brief: Data) -> None:
    for warning in brief["warnings"]:
        kit.notice(warning, "warn")
    with kit.grid("2").classes("gd-level"):
        for name, title in _QUADRANTS.items():
            with kit.card(t(title), flush=True), kit.box("gd-list"):
                for point in brief["swot"][name]:
                    kit.text(point["text"])
                if not brief["swot"][name]:
                    kit.text(t("The rules found none."), "gd-muted")
    facts = [
        fact | {"name": f"{basket}.{name}"}
        for basket, metrics in brief["metrics"].items()
        for name, fact in metrics.items()
        if not isinstance(fact["value"], list | dict)
    ]
    columns = [
        kit.Column(t("Figure"), lambda fact: fact["name"], wrap=True),
        kit.Column(t("Value"), lambda fact: f.figure(fact["value"], fact["unit"]), numeric=True),
        kit.Column(t("Period"), lambda fact: f.day(fact.get("period_end")), phone=False),
        kit.Column(t("Known"), lambda fact: f.day(fact.get("known_at")), phone=False),
        kit.Column(t("Source"), lambda fact: fact.get("source") or fact.get("reason"), wrap=True),
    ]
    with kit.card(t("Figures"), t("as of {day}", day=f.day(brief["as_of"])), flush=True):
        kit.table(columns, facts)
