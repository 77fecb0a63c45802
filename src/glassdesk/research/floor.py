"""The desk's floor: what has been said so far, with each figure checked."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from glassdesk.agents.figures.answers import evidence_from_answer
from glassdesk.agents.figures.check import Figure, FigureChecker
from glassdesk.core.evidence import Evidence
from glassdesk.core.facts import per_share
from glassdesk.research.dossier import Dossier
from glassdesk.research.request import AnalysisRequest, Seat
from glassdesk.research.wording.phrases import Phrases
from glassdesk.research.wording.plans import lead


@dataclass(frozen=True)
class Contribution:
    """How a seat's turn ended. A failure has an error and no text, so none can pass as a report."""

    status: Literal["done", "skipped", "failed"]
    text: str = ""  # Markdown; every figure in it is checked
    terms: str = ""  # a plan's own levels and conditions, which are not claims
    output: dict[str, Any] | None = None
    model: str | None = None  # None when code spoke for the role
    tool_calls: Sequence[dict[str, Any]] = ()
    notes: Sequence[str] = ()
    error: str | None = None

    @property
    def full_text(self) -> str:
        return f"{self.text}\n\n{self.terms}" if self.terms else self.text


@dataclass(frozen=True)
class Statement:
    seat: Seat
    said: Contribution
    figures: list[Figure] = field(default_factory=list)

    @property
    def unverified(self) -> list[str]:
        return list(dict.fromkeys(f.text for f in self.figures if not f.verified))


class Floor:
    def __init__(self, request: AnalysisRequest, dossier: Dossier) -> None:
        self.request = request
        self.dossier = dossier
        self.say = Phrases(request.lang)
        self.statements: list[Statement] = []
        self._from_tools: list[Evidence] = []
        self._levels: list[Evidence] = []
        self._checker = FigureChecker(dossier.evidence)
        self._level_checker = FigureChecker(self._levels)

    @property
    def evidence(self) -> list[Evidence]:
        return [*self.dossier.evidence, *self._from_tools]

    def fork(self, request: AnalysisRequest) -> Self:
        """A floor that has heard all this, and goes on by itself."""
        fork = copy(self)
        fork.request, fork.statements = request, list(self.statements)
        fork._from_tools, fork._levels = list(self._from_tools), list(self._levels)
        return fork

    def latest(self, role: str) -> Statement | None:
        return next((s for s in reversed(self.statements) if s.seat.role == role), None)

    def output_of(self, role: str) -> dict[str, Any] | None:
        statement = self.latest(role)
        return statement.said.output if statement else None

    def hear(self, wave: Sequence[tuple[Seat, Contribution]]) -> None:
        """Takes a whole wave in seat order, so that who finished first changes nothing."""
        known, levels = len(self._from_tools), len(self._levels)
        for seat, said in wave:
            self._note_tool_answers(seat, said)
            self._note_levels(said.output or {})
        if len(self._from_tools) > known:
            self._checker = FigureChecker(self.evidence)
        if len(self._levels) > levels:
            self._level_checker = FigureChecker(self._levels)
        self.statements += [
            Statement(seat, said, self.figures_in(self._own_words(said))) for seat, said in wave
        ]

    def figures_in(self, text: str) -> list[Figure]:
        figures = self._checker.check(text)
        if not self._levels or all(figure.verified for figure in figures):
            return figures
        # A plan's level, quoted by a colleague, is an opinion under discussion and not a claim.
        quoted = {f.start for f in self._level_checker.check(text) if f.verified}
        return [f for f in figures if f.verified or f.start not in quoted]

    def _own_words(self, said: Contribution) -> str:
        """Code opens a plan with "Buy:", after which any price would read as the plan's level."""
        opening = lead(said.output["action"], self.say) if said.output else ""
        return said.text.removeprefix(opening).rjust(len(said.text))

    def _note_tool_answers(self, seat: Seat, said: Contribution) -> None:
        for call in said.tool_calls:
            if call["answer"]["ok"]:
                self._from_tools.append(
                    evidence_from_answer(
                        f"T{len(self._from_tools) + 1}",
                        f"tool.{call['name']}",
                        call["answer"]["data"],
                        source=f"the tool {call['name']}, called by {seat.role}",
                        known_at=self.dossier.as_of,
                    )
                )

    def _note_levels(self, plan: dict[str, Any]) -> None:
        unit = per_share(self.dossier.instrument.currency or "")
        self._levels += [
            Evidence(name, f"plan.{name}", plan[name], unit)
            for name in ("entry", "stop", "target")
            if plan.get(name) is not None
        ]
