"""A run's finished steps. To resume is to run again and find them here."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select

from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import GlassdeskError
from glassdesk.store.database import Store, insert_new
from glassdesk.store.outages import despite_outage
from glassdesk.store.run_tables import journal as table


class NotRecorded(GlassdeskError):
    """A replay reached a step that the run never finished."""

    code = "replay_incomplete"


@dataclass(frozen=True)
class Entry:
    role: str
    sample: int
    step: str
    kind: str
    payload: Any
    recorded_at: datetime


class Journal:
    """With `replaying`, nothing is written, and callers must not do work that they cannot find."""

    def __init__(self, store: Store, run_id: str, *, replaying: bool = False) -> None:
        self.run_id = run_id
        self.replaying = replaying
        self.store = store
        columns = [table.c[name] for name in Entry.__dataclass_fields__]
        query = select(*columns).where(table.c.run_id == run_id).order_by(table.c.seq)
        with store.read() as connection:
            entries = [Entry(*row) for row in connection.execute(query)]
        self._entries = {(entry.role, entry.sample, entry.step): entry for entry in entries}

    def entries(self, kind: str | None = None) -> list[Entry]:
        return [entry for entry in list(self._entries.values()) if kind in (None, entry.kind)]

    def steps(self, role: str, prefix: str = "", sample: int = 0) -> "Steps":
        return Steps(self, role, sample, prefix)

    def find(self, role: str, sample: int, step: str) -> Entry | None:
        return self._entries.get((role, sample, step))

    def append(self, role: str, sample: int, step: str, kind: str, payload: object) -> Entry:
        """Commit a step. The first record of a key stands, and is what comes back."""
        if found := self.find(role, sample, step):
            return found
        entry = Entry(role, sample, step, kind, jsonable(payload), utc_now())
        if not self.replaying:
            despite_outage(lambda: self._insert(entry))  # it may have been paid for
        return self._entries.setdefault((role, sample, step), entry)

    def _insert(self, entry: Entry) -> None:
        with self.store.write() as connection:
            insert_new(connection, table, [{"run_id": self.run_id, **vars(entry)}])


@dataclass(frozen=True)
class Steps:
    """The part of a journal that belongs to one turn of one role."""

    journal: Journal
    role: str
    sample: int = 0
    prefix: str = ""

    def key(self, step: str) -> str:
        """Unique across runs and the same on resume: the root of an order's client id."""
        return f"{self.journal.run_id}/{self.role}/{self.sample}/{self.prefix}{step}"

    def find(self, step: str) -> Any | None:
        entry = self.journal.find(self.role, self.sample, self.prefix + step)
        return entry.payload if entry else None

    def record(self, step: str, kind: str, payload: object) -> Any:
        """Returns the payload as a resumed run would read it."""
        return self.journal.append(
            self.role, self.sample, self.prefix + step, kind, payload
        ).payload

    def require_live(self, step: str) -> None:
        """Call before doing a step's work."""
        if self.journal.replaying:
            raise NotRecorded(
                f"Run {self.journal.run_id} has no record of {self.role}'s step "
                f"{self.prefix}{step}. Finish it with `glassdesk runs resume "
                f"{self.journal.run_id}`."
            )
