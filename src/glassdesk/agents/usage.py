"""What a run's model calls used, read from its journal."""

from glassdesk.agents.turns import Usage
from glassdesk.store.journal import Journal

MODEL_CALL = "model_call"


def usage_of(journal: Journal, role: str | None = None, sample: int | None = None) -> Usage:
    calls = [
        entry.payload
        for entry in journal.entries(MODEL_CALL)
        if role in (None, entry.role) and sample in (None, entry.sample)
    ]
    costs = [call["cost_usd"] for call in calls]
    return Usage(
        model_calls=len(calls),
        input_tokens=sum(call["input_tokens"] for call in calls),
        output_tokens=sum(call["output_tokens"] for call in calls),
        cached_tokens=sum(call["cached_tokens"] for call in calls),
        cost_usd=None if None in costs else round(sum(costs, 0.0), 8),
    )
