"""Runs that are queued by the clock."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import delete, select, update

from glassdesk.core.errors import InvalidRequest
from glassdesk.jobs import tickets
from glassdesk.store.database import Store, upsert
from glassdesk.store.holders import store_time
from glassdesk.store.job_tables import jobs
from glassdesk.store.job_tables import schedules as table
from glassdesk.store.runs import insert_run

LONGEST_TEXT = 200


@dataclass(frozen=True)
class Schedule:
    name: str
    kind: str
    title: str
    cron: str
    zone: str
    due_at: datetime
    last_run_id: str | None = None


def put(store: Store, name: str, kind: str, title: str, cron: str, zone: str) -> Schedule:
    """Setting the same times again does not skip a run that is due."""
    for text in (name, title, cron, zone):
        if not (0 < len(text) <= LONGEST_TEXT and text.isprintable()):
            raise InvalidRequest(
                f"A schedule's name, title, times and zone each need 1 to {LONGEST_TEXT} "
                "printable characters."
            )
    with store.write() as connection:
        due_at = next_time(cron, zone, store_time(connection))
        old = connection.execute(select(table).where(table.c.name == name)).first()
        if old and (old.cron, old.zone) == (cron, zone):
            due_at = old.due_at
        schedule = Schedule(name, kind, title, cron, zone, due_at, old.last_run_id if old else None)
        upsert(connection, table, [vars(schedule)])
    return schedule


def remove(store: Store, name: str) -> bool:
    with store.write() as connection:
        return bool(connection.execute(delete(table).where(table.c.name == name)).rowcount)


def listed(store: Store) -> list[Schedule]:
    with store.read() as connection:
        rows = connection.execute(select(table).order_by(table.c.name))
        return [Schedule(**row._asdict()) for row in rows]


def queue_due(store: Store, kinds: Collection[str]) -> None:
    """Times that were missed make one run, and none while the last one is unfinished."""
    known = select(table).where(table.c.kind.in_(list(kinds)))
    with store.read() as connection:
        if not connection.execute(known.where(table.c.due_at <= store_time(connection))).first():
            return
    with store.write() as connection:
        now = store_time(connection)
        for due in connection.execute(known.where(table.c.due_at <= now)).all():
            run_id = due.last_run_id
            if not connection.scalar(select(jobs.c.run_id).where(jobs.c.run_id == run_id)):
                run_id = insert_run(connection, due.kind, due.title, {"schedule": due.name}, {})
                tickets.add(connection, run_id, due.kind)
            moved = {"due_at": next_time(due.cron, due.zone, now), "last_run_id": run_id}
            connection.execute(update(table).where(table.c.name == due.name).values(moved))


def next_time(cron: str, zone: str, after: datetime) -> datetime:
    from croniter import croniter

    try:
        local = after.astimezone(ZoneInfo(zone))
    except (KeyError, ValueError, OSError):
        raise InvalidRequest(
            f"{zone!r} is not a time zone. Write it like America/New_York."
        ) from None
    try:
        if len(cron.split()) == 5:
            following: datetime = croniter(cron, local).get_next(datetime)
            return following
    except ValueError:
        pass
    raise InvalidRequest(
        f"{cron!r} names no time. Write minute, hour, day, month and weekday, like '30 16 * * 1-5'."
    )
