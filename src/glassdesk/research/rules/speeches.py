"""Both debates, by rule: each speaker argues from its own side of the scorecard."""

from collections.abc import Callable

from glassdesk.research import roster
from glassdesk.research.request import Seat
from glassdesk.research.rules.decisions import is_volatile, planned_action
from glassdesk.research.rules.pen import Pen
from glassdesk.research.rules.scorecard import lean
from glassdesk.research.wording.plans import bullets, paragraphs

POINTS_A_ROUND = 3


def researcher(pen: Pen, seat: Seat) -> str:
    say = pen.say
    name, sign, rival = (
        ("bull", 1, roster.BEAR) if seat.role == roster.BULL else ("bear", -1, roster.BULL)
    )
    mine, theirs = pen.card.side(sign), pen.card.side(-sign)
    fresh = bullets(pen.points(mine[(seat.round - 1) * POINTS_A_ROUND :][:POINTS_A_ROUND]))
    answer = None
    if theirs and pen.floor.latest(rival):
        ahead = sum(reading.pull for reading in mine + theirs) * sign > 0
        answer = say("rules.outweighs" if ahead else "rules.concedes", point=pen.point(theirs[0]))
    if seat.round == 1:
        opening = say(f"rules.{name}_opening" if mine else f"rules.{name}_empty", symbol=pen.symbol)
        return paragraphs(opening, fresh, answer)
    return paragraphs(answer, say("rules.further" if fresh else "rules.rests"), fresh)


def risk_analyst(pen: Pen, seat: Seat) -> str:
    return _RISK_VIEWS[seat.role](pen) if seat.round == 1 else pen.say("rules.no_change")


def _aggressive(pen: Pen) -> str:
    best = bullets(pen.points(pen.card.side(1)[:1]))
    if not best:
        return pen.say("rules.aggressive_none")
    stance = "buy" if planned_action(pen) == "buy" else "other"
    return paragraphs(pen.say(f"rules.aggressive_{stance}"), best)


def _safe(pen: Pen) -> str:
    known = pen.dossier.metric("volatility.historical_volatility")
    stance = "unknown" if not known else "wild" if is_volatile(pen) else "calm"
    selling = planned_action(pen) == "sell"
    worst = bullets(pen.points(pen.card.side(-1)[:1]))
    return paragraphs(
        pen.say(f"rules.safe_{stance}"),
        pen.figures(
            "volatility.historical_volatility", "volatility.max_drawdown_1y", "volatility.beta"
        ),
        worst and pen.say("rules.safe_agrees" if selling else "rules.safe_worry"),
        worst,
    )


def _neutral(pen: Pen) -> str:
    leans = {lean(area.score) for area in pen.card.areas.values()}
    stance = "split" if {0, 2} <= leans else "agree"
    readings = bullets(pen.area_reading(name) for name in pen.card.areas)
    return paragraphs(pen.say(f"rules.neutral_{stance}"), readings)


_RISK_VIEWS: dict[str, Callable[[Pen], str]] = dict(
    zip(roster.RISK_ANALYSTS, (_aggressive, _safe, _neutral), strict=True)
)
