"""The list of runs, and the hold that gives each run one process at a time."""

import json
import re
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, Self

from sqlalchemy import (
    ColumnElement,
    Connection,
    Text,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    type_coerce,
    update,
)

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import InvalidRequest, NotFound
from glassdesk.core.text import printable
from glassdesk.store.database import AnyRow, AnySelect, Store
from glassdesk.store.fence import current_job
from glassdesk.store.holds import held_runs, holding
from glassdesk.store.job_tables import jobs
from glassdesk.store.run_tables import runs as table

Status = Literal["queued", "running", "waiting", "completed", "failed", "cancelled", "stopped"]
UNFINISHED = ("queued", "running")  # a worker or a command will take it further
UNDER_WAY = (*UNFINISHED, "waiting")  # or an MCP client will
LONGEST_SEARCH = 200
_ID = re.compile(r"[0-9a-f]{4,12}")
_LISTED = [column for column in table.c if column.name not in ("inputs", "result")]
_IS_JOB = exists().where(jobs.c.run_id == table.c.run_id).label("is_job")
_NEWEST = select(*_LISTED).order_by(table.c.created_at.desc())


@dataclass(frozen=True)
class Run:
    run_id: str
    kind: str
    status: Status
    created_at: datetime
    updated_at: datetime
    title: str
    summary: dict[str, Any]
    inputs: Any = None
    result: Any = None

    @property
    def error_code(self) -> str | None:
        """Of what ended it early."""
        code: str | None = ((self.result or {}).get("error") or {}).get("code")
        return code

    def of_kind(self, kind: str, called: str) -> Self:
        """Refuses a run of any other kind. `called` names the kind, as in "a contest"."""
        if self.kind != kind:
            raise InvalidRequest(f"Run {self.run_id} is not {called}: its kind is {self.kind}.")
        return self


def new_run_id() -> str:
    return secrets.token_hex(6)


def insert_run(
    connection: Connection,
    kind: str,
    title: str,
    inputs: object,
    summary: object,
    status: Status = "queued",
    run_id: str | None = None,
) -> str:
    run_id, now = run_id or new_run_id(), utc_now()
    row = {"run_id": run_id, "kind": kind, "title": title, "inputs": inputs, "summary": summary}
    connection.execute(
        insert(table), row | {"status": status, "created_at": now, "updated_at": now}
    )
    return run_id


class Runs:
    def __init__(self, store: Store) -> None:
        self._store = store

    @contextmanager
    def start(self, kind: str, title: str, inputs: object, summary: object) -> Iterator[str]:
        """Create a run, and hold it for this process. Yields its id."""
        with self.hold(run_id := new_run_id()):
            self.create(kind, title, inputs, summary, status="running", run_id=run_id)
            yield run_id

    def create(
        self,
        kind: str,
        title: str,
        inputs: object,
        summary: object,
        *,
        status: Status = "queued",
        run_id: str | None = None,
    ) -> str:
        """A run that nobody plays yet: it is `queued` for a worker, or `waiting` for a client.

        Several may have claimed one `run_id`. The first one's run stays.
        """
        with self._store.write() as connection:
            if run_id and connection.scalar(select(table.c.run_id).where(table.c.run_id == run_id)):
                return run_id
            return insert_run(connection, kind, title, inputs, summary, status, run_id)

    def delete(self, run_id: str) -> None:
        """With its journal. A run that is being played is refused."""
        with self.hold(run_id), self._store.write() as connection:
            connection.execute(delete(table).where(table.c.run_id == run_id))

    @contextmanager
    def hold(self, run_id: str) -> Iterator[None]:
        """Refuses a run that a living process holds. A job's player finds its run held for it."""
        if current_job() == run_id:
            yield
        else:
            with holding(self._store, run_id):
                yield

    def update(self, run_id: str, **values: object) -> None:
        this = update(table).where(table.c.run_id == run_id)
        if current_job() == run_id and values.get("status") in ("running", "stopped", "failed"):
            this = this.where(table.c.status != "cancelled")  # it may be cancelled as it starts
        with self._store.write() as connection:
            connection.execute(this.values(updated_at=utc_now(), **values))

    def cancel(self, run_id: str) -> None:
        """It leaves the queue, and a process that is playing it sees this within a second."""
        with self._store.write() as connection:
            this = update(table).where(table.c.run_id == run_id, table.c.status != "completed")
            changed = connection.execute(this.values(status="cancelled", updated_at=utc_now()))
            connection.execute(delete(jobs).where(jobs.c.run_id == run_id))
        if not changed.rowcount:
            raise InvalidRequest(f"Run {run_id} has completed, so there is nothing to cancel.")

    def status(self, run_id: str) -> Status:
        with self._store.read() as connection:
            status: Status = connection.execute(
                select(table.c.status).where(table.c.run_id == run_id)
            ).scalar_one()
        return status

    def get(self, typed: str) -> Run:
        """By id, by the start of an id, or `last`."""
        query = select(table).order_by(table.c.created_at.desc())
        typed = typed.strip().lower()
        found = []
        if typed == "last" or _ID.fullmatch(typed):
            if typed == "last":
                query = query.limit(1)
            else:  # a range, which the key's index serves where LIKE would read every run
                query = query.where(table.c.run_id.between(typed, typed.ljust(12, "f"))).limit(2)
            found = self._as_they_stand(query)
        if len(found) != 1:
            problem = "Several runs start with" if found else "There is no run"
            raise NotFound(f"{problem} {typed[:40]!r}. See `glassdesk runs list`.")
        return found[0]

    def newest(self, limit: int | None = None) -> list[Run]:
        return self._as_they_stand(_NEWEST.limit(limit))

    def search(
        self,
        text: str = "",
        kinds: Collection[str] = (),
        statuses: Collection[str] = (),
        action: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> tuple[list[Run], int]:
        """One page of the matches, newest first, and how many there are in all.

        Each word of `text` must be part of the title or the start of the id.
        """
        if len(text) > LONGEST_SEARCH:
            raise InvalidRequest(f"A search can have {LONGEST_SEARCH} characters at most.")
        if not (0 <= limit < 2**31 and 0 <= offset < 2**31):
            raise InvalidRequest("A search's limit and offset must be from 0 to 2,147,483,647.")
        wanted: list[ColumnElement[bool]] = [
            table.c.title.icontains(word, autoescape=True)
            | table.c.run_id.startswith(word.lower(), autoescape=True)
            for word in printable(text).split()
        ]
        if kinds:
            wanted.append(table.c.kind.in_(list(kinds)))
        if statuses:
            wanted.append(self._stands_as(statuses))
        if action:
            pair = f'"action":{json.dumps(action)}'
            wanted.append(type_coerce(table.c.summary, Text).contains(pair, autoescape=True))
        with self._store.read() as connection:
            total = connection.scalar(select(func.count()).select_from(table).where(*wanted))
        return self._as_they_stand(_NEWEST.where(*wanted).limit(limit).offset(offset)), total or 0

    def _stands_as(self, statuses: Collection[str]) -> ColumnElement[bool]:
        unsure = or_(table.c.status == "running", table.c.run_id.in_(select(jobs.c.run_id)))
        runs = self._as_they_stand(select(*_LISTED).where(unsure))
        matching = [run.run_id for run in runs if run.status in statuses]
        return (~unsure & table.c.status.in_(list(statuses))) | table.c.run_id.in_(matching)

    def _as_they_stand(self, query: AnySelect) -> list[Run]:
        """A stored status cannot say that its process has died, or that a job will be retried."""
        with self._store.read() as connection:
            rows = connection.execute(query.add_columns(_IS_JOB)).all()
            runs = [Run(**{name: row._mapping[name] for name in row._fields[:-1]}) for row in rows]
            unsure = [
                row.run_id
                for row in rows
                if row.status == "running" or (row.status == "failed" and row.is_job)
            ]
            if not unsure:
                return runs
            held = held_runs(self._store, connection)
            again = select(table.c.run_id, table.c.updated_at, _IS_JOB)
            now = {r.run_id: r for r in connection.execute(again.where(table.c.run_id.in_(unsure)))}
        return [
            replace(run, status=_standing(run, now[run.run_id], run.run_id in held))
            if run.run_id in now
            else run
            for run in runs
        ]


def _standing(run: Run, now: AnyRow, is_held: bool) -> Status:
    if run.status == "failed" and not now.is_job:  # a job has failed once its worker says so
        return "failed"
    if is_held or now.updated_at != run.updated_at:  # it may have ended since it was read
        return "running"
    return "queued" if now.is_job else "stopped"
