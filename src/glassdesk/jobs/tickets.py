"""A job's row through its life: added, claimed, and then settled or handed back.

Each function works in its caller's write transaction.
"""

from datetime import timedelta

from sqlalchemy import Connection, delete, func, select, update

from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import failure
from glassdesk.core.errors import GlassdeskError
from glassdesk.jobs.limits import lane_of
from glassdesk.jobs.profiles import new_name, profile_of
from glassdesk.store.database import upsert
from glassdesk.store.fence import Hold
from glassdesk.store.holders import Holder, store_time
from glassdesk.store.holds import take
from glassdesk.store.job_tables import holds, jobs
from glassdesk.store.run_tables import journal, runs
from glassdesk.store.runs import UNFINISHED

MOST_STARTS = 5
_ORPHANED_AFTER = timedelta(minutes=1)


class KeepsCrashing(GlassdeskError):
    code = "job_keeps_crashing"


def add(connection: Connection, run_id: str, kind: str, profile: str = "") -> None:
    row = {"run_id": run_id, "lane": lane_of(kind), "queued_at": store_time(connection)}
    upsert(connection, jobs, [row | _new_ticket(profile) | {"starts": 0, "steps": 0}])


def ticket_of(connection: Connection, run_id: str) -> str | None:
    ticket: str | None = connection.scalar(select(jobs.c.ticket).where(jobs.c.run_id == run_id))
    return ticket


def reissue(connection: Connection, ticket: str, profile: str | None = None) -> None:
    """The job keeps its place and, unless given another, its profile. It gets a new workflow."""
    new = _new_ticket(profile_of(ticket) if profile is None else profile)
    connection.execute(update(jobs).where(jobs.c.ticket == ticket).values(new))


def orphans(connection: Connection, kinds: list[str]) -> list[tuple[str, str]]:
    """Queued runs whose asker died before it added their job."""
    query = select(runs.c.run_id, runs.c.kind).where(
        runs.c.status == "queued",
        runs.c.kind.in_(kinds),
        runs.c.updated_at < utc_now() - _ORPHANED_AFTER,
        runs.c.run_id.not_in(select(jobs.c.run_id)),
    )
    return [(run_id, kind) for run_id, kind in connection.execute(query)]


def fruitless_starts(connection: Connection, run_id: str) -> int:
    """How many workers in a row have died with this job before it finished another step."""
    job = connection.execute(select(jobs).where(jobs.c.run_id == run_id)).first()
    return job.starts if job and job.starts and job.steps == _steps(connection, run_id) else 0


def claim(
    holder: Holder, connection: Connection, run_id: str, ticket: str
) -> tuple[Hold, str] | None:
    """The hold and the run's kind, or None if there is nothing for this ticket to play."""
    this = (jobs.c.run_id == run_id) & (jobs.c.ticket == ticket)
    run = connection.execute(select(runs.c.kind, runs.c.status).join(jobs).where(this)).first()
    if run is None:
        return None
    if run.status not in UNFINISHED:
        connection.execute(delete(jobs).where(this))
        return None
    starts = fruitless_starts(connection, run_id)
    hold = take(holder, connection, run_id, is_job=True)
    if hold is None:
        return None
    if starts >= MOST_STARTS:
        problem = (
            f"{starts} workers in a row died while they played this run, so it is not started "
            "again. Look in the workers' logs, and at the memory they have, then resume it."
        )
        settle(connection, hold, KeepsCrashing(problem))
        return None
    counted = {"starts": starts + 1, "steps": _steps(connection, run_id)}
    connection.execute(update(jobs).where(this).values(counted))
    return hold, run.kind


def settle(connection: Connection, hold: Hold, error: GlassdeskError) -> str | None:
    """Ends the job, failing its run with `error` unless it has ended. Returns the run's status."""
    if not _let_go(connection, hold):
        return None
    this = runs.c.run_id == hold.run_id
    connection.execute(delete(jobs).where(jobs.c.run_id == hold.run_id))
    status: str | None = connection.scalar(select(runs.c.status).where(this))
    if status not in UNFINISHED:
        return status
    failed = {"status": "failed", "result": {"error": failure(error)["error"]}}
    connection.execute(update(runs).where(this).values(updated_at=utc_now(), **failed))
    return "failed"


def hand_back(connection: Connection, hold: Hold, *, counts: bool = False) -> None:
    """Queues the run again. With `counts`, its player failed, and this start is held against it."""
    if not _let_go(connection, hold):
        return
    again = ("running", "failed") if counts else ("running",)
    this = update(runs).where(runs.c.run_id == hold.run_id, runs.c.status.in_(again))
    connection.execute(this.values(status="queued", updated_at=utc_now()))
    job = jobs.c.run_id == hold.run_id
    status = connection.scalar(select(runs.c.status).where(runs.c.run_id == hold.run_id))
    if status == "queued" and (ticket := ticket_of(connection, hold.run_id)):
        starts = jobs.c.starts - (0 if counts else 1)
        connection.execute(update(jobs).where(job).values(starts=starts))
        reissue(connection, ticket)
    else:  # it has just ended
        connection.execute(delete(jobs).where(job))


def _let_go(connection: Connection, hold: Hold) -> bool:
    mine = (holds.c.run_id == hold.run_id) & (holds.c.token == hold.token)
    return bool(connection.execute(delete(holds).where(mine)).rowcount)


def _steps(connection: Connection, run_id: str) -> int:
    return connection.scalar(select(func.count()).where(journal.c.run_id == run_id)) or 0


def _new_ticket(profile: str) -> dict[str, object]:
    return {"ticket": new_name(profile), "dispatched": False}
