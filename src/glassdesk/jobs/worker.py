"""A worker: plays the jobs that the lanes give it, and looks after the queue."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, delete, select
from sqlalchemy.exc import SQLAlchemyError

from glassdesk.core.errors import GlassdeskError, StoreError, StoreUnavailable
from glassdesk.jobs import schedules, tickets, upkeep
from glassdesk.jobs.lanes import Lanes
from glassdesk.jobs.limits import Limits, Players
from glassdesk.jobs.play import Play
from glassdesk.jobs.profiles import jobs_for, may_play, profile_of
from glassdesk.store.database import Store
from glassdesk.store.holders import Holder, forget
from glassdesk.store.job_tables import holds, jobs
from glassdesk.store.outages import despite_outage
from glassdesk.store.run_tables import runs

_TICK_SECONDS = 0.2
_ROUND_SECONDS = 1.0
_MEND_SECONDS = 5.0
_CANCEL_GRACE_SECONDS = 3.0  # for a player to notice by itself, and store what it has
_SUSPECT_AFTER_STARTS = 2
_SUSPECT_WAIT_SECONDS = 30
_NO_RESULT = "The run's player returned without a result. This is a fault in glassdesk."
_only_one = threading.Lock()
log = logging.getLogger(__name__)


@contextmanager
def working(
    store: Store, players: Players, limits: Limits, worker_id: str | None = None
) -> Iterator["Worker | None"]:
    """Yields None in a process that is a worker already."""
    if not _only_one.acquire(blocking=False):
        yield None
        return
    try:
        lease = limits.lease_seconds
        with Holder(store, is_worker=True, lease=lease, holder_id=worker_id) as holder:
            with store.write() as connection:
                holder.register(connection)
            worker = Worker(holder, players, limits)
            try:
                worker.start()
                yield worker
            finally:
                worker.stop()
    finally:
        _only_one.release()


class Worker:
    def __init__(self, holder: Holder, players: Players, limits: Limits) -> None:
        self.worker_id = holder.holder_id
        self._holder = holder
        self._store = holder.store
        self._players = players
        self._lanes = Lanes(holder.store, holder.holder_id, limits, self._work)
        self._plays: set[Play] = set()
        self._cancelled_at: dict[Play, float] = {}
        self._claiming = threading.Lock()
        self._one_suspect = threading.Lock()
        self._stopping = threading.Event()
        self._woken = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="upkeep", daemon=True)

    def start(self) -> None:
        self._lanes.open()
        self._keeper.start()
        log.info("Worker %s has started.", self.worker_id)

    def stop(self) -> None:
        """Its jobs go back to the head of the queue."""
        with self._claiming:
            plays = list(self._plays)
            self._stopping.set()
        self.wake()
        if plays:
            with suppress(StoreError), self._store.write() as connection:  # else they are taken
                for play in plays:
                    tickets.hand_back(connection, play.hold)
        for play in plays:
            # Were it not handed back, it could end its run as stopped, which no worker takes over.
            play.hold.token = ""
            play.abandon()
        if self._keeper.is_alive():
            self._keeper.join(_MEND_SECONDS)
        self._lanes.close()
        log.info("Worker %s has stopped, and handed back %d jobs.", self.worker_id, len(plays))

    def wake(self) -> None:
        self._woken.set()

    def wait_until_idle(self, seconds: float) -> None:
        """Returns once it has had no job to wait for this long, or the home folder is gone."""
        busy_at = time.monotonic()
        while self._store.path.parent.exists():
            try:
                with self._store.read() as connection:
                    has_jobs = self._has_jobs(connection)
                if has_jobs or self._plays:
                    busy_at = time.monotonic()
                elif time.monotonic() - busy_at >= seconds and self._retire():
                    return
            except StoreError:
                if time.monotonic() - busy_at >= seconds + self._holder.lease:
                    return
            time.sleep(_TICK_SECONDS)

    def _has_jobs(self, connection: Connection) -> bool:
        first = select(jobs.c.run_id).where(jobs_for(self.worker_id)).limit(1)
        return connection.scalar(first) is not None

    def _retire(self) -> bool:
        """In one transaction, so that a new job either is seen here or finds no worker."""
        with self._store.write() as connection:
            if self._has_jobs(connection):
                return False
            forget(connection, self.worker_id)
            self._holder.stop_renewing()
        return True

    def _work(self, run_id: str, ticket: str) -> None:
        """The body of a job's workflow. If it leaves a job unsettled, upkeep reissues that."""
        if not may_play(self.worker_id, ticket):
            with self._store.write() as connection:  # for a worker that may, to dispatch again
                tickets.reissue(connection, ticket)
            return
        with self._apart_if_suspect(run_id):
            play = despite_outage(lambda: self._claim(run_id, ticket))
            if play is None:
                return
            about, began = {"run_id": run_id, "kind": play.kind}, time.monotonic()
            log.info("Run %s has started.", run_id, extra=about)
            try:
                play.run()
                status = self._settle(play)
                outcome = {"status": status, "seconds": round(time.monotonic() - began, 3)}
                log.info("Run %s is %s.", run_id, status or "no longer ours", extra=about | outcome)
            finally:
                self._plays.discard(play)  # last, since an idle worker may exit at once
                self.wake()

    @contextmanager
    def _apart_if_suspect(self, run_id: str) -> Iterator[None]:
        """Jobs that died together start one by one, so that only the culprit is given up."""
        with self._store.read() as connection:
            is_suspect = tickets.fruitless_starts(connection, run_id) >= _SUSPECT_AFTER_STARTS
        alone = is_suspect and self._one_suspect.acquire(timeout=_SUSPECT_WAIT_SECONDS)
        try:
            yield
        finally:
            if alone:
                self._one_suspect.release()

    def _claim(self, run_id: str, ticket: str) -> Play | None:
        with self._claiming:
            with self._store.write() as connection:
                if self._stopping.is_set():
                    tickets.reissue(connection, ticket)
                    return None
                if all(play.hold.run_id != run_id for play in list(self._plays)):
                    # A claim whose answer was lost in an outage leaves its hold behind.
                    left = (holds.c.run_id == run_id) & (holds.c.holder_id == self.worker_id)
                    connection.execute(delete(holds).where(left))
                claimed = tickets.claim(self._holder, connection, run_id, ticket)
            if claimed is None:
                return None
            hold, kind = claimed
            self._plays.add(play := Play(hold, kind, self._players.get(kind, _unknown_kind)))
            return play

    def _settle(self, play: Play) -> str | None:
        def settle() -> str | None:
            if self._stopping.is_set():
                return None  # `stop` hands it back
            with self._store.write() as connection:
                this = (runs.c.run_id == play.hold.run_id) & (runs.c.status == "failed")
                stored = (connection.scalar(select(runs.c.result).where(this)) or {}).get("error")
                code = play.error.code if play.error else (stored or {}).get("code")
                starts = tickets.fruitless_starts(connection, play.hold.run_id)
                if code == StoreUnavailable.code and starts < tickets.MOST_STARTS:
                    tickets.hand_back(connection, play.hold, counts=True)
                    return "queued"
                error = play.error or GlassdeskError(_NO_RESULT)
                return tickets.settle(connection, play.hold, error)

        return despite_outage(settle)

    def _keep(self) -> None:
        round_at = mend_at = 0.0
        was_failing = False
        while not self._stopping.is_set():
            try:
                if self._woken.is_set():
                    self._woken.clear()
                    self._lanes.wake()
                has_more = upkeep.dispatch(self._store, self._lanes, self.worker_id)
                if (now := time.monotonic()) >= round_at:
                    round_at = now + _ROUND_SECONDS
                    self._drop_lost_plays()
                    upkeep.take_over(self._holder, self._lanes)
                    if not profile_of(self.worker_id):  # an asker's clock is not the schedule's
                        schedules.queue_due(self._store, self._players)
                if now >= mend_at:
                    mend_at = now + _MEND_SECONDS
                    upkeep.mend(self._store, self._lanes, self._players)
                was_failing = False
            except Exception as error:
                if not (was_failing or self._stopping.is_set()):
                    is_ours = not isinstance(error, StoreError | SQLAlchemyError)
                    log.warning("The queue is out of reach: %s", error, exc_info=is_ours)
                has_more, was_failing = False, True
            if not has_more:
                self._woken.wait(_TICK_SECONDS)

    def _drop_lost_plays(self) -> None:
        """Ends the plays that another process has taken, and those that ignore a cancel."""
        plays, now = list(self._plays), time.monotonic()
        mine = (
            select(holds.c.token, runs.c.status)
            .join(runs, runs.c.run_id == holds.c.run_id)
            .where(holds.c.holder_id == self.worker_id)
        )
        with self._store.read() as connection:
            statuses = {row.token: row.status for row in connection.execute(mine)}
        self._cancelled_at = {
            play: self._cancelled_at.get(play, now)
            for play in plays
            if statuses.get(play.hold.token) == "cancelled"
        }
        for play in plays:
            is_overdue = now - self._cancelled_at.get(play, now) >= _CANCEL_GRACE_SECONDS
            if is_overdue or play.hold.token not in statuses:
                play.abandon()


async def _unknown_kind(run_id: str) -> None:
    raise GlassdeskError(f"This worker cannot play run {run_id}. Upgrade it, then resume the run.")
