"""What a summary picks out of an analysis: key figures, best arguments and conditions."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from glassdesk.agents.choice import RULES
from glassdesk.reports import document as d
from glassdesk.reports import verdict
from glassdesk.reports.turns import clipped, first_turn, points, run_in, spoken
from glassdesk.reports.words import Words
from glassdesk.research import roster
from glassdesk.research.result import Analysis
from glassdesk.research.wording import plans

# The first eight that the run has. The later ones serve where there are no statements.
_KEY_FIGURES = (
    *("valuation.price", "valuation.market_cap", "valuation.pe", "financials.revenue_ttm"),
    *("financials.revenue_growth", "financials.operating_margin", "technicals.return_6m"),
    *("volatility.historical_volatility", "technicals.high_52w", "technicals.low_52w"),
    *("technicals.sma_200", "technicals.rsi_14", "volatility.max_drawdown_1y"),
)
_ARGUMENT_ROOM = 400


def key_figures(analysis: Analysis) -> list[dict[str, Any]]:
    known = {item["name"]: item for item in analysis["evidence"] if item["value"] is not None}
    return [known[name] for name in _KEY_FIGURES if name in known][:8]


def both_sides(analysis: Analysis, say: Words) -> list[d.Block]:
    """Without a debate, the decision's own first reason and first risk stand in."""
    sides: dict[str, tuple[d.Tone, d.Line]] = {
        "bull": ("up", _best_argument(analysis, say, roster.BULL)),
        "bear": ("down", _best_argument(analysis, say, roster.BEAR)),
    }
    if not any(line for _, line in sides.values()):
        sides = {
            name: ("none", line)
            for name in ("reason", "risk")
            if (line := run_in(verdict.listed(analysis, say, f"{name}s")))
        }
    unheard = d.plain(say("document.unheard"))
    panels = [
        d.Panel(
            say(f"document.{name}"), tone, [d.Paragraph(clipped(line or unheard, _ARGUMENT_ROOM))]
        )
        for name, (tone, line) in sides.items()
    ]
    return [d.Panels(panels)] if panels else []


def conditions(
    analysis: Analysis,
    say: Words,
    worded: Callable[[str, dict[str, Any]], str] = lambda text, _: text,
) -> list[d.Panel]:
    """What would overturn the decision. `worded` gets each line with the evidence that it tests."""
    if analysis["decision"]["status"] != "decided":
        return []
    evidence = {item["name"]: item for item in reversed(analysis["evidence"])}
    lines = [
        d.plain(worded(plans.condition_text(condition, item["unit"], item["value"], say), item))
        for condition in analysis["decision"]["conditions"]
        if (item := evidence.get(condition["metric"]))
    ]
    blocks = d.bulleted(lines) or [d.Paragraph(d.plain(say("document.no_conditions")))]
    return [d.Panel(say("term.conditions"), "none", blocks)]


def _best_argument(analysis: Analysis, say: Words, role: str) -> d.Line:
    """A researcher is briefed to open with a thesis and then its best argument."""
    if (turn := first_turn(analysis, role)) is None:
        return []
    blocks = spoken(turn, say)
    if analysis["reports"].get(role, {}).get("model") == RULES:  # whose thesis is a formula
        return next(points([b for b in blocks if isinstance(b, d.Items)] or blocks), [])
    opening = [d.Paragraph(line) for line in islice(points(blocks), 2)]
    return run_in(opening or blocks)
