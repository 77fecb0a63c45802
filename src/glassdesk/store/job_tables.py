"""What workers share."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table, Text

from glassdesk.store.columns import Moment, metadata

# A row stands from when a run is queued until a worker has seen it end.
jobs = Table(
    "jobs",
    metadata,
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("ticket", Text, nullable=False),  # its workflow's id, new each time that it is queued
    Column("lane", Text, nullable=False),
    Column("queued_at", Moment, nullable=False),
    Column("dispatched", Boolean, nullable=False),  # whether its workflow has been enqueued
    Column("starts", Integer, nullable=False),  # in a row, with no step finished between them
    Column("steps", Integer, nullable=False),  # the length of its journal at the last start
)

# The processes that hold runs: workers, and commands that play a run themselves.
holders = Table(
    "holders",
    metadata,
    Column("holder_id", Text, primary_key=True),
    Column("is_worker", Boolean, nullable=False),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("expires_at", Moment),  # none where its file lock alone tells that it lives
)

holds = Table(
    "holds",
    metadata,
    Column("run_id", Text, primary_key=True),  # a run is held from before it is created
    Column("holder_id", Text, nullable=False),
    Column("token", Text, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("cron", Text, nullable=False),
    Column("zone", Text, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("last_run_id", Text),
)

model_pacing = Table(
    "model_pacing",
    metadata,
    Column("model", Text, primary_key=True),
    Column("free_at", Moment, nullable=False),
)
