"""What an analysis was asked to do. It is stored with the run, so that a resume does the same."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from glassdesk.agents.choice import HOST, RULES
from glassdesk.research import roster
from glassdesk.research.roster import ROLE_NAMES

MAX_QUERY_LENGTH = 2000
MAX_ROUNDS = 10
MAX_SAMPLES = 20


class Seat(NamedTuple):
    """One turn to speak."""

    role: str
    round: int = 1


@dataclass(frozen=True)
class Options:
    """As a person gives them. What is left out comes from the settings."""

    as_of: str | None = None
    model: str | None = None
    role_models: Mapping[str, str] = field(default_factory=dict)  # by role or team
    agents: Sequence[str] | None = None
    debate_rounds: int | None = None
    risk_rounds: int | None = None
    fast: bool = False
    horizon: str | None = None
    lang: str | None = None
    max_cost: float | None = None
    mcp_config: Path | None = None
    propose: bool = False
    samples: int | None = None
    sample_models: Sequence[str] = ()


class OwnPrompt(BaseModel):
    """What a user's file changes about a role."""

    brief: str
    evidence: list[str] | None = None
    tool_groups: list[str] | None = None


class AnalysisRequest(BaseModel):
    model_config = ConfigDict(frozen=True)

    query: str
    as_of: str | None = None  # None is live
    model: str = RULES
    role_models: dict[str, str] = {}
    roles: tuple[str, ...] = ROLE_NAMES
    roles_with_tools: tuple[str, ...] = roster.ANALYSTS
    debate_rounds: int = 1
    risk_rounds: int = 1
    fast: bool = False
    horizon: str = "3 months"
    horizon_days: int = 91
    lang: str = "en"
    max_cost: float | None = None
    max_steps: int = 30
    mcp_config: str | None = None
    propose: bool = False
    samples: int = 1
    sample_models: tuple[str, ...] = ()  # the samples take them in turn, for all but the analysts
    sees_account: bool = True  # false for a caller who may not learn of it
    by_agent: bool = False  # started with a tool, so that tools may read and cancel it
    own_prompts: dict[str, OwnPrompt] = {}  # their text, so that editing a file changes no run
    notes: tuple[str, ...] = ()  # about the settings, for the reader of the result

    @property
    def is_hosted(self) -> bool:
        return self.model == HOST

    def role(self, name: str) -> roster.Role:
        own, built_in = self.own_prompts.get(name), roster.role(name)
        return replace(built_in, **own.model_dump(exclude_none=True)) if own else built_in

    def house_rules(self) -> str:
        own = self.own_prompts.get(roster.HOUSE_RULES)
        return own.brief if own else roster.house_rules()

    def prompt_version(self) -> str:
        text = self.house_rules()
        for name in ROLE_NAMES:
            role = self.role(name)
            rewired = replace(roster.role(name), brief=role.brief) != role
            text += role.brief + f"{role.evidence}{role.tool_groups}" * rewired
        return hashlib.sha256(text.encode()).hexdigest()[:8]

    def model_of(self, role: str) -> str:
        return self.role_models.get(role, self.model)

    def of_sample(self, number: int) -> Self:
        """As that sample plays it. The first is 0."""
        if not self.sample_models:
            return self
        model = self.sample_models[number % len(self.sample_models)]
        own = {name: model for name in self.roles if name not in roster.ANALYSTS}
        return self.model_copy(update={"role_models": self.role_models | own})

    def models(self, among: Collection[str] = ROLE_NAMES) -> list[str]:
        """Every model that plays one of these roles, in any sample."""
        samples = map(self.of_sample, range(self.samples))
        used = (one.model_of(name) for one in samples for name in self.roles if name in among)
        return list(dict.fromkeys(used))

    def waves(self) -> list[list[Seat]]:
        """The order of play. Seats in one wave speak at once and do not hear each other."""
        groups = [
            *self._in_turn([Seat(roster.OVERVIEW)], [Seat(name) for name in roster.SPECIALISTS]),
            *self._debate((roster.BULL, roster.BEAR), self.debate_rounds),
            [Seat(roster.RESEARCH_MANAGER)],
            [Seat(roster.TRADER)],
            *self._debate(roster.RISK_ANALYSTS, self.risk_rounds),
            [Seat(roster.RISK_MANAGER)],
        ]
        waves = ([seat for seat in group if seat.role in self.roles] for group in groups)
        return [wave for wave in waves if wave]

    def seats(self) -> list[Seat]:
        return [seat for wave in self.waves() for seat in wave]

    def _debate(self, speakers: Sequence[str], rounds: int) -> Iterator[list[Seat]]:
        for number in range(1, rounds + 1):
            yield from self._in_turn(*([Seat(name, number)] for name in speakers))

    def _in_turn(self, *groups: list[Seat]) -> list[list[Seat]]:
        return [[seat for group in groups for seat in group]] if self.fast else list(groups)
