"""What an analysis would say and cost, before it starts."""

from collections.abc import Callable, Iterator
from typing import Any

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.costs import cost_of
from glassdesk.agents.wire import Completion
from glassdesk.research import roster
from glassdesk.research.request import AnalysisRequest

# Assumed, in tokens: the house rules, a brief and evidence; and a turn of about 300 words.
BRIEFING_TOKENS, TURN_TOKENS = 2500, 500
WITH_TOOLS_AND_THINKING = 4


def preview(request: AnalysisRequest, choose: Callable[[str], ModelChoice]) -> dict[str, Any]:
    """`cost_usd` is a rough range, or None if a model has no known price. Nothing is called."""
    models = {label: choose(label) for label in request.models()}
    for model in models.values():
        model.check()
    turns = list(_turns(request))
    costs = [
        cost_of(_typical_call(heard), models[label])
        for _, label, heard in turns
        if not models[label].is_rules
    ]
    least = sum(filter(None, costs))
    return {
        "reports": sum(role in roster.ANALYSTS for role, _, _ in turns),
        "debate_speeches": sum(role in roster.TEAMS["researchers"] for role, _, _ in turns),
        "risk_speeches": sum(role in roster.RISK_ANALYSTS for role, _, _ in turns),
        "turns": len(turns),
        "model_calls": len(costs),
        "models": list(models),
        "cost_usd": None if None in costs else [least, least * WITH_TOOLS_AND_THINKING],
        "decides": roster.RISK_MANAGER in request.roles,
        "hindsight": request.as_of is not None,
        "notes": request.notes,
    }


def _turns(request: AnalysisRequest) -> Iterator[tuple[str, str, int]]:
    """Each turn's role and model, and how many turns it reads. The analysts speak once."""
    for number in range(request.samples):
        sample = request.of_sample(number)
        for earlier, (role, _) in enumerate(request.seats()):
            if role not in roster.ANALYSTS:
                yield role, sample.model_of(role), earlier
            elif number == 0:
                yield role, sample.model_of(role), min(earlier, 1)


def _typical_call(heard: int) -> Completion:
    read = BRIEFING_TOKENS + heard * TURN_TOKENS
    return Completion("", input_tokens=read, output_tokens=TURN_TOKENS)
