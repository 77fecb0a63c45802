"""Repeats the debate and the decision on one set of analysts' reports."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from glassdesk.core.errors import ModelError
from glassdesk.research import roster
from glassdesk.research.desk import (
    Desk,
    Progress,
    Speak,
    a_model_spoke,
    all_to_their_end,
    recall,
    seat_states,
)
from glassdesk.research.floor import Floor
from glassdesk.research.request import AnalysisRequest, Seat
from glassdesk.store.journal import Journal, Steps

SAMPLES_AT_ONCE = 5
_PRECEDENCE = ("working", "waiting", "done", "failed", "skipped")


@dataclass(frozen=True)
class SampleRecord:
    """One sample's part of the journal. All samples share the analysts' turns."""

    journal: Journal
    sample: int

    def steps(self, role: str, prefix: str) -> Steps:
        return self.journal.steps(role, prefix, 0 if role in roster.ANALYSTS else self.sample)


async def play_samples(
    floor: Floor,
    journal: Journal,
    speaker: Callable[[AnalysisRequest], Speak],
    report: Callable[[Progress], None],
) -> list[Floor]:
    """Each sample's floor. A sample that fails leaves its failure there, and stops no other."""
    request = floor.request
    if request.samples == 1:
        await Desk(floor, journal, speaker(request), report).run()
        return [floor]
    shared, own = _parts(request)
    records = [SampleRecord(journal, number) for number in range(request.samples)]
    debate = [seat for wave in request.waves()[own] for seat in wave]
    built_on = any(a_model_spoke(debate, record) for record in records)
    await Desk(floor, journal, speaker(request), report).run(shared, built_on=built_on)
    floors = [floor.fork(request.of_sample(record.sample)) for record in records]
    room, together = asyncio.Semaphore(SAMPLES_AT_ONCE), _Together(request.samples, report)

    async def play(one: Floor, record: SampleRecord) -> None:
        async with room:
            try:
                await Desk(one, record, speaker(one.request), together.report).run(own)
            except ModelError as error:
                if type(error) is not ModelError:  # the model is unusable, not this sample
                    raise

    await all_to_their_end(map(play, floors, records))
    return floors


def recall_samples(floor: Floor, journal: Journal) -> list[Floor]:
    """Each sample's floor, as far as the journal holds it."""
    request, (shared, own) = floor.request, _parts(floor.request)
    recall(floor, journal, shared)
    floors = [floor.fork(request.of_sample(number)) for number in range(request.samples)]
    for number, one in enumerate(floors):
        recall(one, SampleRecord(journal, number), own)
    return floors


def states_of(request: AnalysisRequest, journal: Journal, *, playing: bool) -> dict[Seat, str]:
    """A seat has ended once it has in every sample."""
    each = [
        seat_states(request, SampleRecord(journal, number), playing=playing)
        for number in range(request.samples)
    ]
    return {seat: min((one[seat] for one in each), key=_PRECEDENCE.index) for seat in each[0]}


def _parts(request: AnalysisRequest) -> tuple[slice, slice]:
    """The analysts' waves, and the rest."""
    shared = sum(wave[0].role in roster.ANALYSTS for wave in request.waves())
    return slice(shared), slice(shared, None)


class _Together:
    """Reports a seat as at work from its first sample's start to its last one's end."""

    def __init__(self, samples: int, report: Callable[[Progress], None]) -> None:
        self._samples = samples
        self._report = report
        self._begun: set[Seat] = set()
        self._ended: defaultdict[Seat, list[Progress]] = defaultdict(list)

    def report(self, progress: Progress) -> None:
        seat = progress.seat
        if progress.state != "working":
            self._ended[seat].append(progress)
            if len(self._ended[seat]) == self._samples:
                self._report(min(self._ended[seat], key=lambda p: _PRECEDENCE.index(p.state)))
        elif seat not in self._begun:
            self._begun.add(seat)
            self._report(progress)
