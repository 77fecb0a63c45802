"""Backing a store up, restoring it, and moving it to PostgreSQL. Nothing is ever overwritten.

A backup is a store in one SQLite file, whichever database it came from.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, func, inspect, select

from glassdesk.core.errors import InvalidRequest, NotFound, StoreError
from glassdesk.market.view import FICTIONAL_PROPERTY
from glassdesk.store.database import Store
from glassdesk.store.run_tables import runs
from glassdesk.store.runs import UNFINISHED
from glassdesk.store.transfer import fill
from glassdesk.store.upgrade import is_current, stored_format
from glassdesk.trading import audit


@dataclass(frozen=True)
class Moved:
    source: str
    target: str
    rows: dict[str, int]
    audit: audit.Verified | None  # none if the source's log is not intact
    notes: list[str]


def back_up(source: Store, file: Path) -> Moved:
    if os.path.lexists(file):
        raise _taken(file)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".glassdesk-backup-", dir=file.parent) as folder:
            draft = Path(folder, "unfinished")
            draft.touch(0o600)
            with _readable(source) as current, closing(Store(draft, prepare=False)) as target:
                moved = _move(current, target, source.location, str(file))
                with target.read() as connection:  # so that it is whole without side files
                    connection.exec_driver_sql("PRAGMA journal_mode=DELETE")
            _publish(draft, file)
    except OSError as error:
        raise StoreError(
            f"Cannot write {file}: {error.strerror}. Choose another place for the backup."
        ) from error
    return moved


def restore(file: Path, target: Store, *, in_demo: bool) -> Moved:
    """`file` is only read."""
    if not os.path.isfile(file):  # noqa: PTH113  # Path's raises on a name that is too long
        raise NotFound(f"There is no file {file}. Name one made by `glassdesk store backup`.")
    with closing(Store(file, prepare=False)) as backup:
        _check_file(backup)
        with _readable(backup) as current:
            _check_market(current, str(file), in_demo=in_demo)
            moved = _move(current, target, str(file), target.location)
    if moved.rows["live_orders"]:
        moved.notes.append(
            "Live orders placed after this backup are missing from it, and their client ids could "
            "be used again. Compare `glassdesk account orders` with your broker before you trade."
        )
    return moved


def copy_to_postgres(file: Path, target: Store) -> Moved:
    with closing(Store(file, prepare=False)) as source, _readable(source) as current:
        _check_market(current, str(file), in_demo=False)
        return _move(current, target, str(file), target.location, is_move=True)


def _move(source: Store, target: Store, origin: str, end: str, *, is_move: bool = False) -> Moved:
    rows, (chain, unfinished) = fill(target, source, _look)
    notes = [chain] if isinstance(chain, str) else []
    if unfinished and is_move:
        notes.append(
            f"{unfinished:,} of the runs had not ended. Stop whatever still uses {origin}, or "
            "they will go on in both stores."
        )
    return Moved(origin, end, rows, None if isinstance(chain, str) else chain, notes)


def _look(connection: Connection) -> tuple[audit.Verified | str, int]:
    """A broken log is copied as it is: it is evidence, and the rest is still worth saving."""
    going = select(func.count()).where(runs.c.status.in_(UNFINISHED))
    unfinished = connection.execute(going).scalar_one()
    try:
        return audit.verify_on(connection), unfinished
    except audit.AuditBroken as error:
        return error.message, unfinished


@contextmanager
def _readable(store: Store) -> Iterator[Store]:
    """The store in this release's format. An older file is migrated in a copy, and stays as is."""
    exists, current = store.shared or store.path.is_file(), False
    if exists:
        with store.read() as connection:
            exists, current = stored_format(connection) is not None, is_current(connection)
    if not exists:
        raise NotFound(
            f"There is no store at {store.location} yet. `glassdesk store info` shows which one "
            "the settings name."
        )
    if current:
        yield store
    elif store.shared:
        with closing(Store(store.path, store.url)) as migrated:
            yield migrated
    else:
        with TemporaryDirectory(prefix="glassdesk-") as folder:
            copy = Path(folder, "older.db")
            with store.read() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
            with closing(Store(copy)) as migrated:
                yield migrated


def _check_file(backup: Store) -> None:
    try:
        with backup.read() as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
            # No store has a view, and reading one in a table's place might never end.
            is_plain = verdict == "ok" and not inspect(connection).get_view_names()
            if is_plain and stored_format(connection) is not None:
                return
        fault = "it holds no store" if verdict == "ok" else "it is damaged"
    except StoreError as error:
        cause = getattr(error.__cause__, "orig", None)
        fault = str(cause) if isinstance(cause, sqlite3.Error) else "it holds no store"
    raise InvalidRequest(
        f"{backup.location} is not a whole glassdesk backup: {fault}. Nothing was changed. Name a "
        "file made by `glassdesk store backup`."
    )


def _check_market(source: Store, name: str, *, in_demo: bool) -> None:
    fictional = source.get_property(FICTIONAL_PROPERTY) is not None
    if fictional and not in_demo:
        raise InvalidRequest(
            f"{name} holds the fictional demo market, which keeps to a SQLite store of its own. "
            "Only `glassdesk --demo store backup` and `restore` work on it."
        )
    if in_demo and not fictional:
        raise InvalidRequest(f"{name} is not a backup of the demo. Restore it without --demo.")


def _publish(draft: Path, file: Path) -> None:
    try:
        os.link(draft, file)  # unlike a rename, it fails if the name has been taken meanwhile
    except OSError:  # or the file system has no links
        if os.path.lexists(file):
            raise _taken(file) from None
        draft.rename(file)


def _taken(file: Path) -> InvalidRequest:
    return InvalidRequest(f"{file} exists, and is never overwritten. Name a new file.")
