"""One question and its answer, with the route that it took and its charts."""

from base64 import b64encode
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import PurePath

from nicegui import ui

from glassdesk.core.errors import NotFound
from glassdesk.reports.attachments import read_attachment
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import run_parts as parts
from glassdesk.web.pages.run_parts import Data

t = kit.Phrases("ask")
_ABOUT_THE_WORDING = ("not_understood", "unknown_symbol", "ambiguous_symbol")


def question(text: str) -> None:
    kit.text(text, "gd-ask-question gd-pre")


def draw(turn: Data, working: str | None, retry: Callable[[], Awaitable[None]] | None) -> None:
    question(turn["question"])
    with kit.box("gd-card gd-ask-answer", "article", aria_label=t("Answer")):
        if turn["steps"]:
            _route(turn["steps"])
        if turn["answer"] is not None:
            _answer(turn)
        elif turn["status"] == "running":
            parts.at_work(t("At work: {role}", role=working) if working else t("Working…"))
        else:
            error = turn["error"] or {}
            must_be_reworded = error.get("code") in _ABOUT_THE_WORDING
            is_a_fault = turn["status"] == "failed" and not must_be_reworded
            why = error.get("message") or t("This question was interrupted.")
            kit.notice(why, "bad" if is_a_fault else "warn")
            if retry and not must_be_reworded:
                kit.button(t("Try again"), retry)


def _route(steps: list[Data]) -> None:
    with kit.box("gd-ask-route", "details"):
        with kit.box(tag="summary"):
            kit.text(t("Supervisor"), tag="span")
            for step in steps:
                kit.icon("arrow_forward")
                kit.badge(step["title"], "bad" if step["error"] else "info")
            kit.icon("expand_more")
        for step in steps:
            with kit.box():
                kit.text(step["title"], "gd-strong")
                kit.text(step["task"], "gd-pre")
                if step["chosen_by"] == "keywords":
                    kit.text(t("Chosen by the question's keywords"))
                for call in step["tool_calls"]:
                    kit.text(call["name"], "gd-mono" if call["ok"] else "gd-mono gd-bad")
                if step["error"]:
                    kit.text(kit.for_a_page(step["error"]), "gd-bad")


def _answer(turn: Data) -> None:
    kit.markdown(kit.for_a_page(turn["answer"]))
    for path in turn["files"]:
        if path.endswith(".png"):
            kit.Region(partial(_read_chart, path), partial(_chart, path))
        else:
            kit.button(PurePath(path).name, partial(_save, path), icon="file_download")
    if unverified := [figure["text"] for figure in turn["figures"]["unverified"]]:
        kit.notice(t("These match no evidence: {figures}", figures="; ".join(unverified)), "warn")
    about = (
        turn["sources"] and t("Sources: {names}", names=", ".join(turn["sources"])),
        turn["as_of"] and t("as of {day}", day=f.day(turn["as_of"])),
        None if turn["rule_based"] else turn["model"],
        turn["usage"]["cost_usd"] and f.money(turn["usage"]["cost_usd"]),
    )
    for warning in turn["warnings"]:
        kit.text(kit.for_a_page(warning), "gd-small gd-warn", "p")
    with kit.row():
        parts.labels({"model": turn["model"]})
        kit.text(" · ".join(filter(None, about)), "gd-small gd-muted")


def _read_chart(path: str) -> Data:
    try:
        return {"source": f"data:image/png;base64,{b64encode(read_attachment(path)).decode()}"}
    except NotFound as error:
        return {"problem": error.message}


def _chart(path: str, found: Data) -> None:
    if "problem" in found:
        kit.notice(found["problem"])
    else:
        name = t("Chart: {name}", name=PurePath(path).stem)
        kit.box("gd-ask-chart", "img", src=found["source"], alt=name)


async def _save(path: str) -> None:
    ui.download.content(await kit.off_loop(partial(read_attachment, path)), PurePath(path).name)
