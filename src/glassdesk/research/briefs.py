"""A brief: a company's six baskets and their SWOT, gathered side by side with no model."""

import asyncio
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError, MarketDataError, StoreError
from glassdesk.core.facts import Basket
from glassdesk.core.instruments import Instrument
from glassdesk.core.threads import in_thread
from glassdesk.market.baskets.collect import STANDARD_BASKETS, collect_facts
from glassdesk.market.baskets.swot import derive_swot
from glassdesk.market.resolve import resolution
from glassdesk.market.view import MarketView
from glassdesk.research.brief_metrics import FILED_BASKET, last_year_end, schedule
from glassdesk.store.cancelling import Cancelled, until_cancelled
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Run, Runs, Status

KIND = "brief"
Brief = dict[str, Any]
_BASKET = "basket"
_INSTRUMENT = TypeAdapter(Instrument)
_BASKETS = TypeAdapter(dict[str, Basket])
# Baskets at once in this process. Hundreds would starve the server's own thread, and no brief
# would end until nearly all did.
_GATHERING = threading.Semaphore(24)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Briefs:
    store: Store
    view_at: Callable[[Clock], MarketView]
    delay_ms: Callable[[], int]  # between one published figure and the next

    @property
    def runs(self) -> Runs:
        return Runs(self.store)

    def enqueue(self, query: str, clock: Clock) -> str:
        """Stores a queued run, with the clock and the pace that any worker then keeps to."""
        instrument, doubts = resolution(self.view_at(clock), query)
        as_of = clock.now(instrument.market)
        inputs = {
            "query": query,
            "instrument": instrument,
            "as_of": as_of if clock.pinned else None,
            "delay_ms": self.delay_ms(),
            "warnings": doubts,
        }
        summary = {"symbol": instrument.symbol, "as_of": as_of}
        return self.runs.create(KIND, instrument.label, inputs, summary)

    async def play(self, run_id: str) -> Brief:
        """Gathers the baskets that the journal lacks."""
        with self.runs.hold(run_id := self._run(run_id).run_id):
            run = self._run(run_id)
            if run.status == "completed":
                return dict(run.result)
            self.runs.update(run_id, status="running", result=None)
            journal = Journal(self.store, run_id)
            try:
                await until_cancelled(
                    self.runs, run_id, asyncio.create_task(self._work(run, journal))
                )
            except Cancelled:
                return self.read(run_id)
            except GlassdeskError as error:
                return self._end(run, journal, error)
            return self._end(run, journal, _nothing_found(run, journal))

    def read(self, run_id: str) -> Brief:
        """The stored result, or what has been gathered and published so far."""
        run = self._run(run_id)
        if run.status == "completed":
            return dict(run.result)
        until = run.updated_at if run.status in ("cancelled", "failed") else utc_now()
        brief = _assemble(run, Journal(self.store, run.run_id, replaying=True), run.status, until)
        return brief | {"error": run.result["error"]} if run.status == "failed" else brief

    def _run(self, run_id: str) -> Run:
        return self.runs.get(run_id).of_kind(KIND, "a brief")

    async def _work(self, run: Run, journal: Journal) -> None:
        view = self.view_at(Clock.parse(run.inputs["as_of"]))
        instrument = _INSTRUMENT.validate_python(run.inputs["instrument"])
        steps = journal.steps(KIND)
        gathering = [
            asyncio.create_task(in_thread(partial(_gather, view, instrument, name)))
            for name in STANDARD_BASKETS
            if steps.find(name) is None
        ]
        try:
            for arrival in asyncio.as_completed(gathering):
                name, gathered = await arrival
                steps.record(name, _BASKET, gathered)
        finally:
            for task in gathering:
                task.cancel()
        if published := _published(run, journal):
            await asyncio.sleep((published[-1]["timestamp"] - utc_now()).total_seconds())

    def _end(self, run: Run, journal: Journal, error: GlassdeskError | None) -> Brief:
        if self.runs.status(run.run_id) == "cancelled":
            return self.read(run.run_id)
        if error:
            self.runs.update(run.run_id, status="failed", result={"error": failure(error)["error"]})
            return self.read(run.run_id)
        brief = _assemble(run, journal, "completed", None)
        summary = run.summary | {"as_of": brief["as_of"]}
        self.runs.update(run.run_id, status="completed", result=brief, summary=summary)
        return brief


def _gather(view: MarketView, instrument: Instrument, name: str) -> tuple[str, dict[str, Any]]:
    """The tools call the same functions, but round, and drop the reasons of an empty basket."""
    try:
        with _GATHERING:
            found = collect_facts(view, instrument, [name])
        metrics, warnings = found.metrics[name], found.warnings
    except StoreError:  # no basket's own fault, so the run fails and can be resumed
        raise
    except GlassdeskError as error:
        metrics, warnings = {}, [f"The {name} basket failed: {error.message}"]
    except Exception as fault:  # the other five are still worth having
        log.exception("The %s basket of %s failed", name, instrument.symbol)
        metrics, warnings = {}, [f"The {name} basket failed: {type(fault).__name__}: {fault}"]
    gathered = {"metrics": metrics, "warnings": warnings, "as_of": view.now(instrument.symbol)}
    if name == FILED_BASKET and metrics:
        gathered["year_end"] = last_year_end(view, instrument.symbol)
    return name, gathered


def _arrived(journal: Journal) -> dict[str, Any]:
    """In their usual order, whichever came first."""
    found = {entry.step: entry.payload for entry in journal.entries(_BASKET)}
    return {name: found[name] for name in STANDARD_BASKETS if name in found}


def _published(run: Run, journal: Journal) -> list[dict[str, Any]]:
    return schedule(journal.entries(_BASKET), timedelta(milliseconds=run.inputs["delay_ms"]))


def _nothing_found(run: Run, journal: Journal) -> GlassdeskError | None:
    facts = [fact for each in _arrived(journal).values() for fact in each["metrics"].values()]
    if any(fact["value"] is not None for fact in facts):
        return None
    reason = facts[0]["reason"] if facts else "The warnings say why."
    return MarketDataError(f"No basket has a value for {run.title}. {reason}")


def _assemble(run: Run, journal: Journal, status: Status, until: datetime | None) -> Brief:
    """`until` leaves out the figures that are published later."""
    arrived = _arrived(journal)
    metrics = {name: gathered["metrics"] for name, gathered in arrived.items()}
    baskets = _BASKETS.validate_python(metrics)
    available = [name for name in baskets if any(fact.known for fact in baskets[name].values())]
    warnings = [warning for gathered in arrived.values() for warning in gathered["warnings"]]
    moments = [gathered["as_of"] for gathered in arrived.values()] or [run.summary["as_of"]]
    published = _published(run, journal)
    return {
        "run_id": run.run_id,
        "kind": KIND,
        "status": status,
        "error": None,
        "query": run.inputs["query"],
        "instrument": run.inputs["instrument"],
        "as_of": max(moments, key=datetime.fromisoformat),
        "metrics": metrics,
        "swot": jsonable(derive_swot(baskets)),
        "sources_available": available,
        "sources_failed": [name for name in arrived if name not in available],
        "sources_pending": [name for name in STANDARD_BASKETS if name not in arrived],
        "partial_metrics": jsonable([m for m in published if not until or m["timestamp"] <= until]),
        "warnings": list(dict.fromkeys([*run.inputs["warnings"], *warnings])),
    }
