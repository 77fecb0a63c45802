"""An analysis as its readers get it, assembled from the journal alone."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from glassdesk.agents.choice import RULES
from glassdesk.agents.usage import usage_of
from glassdesk.core.envelope import jsonable
from glassdesk.research import roster
from glassdesk.research.floor import Floor, Statement
from glassdesk.research.verdicts import Tally
from glassdesk.store.journal import Journal

WARNING, PROPOSAL = "warning", "proposal"
Analysis = dict[str, Any]


def assemble(
    floors: Sequence[Floor],
    journal: Journal,
    status: str,
    error: object = None,
    sample: int | None = None,
) -> Analysis:
    """`floors` has one for each sample. The debate is that of `sample`, or of the typical one."""
    tally = Tally(floors, ended=status == "completed")
    shown = tally.shown if sample is None else sample - 1
    floor = floors[shown]
    request, dossier = floor.request, floor.dossier
    spoken = {statement.seat for statement in floor.statements}
    pending = list(dict.fromkeys(seat.role for seat in request.seats() if seat not in spoken))
    by_role = {
        name: [s for s in floor.statements if s.seat.role == name] for name in roster.ROLE_NAMES
    }
    figures = [(s.seat, figure) for s in floor.statements for figure in s.figures]
    analysis: Analysis = jsonable(
        {
            "run_id": journal.run_id,
            "kind": "analysis",
            "status": status,
            "error": error,
            "query": request.query,
            "instrument": dossier.instrument,
            "as_of": dossier.as_of,
            "model": request.model,
            "rule_based": request.models() == [RULES],
            "played_by_one_model": request.is_hosted,
            "lang": request.lang,
            "horizon": request.horizon,
            "decision": tally.decision(),
            "samples": tally.report(shown) if len(floors) > 1 else None,
            PROPOSAL: proposal_in(journal),
            "investment_plan": floor.output_of(roster.RESEARCH_MANAGER),
            "trade_plan": floor.output_of(roster.TRADER),
            "reports": {
                name: _report(statements, floor, journal)
                for name, statements in by_role.items()
                if statements or name not in pending
            },
            "pending_roles": pending,
            "transcript": [_turn(statement) for statement in floor.statements],
            "evidence": floor.evidence,
            "figures": {
                "verified": sum(figure.verified for _, figure in figures),
                "unverified": [
                    {"role": seat.role, "round": seat.round, "text": figure.text}
                    for seat, figure in figures
                    if not figure.verified
                ],
            },
            "usage": usage_of(journal),
            "warnings": [
                *(entry.payload for entry in journal.entries(WARNING)),
                *(f"{s.seat.role}: {note}" for s in floor.statements for note in s.said.notes),
            ],
        }
    )
    return analysis


def proposal_in(journal: Journal) -> dict[str, Any] | None:
    """The latest: one that was refused may be asked for again."""
    return next((entry.payload for entry in reversed(journal.entries(PROPOSAL))), None)


def summary_of(analysis: Analysis) -> dict[str, Any]:
    decision, samples = analysis["decision"], analysis["samples"]
    return {
        "symbol": analysis["instrument"]["symbol"],
        "as_of": analysis["as_of"],
        "model": analysis["model"],
        "action": decision["action"],
        "confidence": decision["confidence"],
        "cost_usd": analysis["usage"]["cost_usd"],
        **({"samples": samples["text"]} if samples else {}),
        **({"played_by_one_model": True} if analysis["played_by_one_model"] else {}),
    }


def _report(statements: Sequence[Statement], floor: Floor, journal: Journal) -> dict[str, Any]:
    """A debater's report is its speeches, one after the other."""
    done = [s for s in statements if s.said.status == "done"]
    errors = [s.said.error for s in statements if s.said.error]
    report: dict[str, Any] = {
        "status": "failed" if errors else "done" if done else "skipped",
        "text": "\n\n---\n\n".join(s.said.full_text for s in done),
    }
    if errors:
        report["error"] = errors[-1]
    if statements:
        name = statements[0].seat.role
        report |= {"model": floor.request.model_of(name), "usage": usage_of(journal, name)}
    return report


def _turn(statement: Statement) -> dict[str, Any]:
    said = statement.said
    return {
        **statement.seat._asdict(),
        "status": said.status,
        "text": said.full_text,
        "error": said.error,
        "figures": [asdict(figure) for figure in statement.figures],
        "tool_calls": [
            {"name": call["name"], "arguments": call["arguments"], "ok": call["answer"]["ok"]}
            for call in said.tool_calls
        ],
    }
