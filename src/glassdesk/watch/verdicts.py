"""A company's latest verdict, as a list of things that code can test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from glassdesk.core.facts import SHARES, per_share
from glassdesk.market.price_reader import CorporateAction
from glassdesk.research.outputs import Condition
from glassdesk.research.record.calls import Call

PRICE = "valuation.price"


@dataclass(frozen=True)
class Trigger:
    key: str  # unique among the company's events
    kind: Literal["stop", "target", "condition"]
    condition: Condition
    unit: str
    met_at_call: bool  # then meeting it is no change

    def restated(self, factor: float) -> Condition:
        """For shares of which `factor` make one share of the call's day."""
        scale = 1 / factor if self.unit.endswith("/share") else factor if self.unit == SHARES else 1
        return self.condition.model_copy(update={"level": round(self.condition.level * scale, 8)})

    def described(self, factor: float) -> dict[str, Any]:
        terms = self.restated(factor).model_dump()
        return {"key": self.key, "kind": self.kind, **terms, "unit": self.unit}


@dataclass(frozen=True)
class Verdict:
    call: Call
    summary: str
    triggers: tuple[Trigger, ...]
    evidence: Mapping[str, Mapping[str, Any]]  # by name

    @classmethod
    def of(cls, call: Call, analysis: Mapping[str, Any]) -> "Verdict":
        decision = analysis["decision"]
        evidence = {item["name"]: item for item in analysis["evidence"]}
        against, towards = ("<=", ">=") if call.action == "buy" else (">=", "<=")
        tests: list[tuple[Any, Condition]] = [
            (kind, Condition(metric=PRICE, comparison=comparison, level=decision[kind]))  # type: ignore[arg-type]
            for kind, comparison in (("stop", against), ("target", towards))
            if decision[kind] is not None and call.action != "hold"
        ]
        tests += [("condition", Condition(**terms)) for terms in decision["conditions"]]
        triggers = []
        for number, (kind, condition) in enumerate(tests):
            item = evidence.get(condition.metric, {})
            price_unit = per_share(analysis["instrument"]["currency"] or "")
            unit = price_unit if condition.metric == PRICE else item.get("unit", "")
            met = isinstance(value := item.get("value"), int | float) and condition.holds(value)
            triggers.append(Trigger(f"{call.run_id}/{number}", kind, condition, unit, met))
        return cls(call, decision["summary"], tuple(triggers), evidence)

    @property
    def expiry_key(self) -> str:
        return f"{self.call.run_id}/expired"

    def value_of(self, name: str) -> Any:
        return self.evidence.get(name, {}).get("value")

    def split_factor(self, actions: Sequence[CorporateAction], until: datetime) -> float:
        """How many shares one share of the call has become."""
        return math.prod(
            action.value
            for action in actions
            if action.kind == "split" and self.call.as_of < action.known_at <= until
        )

    def described(self) -> dict[str, Any]:
        call = self.call
        return {
            "run_id": call.run_id,
            "action": call.action,
            "confidence": call.confidence,
            "summary": self.summary,
            "as_of": call.as_of,
            "called_at": call.called_at,
            "due": call.due,
            "hindsight": call.hindsight,
            "by_agent": call.by_agent,
            "model": " + ".join(call.models),
        }


def latest_call(calls: Sequence[Call], now: datetime) -> Call | None:
    """An abstention or a failure replaces no verdict, and an agent's none of the person's."""
    made = [call for call in reversed(calls) if call.action and call.called_at <= now]
    return min(made, key=lambda call: call.by_agent, default=None)
