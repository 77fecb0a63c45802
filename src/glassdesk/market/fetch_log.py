"""Which fetches succeeded or failed, and when. Processes share it through the store."""

import hashlib
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from glassdesk.core.clock import utc_now
from glassdesk.store.database import Store, upsert
from glassdesk.store.market_tables import fetches

FAILURE_LIFETIME = timedelta(minutes=2)
_LONGEST_KEY = 500  # PostgreSQL indexes about 2,700 bytes, and a feed's URL may have more


class Fetch(NamedTuple):
    source: str
    need: str
    key: str


class Failure(NamedTuple):
    at: datetime
    reason: str
    unreachable: bool = False
    no_key: bool = False


class FetchLog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._successes: dict[Fetch, datetime] = {}
        self._failures: dict[Fetch, Failure] = {}

    def last_success(self, fetch: Fetch) -> datetime | None:
        return self._successes.get(fetch)

    def recent_failure(self, fetch: Fetch) -> Failure | None:
        failure = self._failures.get(fetch)
        return failure if failure and utc_now() - failure.at < FAILURE_LIFETIME else None

    def reload(self, fetch: Fetch) -> None:
        """Learn what other processes have fetched."""
        query = select(fetches).where(
            fetches.c.source == fetch.source,
            fetches.c.need.in_([fetch.need, _failed(fetch).need]),
            fetches.c.key == _row(fetch)["key"],
        )
        with self._store.read() as connection:
            for row in connection.execute(query):
                if row.failure is None:
                    self._successes[fetch] = row.fetched_at
                elif self.recent_failure(fetch) is None:
                    self._failures[fetch] = Failure(row.fetched_at, row.failure)

    def write_success(self, connection: Connection, fetch: Fetch, at: datetime) -> None:
        """In the transaction that stores the data. It counts here from the next `reload`."""
        upsert(connection, fetches, [_row(fetch) | {"fetched_at": at, "failure": None}])

    def note_failure(self, fetch: Fetch, failure: Failure, *, share: bool) -> None:
        self._failures[fetch] = failure
        if share:
            row = _row(_failed(fetch)) | {"fetched_at": failure.at, "failure": failure.reason}
            with self._store.write() as connection:
                upsert(connection, fetches, [row])


def _row(fetch: Fetch) -> dict[str, str]:
    if len(fetch.key) > _LONGEST_KEY:
        fetch = fetch._replace(key=hashlib.sha256(fetch.key.encode(errors="replace")).hexdigest())
    return fetch._asdict()


def _failed(fetch: Fetch) -> Fetch:
    """A failure has a row of its own, because the success before it still serves replays."""
    return fetch._replace(need=f"{fetch.need} failed")
