"""What every worker does for the queue as a whole. Each step is safe to do twice, or at once."""

import logging
from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, select, update

from glassdesk.jobs import tickets
from glassdesk.jobs.lanes import Lanes
from glassdesk.jobs.profiles import jobs_for
from glassdesk.store.database import AnyRow, Store
from glassdesk.store.holders import Holder, forget, has_crashed, remove_lock, store_time
from glassdesk.store.job_tables import holders, jobs

_BATCH = 50
# A command whose lease has run out keeps its run until another process asks for it.
_COMMANDS_KEPT = timedelta(days=7)
log = logging.getLogger(__name__)


def dispatch(store: Store, lanes: Lanes, worker_id: str) -> bool:
    """Gives workflows to the new jobs that this worker may play. Returns whether there were any."""
    new = select(jobs).where(~jobs.c.dispatched, jobs_for(worker_id))
    with store.read() as connection:
        found = connection.execute(new.order_by(jobs.c.queued_at).limit(_BATCH)).all()
    if not found:
        return False
    for job in found:
        lanes.enqueue(job.lane, job.run_id, job.ticket, job.queued_at)
    lanes.wake()
    with store.write() as connection:
        these = jobs.c.ticket.in_([job.ticket for job in found])
        connection.execute(update(jobs).where(these).values(dispatched=True))
    return True


def take_over(me: Holder, lanes: Lanes) -> None:
    """Fences off the workers that have died, then queues their jobs again."""
    busy = lanes.busy_workers()  # read first: a worker has its row before it has a job
    with me.store.read() as connection:
        dead = _dead(me, connection)
    if dead:
        with me.store.write() as connection:
            for holder in (dead := _dead(me, connection)):
                forget(connection, holder.holder_id)
    for holder in dead:
        remove_lock(me.store, holder.holder_id)
    with me.store.read() as connection:
        gone = busy - {me.holder_id, *connection.scalars(select(holders.c.holder_id))}
    if gone:
        log.warning("Taking over the jobs of %s.", ", ".join(sorted(gone)))
        lanes.take_from(gone)
        lanes.wake()


def mend(store: Store, lanes: Lanes, kinds: Collection[str]) -> None:
    """Finds jobs that lost their workflow, as in a copied store, and runs that have no job."""
    with store.read() as connection:
        dispatched = set(connection.scalars(select(jobs.c.ticket).where(jobs.c.dispatched)))
        has_orphans = bool(tickets.orphans(connection, list(kinds)))
    lost = dispatched - lanes.live_tickets() if dispatched else set()
    if lost or has_orphans:
        with store.write() as connection:
            for ticket in lost:
                tickets.reissue(connection, ticket)
            for run_id, kind in tickets.orphans(connection, list(kinds)):
                tickets.add(connection, run_id, kind)
    lanes.forget_ended()


def _dead(me: Holder, connection: Connection) -> list[AnyRow]:
    everyone, now = connection.execute(select(holders)).all(), store_time(connection)

    def has_lapsed(holder: AnyRow) -> bool:
        kept = timedelta() if holder.is_worker else _COMMANDS_KEPT
        return me.may_judge_leases and bool(holder.expires_at and holder.expires_at + kept <= now)

    others = [holder for holder in everyone if holder.holder_id != me.holder_id]
    return [holder for holder in others if has_crashed(me.store, holder) or has_lapsed(holder)]
