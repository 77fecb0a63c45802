"""The whole schema and its format version."""

from sqlalchemy import Column, Table, Text

from glassdesk.store import (
    job_tables,
    market_tables,
    run_tables,
    seat_tables,
    task_tables,
    trading_tables,
    watch_tables,
)
from glassdesk.store.columns import metadata

__all__ = [
    "FORMAT_VERSION",
    "job_tables",
    "market_tables",
    "metadata",
    "properties",
    "run_tables",
    "seat_tables",
    "task_tables",
    "trading_tables",
    "watch_tables",
]

# The number of the newest file in migrations/versions.
FORMAT_VERSION = 6

properties = Table(
    "properties",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
