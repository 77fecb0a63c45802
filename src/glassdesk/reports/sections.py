"""The sections after the first page: what was said, how it was checked and what it cost."""

from collections.abc import Iterator, Mapping
from typing import Any

from glassdesk.core.text import capitalised
from glassdesk.reports import document as d
from glassdesk.reports import verdict
from glassdesk.reports.prose import read_markdown
from glassdesk.reports.turns import clipped, run_in, spoken
from glassdesk.reports.words import Words, literal
from glassdesk.research import roster
from glassdesk.research.result import Analysis

_SAMPLE_ROOM = 300
_UNDECIDED = {"abstained": "term.abstain", "failed": "report.failed"}


def decision(analysis: Analysis, say: Words) -> list[d.Block]:
    if verdict.ruling(analysis) is None:
        return []
    return [say.heading("document.decision"), *verdict.in_full(analysis, say)]


def samples(analysis: Analysis, say: Words) -> list[d.Block]:
    if not (drawn := analysis.get("samples")):
        return []
    rows = [_sample(each, say) for each in drawn["each"]]
    table = d.Table(say.columns("document.sample_columns"), rows, ["left"] * 5, (8, 17, 12, 11, 52))
    shown = d.Paragraph(d.plain(say("document.sample_shown", number=drawn["shown"])), "small")
    return [say.heading("document.samples"), table, *[shown] * bool(analysis["transcript"])]


def _sample(each: Mapping[str, Any], say: Words) -> list[d.Line]:
    undecided = _UNDECIDED.get(each["status"], "report.unfinished")
    summary = list(clipped(run_in(read_markdown(each["summary"] or "")), _SAMPLE_ROOM))
    if each["unverified"]:
        note = say("document.sample_unverified", figures="; ".join(each["unverified"]))
        summary += [d.Span(" "), d.Span(f"⚠ {d.text_of(literal(note))}", mark="unverified")]
    return [
        d.plain(str(each["sample"])),
        literal(each["model"]),
        d.plain(say(f"term.{each['action']}" if each["status"] == "decided" else undecided)),
        d.plain("" if each["confidence"] is None else f"{each['confidence']:.0%}"),
        summary,
    ]


def discussion(analysis: Analysis, say: Words) -> Iterator[d.Block]:
    shown_above = verdict.ruling(analysis)
    heard = [t for t in analysis["transcript"] if t["status"] != "skipped" and t is not shown_above]
    for section, names in roster.TEAMS.items():
        if turns := [turn for turn in heard if turn["role"] in names]:
            yield say.heading(f"report.{section}")
        rounds = max((turn["round"] for turn in turns), default=1)
        for turn in turns:
            title = say.role(turn["role"])
            if rounds > 1:
                title = say("report.round", title=title, number=turn["round"])
            yield d.Heading(3, d.plain(title))
            yield from spoken(turn, say)


def checks(analysis: Analysis, say: Words) -> list[d.Block]:
    """The figure check, and anything else that the reader should know about the run."""
    figures = analysis["figures"]
    by_role: dict[str, list[str]] = {}
    for figure in figures["unverified"]:
        by_role.setdefault(figure["role"], []).append(figure["text"])
    unverified = [
        say.pair(say.role(name), "; ".join(dict.fromkeys(texts))) for name, texts in by_role.items()
    ]
    counts = {"verified": figures["verified"], "unverified": len(figures["unverified"])}
    notes = list(dict.fromkeys(notes_on(analysis, say)))
    return [
        say.heading("report.figures"),
        d.Paragraph(d.plain(say("report.figure_counts", **counts))),
        *d.bulleted(list(map(literal, unverified))),
        *[say.heading("report.warnings")] * bool(notes),
        *d.bulleted(list(map(literal, notes))),
    ]


def notes_on(analysis: Analysis, say: Words) -> Iterator[str]:
    reports = analysis["reports"].items()
    errors = {name: report["error"] for name, report in reports if "error" in report}
    message = (analysis["error"] or {}).get("message")
    if message and not any(error in message for error in errors.values()):
        yield say.reason(message)
    yield from (say.pair(say.role(name), error) for name, error in errors.items())
    if skipped := [say.role(name) for name, report in reports if report["status"] == "skipped"]:
        yield say("report.skipped", roles=say.listing(skipped))
    if pending := [say.role(name) for name in analysis["pending_roles"]]:
        yield say("document.pending", roles=say.listing(pending))
    for warning in analysis["warnings"]:
        name, _, note = warning.partition(": ")
        is_a_roles = name in roster.ROLE_NAMES
        yield say.pair(say.role(name), say.reason(note)) if is_a_roles else say.reason(warning)


def cost(analysis: Analysis, say: Words) -> list[d.Block]:
    played = verdict.models(analysis)
    blocks: list[d.Block] = [say.heading("document.cost")]
    if len(played) > 1:
        rows = [
            [literal(model), d.plain(say.listing([say.role(name) for name in roles]))]
            for model, roles in played.items()
        ]
        blocks.append(d.Table(say.columns("document.model_columns"), rows, ["left"] * 2, (25, 75)))
    else:
        by = verdict.played_by(analysis, say)
        blocks.append(d.Paragraph(literal(capitalised(by))))
    return [*blocks, d.Paragraph(d.plain(usage_line(analysis, say)))]


def usage_line(analysis: Analysis, say: Words) -> str:
    usage = analysis["usage"]
    if analysis.get("played_by_one_model"):
        return say("document.not_metered")
    return say(
        "report.usage",
        calls=usage["model_calls"],
        input=f"{usage['input_tokens']:,}",
        output=f"{usage['output_tokens']:,}",
        cost=say("report.unknown") if usage["cost_usd"] is None else dollars(usage["cost_usd"]),
    )


def dollars(cost: float) -> str:
    return f"${cost:,.{4 if 0 < cost < 1 else 2}f}"
