"""Background jobs and the watchlist."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "a2a_tasks",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("context_id", sa.Text(), nullable=False),
        sa.Column("asked", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.run_id"], name=op.f("fk_a2a_tasks_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_a2a_tasks")),
        sa.UniqueConstraint("message_id", name=op.f("uq_a2a_tasks_message_id")),
    )
    with op.batch_alter_table("a2a_tasks", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_a2a_tasks_context_id"), ["context_id"], unique=False)
