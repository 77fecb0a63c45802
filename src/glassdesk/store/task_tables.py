"""Which runs were started over A2A, and by which message."""

from sqlalchemy import Column, ForeignKey, Table, Text

from glassdesk.store.columns import Document, Moment, metadata

a2a_tasks = Table(
    "a2a_tasks",
    metadata,
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("context_id", Text, nullable=False, index=True),
    Column("asked", Document, nullable=False),
    Column("fingerprint", Text, nullable=False, index=True),  # the same for a message sent again
    Column("market", Text, nullable=False),
    Column("as_of", Moment, nullable=False),  # a server whose clock is earlier hides the task
    Column("canceled_at", Moment),  # final, even if the run ends or is resumed later
)
