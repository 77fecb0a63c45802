"""Copies every row of one store into an empty one, on either database."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy import Connection, Table, TableClause, column, func, insert, select, table
from sqlalchemy.exc import IntegrityError

from glassdesk.core.errors import StoreError
from glassdesk.store.columns import Document
from glassdesk.store.database import Store, is_postgres
from glassdesk.store.schema import metadata
from glassdesk.store.upgrade import bring_up_to_date

# These speak of running processes, which do not move with the data.
_LEFT_BEHIND = ("holders", "holds", "model_pacing")
_ROWS_AT_ONCE, _DOCUMENTS_AT_ONCE = 10_000, 200

T = TypeVar("T")


class Filled(NamedTuple, Generic[T]):
    rows: dict[str, int]
    seen: T


def carried_tables() -> list[Table]:
    """Each comes after those that it refers to."""
    return [each for each in metadata.sorted_tables if each.name not in _LEFT_BEHIND]


def row_counts(connection: Connection) -> dict[str, int]:
    count = select(func.count())
    return {t.name: connection.execute(count.select_from(t)).scalar_one() for t in carried_tables()}


def fill(target: Store, source: Store, look: Callable[[Connection], T]) -> Filled[T]:
    """One snapshot, in one transaction. It commits only if the counts and `look` agree on both."""
    with source.snapshot() as reading:
        expected = Filled(row_counts(reading), look(reading))
        with target.restructure() as writing:
            bring_up_to_date(writing)
            _require_empty(target, writing)
            for each in carried_tables():
                _copy_table(each, source, reading, writing)
            if Filled(row_counts(writing), look(writing)) != expected:
                raise StoreError(
                    f"What arrived in {target.location} differs from {source.location}, so it was "
                    "undone. Check both disks, and try again."
                )
    return expected


def _require_empty(target: Store, connection: Connection) -> None:
    used = [t.name for t in carried_tables() if connection.execute(select(t).limit(1)).first()]
    if used:
        step = (
            "Name a new, empty database."
            if target.shared
            else "Point GLASSDESK_HOME at a new folder, or stop glassdesk and move that file away."
        )
        raise StoreError(
            f"The store at {target.location} already holds data ({', '.join(used[:4])}), which is "
            f"never overwritten. {step}",
            code="store_not_empty",
        )


def _copy_table(kept: Table, source: Store, reading: Connection, writing: Connection) -> None:
    # As plain text and numbers, so that no document is parsed and written anew.
    plain = table(kept.name, *(column(c.name, getattr(c.type, "impl", c.type)) for c in kept.c))
    has_documents = any(isinstance(c.type, Document) for c in kept.c)
    size = _DOCUMENTS_AT_ONCE if has_documents else _ROWS_AT_ONCE
    query = select(plain).execution_options(yield_per=size)
    with source.explained():
        result = reading.execute(query)
    with result:
        while True:
            with source.explained():  # or its failure would be laid at the target's door
                rows = result.fetchmany(size)
            if not rows:
                break
            _add_rows(writing, plain, rows)
    if is_postgres(writing):
        _settle(writing, kept)


def _add_rows(connection: Connection, plain: TableClause, rows: Sequence[Sequence[Any]]) -> None:
    names = plain.c.keys()
    if is_postgres(connection):
        from glassdesk.store.postgres import copy_in

        copy_in(connection, plain.name, names, rows)
        return
    try:
        connection.execute(insert(plain), [dict(zip(names, row, strict=True)) for row in rows])
    except IntegrityError as error:
        raise StoreError(
            f"The table {plain.name} is damaged: {error.orig}. Nothing was changed. "
            "Use an earlier backup."
        ) from error


def _settle(connection: Connection, filled: Table) -> None:
    """New rows must be numbered after the copied ones, and the planner must know the size."""
    if (serial := filled.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(filled.name, serial.name)
        connection.execute(select(func.setval(sequence, func.max(serial))))
    if connection.execute(select(filled).limit(1)).first():
        connection.exec_driver_sql(f"ANALYZE {filled.name}")
