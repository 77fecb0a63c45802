"""One analysis by the research desk, played and journalled within a contestant's turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.turns import TurnFailed
from glassdesk.arena.contestant import Briefing, Seat
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import ModelError
from glassdesk.core.evidence import Evidence
from glassdesk.core.facts import RATIO, SHARES
from glassdesk.core.threads import in_thread
from glassdesk.research import roster
from glassdesk.research.account import BASKET
from glassdesk.research.cast import Cast
from glassdesk.research.desk import Desk
from glassdesk.research.dossier import Dossier, gather
from glassdesk.research.floor import Floor
from glassdesk.research.request import AnalysisRequest
from glassdesk.research.request import Seat as Speaker
from glassdesk.research.rules.player import play_by_rules
from glassdesk.research.rules.scorecard import with_scores
from glassdesk.store.journal import Steps
from glassdesk.tools.definition import ToolContext

# The first of these that the desk has gives its verdict.
DECIDERS = (roster.RISK_MANAGER, roster.TRADER, roster.RESEARCH_MANAGER)
_DOSSIER, _VERDICT = "dossier", "verdict"


@dataclass(frozen=True)
class Call:
    action: Literal["buy", "hold", "sell", "abstain"]
    size: float | None
    summary: str


@dataclass(frozen=True)
class _Within:
    """Gives each of the desk's roles steps of its own among the seat's."""

    outer: Steps

    def steps(self, role: str, prefix: str) -> Steps:
        return replace(self.outer, prefix=f"{self.outer.prefix}{role}/{prefix}")


async def analyse(seat: Seat, symbol: str, request: AnalysisRequest, model: ModelChoice) -> Call:
    """Raises ModelError if the desk reaches no verdict."""
    steps = _Within(seat.steps).steps("desk", f"{symbol}/")
    recorded = steps.find(_VERDICT)
    if recorded is None:
        steps.require_live(_VERDICT)
        request = request.model_copy(update={"query": f"Should we buy, hold or sell {symbol}?"})
        if model.is_rules:
            call = _by_rules(await in_thread(partial(_gather, seat, symbol)), request)
        else:
            call = await _by_model(seat, symbol, request, model, steps)
        recorded = steps.record(_VERDICT, _VERDICT, call)
    return Call(**recorded)


def _by_rules(dossier: Dossier, request: AnalysisRequest) -> Call:
    """No speech of the rules moves their verdict, so a contest spares them the writing."""
    if dossier.price is None:
        return _without_price(dossier)
    scored = with_scores(dossier, request.horizon_days, request.roles)
    decided = play_by_rules(Speaker(_decider(request)), Floor(request, scored))
    return _call(jsonable(decided))


async def _by_model(
    seat: Seat, symbol: str, request: AnalysisRequest, model: ModelChoice, steps: Steps
) -> Call:
    recorded = steps.find(_DOSSIER) or steps.record(
        _DOSSIER, _DOSSIER, await in_thread(partial(_gather, seat, symbol))
    )
    floor = Floor(request, Dossier.from_json(recorded))
    if floor.dossier.price is None:
        return _without_price(floor.dossier)
    models = dict.fromkeys(request.roles, model)
    async with Cast(request, models, ToolContext(seat.view), runner=seat.runner) as cast:
        try:
            await Desk(floor, _Within(steps), cast.speak, lambda _: None).run()
        except ModelError as error:
            if type(error) is not ModelError:  # the model itself is unusable, not this analysis
                raise
            raise TurnFailed(f"The analysis of {symbol} failed. {error.message}") from error
    decider = _decider(request)
    plan, statement = floor.output_of(decider), floor.latest(decider)
    if plan is None:
        cause = statement and statement.said.error
        raise TurnFailed(f"The analysis of {symbol} failed: {decider} gave no verdict. {cause}")
    return _call(plan)


def _decider(request: AnalysisRequest) -> str:
    return next(name for name in DECIDERS if name in request.roles)


def _call(plan: dict[str, Any]) -> Call:
    return Call(plan["action"], plan.get("size"), plan["summary"])


def _without_price(dossier: Dossier) -> Call:
    return Call("abstain", None, dossier.no_price_reason or "")


def _gather(seat: Seat, symbol: str) -> Dossier:
    dossier = gather(seat.view, seat.view.instrument(symbol))
    return dossier.with_evidence(
        Evidence("", f"{BASKET}.{name}", value, unit, None, dossier.as_of, "the contest")
        for name, value, unit in _account(seat.briefing, symbol)
    )


def _account(briefing: Briefing, symbol: str) -> Iterator[tuple[str, float, str]]:
    held = briefing.positions.get(symbol, 0)
    yield "equity", briefing.equity, briefing.currency
    yield "cash", briefing.cash, briefing.currency
    yield "shares_held", held, SHARES
    if held:
        yield "position_weight", held * briefing.opens[symbol] / briefing.equity, RATIO
