"""The desk's calls, read from the runs' summaries so that no whole analysis is loaded."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from sqlalchemy import select, update

from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import jsonable
from glassdesk.core.markets import Market
from glassdesk.core.symbols import market_of
from glassdesk.research.request import AnalysisRequest
from glassdesk.research.stored import KIND
from glassdesk.store.database import Store
from glassdesk.store.run_tables import runs

TERMS = "call"  # the summary's key
_ENDED = ("completed", "failed")
_BATCH = 100


@dataclass(frozen=True)
class Call:
    run_id: str
    symbol: str
    status: str  # decided, abstained or failed
    action: str | None
    confidence: float | None
    horizon_days: int
    as_of: datetime  # of its evidence
    made_at: datetime  # in real time
    hindsight: bool
    models: tuple[str, ...]
    prompts: str | None
    question: str | None  # a digest; None where the query was only the symbol
    by_agent: bool = False

    @cached_property
    def market(self) -> Market:
        return market_of(self.symbol)

    @cached_property
    def called_at(self) -> datetime:
        """Nobody can act on a verdict before it is out, however old its evidence is."""
        return (self.as_of if self.hindsight else self.made_at).astimezone(self.market.zone)

    @property
    def due(self) -> date:
        return self.called_at.date() + timedelta(self.horizon_days)


def call_terms(
    inputs: Mapping[str, Any], analysis: Mapping[str, Any], made_at: datetime | None = None
) -> dict[str, Any]:
    """What the record adds to the summary of a run that has ended."""
    request = AnalysisRequest.model_validate(inputs["request"])
    # A worker that gives a run up stores only the error.
    status = analysis["decision"]["status"] if analysis.get("status") == "completed" else "failed"
    symbol = inputs.get("dossier", inputs)["instrument"]["symbol"]
    terms = {
        "status": status,
        "horizon_days": request.horizon_days,
        "made_at": made_at or utc_now(),
        "hindsight": request.as_of is not None,
        "models": models_of(request),
        "prompts": inputs.get("prompts"),
        "question": question_of(request, symbol),
        "by_agent": is_an_agents(request),
    }
    return {TERMS: jsonable(terms)}


def is_an_agents(request: AnalysisRequest) -> bool:
    """Begun with a tool, or over A2A, whose callers never see the account."""
    return request.by_agent or not request.sees_account


def models_of(request: AnalysisRequest) -> list[str]:
    return sorted(request.models())


def question_of(request: AnalysisRequest, symbol: str) -> str | None:
    query = " ".join(request.query.casefold().split())
    return None if query == symbol.casefold() else hashlib.sha256(query.encode()).hexdigest()[:12]


def read_calls(store: Store, symbol: str | None = None) -> list[Call]:
    """Oldest first."""
    query = select(runs.c.run_id, runs.c.summary).where(
        runs.c.kind == KIND, runs.c.status.in_(_ENDED)
    )
    if symbol:  # only narrows the search
        query = query.where(runs.c.title.contains(symbol, autoescape=True))
    with store.read() as connection:
        summaries = {
            run_id: summary
            for run_id, summary in connection.execute(query)
            if symbol in (None, summary.get("symbol"))
        }
    lacking = [run_id for run_id, summary in summaries.items() if TERMS not in summary]
    for start in range(0, len(lacking), _BATCH):
        summaries |= _add_terms(store, lacking[start : start + _BATCH])
    calls = (_call(run_id, summary) for run_id, summary in summaries.items() if TERMS in summary)
    return sorted(calls, key=lambda call: (call.called_at, call.made_at, call.run_id))


def _add_terms(store: Store, run_ids: list[str]) -> dict[str, dict[str, Any]]:
    """A run whose summary lacks them, as when its worker gave up, is read whole, once."""
    query = select(runs).where(runs.c.run_id.in_(run_ids), runs.c.result.is_not(None))
    with store.read() as connection:
        found = [
            (r.run_id, r.updated_at, r.summary | call_terms(r.inputs, r.result, r.updated_at))
            for r in connection.execute(query)
        ]
    with store.write() as connection:
        for run_id, updated_at, summary in found:
            unchanged = (runs.c.run_id == run_id, runs.c.updated_at == updated_at)
            connection.execute(update(runs).where(*unchanged).values(summary=summary))
    return {run_id: summary for run_id, _, summary in found}


def _call(run_id: str, summary: Mapping[str, Any]) -> Call:
    terms = summary[TERMS]
    decided = terms["status"] == "decided"
    return Call(
        run_id,
        summary["symbol"],
        terms["status"],
        summary["action"] if decided else None,
        summary["confidence"] if decided else None,
        terms["horizon_days"],
        datetime.fromisoformat(summary["as_of"]),
        datetime.fromisoformat(terms["made_at"]),
        terms["hindsight"],
        tuple(terms["models"]),
        terms["prompts"],
        terms["question"],
        terms.get("by_agent", False),
    )
