"""The life of an analysis: start, resume, read and replay."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from glassdesk.agents.choice import RULES, ModelChoice
from glassdesk.agents.outside_config import load_mcp_config
from glassdesk.agents.turns import BudgetSpent
from glassdesk.core.clock import Clock
from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.core.instruments import Instrument
from glassdesk.core.threads import in_thread
from glassdesk.market.view import MarketView
from glassdesk.research.account import proposal_for
from glassdesk.research.floor import Floor
from glassdesk.research.gathering import Gatherer
from glassdesk.research.hosting import hear_host
from glassdesk.research.meeting import Players, Watcher, hold_meeting
from glassdesk.research.record.calls import call_terms
from glassdesk.research.request import AnalysisRequest
from glassdesk.research.result import PROPOSAL, Analysis, assemble, proposal_in, summary_of
from glassdesk.research.sampling import recall_samples, states_of
from glassdesk.research.stored import KIND, floor_of, has_evidence, request_of
from glassdesk.research.verdicts import Tally
from glassdesk.store.cancelling import Cancelled, Interrupted, until_cancelled
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import UNFINISHED, Run, Runs, Status
from glassdesk.trading.desk import OrderDesk

__all__ = ["NO_CAP", "Research", "Watcher"]

NO_CAP = math.inf
_ENDINGS: dict[type, Status] = {
    BudgetSpent: "stopped",
    Interrupted: "stopped",
    Cancelled: "cancelled",
}


@dataclass(frozen=True)
class Research:
    store: Store
    view_at: Callable[[Clock], MarketView]
    choose_model: Callable[[str], ModelChoice]
    desk_at: Callable[[MarketView], OrderDesk]

    @property
    def runs(self) -> Runs:
        return Runs(self.store)

    @property
    def _gatherer(self) -> Gatherer:
        return Gatherer(self.store, self.view_at, self.desk_at)

    async def analyze(self, request: AnalysisRequest, watcher: Watcher | None = None) -> Analysis:
        """A run that has started always returns, with its status and error in the analysis."""
        players, gatherer = self._players(request), self._gatherer
        request, instrument = await in_thread(partial(gatherer.resolve, request))
        dossier = await in_thread(
            partial(gatherer.gather, request, instrument, may_use_outside=bool(players.servers))
        )
        inputs = {"request": request, "dossier": dossier, "prompts": request.prompt_version()}
        summary = _summary(request, dossier.instrument, dossier.as_of)
        with self.runs.start(KIND, dossier.instrument.label, inputs, summary) as run_id:
            return await self._play(self.runs.get(run_id), players, watcher or Watcher())

    def enqueue(self, request: AnalysisRequest, run_id: str | None = None) -> str:
        """Stores a run to be played later. Its evidence, and a live clock, are read then."""
        self._players(request)
        request, instrument = self._gatherer.resolve(request)
        inputs = {"request": request, "instrument": instrument}
        summary = _summary(request, instrument, Clock.parse(request.as_of).now(instrument.market))
        status: Status = "waiting" if request.is_hosted else "queued"
        return self.runs.create(
            KIND, instrument.label, inputs, summary, status=status, run_id=run_id
        )

    async def resume(
        self, run_id: str, max_cost: float | None = None, watcher: Watcher | None = None
    ) -> Analysis:
        """The run keeps its cap, unless that stopped it or `max_cost` sets another (or NO_CAP)."""
        with self.runs.hold(run_id := self.runs.get(run_id).run_id):
            run = self.runs.get(run_id)
            request = request_of(run)
            if run.status == "completed":
                return dict(run.result)
            if request.is_hosted:
                self.runs.update(run_id, status="waiting", result=None)
                await self._hear_host(self.runs.get(run_id))
                return self.read(run_id)
            try:
                players = self._players(request)
            except GlassdeskError as error:
                if run.status != "queued":
                    raise
                return self._end_early(run, error)  # nobody is there to hear it raised
            if max_cost is None and run.error_code == BudgetSpent.code:
                max_cost = NO_CAP
            if max_cost is not None:
                request = _with_cap(request, max_cost)
            inputs = run.inputs | {"request": request}
            self.runs.update(run_id, status="running", result=None, inputs=inputs)
            return await self._play(self.runs.get(run_id), players, watcher or Watcher())

    async def advance(self, run_id: str) -> None:
        """Takes a run that waits for a client as far as its reports allow. It revives no other."""
        with self.runs.hold(run_id):
            if (run := self.runs.get(run_id)).status == "waiting":
                await self._hear_host(run)

    def set_cap(self, run_id: str, max_cost: float) -> None:
        """For a run that is to be queued again, and whose worker is told nothing but its id."""
        with self.runs.hold(run_id):
            run = self.runs.get(run_id)
            if run.status != "completed":
                inputs = run.inputs | {"request": _with_cap(request_of(run), max_cost)}
                self.runs.update(run_id, inputs=inputs, result=None)

    def progress(self, run_id: str) -> dict[str, Any]:
        """Each seat's state in speaking order. It comes from the store, so any process may ask."""
        run = self.runs.get(run_id)
        request, journal = request_of(run), Journal(self.store, run.run_id, replaying=True)
        playing = run.status in ("running", "waiting") and has_evidence(run)
        states = states_of(request, journal, playing=playing)
        seats = [{**seat._asdict(), "state": state} for seat, state in states.items()]
        return {"status": run.status, "seats": seats}

    def propose(self, run_id: str) -> dict[str, Any]:
        """The verdict as an order that waits for a person. Asking again makes no second order."""
        run = self.runs.get(run_id).of_kind(KIND, "an analysis")
        if run.status != "completed":
            raise InvalidRequest(
                f"Run {run.run_id} is {run.status}, so it has no verdict to propose yet."
            )
        journal = Journal(self.store, run.run_id)
        proposal = self._propose(floor_of(run), run.result["decision"], journal)
        self.runs.update(run.run_id, result=run.result | {PROPOSAL: proposal_in(journal)})
        return proposal

    def read(self, run_id: str, sample: int | None = None) -> Analysis:
        """The stored result, or as much of one as the journal holds so far.

        With `sample`, counted from 1, the debate in it is that sample's.
        """
        run = self.runs.get(run_id)
        if run.kind == KIND and "run_id" in (run.result or {}) and sample is None:
            analysis = dict(run.result) | {"status": run.status}
        else:  # a worker that gives up stores the error alone
            analysis = self._rebuild(run, sample)
        return analysis | ({"error": None} if run.status in UNFINISHED else {})

    def replay(self, run_id: str) -> Analysis:
        """Works the result out again from the journal, with no model and no network."""
        run = self.runs.get(run_id)
        if run.status not in ("completed", "failed"):
            raise InvalidRequest(
                f"Run {run.run_id} is {run.status}, and only a run that has ended can be replayed. "
                f"Finish it with `glassdesk runs resume {run.run_id}`."
            )
        return self._rebuild(run)

    def _rebuild(self, run: Run, sample: int | None = None) -> Analysis:
        floor, journal = floor_of(run), Journal(self.store, run.run_id, replaying=True)
        if sample is not None and not 1 <= sample <= (count := floor.request.samples):
            raise InvalidRequest(f"Run {run.run_id} has no sample {sample}: it has {count}.")
        error = (run.result or {}).get("error")
        return assemble(recall_samples(floor, journal), journal, run.status, error, sample)

    def _players(self, request: AnalysisRequest) -> Players:
        if request.is_hosted:
            return Players({})
        models = {label: self.choose_model(label) for label in request.models()}
        for model in models.values():
            model.check()
        callers = request.models(among=request.roles_with_tools)
        if request.mcp_config and any(label != RULES for label in callers):
            return Players(models, load_mcp_config(request.mcp_config))
        return Players(models)

    async def _with_evidence(self, run: Run, *, may_use_outside: bool) -> Run:
        if has_evidence(run):
            return run
        floor = floor_of(run)
        request, instrument = floor.request, floor.dossier.instrument
        work = partial(self._gatherer.gather, request, instrument, may_use_outside=may_use_outside)
        gathering = asyncio.create_task(in_thread(work))
        await until_cancelled(self.runs, run.run_id, gathering)
        dossier = gathering.result()
        self.runs.update(
            run.run_id,
            title=dossier.instrument.label,
            inputs={"request": request, "dossier": dossier, "prompts": request.prompt_version()},
            summary=_summary(request, dossier.instrument, dossier.as_of),
        )
        return self.runs.get(run.run_id)

    async def _play(self, run: Run, players: Players, watcher: Watcher) -> Analysis:
        try:
            run = await self._with_evidence(run, may_use_outside=bool(players.servers))
            floor, journal = floor_of(run), Journal(self.store, run.run_id)
            view = self.view_at(Clock(floor.dossier.as_of))
            meeting = asyncio.create_task(hold_meeting(floor, journal, players, view, watcher))
            await until_cancelled(self.runs, run.run_id, meeting)
        except asyncio.CancelledError:
            self._end_early(run, Interrupted("The run was interrupted."))
            raise
        except GlassdeskError as error:
            return self._end_early(run, error)
        floors, proposed = meeting.result(), {}
        if floor.request.propose:
            decision = Tally(floors, ended=True).decision()
            proposed[PROPOSAL] = await in_thread(partial(self._propose, floor, decision, journal))
        return self._store_result(run, assemble(floors, journal, "completed")) | proposed

    async def _hear_host(self, run: Run) -> None:
        """The run stays `waiting` meanwhile, so a server that is ended here leaves no trace."""
        try:
            run = await self._with_evidence(run, may_use_outside=False)
        except GlassdeskError as error:
            self._end_early(run, error)
            return
        floor, journal = floor_of(run), Journal(self.store, run.run_id)
        if await hear_host(floor, journal):
            self._store_result(run, assemble([floor], journal, "completed"))

    def _propose(self, floor: Floor, decision: dict[str, Any], journal: Journal) -> dict[str, Any]:
        """The token goes to this caller alone: the journal and the stored result hold none."""
        view = self.view_at(Clock.parse(floor.request.as_of))
        symbol, open_desk = floor.dossier.instrument.symbol, partial(self.desk_at, view)
        proposal: dict[str, Any] = jsonable(
            proposal_for(decision, symbol, journal.run_id, open_desk)
        )
        kept = {name: value for name, value in proposal.items() if name != "confirm_token"}
        if kept != proposal_in(journal):
            number = len(journal.entries(PROPOSAL)) + 1
            journal.steps("desk").record(f"{PROPOSAL}-{number}", PROPOSAL, kept)
        return proposal

    def _end_early(self, run: Run, error: GlassdeskError) -> Analysis:
        journal = Journal(self.store, run.run_id)
        # It may have stopped within a wave, whose finished turns count too.
        floors = recall_samples(floor_of(run), journal)
        status = _ENDINGS.get(type(error), "failed")
        return self._store_result(run, assemble(floors, journal, status, failure(error)["error"]))

    def _store_result(self, run: Run, analysis: Analysis) -> Analysis:
        status, summary = analysis["status"], summary_of(analysis)
        if status in ("completed", "failed"):
            summary |= call_terms(run.inputs, analysis)
        self.runs.update(run.run_id, status=status, result=analysis, summary=summary)
        return analysis


def _summary(request: AnalysisRequest, instrument: Instrument, as_of: datetime) -> dict[str, Any]:
    summary = {"symbol": instrument.symbol, "as_of": as_of, "model": request.model}
    return summary | ({"played_by_one_model": True} if request.is_hosted else {})


def _with_cap(request: AnalysisRequest, max_cost: float) -> AnalysisRequest:
    if max_cost != NO_CAP:
        return request.model_copy(update={"max_cost": max_cost})
    if request.max_cost is None:
        return request
    note = f"The cost limit of ${request.max_cost:g} was lifted when the run was resumed."
    return request.model_copy(update={"max_cost": None, "notes": (*request.notes, note)})
