"""The list of runs, and the lock that gives each run one process at a time."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from sqlalchemy import delete, insert, select, update

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import GlassdeskError, InvalidRequest, NotFound
from glassdesk.store.database import Store
from glassdesk.store.run_tables import runs as table

Status = Literal["queued", "running", "waiting", "completed", "failed", "cancelled", "stopped"]
_ID = re.compile(r"[0-9a-f]{4,12}")
_LISTED = [column for column in table.c if column.name not in ("inputs", "result")]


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


def new_run_id() -> str:
    return secrets.token_hex(6)


class Runs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._locks = store.path.parent / "locks"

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
        """A run that nobody plays yet: it is `queued` for a worker, or `waiting` for a client."""
        run_id, now = run_id or new_run_id(), utc_now()
        row = {"run_id": run_id, "kind": kind, "title": title, "inputs": inputs, "summary": summary}
        with self._store.write() as connection:
            connection.execute(
                insert(table), row | {"status": status, "created_at": now, "updated_at": now}
            )
        return run_id

    def delete(self, run_id: str) -> None:
        """With its journal. A run that is being played is refused."""
        with self.hold(run_id), self._store.write() as connection:
            connection.execute(delete(table).where(table.c.run_id == run_id))

    @contextmanager
    def hold(self, run_id: str) -> Iterator[None]:
        """The system frees the lock when its process dies, which is how a crash is noticed."""
        lock = self._lock(run_id)
        try:
            lock.acquire(timeout=0.5)  # a listing may be probing it
        except Timeout:
            raise GlassdeskError(
                f"Run {run_id} is going on in another process. Wait for it, or stop it with "
                f"`glassdesk runs cancel {run_id}`.",
                code="run_in_progress",
            ) from None
        try:
            yield
        finally:
            lock.release()
        # Two processes may lock a deleted file and its successor, so only a completed run's goes.
        if self.status(run_id) == "completed":
            with suppress(OSError):
                Path(lock.lock_file).unlink()

    def update(self, run_id: str, **values: object) -> None:
        with self._store.write() as connection:
            this = update(table).where(table.c.run_id == run_id)
            connection.execute(this.values(updated_at=utc_now(), **values))

    def cancel(self, run_id: str) -> None:
        """A process that is playing the run sees this within a second."""
        with self._store.write() as connection:
            this = update(table).where(table.c.run_id == run_id, table.c.status != "completed")
            changed = connection.execute(this.values(status="cancelled", updated_at=utc_now()))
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
        rows = []
        if typed == "last" or _ID.fullmatch(typed):
            query = (
                query.limit(1)
                if typed == "last"
                else query.where(table.c.run_id.startswith(typed)).limit(2)
            )
            with self._store.read() as connection:
                rows = list(connection.execute(query))
        if len(rows) != 1:
            problem = "Several runs start with" if rows else "There is no run"
            raise NotFound(f"{problem} {typed[:40]!r}. See `glassdesk runs list`.")
        return self._as_it_stands(Run(**rows[0]._asdict()))

    def newest(self, limit: int | None = None) -> list[Run]:
        query = select(*_LISTED).order_by(table.c.created_at.desc()).limit(limit)
        with self._store.read() as connection:
            rows = list(connection.execute(query))
        return [self._as_it_stands(Run(**row._asdict())) for row in rows]

    def _as_it_stands(self, run: Run) -> Run:
        if run.status != "running":
            return run
        try:
            with self._lock(run.run_id).acquire(timeout=0):
                status = self.status(run.run_id)  # it may have ended since it was read
        except Timeout:
            return run
        return replace(run, status="stopped" if status == "running" else status)

    def _lock(self, run_id: str) -> FileLock:
        self._locks.mkdir(exist_ok=True)
        return FileLock(self._locks / f"{run_id}.lock", thread_local=False)
