"""The store as one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event

from glassdesk.core.errors import StoreError

BUSY_TIMEOUT_SECONDS = 60


class Sqlite:
    driver_error = sqlite3.DatabaseError

    def __init__(self, path: Path) -> None:
        self.location = str(path)
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_TIMEOUT_SECONDS},
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)

    def is_prepared(self, connection: Connection) -> bool:
        """A backup that was put in the store's place is not."""
        return connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"

    @contextmanager
    def preparing(self) -> Iterator[None]:
        # SQLite does not wait its turn when it switches to WAL, so first openers take a lock.
        with FileLock(f"{self.location}.lock"):
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            yield

    @contextmanager
    def locked(self, connection: Connection, bulk: bool) -> Iterator[None]:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield

    def freeze(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def explain(self, error: BaseException) -> StoreError:
        return StoreError(
            f"The store at {self.location} failed: {error}. Check the disk and the file's "
            "permissions, or point GLASSDESK_HOME at another folder."
        )


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `Store.write` begins its own transactions
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=FULL")
