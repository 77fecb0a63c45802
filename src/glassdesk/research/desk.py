"""The workflow: plays each wave of seats, and finds in the journal those that already spoke."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, TypeVar

from glassdesk.agents.turns import TurnFailed
from glassdesk.core.errors import GlassdeskError, ModelError
from glassdesk.research import roster
from glassdesk.research.floor import Contribution, Floor
from glassdesk.research.request import AnalysisRequest, Seat
from glassdesk.store.journal import Steps

OUTCOME, FAILURE = "outcome", "failure"
_NEEDS_A_PRICE = (roster.RESEARCH_MANAGER, roster.TRADER, *roster.TEAMS["risk"])
_WHOLE = slice(None)

T = TypeVar("T")
Speak = Callable[[Seat, Floor, Steps], Awaitable[Contribution]]


class Record(Protocol):
    """Where turns are journalled: a run's own journal, or a part of a contest's."""

    def steps(self, role: str, prefix: str) -> Steps: ...


@dataclass(frozen=True)
class Progress:
    seat: Seat
    state: Literal["working", "done", "skipped", "failed"]
    recalled: bool = False  # found in the journal, not played now


def recall(floor: Floor, journal: Record, waves: slice = _WHOLE) -> None:
    """Put on the floor whatever the journal holds. Calls nothing and writes nothing."""
    for wave in floor.request.waves()[waves]:
        found = ((seat, outcome_of(seat, journal) or _last_failure(seat, journal)) for seat in wave)
        floor.hear([(seat, said) for seat, said in found if said])


def seat_states(request: AnalysisRequest, journal: Record, *, playing: bool) -> dict[Seat, str]:
    """While a run is played, the first wave that has not ended is at work."""
    states: dict[Seat, str] = {}
    for wave in request.waves():
        for seat in wave:
            said = outcome_of(seat, journal) or _last_failure(seat, journal)
            states[seat] = said.status if said else "working" if playing else "waiting"
        playing = playing and all(states[seat] != "working" for seat in wave)
    return states


def a_model_spoke(seats: Iterable[Seat], journal: Record) -> bool:
    return any((found := outcome_of(seat, journal)) and found.model for seat in seats)


async def all_to_their_end(work: Iterable[Awaitable[T]]) -> list[T]:
    """Raises only once all have ended, since a call in flight is paid for."""
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


class Desk:
    def __init__(
        self, floor: Floor, journal: Record, speak: Speak, report: Callable[[Progress], None]
    ) -> None:
        self._floor = floor
        self._journal = journal
        self._speak = speak
        self._report = report

    async def run(self, part: slice = _WHOLE, *, built_on: bool = False) -> None:
        """Raises ModelError if the run cannot end well, and BudgetSpent at the cap.

        `built_on` says that a model has read this part of the waves on another floor.
        """
        waves = self._floor.request.waves()
        for number, wave in list(enumerate(waves))[part]:
            later = [seat for following in waves[number + 1 :] for seat in following]
            # A failed turn is tried again on resume, unless a model has since built on its absence.
            settled = built_on or a_model_spoke(later, self._journal)
            said = await all_to_their_end(self._play(s, retry_failures=not settled) for s in wave)
            self._floor.hear(list(zip(wave, said, strict=True)))
            if not settled:
                self._stop_if_hopeless(wave, is_last=not later)

    async def _play(self, seat: Seat, retry_failures: bool) -> Contribution:
        said = outcome_of(seat, self._journal)
        if said is None and not retry_failures:
            said = _last_failure(seat, self._journal)
        if said:
            self._report(Progress(seat, said.status, recalled=True))
            return said
        steps = steps_of(seat, self._journal)
        try:
            said = _read(steps.record(OUTCOME, OUTCOME, await self._take_turn(seat, steps)))
        except TurnFailed as error:
            model = self._floor.request.model_of(seat.role)
            failed = Contribution("failed", model=model, error=error.message)
            attempt = len(_failures(seat, self._journal)) + 1
            said = _read(steps.record(f"{FAILURE}-{attempt}", FAILURE, failed))
        self._report(Progress(seat, said.status))
        return said

    async def _take_turn(self, seat: Seat, steps: Steps) -> Contribution:
        if self._floor.dossier.price is None and seat.role in _NEEDS_A_PRICE:
            return Contribution("skipped")
        self._report(Progress(seat, "working"))
        said = await self._speak(seat, self._floor, steps)
        return replace(said, text=said.text.strip())

    def _stop_if_hopeless(self, wave: list[Seat], *, is_last: bool) -> None:
        statements = self._floor.statements
        asked = [s for s in statements if s.said.model]
        failed = [s for s in asked if s.said.status == "failed"]
        if not failed:
            return
        if failed[-1].seat.role == roster.RISK_MANAGER:
            raise _gave_up("The risk manager failed, so there is no decision.", failed[-1].said)
        past_overview = is_last or wave != [Seat(roster.OVERVIEW)]
        reports = [s for s in asked if s.seat.role in roster.SPECIALISTS] or asked
        if past_overview and all(s.said.status == "failed" for s in reports):
            raise _gave_up(
                "No report came back, so there is nothing to decide on.", failed[-1].said
            )


def _gave_up(what: str, said: Contribution) -> GlassdeskError:
    return ModelError(f"{what} {said.error}")


def steps_of(seat: Seat, journal: Record) -> Steps:
    return journal.steps(seat.role, f"round-{seat.round}/")


def outcome_of(seat: Seat, journal: Record) -> Contribution | None:
    payload = steps_of(seat, journal).find(OUTCOME)
    return _read(payload) if payload else None


def _failures(seat: Seat, journal: Record) -> list[Any]:
    steps = steps_of(seat, journal)
    found: list[Any] = []
    while payload := steps.find(f"{FAILURE}-{len(found) + 1}"):
        found.append(payload)
    return found


def _last_failure(seat: Seat, journal: Record) -> Contribution | None:
    failures = _failures(seat, journal)
    return _read(failures[-1]) if failures else None


def _read(payload: dict[str, Any]) -> Contribution:
    return Contribution(**payload)
