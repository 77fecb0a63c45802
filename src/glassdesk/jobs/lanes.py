"""The DBOS queues: they order the jobs, bound how many run, and give each to one worker.

A job is one workflow with no steps, since the journal keeps its finished work. Nothing outside
this module knows DBOS.
"""

import logging
from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID
from dbos import error as dbos_errors
from sqlalchemy.exc import DBAPIError

from glassdesk.core.errors import StoreError
from glassdesk.core.text import one_line
from glassdesk.jobs.limits import BRIEF_LANE, MAIN_LANE, Limits
from glassdesk.store.database import Store

# Pinned: DBOS would derive one from the source, and a worker takes no job of another version.
_VERSION = "1"
_POLL_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 6.0  # in a transaction: a worker that hangs must not lock the queue
_FIRST_PRIORITY = datetime(2024, 1, 1, tzinfo=UTC)
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class Lanes:
    """DBOS allows one of these in a process at a time."""

    def __init__(
        self, store: Store, worker_id: str, limits: Limits, play: Callable[[str, str], None]
    ) -> None:
        # With a handler in place DBOS adds none, and its records take the redacting path.
        logging.getLogger("dbos").handlers = [logging.NullHandler()]
        DBOS(
            config={
                "name": "glassdesk",
                "system_database_url": store.engine.url.render_as_string(hide_password=False),
                "executor_id": worker_id,
                "application_version": _VERSION,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
                "use_listen_notify": False,
                "sys_db_pool_size": 4,
                "sys_db_idle_transaction_timeout_sec": _LONGEST_PAUSE_SECONDS,
            }
        )

        @DBOS.workflow(name="job", max_recovery_attempts=None)
        def job(run_id: str, ticket: str) -> None:
            play(run_id, ticket)

        self._job = job
        self._limits = limits
        self._location = store.location

    def open(self) -> None:
        try:
            DBOS.launch()
        except (dbos_errors.DBOSException, DBAPIError) as error:
            reason = one_line(str(getattr(error, "orig", error)), 300).rstrip(".")
            raise StoreError(
                f"The queue could not be opened in {self._location}: {reason}. Check that this "
                "user may create tables there, and on PostgreSQL the schema `dbos`."
            ) from error
        limits = self._limits
        per_worker = limits.per_worker and min(limits.per_worker, limits.at_once)
        widths = {
            MAIN_LANE: (limits.at_once, per_worker),
            BRIEF_LANE: (limits.briefs_at_once, None),
        }
        self._queues = {
            lane: DBOS.register_queue(
                lane,
                global_concurrency=in_all,
                worker_concurrency=each,
                polling_interval_sec=_POLL_SECONDS,
                on_conflict="always_update",
            )
            for lane, (in_all, each) in widths.items()
        }

    def close(self) -> None:
        # The workflows of jobs that were handed back cannot record their end, and need not.
        logging.getLogger("dbos").setLevel(logging.CRITICAL)
        DBOS.destroy(destroy_registry=True)

    def enqueue(self, lane: str, run_id: str, ticket: str, queued_at: datetime) -> None:
        """A ticket is enqueued once, however many workers do this."""
        priority = max(1, int((queued_at - _FIRST_PRIORITY).total_seconds()))
        with SetWorkflowID(ticket), SetEnqueueOptions(priority=priority):
            self._queues[lane].enqueue(self._job, run_id, ticket)

    def wake(self) -> None:
        for lane in self._queues:
            DBOS.wake_queue(lane)

    def busy_workers(self) -> set[str]:
        return {executor for _, executor in _workflows(["PENDING"]) if executor}

    def take_from(self, workers: Collection[str]) -> None:
        DBOS.recover_workflows(list(workers))

    def live_tickets(self) -> set[str]:
        return {ticket for ticket, _ in _workflows(["ENQUEUED", "PENDING"])}

    def forget_ended(self) -> None:
        if ended := [ticket for ticket, _ in _workflows(_ENDED)]:
            DBOS.delete_workflows(ended)


def _workflows(statuses: list[str]) -> Iterable[tuple[str, str | None]]:
    found = DBOS.list_workflows(status=statuses, load_input=False, load_output=False)
    return ((workflow.workflow_id, workflow.executor_id) for workflow in found)
