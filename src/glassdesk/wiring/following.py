"""An analysis for someone who is looking at it: before it starts, under way, and at its end."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from glassdesk.market.view import MarketView
from glassdesk.research import roster
from glassdesk.research.stored import KIND, has_evidence, request_of
from glassdesk.store.runs import UNDER_WAY

if TYPE_CHECKING:
    from glassdesk.jobs.queue import Jobs
    from glassdesk.research.service import Research

Data = dict[str, Any]
_AS_STORED = ("run_id", "status", "as_of", "instrument", "decision", "query")


class Desk(Protocol):
    @property
    def research(self) -> "Research": ...

    @property
    def jobs(self) -> "Jobs": ...


def standing(desk: Desk, run_id: str) -> Data:
    """Cheap enough to ask every second. `place` is a queued run's, and 1 is next."""
    run = desk.research.runs.get(run_id)
    request = request_of(run)
    has_ended = run.status not in UNDER_WAY
    return {
        "run_id": run.run_id,
        "kind": run.kind,
        "title": run.title,
        "status": run.status,
        "as_of": run.summary["as_of"],
        "model": ", ".join(request.models()),
        "sample_count": request.samples,
        "max_cost": request.max_cost,
        "played_by_one_model": request.is_hosted,
        "hindsight": request.as_of is not None,
        "has_evidence": has_evidence(run),
        "place": desk.jobs.place(run.run_id) if run.status == "queued" else None,
        "error": (run.result or {}).get("error") if has_ended else None,
    }


def discussion(desk: Desk, run_id: str, lang: str, sample: int | None = None) -> Data:
    from glassdesk.reports.reading import Reading

    reading = Reading(desk.research.read(run_id, sample), lang)
    return {"turns": reading.turns(), "evidence": reading.evidence()}


def outcome(desk: Desk, run_id: str, lang: str) -> Data:
    from glassdesk.reports.reading import Reading

    analysis = desk.research.read(run_id)
    reading = Reading(analysis, lang)
    return {
        **standing(desk, run_id),
        **{name: analysis[name] for name in _AS_STORED},
        **{name: analysis.get(name) for name in ("samples", "proposal")},
        **reading.front(),
        "verified": analysis["figures"]["verified"],
        "turns": reading.turns(),
        "evidence": reading.evidence(),
    }


def follower(desk: Desk, run_id: str, lang: str) -> Callable[[], Data]:
    """Gives the seats and what was said. Figures are checked again only when a seat changes."""
    last: Data = {}

    def look() -> Data:
        progress = desk.research.progress(run_id)
        seats = [
            seat | {"title": roster.role(seat["role"]).title_in(lang)} for seat in progress["seats"]
        ]
        if seats != last.get("seats"):
            # Which sample is the typical one is known only at the end.
            last.update(discussion(desk, run_id, lang, sample=1), seats=seats)
        return dict(last)

    return look


def prices_seen(view_at: Callable[[str], MarketView], analysis: Data) -> Data:
    from glassdesk.charts.candles import candles

    return candles(view_at(analysis["as_of"]), analysis["instrument"]["symbol"])


def resume(desk: Desk, run_id: str) -> None:
    """Queues it again. A run that an MCP client plays needs no worker, and waits for the client."""
    run = desk.research.runs.get(run_id)
    if run.kind == KIND and request_of(run).is_hosted:
        asyncio.run(desk.research.resume(run.run_id))
    else:
        desk.jobs.resume(run.run_id)
