"""The watchlist, what its checks have found, and their digests."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table, Text

from glassdesk.store.columns import Document, Moment, metadata

watchlist = Table(
    "watchlist",
    metadata,
    Column("symbol", Text, primary_key=True),
    Column("since", Moment, nullable=False),  # on the market's clock
    Column("by_hand", Boolean, nullable=False),
    Column("holdings", Document, nullable=False),  # shares, by account or file
    Column("rerun", Document),  # the newest analysis that a check started
)

# How far each of a verdict's tests has got.
watch_progress = Table(
    "watch_progress",
    metadata,
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("tests", Document, nullable=False),
)

# The key is what makes a thing fire once.
watch_events = Table(
    "watch_events",
    metadata,
    Column("symbol", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("known_at", Moment, nullable=False),
    Column("event", Document, nullable=False),
    Column("told_by", Text),  # the check whose digest holds it
)

watch_digests = Table(
    "watch_digests",
    metadata,
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("written_at", Moment, nullable=False, index=True),
    Column("digest", Document, nullable=False),
)

watch_deliveries = Table(
    "watch_deliveries",
    metadata,
    Column("run_id", Text, ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
)
