"""Holds a plan's levels and conditions against the evidence. The action is never changed."""

from typing import Any

from glassdesk.core.facts import RATIO
from glassdesk.research.dossier import Dossier
from glassdesk.research.outputs import Condition, InvestmentPlan, Typed, Verdict

# An entry this far from the price belongs to another share basis, currency or year.
MAX_ENTRY_DISTANCE = 0.30
MAX_LEVEL_RATIO = 10
_LEVELS = ("entry", "stop", "target")


def vet(output: Typed, dossier: Dossier) -> tuple[Typed, list[str]]:
    """The output without what cannot be right, and a note for each thing that was taken out."""
    if isinstance(output, InvestmentPlan):
        return output, []
    notes: list[str] = []
    changes: dict[str, Any] = dict.fromkeys((*_LEVELS, "size"))
    if output.action in ("buy", "sell") and dossier.price is not None:
        changes = _sound_levels(output.model_dump(), dossier.price, notes)
    if isinstance(output, Verdict):
        tested = (_testable(condition, dossier, notes) for condition in output.conditions)
        changes["conditions"] = [condition for condition in tested if condition]
        if output.action != "abstain":
            notes += _omissions(output, changes["conditions"])
    return output.model_copy(update=changes), notes


def _omissions(verdict: Verdict, conditions: list[Condition]) -> list[str]:
    given = {"reason": any(verdict.reasons), "condition that could overturn it": conditions}
    return [f"The decision has no {what}." for what, present in given.items() if not present]


def _is_near(level: float, price: float) -> bool:
    return price / MAX_LEVEL_RATIO < level < price * MAX_LEVEL_RATIO


def _sound_levels(plan: dict[str, Any], price: float, notes: list[str]) -> dict[str, Any]:
    levels = {name: plan[name] for name in _LEVELS}

    def drop(name: str, why: str) -> None:
        notes.append(f"Left out the {name} of {levels[name]:g}: {why}.")
        levels[name] = None

    if levels["entry"] is not None and abs(levels["entry"] / price - 1) > MAX_ENTRY_DISTANCE:
        drop("entry", f"the price is {price:,.2f}")
    anchor = levels["entry"] or price
    direction = 1 if plan["action"] == "buy" else -1
    for name, side in (("stop", -direction), ("target", direction)):
        level = levels[name]
        if level is None:
            continue
        if not _is_near(level, price):
            drop(name, f"the price is {price:,.2f}")
        elif (level - anchor) * side <= 0:
            drop(name, f"for a {plan['action']} it is on the wrong side of {anchor:,.2f}")
    return levels


def _testable(condition: Condition, dossier: Dossier, notes: list[str]) -> Condition | None:
    written = f"{condition.metric[:60]} {condition.comparison} {condition.level:g}"
    measured = dossier.metric(condition.metric)
    if measured is None:
        notes.append(f"Left out the condition {written}: the evidence has no such figure.")
    elif measured.unit == RATIO and abs(condition.level) > max(2, 10 * abs(measured.value)):
        notes.append(f"Left out the condition {written}: the metric is a fraction, not a percent.")
    elif measured.name == "valuation.price" and not _is_near(condition.level, measured.value):
        notes.append(f"Left out the condition {written}: the price is {measured.value:,.2f}.")
    else:
        if condition.holds(measured.value):
            notes.append(f"The condition {written} is met already, at {measured.value:g}.")
        return condition.model_copy(update={"metric": measured.name})
    return None
