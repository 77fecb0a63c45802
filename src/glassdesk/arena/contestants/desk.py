"""The research desk as a contestant: it reviews a few symbols, and trades on the verdicts."""

import hashlib
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from glassdesk.agents.choice import ModelChoice
from glassdesk.arena.config import Symbol
from glassdesk.arena.contestant import Briefing, Seat
from glassdesk.arena.contestants.desk_analysis import DECIDERS, analyse
from glassdesk.arena.contestants.desk_orders import act_on
from glassdesk.arena.contestants.options import read_options
from glassdesk.arena.setup import Setup
from glassdesk.core.errors import UsageError
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.research import roster
from glassdesk.research.options import horizon_days, parse_roles
from glassdesk.research.own_prompts import read_own_prompts
from glassdesk.research.request import MAX_ROUNDS, AnalysisRequest, OwnPrompt


class DeskOptions(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    roles: tuple[str, ...] = roster.ROLE_NAMES
    debate_rounds: int = Field(1, ge=0, le=MAX_ROUNDS)
    risk_rounds: int = Field(1, ge=0, le=MAX_ROUNDS)
    fast: bool = False
    tool_steps: int = Field(0, ge=0, le=100)  # for each analyst
    horizon: str = Field("1 month", max_length=60)
    max_symbols: int = Field(5, ge=1, le=2000)  # in one review
    review_every: int = Field(5, ge=1, le=1000)  # trading days
    watchlist: list[Symbol] | None = Field(None, min_length=1, max_length=2000)
    position_size: Annotated[float, Field(gt=0, le=1)] | Literal["verdict"] = 0.1
    prompts: str | None = Field(None, max_length=1000)  # a folder, from the config's

    @field_validator("roles", mode="before")
    @classmethod
    def _with_a_decider(cls, given: Any) -> tuple[str, ...]:
        names = given.split(",") if isinstance(given, str) else given
        if not (isinstance(names, list | tuple) and names and all(type(n) is str for n in names)):
            raise ValueError('list roles or teams, such as ["analysts", "trader"]')
        try:
            roles = parse_roles(names)
        except UsageError as error:
            raise ValueError(error.message.replace("--agents", "it").rstrip(".")) from None
        return roles if set(roles) & set(DECIDERS) else (*roles, roster.RISK_MANAGER)

    @field_validator("horizon")
    @classmethod
    def _a_span(cls, given: str) -> str:
        try:
            horizon_days(given)
        except UsageError as error:
            raise ValueError(error.message.removeprefix("--horizon ").rstrip(".")) from None
        return given


def desk_contestant(setup: Setup) -> "DeskContestant":
    model, options = setup.model(), read_options(DeskOptions, setup)
    own = read_own_prompts(setup.folder / options.prompts) if options.prompts else {}
    if options.prompts and not own:
        raise setup.wrong("prompts", "name a folder that holds files such as trader.md.")
    return DeskContestant(model, options, own)


class DeskContestant:
    """Keeps no state. It leaves a note only after a review, so the last note dates that."""

    def __init__(
        self, model: ModelChoice, options: DeskOptions, own_prompts: dict[str, OwnPrompt]
    ) -> None:
        self._model = model
        self._options = options
        self._request = AnalysisRequest(
            query="",
            model=model.label,
            roles=options.roles,
            roles_with_tools=roster.ANALYSTS if options.tool_steps else (),
            debate_rounds=options.debate_rounds,
            risk_rounds=options.risk_rounds,
            fast=options.fast,
            horizon=options.horizon,
            horizon_days=horizon_days(options.horizon),
            max_steps=options.tool_steps,
            own_prompts=own_prompts,
        )

    async def play(self, seat: Seat) -> str | None:
        symbols = self._to_review(seat.briefing)
        if not symbols or not self._is_due(seat.briefing, symbols[0]):
            return None
        # One at a time, so that a failure pays for no further analysis.
        calls = {each: await analyse(seat, each, self._request, self._model) for each in symbols}
        return await act_on(calls, seat, self._options.position_size)

    def _is_due(self, briefing: Briefing, symbol: str) -> bool:
        if not briefing.notes:
            return True
        last = date.fromisoformat(briefing.notes[-1][0][:10])
        sessions = calendar_of(market_of(symbol)).sessions(last, briefing.now.date())
        return len(sessions) > self._options.review_every

    def _to_review(self, briefing: Briefing) -> list[str]:
        """Drawn by the date alone, so that two desks in one contest look at the same symbols.

        Holdings take up to half of the places, as one that is not reviewed cannot be sold.
        """
        most, listed = self._options.max_symbols, self._options.watchlist or briefing.opens
        drawn = sorted(
            (symbol for symbol in briefing.opens if symbol in listed),
            key=lambda symbol: hashlib.sha256(f"{briefing.label[:10]} {symbol}".encode()).digest(),
        )
        held = [symbol for symbol in drawn if briefing.positions.get(symbol)][: (most + 1) // 2]
        return list(dict.fromkeys([*held, *drawn]))[:most]
