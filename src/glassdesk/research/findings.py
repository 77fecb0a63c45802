"""An analysis at a size that a chat can take. It has nothing of a proposed order."""

import re
from typing import Any

from glassdesk.agents.prompt import shorten
from glassdesk.research import roster
from glassdesk.research.result import Analysis
from glassdesk.tools.answers import few_digits
from glassdesk.tools.research import Findings, Report

ALL_REPORTS_CHARACTERS = 15_000
ONE_REPORT_CHARACTERS = 24_000
MOST_LISTED = 30
_CITED = re.compile(r"\bE\d+\b")
_EVIDENCE_FIELDS = ("id", "name", "value", "unit", "period_end", "known_at", "source", "reason")


def findings(analysis: Analysis) -> Findings:
    """The decision, with the start and the end of each report."""
    reports, figures = analysis["reports"], analysis["figures"]
    spoken = [name for name, report in reports.items() if report["text"]]
    share = ALL_REPORTS_CHARACTERS // max(len(spoken), 1)
    found: Findings = {
        "decision": analysis["decision"],
        "reports": {name: _report(analysis, name, share) for name in reports},
        "evidence": _cited(analysis, reports.get(roster.RISK_MANAGER, {}).get("text", "")),
        "figures": figures | {"unverified": figures["unverified"][:MOST_LISTED]},
        "usage": analysis["usage"],
        "warnings": analysis["warnings"][:MOST_LISTED],
    }
    if analysis.get("samples"):
        found["samples"] = analysis["samples"]
    return found


def one_report(analysis: Analysis, name: str) -> Findings:
    if name not in analysis["reports"]:
        return {"reports": {name: {"status": "pending", "text": "", "unverified": []}}}
    report = _report(analysis, name, ONE_REPORT_CHARACTERS)
    return {"reports": {name: report}, "evidence": _cited(analysis, report["text"])}


def _report(analysis: Analysis, name: str, limit: int) -> Report:
    report = analysis["reports"][name]
    unverified = (f["text"] for f in analysis["figures"]["unverified"] if f["role"] == name)
    return {
        "status": report["status"],
        "text": shorten(report["text"], limit),
        "unverified": list(dict.fromkeys(unverified))[:MOST_LISTED],
    }


def _cited(analysis: Analysis, text: str) -> list[dict[str, Any]]:
    ids = set(_CITED.findall(text))
    return [
        {
            field: few_digits(item[field])
            for field in _EVIDENCE_FIELDS
            if item.get(field) is not None
        }
        for item in analysis["evidence"]
        if item["id"] in ids
    ][:MOST_LISTED]
