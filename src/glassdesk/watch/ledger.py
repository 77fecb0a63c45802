"""What checks remember: events, how far each trigger was tested, and the digests."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import select, update

from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.symbols import market_of
from glassdesk.store.database import Store, insert_new, upsert
from glassdesk.store.run_tables import runs
from glassdesk.store.watch_tables import (
    watch_deliveries,
    watch_digests,
    watch_events,
    watch_progress,
)
from glassdesk.watch.findings import Event

Digest = dict[str, Any]
_events = watch_events.c


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store

    def events(self, symbol: str, until: datetime | None = None) -> list[Event]:
        """Oldest first."""
        query = select(_events.event).where(_events.symbol == symbol)
        if until:
            query = query.where(_events.known_at <= until)
        with self._store.read() as connection:
            return list(connection.scalars(query.order_by(_events.known_at, _events.key)))

    def record(self, symbol: str, events: Sequence[Event]) -> None:
        """They wait to be told, by this check or, if it dies, by the next."""
        if not events:
            return
        rows = [
            {"symbol": symbol, "key": e["key"], "known_at": e["known_at"], "event": e}
            for e in events
        ]
        with self._store.write() as connection:
            insert_new(connection, watch_events, rows)

    def progress(self, verdict_id: str) -> dict[str, Any]:
        query = select(watch_progress.c.tests).where(watch_progress.c.run_id == verdict_id)
        with self._store.read() as connection:
            return dict(connection.scalar(query) or {})

    def publish(
        self,
        run_id: str,
        clock: Clock,
        progress: Mapping[str, Any],
        write: Callable[[Mapping[str, list[Event]]], Digest],
        channels_for: Callable[[Digest], Sequence[str]],
    ) -> Digest:
        """One transaction, so that each event and each untested session is in one digest.

        `write` gets the untold events by symbol, and lists under `companies` those that it tells.
        """
        untold = select(watch_events).where(_events.told_by.is_(None))
        with self._store.write() as connection:
            by_symbol: dict[str, list[Event]] = {}
            for row in connection.execute(untold.order_by(_events.known_at, _events.key)):
                if row.known_at <= clock.now(market_of(row.symbol)):
                    by_symbol.setdefault(row.symbol, []).append(row.event)
            digest = write(by_symbol)
            for company in digest["companies"]:
                if keys := [event["key"] for event in by_symbol.get(company["symbol"], ())]:
                    told = (_events.symbol == company["symbol"], _events.key.in_(keys))
                    connection.execute(update(watch_events).where(*told).values(told_by=run_id))
            stored = connection.scalars(select(runs.c.run_id).where(runs.c.run_id.in_(progress)))
            tests = [{"run_id": each, "tests": progress[each]} for each in list(stored)]
            upsert(connection, watch_progress, tests)
            whole = {"run_id": run_id, "written_at": utc_now(), "digest": digest}
            insert_new(connection, watch_digests, [whole])
            waiting = {"run_id": run_id, "status": "pending", "attempts": 0}
            rows = [waiting | {"channel": name} for name in channels_for(digest)]
            insert_new(connection, watch_deliveries, rows)
        return digest

    def digest(self, run_id: str) -> Digest | None:
        query = select(watch_digests.c.digest).where(watch_digests.c.run_id == run_id)
        with self._store.read() as connection:
            found: Digest | None = connection.scalar(query)
        return found

    def newest(self, limit: int) -> list[str]:
        """The checks that wrote a digest."""
        query = select(watch_digests.c.run_id).order_by(watch_digests.c.written_at.desc())
        with self._store.read() as connection:
            return list(connection.scalars(query.limit(limit)))
