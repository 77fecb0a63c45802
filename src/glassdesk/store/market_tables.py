"""Market data. Every dated row carries the instant from which it may be shown."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from glassdesk.store.columns import Document, Moment, metadata

listings = Table(
    "listings",
    metadata,
    Column("symbol", Text, primary_key=True),
    Column("name", Text),
    Column("exchange", Text),
    Column("currency", Text),
    Column("industry", Text),
    Column("filer", Text, index=True),
    Column("rank", Integer, nullable=False),  # order of arrival; SEC lists the main class first
    Column("source", Text, nullable=False),
)

company_names = Table(
    "company_names",
    metadata,
    Column("key", Text, primary_key=True),  # from core.names.name_key
    Column("symbol", Text, primary_key=True),
    Column("name", Text, nullable=False),
)

price_series = Table(
    "price_series",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("symbol", Text, nullable=False),
    Column("timeframe", Text, nullable=False),
    Column("basis", Text, nullable=False),
    Column("basis_assumed", Boolean, nullable=False),
    Column("adjusted_through", Date),  # splits up to this day are folded into the prices
    UniqueConstraint("symbol", "timeframe", "basis"),
)

# Instants are plain microseconds here: bars are read in bulk, straight into arrays.
bars = Table(
    "bars",
    metadata,
    Column("series_id", Integer, ForeignKey("price_series.id"), primary_key=True),
    Column("starts", BigInteger, primary_key=True),  # the open is known from here
    Column("ends", BigInteger, nullable=False),  # the rest from here
    Column("day", Integer, nullable=False),  # the trading day, as days since 1970
    Column("open", Double),
    Column("high", Double),
    Column("low", Double),
    Column("close", Double),
    Column("volume", Double),
    Column("source", Text, nullable=False),
    sqlite_with_rowid=False,
)

corporate_actions = Table(
    "corporate_actions",
    metadata,
    Column("symbol", Text, primary_key=True),
    Column("kind", Text, primary_key=True),  # "split" or "dividend"
    Column("ex_date", Date, primary_key=True),
    Column("value", Double, nullable=False),
    Column("known_at", Moment, nullable=False),
    Column("source", Text, nullable=False),
)

filing_facts = Table(
    "filing_facts",
    metadata,
    Column("filer", Text, primary_key=True),
    Column("tag", Text, primary_key=True),
    Column("unit", Text, primary_key=True),
    Column("period_end", Date, primary_key=True),
    Column("days", Integer, primary_key=True),  # the period's length; 0 for a balance
    Column("accession", Text, primary_key=True),
    Column("value", Double, nullable=False),
    Column("form", Text, nullable=False),
    Column("filed", Date, nullable=False),
    Column("known_at", Moment, nullable=False),
    Column("source", Text, nullable=False),
    sqlite_with_rowid=False,
)

filings = Table(
    "filings",
    metadata,
    Column("filer", Text, primary_key=True),
    Column("accession", Text, primary_key=True),
    Column("form", Text, nullable=False),
    Column("filed", Date, nullable=False),
    Column("period_end", Date),
    Column("items", Text, nullable=False),
    Column("document", Text, nullable=False),
    Column("known_at", Moment, nullable=False),
    Column("source", Text, nullable=False),
)

observations = Table(
    "observations",
    metadata,
    Column("series_id", Text, primary_key=True),
    Column("period", Date, primary_key=True),
    # The vintage; without one, the last period of the download that the value came from.
    Column("edition", Date, primary_key=True),
    Column("is_vintage", Boolean, primary_key=True),
    Column("value", Double),
    Column("known_at", Moment, nullable=False),
    Column("source", Text, nullable=False),
    sqlite_with_rowid=False,
)

articles = Table(
    "articles",
    metadata,
    Column("symbol", Text, primary_key=True),
    Column("digest", Text, primary_key=True),  # of the title and the day
    Column("title", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("publisher", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("known_at", Moment, nullable=False),
    Column("source", Text, nullable=False),
    Index(None, "symbol", "known_at"),
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("symbol", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("known_at", Moment, primary_key=True),
    Column("payload", Document, nullable=False),
    Column("source", Text, nullable=False),
)

# All the members of an index, once for each day on which they changed.
index_lists = Table(
    "index_lists",
    metadata,
    Column("symbol", Text, primary_key=True),  # of the index
    Column("since", Date, primary_key=True),
    Column("members", Document, nullable=False),
    Column("known_at", Moment, nullable=False),
    Column("source", Text, nullable=False),
)

# The last attempt at each fetch, so that separate processes share one cache and one back-off.
fetches = Table(
    "fetches",
    metadata,
    Column("source", Text, primary_key=True),
    Column("need", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("fetched_at", Moment, nullable=False),
    Column("failure", Text),
)
