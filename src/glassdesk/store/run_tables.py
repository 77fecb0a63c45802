"""Runs and their journal."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text, UniqueConstraint

from glassdesk.store.columns import Document, Moment, Serial, metadata

runs = Table(
    "runs",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("created_at", Moment, nullable=False, index=True),
    Column("updated_at", Moment, nullable=False),
    Column("title", Text, nullable=False),
    Column("summary", Document, nullable=False),  # what a listing shows, so it skips the result
    Column("inputs", Document, nullable=False),
    Column("result", Document),
)

journal = Table(
    "journal",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), nullable=False),
    Column("role", Text, nullable=False),
    Column("sample", Integer, nullable=False),
    Column("step", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("payload", Document, nullable=False),
    Column("recorded_at", Moment, nullable=False),
    UniqueConstraint("run_id", "role", "sample", "step"),
)
