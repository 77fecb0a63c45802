"""Record: how often the desk was right, and every call behind that."""

from collections.abc import Callable
from functools import partial
from urllib.parse import urlencode

from nicegui import ui

from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data, number_column

t = kit.Phrases("record")
_CALLS_A_PAGE = 25


@kit.page("/record")
async def record(company: str = "") -> None:
    def narrow() -> None:
        wanted = typed.value and typed.value.strip()
        ui.navigate.to(f"/record?{urlencode({'company': wanted})}" if wanted else "/record")

    about = t("Every verdict against its market's index, from the first open after the call.")
    with kit.heading(t("Record"), about).classes("gd-record-filter"):
        typed = ui.input(t("Company or symbol"), value=company).props("maxlength=200")
        kit.on_enter(typed.classes("gd-grow"), narrow)
        kit.button(t("Filter"), narrow)
        if company:
            kit.button(t("Show all"), path="/record", kind="quiet")
    read = partial(_read, company or None)
    kit.Region(read, partial(_record, read=read))


def _read(company: str | None, offset: int = 0) -> Data:
    return kit.current_app().record(company, limit=_CALLS_A_PAGE, offset=offset)


def _record(found: Data, read: Callable[[int], Data]) -> None:
    if not found["total"]:
        hint = t("Each analysis is listed here, and scored once its horizon has passed.")
        with kit.card(), kit.empty(t("No calls yet"), hint, "track_changes"):
            kit.button(t("Analyse a company"), path="/research", kind="primary")
        return
    fair = t("Made before the outcome could be known. Only these can show skill.")
    _section(t("Calls made at the time"), fair, found["at_the_time"])
    if found["hindsight"]["calls"]:
        caution = t(
            "Made after their date. A model may remember what came next, and a person chose the "
            "dates, so they are no evidence of skill."
        )
        _section(t("Calls made in hindsight"), caution, found["hindsight"])

    async def page(offset: int) -> list[Data]:
        return list((await kit.fetch(partial(read, offset)))["calls"])

    right = t("A buy is right if it beat the index, and a sell if it trailed it.")
    with kit.card(t("Every call"), right, flush=True):
        parts.Pages(found["calls"], found["total"], _CALLS_A_PAGE, page, _calls)


def _section(title: str, about: str, section: Data) -> None:
    with kit.box("gd-stack gd-record-section", "section", aria_label=title):
        with kit.box():
            kit.text(title, tag="h2")
            none = t("None yet. A call for a chosen date, or on a pinned clock, is in hindsight.")
            kit.text(about if section["calls"] else none, "gd-muted", "p")
        if not section["calls"]:
            return
        if section["too_small"]:
            _too_small(section["independent"]["calls"])
        _stats(section)
        with kit.box("gd-record-grid"):
            with kit.card(t("By model and prompt version"), t("The mix of actions"), flush=True):
                _by_model(section["by_model"])
            with kit.card(t("Calibration"), t("Stated confidence against hits"), flush=True):
                _calibration(section["calibration"])


def _too_small(count: int) -> None:
    from glassdesk.research.record.statistics import FEWEST_CALLS

    words = t(
        "The sample is too small to tell skill from luck. It takes {needed} scored buys and sells "
        "that do not overlap, and it has {n}.",
        needed=FEWEST_CALLS,
        n=count,
    )
    kit.notice(words, "warn")


def _stats(section: Data) -> None:
    apart = section["independent"]
    with kit.stats():
        states = {name: section[name] for name in ("scored", "open", "unscored")}
        note = t("{scored} scored, {open} open, {unscored} unscored", **states)
        kit.stat(t("Calls"), f"{section['calls']:,}", note)
        judged = t("{hits} of {n} buys and sells", hits=section["hits"], n=section["judged"])
        kit.stat(t("Hit rate"), f.percent(section["hit_rate"], 0), judged)
        kit.stat(t("Without overlap"), f.percent(apart["hit_rate"], 0), _at_95(apart["interval"]))
        edge = apart["mean_edge"]
        spread = _at_95(apart["edge_interval"], 1) or t("Beyond the index, per call")
        kit.stat(t("Mean edge"), f.percent(edge, 1, signed=True), spread, f.direction(edge))
        kit.stat(t("Brier score"), f.number(apart["brier"], 3), t("Guessing gives 0.25; 0 is best"))


def _span(interval: list[float], decimals: int = 0) -> str:
    return parts.span(*(f.percent(end, decimals) for end in interval))


def _at_95(interval: list[float] | None, decimals: int = 0) -> str:
    return t("95% interval: {span}", span=_span(interval, decimals)) if interval else ""


def _rate(counted: Data) -> None:
    if not counted["calls"]:
        return
    share = f.percent(counted["hit_rate"], 0)
    kit.text(t("{share} of {n}", share=share, n=counted["calls"]))
    kit.text(_span(counted["interval"]), "gd-small gd-muted")


def _by_model(groups: list[Data]) -> None:
    def model(group: Data) -> None:
        with kit.row():
            kit.text(group["model"], "gd-strong")
            if group["too_small"]:
                kit.badge(t("Too few"))
        if version := group["prompt_version"]:
            kit.text(t("Prompts {version}", version=version), "gd-small gd-muted")

    kit.table(
        [
            kit.Column(t("Model"), model, wrap=True),
            kit.Column(t("Actions"), _mix, wrap=True),
            number_column(t("Right"), lambda group: _rate(group["independent"])),
        ],
        groups,
    )


def _mix(group: Data) -> None:
    counts = group["actions"] | {name: group[name] for name in ("abstained", "failed")}
    counts = {name: count for name, count in counts.items() if count}
    with kit.box("gd-record-mix", aria_hidden="true"):
        for name, count in counts.items():
            kit.box(data_action=name).style(f"flex: {count}")
    words = (f"{_call_name(name)}\u00a0{count:,}" for name, count in counts.items())
    kit.text(" · ".join(words), "gd-small gd-muted")


def _call_name(name: str) -> str:
    others = {"abstained": t("Abstained"), "failed": t("Failed")}
    return others.get(name) or kit.action_name(name)


def _calibration(bands: list[Data]) -> None:
    if not bands:
        hint = t("It appears once a buy or a sell has reached its horizon.")
        kit.empty(t("Nothing is scored yet"), hint, "hourglass_empty")
        return

    def stated(band: Data) -> None:
        kit.text(_span([band["from"], band["to"]]))
        kit.text(
            t("mean {share}", share=f.percent(band["mean_confidence"], 0)), "gd-small gd-muted"
        )

    def picture(band: Data) -> None:
        parts.interval_bar(band["hit_rate"], band["interval"], (0, 1), band["mean_confidence"])

    columns = [kit.Column(t("Stated"), stated), kit.Column("0–100%", picture)]
    kit.table([*columns, number_column(t("Right"), _rate)], bands)
    key = t("The dot is the hit rate, the bar its 95% interval, and the line what was stated.")
    kit.text(key, "gd-small gd-muted gd-score-foot", "p")


def _calls(calls: list[Data]) -> None:
    def change(field: str) -> Callable[[Data], object]:
        return lambda call: parts.change((call["outcome"] or {}).get(field), 1)

    kit.table(
        [
            kit.Column(t("Call"), _called),
            kit.Column(t("Verdict"), _verdict),
            kit.Column(t("Model"), _made_by, phone=False, wrap=True),
            number_column(t("Horizon"), lambda c: t("{n} days", n=c["horizon_days"]), phone=False),
            number_column(t("Stock"), change("stock_return"), phone=False),
            number_column(t("Index"), change("benchmark_return"), phone=False),
            number_column(t("Difference"), change("excess_return")),
            number_column(t("Outcome"), _outcome),
        ],
        calls,
    )
    outcomes = [call["outcome"] for call in calls if call["outcome"]]
    remarks = dict.fromkeys(o[name] for o in outcomes for name in ("reason", "note") if o[name])
    if remarks:
        with kit.box("gd-score-foot"):
            parts.notes(remarks)


def _called(call: Data) -> None:
    status = "failed" if call["status"] == "failed" else "completed"
    kit.link(call["symbol"], kit.run_path(call | {"kind": "analysis", "status": status}))
    with kit.row("gd-small gd-record-when"):
        kit.text(f.day(call["called_at"]), "gd-muted")
        if call["hindsight"]:
            kit.text(t("In hindsight"), "gd-warn")


def _made_by(call: Data) -> None:
    kit.text(call["model"])
    if call["by_agent"]:
        kit.text(t("Asked for by an agent"), "gd-small gd-muted")


def _verdict(call: Data) -> None:
    if not call["action"]:
        kit.badge(_call_name(call["status"]), "bad" if call["status"] == "failed" else "neutral")
        return
    with kit.row():
        kit.action_badge(call["action"])
        kit.text(f.percent(call["confidence"], 0), "gd-muted")


def _outcome(call: Data) -> None:
    if (outcome := call["outcome"]) is None:
        return
    if outcome["status"] == "open":
        kit.text(t("Due"), "gd-muted")
        kit.text(outcome["exit_day"], "gd-small gd-muted")
    elif outcome["status"] == "unscored":
        kit.badge(t("Unscored"), "warn").props["title"] = outcome["reason"]
    elif outcome["hit"] is None:
        kit.text(t("Not judged"), "gd-muted")
    else:
        kit.badge(t("Right") if outcome["hit"] else t("Wrong"), "good" if outcome["hit"] else "bad")
