"""Which runs were started over A2A, and by which message."""

from sqlalchemy import Column, ForeignKey, Table, Text

from glassdesk.store.columns import Document, metadata

a2a_tasks = Table(
    "a2a_tasks",
    metadata,
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", Text, nullable=False, unique=True),
    Column("context_id", Text, nullable=False, index=True),
    Column("asked", Document, nullable=False),
)
