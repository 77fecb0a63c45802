"""A typed plan or decision as Markdown."""

from collections.abc import Iterable, Mapping
from typing import Any

from glassdesk.core.facts import RATIO, per_share
from glassdesk.core.formatting import format_value
from glassdesk.core.text import capitalised, one_line
from glassdesk.research.wording.phrases import Phrases

Plan = Mapping[str, Any]
_UNIT_DAYS = {"year": 365, "month": 365 / 12, "week": 7, "day": 1}


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {one_line(line, 2000)}" for line in lines)


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)


def lead(action: str, say: Phrases) -> str:
    """The words that a plan's text starts with."""
    return say("term.pair", name=f"**{say(f'term.{action}')}**", value="")


def span(days: int, say: Phrases) -> str:
    """A horizon in the reader's language, in the largest unit that fits it exactly."""
    unit, count = next(
        (unit, count)
        for unit, length in _UNIT_DAYS.items()
        if round((count := round(days / length)) * length) == days
    )
    return say(f"term.{unit}" if count == 1 else f"term.{unit}s", count=count)


def argument(plan: Plan, say: Phrases) -> str:
    """The part that makes claims, and so goes through the figure check."""
    return paragraphs(
        lead(plan["action"], say) + plan["summary"],
        *(titled(say(f"term.{name}"), plan.get(name) or ()) for name in ("reasons", "risks")),
    )


def titled(title: str, lines: Iterable[str]) -> str | None:
    listed = bullets(lines)
    return f"**{title}**\n\n{listed}" if listed else None


def terms(plan: Plan, currency: str | None, say: Phrases) -> dict[str, str]:
    """The role's own numbers, by their labels."""
    shown = {}
    if plan.get("confidence") is not None:
        shown[say("term.confidence")] = f"{plan['confidence']:.0%}"
    if plan.get("size") is not None:
        shown[say("term.size")] = f"{plan['size']:.1%}"
    for level in ("entry", "stop", "target"):
        if plan.get(level) is not None:
            shown[say(f"term.{level}")] = format_value(plan[level], per_share(currency or ""))
    return shown


def terms_line(plan: Plan, currency: str | None, say: Phrases) -> str:
    shown = terms(plan, currency, say).items()
    return " · ".join(say("term.pair", name=name, value=value) for name, value in shown)


def condition_text(condition: Plan, unit: str, value: float, say: Phrases) -> str:
    metric = say.metric(condition["metric"])
    level = condition["level"]
    text = say(
        "term.condition",
        metric=capitalised(metric),
        comparison=say(f"term.{condition['comparison']}"),
        level=f"{level * 100:.4g}%" if unit == RATIO else format_value(level, unit, say.lang),
    )
    return say("term.now", text=text, value=format_value(value, unit, say.lang))
