"""What a contestant is, and all that it can see and do in one turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from glassdesk.agents.runner import Runner
from glassdesk.agents.turns import AgentTool
from glassdesk.core.envelope import Envelope
from glassdesk.market.view import MarketView
from glassdesk.store.journal import Steps


@dataclass(frozen=True)
class Briefing:
    """The market at a bar's open. Every contestant gets the same facts, and no strategy."""

    label: str
    now: datetime
    currency: str
    cash: float
    equity: float  # at the opens
    positions: Mapping[str, float]  # shares
    previous_closes: Mapping[str, float]
    opens: Mapping[str, float]  # of the symbols that can be traded now
    previous_profit: Mapping[str, float]  # the last period's result, by position
    notes: Sequence[tuple[str, str]]  # the contestant's own, as label and text, oldest first
    rules: str  # costs, lots and limits, in words


class Seat(Protocol):
    """A contestant's turn. Its view is held at the open, and its orders go through the desk."""

    @property
    def briefing(self) -> Briefing: ...

    @property
    def view(self) -> MarketView: ...

    @property
    def steps(self) -> Steps:
        """This turn's part of the journal. What is recorded here is found again on resume."""

    @property
    def runner(self) -> Runner:
        """Plays model turns under the contest's retries and cost cap."""

    @property
    def tools(self) -> Sequence[AgentTool]:
        """The arena tools, bound to this seat."""

    async def call(self, tool: str, **arguments: Any) -> Envelope:
        """Call an arena tool from code. A resumed turn gets the same answers in the same order."""


class Contestant(Protocol):
    async def play(self, seat: Seat) -> str | None:
        """Trade one period. Returns a note to itself. An exception fails the period."""
