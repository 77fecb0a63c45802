"""The life of a contest: check, start, resume and read."""

import asyncio
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from glassdesk.agents.costs import has_price, lack_of_price
from glassdesk.agents.runner import Runner
from glassdesk.agents.turns import BudgetSpent
from glassdesk.arena.bars import StoredBars
from glassdesk.arena.config import (
    Config,
    Entry,
    load_config,
    parse_config,
    refuse_stray_keys,
    wrong,
)
from glassdesk.arena.contest import Contest
from glassdesk.arena.contestant import Contestant
from glassdesk.arena.entrant import Venue
from glassdesk.arena.journal import ContestJournal, Name
from glassdesk.arena.logs import check_folders, folder_of
from glassdesk.arena.reading import Reading
from glassdesk.arena.record import Period
from glassdesk.arena.result import KIND, Result, assemble, title_of
from glassdesk.arena.setup import Made
from glassdesk.arena.tape import Tape
from glassdesk.arena.universe import Universe, ViewAt
from glassdesk.core.clock import Clock
from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest, NotFound
from glassdesk.core.symbols import currency_of
from glassdesk.core.threads import in_thread
from glassdesk.market.calendars import calendar_of
from glassdesk.store.cancelling import Cancelled, Interrupted, until_cancelled
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import UNFINISHED, Run, Runs, Status
from glassdesk.trading.account import CURRENCIES

FEED_LAG = timedelta(minutes=20)  # free feeds run 15 minutes behind
_ENDINGS: dict[type, Status] = {BudgetSpent: "stopped", Cancelled: "cancelled"}


class Watcher:
    """Is told how a contest goes. This one ignores it."""

    def started(self, run_id: str, periods: int | None, notes: list[str]) -> None: ...

    def settled(self, periods: Mapping[Name, Period]) -> None: ...

    def waiting(self, what: str) -> None: ...


@dataclass(frozen=True)
class _Plan:
    """A contest that has passed every check, and has cost nothing yet."""

    config: Config
    contestants: dict[Name, Contestant]
    universe: Universe
    reading: Reading
    inputs: dict[str, Any]
    warnings: list[str]


@dataclass(frozen=True)
class Arena:
    store: Store
    view_at: ViewAt
    clock: Clock
    make: Callable[[Config, Entry, int, Path], Made]
    poll_seconds: float = 60

    @property
    def runs(self) -> Runs:
        return Runs(self.store)

    async def run(
        self,
        config: Config,
        path: Path,
        *,
        forward: bool = False,
        fresh: bool = False,
        watcher: Watcher | None = None,
    ) -> Result:
        """Goes on with this config's last contest, unless `fresh`. `path` is the config's file.

        A contest that has started always returns, with its status and error in the result.
        """
        place, summary = _place_and_summary(config, path, forward)
        earlier = None if fresh else self._earlier(summary["identity"], config)
        if earlier:
            with self.runs.hold(earlier.run_id):
                plan = await self._plan(config, earlier.inputs | place, earlier.run_id)
                return await self._play(earlier.run_id, plan, watcher, [_resumed(earlier)])
        plan = await self._plan(config, place)
        with self.runs.start(KIND, title_of(config), plan.inputs, summary) as run_id:
            return await self._play(run_id, plan, watcher, [])

    def enqueue(self, config: Config, path: Path) -> str:
        """Checks a new contest and stores it as queued. It blocks: call it off the event loop."""
        place, summary = _place_and_summary(config, path, forward=False)
        plan = asyncio.run(self._plan(config, place))
        _with_keys(plan.inputs)  # the worker will read them from the file
        self._refuse_promised_folders(jsonable(plan.inputs))
        return self.runs.create(KIND, title_of(config), plan.inputs, summary)

    async def resume(
        self, run_id: str, max_cost: float | None = None, watcher: Watcher | None = None
    ) -> Result:
        """The contest keeps its cap, unless that stopped it or `max_cost` sets another."""
        with self.runs.hold(run_id := self.contest(run_id).run_id):
            run = self.runs.get(run_id)
            if run.status == "completed":
                return dict(run.result)
            config = _with_keys(run.inputs)
            if max_cost is not None or run.error_code == BudgetSpent.code:
                cap = None if max_cost == math.inf else max_cost
                config = config.model_copy(update={"max_cost": cap})
            plan = await self._plan(config, run.inputs, run_id)
            return await self._play(run_id, plan, watcher, [])

    def set_cap(self, run_id: str, max_cost: float | None) -> None:
        """For a resume through the queue, which would otherwise drop the cap that stopped it."""
        with self.runs.hold(run_id):
            run = self.contest(run_id)
            if run.status == "completed":
                raise InvalidRequest(f"Run {run_id} has completed, so it needs no cap.")
            config = run.inputs["config"] | {"max_cost": max_cost}
            parse_config(config)
            self.runs.update(run_id, inputs=run.inputs | {"config": config}, result=None)

    def read(self, run_id: str) -> Result:
        """The stored result, or as much of one as the journal holds so far."""
        run = self.contest(run_id)
        result = run.result or {}
        if "run_id" not in result:  # a worker that gives up stores the error alone
            result = _result(run, Journal(self.store, run.run_id, replaying=True), None) | result
        over = {"error": None} if run.status in UNFINISHED else {}
        return result | {"status": run.status} | over

    def contest(self, run_id: str) -> Run:
        return self.runs.get(run_id).of_kind(KIND, "a contest")

    def _refuse_promised_folders(self, inputs: dict[str, Any]) -> None:
        """A queued contest has not marked its folders yet."""
        unfinished, _ = self.runs.search(kinds=[KIND], statuses=UNFINISHED, limit=10_000)
        for run in unfinished:
            if run.summary["identity"].endswith(inputs["log_path"]):
                theirs = _folders(self.runs.get(run.run_id).inputs)
                if shared := next((each for each in _folders(inputs) if each in theirs), None):
                    raise GlassdeskError(
                        f"Run {run.run_id} is to write to {shared}. Wait for it, or use another "
                        "log_path.",
                        code="run_in_progress",
                    )

    def _earlier(self, identity: str, config: Config) -> Run | None:
        """A later end_date extends a contest. An earlier one cannot take periods back."""
        found = (run for run in self.runs.newest() if run.summary.get("identity") == identity)
        if newest := next(found, None):
            run = self.runs.get(newest.run_id)
            return run if parse_config(run.inputs["config"]).ends <= config.ends else None
        return None

    async def _plan(self, config: Config, known: dict[str, Any], run_id: str = "") -> _Plan:
        warnings = config.ignored_keys()
        contestants = self._contestants(config, Path(known["config_file"]).parent, warnings)
        view = self.view_at(Clock(min(self._now(config, False), config.ends)))
        if known.get("universe"):
            universe = Universe(config, self.view_at, tuple(known["universe"]))
        else:
            universe = Universe.of(config, self.view_at, view)
        reading = await in_thread(
            partial(self._read, universe, known["forward"], known.get("benchmark"))
        )
        if not run_id:
            reading.require_prices(known["forward"])
        currency = currency_of(reading.symbols[0])
        if currency not in CURRENCIES:
            raise wrong("symbols", f"an account cannot be kept in {currency}.")
        check_folders(Path(known["log_path"]), contestants, partial(self._is_running, run_id))
        inputs = known | {
            "config": config.public(),
            "private": {entry.signature: list(entry.private) for entry in config.entries},
            "entrants": list(contestants),
            "universe": universe.fixed,
            "benchmark": reading.benchmark,
            "left_out": reading.unpriced,
            "currency": currency,
            "fictional": view.fictional,
        }
        warnings += [*universe.warnings, *reading.warnings()]
        return _Plan(config, contestants, universe, reading, inputs, warnings)

    def _contestants(
        self, config: Config, folder: Path, warnings: list[str]
    ) -> dict[Name, Contestant]:
        contestants = {}
        for entry in config.entries:
            cutoff = str(entry.training_cutoff) if entry.training_cutoff else None
            for repeat in range(1, config.repeats + 1):
                kind, contestant, setup = self.make(config, entry, repeat, folder)
                if kind == "model":  # the other kinds have keys of their own
                    refuse_stray_keys(entry, f"{config.field_of(entry)}.")
                who = Name(entry.signature, repeat, entry.signature, kind, cutoff)
                contestants[who] = contestant
                warnings += setup.warnings
                for model in setup.models if config.max_cost is not None else ():
                    if not (model.is_rules or has_price(model)):
                        raise wrong("max_cost", f"{lack_of_price(model)}, or leave max_cost out.")
        return contestants

    def _now(self, config: Config, forward: bool) -> datetime:
        lag = FEED_LAG if forward and not self.clock.pinned else timedelta()
        return self.clock.now(config.exchange) - lag

    def _read(self, universe: Universe, forward: bool, benchmark: str | None = None) -> Reading:
        return Reading(universe, self._now(universe.config, forward), benchmark)

    def _is_running(self, own: str, run_id: str) -> bool:
        try:
            return run_id != own and self.runs.get(run_id).status in UNFINISHED
        except NotFound:
            return False

    async def _play(
        self, run_id: str, plan: _Plan, watcher: Watcher | None, notes: list[str]
    ) -> Result:
        config, inputs, watcher = plan.config, plan.inputs, watcher or Watcher()
        self.runs.update(run_id, status="running", result=None, inputs=inputs)
        journal, forward = ContestJournal(self.store, run_id), inputs["forward"]
        periods = None if forward else len(plan.reading.slots)
        watcher.started(run_id, periods, [*notes, *dict.fromkeys(plan.warnings)])
        again = partial(self._read, plan.universe, True, plan.reading.benchmark)
        bars = StoredBars(
            plan.reading, again if forward else None, self.poll_seconds, watcher.waiting
        )

        async def work() -> None:
            retries = (config.agent_config.max_retries, config.agent_config.base_delay)
            async with Runner(config.max_cost, *retries) as runner:
                tape = Tape(config.exchange)
                venue = Venue(config, inputs["currency"], self.store, journal, tape, runner)
                root = Path(inputs["log_path"])
                contest = Contest(venue, plan.contestants, bars, self.view_at, root)
                for warning in plan.warnings:
                    contest.warn(warning)
                await contest.run(watcher.settled)

        try:
            await until_cancelled(self.runs, run_id, asyncio.create_task(work()))
        except asyncio.CancelledError:
            self._finish(run_id, journal, "stopped", Interrupted("The contest was interrupted."))
            raise
        except GlassdeskError as error:
            return self._finish(run_id, journal, _ENDINGS.get(type(error), "failed"), error)
        return self._finish(run_id, journal, "completed", None)

    def _finish(
        self, run_id: str, journal: Journal, status: Status, error: GlassdeskError | None
    ) -> Result:
        run = self.runs.get(run_id)
        result: Result = _result(run, journal, error) | {"status": status}
        if status == "completed" and result["period"]:
            result["warnings"] += _cut_short(parse_config(run.inputs["config"]), result)
        rows = [row for row in result["leaderboard"] if row["kind"] != "baseline"]
        summary = run.summary | {
            "as_of": result["period"] and result["period"]["end"],
            "leader": rows[0]["name"] if rows and rows[0]["status"] != "failed" else None,
        }
        self.runs.update(run_id, status=status, result=result, summary=summary)
        return result


def _place_and_summary(
    config: Config, path: Path, forward: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    root = Path(config.log_config.log_path).expanduser().absolute()
    place = {"config_file": str(path.absolute()), "log_path": str(root), "forward": forward}
    models = ", ".join(entry.signature for entry in config.entries)
    return place, {"model": models, "identity": f"{config.fingerprint()} {root}"}


def _result(run: Run, journal: Journal, error: GlassdeskError | None) -> Result:
    return assemble(run.run_id, run.inputs, journal.entries()) | {
        "log_path": run.inputs["log_path"],
        "folders": _folders(run.inputs),
        "error": error and failure(error)["error"],
    }


def _folders(inputs: dict[str, Any]) -> list[str]:
    root = Path(inputs["log_path"])
    return [str(folder_of(root, Name(**who))) for who in inputs["entrants"]]


def _cut_short(config: Config, result: Result) -> list[str]:
    last, calendar = result["period"]["end"], calendar_of(config.exchange)
    following = calendar.next_session(datetime.fromisoformat(last).date())
    if calendar.hours(following).opens > config.ends:
        return []
    return [
        f"The prices end on {last}, before end_date. Run the config again when there are more, "
        "or add --forward to wait for them."
    ]


def _resumed(run: Run) -> str:
    state = "has completed" if run.status == "completed" else f"is {run.status}"
    return (
        f"Run {run.run_id} of this config {state}, and nothing that it played is played again. "
        "--fresh starts a new contest."
    )


def _with_keys(inputs: dict[str, Any]) -> Config:
    """Keys are never stored, so a model's own are read from the config's file again."""
    document, private = inputs["config"], inputs["private"]
    if not any(private.values()):
        return parse_config(document)
    path = Path(inputs["config_file"])
    own = {entry.signature: entry.private for entry in load_config(path).entries}
    if lost := next((name for name, keys in private.items() if keys and name not in own), None):
        raise InvalidRequest(f"{lost} has a key or address of its own, and is no longer in {path}.")
    models = [entry | own.get(entry["signature"], {}) for entry in document["models"]]
    return parse_config(document | {"models": models})
