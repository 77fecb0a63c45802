"""Plays any of the fifteen roles by rule."""

from collections.abc import Callable

from glassdesk.research import roster
from glassdesk.research.floor import Floor
from glassdesk.research.outputs import Typed
from glassdesk.research.request import Seat
from glassdesk.research.rules import decisions, speeches
from glassdesk.research.rules.pen import Pen
from glassdesk.research.rules.reports import REPORTS

_PLANS: dict[str, Callable[[Pen], Typed]] = {
    roster.RESEARCH_MANAGER: decisions.investment_plan,
    roster.TRADER: decisions.trade_plan,
    roster.RISK_MANAGER: decisions.verdict,
}


def play_by_rules(seat: Seat, floor: Floor) -> str | Typed:
    pen = Pen(floor)
    if seat.role in REPORTS:
        return REPORTS[seat.role](pen)
    if seat.role in roster.RISK_ANALYSTS:
        return speeches.risk_analyst(pen, seat)
    if seat.role in (roster.BULL, roster.BEAR):
        return speeches.researcher(pen, seat)
    return _PLANS[seat.role](pen)
