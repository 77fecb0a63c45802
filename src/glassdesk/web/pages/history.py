"""History: every run, a page at a time."""

from functools import partial
from urllib.parse import urlencode

from nicegui import ui

from glassdesk.agents.choice import HOST, RULES
from glassdesk.store.runs import LONGEST_SEARCH
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import run_parts as parts
from glassdesk.web.pages.run_parts import Data
from glassdesk.wiring.history import ACTIONS, KINDS, listing

t = kit.Phrases("history")
PAGE_SIZE = 25
_POLL_SECONDS, _LAST_PAGE = 5, 10_000_000
_STATUSES = ("completed", "running", "queued", "waiting", "failed", "stopped", "cancelled")


@kit.page("/history")
async def history(
    q: str = "", kind: str = "", status: str = "", action: str = "", page: str = ""
) -> None:
    with kit.heading(t("History"), t("Every run, newest first.")):
        kit.button(t("New analysis"), path="/research", kind="primary", icon="add")
    number = int(page) if page.isdecimal() and len(page) < len(str(_LAST_PAGE)) else 1
    _History(q[:LONGEST_SEARCH], {"kind": kind, "status": status, "action": action}, max(number, 1))


class _History:
    """The search is kept in the address, so that Back and a reload return to it."""

    def __init__(self, query: str, chosen: dict[str, str], page: int) -> None:
        self._page = page
        choices = {
            "kind": (t("Kind"), {name: kit.kind_name(name) for name in KINDS}),
            "status": (t("Status"), {name: t(name.capitalize()) for name in _STATUSES}),
            "action": (t("Verdict"), {name: kit.action_name(name) for name in ACTIONS}),
        }
        with kit.card(flush=True):
            with kit.box("gd-history-filters", role="search"):
                search = ui.input(placeholder=t("A company, a question or a run's id"), value=query)
                search.props.update({"aria-label": t("Search"), "maxlength": LONGEST_SEARCH})
                with search.props("debounce=250").add_slot("prepend"):
                    kit.icon("search")
                self._fields: dict[str, ui.input | ui.select] = {"q": search}
                for name, (label, options) in choices.items():
                    value = chosen[name] if chosen[name] in options else ""
                    self._fields[name] = ui.select(
                        {"": t("Any")} | options, label=label, value=value
                    )
            self._runs = kit.Region(self._read, self._draw, every=_POLL_SECONDS)
            self._runs.element.classes("gd-history-runs")
            with kit.row("gd-history-pager") as self._pager:
                self._range = kit.text("", "gd-small gd-muted gd-grow").props("role=status")
                turn = partial(kit.button, repeats=True)
                self._newer = turn(
                    t("Newer"), lambda: self._turn_to(self._page - 1), icon="chevron_left"
                )
                self._older = turn(t("Older"), lambda: self._turn_to(self._page + 1))
                self._older.props("icon-right=o_chevron_right")
            self._pager.visible = False
        for field in self._fields.values():
            field.on_value_change(partial(self._turn_to, 1))

    def _filters(self) -> dict[str, str]:
        return {name: field.value for name, field in self._fields.items() if field.value}

    def _read(self) -> Data:
        wanted, runs = self._filters(), kit.current_app().runs
        kinds, statuses = [wanted.get("kind", "")], [wanted.get("status", "")]
        find = partial(listing, runs, wanted.get("q", ""), kinds, statuses, wanted.get("action"))
        found = find(PAGE_SIZE, ((page := self._page) - 1) * PAGE_SIZE)
        if found["total"] and not found["runs"]:  # the page's last run has been deleted
            page = (found["total"] - 1) // PAGE_SIZE + 1
            found = find(PAGE_SIZE, (page - 1) * PAGE_SIZE)
        return found | {"page": page, "filtered": bool(wanted)}

    async def _turn_to(self, page: int) -> None:
        self._page = max(page, 1)
        query = urlencode(self._filters() | ({"page": page} if page > 1 else {}))
        ui.navigate.history.replace(f"/history?{query}".rstrip("?"))
        await self._runs.refresh()

    def _draw(self, found: Data) -> None:
        runs, total, self._page = found["runs"], found["total"], found["page"]
        before = (self._page - 1) * PAGE_SIZE
        span = f"{before + 1:,}–{before + len(runs):,}"
        self._range.text = t("{span} of {total}", span=span, total=f"{total:,}")
        self._pager.visible = bool(runs)
        self._newer.enabled, self._older.enabled = before > 0, before + len(runs) < total
        self._newer.visible = self._older.visible = total > PAGE_SIZE
        if runs:
            columns = [
                kit.Column(t("Run"), _title, wrap=True),
                kit.Column(t("Outcome"), parts.outcome),
                kit.Column(t("Labels"), _labels, phone=False),
                kit.Column(t("Cost"), _cost, numeric=True, phone=False),
                kit.Column(t("Started"), parts.started, numeric=True, phone=False),
                kit.Column(t("Actions"), self._actions, numeric=True),
            ]
            kit.table(columns, runs)
        elif found["filtered"]:
            with kit.empty(t("No run matches"), t("Try fewer words or filters."), "search_off"):
                kit.button(t("Clear the search"), path="/history")
        else:
            hint = t("Analyses, conversations and contests are kept here.")
            kit.empty(t("No runs yet"), hint, "history")

    def _actions(self, run: Data) -> None:
        parts.export_menu(run, icon_only=True)
        delete = partial(self._delete, run)
        kit.button(t("Delete"), delete, kind="quiet", icon="delete", icon_only=True)

    async def _delete(self, run: Data) -> None:
        why = t(
            "“{title}” is removed for good, also from the track record. Its orders stay.",
            title=run["title"],
        )
        if await kit.confirm(t("Delete this run?"), why, t("Delete"), danger=True):
            await kit.attempt(partial(kit.current_app().runs.delete, run["run_id"]), t("Deleted"))
            await self._runs.refresh()


def _title(run: Data) -> None:
    kit.link(run["title"], kit.run_path(run), "gd-link gd-two-lines")
    as_of, model = run.get("as_of"), run.get("model")
    about = (
        kit.kind_name(run["kind"]),
        as_of and t("as of {day}", day=f.day(as_of)),
        None if model in (RULES, HOST) else model,
    )
    kit.text(" · ".join(filter(None, about)), "gd-small gd-muted")
    with kit.row("gd-phone-only gd-tight"):
        parts.labels(_with_hindsight(run))


def _labels(run: Data) -> None:
    with kit.row("gd-tight"):
        parts.labels(_with_hindsight(run))


def _with_hindsight(run: Data) -> Data:
    return run | {"hindsight": run.get("call", {}).get("hindsight")}


def _cost(run: Data) -> str:
    return f.money(None if run.get("played_by_one_model") else run.get("cost_usd"))
