"""The whole schema and its format version."""

from sqlalchemy import Column, Table, Text

from glassdesk.store import market_tables, run_tables, seat_tables, trading_tables
from glassdesk.store.columns import metadata

__all__ = [
    "FORMAT_VERSION",
    "market_tables",
    "metadata",
    "properties",
    "run_tables",
    "seat_tables",
    "trading_tables",
]

# The number of the newest file in migrations/versions.
FORMAT_VERSION = 5

properties = Table(
    "properties",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
