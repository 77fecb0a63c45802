"""The processes that hold runs, and how the others tell whether one still lives.

The system frees a file lock when its process dies, which shows a crash at once on the same
machine. A lease that must be renewed shows it everywhere else, and shows a process that hangs.
"""

import logging
import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from sqlalchemy import Connection, delete, func, select, update

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import StoreError
from glassdesk.store.database import AnyRow, Store, is_postgres, upsert
from glassdesk.store.fence import unfenced
from glassdesk.store.job_tables import holders, holds

LEASE_SECONDS = 12.0
_RENEWALS_A_LEASE = 6
log = logging.getLogger(__name__)


def store_time(connection: Connection) -> datetime:
    """One clock for every machine: the database server's, where there is one."""
    if not is_postgres(connection):
        return utc_now()
    now: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return now


def new_holder_id() -> str:
    return secrets.token_hex(8)


class Holder:
    """This process as others see it. Its row is written by `register`."""

    def __init__(
        self,
        store: Store,
        *,
        is_worker: bool = False,
        lease: float = LEASE_SECONDS,
        holder_id: str | None = None,
    ) -> None:
        self.store = store
        self.holder_id = holder_id or new_holder_id()
        self.lease = lease
        self._is_worker = is_worker
        # A command on SQLite keeps its run through Ctrl+Z or a closed lid.
        self._has_lease = is_worker or store.shared
        self._path = _lock_path(store, self.holder_id)
        self._lock = FileLock(self._path, thread_local=False)
        self._leaving = threading.Event()
        self._renewed = self._in_touch_since = time.monotonic()

    def __enter__(self) -> Self:
        self._path.parent.mkdir(exist_ok=True)
        self._lock.acquire()
        if self._has_lease:
            threading.Thread(target=self._keep_lease, name="lease", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_renewing()
        try:
            unfenced(self._withdraw)
        except StoreError as error:  # the others will find it dead
            log.info("Could not sign off: %s", error.message)
        finally:
            self._lock.release()
            remove_lock(self.store, self.holder_id)

    def register(self, connection: Connection) -> None:
        row = holder_row(self.holder_id, self._is_worker, self._expiry(connection))
        upsert(connection, holders, [row])

    def stop_renewing(self) -> None:
        self._leaving.set()

    @property
    def may_judge_leases(self) -> bool:
        """What kept this process from the store may have kept the others, who need time too."""
        now = time.monotonic()
        return now - self._renewed < self.lease / 2 <= now - self._in_touch_since

    def _expiry(self, connection: Connection) -> datetime | None:
        return store_time(connection) + timedelta(seconds=self.lease) if self._has_lease else None

    def _keep_lease(self) -> None:
        while not self._leaving.wait(self.lease / _RENEWALS_A_LEASE):
            try:
                self._renew()
            except StoreError as error:
                log.info("Could not renew the lease: %s", error.message)
                continue
            now = time.monotonic()
            if now - self._renewed > self.lease / 2:
                self._in_touch_since = now
            self._renewed = now

    def _renew(self) -> None:
        # A lone statement, without the store's write lock, which a process that hangs may have.
        with self.store.read() as connection:
            mine = update(holders).where(holders.c.holder_id == self.holder_id)
            renewed = connection.execute(mine.values(expires_at=self._expiry(connection))).rowcount
        if not renewed:
            with self.store.write() as connection:
                if not self._leaving.is_set():
                    self.register(connection)

    def _withdraw(self) -> None:
        with self.store.write() as connection:
            forget(connection, self.holder_id)


def holder_row(holder_id: str, is_worker: bool, expires_at: datetime | None) -> dict[str, Any]:
    row = {"holder_id": holder_id, "is_worker": is_worker, "expires_at": expires_at}
    return row | {"host": socket.gethostname(), "pid": os.getpid()}


def living(store: Store, connection: Connection) -> list[AnyRow]:
    rows, now = connection.execute(select(holders)).all(), store_time(connection)
    return [
        row
        for row in rows
        if (row.expires_at is None or row.expires_at > now) and not has_crashed(store, row)
    ]


def forget(connection: Connection, holder_id: str) -> None:
    """From here on the fence refuses its writes."""
    connection.execute(delete(holds).where(holds.c.holder_id == holder_id))
    connection.execute(delete(holders).where(holders.c.holder_id == holder_id))


def forget_crashed(store: Store, connection: Connection) -> None:
    for holder in connection.execute(select(holders)).all():
        if has_crashed(store, holder):
            forget(connection, holder.holder_id)
            remove_lock(store, holder.holder_id)


def remove_lock(store: Store, holder_id: str) -> None:
    with suppress(OSError):
        _lock_path(store, holder_id).unlink()


def has_crashed(store: Store, holder: AnyRow) -> bool:
    """Whether its file lock is free. That cannot be seen from another machine."""
    path = _lock_path(store, holder.holder_id)
    if not path.exists():
        return holder.expires_at is None
    if holder.expires_at is not None and holder.host != socket.gethostname():
        return False  # a network folder may not share its locks
    try:
        with FileLock(path, timeout=0):
            pass
    except Timeout:
        return False
    with suppress(OSError):
        path.touch()  # some systems remove a lock's file on release
    return True


def _lock_path(store: Store, holder_id: str) -> Path:
    return store.path.parent / "locks" / f"{holder_id}.lock"
