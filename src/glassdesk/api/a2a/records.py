"""The stored tasks. A caller can reach no run that is not among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, and_, case, exists, func, insert, or_, select, update

from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.markets import MARKETS
from glassdesk.store.database import AnySelect, Store
from glassdesk.store.job_tables import jobs
from glassdesk.store.run_tables import journal, runs
from glassdesk.store.task_tables import a2a_tasks as tasks

State = Literal["submitted", "working", "completed", "failed", "canceled"]
ENDED = ("completed", "failed", "canceled")

_LAST_STEP = select(func.max(journal.c.recorded_at)).where(journal.c.run_id == runs.c.run_id)
_HAS_JOB = exists().where(jobs.c.run_id == runs.c.run_id)
_STATE = case(
    (or_(tasks.c.canceled_at.is_not(None), runs.c.status == "cancelled"), "canceled"),
    (runs.c.status == "completed", "completed"),
    (and_(runs.c.status.in_(("failed", "stopped")), ~_HAS_JOB), "failed"),  # a job may try again
    (and_(runs.c.status == "queued", _LAST_STEP.scalar_subquery().is_(None)), "submitted"),
    else_="working",
)
_CHANGED = func.coalesce(tasks.c.canceled_at, runs.c.updated_at)
_RECORDS = select(
    tasks.c.run_id,
    tasks.c.context_id,
    tasks.c.asked,
    runs.c.kind,
    runs.c.title,
    _STATE,
    runs.c.created_at,
    _CHANGED,
    _LAST_STEP.scalar_subquery(),
).join_from(tasks, runs)


@dataclass(frozen=True)
class Record:
    task_id: str  # the id of its run
    context_id: str
    asked: dict[str, Any]
    kind: str
    title: str
    state: State
    created_at: datetime
    changed_at: datetime
    last_step_at: datetime | None


@dataclass(frozen=True)
class Filter:
    context_id: str | None = None
    state: str | None = None
    changed_since: datetime | None = None


@dataclass(frozen=True)
class Records:
    store: Store
    clock: Clock  # the server's

    def add(self, task_id: str, **values: object) -> None:
        with self.store.write() as connection:
            connection.execute(insert(tasks), {"run_id": task_id, **values})

    def mark_canceled(self, task_id: str) -> None:
        this = update(tasks).where(tasks.c.run_id == task_id, tasks.c.canceled_at.is_(None))
        with self.store.write() as connection:
            connection.execute(this.values(canceled_at=utc_now()))

    def find(self, task_id: str) -> Record | None:
        return next(iter(self._read(self._visible(tasks.c.run_id == task_id))), None)

    def repeat_of(self, fingerprint: str, since: datetime) -> Record | None:
        same = self._visible(
            tasks.c.fingerprint == fingerprint,
            runs.c.created_at >= since,
            _STATE.not_in(("failed", "canceled")),
        )
        return next(iter(self._read(same)), None)

    def page(
        self, wanted: Filter, size: int, after: tuple[datetime, str] | None
    ) -> tuple[list[Record], int]:
        """The latest change first, and how many match in all."""
        query = self._visible()
        if wanted.context_id:
            query = query.where(tasks.c.context_id == wanted.context_id)
        if wanted.state:
            query = query.where(_STATE.in_([wanted.state]))
        if wanted.changed_since:
            query = query.where(wanted.changed_since <= _CHANGED)
        with self.store.read() as connection:
            total = connection.execute(query.with_only_columns(func.count())).scalar_one()
        if after:
            moment, task_id = after
            tied = and_(_CHANGED.in_([moment]), tasks.c.run_id < task_id)
            query = query.where(or_(moment > _CHANGED, tied))
        newest_first = query.order_by(_CHANGED.desc(), tasks.c.run_id.desc())
        return self._read(newest_first.limit(size)), total

    def _visible(self, *conditions: ColumnElement[bool]) -> AnySelect:
        known: Sequence[ColumnElement[bool]] = [
            and_(tasks.c.market == code, tasks.c.as_of <= self.clock.now(market))
            for code, market in MARKETS.items()
        ]
        return _RECORDS.where(or_(*known), *conditions)

    def _read(self, query: AnySelect) -> list[Record]:
        with self.store.read() as connection:
            return [Record(*row) for row in connection.execute(query)]
