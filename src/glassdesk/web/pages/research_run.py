"""An analysis under way. All of it is read from the store, so a reload loses nothing."""

from collections.abc import Callable
from functools import partial

from fastapi.responses import RedirectResponse
from nicegui import ui

from glassdesk.research import roster
from glassdesk.store.runs import UNDER_WAY
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import figure_parts as figures
from glassdesk.web.pages import run_parts as parts
from glassdesk.web.pages.run_parts import Data
from glassdesk.wiring import following

t = kit.Phrases("research")
_POLL_SECONDS = 1
_STATES = {
    "waiting": (t.later("Waiting"), "radio_button_unchecked", "gd-muted"),
    "working": (t.later("Working"), "autorenew", "gd-info gd-run-spinning"),
    "done": (t.later("Done"), "check_circle", "gd-good"),
    "skipped": (t.later("Skipped"), "remove_circle_outline", "gd-muted"),
    "failed": (t.later("Failed"), "error_outline", "gd-bad"),
}
# Someone who has scrolled down or opened a source is reading, and is left to it.
_UNLESS_READING = "if (scrollY < 120 && !document.querySelector('.gd-source')) location.reload()"


@kit.page("/research/{run_id}")
async def research_run(run_id: str) -> RedirectResponse | None:
    run = await kit.fetch(lambda: parts.located(run_id))
    if (path := kit.run_path(run)) != f"/research/{run_id}":
        return RedirectResponse(path)
    _Run(run_id)
    return None


class _Run:
    def __init__(self, run_id: str) -> None:
        app = kit.current_app()
        self._run_id = run_id
        self._head = kit.Region(
            partial(following.standing, app, run_id), self._draw_head, every=_POLL_SECONDS
        )
        self._floor = kit.Region(
            following.follower(app, run_id, kit.language()), _floor, every=_POLL_SECONDS
        )
        self._foot = kit.row("gd-end")

    def _draw_head(self, run: Data) -> None:
        app, status = kit.current_app(), run["status"]
        about = [t("as of {day}", day=f.day(run["as_of"])), run["model"]]
        if run["sample_count"] > 1:
            about.append(t("{n} samples, of which the first is shown", n=run["sample_count"]))
        with kit.heading(run["title"], " · ".join(about)):
            parts.labels(run)
            kit.status_badge(status)
            if status in UNDER_WAY:
                kit.button(t("Cancel"), partial(self._do, app.runs.cancel), icon="stop_circle")
            elif status != "completed":
                kit.button(t("See the result so far"), path=f"/result/{self._run_id}")
                if run["max_cost"] is not None and not _met_its_cap(run):
                    kit.button(t("Resume without the limit"), partial(self._do, _resume_uncapped))
                again = partial(self._do, partial(following.resume, app))
                kit.button(t("Resume"), again, kind="primary", icon="play_arrow")
        if status == "completed":
            self._completed()
        else:
            _situation(run)

    def _completed(self) -> None:
        self._head.stop()
        with kit.notice(t("The desk has finished."), "good"):
            kit.link(t("Open the result"), f"/result/{self._run_id}")
        with self._foot:
            kit.button(t("Open the result"), path=f"/result/{self._run_id}", kind="primary")
        ui.run_javascript(_UNLESS_READING)

    async def _do(self, work: Callable[[str], None]) -> None:
        await kit.attempt(partial(work, self._run_id))
        await self._head.refresh()
        await self._floor.refresh()


def _met_its_cap(run: Data) -> bool:
    return bool(run["error"] and run["error"]["code"] == "max_cost_reached")


def _resume_uncapped(run_id: str) -> None:
    from glassdesk.research.service import NO_CAP

    app = kit.current_app()
    app.research.set_cap(run_id, NO_CAP)
    following.resume(app, run_id)


def _situation(run: Data) -> None:
    status, error = run["status"], run["error"]
    if status == "queued":
        place = run["place"] or 1
        kit.notice(t("Number {n} in the queue. It starts when a worker is free.", n=place))
    elif status == "waiting":
        kit.notice(t("The desk is waiting for the MCP client's next report."))
    elif status == "running":
        if not run["has_evidence"]:
            kit.notice(t("Gathering the evidence…"))
    else:
        if error and status != "cancelled":
            kit.notice(error["message"], "bad" if status == "failed" else "warn")
        kept = t("There is no verdict yet. Finished turns are kept, and resuming repeats none.")
        if _met_its_cap(run):
            kept += " " + t("Resuming lifts the cost limit.")
        kit.notice(kept)


def _floor(floor: Data) -> None:
    with kit.box("gd-research-floor"):
        _seats(floor["seats"])
        with figures.sourced(floor["evidence"]):
            figures.conversation(floor["turns"])
            if working := [seat["title"] for seat in floor["seats"] if seat["state"] == "working"]:
                parts.at_work(t("At work: {roles}", roles=", ".join(working)))
            elif not floor["turns"]:
                with kit.card():
                    hint = t("Each role's text appears here when it has finished.")
                    kit.empty(t("Nobody has spoken yet"), hint, "forum")


def _seats(seats: list[Data]) -> None:
    ended = sum(seat["state"] not in ("waiting", "working") for seat in seats)
    numbered = {seat["role"] for seat in seats if seat["round"] > 1}
    with kit.card(t("Progress")) as beside:
        with beside:
            kit.text(t("{n} of {all} turns", n=ended, all=len(seats)), "gd-small gd-muted")
        kit.meter(t("Progress"), ended / len(seats))
        for team, names in roster.TEAMS.items():
            if own := [seat for seat in seats if seat["role"] in names]:
                with kit.stack("gd-tight"):
                    kit.text(parts.team_name(team), "gd-label")
                    for seat in own:
                        _seat(seat, numbered=seat["role"] in numbered)


def _seat(seat: Data, *, numbered: bool) -> None:
    word, icon, colour = _STATES[seat["state"]]
    title = f"{seat['title']} · {seat['round']}" if numbered else seat["title"]
    with kit.box("gd-research-seat", role="group", aria_label=title):
        kit.icon(icon).classes(colour)
        kit.text(title, "gd-grow")
        kit.text(t(word), "gd-small gd-muted")
