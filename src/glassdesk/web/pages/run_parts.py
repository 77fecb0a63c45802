"""What the pages about runs share: their labels, and exporting them."""

from functools import partial
from typing import Any

from nicegui import ui

from glassdesk.agents.choice import RULES
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.wiring.history import exported

t = kit.Phrases("run_parts")
Data = dict[str, Any]
TEAM_NAMES = {
    "analysts": t.later("Analysts"),
    "researchers": t.later("Bull and bear"),
    "managers": t.later("Plans"),
    "risk": t.later("Risk"),
}
_FORMAT_NAMES = {"pdf": "PDF", "docx": "Word", "html": "HTML", "md": "Markdown", "json": "JSON"}
_FORMATS = {"analysis": tuple(_FORMAT_NAMES), "contest": ("html", "json")}


def team_name(team: str) -> str:
    return t(TEAM_NAMES[team])


def located(typed: str) -> Data:
    """Enough of a run for `kit.run_path`."""
    run = kit.current_app().runs.get(typed)
    return {"run_id": run.run_id, "kind": run.kind, "status": run.status, "title": run.title}


def at_work(what: str) -> None:
    with kit.box("gd-run-working", role="status"):
        kit.icon("autorenew").classes("gd-info gd-run-spinning")
        kit.text(what, "gd-grow")


def labels(run: Data) -> None:
    """What a reader must know to weigh a verdict."""
    if run.get("played_by_one_model"):
        why = t("An MCP client's own model played every role, so the debate is with itself.")
        _label(t("Played by one model"), why, "warn")
    if run.get("model") == RULES:
        _label(t("Rule-based"), t("Written by fixed rules, not by a language model."), "neutral")
    if run.get("hindsight"):
        _label(t("Hindsight"), hindsight_caution(), "neutral")


def verdict_badge(action: str | None, decision_status: str | None) -> ui.element:
    if action:
        return kit.action_badge(action)
    if decision_status == "failed":
        return kit.badge(t("Failed to decide"), "bad")
    return kit.badge(t("No verdict"), "warn")


def outcome(run: Data) -> None:
    """Of a row of `wiring.history.listing`."""
    if run["kind"] != "analysis" or run["status"] != "completed":
        kit.status_badge(run["status"])
        return
    verdict_badge(run.get("action"), run.get("call", {}).get("status"))
    if run.get("samples"):
        kit.text(run["samples"], "gd-small gd-muted gd-history-samples")


def started(run: Data) -> ui.element:
    return kit.text(f.local_time(run["created_at"]), "gd-muted")


def hindsight_caution() -> str:
    return t(
        "With a pinned date the desk sees no later data, but a model may remember what came next."
    )


def model_field(default: str) -> ui.input:
    field = ui.input(t("Model"), placeholder=default, autocomplete=[RULES])
    field.props.update({"stack-label": True, "maxlength": 200})
    return field


def date_field() -> ui.input:
    field = ui.input(t("As of (empty: now)"))
    field.props.update({"type": "date", "stack-label": True, "max": "9999-12-31"})
    return field


async def download(run_id: str, format_name: str) -> None:
    def document() -> tuple[bytes, str, str]:
        from glassdesk.reports.export import MEDIA_TYPES

        app = kit.current_app()
        file = exported(app, app.runs.get(run_id), format_name)
        return file.content, file.file_name, MEDIA_TYPES[file.format_name]

    ui.download.content(*await kit.off_loop(document))


def export_menu(run: Data, *, icon_only: bool = False) -> None:
    page = ui.context.client.content

    async def save(format_name: str) -> None:
        opener.props["loading"] = True
        try:
            with page:
                await download(run["run_id"], format_name)
        finally:
            if not opener.is_deleted:
                opener.props["loading"] = False

    opener = kit.button(
        t("Export"),
        kind="quiet" if icon_only else "secondary",
        icon="file_download",
        icon_only=icon_only,
    )
    opener.props["aria-haspopup"] = "menu"
    with opener, ui.menu().props("role=menu"):
        for name in _FORMATS.get(run["kind"], ("json",)):
            ui.menu_item(_FORMAT_NAMES[name], partial(save, name)).props("role=menuitem dense")


def _label(name: str, why: str, tone: kit.Tone) -> None:
    kit.badge(name, tone).props["title"] = why
