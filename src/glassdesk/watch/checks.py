"""A check: inspect each company, rerun the desk where due, write a digest and send it."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from glassdesk.core.clock import Clock
from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest, NotFound, StoreError
from glassdesk.core.threads import in_thread
from glassdesk.market.view import MarketView
from glassdesk.research.request import AnalysisRequest, Options
from glassdesk.research.service import Research
from glassdesk.store.cancelling import Cancelled, Interrupted, until_cancelled
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import UNFINISHED, Run, Runs
from glassdesk.watch.channels import Channel
from glassdesk.watch.digest import in_words, state_of
from glassdesk.watch.findings import Event
from glassdesk.watch.inspection import Company, Inspector
from glassdesk.watch.ledger import Digest, Ledger
from glassdesk.watch.outbox import Outbox, deliveries_of
from glassdesk.watch.request import CheckOptions, CheckRequest
from glassdesk.watch.reruns import Reruns
from glassdesk.watch.schedule import KIND, TITLE, is_day_off
from glassdesk.watch.watchlist import Watchlist

INSPECTION = "inspection"
Check = dict[str, Any]


@dataclass(frozen=True)
class Checks:
    store: Store
    view_at: Callable[[Clock], MarketView]
    research: Research
    check_request: Callable[[CheckOptions], CheckRequest]
    analysis_request: Callable[[str, Options], AnalysisRequest]
    open_channels: Callable[[], Mapping[str, Channel]]
    offline: bool

    async def check(self, options: CheckOptions | None = None) -> Check:
        """A check that has started always returns, with its status and error in the answer."""
        request = self.check_request(options or CheckOptions())
        with self._runs.start(KIND, TITLE, {"request": request}, {}) as run_id:
            return await self._play(run_id, request)

    def enqueue(self, options: CheckOptions | None = None) -> str:
        """Stores a queued check, for `Jobs.start`."""
        request = self.check_request(options or CheckOptions())
        return self._runs.create(KIND, TITLE, {"request": request}, {})

    async def play(self, run_id: str) -> Check:
        """Starts a queued check, or goes on with one that stopped."""
        with self._runs.hold(run_id := self._run(run_id).run_id):
            run = self._run(run_id)
            if run.status == "completed":
                return self.read(run_id)
            if "request" in run.inputs:
                request = CheckRequest.model_validate(run.inputs["request"])
            else:
                request = self.check_request(CheckOptions())
                if is_day_off(run.inputs["schedule"], Clock.parse(request.as_of), self._last()):
                    self._runs.update(run_id, status="completed", result={"skipped": True})
                    return self.read(run_id)
            inputs = run.inputs | {"request": request}
            self._runs.update(run_id, status="running", result=None, inputs=inputs)
            return await self._play(run_id, request)

    def read(self, run_id: str, lang: str | None = None) -> Check:
        """The run's state, and its digest's fields once it has one. `lang` rewords that."""
        run = self._run(run_id)
        digest, result = Ledger(self.store).digest(run.run_id), run.result or {}
        if digest and lang:
            digest = in_words(digest, lang)
        return (digest or {}) | {
            "run_id": run.run_id,
            "kind": KIND,
            "status": run.status,
            "error": None if run.status in UNFINISHED else result.get("error"),
            "skipped": bool(result.get("skipped")),  # scheduled, and the market was closed
            "checked_at": run.created_at.isoformat(),
            "deliveries": deliveries_of(self.store, run.run_id),
        }

    def latest_digest(self, lang: str | None = None) -> Check | None:
        return next(iter(self.digests(1, lang)), None)

    def digests(self, limit: int = 10, lang: str | None = None) -> list[Check]:
        """Newest first."""
        return [self.read(run_id, lang) for run_id in Ledger(self.store).newest(limit)]

    def digest(self, run_id: str | None = None, lang: str | None = None) -> Check:
        """That check's, or the newest."""
        found = self.read(run_id, lang) if run_id else self.latest_digest(lang)
        if found is None or "text" not in found:
            raise NotFound("There is no digest yet. Make one with `glassdesk watch check`.")
        return found

    def send(self, run_id: str | None = None) -> Check:
        """Sends a digest on each channel where it has not surely arrived."""
        if not (channels := self.open_channels()):
            raise InvalidRequest("Set WATCH_WEBHOOK_URL or WATCH_EMAIL_TO to have digests sent.")
        run_id = self.digest(run_id)["run_id"]
        assert run_id is not None
        Outbox(self.store, channels).send_again(Ledger(self.store).digest(run_id) or {})
        return self.read(run_id)

    @property
    def _runs(self) -> Runs:
        return Runs(self.store)

    def _run(self, run_id: str) -> Run:
        return self._runs.get(run_id).of_kind(KIND, "a check")

    def _last(self) -> datetime | None:
        digest = self.latest_digest()
        return datetime.fromisoformat(digest["as_of"]) if digest else None

    async def _play(self, run_id: str, request: CheckRequest) -> Check:
        work = asyncio.create_task(self._work(run_id, request))
        try:
            await until_cancelled(self._runs, run_id, work)
        except asyncio.CancelledError:
            self._end_early(run_id, "stopped", Interrupted("The check was interrupted."))
            raise
        except GlassdeskError as error:
            self._end_early(run_id, "cancelled" if type(error) is Cancelled else "failed", error)
        else:
            summary = {name: work.result()[name] for name in ("as_of", "quiet")}
            summary["cost_usd"] = work.result()["usage"]["cost_usd"]
            self._runs.update(run_id, status="completed", result={}, summary=summary)
        return self.read(run_id)

    def _end_early(self, run_id: str, status: str, error: GlassdeskError) -> None:
        self._runs.update(run_id, status=status, result={"error": failure(error)["error"]})

    async def _work(self, run_id: str, request: CheckRequest) -> Digest:
        channels = self.open_channels() if request.send else {}
        digest = Ledger(self.store).digest(run_id)
        if digest is None:
            journal, view = Journal(self.store, run_id), self.view_at(Clock.parse(request.as_of))
            companies = await self._inspect(journal, view)
            reruns = Reruns(self.research, self.analysis_request, request, journal)
            for company in companies:
                company["rerun"] = await reruns.review(company)
            digest = self._publish(run_id, request, view, companies, reruns.usage(), channels)
        await in_thread(Outbox(self.store, channels).flush)
        return digest

    async def _inspect(self, journal: Journal, view: MarketView) -> list[Company]:
        inspector = Inspector(self.store, view, self.view_at, self.offline)
        companies = []
        for watched in Watchlist(self.store).entries():
            steps = journal.steps(watched.symbol)
            if (company := steps.find(INSPECTION)) is None:
                try:
                    found = await in_thread(partial(inspector.inspect, watched))
                except StoreError:
                    raise
                except GlassdeskError as error:  # one company's fault must not hide the others
                    found = inspector.failed(watched, error)
                company = steps.record(INSPECTION, INSPECTION, found)
            companies.append(dict(company))
        return companies

    def _publish(
        self,
        run_id: str,
        request: CheckRequest,
        view: MarketView,
        companies: list[Company],
        usage: dict[str, Any],
        channels: Mapping[str, Channel],
    ) -> Digest:
        tested = [(company["verdict"], company.pop("progress")) for company in companies]
        progress = {verdict["run_id"]: tests for verdict, tests in tested if verdict}
        head = {
            "run_id": run_id,
            "as_of": companies[0]["as_of"] if companies else view.now(),
            "hindsight": request.as_of is not None,
            "fictional": view.fictional,
            "max_cost": request.max_cost,
            "max_reruns": request.max_reruns,
            "usage": usage,
        }

        def write(untold: Mapping[str, list[Event]]) -> Digest:
            for company in companies:
                company["events"] = untold.get(company["symbol"], [])
                company["state"] = state_of(company)
            quiet = all(company["state"] == "quiet" for company in companies)
            found = jsonable(head | {"quiet": quiet, "companies": companies})
            return in_words(found, request.lang or "en")

        def channels_for(digest: Digest) -> list[str]:
            return list(channels) if request.send_quiet or not digest["quiet"] else []

        return Ledger(self.store).publish(run_id, view.clock, progress, write, channels_for)
