"""Which database a store is in and how it stands. Looking creates and migrates nothing."""

from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from glassdesk.store.database import Store
from glassdesk.store.transfer import row_counts
from glassdesk.store.upgrade import is_current, stored_format


@dataclass(frozen=True)
class Overview:
    database: str
    location: str
    version: str | None = None
    format: int | None = None  # none until the store is made
    bytes: int = 0
    writable: bool = True
    durable: bool = True  # whether a commit survives a power cut
    rows: dict[str, int] = field(default_factory=dict)


def overview(store: Store, *, count: bool) -> Overview:
    if not (store.shared or store.path.exists()):
        return Overview("SQLite", store.location)
    with store.read() as connection:
        found = (_postgres if store.shared else _sqlite)(connection, store.location)
        rows = row_counts(connection) if is_current(connection) and count else {}
        return replace(found, format=stored_format(connection), rows=rows)


def _sqlite(connection: Connection, location: str) -> Overview:
    query = (
        "SELECT sqlite_version(), page_count * page_size FROM pragma_page_count, pragma_page_size"
    )
    version, size = connection.exec_driver_sql(query).one()
    return Overview("SQLite", location, version, bytes=size)


def _postgres(connection: Connection, location: str) -> Overview:
    version, size, writable, durable = connection.exec_driver_sql(
        "SELECT split_part(current_setting('server_version'), ' ', 1), "
        "pg_database_size(current_database()), "
        "current_setting('transaction_read_only') = 'off' AND coalesce("
        "has_table_privilege(to_regclass('properties'), 'INSERT'), "
        "has_schema_privilege(current_schema(), 'CREATE'), false), "
        "'off' NOT IN (current_setting('fsync'), current_setting('synchronous_commit'))"
    ).one()
    return Overview("PostgreSQL", location, version, None, size, writable, durable)
