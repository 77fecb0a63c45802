"""Opening the store, and the transactions and bulk writes that everything above it uses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, Select, Table, select
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError

from glassdesk.core.errors import StoreError
from glassdesk.store import schema
from glassdesk.store.address import read_url
from glassdesk.store.fence import check_fence
from glassdesk.store.sqlite import Sqlite
from glassdesk.store.upgrade import bring_up_to_date, is_current

if TYPE_CHECKING:
    from glassdesk.store.postgres import Postgres

_ROWS_A_STATEMENT = 250
Values = Mapping[str, Any]
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


class Store:
    """The SQLite file at `path`, or the PostgreSQL database at `url`.

    It is safe to share between threads and processes, and on PostgreSQL between machines. There,
    `path` is never created, and its folder holds only what belongs to this machine.
    """

    def __init__(self, path: Path, url: str | None = None, *, prepare: bool = True) -> None:
        """Without `prepare`, nothing is created or migrated."""
        address = read_url(url) if url else None
        self.path = path
        self.url = address.render_as_string(hide_password=False) if address else None
        self.shared = address is not None
        self._database: Sqlite | Postgres
        if address:
            from glassdesk.store import postgres

            self._database = postgres.Postgres(address)
        else:
            self._database = Sqlite(path)
        self.engine = self._database.engine
        self.location = self._database.location  # safe to show
        if prepare:
            self._prepare()

    def _prepare(self) -> None:
        with self._in_folder(), self.read() as connection:
            if is_current(connection) and self._database.is_prepared(connection):
                return
        with self.restructure() as connection:
            bring_up_to_date(connection)

    @contextmanager
    def _in_folder(self) -> Iterator[None]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot use {self.path.parent}: {error.strerror}. Point GLASSDESK_HOME at a "
                "folder that you can write to."
            ) from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every read sees the store as the first one did. Writers are not held up."""
        with self.read() as connection:
            self._database.freeze(connection)
            yield connection

    @contextmanager
    def write(self, *, bulk: bool = False) -> Iterator[Connection]:
        """One writer at a time, from the first read on: what was checked still holds at commit.

        PostgreSQL undoes the write of a process that falls silent. `bulk` allows it longer.
        """
        with (
            self.explained(),
            self.engine.begin() as connection,
            self._database.locked(connection, bulk),
        ):
            check_fence(self.path, connection)
            yield connection

    @contextmanager
    def restructure(self) -> Iterator[Connection]:
        """A write that may create the tables."""
        with (
            self._in_folder(),
            self.explained(),
            self._database.preparing(),
            self.write(bulk=True) as connection,
        ):
            yield connection

    def get_property(self, name: str) -> str | None:
        table = schema.properties
        with self.read() as connection:
            value: str | None = connection.scalar(select(table.c.value).where(table.c.name == name))
        return value

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the driver's errors into ones that name this store and the next step."""
        try:
            yield
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise self._database.explain(error.orig or error) from error
        except self._database.driver_error as error:
            raise self._database.explain(error) from error


def insert_new(connection: Connection, table: Table, rows: Sequence[Values]) -> int:
    """Add the rows whose key is not there yet, and return how many those were."""
    if not rows:
        return 0
    statement = _insert(connection, table).on_conflict_do_nothing()
    return connection.execute(statement.execution_options(preserve_rowcount=True), rows).rowcount


def upsert(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    if not rows:
        return
    statement = _insert(connection, table)
    keys = [column.name for column in table.primary_key]
    changes = {name: statement.excluded[name] for name in rows[0] if name not in keys}
    connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)


def write_columns(
    connection: Connection, table: Table, shared: Values, columns: Mapping[str, Sequence[Any]]
) -> None:
    """An upsert of whole rows whose values need no conversion. NaN is stored as NULL."""
    if is_postgres(connection):
        _write_arrays(connection, table, shared, columns)
        return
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
    """The driver's own tuples, which numpy reads without a copy of each. `?` marks a value."""
    if is_postgres(connection):
        query = query.replace("?", "%s")
    with connection.exec_driver_sql(query, values) as result:
        yield iter(result.cursor.fetchone, None)


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def _insert(connection: Connection, table: Table) -> Any:
    if is_postgres(connection):
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table).inline()
    return sqlite.insert(table)


def _write_arrays(
    connection: Connection, table: Table, shared: Values, columns: Mapping[str, Sequence[Any]]
) -> None:
    names, keys = [*shared, *columns], [column.name for column in table.primary_key]
    arrays = [f"%s::{table.c[name].type.compile(connection.dialect)}[]" for name in columns]
    own, own_keys = ", ".join(columns), ", ".join(key for key in keys if key in columns)
    changes = [f"{name} = excluded.{name}" for name in names if name not in keys]
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} ({', '.join(names)}) "
        f"SELECT DISTINCT ON ({own_keys}) {'%s, ' * len(shared)}{own} "
        f"FROM unnest({', '.join(arrays)}) WITH ORDINALITY AS given ({own}, place) "
        f"ORDER BY {own_keys}, place DESC "  # of two rows with one key, the later stands
        f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {', '.join(changes)}",
        (*shared.values(), *map(list, columns.values())),
    )
