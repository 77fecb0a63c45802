"""Where a contest and an outside client, in separate processes, leave word for each other."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Table, Text

from glassdesk.store.columns import Document, Moment, Serial, metadata

# Each seat's current or last turn.
seat_turns = Table(
    "seat_turns",
    metadata,
    Column("seat", Text, primary_key=True),
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("label", Text, nullable=False),
    Column("state", Text, nullable=False),  # "open", "finished" or "missed"
    Column("in_step", Boolean, nullable=False),  # false from a missed turn to the next briefing
    Column("briefing", Document, nullable=False),
    Column("deadline", Moment, nullable=False),
)

seat_calls = Table(
    "seat_calls",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("seat", Text, nullable=False),
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), nullable=False),
    Column("label", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("arguments", Document, nullable=False),
    Column("taken", Boolean, nullable=False),  # from here on, the client cannot withdraw it
    Column("answer", Document),
    Index(None, "run_id", "seat", "label"),
)
