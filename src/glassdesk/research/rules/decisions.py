"""The two plans and the decision, by rule."""

import math
from typing import Any

from glassdesk.research import roster
from glassdesk.research.outputs import Condition, InvestmentPlan, TradePlan, Verdict
from glassdesk.research.rules.pen import Pen
from glassdesk.research.rules.scorecard import AREAS, LEAST_COVERAGE

STOP_ATRS_AT_A_MONTH = 2.0  # grows with the root of the horizon, as noise does
WIDEST_STOP = 0.25  # of the price
REWARD_TO_RISK = 2.0
RISK_PER_TRADE = 0.005  # of the account, if the stop is hit
LARGEST_SIZE = 0.05
HIGH_VOLATILITY = 0.45
_CONDITION_STEPS = {"financials.revenue_growth": 0.05, "financials.operating_margin": 0.05}


def investment_plan(pen: Pen) -> InvestmentPlan:
    say, card = pen.say, pen.card
    favour, against = card.side(1), card.side(-1)
    reasons, risks = {
        "buy": (favour[:4], against[:3]),
        "sell": (against[:4], favour[:3]),
        "hold": (favour[:2] + against[:2], against[2:4]),
    }[card.action]
    if not reasons:  # nothing leans either way, which is the reason to hold
        reasons = [reading for area in card.areas.values() for reading in area.readings][:3]
    absent = [say(f"area.{area.name}") for area in AREAS if area.name not in card.areas]
    against_call = [say("rules.against_call", point=point) for point in pen.points(risks)]
    gaps = [say("rules.gaps", areas=say.listing(absent))] if absent else []
    return InvestmentPlan(
        action=card.action,
        confidence=card.confidence,
        summary=_ruling(pen),
        reasons=pen.points(reasons),
        risks=[*(against_call if card.action == "sell" else pen.points(risks)), *gaps],
    )


def trade_plan(pen: Pen) -> TradePlan:
    action, price, distance = planned_action(pen), _price(pen), _stop_distance(pen)
    figures = {"price": pen.figure("valuation.price"), "atr": pen.figure("technicals.atr_14")}
    if action == "hold" and pen.card.coverage < LEAST_COVERAGE:
        return TradePlan(action=action, summary=pen.say("rules.thin", symbol=pen.symbol))
    if action == "hold" or distance is None:
        phrase = "rules.trade_hold" if action == "hold" else "rules.trade_no_range"
        return TradePlan(action=action, summary=pen.say(phrase, **figures))
    direction = 1 if action == "buy" else -1
    limit = pen.dossier.metric("account.limit_order_size")
    size = min(RISK_PER_TRADE * price / distance, LARGEST_SIZE, limit.value if limit else 1)
    return TradePlan(
        action=action,
        size=round(size, 3) if action == "buy" else None,
        entry=_tick(price),
        stop=_tick(price - direction * distance),
        target=_tick(price + direction * distance * REWARD_TO_RISK),
        summary=pen.say(f"rules.trade_{action}", **figures),
    )


def verdict(pen: Pen) -> Verdict:
    plan = pen.floor.output_of(roster.RESEARCH_MANAGER) or investment_plan(pen).model_dump()
    if pen.card.coverage < LEAST_COVERAGE:
        summary = pen.say("rules.thin", symbol=pen.symbol)
        return Verdict(
            action="abstain", confidence=0, summary=summary, reasons=[], risks=[], conditions=[]
        )
    trade = dict(pen.floor.output_of(roster.TRADER) or trade_plan(pen).model_dump())
    summary = plan["summary"] if plan["action"] == trade["action"] else trade["summary"]
    if trade["action"] == "buy" and trade["size"] and is_volatile(pen):
        trade["size"] = round(trade["size"] / 2, 3)
        summary = pen.say.sentences(summary, pen.say("rules.halved"))
    conditions = _conditions(pen, trade)
    return Verdict.model_validate(plan | trade | {"summary": summary, "conditions": conditions})


def planned_action(pen: Pen) -> Any:
    """Follows the latest plan on the floor, whoever wrote it."""
    plan = pen.floor.output_of(roster.TRADER) or pen.floor.output_of(roster.RESEARCH_MANAGER)
    return plan["action"] if plan else pen.card.action


def is_volatile(pen: Pen) -> bool:
    measured = pen.dossier.metric("volatility.historical_volatility")
    return measured is None or measured.value > HIGH_VOLATILITY


def _ruling(pen: Pen) -> str:
    say, card = pen.say, pen.card
    if card.coverage < LEAST_COVERAGE:
        return say("rules.thin", symbol=pen.symbol)
    pulls = sorted((area.score * area.weight, name) for name, area in card.areas.items())
    (least, weakest), (most, strongest) = pulls[0], pulls[-1]
    return say.sentences(
        say(f"rules.ruling_{card.action}", symbol=pen.symbol, score=pen.figure("overall_score")),
        say("rules.strongest", area=say(f"area.{strongest}")) if most > 0 else None,
        say("rules.weakest", area=say(f"area.{weakest}")) if least < 0 else None,
    )


def _conditions(pen: Pen, trade: dict[str, Any]) -> list[Condition]:
    """A price that proves the call wrong, and a clear turn in the business."""
    price, action = _price(pen), trade["action"]
    distance = abs(price - trade["stop"]) if trade["stop"] else _stop_distance(pen)
    directions = {"buy": (-1,), "sell": (1,), "hold": (-1, 1)}[action]
    levels = [("valuation.price", d, _tick(price + d * distance)) for d in directions if distance]
    for metric, step in _CONDITION_STEPS.items():
        if measured := pen.dossier.metric(metric):
            levels.append((metric, directions[0], round(measured.value + directions[0] * step, 2)))
    return [
        Condition(metric=metric, comparison="<" if direction < 0 else ">", level=level)
        for metric, direction, level in levels
    ]


def _stop_distance(pen: Pen) -> float | None:
    atr = pen.dossier.metric("technicals.atr_14")
    if atr is None or not atr.value:
        return None
    months = max(pen.floor.request.horizon_days / 30, 1)
    return float(
        min(STOP_ATRS_AT_A_MONTH * atr.value * math.sqrt(months), WIDEST_STOP * _price(pen))
    )


def _price(pen: Pen) -> float:
    assert pen.dossier.price is not None  # without one the desk skips these roles
    return pen.dossier.price


def _tick(price: float) -> float:
    return round(price, 2) if price >= 1 else float(f"{price:.4g}")
