"""Whose report this is, how the run ended, and what it decided."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from glassdesk.core.formatting import to_the_minute
from glassdesk.reports import document as d
from glassdesk.reports.prose import read_markdown
from glassdesk.reports.turns import Turn, first_turn, spoken
from glassdesk.reports.words import Words, literal
from glassdesk.research import roster
from glassdesk.research.result import Analysis
from glassdesk.research.wording import plans
from glassdesk.research.wording.reasons import without_advice

_TONES: dict[str, d.Tone] = {"buy": "up", "sell": "down", "hold": "flat"}
_ENDINGS = ("failed", "cancelled", "stopped")


def company(analysis: Analysis) -> str:
    name, symbol = analysis["instrument"]["name"], analysis["instrument"]["symbol"]
    return d.text_of(literal(f"{name} ({symbol})" if name else symbol, 120))


def played_by(analysis: Analysis, say: Words) -> str:
    if analysis.get("played_by_one_model"):
        return say("document.one_model")
    if analysis["rule_based"]:
        return say("report.rules")
    return say("report.model", model=", ".join(models(analysis)) or analysis["model"])


def masthead(analysis: Analysis, say: Words) -> list[d.Block]:
    moment = say("report.as_of", moment=to_the_minute(analysis["as_of"]))
    run = say("report.run", run_id=analysis["run_id"])
    byline = " · ".join((moment, played_by(analysis, say), run))
    blocks: list[d.Block] = [
        d.Heading(1, d.plain(say("report.title", company=company(analysis)))),
        d.Paragraph(literal(byline), "small"),
    ]
    if analysis["instrument"]["fictional"]:
        blocks.append(d.Paragraph(d.plain(say("report.fictional")), "notice"))
    return blocks


def models(analysis: Analysis) -> dict[str, list[str]]:
    """The roles that each model played."""
    played: dict[str, list[str]] = {}
    for name, report in analysis["reports"].items():
        if "model" in report and report["status"] != "skipped":
            played.setdefault(report["model"], []).append(name)
    return played


def cautions(analysis: Analysis, say: Words) -> list[d.Block]:
    """What a reader of the first page alone must not miss."""
    status, reports = analysis["status"], analysis["reports"].items()
    failed = [say.role(name) for name, report in reports if report["status"] == "failed"]
    count = len(analysis["figures"]["unverified"])
    text = say.sentences(
        say(f"document.status_{status if status in _ENDINGS else 'open'}")
        * (status != "completed"),
        say("document.failed_roles", roles=say.listing(failed)) * bool(failed),
        say("document.unverified", count=count) * bool(count),
    )
    return [d.Paragraph(d.plain(text), "notice")] if text else []


def verdict(analysis: Analysis, say: Words, blocks: Sequence[d.Block]) -> d.Verdict:
    decision, details = analysis["decision"], []
    if decision["status"] == "decided":
        action = say(f"term.{decision['action']}")
        details.append(say.pair(say("term.horizon"), plans.span(decision["horizon_days"], say)))
    elif decision["status"] == "abstained":
        action = say("term.abstain")
    else:
        endings = {"failed": "report.failed", "cancelled": "document.cancelled"}
        action = say(endings.get(analysis["status"], "report.unfinished"))
    if samples := analysis.get("samples"):
        details.append(samples["text"])
    return d.Verdict(action, details, _TONES.get(decision["action"], "none"), blocks)


def ruling(analysis: Analysis) -> Turn | None:
    """The risk manager's turn, if the decision is that turn's. After split samples it is not."""
    turn, summary = first_turn(analysis, roster.RISK_MANAGER), analysis["decision"]["summary"]
    return turn if turn and summary is not None and summary in turn["text"] else None


def summary(analysis: Analysis, say: Words) -> list[d.Block]:
    text = analysis["decision"]["summary"] or ""
    if (turn := ruling(analysis)) is None:
        if analysis["decision"]["status"] == "failed":
            return [d.Paragraph(literal(say.reason(text)))]
        return [*read_markdown(without_advice(text)), *_doubts_of_its_sample(analysis, say)]
    start = turn["text"].index(text, _after_lead(analysis, turn, say))
    return spoken(turn, say, start, start + len(text))


def in_full(analysis: Analysis, say: Words) -> list[d.Block]:
    """The ruling with its reasons, risks and terms, but not its action: a heading has that."""
    if (turn := ruling(analysis)) is None:
        return summary(analysis, say)
    return spoken(turn, say, _after_lead(analysis, turn, say))


def listed(analysis: Analysis, say: Words, kind: str) -> list[d.Block]:
    """The first of the ruling's `reasons` or `risks`, with its figures marked."""
    title, blocks = say(f"term.{kind}"), in_full(analysis, say)
    for label, following in reversed(list(pairwise(blocks))):
        is_title = isinstance(label, d.Paragraph) and d.text_of(label.line) == title
        if is_title and isinstance(following, d.Items):
            return [replace(following, items=following.items[:1])]
    return []


def _doubts_of_its_sample(analysis: Analysis, say: Words) -> list[d.Block]:
    """Beside another sample's debate, the turn that would mark the summary's figures is absent."""
    text, samples = analysis["decision"]["summary"], (analysis.get("samples") or {}).get("each", ())
    doubted = next((each["unverified"] for each in samples if each["summary"] == text), ())
    if figures := "; ".join(figure for figure in doubted if figure in text):
        return [d.Paragraph(literal(say("document.sample_unverified", figures=figures)), "notice")]
    return []


def _after_lead(analysis: Analysis, turn: Turn, say: Words) -> int:
    lead = plans.lead(analysis["decision"]["action"] or "abstain", say)
    return len(lead) if turn["text"].startswith(lead) else 0
