"""A task as it stands, read from its run, in the terms that all three dialects share."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from glassdesk.api.a2a.records import ENDED, Record
from glassdesk.app import App
from glassdesk.reports.markdown import verdict
from glassdesk.research import briefs

Data = dict[str, Any]
# Named one by one, so that nothing new reaches callers unasked. A proposal is the operator's.
_ANALYSIS_FIELDS = (
    *("run_id", "status", "instrument", "as_of", "model", "rule_based", "lang", "horizon"),
    *("decision", "investment_plan", "trade_plan", "reports", "evidence", "figures"),
    *("usage", "warnings"),
)
_NOT_RESUMED = {
    "code": "interrupted",
    "message": "The run was stopped before it ended.",
    "data": {},
}


@dataclass(frozen=True)
class Outcome:
    name: str
    data: Data
    text: str  # Markdown, for a caller that reads no data


@dataclass(frozen=True)
class Snapshot:
    record: Record
    news: str  # one line on how it is going
    partial_metrics: list[Data] = field(default_factory=list)
    roles: list[Data] = field(default_factory=list)
    outcome: Outcome | None = None
    error: Data | None = None

    @property
    def ended(self) -> bool:
        return self.record.state in ENDED

    @property
    def updated_at(self) -> datetime:
        record = self.record
        if self.ended:
            return record.changed_at
        published = (datetime.fromisoformat(m["timestamp"]) for m in self.partial_metrics[-1:])
        return max(record.changed_at, record.last_step_at or record.changed_at, *published)


def snapshot(app: App, record: Record) -> Snapshot:
    if record.state == "submitted":
        return Snapshot(record, f"{record.title} is in the queue.")
    read = _of_brief if record.kind == briefs.KIND else _of_analysis
    return read(app, record)


def _of_brief(app: App, record: Record) -> Snapshot:
    brief = app.briefs.read(record.task_id)
    published, error = brief["partial_metrics"], _error(record, brief)
    if record.state == "canceled":
        cut = record.changed_at
        published = [m for m in published if datetime.fromisoformat(m["timestamp"]) <= cut]
    outcome = None
    # A brief without one value has failed, and its metrics still say why each is missing.
    if record.state in ("completed", "failed") and not brief["sources_pending"]:
        outcome = Outcome(briefs.KIND, _brief_data(brief, record), _brief_text(brief, record))
    news = _news(record, error, f"{len(published)} figures")
    return Snapshot(record, news, published, outcome=outcome, error=error)


def _of_analysis(app: App, record: Record) -> Snapshot:
    seats = app.research.progress(record.task_id)["seats"]
    spoken = sum(seat["state"] not in ("waiting", "working") for seat in seats)
    outcome = error = None
    if record.state in ("completed", "failed"):
        analysis = app.research.read(record.task_id)
        error = _error(record, analysis)
        if record.state == "completed":
            shown = {name: analysis[name] for name in _ANALYSIS_FIELDS}
            data = _company(analysis, record) | shown
            outcome = Outcome("analysis", data, verdict(analysis | {"proposal": None}))
    news = _news(record, error, f"{spoken} of {len(seats)} turns")
    return Snapshot(record, news, roles=seats, outcome=outcome, error=error)


def _error(record: Record, result: Data) -> Data | None:
    return result["error"] or _NOT_RESUMED if record.state == "failed" else None


def _news(record: Record, error: Data | None, progress: str) -> str:
    if error:
        return str(error["message"])
    ending = {"completed": "done, with", "canceled": "canceled after"}.get(record.state)
    return (
        f"{record.title}: {ending} {progress}." if ending else f"{record.title}: {progress} so far."
    )


def _company(result: Data, record: Record) -> Data:
    instrument = result["instrument"]
    return {
        "ticker": instrument["symbol"],
        "company_name": instrument["name"] or instrument["symbol"],
        "generated_at": record.changed_at.isoformat(),
    }


def _brief_data(brief: Data, record: Record) -> Data:
    kept = ("instrument", "as_of", "sources_available", "sources_failed", "metrics", "warnings")
    return {
        **_company(brief, record),
        **{name: brief[name] for name in kept},
        "aggregated_swot": brief["swot"],
        "completeness": _completeness(brief["metrics"]),
    }


def _completeness(metrics: Data) -> Data:
    missing = {
        basket: names
        for basket, facts in metrics.items()
        if (names := [name for name, fact in facts.items() if fact["value"] is None])
    }
    total = sum(map(len, metrics.values()))
    found = total - sum(map(len, missing.values()))
    return {
        "completeness_pct": round(100 * found / total, 1) if total else 0,
        "metrics_found": found,
        "metrics_total": total,
        "missing": missing,
    }


def _brief_text(brief: Data, record: Record) -> str:
    blocks = [f"# {record.title}, as of {brief['as_of'][:10]}"]
    if brief["instrument"]["fictional"]:
        blocks.append("Fictional: this company and all of its figures are invented.")
    for quadrant, points in brief["swot"].items():
        lines = "\n".join(f"- {point['text']} ({point['metric']})" for point in points)
        blocks += [
            f"## {quadrant.capitalize()}",
            lines or "No rule applies to the figures at hand.",
        ]
    if brief["sources_failed"]:
        blocks.append(f"Baskets without a value: {', '.join(brief['sources_failed'])}.")
    return "\n\n".join([*blocks, *brief["warnings"]])
