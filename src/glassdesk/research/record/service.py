"""The whole record at a clock."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import InvalidRequest
from glassdesk.market.resolve import resolve
from glassdesk.market.view import MarketView
from glassdesk.research.record.calls import Call, read_calls
from glassdesk.research.record.outcomes import Outcome, Outcomes
from glassdesk.research.record.statistics import Entry, summary
from glassdesk.store.database import Store

HINDSIGHT_CAUTION = (
    "These calls were made after their date. A model may remember what came next, and a person "
    "chose the dates, so they are no evidence of skill."
)


def track_record(
    store: Store,
    view: MarketView,
    *,
    company: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> dict[str, Any]:
    """`calls` is a page, newest first. The statistics are of all calls, whatever the page."""
    if offset < 0 or (limit is not None and limit < 0):
        raise InvalidRequest("A page's limit and offset cannot be negative.")
    symbol = resolve(view, company).symbol if company else None
    now = cache(view.clock.now)
    calls = [call for call in read_calls(store, symbol) if call.called_at <= now(call.market)]
    outcomes = Outcomes(view, calls)
    entries = [(call, outcomes.of(call)) for call in calls]
    record = {
        "as_of": view.now(symbol or ""),
        "symbol": symbol,
        "fictional": view.fictional,
        "total": len(entries),
        "calls": [_listed(*entry) for entry in entries[::-1][offset:][:limit]],
        "at_the_time": _section([e for e in entries if not e[0].hindsight], None),
        "hindsight": _section([e for e in entries if e[0].hindsight], HINDSIGHT_CAUTION),
    }
    return dict(jsonable(record))


def _section(entries: Sequence[Entry], caution: str | None) -> dict[str, Any]:
    groups: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for call, outcome in entries:
        groups[_model(call), call.prompts or ""].append((call, outcome))
    by_model = [
        {"model": model, "prompt_version": prompts or None, **summary(group)}
        for (model, prompts), group in sorted(groups.items())
    ]
    return summary(entries) | {"caution": caution, "by_model": by_model}


def _model(call: Call) -> str:
    return " + ".join(call.models)


def _listed(call: Call, outcome: Outcome | None) -> dict[str, Any]:
    return {
        "run_id": call.run_id,
        "symbol": call.symbol,
        "called_at": call.called_at,
        "as_of": call.as_of,
        "made_at": call.made_at,
        "hindsight": call.hindsight,
        "by_agent": call.by_agent,
        "model": _model(call),
        "prompt_version": call.prompts,
        "status": call.status,
        "action": call.action,
        "confidence": call.confidence,
        "horizon_days": call.horizon_days,
        "outcome": outcome and vars(outcome),
    }
