"""A named right that one process has at a time, and that is freed when the process dies."""

import hashlib
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from glassdesk.store.database import Store


class FileClaim:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        self._path, self._lock = path, FileLock(path)

    def take(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def is_held(self) -> bool:
        return self._lock.is_locked

    def release(self) -> None:
        self._lock.release()

    def discard(self) -> None:
        """Only once two holders could do no harm."""
        self.release()
        with suppress(OSError):
            self._path.unlink()


class ServerClaim:
    """A lock of one connection's own, so it holds across machines. A restart frees it too."""

    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self._key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
        self._connection: Connection | None = None

    def take(self) -> bool:
        with self._store.explained():
            self._connection = self._store.engine.connect()
            self._connection.detach()  # the pool must not hand the lock to another thread
        if self._ask(f"SELECT pg_try_advisory_lock({self._key})"):
            return True
        self._close()
        return False

    def is_held(self) -> bool:
        return self._ask("SELECT true")

    def release(self) -> None:
        self._ask(f"SELECT pg_advisory_unlock({self._key})")  # closing frees it a moment later
        self._close()

    discard = release

    def _ask(self, query: str) -> bool:
        if self._connection is None:
            return False
        try:
            return bool(self._connection.exec_driver_sql(query).scalar())
        except DBAPIError:
            self._close()
            return False

    def _close(self) -> None:
        if self._connection is not None:
            with suppress(DBAPIError):
                self._connection.close()
        self._connection = None


Claim = FileClaim | ServerClaim


def claim_on(store: Store, kind: str, name: str) -> Claim:
    if store.shared:
        return ServerClaim(store, f"{kind}/{name}")
    return FileClaim(Path(f"{store.path}.{kind}", f"{name}.lock"))
