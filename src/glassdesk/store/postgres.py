"""The store in a PostgreSQL database: its connections, its write lock and its failures."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors, sql
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import OperationalError, ProgrammingError

from glassdesk.core.errors import StoreError, StoreUnavailable
from glassdesk.core.text import one_line
from glassdesk.store.address import URL_SETTING, shown
from glassdesk.store.postgres_values import ADAPTERS, ByteOrderedText

PAUSE_SECONDS = 10.0  # a writer that is silent for longer loses the lock and its changes
BULK_PAUSE_SECONDS = 120.0
LOCK_WAIT_SECONDS = 60.0
OUTAGE_SECONDS = 30.0  # how long an open store waits for its server to come back

_WRITE_LOCK = "1735156083, 1"  # in the two-number key space, apart from the claims
_BULK = "glassdesk bulk"
# Each side notices within half a minute that the other's machine is gone. The URL may overrule.
_CLIENT = {
    "application_name": "glassdesk",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
_SESSION = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; "
    "SET extra_float_digits = 3"
)
# Failures to connect carry no code, and waiting mends none of these.
_REFUSALS = ("authentication", "password", "does not exist", "pg_hba.conf", "permission denied")


class Postgres:
    driver_error = psycopg.Error

    def __init__(self, url: URL) -> None:
        self.location = shown(url)
        self._has_connected = False
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**_CLIENT, **url.query}),
            # As on SQLite, a read is in no transaction, and `locked` begins its own.
            connect_args={"autocommit": True, "client_encoding": "utf8"},
            max_overflow=-1,
            pool_pre_ping=True,
            use_native_hstore=False,
        )
        self.engine.dialect.ddl_compiler = ByteOrderedText
        event.listen(self.engine, "do_connect", self._connect)

    def is_prepared(self, connection: Connection) -> bool:
        return True

    @contextmanager
    def preparing(self) -> Iterator[None]:
        with self.engine.connect() as connection:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise StoreError(
                f"The database at {self.location} keeps text as {encoding}. Make one with "
                "`createdb --encoding UTF8 --template template0 NAME`. Nothing was changed."
            )
        yield

    @contextmanager
    def locked(self, connection: Connection, bulk: bool) -> Iterator[None]:
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not _try_lock(connection, bulk):
            _end_stalled_writer(connection)
            if time.monotonic() > deadline:
                raise StoreUnavailable(
                    f"Another process has been writing to {self.location} for over "
                    f"{LOCK_WAIT_SECONDS:g} seconds, perhaps an import. Try again when it is done."
                )
        yield
        # After a failed statement, PostgreSQL would answer a commit by silently rolling back.
        if driver_of(connection).info.transaction_status == psycopg.pq.TransactionStatus.INERROR:
            raise StoreError(f"A write to {self.location} failed halfway. Nothing was changed.")

    def freeze(self, connection: Connection) -> None:
        connection.exec_driver_sql(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{BULK_PAUSE_SECONDS}s'"
        )

    def explain(self, error: BaseException) -> StoreError:
        reason = one_line(str(error).partition("\n")[0], 300).rstrip(".")
        if isinstance(error, errors.IdleInTransactionSessionTimeout):
            return StoreUnavailable(
                f"This process paused while it wrote to {self.location}, so the server undid "
                "that write. Try again."
            )
        if _may_pass(error):
            doubt = " A write under way is whole or absent: look before you repeat an order."
            return StoreUnavailable(
                f"The database at {self.location} does not answer: {reason}. Check that its "
                f"server runs and can be reached from here.{doubt if self._has_connected else ''}"
            )
        return StoreError(
            f"The database at {self.location} refused: {reason}. Check {URL_SETTING}, that the "
            "database exists and belongs to that user, and the server's disk."
        )

    def _connect(
        self, _dialect: object, _record: object, arguments: Any, options: dict[str, Any]
    ) -> psycopg.Connection[Any]:
        options["context"] = ADAPTERS
        deadline = time.monotonic() + (OUTAGE_SECONDS if self._has_connected else 0)
        while True:
            try:
                connection = psycopg.connect(*arguments, **options)
                connection.execute(_SESSION)
            except psycopg.OperationalError as error:
                if time.monotonic() >= deadline or not _may_pass(error):
                    raise
                time.sleep(0.2)
            else:
                self._has_connected = True
                return connection


def driver_of(connection: Connection) -> psycopg.Connection[Any]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


def copy_in(
    connection: Connection, table: str, names: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    columns = sql.SQL(", ").join(map(sql.Identifier, names))
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), columns)
    with driver_of(connection).cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def _may_pass(error: BaseException) -> bool:
    if not isinstance(error, psycopg.OperationalError):
        return False
    if error.sqlstate:
        return error.sqlstate.startswith(("08", "57P"))  # a lost connection, or a shutdown
    return not any(words in str(error) for words in _REFUSALS)


def _try_lock(connection: Connection, bulk: bool) -> bool:
    """Under READ COMMITTED each later statement sees all that earlier writers committed."""
    pause, name = (BULK_PAUSE_SECONDS, _BULK) if bulk else (PAUSE_SECONDS, "glassdesk")
    try:
        connection.exec_driver_sql(
            "BEGIN ISOLATION LEVEL READ COMMITTED; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{pause}s'; "
            f"SET LOCAL application_name = '{name}'; "
            f"SET LOCAL lock_timeout = '{PAUSE_SECONDS / 4}s'; "
            f"SELECT pg_advisory_xact_lock({_WRITE_LOCK}); "
            f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'"
        )
    except OperationalError as error:
        if not isinstance(error.orig, errors.LockNotAvailable):
            raise
        driver_of(connection).rollback()
        return False
    return True


def _end_stalled_writer(connection: Connection) -> None:
    """The server's own timeout misses a client that stopped in the middle of a statement."""
    with suppress(ProgrammingError):  # the writer is another user, whom we may not end
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) "
            "WHERE locktype = 'advisory' AND granted AND datname = current_database() "
            f"AND (classid, objid, objsubid) = ({_WRITE_LOCK}, 2) AND wait_event_type = 'Client' "
            "AND clock_timestamp() - state_change > interval '1 second' * CASE application_name "
            f"WHEN '{_BULK}' THEN {BULK_PAUSE_SECONDS} ELSE {PAUSE_SECONDS} END"
        )
