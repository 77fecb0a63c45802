"""What a run's model calls used, read from its journal."""

from collections.abc import Iterable, Mapping
from typing import Any

from glassdesk.agents.turns import Usage
from glassdesk.store.journal import Journal

MODEL_CALL = "model_call"


def usage_of(journal: Journal, role: str | None = None, sample: int | None = None) -> Usage:
    calls = [
        entry.payload
        for entry in journal.entries(MODEL_CALL)
        if role in (None, entry.role) and sample in (None, entry.sample)
    ]
    return Usage(
        model_calls=len(calls),
        input_tokens=sum(call["input_tokens"] for call in calls),
        output_tokens=sum(call["output_tokens"] for call in calls),
        cached_tokens=sum(call["cached_tokens"] for call in calls),
        cost_usd=total_cost(calls),
    )


def total_cost(records: Iterable[Mapping[str, Any]]) -> float | None:
    """The sum of their `cost_usd`, which is unknown if any of them is."""
    costs = [record["cost_usd"] for record in records]
    return None if None in costs else round(sum(costs, 0.0), 8)
