"""Creates a store, or migrates an older one to this release's format."""

import re
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from glassdesk.core.errors import StoreError
from glassdesk.store.schema import FORMAT_VERSION, metadata

MIGRATIONS = Path(__file__).with_name("migrations")


def stored_format(connection: Connection) -> int | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if not re.fullmatch(r"(?!0000)[0-9]{4}", str(version)):
        raise StoreError(
            "This database belongs to another program. Give glassdesk one of its own. "
            "Nothing was changed."
        )
    return int(version)


def is_current(connection: Connection) -> bool:
    version = stored_format(connection)
    if version is not None and version > FORMAT_VERSION:
        raise StoreError(
            f"This store has format {version}, and this glassdesk reads up to {FORMAT_VERSION}. "
            "Upgrade glassdesk. Nothing was changed."
        )
    return version == FORMAT_VERSION


def bring_up_to_date(connection: Connection) -> None:
    if stored_format(connection) is None:
        _create(connection)
    elif not is_current(connection):
        migrate(connection)


def migrate(connection: Connection, target: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, target)


def _create(connection: Connection) -> None:
    # Skips Alembic's import time. A test shows that the migrations build the same schema.
    metadata.create_all(connection, checkfirst=False)  # another program's table is not adopted
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    connection.execute(
        text("INSERT INTO alembic_version VALUES (:version)"), {"version": f"{FORMAT_VERSION:04d}"}
    )
