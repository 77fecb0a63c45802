"""Gives each run to one process at a time, on any number of machines."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, select

from glassdesk.core.errors import GlassdeskError
from glassdesk.store.database import Store, upsert
from glassdesk.store.fence import Hold, fenced
from glassdesk.store.holders import Holder, forget_crashed, living
from glassdesk.store.job_tables import holds

_PATIENCE_SECONDS = 0.5  # a run that has just ended is about to be let go


class RunInProgress(GlassdeskError):
    code = "run_in_progress"

    def __init__(self, run_id: str) -> None:
        super().__init__(
            f"Run {run_id} is going on in another process. Wait for it, or stop it with "
            f"`glassdesk runs cancel {run_id}`."
        )


@contextmanager
def holding(store: Store, run_id: str) -> Iterator[None]:
    with Holder(store) as holder:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            with store.write() as connection:
                forget_crashed(store, connection)
                hold = take(holder, connection, run_id, is_job=False)
            if hold:
                break
            if time.monotonic() > deadline:
                raise RunInProgress(run_id)
            time.sleep(_PATIENCE_SECONDS / 10)
        with fenced(hold):
            yield


def take(holder: Holder, connection: Connection, run_id: str, *, is_job: bool) -> Hold | None:
    """None if a living process has the run. One that only seemed dead is fenced off."""
    if is_held(holder.store, connection, run_id):
        return None
    token = secrets.token_hex(8)
    holder.register(connection)
    upsert(connection, holds, [{"run_id": run_id, "holder_id": holder.holder_id, "token": token}])
    return Hold(holder.store.path, run_id, token, is_job)


def is_held(store: Store, connection: Connection, run_id: str) -> bool:
    holder_id = connection.scalar(select(holds.c.holder_id).where(holds.c.run_id == run_id))
    return holder_id is not None and any(
        holder.holder_id == holder_id for holder in living(store, connection)
    )


def held_runs(store: Store, connection: Connection) -> dict[str, str]:
    """The runs that living processes hold, each with its holder's id."""
    rows = connection.execute(select(holds.c.run_id, holds.c.holder_id)).all()
    alive = {holder.holder_id for holder in living(store, connection)} if rows else set()
    return {run_id: holder_id for run_id, holder_id in rows if holder_id in alive}
