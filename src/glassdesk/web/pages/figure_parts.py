"""What the roles said, with figures that show their source when they are clicked."""

from collections.abc import Mapping
from datetime import datetime

from nicegui import events, ui

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages.run_parts import Data

t = kit.Phrases("figure_parts")
OWN, UNVERIFIED = "own", ""
_ON_A_FIGURE = """e => {
    const figure = e.target.closest('[data-evidence]');
    if (figure) emit(figure.dataset.evidence, figure.firstChild.textContent);
}"""
_SIDES = {
    "bull_researcher": ("gd-up", "trending_up"),
    "bear_researcher": ("gd-down gd-turn-right", "trending_down"),
    "aggressive_risk_analyst": ("gd-warn", "bolt"),
    "safe_risk_analyst": ("gd-info gd-turn-right", "shield"),
    "neutral_risk_analyst": ("gd-neutral gd-turn-middle", "balance"),
}


def sourced(evidence: Mapping[str, Data]) -> ui.element:
    """Enter it to draw figures. One listener answers for all of them."""

    def clicked(event: events.GenericEventArguments) -> None:
        evidence_id, written = map(str, event.args)
        _explain(evidence_id, written, evidence.get(evidence_id))

    return kit.stack("gd-sourced").on("click", clicked, js_handler=_ON_A_FIGURE)


def figure(written: str, evidence_id: str, classes: str = "") -> ui.element:
    kind = "unverified" if evidence_id == UNVERIFIED else "figure"
    made = kit.text(written, f"{kind} {classes}", "button")
    made.props.update({"type": "button", "data-evidence": evidence_id, "aria-haspopup": "dialog"})
    return made


def prose(html: str) -> None:
    """For the HTML of `reports.reading` alone, in which all outside text is escaped."""
    ui.html(kit.for_a_page(html), sanitize=False).classes("gd-prose")


def turn(said: Data, *, numbered: bool) -> None:
    """A debater's turn is a speech on its side of the table, and any other a report."""
    side, icon = _SIDES.get(said["role"], ("", ""))
    classes = f"gd-card gd-turn {side and 'gd-turn-speech'} {side}"
    with kit.box(classes, "article", aria_label=said["title"]):
        with kit.row():
            if icon:
                kit.icon(icon)
            kit.text(said["title"], tag="h3")
            if numbered and side:
                kit.text(t("Round {n}", n=said["round"]), "gd-small gd-muted")
            if said["status"] == "failed":
                kit.status_badge("failed")
            if said["unverified"]:
                kit.badge(t("{n} unverified", n=said["unverified"]), "warn")
        prose(said["html"])
        if said["tools"]:
            kit.text(t("Tools used: {names}", names=", ".join(said["tools"])), "gd-small gd-muted")


def conversation(turns: list[Data]) -> None:
    numbered = any(said["round"] > 1 for said in turns)
    for said in turns:
        turn(said, numbered=numbered)


def _explain(evidence_id: str, written: str, item: Data | None) -> None:
    with kit.dialog(t("Source of the figure"), "gd-source", titled=False) as dialog:
        with kit.row("gd-between"):
            if item:
                kit.badge(t("Evidence {id}", id=item["id"]), "good" if item["value"] else "warn")
            elif evidence_id == OWN:
                kit.badge(t("The desk's own choice"), "info")
            else:
                kit.badge(t("Unverified"), "warn")
            close = kit.button(t("Close"), dialog.close, kind="quiet", icon="close", icon_only=True)
            close.props("data-autofocus")
        if item:
            _item(item, written)
        else:
            kit.text(written, "gd-stat-value")
            kit.text(_why_no_source(evidence_id), "gd-muted", "p")


def _why_no_source(evidence_id: str) -> str:
    if evidence_id == OWN:
        return t("The risk manager chose this number. It is a judgement, so it has no source.")
    return t(
        "No evidence of this run holds this number. It may be invented, or it may be the role's "
        "own arithmetic. Check it before you rely on it."
    )


def _item(item: Data, written: str) -> None:
    value = item["value"] or t("Missing")
    with kit.box():
        kit.text(item["label"], tag="h2")
        kit.text(
            value, "gd-source-text" if len(value) > len("$1,000,000.00 HKD") else "gd-stat-value"
        )
        if written not in (value, item["id"]):
            kit.text(t("Written as {figure}", figure=written), "gd-small gd-muted")
    kit.facts(
        (t("Period ending"), f.day(item["period_end"])),
        (t("Known since"), _exchange_time(item["known_at"])),
        (t("Source"), "\n".join(item["sources"]) or f.MISSING),
    )
    if item["note"]:
        kit.text(kit.for_a_page(item["note"]), "gd-small gd-muted", "p")
    kit.text(item["name"], "gd-mono gd-muted")


def _exchange_time(moment: str | None) -> str:
    return f"{datetime.fromisoformat(moment):%Y-%m-%d %H:%M %Z}" if moment else f.MISSING
