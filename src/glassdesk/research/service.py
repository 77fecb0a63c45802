"""The life of an analysis: start, resume, read and replay."""

import asyncio
import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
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
from glassdesk.market.resolve import Resolution, resolution
from glassdesk.market.view import MarketView
from glassdesk.research import roster
from glassdesk.research.account import proposal_for, with_account
from glassdesk.research.cast import Cast
from glassdesk.research.desk import Desk, Progress, recall
from glassdesk.research.dossier import Dossier, gather
from glassdesk.research.floor import Floor
from glassdesk.research.request import AnalysisRequest
from glassdesk.research.result import PROPOSAL, WARNING, Analysis, assemble, decision_of, summary_of
from glassdesk.research.rules.scorecard import with_scores
from glassdesk.research.wording.phrases import WRITTEN_LANGUAGES
from glassdesk.store.cancelling import Cancelled, Interrupted, until_cancelled
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Run, Runs, Status
from glassdesk.tools.definition import ToolContext
from glassdesk.trading.desk import OrderDesk

KIND = "analysis"
NO_CAP = math.inf
# Outside servers describe today, so a live run that is resumed later than this goes without.
OUTSIDE_SERVERS_EXPIRE = timedelta(hours=1)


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
        models = self._models(request)
        servers = self._servers(request)
        instrument, doubts = await in_thread(partial(self._resolve, request))
        request = request.model_copy(update={"notes": (*request.notes, *doubts)})
        request = _live_unless_past(request, instrument.market)
        dossier = await in_thread(
            partial(self._gather, request, instrument, may_use_outside=bool(servers))
        )
        inputs = {"request": request, "dossier": dossier, "prompts": roster.prompt_version()}
        summary = {
            "symbol": dossier.instrument.symbol,
            "as_of": dossier.as_of,
            "model": request.model,
        }
        with self.runs.start(KIND, dossier.instrument.label, inputs, summary) as run_id:
            return await self._play(self.runs.get(run_id), models, servers, watcher or Watcher())

    async def resume(
        self, run_id: str, max_cost: float | None = None, watcher: Watcher | None = None
    ) -> Analysis:
        """The run keeps its cap, unless that stopped it or `max_cost` sets another (or NO_CAP)."""
        with self.runs.hold(run_id := self.runs.get(run_id).run_id):
            run = self.runs.get(run_id)
            if run.status == "completed":
                return dict(run.result)
            request = _request_of(run)
            models, servers = self._models(request), self._servers(request)
            stopped_by = ((run.result or {}).get("error") or {}).get("code")
            if max_cost is None and stopped_by == BudgetSpent.code:
                max_cost = NO_CAP
            if max_cost is not None:
                request = _with_cap(request, max_cost)
            inputs = run.inputs | {"request": request}
            self.runs.update(run_id, status="running", result=None, inputs=inputs)
            return await self._play(self.runs.get(run_id), models, servers, watcher or Watcher())

    def read(self, run_id: str) -> Analysis:
        """The stored result, or as much of one as the journal holds so far."""
        run = self.runs.get(run_id)
        if run.kind == KIND and run.result:
            return dict(run.result) | {"status": run.status}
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
        floor, journal = _floor_of(run), Journal(self.store, run.run_id, replaying=True)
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

    def _resolve(self, request: AnalysisRequest) -> Resolution:
        return resolution(self.view_at(Clock.parse(request.as_of)), request.query)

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
        floor, journal = _floor_of(run), Journal(self.store, run.run_id)
        request, as_of = floor.request, floor.dossier.as_of
        watcher.started(run.run_id, request, floor.dossier)
        for note in (*request.notes, *floor.dossier.warnings):
            _warn(journal, note)
        if unlisted := calendar_of(floor.dossier.instrument.market).warning(as_of.date()):
            _warn(journal, unlisted)
        if servers and (request.as_of or utc_now() - as_of > OUTSIDE_SERVERS_EXPIRE):
            _warn(journal, "Outside MCP servers are off: they describe today, not the run's date.")
            servers = ()
        if request.lang not in WRITTEN_LANGUAGES and RULES in map(request.model_of, request.roles):
            _warn(journal, "The rules write English and Chinese only, so they wrote English.")

        async def work() -> None:
            context = ToolContext(self.view_at(Clock(as_of)))
            async with Cast(request, models, context, servers) as cast:
                try:
                    await Desk(floor, journal, cast.speak, watcher.progressed).run()
                finally:
                    for problem in cast.outside_problems:
                        _warn(journal, problem)

        try:
            await until_cancelled(self.runs, run.run_id, asyncio.create_task(work()))
        except asyncio.CancelledError:
            self._finish(run, journal, "stopped", Interrupted("The run was interrupted."))
            raise
        except GlassdeskError as error:
            endings: dict[type, Status] = {BudgetSpent: "stopped", Cancelled: "cancelled"}
            return self._finish(run, journal, endings.get(type(error), "failed"), error)
        proposed = (
            await in_thread(partial(self._propose, floor, journal)) if request.propose else {}
        )
        return self._finish(run, journal, "completed", None, floor) | proposed

    def _propose(self, floor: Floor, journal: Journal) -> dict[str, Any]:
        """The token goes to this caller alone: the journal and the stored result hold none."""
        view = self.view_at(Clock.parse(floor.request.as_of))
        symbol, open_desk = floor.dossier.instrument.symbol, partial(self.desk_at, view)
        proposal = jsonable(proposal_for(decision_of(floor), symbol, journal.run_id, open_desk))
        kept = {name: value for name, value in proposal.items() if name != "confirm_token"}
        journal.steps("desk").record(PROPOSAL, PROPOSAL, kept)
        return {PROPOSAL: proposal}

    def _finish(
        self,
        run: Run,
        journal: Journal,
        status: Status,
        error: GlassdeskError | None,
        floor: Floor | None = None,
    ) -> Analysis:
        if floor is None:  # it may have stopped within a wave, whose finished turns count too
            floor = _floor_of(run)
            recall(floor, journal)
        analysis = assemble(floor, journal, status, error and failure(error)["error"])
        self.runs.update(run.run_id, status=status, result=analysis, summary=summary_of(analysis))
        return analysis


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


def _request_of(run: Run) -> AnalysisRequest:
    if run.kind != KIND:
        raise InvalidRequest(f"Run {run.run_id} is not an analysis: its kind is {run.kind}.")
    return AnalysisRequest.model_validate(run.inputs["request"])


def _floor_of(run: Run) -> Floor:
    """Always from the stored inputs, so that a first run and a resumed one see the same bytes."""
    return Floor(_request_of(run), Dossier.from_json(run.inputs["dossier"]))


def _warn(journal: Journal, text: str) -> None:
    digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
    journal.steps("desk").record(f"{WARNING}-{digest}", WARNING, text)
