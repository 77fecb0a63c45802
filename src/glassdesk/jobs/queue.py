"""The queue as its askers see it. Asking is one write to the store, and loads no worker code."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, delete, func, insert, select, update

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.jobs import schedules, tickets
from glassdesk.jobs.limits import Limits, Players
from glassdesk.jobs.profiles import may_play, new_name, profile_of
from glassdesk.jobs.schedules import Schedule
from glassdesk.store.database import Store
from glassdesk.store.holders import forget, holder_row, living, store_time
from glassdesk.store.holds import RunInProgress, held_runs, is_held
from glassdesk.store.job_tables import holders, holds, jobs
from glassdesk.store.run_tables import runs
from glassdesk.store.runs import UNFINISHED, Runs

if TYPE_CHECKING:
    from glassdesk.jobs.worker import Worker

MOST_DETACHED = 4
_TIME_TO_START = timedelta(seconds=15)
log = logging.getLogger(__name__)


class QueueFull(GlassdeskError):
    code = "queue_full"


class Jobs:
    def __init__(
        self,
        store: Store,
        players: Players,
        limits: Limits,
        start_worker: Callable[[str], None] | None = None,
        profile: str = "",
    ) -> None:
        """`start_worker` starts a detached worker, with the settings that `profile` stands for."""
        self.store = store
        self.players = players
        self.limits = limits
        self._start_worker = start_worker
        self._profile = profile
        self._worker: Worker | None = None

    def start(self, create: Callable[[], str]) -> str:
        """`create` stores a queued run and returns its id. A full queue does not call it."""
        with self.store.read() as connection:
            self._require_room(connection)
        run_id = create()
        this = runs.c.run_id == run_id
        try:
            with self.store.write() as connection:
                run = connection.execute(select(runs.c.kind, runs.c.status).where(this)).one()
                if run.status == "queued" and not tickets.ticket_of(connection, run_id):
                    self._require_room(connection)
                    self._add(connection, run_id, run.kind)
        except QueueFull:  # others took the last places meanwhile
            Runs(self.store).delete(run_id)
            raise
        self._ensure_worker(run_id)
        return run_id

    def resume(self, run_id: str) -> None:
        """Queues a stopped, failed or cancelled run again. A queued one keeps its place."""
        run = Runs(self.store).get(run_id)
        run_id, this = run.run_id, runs.c.run_id == run.run_id
        self._require_player(run.kind)
        with self.store.write() as connection:
            status = connection.scalar(select(runs.c.status).where(this))
            if status in ("completed", "waiting"):
                raise InvalidRequest(f"Run {run_id} is {status}, so a worker has nothing to do.")
            if status == "running" and is_held(self.store, connection, run_id):
                raise RunInProgress(run_id)
            if not (status in UNFINISHED and tickets.ticket_of(connection, run_id)):
                self._require_room(connection)
                # Its last player may not have noticed the end yet, and must write no more.
                connection.execute(delete(holds).where(holds.c.run_id == run_id))
                queued = update(runs).where(this).values(status="queued", updated_at=utc_now())
                connection.execute(queued)
                self._add(connection, run_id, run.kind)
        self._ensure_worker(run_id)

    def place(self, run_id: str) -> int | None:
        """1 for the next job to start; None for a run that is not waiting for a worker.

        Asking also replaces a worker that has died, with one that has this follower's settings.
        """
        with self.store.read() as connection:
            job = connection.execute(select(jobs).where(jobs.c.run_id == run_id)).first()
            if job is None or run_id in (held := held_runs(self.store, connection)):
                return None
            earlier = (jobs.c.lane == job.lane) & (jobs.c.queued_at < job.queued_at)
            ahead = set(connection.scalars(select(jobs.c.run_id).where(earlier))) - set(held)
        self._ensure_worker(run_id)
        return len(ahead) + 1

    def _add(self, connection: Connection, run_id: str, kind: str) -> None:
        # A server's settings may have been reloaded since its profile was taken.
        tickets.add(connection, run_id, kind, "" if self._worker else self._profile)

    def _ensure_worker(self, run_id: str) -> None:
        """If no worker may play it, the job goes to this asker's, which is started if need be."""
        if self._worker is not None:
            self._worker.wake()
            return
        if self._start_worker is None:
            return
        with self.store.read() as connection:
            if not self._unattended(connection, run_id):
                return
        with self.store.write() as connection:
            if not (ticket := self._unattended(connection, run_id)):
                return
            if profile_of(ticket) != self._profile:
                tickets.reissue(connection, ticket, self._profile)
            profiles = list(map(profile_of, self._workers(connection)))
            if self._profile in profiles or len(profiles) >= MOST_DETACHED:
                return
            # Its row stands from now, so that askers who come while it loads start no other.
            row = holder_row(new_name(self._profile), True, store_time(connection) + _TIME_TO_START)
            connection.execute(insert(holders), row | {"pid": 0})
        try:
            self._start_worker(row["holder_id"])
        except OSError as error:
            with self.store.write() as connection:
                forget(connection, row["holder_id"])
            log.warning("No worker could be started (%s). Run `glassdesk worker`.", error)

    @contextmanager
    def working(self, worker_id: str | None = None) -> Iterator["Worker | None"]:
        """This process is a worker meanwhile. At the end it hands its jobs back to the queue.

        A process can be one worker only. If it is one already, this yields None, and jobs go
        to whichever worker runs or is started for them.
        """
        from glassdesk.jobs.worker import working

        with working(self.store, self.players, self.limits, worker_id) as worker:
            before, self._worker = self._worker, worker or self._worker
            try:
                yield worker
            finally:
                self._worker = before

    def overview(self) -> dict[str, Any]:
        """The workers that live, and how many jobs run and wait."""
        with self.store.read() as connection:
            held = held_runs(self.store, connection)
            unfinished = set(connection.scalars(select(jobs.c.run_id)))
            workers = [holder for holder in living(self.store, connection) if holder.is_worker]
        return {
            "running": len(unfinished & set(held)),
            "waiting": len(unfinished - set(held)),
            "workers": [
                {
                    "worker_id": worker.holder_id,
                    "host": worker.host,
                    "pid": worker.pid or None,
                    "runs": [run_id for run_id in held if held[run_id] == worker.holder_id],
                }
                for worker in workers
            ],
            "schedules": self.schedules(),
        }

    def schedule(self, name: str, kind: str, title: str, cron: str, zone: str) -> Schedule:
        """Adds or replaces it. It is kept only while `serve` or `glassdesk worker` runs."""
        self._require_player(kind)
        return schedules.put(self.store, name, kind, title, cron, zone)

    def unschedule(self, name: str) -> bool:
        """Whether there was one."""
        return schedules.remove(self.store, name)

    def schedules(self) -> list[Schedule]:
        return schedules.listed(self.store)

    def _workers(self, connection: Connection) -> list[str]:
        return [holder.holder_id for holder in living(self.store, connection) if holder.is_worker]

    def _unattended(self, connection: Connection, run_id: str) -> str | None:
        """The job's ticket, if no living worker may play it."""
        ticket = tickets.ticket_of(connection, run_id)
        attended = ticket and any(may_play(each, ticket) for each in self._workers(connection))
        return None if attended else ticket

    def _require_player(self, kind: str) -> None:
        if kind not in self.players:
            known = ", ".join(self.players)
            raise InvalidRequest(f"Workers do not play a run of kind {kind}, only {known}.")

    def _require_room(self, connection: Connection) -> None:
        count, limit = connection.scalar(select(func.count()).select_from(jobs)), self.limits
        if (count or 0) >= limit.unfinished:
            raise QueueFull(
                f"The queue is full: {count} jobs are waiting or running. Try again when some "
                "have finished, cancel some, or raise MAX_QUEUED_JOBS.",
                {"jobs": count, "limit": limit.unfinished},
            )
