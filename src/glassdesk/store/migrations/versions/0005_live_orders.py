"""Orders sent to brokers, and the history of brokers' accounts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "live_orders",
        sa.Column("order_id", sa.Text(), nullable=False),
        sa.Column("account_key", sa.Text(), nullable=False),
        sa.Column("ticket_id", sa.Text(), nullable=False),
        sa.Column("recorded_at", sa.BigInteger(), nullable=False),
        sa.Column("held_before", sa.Text(), nullable=False),
        sa.Column("broker_id", sa.Text(), nullable=True),
        sa.Column("missing_since", sa.BigInteger(), nullable=True),
        sa.Column("settled_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("order_id", name="pk_live_orders"),
    )
    op.create_index("ix_live_orders_settled_at", "live_orders", ["settled_at"])
    op.create_index(
        "ix_live_orders_account_key_settled_at", "live_orders", ["account_key", "settled_at"]
    )
    op.create_table(
        "live_accounts",
        sa.Column("account_key", sa.Text(), nullable=False),
        sa.Column("history", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("account_key", name="pk_live_accounts"),
    )
