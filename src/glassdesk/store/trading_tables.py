"""Accounts, orders, the ledger and the audit log."""

from sqlalchemy import (
    DDL,
    Column,
    Date,
    Double,
    Index,
    Table,
    Text,
    UniqueConstraint,
    event,
)

from glassdesk.store.columns import Document, Exact, Moment, Serial, metadata

accounts = Table(
    "accounts",
    metadata,
    Column("account_id", Text, primary_key=True),
    Column("book", Text, nullable=False),  # trading.book.Book as JSON, with decimals as text
    Column("counters", Text, nullable=False),  # trading.counters.Counters; a reset keeps them
)

orders = Table(
    "orders",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("order_id", Text, nullable=False, unique=True),
    Column("account_id", Text, nullable=False),
    Column("client_order_id", Text),
    Column("claimed_id", Text),  # the client's id, unless the order was refused outright
    Column("symbol", Text, nullable=False),
    Column("side", Text, nullable=False),
    Column("amount", Exact, nullable=False),
    Column("limit_price", Exact),
    Column("sentiment_score", Double),
    Column("rationale", Text, nullable=False),
    Column("caller", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("venue", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("filled_amount", Exact, nullable=False),
    Column("fill_price", Exact),
    Column("fees", Exact, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("market_time", Moment, nullable=False),  # the market's clock at its last change
    Column("expires_at", Moment),
    Column("details", Document, nullable=False),  # the price's origin, notes, or the error
    UniqueConstraint("account_id", "claimed_id"),
    Index(None, "account_id", "status"),
    Index(None, "account_id", "seq"),
)

# An order that may have reached a broker. The row is committed before the order is sent.
live_orders = Table(
    "live_orders",
    metadata,
    Column("order_id", Text, primary_key=True),
    Column("account_key", Text, nullable=False),  # the broker, its sandbox or not, and the account
    Column("ticket_id", Text, nullable=False),  # our id at the broker
    Column("recorded_at", Moment, nullable=False),
    Column("held_before", Exact, nullable=False),
    Column("broker_id", Text),
    Column("missing_since", Moment),  # when the broker first said that it has no such order
    Column("settled_at", Moment),
    Index(None, "settled_at"),
    Index(None, "account_key", "settled_at"),
)

live_accounts = Table(
    "live_accounts",
    metadata,
    Column("account_key", Text, primary_key=True),
    Column("history", Text, nullable=False),  # trading.live.equity.History as JSON
)

# Every change of cash or shares. Summed from the last reset, it gives the book.
ledger = Table(
    "ledger",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("account_id", Text, nullable=False),
    Column("kind", Text, nullable=False),  # deposit, buy, sell, split, dividend or reset
    Column("day", Date, nullable=False),
    Column("symbol", Text),
    Column("shares", Exact, nullable=False),
    Column("currency", Text, nullable=False),
    Column("cash", Exact, nullable=False),
    Column("order_id", Text),
    Index(None, "account_id", "seq"),
)

equity_history = Table(
    "equity_history",
    metadata,
    Column("account_id", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("equity", Exact, nullable=False),
    Column("unit_value", Exact, nullable=False),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("entry", Text, nullable=False),  # the exact JSON that was hashed
    Column("hash", Text, nullable=False),
)

for _change in ("UPDATE", "DELETE"):
    _trigger = DDL(  # type: ignore[no-untyped-call]
        f"CREATE TRIGGER audit_log_no_{_change.lower()} BEFORE {_change} ON audit_log "
        "BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END"
    )
    event.listen(audit_log, "after_create", _trigger.execute_if(dialect="sqlite"))

_trigger = DDL(  # type: ignore[no-untyped-call]
    "CREATE OR REPLACE FUNCTION audit_log_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
    "RAISE integrity_constraint_violation USING MESSAGE = 'the audit log is append-only'; END $$; "
    "CREATE TRIGGER audit_log_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log "
    "EXECUTE FUNCTION audit_log_refuse()"
)
event.listen(audit_log, "after_create", _trigger.execute_if(dialect="postgresql"))
