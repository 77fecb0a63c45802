"""The life of an analysis: start, resume, read and replay."""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from glassdesk.agents.choice import RULES, ModelChoice
from glassdesk.agents.outside import ServerConfig, load_mcp_config
from glassdesk.agents.turns import BudgetSpent
from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest, MarketDataError
from glassdesk.core.instruments import Instrument
from glassdesk.core.markets import Market
from glassdesk.core.threads import in_thread
from glassdesk.market.calendars import calendar_of
from glassdesk.market.resolve import resolution
from glassdesk.market.view import MarketView
from glassdesk.research import roster
from glassdesk.research.account import proposal_for, with_account
from glassdesk.research.cast import Cast
from glassdesk.research.desk import Desk, Progress, recall, seat_states
from glassdesk.research.dossier import Dossier, gather
from glassdesk.research.floor import Floor
from glassdesk.research.request import AnalysisRequest
from glassdesk.research.result import (
    PROPOSAL,
    Analysis,
    assemble,
    decision_of,
    proposal_in,
    summary_of,
)
from glassdesk.research.rules.scorecard import with_scores
from glassdesk.research.stored import KIND, floor_of, has_evidence, request_of, warn
from glassdesk.research.wording.phrases import WRITTEN_LANGUAGES
from glassdesk.store.cancelling import Cancelled, Interrupted, until_cancelled
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Run, Runs, Status
from glassdesk.tools.definition import ToolContext
from glassdesk.trading.desk import OrderDesk

NO_CAP = math.inf
# Outside servers describe today, so a live run that is resumed later than this goes without.
OUTSIDE_SERVERS_EXPIRE = timedelta(hours=1)
_ENDINGS: dict[type, Status] = {
    BudgetSpent: "stopped",
    Interrupted: "stopped",
    Cancelled: "cancelled",
}


class Watcher:
    """Is told how a run goes. This one ignores it."""

    def started(self, run_id: str, request: AnalysisRequest, dossier: Dossier) -> None: ...

    def progressed(self, progress: Progress) -> None: ...


@dataclass(frozen=True)
class Research:
    store: Store
    view_at: Callable[[Clock], MarketView]
    choose_model: Callable[[str], ModelChoice]
    desk_at: Callable[[MarketView], OrderDesk]

    @property
    def runs(self) -> Runs:
        return Runs(self.store)

    async def analyze(self, request: AnalysisRequest, watcher: Watcher | None = None) -> Analysis:
        """A run that has started always returns, with its status and error in the analysis."""
        models, servers = self._models(request), self._servers(request)
        request, instrument = await in_thread(partial(self._resolve, request))
        dossier = await in_thread(
            partial(self._gather, request, instrument, may_use_outside=bool(servers))
        )
        inputs = {"request": request, "dossier": dossier, "prompts": roster.prompt_version()}
        summary = _summary(request, dossier.instrument, dossier.as_of)
        with self.runs.start(KIND, dossier.instrument.label, inputs, summary) as run_id:
            return await self._play(self.runs.get(run_id), models, servers, watcher or Watcher())

    def enqueue(self, request: AnalysisRequest) -> str:
        """Stores a queued run. Its evidence, and a live clock, are read when it is played."""
        self._models(request)
        self._servers(request)
        request, instrument = self._resolve(request)
        inputs = {"request": request, "instrument": instrument}
        summary = _summary(request, instrument, Clock.parse(request.as_of).now(instrument.market))
        return self.runs.create(KIND, instrument.label, inputs, summary)

    async def resume(
        self, run_id: str, max_cost: float | None = None, watcher: Watcher | None = None
    ) -> Analysis:
        """The run keeps its cap, unless that stopped it or `max_cost` sets another (or NO_CAP)."""
        with self.runs.hold(run_id := self.runs.get(run_id).run_id):
            run = self.runs.get(run_id)
            if run.status == "completed":
                return dict(run.result)
            request = request_of(run)
            try:
                models, servers = self._models(request), self._servers(request)
            except GlassdeskError as error:
                if run.status != "queued":
                    raise
                return self._end_early(run, error)  # nobody is there to hear it raised
            stopped_by = ((run.result or {}).get("error") or {}).get("code")
            if max_cost is None and stopped_by == BudgetSpent.code:
                max_cost = NO_CAP
            if max_cost is not None:
                request = _with_cap(request, max_cost)
            inputs = run.inputs | {"request": request}
            self.runs.update(run_id, status="running", result=None, inputs=inputs)
            return await self._play(self.runs.get(run_id), models, servers, watcher or Watcher())

    def progress(self, run_id: str) -> dict[str, Any]:
        """Each seat's state in speaking order. It comes from the store, so any process may ask."""
        run = self.runs.get(run_id)
        request, journal = request_of(run), Journal(self.store, run.run_id, replaying=True)
        playing = run.status == "running" and has_evidence(run)
        states = seat_states(request, journal, playing=playing)
        seats = [{**seat._asdict(), "state": state} for seat, state in states.items()]
        return {"status": run.status, "seats": seats}

    def propose(self, run_id: str) -> dict[str, Any]:
        """The verdict as an order that waits for a person. Asking again makes no second order."""
        run = self.runs.get(run_id)
        request_of(run)
        if run.status != "completed":
            raise InvalidRequest(
                f"Run {run.run_id} is {run.status}, so it has no verdict to propose yet."
            )
        journal = Journal(self.store, run.run_id)
        proposal = self._propose(floor_of(run), run.result["decision"], journal)
        self.runs.update(run.run_id, result=run.result | {PROPOSAL: proposal_in(journal)})
        return proposal

    def read(self, run_id: str) -> Analysis:
        """The stored result, or as much of one as the journal holds so far."""
        run = self.runs.get(run_id)
        if run.kind == KIND and run.result:
            over = {"error": None} if run.status == "queued" else {}  # it is to be tried again
            return dict(run.result) | {"status": run.status} | over
        return self._rebuild(run)

    def replay(self, run_id: str) -> Analysis:
        """Works the result out again from the journal, with no model and no network."""
        run = self.runs.get(run_id)
        if run.status not in ("completed", "failed"):
            raise InvalidRequest(
                f"Run {run.run_id} is {run.status}, and only a run that has ended can be replayed. "
                f"Finish it with `glassdesk runs resume {run.run_id}`."
            )
        return self._rebuild(run)

    def _rebuild(self, run: Run) -> Analysis:
        floor, journal = floor_of(run), Journal(self.store, run.run_id, replaying=True)
        recall(floor, journal)
        return assemble(floor, journal, run.status, (run.result or {}).get("error"))

    def _models(self, request: AnalysisRequest) -> dict[str, ModelChoice]:
        models = {name: self.choose_model(request.model_of(name)) for name in request.roles}
        for model in set(models.values()):
            model.check()
        return models

    def _servers(self, request: AnalysisRequest) -> Sequence[ServerConfig]:
        callers = set(request.roles) & set(request.roles_with_tools)
        wanted = any(request.model_of(name) != RULES for name in callers)
        return load_mcp_config(request.mcp_config) if wanted and request.mcp_config else ()

    def _resolve(self, request: AnalysisRequest) -> tuple[AnalysisRequest, Instrument]:
        instrument, doubts = resolution(self.view_at(Clock.parse(request.as_of)), request.query)
        request = request.model_copy(update={"notes": (*request.notes, *doubts)})
        return _live_unless_past(request, instrument.market), instrument

    async def _with_evidence(self, run: Run, *, may_use_outside: bool) -> Run:
        floor = floor_of(run)
        request, instrument = floor.request, floor.dossier.instrument
        work = partial(self._gather, request, instrument, may_use_outside=may_use_outside)
        gathering = asyncio.create_task(in_thread(work))
        await until_cancelled(self.runs, run.run_id, gathering)
        dossier = gathering.result()
        self.runs.update(
            run.run_id,
            title=dossier.instrument.label,
            inputs={"request": request, "dossier": dossier, "prompts": roster.prompt_version()},
            summary=_summary(request, dossier.instrument, dossier.as_of),
        )
        return self.runs.get(run.run_id)

    def _gather(
        self, request: AnalysisRequest, instrument: Instrument, *, may_use_outside: bool
    ) -> Dossier:
        view = self.view_at(Clock.parse(request.as_of))
        if view.clock.pinned:
            view = view.fixed(instrument.market)
        dossier = gather(view, instrument)
        if not dossier.has_company_data and (view.clock.pinned or not may_use_outside):
            raise MarketDataError(
                f"There is nothing to research {instrument.label} with. {dossier.no_price_reason}",
                {"instrument": instrument},
            )
        if RULES in map(request.model_of, request.roles):
            dossier = with_scores(dossier, request.horizon_days, request.roles)
        if set(request.roles) & set(roster.SEE_THE_ACCOUNT):
            dossier = with_account(dossier, partial(self.desk_at, view))
        return dossier

    async def _play(
        self,
        run: Run,
        models: dict[str, ModelChoice],
        servers: Sequence[ServerConfig],
        watcher: Watcher,
    ) -> Analysis:
        try:
            if not has_evidence(run):
                run = await self._with_evidence(run, may_use_outside=bool(servers))
            floor, journal = floor_of(run), Journal(self.store, run.run_id)
            work = self._hold_meeting(floor, journal, models, servers, watcher)
            await until_cancelled(self.runs, run.run_id, asyncio.create_task(work))
        except asyncio.CancelledError:
            self._end_early(run, Interrupted("The run was interrupted."))
            raise
        except GlassdeskError as error:
            return self._end_early(run, error)
        proposed = {}
        if floor.request.propose:
            propose = partial(self._propose, floor, decision_of(floor), journal)
            proposed[PROPOSAL] = await in_thread(propose)
        return self._store_result(assemble(floor, journal, "completed")) | proposed

    async def _hold_meeting(
        self,
        floor: Floor,
        journal: Journal,
        models: dict[str, ModelChoice],
        servers: Sequence[ServerConfig],
        watcher: Watcher,
    ) -> None:
        request, as_of = floor.request, floor.dossier.as_of
        watcher.started(journal.run_id, request, floor.dossier)
        for note in (*request.notes, *floor.dossier.warnings):
            warn(journal, note)
        if unlisted := calendar_of(floor.dossier.instrument.market).warning(as_of.date()):
            warn(journal, unlisted)
        if servers and (request.as_of or utc_now() - as_of > OUTSIDE_SERVERS_EXPIRE):
            warn(journal, "Outside MCP servers are off: they describe today, not the run's date.")
            servers = ()
        if request.lang not in WRITTEN_LANGUAGES and RULES in map(request.model_of, request.roles):
            warn(journal, "The rules write English and Chinese only, so they wrote English.")
        context = ToolContext(self.view_at(Clock(as_of)))
        async with Cast(request, models, context, servers) as cast:
            try:
                await Desk(floor, journal, cast.speak, watcher.progressed).run()
            finally:
                for problem in cast.outside_problems:
                    warn(journal, problem)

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
        floor, journal = floor_of(run), Journal(self.store, run.run_id)
        recall(floor, journal)  # it may have stopped within a wave, whose finished turns count too
        status = _ENDINGS.get(type(error), "failed")
        return self._store_result(assemble(floor, journal, status, failure(error)["error"]))

    def _store_result(self, analysis: Analysis) -> Analysis:
        status, summary = analysis["status"], summary_of(analysis)
        self.runs.update(analysis["run_id"], status=status, result=analysis, summary=summary)
        return analysis


def _summary(request: AnalysisRequest, instrument: Instrument, as_of: datetime) -> dict[str, Any]:
    return {"symbol": instrument.symbol, "as_of": as_of, "model": request.model}


def _live_unless_past(request: AnalysisRequest, market: Market) -> AnalysisRequest:
    """A pin that real time has not reached would only hide what the run is about to fetch."""
    real = utc_now()
    if request.as_of is None or Clock.parse(request.as_of).now(market) < real:
        return request
    note = f"{request.as_of} has not passed yet, so the run is as of the present."
    return request.model_copy(update={"as_of": None, "notes": (*request.notes, note)})


def _with_cap(request: AnalysisRequest, max_cost: float) -> AnalysisRequest:
    if max_cost != NO_CAP:
        return request.model_copy(update={"max_cost": max_cost})
    if request.max_cost is None:
        return request
    note = f"The cost limit of ${request.max_cost:g} was lifted when the run was resumed."
    return request.model_copy(update={"max_cost": None, "notes": (*request.notes, note)})
