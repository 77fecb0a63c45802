"""An analysis as one Markdown document, the verdict first."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from glassdesk.core.formatting import format_value
from glassdesk.core.text import one_line, printable
from glassdesk.research import roster
from glassdesk.research.result import Analysis
from glassdesk.research.wording.phrases import Phrases
from glassdesk.research.wording.plans import bullets, lead, paragraphs, span

# Raw HTML, images and links from a model or a headline would run or load in a viewer.
_ACTIVE = re.compile(r"<(?=[A-Za-z/!?])|(?<=!)\[|(?<=\])[(:]")
_ENTITIES = {"<": "&lt;", "[": "&#91;", "(": "&#40;", ":": "&#58;"}
_HEADING = re.compile(r"^#{1,3}(?= )", re.MULTILINE)
_FENCE = re.compile(r"^ {0,3}(```|~~~)", re.MULTILINE)
_SECTIONS = {**roster.TEAMS, "risk": roster.RISK_ANALYSTS}


def document(analysis: Analysis) -> str:
    say = Phrases(analysis["lang"])
    parts = (
        verdict(analysis),
        *discussion(analysis),
        checks(analysis),
        _evidence(analysis, say),
        f"{usage_line(analysis)} {say('report.disclaimer')}",
    )
    return paragraphs(*parts) + "\n"


def verdict(analysis: Analysis) -> str:
    say, instrument = Phrases(analysis["lang"]), analysis["instrument"]
    company = (
        f"{instrument['name']} ({instrument['symbol']})"
        if instrument["name"]
        else instrument["symbol"]
    )
    played_by = (
        say("report.rules")
        if analysis["rule_based"]
        else say("report.model", model=_models(analysis))
    )
    moment = say("report.as_of", moment=analysis["as_of"][:16].replace("T", " "))
    return inert(
        paragraphs(
            f"# {say('report.title', company=company)}",
            " · ".join((moment, played_by, say("report.run", run_id=analysis["run_id"]))),
            f"> {say('report.fictional')}" if instrument["fictional"] else None,
            _decision(analysis, say),
        )
    )


def discussion(analysis: Analysis) -> Iterator[str]:
    say = Phrases(analysis["lang"])
    for section, names in _SECTIONS.items():
        turns = [
            t for t in analysis["transcript"] if t["role"] in names and t["status"] != "skipped"
        ]
        if turns:
            yield f"## {say(f'report.{section}')}"
        rounds = max((turn["round"] for turn in turns), default=1)
        for turn in turns:
            title = roster.role(turn["role"]).title_in(say.lang)
            if rounds > 1:
                title = say("report.round", title=title, number=turn["round"])
            yield inert(f"### {title}\n\n{_spoken(turn, say)}")


def checks(analysis: Analysis) -> str:
    """The figure check, and anything else that the reader should know about the run."""
    say, figures = Phrases(analysis["lang"]), analysis["figures"]
    by_role: dict[str, list[str]] = {}
    for figure in figures["unverified"]:
        by_role.setdefault(figure["role"], []).append(figure["text"])
    unverified = (
        say("term.pair", name=_title(name, say), value="; ".join(dict.fromkeys(texts)))
        for name, texts in by_role.items()
    )
    reports = analysis["reports"].items()
    skipped = [_title(name, say) for name, report in reports if report["status"] == "skipped"]
    notes = [
        *(
            f"{_title(name, say)}: {report['error']}"
            for name, report in reports
            if "error" in report
        ),
        *([say("report.skipped", roles=say.listing(skipped))] if skipped else []),
        *map(say.reason, analysis["warnings"]),
    ]
    counts = {"verified": figures["verified"], "unverified": len(figures["unverified"])}
    return inert(
        paragraphs(
            f"## {say('report.figures')}",
            say("report.figure_counts", **counts),
            bullets(unverified),
            f"## {say('report.warnings')}" if notes else None,
            bullets(notes),
        )
    )


def usage_line(analysis: Analysis) -> str:
    say, usage = Phrases(analysis["lang"]), analysis["usage"]
    return say(
        "report.usage",
        calls=usage["model_calls"],
        input=f"{usage['input_tokens']:,}",
        output=f"{usage['output_tokens']:,}",
        cost=say("report.unknown") if usage["cost_usd"] is None else dollars(usage["cost_usd"]),
    )


def dollars(cost: float) -> str:
    return f"${cost:,.{4 if 0 < cost < 1 else 2}f}"


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda match: _ENTITIES[match[0]], printable(text))


def _decision(analysis: Analysis, say: Phrases) -> str:
    decision = analysis["decision"]
    turn = next((t for t in analysis["transcript"] if t["role"] == roster.RISK_MANAGER), None)
    if decision["status"] == "decided" and turn:
        horizon = say(
            "term.pair", name=say("term.horizon"), value=span(decision["horizon_days"], say)
        )
        heading = " · ".join((say(f"term.{decision['action']}"), horizon))
    elif decision["status"] == "abstained":
        heading = say("term.abstain")
    else:
        heading = say("report.failed" if analysis["status"] == "failed" else "report.unfinished")
    if turn and turn["status"] == "done":
        in_heading = lead(decision["action"] or "abstain", say)
        return paragraphs(f"## {heading}", _spoken(turn, say, without=in_heading))
    return paragraphs(f"## {heading}", decision["summary"])


def _spoken(turn: Mapping[str, Any], say: Phrases, without: str = "") -> str:
    if turn["status"] == "failed":
        return f"*{say('report.role_failed', error=one_line(turn['error']))}*"
    text = _annotated(turn, say).removeprefix(without)
    # A speaker's headings sit below its name, and its open code fence must not swallow the rest.
    return _FENCE.sub(r"\\\1", _HEADING.sub("####", text))


def _annotated(turn: Mapping[str, Any], say: Phrases) -> str:
    """Each figure is followed by a warning, or by its evidence unless the line cites that."""
    text, pieces, done = turn["text"], [], 0
    for figure in turn["figures"]:
        end, source = figure["end"], figure["evidence_id"]
        pieces.append(text[done:end])
        done = end
        if source is None:
            pieces.append(f" ⚠({say('report.unverified')})")
        elif not re.search(rf"\b{re.escape(source)}\b", text[end:].partition("\n")[0], re.ASCII):
            pieces.append(f" [{source}]")
    return "".join([*pieces, text[done:]])


def _evidence(analysis: Analysis, say: Phrases) -> str:
    rows = [f"| {say('report.columns')} |", "|---" * 6 + "|"]
    for item in analysis["evidence"]:
        value = item["value"]
        if isinstance(value, dict | list):
            shown = json.dumps(value, ensure_ascii=False)
        else:
            shown = format_value(value, item["unit"], say.lang)
        if item["name"] == "account.state":
            shown = say.reason(shown)
        sources = map(say.reason, (item["source"] or "").split(", "))
        origin = ", ".join(sources) or say.reason(item["reason"] or "")
        known = (item["known_at"] or "")[:10]
        cells = (item["id"], item["name"], shown, item["period_end"] or "", known, origin)
        rows.append(
            "| " + " | ".join(one_line(c, 300).replace("|", "&#124;") for c in cells) + " |"
        )
    return inert(paragraphs(f"## {say('report.evidence')}", "\n".join(rows)))


def _models(analysis: Analysis) -> str:
    used = (report["model"] for report in analysis["reports"].values() if "model" in report)
    return ", ".join(dict.fromkeys(used)) or analysis["model"]


def _title(name: str, say: Phrases) -> str:
    return roster.role(name).title_in(say.lang)
