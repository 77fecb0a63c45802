"""Refuses every write of a process that has lost the run that it plays."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, bindparam, select

from glassdesk.core.errors import StoreError
from glassdesk.store.job_tables import holds

T = TypeVar("T")
_TOKEN = select(holds.c.token).where(holds.c.run_id == bindparam("run_id"))


class RunTaken(StoreError):
    code = "run_taken"


@dataclass
class Hold:
    store_path: Path
    run_id: str
    token: str
    is_job: bool
    binding: bool = True


_held: ContextVar[tuple[Hold, ...]] = ContextVar("held", default=())


@contextmanager
def fenced(hold: Hold) -> Iterator[None]:
    """Covers the tasks started inside too, and threads that are given their context."""
    outer = _held.get()
    _held.set((*outer, hold))
    try:
        yield
    finally:
        hold.binding = hold.is_job  # a thread that a job leaves behind must not write either
        _held.set(outer)


def check_fence(store_path: Path, connection: Connection) -> None:
    """Call with the write lock taken, so that the answer still stands at commit."""
    for hold in _held.get():
        binds = hold.binding and hold.store_path == store_path
        if binds and connection.scalar(_TOKEN, {"run_id": hold.run_id}) != hold.token:
            raise RunTaken(
                f"Run {hold.run_id} has passed to another process, so this one writes no more. "
                f"Follow it with `glassdesk runs show {hold.run_id}`."
            )


def current_job() -> str | None:
    """The id of the run that a worker is playing in this context."""
    return next((hold.run_id for hold in _held.get() if hold.is_job), None)


def unfenced(work: Callable[[], T]) -> T:
    """For bookkeeping that must go on after a run is lost."""
    return Context().run(work)
