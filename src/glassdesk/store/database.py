"""Opening the store, and the transactions and bulk writes that everything above it uses."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Row, Select, Table, create_engine, event, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DatabaseError, IntegrityError

from glassdesk.core.errors import StoreError
from glassdesk.store import schema
from glassdesk.store.upgrade import bring_up_to_date, is_current

BUSY_TIMEOUT_SECONDS = 60
_ROWS_A_STATEMENT = 250
Values = Mapping[str, Any]
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


class Store:
    """One SQLite file, safe to share between threads and processes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_TIMEOUT_SECONDS},
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._prepare()
        except OSError as error:
            raise StoreError(
                f"Cannot use {path.parent}: {error.strerror}. Point GLASSDESK_HOME at a folder "
                "that you can write to."
            ) from error

    def _prepare(self) -> None:
        with self.read() as connection:
            if is_current(connection):
                return
        # SQLite does not wait its turn when it switches to WAL, so first openers take a lock.
        with FileLock(f"{self.path}.lock"):
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            with self.write() as connection:
                bring_up_to_date(connection)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One writer at a time, from the first read on: what was checked still holds at commit."""
        with self._explained(), self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def get_property(self, name: str) -> str | None:
        table = schema.properties
        with self.read() as connection:
            value: str | None = connection.scalar(select(table.c.value).where(table.c.name == name))
        return value

    def set_property(self, name: str, value: str) -> None:
        with self.write() as connection:
            upsert(connection, schema.properties, [{"name": name, "value": value}])

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise StoreError(
                f"The store at {self.path} failed: {error.orig}. Check the disk and the file's "
                "permissions, or point GLASSDESK_HOME at another folder."
            ) from error


def insert_new(connection: Connection, table: Table, rows: Sequence[Values]) -> int:
    """Add the rows whose key is not there yet, and return how many those were."""
    if not rows:
        return 0
    return connection.execute(insert(table).on_conflict_do_nothing(), rows).rowcount


def upsert(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    if not rows:
        return
    statement = insert(table)
    keys = [column.name for column in table.primary_key]
    changes = {name: statement.excluded[name] for name in rows[0] if name not in keys}
    connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)


def write_columns(
    connection: Connection, table: Table, shared: Values, columns: Mapping[str, Sequence[Any]]
) -> None:
    """An upsert of whole rows whose values need no conversion. SQLite stores NaN as NULL."""
    values = tuple(chain.from_iterable(zip(*columns.values(), strict=True)))
    row, step = f"({','.join('?' * len(columns))})", _ROWS_A_STATEMENT * len(columns)
    start = (
        f"INSERT OR REPLACE INTO {table.name} ({', '.join([*shared, *columns])}) "
        f"SELECT {'?, ' * len(shared)}* FROM (VALUES "
    )
    for at in range(0, len(values), step):
        some = values[at : at + step]
        rows = ",".join([row] * (len(some) // len(columns)))
        connection.exec_driver_sql(f"{start}{rows})", (*shared.values(), *some))


@contextmanager
def plain_rows(
    connection: Connection, query: str, values: tuple[Any, ...]
) -> Iterator[Iterator[tuple[Any, ...]]]:
    """The driver's own tuples, which numpy reads without a copy of each."""
    with connection.exec_driver_sql(query, values) as result:
        yield iter(result.cursor.fetchone, None)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `Store.write` begins its own transactions
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=FULL")
