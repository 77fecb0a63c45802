"""Spaces out the calls to a model, across every process on the store."""

from datetime import timedelta

from sqlalchemy import select

from glassdesk.store.database import Store, upsert
from glassdesk.store.holders import store_time
from glassdesk.store.job_tables import model_pacing as table

# A turn is booked at most this far ahead, so a cancelled run wastes little of the allowance.
_HORIZON = timedelta(seconds=5)


def book_call(store: Store, model: str, per_minute: float) -> tuple[bool, float]:
    """Whether a turn is booked, and the seconds until it, or else until asking again."""
    with store.write() as connection:
        now = store_time(connection)
        free_at = connection.scalar(select(table.c.free_at).where(table.c.model == model))
        turn = max(now, free_at or now)
        if turn - now > _HORIZON:
            return False, (turn - now - _HORIZON / 2).total_seconds()
        free_at = turn + timedelta(minutes=1 / per_minute)
        upsert(connection, table, [{"model": model, "free_at": free_at}])
    return True, (turn - now).total_seconds()
